//! `postern apply`: compares a config folder with the deployment, and stores what has changed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use postern_api::agents::{AppliedPeers, Chunk};
use postern_domain::agent::edit::would_undo;
use postern_domain::agent::plan::Side;
use postern_domain::agent::{AgentRecord, Chunks, MAX_CHUNK_BYTES};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::text::listed;
use postern_domain::peer_tasks::Peers;
use postern_domain::tools::openapi::Skipped;
use serde::Serialize;
use serde_json::{Value, json};

use super::check::Folder;
use super::revisions::{changed_fields, config_as_json, console_edits, risks};
use super::secret::report_unset_secrets;
use crate::client::Client;
use crate::config::{Agent, Config};
use crate::output::{Output, inert, progress};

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
    /// Remove the agents and peers that are not in the folder
    #[arg(long)]
    prune: bool,
    /// Apply it even if that undoes what an owner has changed in the console
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    None,
    Create,
    Update,
    Remove,
    /// The agent or peer is deployed but not in the folder, and stays because `--prune` was not given.
    Keep,
}

#[derive(Serialize)]
pub struct Planned {
    /// An agent's id, or `peers.toml`.
    agent: String,
    change: Change,
    enabled: bool,
    fields: Vec<String>,
    tools: Option<usize>,
    skipped: Vec<Skipped>,
    /// Who gains or loses what, in words. It is worked out only for a dry run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    risks: Vec<String>,
}

pub async fn run(Args { folder, options }: Args, output: Output) -> Result<()> {
    let (config, client) = folder.load_for_apply().await?;
    // Look at every agent first, so that a refusal leaves the whole deployment as it was.
    for (id, undone) in undone_edits(&client, &config, options).await? {
        ensure!(options.force, "`{id}`: {}", would_undo(&undone));
        eprintln!("warning: `{id}` loses its changes from the console to {}", inert(&listed(undone)));
    }
    let changes = apply(&client, &config, options).await?;
    report_unset_secrets(&client, &config).await?;
    let columns = [
        ("agent", "/agent"),
        ("change", "/change"),
        ("enabled", "/enabled"),
        ("tools", "/tools"),
        ("fields", "/fields"),
    ];
    output.table(&changes, &columns, "")?;
    for Planned { agent, risks, .. } in changes.iter().filter(|change| !output.json && !change.risks.is_empty()) {
        let lines: Vec<_> = risks.iter().map(|risk| format!("  - {}", inert(risk))).collect();
        output.either(&(), &format!("\n{agent}:\n{}", lines.join("\n")))?;
    }
    if changes.iter().any(|change| change.change == Change::Keep) {
        eprintln!("What is marked `keep` is not in this folder. `--prune` removes it.");
    }
    if options.dry_run {
        eprintln!("This was a dry run: nothing was stored.");
    }
    Ok(())
}

/// For each agent, the settings that an owner has changed in the console and that `config` would change again.
pub async fn undone_edits(
    client: &Client,
    config: &Config,
    options: Options,
) -> Result<BTreeMap<AgentId, Vec<String>>> {
    let mut all = BTreeMap::new();
    for record in client.list::<AgentRecord>("agents").await? {
        let Some(agent) = config.agents.get(&record.id) else {
            let is_lost = options.prune && record.edited_since.is_some();
            all.extend(is_lost.then(|| (record.id, vec!["(the whole agent)".to_owned()])));
            continue;
        };
        // A config that cannot be read must not stop the one that replaces it. The deployment checks again.
        if let Ok(Some(edits)) = console_edits(client, &record).await {
            let undone = edits.undone_by(&agent.config);
            all.extend((!undone.is_empty()).then_some((record.id, undone)));
        }
    }
    Ok(all)
}

