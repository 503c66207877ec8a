//! `postern check`: validates a config folder, without a deployment.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use postern_api::agents::McpTools;
use postern_domain::base::ids::AgentId;
use postern_domain::peer_tasks::Peers;
use postern_domain::tools::openapi::Skipped;
use serde_json::json;

use super::assignment;
use crate::client::Client;
use crate::config::{self, Agent, Config};
use crate::output::{Output, inert};

#[derive(clap::Args)]
pub struct Folder {
    /// The folder that holds `agents/`
    pub dir: PathBuf,
    /// A value for `${NAME}` in the config
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    vars: Vec<(String, String)>,
}

impl Folder {
    pub fn vars(&self) -> config::Vars {
        self.vars.iter().cloned().collect()
    }

    fn load(&self) -> Result<Config> {
        config::load(&self.dir, &self.vars(), &[])
    }

    /// Reads the folder, and has the deployment list its MCP servers' tools.
    pub async fn load_for_apply(&self) -> Result<(Config, Client)> {
        let (config, client) = (self.load()?, Client::from_env().await?);
        let config = pin(&client, config, &self.dir, &self.vars()).await?;
        report_warnings(&config, &self.vars);
        Ok((config, client))
    }
}

/// Reads `folder` again with the tools that its MCP servers have now, if it names any.
pub async fn pin(client: &Client, config: Config, folder: &Path, vars: &config::Vars) -> Result<Config> {
    let mut lists = Vec::new();
    for (id, agent) in &config.agents {
        for (index, source) in agent.config.mcp.iter().enumerate() {
            let listed = client.post::<McpTools>("mcp-tools", source).await;
            lists.push((
                source.clone(),
                listed.with_context(|| format!("{id}: `mcp.{index}` gave no tools, so nothing was applied"))?.tools,
            ));
        }
    }
    if lists.is_empty() { Ok(config) } else { config::load(folder, vars, &lists) }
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
    let summary = |(id, Agent { config, catalog, skipped, .. }): (AgentId, Agent)| {
        let kinds: Vec<_> = config.kinds().map(|(kind, _)| kind).collect();
        json!({"agent": id, "name": config.name, "enabled": config.enabled, "kinds": kinds, "tools": catalog.tools.len(), "skipped": skipped})
    };
    let config = folder.load()?;
    report_warnings(&config, &folder.vars);
    let Config { agents, peers, .. } = config;
    let rows: Vec<_> = agents.into_iter().map(summary).collect();
    if let Some(Peers { peers }) = peers {
        eprintln!("`peers.toml` lists {}.", peers.len());
    }
    let columns =
        [("agent", "/agent"), ("name", "/name"), ("enabled", "/enabled"), ("tools", "/tools"), ("kinds", "/kinds")];
    Ok(output.table(&rows, &columns, "")?)
}
