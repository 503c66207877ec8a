//! Fills in `{{step.field}}` placeholders with earlier values. An inserted value is never itself read as a template.

use serde_json::Value;

use crate::base::text::as_words;

pub fn root(path: &str) -> &str {
    path.split_once('.').map_or(path, |(root, _)| root)
}

/// Splits `text` at its first placeholder, into the text before, the placeholder's path, and the text after.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("{{")?;
    rest.split_once("}}").map(|(path, after)| (before, path.trim(), after))
}

pub fn paths(template: &Value) -> Vec<String> {
    match template {
        Value::String(text) => {
            std::iter::successors(split(text), |(.., after)| split(after)).map(|(_, path, _)| path.to_owned()).collect()
        }
        Value::Array(items) => items.iter().flat_map(paths).collect(),
        Value::Object(fields) => fields.values().flat_map(paths).collect(),
        _ => Vec::new(),
    }
}

pub type LookUp<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

/// Fills in every placeholder in `template`. A string that is just one placeholder becomes that value, with its type.
pub fn fill(template: &Value, look_up: LookUp<'_>) -> Result<Value, String> {
    match template {
        Value::String(text) => match split(text) {
            Some(("", path, "")) => look_up(path),
            _ => fill_text(text, look_up).map(Value::String),
        },
        Value::Array(items) => items.iter().map(|item| fill(item, look_up)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| Ok((name, fill(field, look_up)?))).collect(),
        other => Ok(other.clone()),
    }
}

pub fn fill_text(mut text: &str, look_up: LookUp<'_>) -> Result<String, String> {
    let mut filled = String::new();
    while let Some((before, path, after)) = split(text) {
        filled.extend([before, &as_words(&look_up(path)?)]);
        text = after;
    }
    Ok(filled + text)
}