pub async fn apply(client: &Client, Config { agents, peers, .. }: &Config, options: Options) -> Result<Vec<Planned>> {
    let deployed = client.list::<AgentRecord>("agents").await?;
    let mut deployed: BTreeMap<_, _> = deployed.into_iter().map(|record| (record.id.clone(), record)).collect();
    let mut changes = Vec::new();
    for (id, Agent { config, catalog, skipped, .. }) in agents {
        let compiled = [config.compile(), catalog.compile()];
        let chunks = Chunks::of(&compiled);
        let has_edits = deployed.get(id).is_some_and(|record| record.edited_since.is_some());
        let old = deployed.remove(id).map(|record| Chunks { config: record.config, catalog: record.catalog });
        let (change, fields) = match &old {
            None => (Change::Create, Vec::new()),
            Some(old) if *old == chunks => (Change::None, Vec::new()),
            Some(old) => {
                let applied = config_as_json(client, old).await?;
                (Change::Update, changed_fields((old, &applied), (&chunks, &json!(config))))
            }
        };
        let risks = if options.dry_run && change != Change::None {
            risks(client, old.as_ref(), Side { config, catalog }).await?
        } else {
            Vec::new()
        };
        if change == Change::None
            && (has_edits || !config.contacts.is_empty() || config.calendars().next().is_some())
            && !options.dry_run
        {
            // The deployment notes that the files have the console's changes, reads calendars anew, and stores any
            // contacts that an earlier run stopped short of.
            client.put::<Value>(&format!("agents/{id}"), &chunks).await?;
        }
        if change != Change::None && !options.dry_run {
            let stored = upload(client, id, (&compiled, &chunks), old.as_ref(), options).await;
            stored.with_context(|| format!("`{id}` and the agents after it were not applied"))?;
        }
        changes.push(Planned {
            agent: id.to_string(),
            change,
            enabled: config.enabled,
            fields,
            tools: Some(catalog.tools.len()),
            skipped: skipped.clone(),
            risks,
        });
    }
    for (id, record) in deployed {
        if options.prune && !options.dry_run {
            client.delete::<Value>(&format!("agents/{id}")).await?;
        }
        let (change, enabled) = if options.prune { (Change::Remove, false) } else { (Change::Keep, record.enabled) };
        changes.push(Planned {
            agent: id.to_string(),
            change,
            enabled,
            fields: Vec::new(),
            tools: None,
            skipped: Vec::new(),
            risks: Vec::new(),
        });
    }
    changes.extend(apply_peers(client, peers.clone().unwrap_or_default(), options).await?);
    Ok(changes)
}

async fn apply_peers(client: &Client, mut wanted: Peers, options: Options) -> Result<Option<Planned>> {
    let AppliedPeers { peers, warnings } = client.get("peers").await?;
    let (deployed, is_readable) = (Peers { peers }, warnings.is_empty());
    let unlisted: Vec<_> = deployed.peers.iter().filter(|peer| wanted.find(&peer.name).is_none()).cloned().collect();
    let changed = wanted.peers.iter().filter(|peer| !deployed.peers.contains(peer));
    let fate = if options.prune { "removed" } else { "kept" };
    let fields = changed
        .map(|peer| peer.name.clone())
        .chain(unlisted.iter().map(|peer| format!("{} ({fate})", peer.name)))
        .collect();
    let has_kept = !options.prune && !unlisted.is_empty();
    wanted.peers.extend(unlisted.into_iter().filter(|_| has_kept));
    let change = match (is_readable && wanted == deployed, has_kept) {
        (true, false) if wanted.peers.is_empty() => return Ok(None),
        (true, false) => Change::None,
        (true, true) => Change::Keep,
        (false, _) => Change::Update,
    };
    if change == Change::Update && !options.dry_run {
        client.put::<Value>("peers", &wanted).await?;
    }
    Ok(Some(Planned {
        agent: "peers.toml".to_owned(),
        change,
        enabled: true,
        fields,
        tools: None,
        skipped: Vec::new(),
        risks: Vec::new(),
    }))
}

async fn upload(
    client: &Client,
    id: &AgentId,
    (compiled, chunks): (&[Vec<u8>; 2], &Chunks),
    old: Option<&Chunks>,
    options: Options,
) -> Result<()> {
    let is_stored = |chunk: &[u8]| old.is_some_and(|old| old.catalog.contains(&Digest::of(chunk)));
    let pieces: Vec<_> =
        compiled.iter().flat_map(|bytes| bytes.chunks(MAX_CHUNK_BYTES)).filter(|chunk| !is_stored(chunk)).collect();
    let bar = progress(format!("storing {id}"), pieces.len() + 1);
    for piece in pieces {
        client.post::<Value>("chunks", &Chunk::of(piece)).await?;
        bar.inc(1);
    }
    let query = if options.force { "?force=true" } else { "" };
    client.put::<Value>(&format!("agents/{id}{query}"), chunks).await.map(drop)
}
