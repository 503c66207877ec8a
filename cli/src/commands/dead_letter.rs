//! `postern dead-letter`: lists, retries and drops the jobs that the worker has given up.

use anyhow::Result;
use postern_domain::base::ids::{AgentId, LetterId};
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 5] =
    [("id", "/id"), ("job", "/job/work/type"), ("session", "/job/work/session"), ("why", "/why"), ("given up", "/at")];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the pushes, notices and cancels that were given up
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Start one again, with all its attempts
    Retry { id: LetterId },
    /// Let one go
    Drop { id: LetterId },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    let letter: Value = match command {
        Command::List { agent } => {
            return Ok(output.table(
                &client.list_by_agent(agent, "dead-letters").await?,
                &COLUMNS,
                "No dead letters.",
            )?);
        }
        Command::Retry { id } => client.post(&format!("dead-letters/{id}/retry"), &json!({})).await?,
        Command::Drop { id } => client.delete(&format!("dead-letters/{id}")).await?,
    };
    Ok(output.record(&letter, &COLUMNS)?)
}
