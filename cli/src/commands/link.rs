//! `postern link`: makes a link to a task's hosted page, or revokes one.

use anyhow::{Context, Result};
use postern_domain::access::NewLink;
use postern_domain::base::ids::{LinkId, SessionId};
use serde_json::Value;

use crate::client::Client;
use crate::http::{http_client, send};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[arg(required_unless_present = "revoke")]
    task: Option<SessionId>,
    /// End a link, given its id or its URL
    #[arg(long, value_name = "LINK", conflicts_with_all = ["task", "confirm", "hours"])]
    revoke: Option<String>,
    /// Let whoever holds the link confirm the task's writes
    #[arg(long)]
    confirm: bool,
    /// How long it works [default: 24]
    #[arg(long)]
    hours: Option<u16>,
}

pub async fn run(Args { task, revoke, confirm, hours }: Args, output: Output) -> Result<()> {
    if let Some(link) = revoke {
        return Ok(output.record(&end(link.trim()).await?, &[("revoked", "/id")])?);
    }
    let task = task.context("name a task")?;
    let new = NewLink { task_id: None, confirm, hours };
    let link: Value = Client::from_env().await?.post(&format!("sessions/{task}/links"), &new).await?;
    Ok(output.record(&link, &[("url", "/url"), ("expires", "/expiresAt"), ("confirms", "/confirms"), ("id", "/id")])?)
}

/// A link's URL is its own credential, so revoking by URL needs no key.
async fn end(link: &str) -> Result<Value> {
    match link.split_once("/dashboard/a2a/task#") {
        Some((url, token)) => send(http_client(url)?.delete(format!("{url}/api/a2a/v1/page")).bearer_auth(token)).await,
        None => Client::from_env().await?.delete(&format!("links/{}", link.parse::<LinkId>()?)).await,
    }
}
