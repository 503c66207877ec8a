//! Finds what is valid, and yet is unlikely to do what its author meant.

use std::path::Path;

use postern_domain::access::attributes::OWN_FIELDS;

use super::Agent;

pub fn idle_settings(Agent { config, catalog, strange_paths, is_whole, .. }: &Agent) -> impl Iterator<Item = String> {
    let stuck = config.flows.iter().filter(move |flow| *is_whole && !config.lets_run(flow, catalog));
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
    let paths = strange_paths
        .iter()
        .map(|(rule, path)| format!("rule {}: by the API's document, no result of its tools has `{path}`", rule + 1));
    let has =
        |name: &str| OWN_FIELDS.contains(&name) || config.contacts.values().any(|it| it.attributes.contains_key(name));
    let attributes = (1..).zip(&config.rules).filter_map(move |(number, rule)| {
    let name = rule.expressions().into_iter().flat_map(|(_, it)| it.fields_of("contact")).find(|name| !has(name))?;
    Some(format!("rule {number}: no declared contact has the attribute `{name}`, so it refuses all who are not given one by `contact set`"))
});
    let unlisted = (!is_whole).then(|| "the tools of `[[mcp]]` are listed, and checked, by `apply`".to_owned());
    stuck_flows
        .chain(open_paths)
        .chain(paths)
        .chain(attributes)
        .chain(unlisted)
        .chain(files.filter(is_empty).map(|name| format!("`{name}` gives no passage, as it holds no text")))
}
