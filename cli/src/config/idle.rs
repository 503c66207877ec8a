//! Finds what is valid, and yet is unlikely to do what its author meant.

use std::path::Path;

use postern_domain::access::Tier;

use super::Agent;

pub fn idle_settings(Agent { config, catalog, .. }: &Agent) -> impl Iterator<Item = String> {
    let tiers = [Tier::Known, Tier::Trusted].map(|tier| config.tiers.of(tier).tools);
    let stuck =
        config.flows.iter().filter(move |flow| !tiers.iter().any(|allowed| flow.can_run(allowed, &catalog.tools)));
    let stuck_flows = stuck
        .map(|flow| format!("no tier may run the flow `{}`; give one tier the flow and its steps' tools", flow.id));
    let files = config.answers.iter().flat_map(|answers| &answers.knowledge);
    let is_empty = |name: &&String| {
        catalog.passages.iter().all(|passage| Path::new(name).file_name().is_none_or(|file| *file != *passage.source))
    };
    let open_paths = catalog.tools.iter().filter_map(|tool| {
        Some(format!(
            "`{}` of `{}` may hold `/`, and so can reach other operations; give it a `pattern`",
            tool.open_path()?,
            tool.id
        ))
    });
    stuck_flows
        .chain(open_paths)
        .chain(files.filter(is_empty).map(|name| format!("`{name}` gives no passage, as it holds no text")))
}
