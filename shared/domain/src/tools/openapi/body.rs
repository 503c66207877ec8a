//! Reads a request's body: its media type, and the fields that become arguments.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Document;
use super::parts::{Parts, is_read_only};
use crate::base::file::File;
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

pub(super) const MULTIPART: &str = "multipart/form-data";

fn encoding(media_type: &str) -> Option<Encoding> {
    Some(match media_type.split(';').next()?.trim() {
        "application/json" | "*/*" => Encoding::Json,
        json if json.ends_with("+json") => Encoding::Json,
        FORM => Encoding::Form,
        MULTIPART => Encoding::Multipart,
        other if other.starts_with("multipart/") || !other.contains('/') => return None,
        xml if xml.ends_with("/xml") || (xml.ends_with("+xml") && !xml.starts_with("image/")) => Encoding::Xml,
        text if text.starts_with("text/") => Encoding::Text,
        _ => Encoding::Binary,
    })
}

/// The offered media type that Postern writes best.
pub(super) fn best<'m>(
    offered: impl Iterator<Item = &'m str> + Clone,
    required: bool,
) -> Result<(&'m str, Body), String> {
    let usable = offered.clone().filter_map(|name| Some((encoding(name)?, name != "application/json", name)));
    let (encoding, _, name) = usable
        .min()
        .ok_or_else(|| format!("its body is {}, which cannot be sent", offered.collect::<Vec<_>>().join(" or ")))?;
    let media_type = match encoding {
        Encoding::Text if name.contains('*') => "text/plain",
        Encoding::Json if name.contains('*') => "application/json",
        _ => name,
    };
    Ok((name, Body { media_type: media_type.to_owned(), encoding, required, styles: BTreeMap::new() }))
}

/// The schema for a multipart form's field, if that is a file or a list of files.
pub(super) fn file_schema<'a>(document: &Document<'a>, schemas: &[&'a Value]) -> Option<Value> {
    // An optional file is often written as a choice between a file and `null`.
    let with_choices = |schemas: &[&'a Value]| {
        let parts = Parts::of(document, schemas).ok()?;
        Parts::of(
            document,
            &parts
                .each("anyOf")
                .filter_map(Value::as_array)
                .flatten()
                .chain(schemas.iter().copied())
                .collect::<Vec<_>>(),
        )
        .ok()
    };
    let is_file = |parts: &Parts| {
        parts.each("format").any(|format| format == "binary")
            || parts.each("type").any(|name| name == "file")
            || (parts.each("contentMediaType").next().is_some() && parts.each("contentEncoding").next().is_none())
    };
    let parts = with_choices(schemas)?;
    if is_file(&parts) {
        return Some(File::schema());
    }
    is_file(&with_choices(&parts.each("items").collect::<Vec<_>>())?)
        .then(|| json!({"type": "array", "items": File::schema()}))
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
