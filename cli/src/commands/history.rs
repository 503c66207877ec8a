//! `postern history` and `postern rollback`: who applied what, and going back to it.

use anyhow::{Context, Result};
use postern_api::access::AdminKeyView;
use postern_api::agents::Rollback;
use postern_domain::agent::AgentRecord;
use postern_domain::agent::plan::Side;
use postern_domain::agent::revision::{Applied, Revision};
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::AgentId;
use serde_json::{Value, json};

use super::revisions::{changed_fields, config_and_catalog, config_as_json, revisions, risks};
use crate::client::Client;
use crate::output::{Output, inert, record_text};

#[derive(clap::Args)]
pub struct HistoryArgs {
    #[arg(long)]
    agent: AgentId,
    /// How many to show, newest first
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
}

#[derive(clap::Args)]
pub struct RollbackArgs {
    #[arg(long)]
    agent: AgentId,
    /// The revision to bring back [default: the one before the current]
    #[arg(long, value_name = "REVISION")]
    to: Option<u64>,
    /// Show what would change, and store nothing
    #[arg(long)]
    dry_run: bool,
}

/// The fields that differ. There are none to name if either side has no config.
async fn fields_between(client: &Client, old: Option<&Applied>, new: &Applied) -> Result<Vec<String>> {
    let Some(old) = old.filter(|old| !old.is_removal() && !new.is_removal()) else { return Ok(Vec::new()) };
    let (old, new) = (old.chunks(), new.chunks());
    let (before, after) = tokio::try_join!(config_as_json(client, &old), config_as_json(client, &new))?;
    Ok(changed_fields((&old, &before), (&new, &after)))
}

fn name_of(actor: Option<&Actor>, keys: &[AdminKeyView]) -> String {
    match actor {
        Some(Actor::Admin(id)) => {
            keys.iter().find(|key| key.id == *id).map_or_else(|| id.to_string(), |key| format!("{} ({id})", key.name))
        }
        Some(Actor::User(subject)) => subject.clone(),
        other => json!(other)["type"].as_str().unwrap_or_default().to_owned(),
    }
}

pub async fn history(HistoryArgs { agent, limit }: HistoryArgs, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    let (all, keys) = tokio::try_join!(revisions(&client, &agent), client.list::<AdminKeyView>("admin-keys"))?;
    let mut rows = Vec::new();
    for (index, revision @ Revision { applied, actor, .. }) in all.iter().enumerate().take(limit.into()) {
        let before = all.get(index + 1).map(|before| &before.applied).filter(|before| !before.is_removal());
        let mut row = json!(revision);
        row["by"] = json!(name_of(actor.as_ref(), &keys));
        row["change"] = json!(match (applied.restores, before) {
            _ if applied.is_removal() => "remove",
            (Some(_), _) => "rollback",
            _ if !applied.edited.is_empty() => "console",
            (None, Some(_)) => "update",
            (None, None) => "create",
        });
        row["fields"] = json!(fields_between(&client, before, applied).await?);
        rows.push(row);
    }
    let columns = [
        ("revision", "/revision"),
        ("at", "/at"),
        ("by", "/by"),
        ("change", "/change"),
        ("restores", "/restores"),
        ("fields", "/fields"),
    ];
    Ok(output.table(&rows, &columns, "")?)
}

pub async fn rollback(RollbackArgs { agent, to, dry_run }: RollbackArgs, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    let all: Vec<_> = revisions(&client, &agent).await?.into_iter().map(|revision| revision.applied).collect();
    let is_wanted = |it: &&Applied| !it.is_removal() && to.is_none_or(|to| to == it.revision);
    let wanted = all.iter().skip(usize::from(to.is_none())).find(is_wanted).with_context(|| {
        let what = to.map_or("earlier revision".to_owned(), |to| format!("revision {to}"));
        format!("`{agent}` has no {what}; see `postern history --agent {agent}`")
    })?;
    let current = all.first().filter(|current| !current.is_removal());
    let (config, catalog) = config_and_catalog(&client, &wanted.chunks())
        .await?
        .with_context(|| format!("this version cannot read revision {}; upgrade postern", wanted.revision))?;
    let side = Side { config: &config, catalog: &catalog };
    let risks = risks(&client, current.map(Applied::chunks).as_ref(), side).await?;
    let fields = fields_between(&client, current, wanted).await?;
    let revision = if dry_run {
        Value::Null
    } else {
        let path = format!("agents/{agent}/rollback");
        client.post::<AgentRecord>(&path, &Rollback { to: wanted.revision }).await?.revision.into()
    };
    let done =
        json!({"agent": agent, "restores": wanted.revision, "revision": revision, "fields": fields, "risks": risks});
    let shown = [("agent", "/agent"), ("restores", "/restores"), ("as revision", "/revision"), ("fields", "/fields")];
    let lines = std::iter::once(record_text(&done, &shown)).chain(risks.iter().map(|it| format!("  - {}", inert(it))));
    output.either(&done, &lines.collect::<Vec<_>>().join("\n"))?;
    if dry_run {
        eprintln!("This was a dry run: nothing was stored.");
    } else if current.is_some_and(|current| current.chunks() == wanted.chunks()) {
        eprintln!("It has that config already, so nothing was stored.");
    } else {
        eprintln!("Your files are unchanged, so mend them before the next `postern apply`.");
    }
    Ok(())
}
