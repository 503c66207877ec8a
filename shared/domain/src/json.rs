//! Reads JSON from outside, within Postern's limits.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::invalid::Invalid;
use crate::text::excerpt;

pub const MAX_BODY_BYTES: usize = 1024 * 1024;
pub const MAX_DEPTH: usize = 64;

pub fn parse(bytes: &[u8]) -> Result<Value, Invalid> {
    let too_deep = || Invalid::new("", format!("the JSON is more than {MAX_DEPTH} levels deep"), "flatten it");
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    match serde_json::from_slice(bytes) {
        Ok(value) if depth(&value) > MAX_DEPTH => Err(too_deep()),
        Ok(value) => Ok(value),
        // The parser has its own limit, at twice ours, and no error code for it.
        Err(error) if error.to_string().starts_with("recursion limit") => Err(too_deep()),
        Err(error) => Err(Invalid::new("", format!("this is not JSON: {error}"), "send one JSON object in UTF-8")),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Reads an object into `T`, naming the field that does not fit.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Invalid> {
    // Serde would fill a struct's fields from an array, by position.
    if !value.is_object() {
        return Err(Invalid::new("", "this is not an object", "send a JSON object"));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path: Vec<_> = error
            .path()
            .iter()
            .map(|segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            })
            .collect();
        explain(&error.inner().to_string()).under(&path.join("."))
    })
}

/// Splits one of serde's messages into the problem and the remedy.
fn explain(message: &str) -> Invalid {
    if let Some(name) = message.strip_prefix("missing field ") {
        return Invalid::new(name.trim_matches('`'), "is missing", "add it");
    }
    let (problem, remedy) = match message.rsplit_once(", expected ") {
        Some((problem, expected)) => {
            let expected = match expected {
                "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number that is not negative or too large",
                "a nonzero u16" | "a nonzero u32" => "a whole number from 1 up that is not too large",
                "i32" | "i64" => "a whole number",
                "f64" => "a number",
                "a sequence" => "a list",
                "a boolean" => "`true` or `false`, without quotes",
                other if other == "a map" || other.starts_with("struct ") => "named fields",
                other => other,
            };
            (problem, format!("use {expected}"))
        }
        None => match message.rsplit_once("; ") {
            Some((problem, remedy)) => (problem, remedy.to_owned()),
            None => (message, "correct it".to_owned()),
        },
    };
    Invalid::new("", excerpt(&problem.replace("unknown variant", "unknown value"), 200), remedy)
}
