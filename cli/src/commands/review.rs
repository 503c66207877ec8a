//! `postern session`, `try` and `approvals`: what the rules did, would do, and let through.

use anyhow::Result;
use postern_domain::base::dates::require_date;
use postern_domain::base::ids::{AgentId, ContactId, SessionId};
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::Output;

#[derive(clap::Args)]
pub struct SessionArgs {
    id: SessionId,
}

#[derive(clap::Args)]
pub struct TryArgs {
    /// Who to try as
    contact: ContactId,
    /// Words, or a skill's call as JSON
    words: String,
}

#[derive(clap::Args)]
pub struct ApprovalsArgs {
    #[arg(long)]
    agent: Option<AgentId>,
    /// A UTC day [default: today]
    #[arg(long, value_parser = require_date)]
    day: Option<jiff::civil::Date>,
}

pub async fn session(SessionArgs { id }: SessionArgs, output: Output) -> Result<()> {
    let session: Value = Client::from_env().await?.get(&format!("sessions/{id}")).await?;
    let fields = [
        ("from", "/contactName"),
        ("state", "/told/state"),
        ("outcome", "/told/outcome"),
        ("told", "/told/text"),
        ("notes", "/notes"),
        ("in inbox", "/item/id"),
    ];
    Ok(output.record(&session, &fields)?)
}

pub async fn try_as(TryArgs { contact, words }: TryArgs, output: Output) -> Result<()> {
    let trial = json!({"contact": contact, "words": words});
    let tried: Value = Client::from_env().await?.post(&format!("agents/{}/try", contact.agent()), &trial).await?;
    if output.json {
        return Ok(output.either(&tried, "")?);
    }
    output.table(
        tried["trace"].as_array().map_or(&[], Vec::as_slice),
        &[("step", "/step"), ("detail", "/detail")],
        "",
    )?;
    Ok(output.record(&tried, &[("reply", "/reply/text"), ("result", "/reply/result")])?)
}

pub async fn approvals(ApprovalsArgs { agent, day }: ApprovalsArgs, output: Output) -> Result<()> {
    let collection = day.map_or_else(|| "approvals".to_owned(), |day| format!("approvals?day={day}"));
    let mut rows = Vec::new();
    for day in Client::from_env().await?.list_by_agent(agent, &collection).await? {
        let row = |write: &Value| json!({"at": write["at"], "contact": day["contact"], "skill": write["skill"], "sessionId": write["sessionId"]});
        rows.extend(day["writes"].as_array().into_iter().flatten().map(row));
    }
    rows.sort_by_key(|row| row["at"].as_str().and_then(|at| at.parse::<jiff::Timestamp>().ok()));
    Ok(output.table(
        &rows,
        &[("at", "/at"), ("contact", "/contact"), ("skill", "/skill"), ("session", "/sessionId")],
        "Nothing ran by itself.",
    )?)
}
