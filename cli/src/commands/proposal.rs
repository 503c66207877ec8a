//! `postern propose` and `postern proposal`: send a proposal to peers, follow it, and answer what needs you.

use anyhow::{Result, ensure};
use postern_domain::base::ids::{AgentId, SessionId};
use reqwest::{Method, RequestBuilder};
use serde_json::{Map, Value, json};

use super::assignment;
use crate::client::Client;
use crate::http::send;
use crate::output::{Column, Output, inert, record_text};

const FIELDS: [Column; 12] = [
    ("proposal", "/id"),
    ("status", "/status"),
    ("peer", "/peer"),
    ("terms", "/terms"),
    ("tried", "/tried"),
    ("why", "/summary"),
    ("detail", "/question/why"),
    ("counter", "/question/terms"),
    ("changed", "/question/changed"),
    ("missing", "/question/missing"),
    ("peer says", "/question/text"),
    ("receipt", "/receipt"),
];

#[derive(clap::Args)]
pub struct ProposeArgs {
    /// A peer from `peers.toml`. Name several, in order of preference
    #[arg(long = "peer", value_name = "NAME", required = true, num_args = 1..)]
    peers: Vec<String>,
    /// The kind of proposal, such as `booking`
    #[arg(long)]
    kind: String,
    #[arg(long = "term", value_name = "NAME=VALUE", value_parser = assignment, num_args = 1..)]
    terms: Vec<(String, String)>,
    /// The term that is the price, such as `fee`
    #[arg(long, value_name = "TERM", requires_all = ["open", "limit"])]
    price_term: Option<String>,
    /// The price to offer
    #[arg(long, value_name = "AMOUNT", requires = "price_term")]
    open: Option<String>,
    /// The worst price to take. No peer is told it
    #[arg(long, value_name = "AMOUNT", requires = "price_term")]
    limit: Option<String>,
    /// Whom you speak for
    #[arg(long, value_name = "NAME")]
    represents: Option<String>,
    /// Words for the peer's owner
    #[arg(long)]
    message: Option<String>,
    /// Send its notices through this agent's `[notify]`, and not to your own address
    #[arg(long, value_name = "AGENT")]
    notify: Option<AgentId>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List your proposals, newest first
    List,
    /// Show how one stands
    Show { id: SessionId },
    /// Take the peer's counter
    Accept {
        #[command(flatten)]
        which: Which,
        /// A new limit for this peer, if the counter's price is past the old one
        #[arg(long, value_name = "AMOUNT")]
        limit: Option<String>,
    },
    /// Send terms that the peer asked for, or change some
    Terms {
        #[command(flatten)]
        which: Which,
        #[arg(required = true, value_name = "NAME=VALUE", value_parser = assignment)]
        terms: Vec<(String, String)>,
    },
    /// Answer a peer that is not Postern, in words
    Say {
        #[command(flatten)]
        which: Which,
        text: String,
    },
    /// Withdraw from this peer, and try the next
    Next(Which),
    /// Withdraw, and try no other peer
    Withdraw(Which),
    /// Ask the peer again how it stands
    Check(Which),
    /// Record that this peer has agreed, with no receipt
    Deal {
        #[command(flatten)]
        which: Which,
        /// What was agreed, where that is not what was last offered
        #[arg(value_name = "NAME=VALUE", value_parser = assignment)]
        terms: Vec<(String, String)>,
    },
    /// Record that there is no deal with this peer, and try the next
    NoDeal(Which),
}

#[derive(clap::Args)]
pub struct Which {
    id: SessionId,
    /// Refuse the answer if the proposal is no longer at this step
    #[arg(long)]
    step: Option<u64>,
}

pub async fn propose(args: ProposeArgs, output: Output) -> Result<()> {
    let ProposeArgs { peers, kind, terms, price_term, open, limit, represents, message, notify } = args;
    let price = price_term.map(|term| json!({"term": term, "open": open, "limit": limit}));
    let body = json!({
        "peers": peers, "kind": kind, "terms": by_name(terms)?, "price": price,
        "represents": represents, "message": message, "notify": notify,
    });
    show(Client::for_person().await?.door(Method::POST, &["v1", "proposals"])?.json(&body), output).await
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::for_person().await?;
    let (Which { id, step }, answer) = match command {
        Command::List => return list(&client, output).await,
        Command::Show { id } => {
            return show(client.door(Method::GET, &["v1", "proposals", id.as_str()])?, output).await;
        }
        Command::Accept { which, limit } => (which, json!({"action": "accept", "limit": limit})),
        Command::Terms { which, terms } => (which, json!({"action": "terms", "terms": by_name(terms)?})),
        Command::Say { which, text } => (which, json!({"action": "say", "text": text})),
        Command::Next(which) => (which, json!({"action": "next"})),
        Command::Withdraw(which) => (which, json!({"action": "withdraw"})),
        Command::Check(which) => (which, json!({"action": "check"})),
        Command::Deal { which, terms } => (which, json!({"action": "deal", "terms": by_name(terms)?})),
        Command::NoDeal(which) => (which, json!({"action": "no_deal"})),
    };
    let request = client.door(Method::POST, &["v1", "proposals", id.as_str()])?;
    show(request.query(&[("step", step)]).json(&answer), output).await
}

fn by_name(terms: Vec<(String, String)>) -> Result<Map<String, Value>> {
    let mut named = Map::new();
    for (name, value) in terms {
        ensure!(
            named.insert(name.clone(), value.into()).is_none(),
            "the term `{}` is given twice; keep one",
            inert(&name)
        );
    }
    Ok(named)
}

async fn list(client: &Client, output: Output) -> Result<()> {
    let columns =
        [("proposal", "/id"), ("status", "/status"), ("kind", "/kind"), ("peer", "/peer"), ("terms", "/terms")];
    Ok(output.table(&client.list_own(&["v1", "proposals"]).await?, &columns, "You have sent no proposal.")?)
}

async fn show(request: RequestBuilder, output: Output) -> Result<()> {
    let answer: Value = send(request).await?;
    let (mut shown, word) = (answer["proposal"].clone(), |value: &Value| value.as_str().unwrap_or_default().to_owned());
    let ended = shown["attempts"].as_array().into_iter().flatten().filter(|attempt| attempt["outcome"].is_string());
    shown["tried"] =
        ended.map(|attempt| format!("{} ({})", word(&attempt["peer"]), word(&attempt["outcome"]))).collect();
    let (id, mut text) = (word(&shown["id"]), record_text(&shown, &FIELDS));
    match shown["status"].as_str() {
        Some("needs_you") => {
            let answers: Vec<_> =
                shown["answers"].as_array().into_iter().flatten().map(|it| word(it).replace('_', "-")).collect();
            text = format!(
                "{text}\n\nAnswer with `postern proposal {} {id} --step {}`.",
                answers.join("|"),
                shown["step"]
            );
        }
        Some("working" | "waiting") => {
            text = format!("{text}\n\nIt goes on by itself. See `postern proposal show {id}`.");
        }
        _ => {}
    }
    Ok(output.either(&answer, &text)?)
}
