//! A tool's name and schema in the form that hosted assistants take. They refuse a whole list of tools for one whose
//! name has a `.`, or whose schema has a `$ref` or begins with `oneOf`.

use serde_json::{Map, Value, json};

use super::{Arguments, Tool};
use crate::base::digest::Digest;

const MAX_NAME_CHARS: usize = 64;
/// How many schemas one tool's may hold. References can form a cycle, or multiply, when they are written out.
const MAX_SCHEMAS: usize = 400;
const MAX_DEPTH: usize = 8;
/// The keywords that are kept as they are. The others only narrow what fits, which Postern checks on each call.
const PLAIN: &str = "type title description default enum const format pattern required minimum maximum exclusiveMinimum \
    exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems";

/// `name` itself if it can be used, and otherwise one that is made from it alone, so that no other tool can change it.
pub fn portable_name(name: &str, is_taken: bool) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !is_taken && (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(is_plain) {
        return name.to_owned();
    }
    let hash = Digest::of(name).short();
    let stem: String = name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(MAX_NAME_CHARS - 9).collect();
    format!("{stem}_{}", &hash[..8])
}

/// Whether `name` ends as one that [`portable_name`] has changed does.
pub fn has_portable_ending(name: &str) -> bool {
    name.rsplit_once('_').is_some_and(|(_, hash)| hash.len() == 8 && hash.chars().all(|c| c.is_ascii_hexdigit()))
}

impl Tool {
    /// The schema of the arguments, each under its portable name. It takes all that the tool's own does, and maybe more.
    pub fn portable_schema(&self) -> Value {
        // Give up depth, and not the last arguments, to fit.
        let fitting = (1..=MAX_DEPTH).rev().find_map(|depth| {
            let mut left = MAX_SCHEMAS;
            let properties = self.portable_properties(depth, &mut left);
            (left > 0).then_some(properties)
        });
        let properties = fitting.unwrap_or_else(|| self.portable_properties(1, &mut { usize::MAX }));
        let required =
            self.arguments().filter(|(name, _)| self.requires(name)).map(|(name, _)| portable_name(name, false));
        json!({"type": "object", "properties": properties, "required": required.collect::<Vec<_>>(), "additionalProperties": false})
    }

    fn portable_properties(&self, depth: usize, left: &mut usize) -> Map<String, Value> {
        self.arguments()
            .map(|(name, schema)| (portable_name(name, false), self.written_out(schema, depth, left)))
            .collect()
    }

    /// Gives arguments that came under their portable names their own.
    pub fn with_own_names(&self, arguments: Arguments) -> Arguments {
        let own = |name: &str| self.arguments().map(|(own, _)| own).find(|own| portable_name(own, false) == name);
        arguments.into_iter().map(|(name, value)| (own(&name).map_or(name, str::to_owned), value)).collect()
    }

    fn written_out(&self, declared: &Value, depth: usize, left: &mut usize) -> Value {
        if depth == 0 || *left == 0 {
            return json!({});
        }
        *left -= 1;
        let referred = declared["$ref"].as_str().and_then(|to| self.definition(to));
        let mut schema = referred.map_or_else(
            || json!({}),
            |referred| self.written_out(referred, depth - usize::from(referred.get("$ref").is_some()), left),
        );
        for (keyword, value) in declared.as_object().into_iter().flatten() {
            let mut inner = |schema| self.written_out(schema, depth - 1, left);
            let (keyword, value) = match (keyword.as_str(), value) {
                ("properties", Value::Object(fields)) => {
                    ("properties", fields.iter().map(|(name, field)| (name, inner(field))).collect())
                }
                ("items" | "additionalProperties", Value::Object(_)) => (keyword.as_str(), inner(value)),
                ("allOf", Value::Array(parts)) => ("allOf", parts.iter().map(inner).collect()),
                // Choices that have been cut short may overlap, so that a value would fit more than one.
                ("anyOf" | "oneOf", Value::Array(choices)) => ("anyOf", choices.iter().map(inner).collect()),
                (keyword, _) if PLAIN.split(' ').any(|plain| plain == keyword) => (keyword, value.clone()),
                _ => continue,
            };
            schema[keyword] = value;
        }
        let is_list =
            schema["type"] == "array" || schema["type"].as_array().is_some_and(|types| types.contains(&json!("array")));
        if is_list && schema.get("items").is_none() {
            schema["items"] = json!({});
        }
        schema
    }
}
