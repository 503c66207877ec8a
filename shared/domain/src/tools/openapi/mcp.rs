//! Imports an MCP server's tools. Each is read as an operation with a JSON body, so its schema is read like any other.

use serde_json::{Value, json};

use super::{Document, Skipped};
use crate::tools::{Api, Target, Tool};

/// `listed` is the server's answer to `tools/list`, and `index` the position of `source` among the agent's sources.
pub fn tools(listed: &[Value], source: &Api, index: usize) -> Vec<Result<Tool, Skipped>> {
    let mut listed: Vec<_> = listed.iter().collect();
    // A server may list its tools in any order, and that is no change to them.
    listed.sort_by_key(|tool| tool["name"].as_str());
    listed.into_iter().filter_map(|tool| import(tool, source, index)).collect()
}

fn import(listed: &Value, source: &Api, index: usize) -> Option<Result<Tool, Skipped>> {
    let name = listed["name"].as_str()?;
    // The schema is the document's root, where its own references expect it.
    let mut root = listed["inputSchema"].as_object().cloned().unwrap_or_default();
    let is_open = root.remove("additionalProperties").is_some_and(|others| others.is_object());
    let has_fields = root.get("properties").and_then(Value::as_object).is_some_and(|fields| !fields.is_empty());
    let mut operation = json!({"operationId": name, "summary": listed["title"], "description": listed["description"]});
    if has_fields || is_open || ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|keyword| root.contains_key(*keyword)) {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/json": {"schema": {"$ref": "#"}}}});
    }
    root.extend([("openapi".to_owned(), json!("3.1.0")), ("paths".to_owned(), json!({"/": {"post": operation}}))]);
    let root = root.into();
    let document = Document::new(&root).ok()?;
    let tool = document.operations(source).pop()?.and_then(|operation| document.tool(&operation, source, index));
    Some(tool.map(|mut tool| {
        if let Target::Http(operation) = tool.target {
            tool.target = Target::Mcp(crate::tools::Operation { mcp_name: Some(name.to_owned()), ..operation });
        }
        tool
    }))
}
