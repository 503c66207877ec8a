//! Reads a config folder: `agents/ID.toml` for each agent, and `peers.toml`.

mod bundle;
mod catalog;
mod fault;
mod idle;
mod rewrite;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use postern_domain::agent::Catalog;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::ids::AgentId;
use postern_domain::peer_tasks::Peers;
use postern_domain::tools::McpSource;
use postern_domain::tools::openapi::Skipped;

pub use fault::Faults;
pub use idle::idle_settings;
pub use rewrite::rewrite;
pub use source::Source;

/// Values for `${NAME}`.
pub type Vars = BTreeMap<String, String>;

pub type Agents = BTreeMap<AgentId, Agent>;
/// What each MCP server answers to `tools/list`. Only a deployment can ask, since it has the secrets.
pub type McpLists = [(McpSource, Vec<serde_json::Value>)];

#[derive(Default)]
pub struct Config {
    pub agents: Agents,
    /// The contents of `peers.toml`, or `None` if the folder has no such file.
    pub peers: Option<Peers>,
    /// The name of each `${NAME}` in the files.
    pub variables: BTreeSet<String>,
}

/// An agent's config, with the catalog that was built from the files that it names.
pub struct Agent {
    pub config: AgentConfig,
    pub catalog: Catalog,
    pub skipped: Vec<Skipped>,
    /// The paths in a rule's `hide` or `show`, by its index, that no result has by its API's document.
    pub strange_paths: Vec<(usize, String)>,
    /// Whether the catalog has the tools of every MCP server.
    pub is_whole: bool,
}

/// Reads and checks every config file in `folder`. Fails with [`Faults`] if any of them has mistakes.
pub fn load(folder: &Path, vars: &Vars, lists: &McpLists) -> Result<Config> {
    let (mut agents, mut faults) = (BTreeMap::new(), Vec::new());
    let (mut peers, mut variables) = (None, BTreeSet::new());
    let peers_file = folder.join("peers.toml");
    if peers_file.exists() {
        peers = Some(
            Source::read(&peers_file)?
                .peers(vars, &mut variables)
                .map_err(|found| faults.extend(found))
                .unwrap_or_default(),
        );
    }
    let files = agent_files(folder)?;
    ensure!(
        peers.is_some() || !files.is_empty(),
        "no agent files in `{}`; `postern init DIR` writes a starter",
        folder.join("agents").display()
    );
    for (id, path) in files {
        match Source::read(&path)?.agent(vars, lists, &mut variables, peers.as_ref().filter(|_| faults.is_empty())) {
            Ok(_) if agents.contains_key(&id) => bail!("two files name the agent `{id}`; rename `{}`", path.display()),
            Ok(agent) => drop(agents.insert(id, agent)),
            Err(found) => faults.extend(found),
        }
    }
    if faults.is_empty() { Ok(Config { agents, peers, variables }) } else { Err(Faults(faults).into()) }
}

pub fn agent_files(folder: &Path) -> Result<Vec<(AgentId, PathBuf)>> {
    let folder = folder.join("agents");
    let with_id = |path: PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok((name.parse().with_context(|| format!("rename `{}`", path.display()))?, path))
    };
    let files = if folder.is_dir() { toml_files(&folder)? } else { Vec::new() };
    files.into_iter().map(with_id).collect()
}

fn toml_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read `{}`", folder.display()))? {
        let path = entry?.path();
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let has =
            |path: &Path, wanted| !is_hidden && path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
        // Notepad adds a hidden `.txt` to a name. If such a file were skipped, `--prune` would remove its agent.
        let is_misnamed = has(&path, "txt") && has(&path.with_extension(""), "toml");
        ensure!(!is_misnamed, "rename `{}`, so that it ends in `.toml`", path.display());
        if has(&path, "toml") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
