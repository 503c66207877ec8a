//! `postern check` and `postern apply`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use postern_domain::agent::{AgentRecord, Chunks};
use postern_domain::config::AgentConfig;
use postern_domain::digest::Digest;
use postern_domain::ids::AgentId;
use postern_domain::openapi::Skipped;
use postern_platform::store::MAX_CHUNK_BYTES;
use postern_service::owner::wire::{Chunk, SecretView};
use serde::Serialize;
use serde_json::{Value, json};

use super::assignment;
use crate::client::Client;
use crate::config::{self, Agent, Agents, progress};
use crate::output::{Output, inert};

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
    tools: Option<usize>,
    skipped: Vec<Skipped>,
}

impl Folder {
    fn load(&self) -> Result<Agents> {
        let agents = config::load(&self.dir, &self.vars.iter().cloned().collect())?;
        report_skipped(&agents);
        Ok(agents)
    }
}

pub fn report_skipped(agents: &Agents) {
    for (id, agent) in agents {
        for Skipped { operation, reason } in &agent.skipped {
            eprintln!("{}", inert(&format!("warning: {id}: `{operation}` is not imported: {reason}")));
        }
    }
}

pub fn check(folder: &Folder, output: Output) -> Result<()> {
    let summary = |(id, Agent { config, library, skipped }): (AgentId, Agent)| {
        let kinds: Vec<_> = config.kinds().map(|(kind, _)| kind).collect();
        json!({"agent": id, "name": config.name, "enabled": config.enabled, "kinds": kinds, "tools": library.tools.len(), "skipped": skipped})
    };
    let rows: Vec<_> = folder.load()?.into_iter().map(summary).collect();
    let columns =
        [("agent", "/agent"), ("name", "/name"), ("enabled", "/enabled"), ("tools", "/tools"), ("kinds", "/kinds")];
    Ok(output.table(&rows, &columns, "")?)
}

pub async fn run(Args { folder, options }: Args, output: Output) -> Result<()> {
    let agents = folder.load()?;
    let changes = apply(&Client::from_env()?, &agents, options).await?;
    let columns = [
        ("agent", "/agent"),
        ("change", "/change"),
        ("enabled", "/enabled"),
        ("tools", "/tools"),
        ("fields", "/fields"),
    ];
    output.table(&changes, &columns, "")?;
    if changes.iter().any(|change| change.change == "keep") {
        eprintln!("Agents marked `keep` have no file here. `--prune` removes them.");
    }
    if options.dry_run {
        eprintln!("This was a dry run: nothing was stored.");
    }
    Ok(())
}

pub async fn apply(client: &Client, agents: &Agents, options: Options) -> Result<Vec<Planned>> {
    let deployed = client.list::<AgentRecord>("agents").await?;
    let mut deployed: BTreeMap<_, _> = deployed.into_iter().map(|record| (record.id.clone(), record)).collect();
    let mut changes = Vec::new();
    for (id, Agent { config, library, skipped }) in agents {
        let compiled = [config.compile(), library.compile()];
        let [config_chunks, library_chunks] =
            compiled.each_ref().map(|bytes| bytes.chunks(MAX_CHUNK_BYTES).map(Digest::of).collect());
        let chunks = Chunks { config: config_chunks, library: library_chunks };
        let old = deployed.remove(id);
        let (change, fields) = match &old {
            None => ("create", Vec::new()),
            Some(record) if record.points_at(&chunks) => ("none", Vec::new()),
            Some(record) => {
                let mut fields = differences("", &json!(download(client, record).await?), &json!(config));
                fields.extend((record.library != chunks.library).then(|| "(tools or knowledge)".to_owned()));
                ("update", fields)
            }
        };
        if change != "none" && !options.dry_run {
            let stored = upload(client, id, &compiled, &chunks, old.as_ref()).await;
            stored.with_context(|| format!("`{id}` and the agents after it were not applied"))?;
        }
        changes.push(Planned {
            agent: id.clone(),
            change,
            enabled: config.enabled,
            fields,
            tools: Some(library.tools.len()),
            skipped: skipped.clone(),
        });
    }
    for (id, record) in deployed {
        if options.prune && !options.dry_run {
            client.delete::<Value>(&format!("agents/{id}")).await?;
        }
        let (change, enabled) = if options.prune { ("remove", false) } else { ("keep", record.enabled) };
        changes.push(Planned { agent: id, change, enabled, fields: Vec::new(), tools: None, skipped: Vec::new() });
    }
    report_unset_secrets(client, agents).await?;
    Ok(changes)
}

async fn report_unset_secrets(client: &Client, agents: &Agents) -> Result<()> {
    let apis = agents.values().flat_map(|agent| &agent.config.apis);
    let mut unset: BTreeSet<_> = apis.filter_map(|api| Some(&api.credential.as_ref()?.secret)).collect();
    for secret in client.list::<SecretView>("secrets").await? {
        unset.remove(&secret.name);
    }
    for name in unset {
        eprintln!(
            "warning: the secret `{name}` is not set; its API's tools fail until you run `postern secret set {name}`"
        );
    }
    Ok(())
}

async fn upload(
    client: &Client,
    id: &AgentId,
    compiled: &[Vec<u8>],
    chunks: &Chunks,
    old: Option<&AgentRecord>,
) -> Result<()> {
    let is_stored = |chunk: &[u8]| old.is_some_and(|old| old.library.contains(&Digest::of(chunk)));
    let pieces: Vec<_> =
        compiled.iter().flat_map(|bytes| bytes.chunks(MAX_CHUNK_BYTES)).filter(|chunk| !is_stored(chunk)).collect();
    let bar = progress(format!("storing {id}"), pieces.len() + 1);
    for piece in pieces {
        client.post::<Value>("chunks", &Chunk::of(piece)).await?;
        bar.inc(1);
    }
    client.put::<Value>(&format!("agents/{id}"), chunks).await.map(drop)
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
