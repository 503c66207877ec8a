//! Imports OpenAPI 3.0, 3.1 and Swagger 2.0 operations as tools.
//!
//! The document is read as plain JSON, because real ones break the specification in small ways, and one bad operation
//! must not keep the others out.

mod body;
mod inputs;
pub mod mcp;
mod parse;
mod parts;
mod results;
mod schema;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::base::invalid::Invalid;
use crate::base::text::{excerpt, identifier, matches_any};
use crate::represent;
use crate::tools::target::{Target, http};
use crate::tools::{Api, Effect, Tool};

pub use self::parse::{MAX_DOCUMENT_BYTES, parse};

const METHODS: [&str; 8] = ["get", "head", "post", "put", "patch", "delete", "options", "trace"];

/// An operation that could not be imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub operation: String,
    pub reason: String,
}

/// The address of each part of a schema, and whether it is nullable there.
type SchemaKey = Vec<(*const Value, bool)>;

pub struct Document<'a> {
    root: &'a Value,
    /// Whether the author marks any body as required, and so knows that the others are optional.
    marks_required_bodies: bool,
    /// The index of each schema that is referred to. All operations use the same, so that their tools can share it.
    indexes: RefCell<HashMap<SchemaKey, usize>>,
}

pub struct Operation<'a> {
    pub id: String,
    path: &'a str,
    method: &'static str,
    path_item: &'a Value,
    fields: &'a Value,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Value) -> Result<Self, Invalid> {
        // YAML reads an unquoted `2.0` as a number.
        let version = |field: &str| root[field].to_string().trim_matches('"').to_owned();
        if version("openapi").starts_with('3') || version("swagger").starts_with('2') {
            Ok(Self { root, marks_required_bodies: marks_required_bodies(root), indexes: RefCell::default() })
        } else {
            Err(Invalid::new("", "is not an OpenAPI document", "give OpenAPI 3.0 or 3.1, or Swagger 2.0"))
        }
    }

    fn index_of(&self, schema: SchemaKey) -> usize {
        let mut indexes = self.indexes.borrow_mut();
        let next = indexes.len();
        *indexes.entry(schema).or_insert(next)
    }

    fn is_swagger(&self) -> bool {
        self.root.get("swagger").is_some()
    }

    /// Whether a body may be left out. Many authors never write `required`, and mean no such thing by its absence.
    fn is_optional(&self, body: &Value) -> bool {
        body["required"].as_bool().map_or(self.marks_required_bodies, |required| !required)
    }

    /// The media type to ask an operation for, if it offers some and plain JSON is not among them.
    fn accept(&self, operation: &Operation<'a>) -> Option<String> {
        let successes = operation.fields["responses"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(status, _)| status.starts_with('2'));
        let contents = successes.filter_map(|(_, response)| self.follow(response).ok()?["content"].as_object());
        let produces = operation.fields["produces"].as_array().or(self.root["produces"].as_array());
        let offered = contents
            .flat_map(|content| content.keys().map(String::as_str))
            .chain(produces.into_iter().flatten().filter_map(Value::as_str));
        let best = offered
            .filter(|name| name.chars().all(|c| c == ' ' || c.is_ascii_graphic()))
            .map(|name| if name == "*/*" { "application/json" } else { name })
            .min_by_key(|name| (*name != "application/json", !name.contains("json"), !name.starts_with("text/")))?;
        (best != "application/json").then(|| best.to_owned())
    }

    /// Follows `$ref`s within the document.
    fn follow(&self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..32 {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err("its references go round in a circle".to_owned())
    }

    fn target(&self, reference: &str) -> Result<&'a Value, String> {
        let pointer = reference.strip_prefix('#').ok_or_else(|| {
            format!("it refers to another file, `{reference}`, which cannot be read; put it beside the document")
        })?;
        let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        self.root.pointer(&pointer).ok_or_else(|| format!("it refers to `{reference}`, which is not in the document"))
    }

    /// The operations that `api` includes, and the paths that could not be read.
    pub fn operations(&self, api: &Api) -> Vec<Result<Operation<'a>, Skipped>> {
        let mut operations = Vec::new();
        for (path, item) in
            self.root["paths"].as_object().into_iter().flatten().filter(|(path, _)| !path.starts_with("x-"))
        {
            let path_item = match self.follow(item) {
                Ok(item) => item,
                Err(reason) => {
                    operations.push(Err(Skipped { operation: path.clone(), reason }));
                    continue;
                }
            };
            if let Some(reason) = miscased(path_item, METHODS.into_iter().chain(["parameters"])) {
                operations.push(Err(Skipped { operation: path.clone(), reason }));
                continue;
            }
            for (method, fields) in METHODS.into_iter().filter_map(|method| Some((method, path_item.get(method)?))) {
                let named = fields["operationId"].as_str().map(str::trim).filter(|id| !id.is_empty());
                let id =
                    named.map_or_else(|| identifier(&format!("{method} {}", path.replace('{', " by "))), str::to_owned);
                if matches_any(&api.include, &id) {
                    operations.push(Ok(Operation { id, path, method, path_item, fields }));
                }
            }
        }
        operations
    }

    /// Converts `operation` to a tool. `index` is the position of `api` in the config's `[[apis]]`.
    pub fn tool(&self, operation: &Operation<'a>, api: &Api, index: usize) -> Result<Tool, Skipped> {
        let tool = self.import(operation, api, index).map(|tool| api.overridden(tool));
        let is_taken = || "its id is that of the represent door's skill; give it another in `overrides`".to_owned();
        tool.and_then(|tool| (tool.id != represent::SKILL).then_some(tool).ok_or_else(is_taken))
            .map_err(|reason| Skipped { operation: operation.id.clone(), reason })
    }

    fn import(&self, operation: &Operation<'a>, api: &Api, index: usize) -> Result<Tool, String> {
        let Operation { id, path, method, fields, .. } = operation;

        if let Some(reason) = miscased(fields, ["operationId", "parameters", "requestBody"]) {
            return Err(reason);
        }
        if *method == "trace" {
            return Err("TRACE would echo the API's credential".to_owned());
        }
        // Drop any `#fragment`, which authors add so that they can list one path twice.
        let path = path.split('#').next().unwrap_or(path);
        if !path.starts_with('/') || path.contains('?') {
            return Err("its path must start with `/` and hold no query".to_owned());
        }
        let (inputs, body, schema) = inputs::read(self, operation, path, (index, api))?;
        jsonschema::draft202012::new(&schema)
            .map_err(|error| format!("its schema is not valid: {}", excerpt(&error.to_string(), 200)))?;

        let text = |field: &str, limit| excerpt(fields[field].as_str().unwrap_or_default().trim(), limit);
        let is_read = matches!(*method, "get" | "head") || matches_any(&api.read, id);
        Ok(Tool {
            id: id.clone(),
            summary: text("summary", 200),
            description: text("description", 400),
            effect: if is_read && !matches_any(&api.act, id) { Effect::Read } else { Effect::Act },
            target: Target::Http(http::Operation {
                api: index,
                method: method.to_uppercase(),
                url: format!("{}{path}", api.base_url.trim().trim_end_matches('/')),
                body,
                accept: self.accept(operation),
                mcp_name: None,
            }),
            inputs,
            schema,
            shared: Arc::default(),
        })
    }
}

fn marks_required_bodies(root: &Value) -> bool {
    fn members(object: &Value) -> impl Iterator<Item = &Value> {
        object.as_object().into_iter().flat_map(|object| object.values())
    }
    let operations = || members(&root["paths"]).flat_map(members);
    let parameters = operations().filter_map(|operation| operation["parameters"].as_array()).flatten();
    let mut bodies = operations()
        .map(|operation| &operation["requestBody"])
        .chain(members(&root["components"]["requestBodies"]))
        .chain(parameters.filter(|parameter| parameter["in"] == "body"));
    bodies.any(|body| body["required"] == true)
}

/// Reports a key that matches one of `names` except for its case. Ignoring it would silently change the operation.
fn miscased(object: &Value, names: impl IntoIterator<Item = &'static str>) -> Option<String> {
    let fields = object.as_object()?;
    names.into_iter().find_map(|name| {
        let written = fields.keys().find(|written| *written != name && written.eq_ignore_ascii_case(name))?;
        Some(format!("it has `{written}`; write `{name}`"))
    })
}
