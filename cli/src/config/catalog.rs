//! Builds an agent's catalog of tools and knowledge from the files that its config names, and its MCP servers' lists.

use std::collections::HashSet;
use std::path::Path;

use postern_domain::access::Tier;
use postern_domain::agent::config::AgentConfig;
use postern_domain::agent::{Catalog, MAX_CATALOG_BYTES};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::base::text::matches_any;
use postern_domain::flow::Flow;
use postern_domain::router::knowledge::passages;
use postern_domain::tools::openapi::{Document, Skipped, mcp};
use postern_domain::tools::{Api, Definitions, Tool};

use super::{Agent, McpLists, bundle};
use crate::output::progress;

#[derive(Default)]
struct Imported {
    tools: Vec<Tool>,
    ids: HashSet<String>,
    definitions: Definitions,
    bytes: usize,
    skipped: Vec<Skipped>,
    /// The paths in `hide` and `show`, by the index of their rule, that some tool's result may have.
    possible_paths: HashSet<(usize, String)>,
}

/// Paths are relative to `folder`. An MCP server that is not in `lists` gives no tools.
pub fn build(config: AgentConfig, folder: &Path, lists: &McpLists) -> Result<Agent, Invalid> {
    let mut all = Imported::default();
    for index in 0..config.apis.len() {
        all.add_api(&config, index, folder).map_err(|fault| fault.under(&format!("apis.{index}")))?;
    }
    for (index, source) in config.mcp.iter().enumerate() {
        let Some((_, listed)) = lists.iter().find(|(listed, _)| listed == source) else { continue };
        let (api, names) = (source.as_api(), listed.iter().filter_map(|tool| Some(tool["name"].as_str()?.to_owned())));
        all.check_names(&api, &names.collect::<Vec<_>>()).map_err(|fault| fault.under(&format!("mcp.{index}")))?;
        for tool in mcp::tools(listed, &api, config.apis.len() + index) {
            all.note_paths(&config, tool.as_ref().ok(), |_| true);
            all.add(tool);
        }
    }
    let Imported { mut tools, definitions, mut skipped, possible_paths, .. } = all;
    Flow::add_as_tools(&config.flows, &mut tools);
    let is_whole = config.mcp.iter().all(|source| lists.iter().any(|(listed, _)| listed == source));
    for tier in [Tier::Known, Tier::Trusted].into_iter().filter(|_| is_whole) {
        let idle = config
            .tiers
            .of(tier)
            .tools
            .into_iter()
            .filter(|glob| matches_nothing(glob, tools.iter().map(|tool| &tool.id)));
        let reason = format!("`tiers.{tier}.tools` names it, but no tool matches it");
        skipped.extend(idle.map(|operation| Skipped { operation, reason: reason.clone() }));
    }
    let mut knowledge = Vec::new();
    for (index, name) in config.answers.iter().flat_map(|answers| &answers.knowledge).enumerate() {
        let text = bundle::read_within(&folder.join(name), &mut 0)
            .map_err(|fault| fault.under(&format!("answers.knowledge.{index}")))?;
        // Callers are shown a passage's source, so give only the file's name and not its folders.
        knowledge.extend(passages(&Path::new(name).file_name().unwrap_or_default().to_string_lossy(), &text));
    }
    let strange_paths = paths_in(&config).filter(|path| is_whole && !possible_paths.contains(path)).collect();
    Ok(Agent { catalog: Catalog::new(tools, knowledge).sharing(definitions), config, skipped, strange_paths, is_whole })
}

fn paths_in(config: &AgentConfig) -> impl Iterator<Item = (usize, String)> {
    config.rules.iter().enumerate().flat_map(|(index, rule)| {
        rule.hide.iter().chain(rule.show.iter().flatten()).map(move |path| (index, path.clone()))
    })
}

impl Imported {
    fn add(&mut self, imported: Result<Tool, Skipped>) {
        match imported {
            Ok(tool) if self.ids.insert(tool.id.clone()) => self.tools.push(tool),
            Ok(tool) => self
                .skipped
                .push(Skipped { operation: tool.id, reason: "an earlier operation has the same id".to_owned() }),
            Err(left_out) => self.skipped.push(left_out),
        }
    }

    fn note_paths(&mut self, config: &AgentConfig, tool: Option<&Tool>, may_return: impl Fn(&str) -> bool) {
        let covered = paths_in(config).filter(|(rule, _)| tool.is_some_and(|tool| config.rules[*rule].covers(tool)));
        self.possible_paths.extend(covered.filter(|(_, path)| may_return(path)));
    }

    /// Checks the operations that `api` names against those that are included.
    fn check_names(&mut self, api: &Api, ids: &[String]) -> Result<(), Invalid> {
        let matches_nothing = |glob: &&String| matches_nothing(glob, ids.iter());
        let unknown =
            |field: String| Invalid::new(field, "names no included operation", "use an `operationId`, in its own case");
        // An unmatched name in `act` is an error, because a misspelling would let a write run unconfirmed.
        if let Some(at) = api.act.iter().position(|glob| matches_nothing(&glob) && !glob.contains('*')) {
            return Err(unknown(format!("act.{at}")));
        }
        if let Some(name) = api.overrides.keys().find(|name| !ids.contains(name)) {
            return Err(unknown(format!("overrides.{name}")));
        }
        let absent = api.include.iter().chain(&api.read).chain(&api.act).filter(matches_nothing);
        self.skipped.extend(
            absent.map(|id| Skipped { operation: id.clone(), reason: "no included operation matches it".to_owned() }),
        );
        Ok(())
    }

    fn add_api(&mut self, config: &AgentConfig, index: usize, folder: &Path) -> Result<(), Invalid> {
        let api = &config.apis[index];
        let root = bundle::read(&folder.join(&api.openapi), folder).map_err(|fault| fault.under("openapi"))?;
        let document = Document::new(&root).map_err(|fault| fault.under("openapi"))?;
        let operations = document.operations(api);
        let ids: Vec<_> = operations.iter().flatten().map(|operation| operation.id.clone()).collect();
        // A schema that is written out in place can be large. Tools are held as text, which takes a tenth of the
        // memory, until all are known to fit the size limit.
        let mut written = Vec::new();
        for operation in
            progress(format!("importing {}", api.openapi), operations.len()).wrap_iter(operations.into_iter())
        {
            written.push(operation.and_then(|operation| {
                let mut tool = document.tool(&operation, api, index)?;
                self.note_paths(config, Some(&tool), |path| document.may_return(&operation, path));
                for (name, definition) in tool.take_definitions() {
                    self.definitions.entry(name).or_insert_with(|| {
                        self.bytes += json::write(&definition).len();
                        definition
                    });
                }
                Ok(json::write(&tool))
            }));
            self.bytes += written.last().into_iter().flatten().map(String::len).sum::<usize>();
            if self.bytes > MAX_CATALOG_BYTES {
                return Err(Invalid::new("include", "makes more than 12 MB of tools", "name fewer operations"));
            }
        }
        let unreadable =
            |error: serde_json::Error| Skipped { operation: api.openapi.clone(), reason: error.to_string() };
        for tool in written {
            self.add(tool.and_then(|tool| serde_json::from_str(&tool).map_err(unreadable)));
        }
        self.check_names(api, &ids)
    }
}

fn matches_nothing<'a>(glob: &String, mut ids: impl Iterator<Item = &'a String>) -> bool {
    glob != "*" && !ids.any(|id| matches_any(std::slice::from_ref(glob), id))
}
