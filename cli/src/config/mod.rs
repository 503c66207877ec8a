//! Reads a config folder: `agents/ID.toml` for each agent.

mod fault;
mod library;
mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use postern_domain::config::AgentConfig;
use postern_domain::ids::AgentId;
use postern_domain::library::Library;
use postern_domain::openapi::Skipped;

pub use fault::Faults;
pub use library::progress;
use source::Source;

/// Values for `${NAME}`.
pub type Vars = BTreeMap<String, String>;

pub type Agents = BTreeMap<AgentId, Agent>;

/// An agent's file, with the files that it names.
pub struct Agent {
    pub config: AgentConfig,
    pub library: Library,
    pub skipped: Vec<Skipped>,
}

/// Fails with [`Faults`] if any file is wrong.
pub fn load(folder: &Path, vars: &Vars) -> Result<Agents> {
    let (mut agents, mut faults) = (BTreeMap::new(), Vec::new());
    for path in agent_files(folder)? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let id: AgentId = name.parse().with_context(|| format!("rename `{}`", path.display()))?;
        match Source::read(&path)?.agent(vars) {
            Ok(_) if agents.contains_key(&id) => bail!("two files name the agent `{id}`; rename `{}`", path.display()),
            Ok(agent) => drop(agents.insert(id, agent)),
            Err(found) => faults.extend(found),
        }
    }
    if faults.is_empty() { Ok(agents) } else { Err(Faults(faults).into()) }
}

fn agent_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let agents = folder.join("agents");
    let remedy = || format!("no agent files in `{}`; `postern init DIR` writes a starter", agents.display());
    let mut files = Vec::new();
    for entry in agents.read_dir().with_context(remedy)? {
        let path = entry?.path();
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if !is_hidden && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            files.push(path);
        }
    }
    ensure!(!files.is_empty(), remedy());
    files.sort();
    Ok(files)
}
