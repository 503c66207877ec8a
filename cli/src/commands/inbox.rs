//! `postern inbox`: lists and answers the items that wait for the owner.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use postern_domain::access::Tier;
use postern_domain::base::dates::read_date;
use postern_domain::base::ids::{AgentId, ContactId, InboxId};
use postern_domain::inbox::Answer;
use serde_json::Value;

use super::{assignment, one_of};
use crate::client::Client;
use crate::output::{Column, Output, record_text};

const WATCH_INTERVAL: Duration = Duration::from_secs(2);
const ITEM: &[Column] = &[
    ("id", "/id"),
    ("kind", "/kind"),
    ("WARNING", "/warning"),
    ("from", "/contactName"),
    ("self-named", "/isSelfNamed"),
    ("contact", "/contact"),
    ("deferred to", "/deferredUntil"),
    ("proposal", "/proposal/kind"),
    ("represents", "/proposal/represents"),
    ("terms", "/proposal/terms"),
    ("date closed", "/isDateClosed"),
    ("messages", "/proposal/messages"),
    ("turns left", "/proposal/turnsLeft"),
    ("words", "/request/words"),
    ("skill", "/request/skill"),
    ("arguments", "/request/arguments"),
    ("would run", "/write/skill"),
    ("with", "/write/arguments"),
    ("expires", "/write/expiresAt"),
    ("draft", "/draft/text"),
    ("its result", "/draft/result"),
    ("advice", "/recommendation/action"),
    ("rule", "/recommendation/rule"),
    ("why", "/recommendation/why"),
];
const REPLY: &[Column] = &[
    ("session", "/sessionId"),
    ("outcome", "/outcome"),
    ("reason", "/reason"),
    ("counter", "/counter"),
    ("missing", "/missing"),
    ("terms", "/terms"),
    ("state", "/state"),
    ("reply", "/text"),
    ("result", "/result"),
    ("notes", "/notes"),
    ("in inbox", "/item/id"),
    ("deferred to", "/item/deferredUntil"),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what waits for you, oldest first
    List(Listing),
    /// Show one item, whole
    Show { id: InboxId },
    /// Let an unknown contact in, so that what they sent is handled; or send a message's draft
    Approve {
        id: InboxId,
        /// [default: known]
        #[arg(long, value_parser = one_of::<Tier>(), ignore_case = true)]
        tier: Option<Tier>,
    },
    /// Block the contact, and turn down all that they have waiting
    Block { id: InboxId },
    /// Answer a message in your own words
    Respond { id: InboxId, text: String },
    /// Run a write, once, with exactly the arguments shown
    Confirm {
        id: InboxId,
        /// Run it although its item has a warning, such as that its key was revoked
        #[arg(long)]
        despite_warning: bool,
    },
    /// Hide an item for a while. The caller is told nothing
    Defer {
        id: InboxId,
        /// A time, a date (UTC) or a delay such as 2h or 3d [default: 1d]
        #[arg(long, value_parser = moment)]
        until: Option<Timestamp>,
    },
    /// Turn this one item down
    Dismiss { id: InboxId },
    /// Decide an escalated proposal
    Decide {
        id: InboxId,
        #[arg(ignore_case = true)]
        decision: Decision,
        /// A term of the counter. An empty value takes the term out
        #[arg(long = "term", value_name = "NAME=VALUE", value_parser = assignment, required_if_eq("decision", "counter"))]
        terms: Vec<(String, String)>,
    },
}

#[derive(clap::Args)]
pub struct Listing {
    #[arg(long)]
    agent: Option<AgentId>,
    /// Only this contact's
    #[arg(long)]
    contact: Option<ContactId>,
    /// Words that must all be in the contact's name, or in what they sent
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Deferred items too
    #[arg(long)]
    all: bool,
    /// Keep running, and show items as they come. With --json, one object a line
    #[arg(long)]
    watch: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Decision {
    Accept,
    Decline,
    Counter,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    let (id, answer) = match command {
        Command::List(listing) => return list(&client, listing, output).await,
        Command::Respond { id, text } => (id, Answer::Respond { text }),
        Command::Show { id } => return Ok(output.record(&client.get::<Value>(&format!("inbox/{id}")).await?, ITEM)?),
        Command::Confirm { id, despite_warning } => (id, Answer::Confirm { despite_warning }),
        Command::Defer { id, until } => (id, Answer::Defer { until }),
        Command::Approve { id, tier } => (id, Answer::Approve { tier }),
        Command::Block { id } => (id, Answer::Block),
        Command::Dismiss { id } => (id, Answer::Dismiss),
        Command::Decide { id, decision, terms } => (id, decided(decision, terms)?),
    };
    Ok(output.record(&client.post::<Value>(&format!("inbox/{id}"), &answer).await?, REPLY)?)
}

fn decided(decision: Decision, terms: Vec<(String, String)>) -> Result<Answer> {
    ensure!(terms.is_empty() || decision == Decision::Counter, "`--term` goes with `counter` only");
    Ok(match decision {
        Decision::Accept => Answer::Accept {},
        Decision::Decline => Answer::Decline,
        Decision::Counter => {
            Answer::Counter { terms: terms.into_iter().map(|(name, value)| (name, value.into())).collect() }
        }
    })
}

pub(super) fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let after_delay = || Timestamp::now().to_zoned(TimeZone::UTC).checked_add(text.parse::<Span>().ok()?).ok();
    // Accept only a bare date here. A time with no offset could be in any zone, so it is refused.
    let on_date = || read_date(text).filter(|_| !text.contains(':'))?.to_zoned(TimeZone::UTC).ok();
    let zoned = after_delay().or_else(on_date);
    text.parse()
        .ok()
        .or(zoned.map(|zoned| zoned.timestamp()))
        .ok_or("write it as in 2h, 3d, 2027-05-08 or 2027-05-08T09:00Z")
}

fn block(item: &Value) -> String {
    let cut = if item["isCut"] == true { "\nThis is cut short. `postern inbox show ID` prints it whole." } else { "" };
    record_text(item, ITEM) + cut
}

async fn list(client: &Client, Listing { agent, contact, search, all, watch }: Listing, output: Output) -> Result<()> {
    let agent = agent.or_else(|| contact.as_ref().map(ContactId::agent));
    let query = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("all", &all.to_string())
        .extend_pairs((!output.json).then_some(("view", "summary")))
        .extend_pairs(contact.iter().map(|contact| ("contact", contact.as_str())))
        .extend_pairs(search.iter().map(|words| ("q", words)))
        .finish();
    let query = format!("inbox?{query}");
    let read = async || {
        let mut items = client.list_by_agent(agent.clone(), &query).await?;
        items.sort_by_key(|item| item["createdAt"].as_str().and_then(|at| at.parse::<Timestamp>().ok()));
        anyhow::Ok(items)
    };
    let mut items = read().await?;
    if !watch {
        // Each item is printed as a block, because terms and reasons are too long for a table's row.
        let blocks: Vec<_> = items.iter().map(block).collect();
        let text = if blocks.is_empty() { "Nothing is waiting.".to_owned() } else { blocks.join("\n\n") };
        return Ok(output.either(&items, &text)?);
    }
    let mut shown = Vec::new();
    loop {
        for item in items.iter().filter(|item| !shown.contains(*item)) {
            writeln!(io::stdout(), "{}", if output.json { item.to_string() } else { block(item) + "\n" })?;
        }
        shown.clone_from(&items);
        tokio::time::sleep(WATCH_INTERVAL).await;
        match read().await {
            Ok(now) => items = now,
            Err(error) => eprintln!("warning: {error:#}"),
        }
    }
}
