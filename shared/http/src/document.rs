//! Gathers every function's routes into one OpenAPI 3.1 document.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::handler::Handler;
use heck::ToLowerCamelCase;
use postern_service::App;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::openapi::{Described, Operation, Scheme, simplify};
use crate::routes::{Method, Router, Routes, Section};

const SCHEMAS: &str = "#/components/schemas/";
/// The temporary `$ref` prefix of request schemas, until `finish` merges them with the answer schemas.
const REQUESTS: &str = "#/requests/";

/// Builds the OpenAPI document. It implements [`Routes`] by describing each route instead of serving it.
pub struct Document {
    paths: Value,
    section: Section,
    requests: SchemaGenerator,
    answers: SchemaGenerator,
    /// The names of the answer schemas to which `finish` adds a `warnings` field.
    warning: BTreeSet<String>,
    ids: BTreeSet<String>,
}

impl Document {
    pub fn of(functions: impl IntoIterator<Item = fn(&mut Self)>) -> Value {
        let at = |path: &'static str| {
            SchemaSettings::draft2020_12()
                .with(|settings| settings.definitions_path = path.into())
                .with_transform(simplify)
        };
        let mut document = Self {
            paths: json!({}),
            section: Section::default(),
            requests: at(REQUESTS).for_deserialize().into_generator(),
            answers: at(SCHEMAS).for_serialize().into_generator(),
            warning: BTreeSet::new(),
            ids: BTreeSet::new(),
        };
        for routes in functions {
            routes(&mut document);
        }
        document.finish()
    }

    fn finish(mut self) -> Value {
        let (requests, mut schemas) = (self.requests.take_definitions(true), self.answers.take_definitions(true));
        let description = "A sentence for each query parameter that the route does not have.";
        for (_, answer) in schemas.iter_mut().filter(|(name, _)| self.warning.contains(*name)) {
            if let Some(Value::Object(fields)) = answer.get_mut("properties") {
                fields.entry("warnings").or_insert_with(
                    || json!({"description": description, "type": "array", "items": {"type": "string"}}),
                );
            }
        }

        // A request schema gets the suffix `Input` if an answer schema of the same name differs from it. A rename
        // changes the schemas that refer to it, so this repeats until no clash is left.
        let mut renamed = BTreeSet::new();
        while let Some((name, _)) = requests.iter().find(|(name, schema)| {
            !renamed.contains(*name) && schemas.get(*name).is_some_and(|answer| *answer != merged(schema, &renamed))
        }) {
            renamed.insert(name.clone());
        }
        schemas.extend(requests.iter().map(|(name, schema)| (merged_name(name, &renamed), merged(schema, &renamed))));

        let bearer = |scheme: Scheme| {
            let (name, description) = scheme.described();
            (name, json!({"type": "http", "scheme": "bearer", "description": description}))
        };
        json!({
            "openapi": "3.1.0",
            "info": {"title": "Postern", "version": env!("CARGO_PKG_VERSION")},
            "paths": merged(&self.paths, &renamed),
            "components": {"schemas": schemas, "securitySchemes": Value::from_iter(Scheme::ALL.map(bearer))},
        })
    }
}

fn merged_name(name: &str, renamed: &BTreeSet<String>) -> String {
    if renamed.contains(name) { format!("{name}Input") } else { name.to_owned() }
}

/// Copies `value`, pointing each reference to a request schema at that schema's name in the merged set.
fn merged(value: &Value, renamed: &BTreeSet<String>) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (name, merged(field, renamed))).collect(),
        Value::Array(items) => items.iter().map(|item| merged(item, renamed)).collect(),
        _ => match value.as_str().and_then(|text| text.strip_prefix(REQUESTS)) {
            Some(name) => format!("{SCHEMAS}{}", merged_name(name, renamed)).into(),
            None => value.clone(),
        },
    }
}

impl Routes for Document {
    fn section(&mut self, section: Section) {
        self.section = section;
    }

    fn add<H: Handler<T, Arc<App>> + Described<T>, T: 'static>(
        &mut self,
        method: Method,
        path: &str,
        summary: &str,
        _: H,
    ) {
        let name = std::any::type_name::<H>().rsplit("::").next().unwrap_or_default();
        self.describe(method, path, summary, name, H::describe);
    }

    fn undocumented(&mut self, _: impl FnOnce() -> Router) {}

    fn describe(
        &mut self,
        method: Method,
        path: &str,
        summary: &str,
        id: &str,
        describe: impl FnOnce(&mut Operation<'_>),
    ) {
        let path = format!("{}{path}", self.section.prefix);
        let mut id = id.to_lower_camel_case();
        // Operation ids must be unique, but one handler may serve both an agent's URL and the default agent's root.
        if !self.ids.insert(id.clone()) {
            id.push_str("AtRoot");
        }
        let json = &mut self.paths[&path][method.as_str().to_lowercase()];
        *json = json!({
            "operationId": id, "tags": [self.section.tag], "summary": summary, "parameters": [], "security": [],
            "responses": {"200": {"description": "Done."}},
        });
        let mut operation = Operation { json, requests: &mut self.requests, answers: &mut self.answers };
        for name in path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
            operation.parameter(json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
        }
        describe(&mut operation);
        let answer = json.pointer("/responses/200/content/application~1json/schema/$ref").and_then(Value::as_str);
        self.warning
            .extend(answer.filter(|_| self.section.warns).and_then(|to| to.strip_prefix(SCHEMAS)).map(str::to_owned));
    }
}
