//! Turns any of OpenAPI's schema dialects into JSON Schema 2020-12, keeping only what checks a value.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::Document;
use crate::base::text::excerpt;

const KEPT: [&str; 16] = [
    "enum",
    "const",
    "default",
    "format",
    "multipleOf",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "dependentRequired",
];
const COMPOSING: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];
const MAX_DEFINITIONS: usize = 500;
/// The deepest schema that is imported. Each level can take two levels of JSON, and the stored result must stay within
/// the depth that the JSON parser can read back.
const MAX_NESTING: usize = 40;

/// Converts one operation's schemas. The targets of `$ref`s go into `$defs`, so a recursive schema stays finite.
pub(super) struct Converter<'a, 'd> {
    document: &'d Document<'a>,
    names: HashMap<&'a str, usize>,
    referred: Vec<&'a Value>,
}

impl<'a, 'd> Converter<'a, 'd> {
    pub fn new(document: &'d Document<'a>) -> Self {
        Self { document, names: HashMap::new(), referred: Vec::new() }
    }

    pub fn convert(&mut self, schema: &'a Value) -> Result<Value, String> {
        self.nested(schema, 0)
    }

    pub fn definitions(mut self) -> Result<Map<String, Value>, String> {
        let mut definitions = Map::new();
        while let Some(schema) = self.referred.get(definitions.len()) {
            if definitions.len() == MAX_DEFINITIONS {
                return Err(format!("its input refers to more than {MAX_DEFINITIONS} schemas"));
            }
            definitions.insert(definitions.len().to_string(), self.convert(schema)?);
        }
        Ok(definitions)
    }

    fn nested(&mut self, schema: &'a Value, depth: usize) -> Result<Value, String> {
        // `allow_null` may put this schema's members one level deeper.
        let depth =
            depth + usize::from(is_nullable(schema) && COMPOSING.iter().any(|keyword| schema.get(keyword).is_some()));
        let Value::Object(fields) = schema else {
            return Ok(if schema.is_boolean() { schema.clone() } else { json!({}) });
        };
        if depth > MAX_NESTING {
            return Err(format!("its input is nested more than {MAX_NESTING} levels deep"));
        }
        let mut out = json!({});
        for (keyword, value) in fields {
            out[keyword] = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => self.refer(reference, schema)?,
                ("description", Value::String(text)) => excerpt(text.trim(), 300).into(),
                ("type", Value::String(_) | Value::Array(_))
                | ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(_)) => value.clone(),
                (
                    "items" | "additionalProperties" | "not" | "if" | "then" | "else" | "contains" | "propertyNames",
                    _,
                ) => self.nested(value, depth + 1)?,
                ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(items)) if !items.is_empty() => {
                    items.iter().map(|item| self.nested(item, depth + 1)).collect::<Result<_, _>>()?
                }
                ("properties" | "patternProperties", Value::Object(properties)) => {
                    let each =
                        properties.iter().map(|(name, property)| Ok((name.clone(), self.nested(property, depth + 1)?)));
                    each.collect::<Result<Map<_, _>, String>>()?.into()
                }
                ("required", Value::Array(names)) => {
                    let is_sent = |name: &&Value| {
                        name.as_str().is_some_and(|name| !self.is_read_only(&schema["properties"][name]))
                    };
                    names.iter().filter(is_sent).cloned().collect()
                }
                // Regex dialects differ. Drop a pattern that does not compile here, and leave the API to check it.
                ("pattern", _) if jsonschema::draft202012::new(&json!({"pattern": value})).is_err() => continue,
                (kept, _) if KEPT.contains(&kept) => value.clone(),
                _ => continue,
            };
        }
        modernise(schema, &mut out);
        Ok(out)
    }

    pub fn is_read_only(&self, schema: &'a Value) -> bool {
        schema["readOnly"] == true || self.document.follow(schema).is_ok_and(|schema| schema["readOnly"] == true)
    }

    fn refer(&mut self, reference: &'a str, holder: &'a Value) -> Result<Value, String> {
        let target = self.document.follow(holder)?;
        let next = self.referred.len();
        let index = *self.names.entry(reference).or_insert(next);
        if index == next {
            self.referred.push(target);
        }
        Ok(format!("#/$defs/{index}").into())
    }
}

/// Rewrites the keywords that are peculiar to OpenAPI 3.0 and Swagger as their JSON Schema 2020-12 equivalents.
fn modernise(old: &Value, new: &mut Value) {
    let Value::Object(new) = new else { return };
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if old[exclusive] == true
            && let Some(bound) = new.remove(bound)
        {
            new.insert(exclusive.to_owned(), bound);
        }
    }
    // Loosen `oneOf` to `anyOf`: authors often write it over choices that overlap, with a discriminator or by habit.
    if !new.contains_key("anyOf")
        && let Some(choices) = new.remove("oneOf")
    {
        new.insert("anyOf".to_owned(), choices);
    }
    if is_nullable(old) {
        allow_null(new);
    }
}

fn is_nullable(schema: &Value) -> bool {
    schema["nullable"] == true || schema["x-nullable"] == true
}

fn allow_null(schema: &mut Map<String, Value>) {
    if let Some(Value::String(name)) = schema.get("type") {
        schema.insert("type".to_owned(), json!([name, "null"]));
    }
    schema.get_mut("enum").and_then(Value::as_array_mut).into_iter().for_each(|values| values.push(Value::Null));
    // Each member of a composition would still refuse `null`, so the whole composition becomes one of two choices.
    let composed: Map<_, _> = COMPOSING.into_iter().filter_map(|keyword| schema.remove_entry(keyword)).collect();
    if !composed.is_empty() {
        schema.insert("anyOf".to_owned(), json!([composed, {"type": "null"}]));
    }
}
