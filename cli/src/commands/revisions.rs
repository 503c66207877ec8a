//! Reads an agent's stored configs, and says how one differs from another.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use postern_api::agents::Chunk;
use postern_domain::agent::config::AgentConfig;
use postern_domain::agent::edit::{Edits, Settings};
use postern_domain::agent::plan::{self, Side};
use postern_domain::agent::revision::Revision;
use postern_domain::agent::{AgentRecord, Catalog, Chunks};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use serde_json::Value;

use crate::client::Client;

/// Joins the chunks. Returns `None` if one is missing.
async fn download(client: &Client, chunks: &[Digest]) -> Result<Option<Vec<u8>>> {
    let mut compiled = Vec::new();
    for digest in chunks {
        let Some(chunk) = client.get_if_any::<Chunk>(&format!("chunks/{digest}")).await? else { return Ok(None) };
        compiled.extend(chunk.bytes()?);
    }
    Ok(Some(compiled))
}

/// A config as plain JSON, because a later version may have written it. It is `null` if it is damaged.
pub async fn config_as_json(client: &Client, chunks: &Chunks) -> Result<Value> {
    let compiled = download(client, &chunks.config).await?.unwrap_or_default();
    Ok(serde_json::from_slice::<Value>(&compiled).unwrap_or_default()["agent"].clone())
}

async fn config(client: &Client, chunks: &[Digest]) -> Result<Option<AgentConfig>> {
    Ok(download(client, chunks).await?.and_then(|bytes| AgentConfig::from_stored(&bytes).ok()))
}

/// Returns `None` if this version cannot read them.
pub async fn config_and_catalog(client: &Client, chunks: &Chunks) -> Result<Option<(AgentConfig, Catalog)>> {
    let config = config(client, &chunks.config).await?;
    let catalog = download(client, &chunks.catalog).await?.and_then(|bytes| Catalog::from_stored(&bytes).ok());
    Ok(config.zip(catalog))
}

/// Returns `None` if the console has not changed the agent since its files were applied.
pub async fn console_edits(client: &Client, record: &AgentRecord) -> Result<Option<Edits>> {
    let Some(since) = record.edited_since else { return Ok(None) };
    let unreadable = || format!("this version cannot read the config of `{}`; upgrade postern", record.id);
    let read =
        async |chunks: &[Digest]| anyhow::Ok(Settings::of(&config(client, chunks).await?.with_context(unreadable)?));
    let mut edits = Edits { earlier: Vec::new(), current: read(&record.config).await? };
    for Revision { applied, .. } in revisions(client, &record.id).await? {
        if (since..record.revision).contains(&applied.revision) && !applied.is_removal() {
            edits.earlier.push(read(&applied.config).await?);
        }
    }
    Ok(Some(edits))
}

pub async fn revisions(client: &Client, agent: &AgentId) -> Result<Vec<Revision>> {
    client.list(&format!("agents/{agent}/revisions")).await
}

/// The names of the fields that differ. Values are left out, so that a pipeline's log never shows a private floor.
pub fn changed_fields(old: (&Chunks, &Value), new: (&Chunks, &Value)) -> Vec<String> {
    let mut fields = differences("", old.1, new.1);
    fields.extend((old.0.catalog != new.0.catalog).then(|| "(tools or knowledge)".to_owned()));
    fields
}

pub async fn risks(client: &Client, old: Option<&Chunks>, new: Side<'_>) -> Result<Vec<String>> {
    let Some(old) = old else { return Ok(plan::risks(None, new)) };
    Ok(match config_and_catalog(client, old).await? {
        Some((config, catalog)) => plan::risks(Some(Side { config: &config, catalog: &catalog }), new),
        None => vec!["The applied config cannot be read, so this may remove rules that it has.".to_owned()],
    })
}

/// The dotted paths at which two configs differ.
fn differences(path: &str, old: &Value, new: &Value) -> Vec<String> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Object(old_fields), Value::Object(new_fields)) => {
            let names: BTreeSet<_> = old_fields.keys().chain(new_fields.keys()).collect();
            names.into_iter().flat_map(|name| differences(&format!("{path}.{name}"), &old[name], &new[name])).collect()
        }
        _ if path.is_empty() => vec!["(all: the applied config cannot be read)".to_owned()],
        _ => vec![path.trim_start_matches('.').to_owned()],
    }
}
