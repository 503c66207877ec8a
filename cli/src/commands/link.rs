//! `postern link`: makes a link to a task's hosted page.

use anyhow::Result;
use postern_domain::access::NewLink;
use postern_domain::base::ids::SessionId;
use serde_json::Value;

use crate::client::Client;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    task: SessionId,
    /// Let whoever holds the link confirm the task's writes
    #[arg(long)]
    confirm: bool,
    /// How long it works [default: 24]
    #[arg(long)]
    hours: Option<u16>,
}

pub async fn run(Args { task, confirm, hours }: Args, output: Output) -> Result<()> {
    let new = NewLink { task_id: None, confirm, hours };
    let link: Value = Client::from_env().await?.post(&format!("sessions/{task}/links"), &new).await?;
    Ok(output.record(&link, &[("url", "/url"), ("expires", "/expiresAt"), ("confirms", "/confirms")])?)
}
