//! `postern check` and `postern apply`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use postern_domain::agent::AgentRecord;
use postern_domain::config::AgentConfig;
use postern_domain::digest::Digest;
use postern_domain::ids::AgentId;
use postern_platform::store::MAX_CHUNK_BYTES;
use postern_service::owner::wire::{Chunk, ConfigChunks};
use serde::Serialize;
use serde_json::{Value, json};

use super::assignment;
use crate::client::Client;
use crate::config;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Folder {
    /// The folder that holds `agents/`
    dir: PathBuf,
    /// A value for `${NAME}` in the config
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    vars: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args, Default, Clone, Copy)]
pub struct Options {
    /// Show what would change, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the agents that have no file
    #[arg(long)]
    prune: bool,
}

#[derive(Serialize)]
pub struct Planned {
    agent: AgentId,
    change: &'static str,
    enabled: bool,
    /// Names without values, so that a pipeline's log never shows a floor.
    fields: Vec<String>,
}

impl Folder {
    fn load(&self) -> Result<BTreeMap<AgentId, AgentConfig>> {
        config::load(&self.dir, &self.vars.iter().cloned().collect())
    }
}

pub fn check(folder: &Folder, output: Output) -> Result<()> {
    let summary = |(id, config): (AgentId, AgentConfig)| {
        let kinds: Vec<_> = config.kinds().map(|(kind, _)| kind).collect();
        json!({"agent": id, "name": config.name, "enabled": config.enabled, "kinds": kinds})
    };
    let rows: Vec<_> = folder.load()?.into_iter().map(summary).collect();
    Ok(output.table(
        &rows,
        &[("agent", "/agent"), ("name", "/name"), ("enabled", "/enabled"), ("kinds", "/kinds")],
        "",
    )?)
}

pub async fn run(Args { folder, options }: Args, output: Output) -> Result<()> {
    let agents = folder.load()?;
    let changes = apply(&Client::from_env()?, &agents, options).await?;
    output.table(
        &changes,
        &[("agent", "/agent"), ("change", "/change"), ("enabled", "/enabled"), ("fields", "/fields")],
        "",
    )?;
    if changes.iter().any(|change| change.change == "keep") {
        eprintln!("Agents marked `keep` have no file here. `--prune` removes them.");
    }
    if options.dry_run {
        eprintln!("This was a dry run: nothing was stored.");
    }
    Ok(())
}

pub async fn apply(client: &Client, agents: &BTreeMap<AgentId, AgentConfig>, options: Options) -> Result<Vec<Planned>> {
    let deployed = client.list::<AgentRecord>("agents").await?;
    let mut deployed: BTreeMap<_, _> = deployed.into_iter().map(|record| (record.id.clone(), record)).collect();
    let mut changes = Vec::new();
    for (id, config) in agents {
        let compiled = config.compile();
        let digests: Vec<_> = compiled.chunks(MAX_CHUNK_BYTES).map(Digest::of).collect();
        let (change, fields) = match deployed.remove(id) {
            None => ("create", Vec::new()),
            Some(record) if record.config == digests => ("none", Vec::new()),
            Some(record) => ("update", differences("", &json!(download(client, &record).await?), &json!(config))),
        };
        if change != "none" && !options.dry_run {
            let stored = upload(client, id, &compiled, digests).await;
            stored.with_context(|| format!("`{id}` and the agents after it were not applied"))?;
        }
        changes.push(Planned { agent: id.clone(), change, enabled: config.enabled, fields });
    }
    for (id, record) in deployed {
        if options.prune && !options.dry_run {
            client.delete::<Value>(&format!("agents/{id}")).await?;
        }
        let change = if options.prune { "remove" } else { "keep" };
        changes.push(Planned { agent: id, change, enabled: record.enabled && !options.prune, fields: Vec::new() });
    }
    Ok(changes)
}

async fn upload(client: &Client, id: &AgentId, compiled: &[u8], config: Vec<Digest>) -> Result<()> {
    for chunk in compiled.chunks(MAX_CHUNK_BYTES) {
        client.post::<Value>("chunks", &Chunk::of(chunk)).await?;
    }
    client.put::<Value>(&format!("agents/{id}"), &ConfigChunks { config }).await.map(drop)
}

async fn download(client: &Client, record: &AgentRecord) -> Result<AgentConfig> {
    let mut compiled = Vec::new();
    for digest in &record.config {
        compiled.extend(client.get::<Chunk>(&format!("chunks/{digest}")).await?.bytes()?);
    }
    Ok(AgentConfig::from_compiled(&compiled)?)
}

/// The dotted paths at which two configs differ.
fn differences(path: &str, old: &Value, new: &Value) -> Vec<String> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Object(old_fields), Value::Object(new_fields)) => {
            let names: BTreeSet<_> = old_fields.keys().chain(new_fields.keys()).collect();
            names.into_iter().flat_map(|name| differences(&format!("{path}.{name}"), &old[name], &new[name])).collect()
        }
        _ => vec![path.trim_start_matches('.').to_owned()],
    }
}
