//! `postern inbox`.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use postern_domain::contact::Tier;
use postern_domain::ids::{AgentId, InboxId};
use postern_domain::inbox::Answer;
use serde_json::Value;

use super::{assignment, one_of};
use crate::client::Client;
use crate::output::{Column, Output, record_text};

const ITEM: [Column; 12] = [
    ("id", "/id"),
    ("kind", "/kind"),
    ("from", "/contactName"),
    ("contact", "/contact"),
    ("proposal", "/proposal/kind"),
    ("represents", "/proposal/represents"),
    ("terms", "/proposal/terms"),
    ("messages", "/proposal/messages"),
    ("turns left", "/proposal/turnsLeft"),
    ("advice", "/recommendation/action"),
    ("rule", "/recommendation/rule"),
    ("why", "/recommendation/why"),
];
const REPLY: [Column; 6] = [
    ("session", "/sessionId"),
    ("outcome", "/outcome"),
    ("reason", "/reason"),
    ("counter", "/counter"),
    ("missing", "/missing"),
    ("terms", "/terms"),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what waits for you, oldest first
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Let an unknown contact in. What they sent is then handled
    Approve {
        id: InboxId,
        /// [default: known]
        #[arg(long, value_parser = one_of::<Tier>(), ignore_case = true)]
        tier: Option<Tier>,
    },
    /// Block the contact, and turn down all that they have waiting
    Block { id: InboxId },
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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Decision {
    Accept,
    Decline,
    Counter,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env()?;
    let (id, answer) = match command {
        Command::List { agent } => return list(&client, agent, output).await,
        Command::Approve { id, tier } => (id, Answer::Approve { tier }),
        Command::Block { id } => (id, Answer::Block),
        Command::Dismiss { id } => (id, Answer::Dismiss),
        Command::Decide { id, decision, terms } => (id, decided(decision, terms)?),
    };
    Ok(output.record(&client.post::<Value>(&format!("inbox/{id}"), &answer).await?, &REPLY)?)
}

fn decided(decision: Decision, terms: Vec<(String, String)>) -> Result<Answer> {
    ensure!(terms.is_empty() || decision == Decision::Counter, "`--term` goes with `counter` only");
    Ok(match decision {
        Decision::Accept => Answer::Accept,
        Decision::Decline => Answer::Decline,
        Decision::Counter => {
            Answer::Counter { terms: terms.into_iter().map(|(name, value)| (name, value.into())).collect() }
        }
    })
}

async fn list(client: &Client, agent: Option<AgentId>, output: Output) -> Result<()> {
    let mut items = client.list_by_agent(agent, "inbox").await?;
    items.sort_by_key(|item| item["createdAt"].as_str().and_then(|at| at.parse::<Timestamp>().ok()));
    // A block for each item: terms and reasons are too long for a row.
    let blocks: Vec<_> = items.iter().map(|item| record_text(item, &ITEM)).collect();
    let text = if blocks.is_empty() { "Nothing is waiting.".to_owned() } else { blocks.join("\n\n") };
    Ok(output.either(&items, &text)?)
}
