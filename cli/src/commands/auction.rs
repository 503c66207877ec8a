//! `postern auction`: runs or shows an auction, or recounts one from a ledger export.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use postern_domain::auction::{Figure, Priority, recount};
use postern_domain::base::chains;
use postern_domain::base::ids::SessionId;
use postern_ledger::Entry;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Reported, ledger, one_of};
use crate::client::Client;
use crate::files::{export_lines, read_text};
use crate::http::{open, send};
use crate::output::{Output, inert, record_text};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Ask the peers for sealed bids, and have the winner do the job
    Run(Run),
    /// List your auctions, newest first
    List,
    /// Read an auction again
    Show { task: SessionId },
    /// Work an auction's result out again, offline, from a ledger export
    Recount {
        task: SessionId,
        file: PathBuf,
        /// The deployment's public keys, saved from /a2a/.well-known/jwks.json
        #[arg(long, value_name = "FILE|URL")]
        jwks: String,
    },
}

#[derive(clap::Args)]
pub struct Run {
    title: String,
    /// What every bidder is told [default: the title]
    #[arg(long)]
    description: Option<String>,
    /// A skill's id or tag. Without it, every peer is asked
    #[arg(long)]
    capability: Option<String>,
    #[arg(long, default_value = "normal", value_parser = one_of::<Priority>())]
    priority: Priority,
    /// What only the winner gets: JSON, or `@FILE`
    #[arg(long, value_name = "JSON", value_parser = json_argument)]
    input: Option<Value>,
    /// How long bidding may last
    #[arg(long, value_name = "MS")]
    window_ms: Option<u32>,
    #[arg(long, value_name = "PRICE", value_parser = |text: &str| Figure::try_from(json!(text)))]
    max_price: Option<Figure>,
    /// Rank the bids, and run nobody
    #[arg(long)]
    no_execute: bool,
    /// Makes it safe to run the same command again
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

fn json_argument(text: &str) -> Result<Value> {
    let text = text.strip_prefix('@').map_or_else(|| Ok(text.to_owned()), |path| read_text(Path::new(path)))?;
    Ok(postern_domain::base::json::parse(text.as_bytes())?)
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let answer = match command {
        Command::Run(run) => watch(run.request(&Client::for_person().await?)?).await?,
        Command::List => {
            let all = Client::for_person().await?.list_own(&["auction"]).await?;
            let columns = [
                ("task", "/taskId"),
                ("opened", "/openedAt"),
                ("title", "/taskTitle"),
                ("status", "/status"),
                ("winner", "/winner"),
            ];
            return Ok(output.table(&all, &columns, "You have run no auction.")?);
        }
        Command::Show { task } => {
            send(Client::for_person().await?.door(Method::GET, &["auction", task.as_str()])?).await?
        }
        Command::Recount { task, file, jwks } => return count_again(&task, &file, &jwks, output).await,
    };
    let auction = &answer["auction"];
    if !output.json {
        let columns = [
            ("bidder", "/agentName"),
            ("score", "/score"),
            ("price", "/price"),
            ("confidence", "/confidenceScore"),
            ("ms", "/estimatedDurationMs"),
            ("plan", "/proposedStrategy"),
        ];
        let none = "No bids. `peers.toml` says who is asked, and their cards must list the capability.";
        output.table(auction["allBids"].as_array().map_or(&[][..], Vec::as_slice), &columns, none)?;
    }
    let fields = [
        ("task", "/taskId"),
        ("status", "/status"),
        ("winner", "/winningBid/agentName"),
        ("paid", "/clearingPrice"),
        ("left out", "/rejectionReasons"),
        ("result", "/executionResponse/text"),
    ];
    output.either(&answer, &format!("\n{}", record_text(auction, &fields)))?;
    ensure!(auction["status"] != "EXECUTION_FAILED", Reported("the peer failed"));
    Ok(())
}

impl Run {
    fn request(self, client: &Client) -> Result<RequestBuilder> {
        let body = json!({
            "title": self.title, "description": self.description.as_ref().unwrap_or(&self.title),
            "requiredCapability": self.capability, "priority": self.priority, "inputData": self.input,
            "biddingWindowMs": self.window_ms, "maxPrice": self.max_price, "executeWinner": !self.no_execute,
        });
        let request = client.door(Method::POST, &["auction"])?.header("accept", "text/event-stream").json(&body);
        Ok(self.idempotency_key.into_iter().fold(request, |request, key| request.header("idempotency-key", key)))
    }
}

/// Follows an auction's event stream, reports each change on standard error, and returns the last state.
async fn watch(request: RequestBuilder) -> Result<Value> {
    let (mut response, mut unread) = (open(request).await?, Vec::new());
    let (mut last, mut reported) = (Value::Null, HashSet::new());
    while let Some(chunk) =
        response.chunk().await.context("the connection broke; `postern auction show` reads it again")?
    {
        unread.extend(chunk);
        while let Some(end) = unread.iter().position(|byte| *byte == b'\n') {
            let line: Vec<_> = unread.drain(..=end).collect();
            let Some(data) = line.strip_prefix(b"data: ") else { continue };
            last = serde_json::from_slice(data)?;
            if let Some(error) = last["error"].as_str() {
                bail!("{}", inert(error));
            }
            for news in progress(&last["auction"]).filter(|news| reported.insert(news.clone())) {
                eprintln!("{}", inert(&news));
            }
        }
    }
    ensure!(!last.is_null(), "the server sent no auction");
    Ok(last)
}

fn progress(auction: &Value) -> impl Iterator<Item = String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let each = |field: &str| auction[field].as_object().into_iter().flatten();
    let opened = format!("Auction {} takes bids until {}.", text(&auction["taskId"]), text(&auction["closesAt"]));
    let sealed = each("sealedBids").map(|(peer, _)| format!("  {peer} has sealed a bid"));
    let refused = each("rejectionReasons").map(move |(peer, why)| format!("  {peer}: {}", text(why)));
    let working = (auction["status"] == "EXECUTION_PENDING")
        .then(|| format!("{} has won, and is at work.", text(&auction["winningBid"]["agentName"])));
    std::iter::once(opened).chain(sealed).chain(refused).chain(working)
}

async fn count_again(task: &SessionId, file: &Path, jwks: &str, output: Output) -> Result<()> {
    ledger::verified(file, jwks, None).await?;
    let mut entries = Vec::new();
    for line in export_lines(file)? {
        let entry = serde_json::from_str::<Entry>(&line?).ok();
        entries.extend(entry.filter(|entry| entry.header.chain == chains::session(task)));
    }
    let clearing = recount(task, &entries).map_err(anyhow::Error::msg)?;
    let winner = clearing.winner().map(|winner| &winner.envelope.peer);
    let data = json!({"success": true, "bids": clearing.bids.len(), "winner": winner, "clearingPrice": clearing.price});
    let fields = record_text(&data, &[("bids", "/bids"), ("winner", "/winner"), ("paid", "/clearingPrice")]);
    Ok(output.either(&data, &format!("The sealed bids give the recorded result.\n{fields}"))?)
}
