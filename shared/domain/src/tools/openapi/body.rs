//! Reads a request's body: its media type, and the fields that become arguments.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Document;
use super::parts::{Parts, is_read_only};
use crate::tools::{Body, Encoding, FORM};

/// A body that inherits through more levels than this is one argument. Callers name arguments, so it cannot change.
const MAX_INHERITANCE: usize = 4;

/// How deep in choices and conditions fields are looked for. They can refer to each other in a circle.
const MAX_BRANCHING: usize = 3;

pub(super) struct Field<'a> {
    pub name: &'a str,
    /// The field fits all the schemas of any one entry. Only subtypes that disagree give it more than one.
    pub choices: Vec<Vec<&'a Value>>,
    pub is_required: bool,
}

pub(super) fn encoding(media_type: &str) -> Option<Encoding> {
    match media_type.split(';').next()?.trim() {
        "application/json" | "*/*" => Some(Encoding::Json),
        json if json.ends_with("+json") => Some(Encoding::Json),
        FORM => Some(Encoding::Form),
        text if text.starts_with("text/") && !text.ends_with("xml") => Some(Encoding::Text),
        _ => None,
    }
}

/// The offered media type that Postern writes best.
pub(super) fn best<'m>(
    offered: impl Iterator<Item = &'m str> + Clone,
    required: bool,
) -> Result<(&'m str, Body), String> {
    let usable = offered.clone().filter_map(|name| Some((encoding(name)?, name != "application/json", name)));
    let (encoding, _, name) = usable.min().ok_or_else(|| {
        format!(
            "its body is {}, and only JSON, forms and plain text can be sent",
            offered.collect::<Vec<_>>().join(" or ")
        )
    })?;
    let in_place_of_a_range = if encoding == Encoding::Text { "text/plain" } else { "application/json" };
    let media_type = if name.contains('*') { in_place_of_a_range } else { name }.to_owned();
    Ok((name, Body { media_type, encoding, required, styles: BTreeMap::new() }))
}

/// The fields of a body, or `None` if it is not an object whose fields are all known.
pub(super) fn fields<'a>(document: &Document<'a>, schema: &'a Value) -> Result<Option<Vec<Field<'a>>>, String> {
    let parts = Parts::of(document, &[schema])?;
    let mut choices = parts.each("oneOf").chain(parts.each("anyOf")).filter_map(Value::as_array).flatten();
    let adds_fields =
        |choice: &Value| ["properties", "$ref", "type", "allOf"].iter().any(|keyword| choice.get(keyword).is_some());
    let own = parts.fields();
    if own.is_empty()
        || parts.0.iter().any(|part| part.depth > MAX_INHERITANCE)
        || parts.each("additionalProperties").any(|others| others.is_object() || others == true)
        || choices.any(adds_fields)
    {
        return Ok(None);
    }
    let required = parts.required(document);
    let mut fields: Vec<_> = own
        .into_iter()
        .map(|(name, schemas)| Field { name, choices: vec![schemas], is_required: required.contains(&name) })
        .collect();
    add_implied_fields(document, &parts, &mut fields, 0)?;
    // JSON objects have no order, but the `required` list keeps the author's, so sort the fields by that.
    fields.sort_by_key(|field| required.iter().position(|name| *name == field.name).unwrap_or(usize::MAX));
    add_fields_of_subtypes(document, schema, &mut fields)?;
    fields.retain(|field| !field.choices.iter().all(|schemas| is_read_only(document, schemas)));
    Ok(Some(fields))
}

/// Adds the fields that only a `required` list, a choice or a condition names. They are optional, as such a name is
/// often a slip, and the API checks their values.
fn add_implied_fields<'a>(
    document: &Document<'a>,
    parts: &Parts<'a>,
    fields: &mut Vec<Field<'a>>,
    depth: usize,
) -> Result<(), String> {
    for name in parts.fields().into_iter().map(|(name, _)| name).chain(parts.required(document)) {
        if fields.iter().all(|field| field.name != name) {
            fields.push(Field { name, choices: vec![Vec::new()], is_required: false });
        }
    }
    let choices = parts.each("oneOf").chain(parts.each("anyOf")).filter_map(Value::as_array).flatten();
    for branch in choices.chain(parts.each("then")).chain(parts.each("else")).filter(|_| depth < MAX_BRANCHING) {
        add_implied_fields(document, &Parts::of(document, &[branch])?, fields, depth + 1)?;
    }
    Ok(())
}

/// A parent with a discriminator stands for any of its subtypes, so their fields are optional arguments.
fn add_fields_of_subtypes<'a>(
    document: &Document<'a>,
    schema: &'a Value,
    fields: &mut Vec<Field<'a>>,
) -> Result<(), String> {
    let parent = document.follow(schema)?;
    if parent.get("discriminator").is_none() {
        return Ok(());
    }
    let inherited = fields.len();
    let named = [&document.root["components"]["schemas"], &document.root["definitions"]];
    let inheriting =
        named.into_iter().filter_map(Value::as_object).flat_map(|all| all.values()).filter(|it| it["allOf"].is_array());
    for subtype in inheriting.filter_map(|it| Parts::of(document, &[it]).ok()).filter(|parts| parts.has(parent)) {
        for (name, schemas) in subtype.fields() {
            match fields.iter().position(|field| field.name == name) {
                None => fields.push(Field { name, choices: vec![schemas], is_required: false }),
                Some(at) if at >= inherited && !fields[at].choices.contains(&schemas) => {
                    fields[at].choices.push(schemas);
                }
                Some(_) => {}
            }
        }
    }
    Ok(())
}
