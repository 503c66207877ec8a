//! Writes a bar's or a flow's settings as TOML that reads back the same.

use serde_json::{Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table};

use crate::base::invalid::Invalid;
use crate::flow::Flow;

/// These settings are left out when they are empty.
const OPTIONAL: [&str; 10] =
    ["inputs", "tools", "arguments", "choices", "when", "required", "optional", "allow", "dates", "except"];
/// The names inside these are the owner's own, and not settings.
const FREE_FORM: [&str; 4] = ["inputs", "arguments", "when", "allow"];
/// The order in which a person would write settings. Others follow.
const ORDER: [&str; 16] = [
    "id",
    "description",
    "inputs",
    "when",
    "tools",
    "peer",
    "ask",
    "prompt",
    "arguments",
    "currency",
    "required",
    "optional",
    "price",
    "floor",
    "from",
    "to",
];

pub fn is_unset(name: &str, value: &Value) -> bool {
    value.is_null() || (OPTIONAL.contains(&name) && (*value == json!([]) || *value == json!({})))
}

pub fn is_free_form(name: &str) -> bool {
    FREE_FORM.contains(&name)
}

/// Leaves out the settings that are not set.
pub fn sparse(settings: &Value) -> Value {
    match settings {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (name, if is_free_form(name) { value.clone() } else { sparse(value) }))
            .filter(|(name, value)| !is_unset(name, value))
            .collect(),
        Value::Array(items) => items.iter().map(sparse).collect(),
        plain => plain.clone(),
    }
}

/// Refuses what a file cannot hold, since `pull` could not bring it back.
pub(super) fn check_writable(settings: &Value) -> Result<(), Invalid> {
    if settings.is_null() { Ok(()) } else { check_value(&sparse(settings)) }
}

fn check_value(value: &Value) -> Result<(), Invalid> {
    let under = |name: &str, inner| check_value(inner).map_err(|fault| fault.under(name));
    match value {
        Value::Null => Err(Invalid::new("", "is null, which a file cannot hold", "give a value, or leave it out")),
        Value::Number(number) if number.is_u64() && !number.is_i64() => {
            Err(Invalid::new("", "is too large a number for a file", "give it as text"))
        }
        Value::String(text) if text.split_once("${").is_some_and(|(_, rest)| rest.contains('}')) => {
            Err(Invalid::new("", "has `${`, which a file would read as a variable", "put a space after the `$`"))
        }
        Value::Array(items) => items.iter().enumerate().try_for_each(|(at, item)| under(&at.to_string(), item)),
        Value::Object(fields) => fields.iter().try_for_each(|(name, field)| under(name, field)),
        _ => Ok(()),
    }
}

/// Whether a float might be meant as thousands: much of the world writes 3700 as `3.700`.
pub fn may_be_thousands(float: &str) -> bool {
    float.split_once('.').is_some_and(|(whole, rest)| {
        whole.parse().is_ok_and(|whole: u16| (1..1000).contains(&whole))
            && rest.len() == 3
            && !rest.contains(['e', 'E'])
    })
}

/// A value on one line.
pub fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => {
            let mut table: InlineTable = fields.iter().map(|(name, field)| (name, inline(field))).collect();
            table.sort_values_by(|one, _, other, _| rank(one).cmp(&rank(other)));
            table.into()
        }
        // On one line, so that the file's kind of line end cannot get into the text.
        Value::String(text) => value.to_string().parse().unwrap_or_else(|_| text.into()),
        plain => {
            let written = plain.to_string();
            let written = if may_be_thousands(&written) { written + "0" } else { written };
            written.parse().unwrap_or_else(|_| written.into())
        }
    }
}

/// A flow or a step as a table, with a table for each of a flow's steps.
pub fn table(settings: &Value) -> Table {
    let item = |(name, value): (&String, &Value)| match value.as_array().filter(|_| name == "steps") {
        Some(steps) => (name.clone(), Item::ArrayOfTables(steps.iter().map(table).collect())),
        None => (name.clone(), Item::Value(inline(value))),
    };
    let mut table: Table = sparse(settings).as_object().into_iter().flatten().map(item).collect();
    table.sort_values_by(|one, _, other, _| rank(one).cmp(&rank(other)));
    table
}

fn rank(name: &str) -> usize {
    ORDER.iter().position(|early| *early == name).unwrap_or(ORDER.len())
}

/// The text to paste at the end of an agent's file.
pub fn flow(flow: &Flow) -> String {
    let mut document = DocumentMut::new();
    document["flows"] = Item::ArrayOfTables(ArrayOfTables::from_iter([table(&json!(flow))]));
    document.to_string()
}
