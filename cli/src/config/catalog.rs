//! Builds an agent's catalog of tools and knowledge from the files that its config names.

use std::collections::HashSet;
use std::path::Path;

use postern_domain::access::Tier;
use postern_domain::agent::config::AgentConfig;
use postern_domain::agent::{Catalog, MAX_CHUNK_BYTES, MAX_CONFIG_CHUNKS};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::base::text::matches_any;
use postern_domain::router::knowledge::passages;
use postern_domain::tools::openapi::{Document, MAX_DOCUMENT_BYTES, Skipped, parse};
use postern_domain::tools::{Api, Tool};

use crate::files::read_text;
use crate::output::progress;

/// Builds the catalog, and lists the operations that were left out and why. Paths are relative to `folder`.
pub fn build(config: &AgentConfig, folder: &Path) -> Result<(Catalog, Vec<Skipped>), Invalid> {
    let (mut tools, mut skipped, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, api) in config.apis.iter().enumerate() {
        for imported in import(api, index, folder).map_err(|fault| fault.under(&format!("apis.{index}")))? {
            match imported {
                Ok(tool) if ids.insert(tool.id.clone()) => tools.push(tool),
                Ok(tool) => skipped
                    .push(Skipped { operation: tool.id, reason: "an earlier operation has the same id".to_owned() }),
                Err(left_out) => skipped.push(left_out),
            }
        }
    }
    let flows: Vec<_> = config.flows.iter().map(|flow| flow.as_tool(&tools)).collect();
    tools.extend(flows);
    for tier in [Tier::Known, Tier::Trusted] {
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
        let text = read(&folder.join(name)).map_err(|fault| fault.under(&format!("answers.knowledge.{index}")))?;
        // Callers are shown a passage's source, so give only the file's name and not its folders.
        knowledge.extend(passages(&Path::new(name).file_name().unwrap_or_default().to_string_lossy(), &text));
    }
    Ok((Catalog::new(tools, knowledge), skipped))
}

fn import(api: &Api, index: usize, folder: &Path) -> Result<Vec<Result<Tool, Skipped>>, Invalid> {
    let root =
        read(&folder.join(&api.openapi)).and_then(|text| parse(&text)).map_err(|fault| fault.under("openapi"))?;
    let document = Document::new(&root).map_err(|fault| fault.under("openapi"))?;
    let operations = document.operations(api);

    let ids: Vec<_> = operations.iter().flatten().map(|operation| operation.id.clone()).collect();
    let matches_nothing = |glob: &&String| matches_nothing(glob, ids.iter());
    // An unmatched name in `act` is an error, because a misspelling would let a write run unconfirmed.
    if let Some(at) = api.act.iter().position(|glob| matches_nothing(&glob) && !glob.contains('*')) {
        return Err(Invalid::new(
            format!("act.{at}"),
            "names no included operation",
            "use an `operationId`, in its own case",
        ));
    }
    let absent = api.include.iter().chain(&api.read).chain(&api.act).filter(matches_nothing);
    let absent =
        absent.map(|id| Err(Skipped { operation: id.clone(), reason: "no included operation matches it".to_owned() }));
    let bar = progress(format!("importing {}", api.openapi), operations.len());
    // Tools can be large, since each repeats the schemas that it refers to. They are held as text, which takes a tenth
    // of the memory, until all are known to fit the size limit.
    let (mut written, mut bytes) = (Vec::new(), 0);
    for operation in bar.wrap_iter(operations.into_iter()) {
        let tool = operation.and_then(|operation| document.tool(&operation, api, index)).map(|tool| json::write(&tool));
        bytes += tool.as_ref().map_or(0, String::len);
        if bytes > MAX_CONFIG_CHUNKS * MAX_CHUNK_BYTES {
            return Err(Invalid::new("include", "makes more than 12 MB of tools", "name fewer operations"));
        }
        written.push(tool);
    }
    let read = |tool: String| {
        let unreadable =
            |error: serde_json::Error| Skipped { operation: api.openapi.clone(), reason: error.to_string() };
        serde_json::from_str(&tool).map_err(unreadable)
    };
    Ok(written.into_iter().map(|tool| read(tool?)).chain(absent).collect())
}

fn matches_nothing<'a>(glob: &String, mut ids: impl Iterator<Item = &'a String>) -> bool {
    glob != "*" && !ids.any(|id| matches_any(std::slice::from_ref(glob), id))
}

fn read(path: &Path) -> Result<String, Invalid> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_DOCUMENT_BYTES) {
        return Err(Invalid::new("", "is larger than 32 MiB", "use the form with `$ref`s, or cut it down"));
    }
    read_text(path)
        .map_err(|error| Invalid::new("", format!("{error:#}"), "give a text file's path, from this file's folder"))
}
