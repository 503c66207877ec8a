//! `postern check`: validates a config folder, without a deployment.

use std::path::PathBuf;

use anyhow::Result;
use postern_domain::base::ids::AgentId;
use postern_domain::peer_tasks::Peers;
use postern_domain::tools::openapi::Skipped;
use serde_json::json;

use super::assignment;
use crate::config::{self, Agent, Config};
use crate::output::{Output, inert};

#[derive(clap::Args)]
pub struct Folder {
    /// The folder that holds `agents/`
    dir: PathBuf,
    /// A value for `${NAME}` in the config
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    vars: Vec<(String, String)>,
}

impl Folder {
    pub fn load(&self) -> Result<Config> {
        let config = config::load(&self.dir, &self.vars.iter().cloned().collect())?;
        report_warnings(&config, &self.vars);
        Ok(config)
    }
}

/// Prints what is valid and yet has no effect. `given` are the values of `--var`.
pub fn report_warnings(config: &Config, given: &[(String, String)]) {
    let warn = |warning: String| eprintln!("warning: {}", inert(&warning));
    for (name, _) in given.iter().filter(|(name, _)| !config.variables.contains(name)) {
        warn(format!("`--var {name}` has no effect: no file has `${{{name}}}`"));
    }
    for (id, agent) in &config.agents {
        for Skipped { operation, reason } in &agent.skipped {
            warn(format!("{id}: `{operation}` is not imported: {reason}"));
        }
        config::idle_settings(agent).for_each(|warning| warn(format!("{id}: {warning}")));
    }
}

pub fn run(folder: &Folder, output: Output) -> Result<()> {
    let summary = |(id, Agent { config, catalog, skipped }): (AgentId, Agent)| {
        let kinds: Vec<_> = config.kinds().map(|(kind, _)| kind).collect();
        json!({"agent": id, "name": config.name, "enabled": config.enabled, "kinds": kinds, "tools": catalog.tools.len(), "skipped": skipped})
    };
    let Config { agents, peers, .. } = folder.load()?;
    let rows: Vec<_> = agents.into_iter().map(summary).collect();
    if let Some(Peers { peers }) = peers {
        eprintln!("`peers.toml` lists {}.", peers.len());
    }
    let columns =
        [("agent", "/agent"), ("name", "/name"), ("enabled", "/enabled"), ("tools", "/tools"), ("kinds", "/kinds")];
    Ok(output.table(&rows, &columns, "")?)
}
