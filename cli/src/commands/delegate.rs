//! `postern delegate`: gives a job straight to a peer, or reads earlier delegations.

use anyhow::{Result, ensure};
use postern_domain::base::ids::SessionId;
use reqwest::Method;
use serde_json::{Value, json};

use super::Reported;
use crate::client::Client;
use crate::http::send;
use crate::output::Output;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("who").required(true))]
pub struct Args {
    /// What to do
    #[arg(required_unless_present_any = ["task", "list"], conflicts_with_all = ["task", "list"])]
    prompt: Option<String>,
    #[arg(long, group = "who")]
    peer: Option<String>,
    /// Choose the first peer that has this skill or tag
    #[arg(long, group = "who")]
    capability: Option<String>,
    /// Read an earlier delegation
    #[arg(long, value_name = "ID", group = "who")]
    task: Option<SessionId>,
    /// List your delegations, latest first
    #[arg(long, group = "who")]
    list: bool,
}

pub async fn run(Args { prompt, peer, capability, task, list }: Args, output: Output) -> Result<()> {
    let client = Client::for_person().await?;
    if list {
        let columns = [("task", "/taskId"), ("peer", "/peer"), ("status", "/status"), ("prompt", "/prompt")];
        return Ok(output.table(&client.list_own(&["tasks"]).await?, &columns, "You have delegated nothing.")?);
    }
    let request = match task {
        Some(task) => client.door(Method::GET, &["tasks", task.as_str()])?,
        None => client
            .door(Method::POST, &["tasks"])?
            .json(&json!({"peer": peer, "capability": capability, "input": {"prompt": prompt}})),
    };
    let fields = [("task", "/taskId"), ("peer", "/peer"), ("status", "/status"), ("result", "/result/text")];
    let answer: Value = send(request).await?;
    output.record(&answer, &fields)?;
    ensure!(answer["status"] != "FAILED", Reported("the peer failed"));
    Ok(())
}
