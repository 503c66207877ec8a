//! Turns any of OpenAPI's schema dialects into JSON Schema 2020-12, keeping only what checks a value.
//!
//! Inheritance is resolved here, once: a schema and all that it inherits become one flat schema.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::Document;
use super::parts::{Part, Parts};
use crate::base::text::excerpt;

/// Keywords that are copied as they are.
const PLAIN: [&str; 18] = [
    "minContains",
    "maxContains",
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
/// Keywords that hold one schema, and that merge when several parts have them.
const MERGED: [&str; 3] = ["items", "additionalProperties", "propertyNames"];
/// Keywords that say nothing of a value, or that [`Parts`] has dealt with.
const NOT_CHECKING: [&str; 10] =
    ["$ref", "allOf", "nullable", "description", "title", "example", "examples", "deprecated", "readOnly", "writeOnly"];
const CONDITION: [&str; 3] = ["if", "then", "else"];
const MAX_DEFINITIONS: usize = 1000;
/// The deepest schema that is imported. Each level can take two levels of JSON, and the stored result must stay within
/// the depth that the JSON parser can read back.
const MAX_NESTING: usize = 40;

/// Converts one operation's schemas. What a `$ref` leads to goes into `$defs`, so a recursive schema stays finite.
pub(super) struct Converter<'a, 'd> {
    document: &'d Document<'a>,
    /// The index of the API, which keeps the names of its definitions apart from another's.
    api: usize,
    seen: HashSet<usize>,
    pending: Vec<(String, Vec<Part<'a>>)>,
}

impl<'a, 'd> Converter<'a, 'd> {
    pub fn new(document: &'d Document<'a>, api: usize) -> Self {
        Self { document, api, seen: HashSet::new(), pending: Vec::new() }
    }

    /// The one schema of a value that must fit all of `schemas`.
    pub fn convert(&mut self, schemas: &[&'a Value]) -> Result<Value, String> {
        self.nested(schemas, 0)
    }

    pub fn definitions(mut self) -> Result<Map<String, Value>, String> {
        let mut definitions = Map::new();
        while let Some((name, parts)) = self.pending.get(definitions.len()).cloned() {
            if definitions.len() == MAX_DEFINITIONS {
                return Err(format!("its input refers to more than {MAX_DEFINITIONS} schemas"));
            }
            definitions.insert(name, self.merge(&Parts(parts), 0)?);
        }
        Ok(definitions)
    }

    fn nested(&mut self, schemas: &[&'a Value], depth: usize) -> Result<Value, String> {
        if depth > MAX_NESTING {
            return Err(format!("its input is nested more than {MAX_NESTING} levels deep"));
        }
        let parts = Parts::of(self.document, schemas)?;
        if !parts.0.iter().any(|part| part.is_referred) {
            return self.merge(&parts, depth);
        }
        // A wrapper that only describes a reference is left out, so that all uses of it share one definition.
        let (checking, describing): (Vec<_>, Vec<_>) =
            parts.0.into_iter().partition(|part| part.is_referred || checks_anything(part.schema));
        let key = checking.iter().map(|part| (std::ptr::from_ref(part.schema), part.is_nullable)).collect();
        let index = self.document.index_of(key);
        let name = if self.api == 0 { index.to_string() } else { format!("{}.{index}", self.api) };
        let mut reference = json!({"$ref": format!("#/$defs/{name}")});
        if self.seen.insert(index) {
            self.pending.push((name, checking));
        }
        describe(&mut reference, &Parts(describing));
        Ok(reference)
    }

    fn merge(&mut self, parts: &Parts<'a>, depth: usize) -> Result<Value, String> {
        if parts.0.iter().any(|part| part.schema == false) {
            return Ok(false.into());
        }
        let mut merged = json!({});
        describe(&mut merged, parts);
        for (name, schemas) in parts.fields() {
            merged["properties"][name] = self.nested(&schemas, depth + 1)?;
        }
        if parts.each("required").any(Value::is_array) {
            merged["required"] = parts.required(self.document).into();
        }
        for keyword in MERGED {
            let schemas: Vec<_> = parts.each(keyword).collect();
            if !schemas.is_empty() {
                merged[keyword] = self.nested(&schemas, depth + 1)?;
            }
        }
        // What clashes with an earlier part goes under `allOf`, which is one level deeper.
        let depth = depth + usize::from(parts.0.len() > 1);
        for part in &parts.0 {
            absorb(&mut merged, self.own_keywords(part, parts, depth)?);
        }
        // No list could ever equal one of these strings, so their author means them for its items.
        let has_strings = merged["enum"].as_array().is_some_and(|values| values.iter().all(Value::is_string));
        if has_strings && merged["type"] == "array" && merged["items"] == json!({"type": "string"}) {
            merged["items"]["enum"] = merged.as_object_mut().and_then(|list| list.remove("enum")).into();
        }
        Ok(merged)
    }

    /// Converts the keywords of one part that [`Self::merge`] does not gather from all of them.
    fn own_keywords(&mut self, part: &Part<'a>, all: &Parts<'a>, depth: usize) -> Result<Map<String, Value>, String> {
        let mut own = Map::new();
        for (keyword, value) in part.schema.as_object().into_iter().flatten() {
            let converted = match (keyword.as_str(), value) {
                ("type", Value::String(_) | Value::Array(_))
                | ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(_)) => value.clone(),
                ("not" | "if" | "then" | "else" | "contains", _) => self.nested(&[value], depth + 1)?,
                // A parent may list its subtypes. A subtype that inherits the list has made the choice already.
                ("anyOf" | "oneOf", Value::Array(choices))
                    if choices.iter().any(|choice| self.document.follow(choice).is_ok_and(|it| all.has(it))) =>
                {
                    continue;
                }
                ("anyOf" | "oneOf" | "prefixItems", Value::Array(items)) if !items.is_empty() => {
                    items.iter().map(|item| self.nested(&[item], depth + 1)).collect::<Result<_, _>>()?
                }
                ("patternProperties", Value::Object(patterns)) => {
                    let each =
                        patterns.iter().map(|(name, field)| Ok((name.clone(), self.nested(&[field], depth + 1)?)));
                    each.collect::<Result<Map<_, _>, String>>()?.into()
                }
                // Regex dialects differ. Drop a pattern that does not compile here, and leave the API to check it.
                ("pattern", _) if jsonschema::draft202012::new(&json!({"pattern": value})).is_err() => continue,
                (plain, _) if PLAIN.contains(&plain) => value.clone(),
                _ => continue,
            };
            own.insert(keyword.clone(), converted);
        }
        modernise(part, &mut own);
        // A choice may require a field that only its parent marks `readOnly`.
        let choices = own.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten();
        for required in choices.filter_map(|choice| choice.get_mut("required")?.as_array_mut()) {
            required.retain(|name| !name.as_str().is_some_and(|name| all.has_read_only(self.document, name)));
        }
        Ok(own)
    }
}

fn checks_anything(schema: &Value) -> bool {
    let checks = |keyword: &String| !NOT_CHECKING.contains(&keyword.as_str()) && !keyword.starts_with("x-");
    schema.as_object().map_or(schema == false, |keywords| keywords.keys().any(checks))
}

fn describe(schema: &mut Value, parts: &Parts) {
    if let Some(text) = parts.each("description").find_map(Value::as_str) {
        schema["description"] = excerpt(text.trim(), 300).into();
    }
}

/// Adds one part's keywords to `merged`, so that a value must fit both.
fn absorb(merged: &mut Value, mut own: Map<String, Value>) {
    let mut clashing = Map::new();
    if merged.get("if").is_some() || !own.contains_key("if") {
        clashing.extend(CONDITION.into_iter().filter_map(|keyword| own.remove_entry(keyword)));
    }
    for (keyword, value) in own {
        let Some(earlier) = merged.get_mut(&keyword) else {
            merged[keyword] = value;
            continue;
        };
        match keyword.as_str() {
            _ if *earlier == value => {}
            "default" | "format" | "discriminator" => {}
            "type" | "enum" => match in_both(earlier, &value) {
                // No value could fit both, so a subtype must mean to override its parent. The API is left to judge.
                common if common.is_empty() => {
                    *earlier = [&*earlier, &value].into_iter().flat_map(members).cloned().collect();
                }
                common => *earlier = common.into(),
            },
            _ => drop(clashing.insert(keyword, value)),
        }
    }
    if !clashing.is_empty() {
        let earlier = merged["allOf"].as_array().into_iter().flatten().cloned();
        merged["allOf"] = earlier.chain([clashing.into()]).collect();
    }
}

fn members(one_or_many: &Value) -> &[Value] {
    one_or_many.as_array().map_or(std::slice::from_ref(one_or_many), Vec::as_slice)
}

/// The types, or the values of an `enum`, that both sides allow. Every integer is a number.
fn in_both(one: &Value, other: &Value) -> Vec<Value> {
    let [one, other] = [one, other].map(members);
    let allows =
        |side: &[Value], item: &Value| side.contains(item) || (item == "integer" && side.contains(&json!("number")));
    let narrower = other.iter().filter(|item| !one.contains(item) && allows(one, item));
    one.iter().filter(|item| allows(other, item)).chain(narrower).cloned().collect()
}

/// Rewrites the keywords that are peculiar to OpenAPI 3.0 and Swagger as their JSON Schema 2020-12 equivalents.
fn modernise(part: &Part, new: &mut Map<String, Value>) {
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if part.schema[exclusive] == true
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
    if let Some(discriminator) = new.get("anyOf").and_then(|choices| discriminator(part.schema, choices)) {
        new.insert("discriminator".to_owned(), discriminator);
    }
    if part.is_nullable {
        if let Some(Value::String(name)) = new.get("type").filter(|name| *name != "null") {
            new.insert("type".to_owned(), json!([name, "null"]));
        }
        for (keyword, null) in [("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
            new.get_mut(keyword).and_then(Value::as_array_mut).into_iter().for_each(|list| list.push(null.clone()));
        }
    }
}

/// The discriminator of `schema`, with every tag mapped to the reference of its converted choice.
fn discriminator(schema: &Value, converted: &Value) -> Option<Value> {
    let property = schema["discriminator"]["propertyName"].as_str()?;
    let choices = schema.get("anyOf").or_else(|| schema.get("oneOf"))?.as_array()?;
    let name_in = |reference: &Value| reference.as_str()?.rsplit('/').next().map(str::to_owned);
    let mut mapping = Map::new();
    for (choice, converted) in choices.iter().zip(converted.as_array()?) {
        let Some(name) = name_in(&choice["$ref"]) else { continue };
        let stated = schema["discriminator"]["mapping"].as_object().into_iter().flatten();
        let tags: Vec<_> =
            stated.filter(|(_, to)| name_in(to).as_ref() == Some(&name)).map(|(tag, _)| tag.clone()).collect();
        // A choice that the mapping leaves out is tagged by its own name.
        let tags = if tags.is_empty() { vec![name] } else { tags };
        mapping.extend(tags.into_iter().map(|tag| (tag, converted["$ref"].clone())));
    }
    Some(json!({"propertyName": property, "mapping": mapping}))
}
