//! Reads JSON from outside, within Postern's size limits, and turns serde's errors into ones that name the field.

use postern_ledger::json_text::outside_strings;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::base::invalid::Invalid;
use crate::base::text::excerpt;

pub const MAX_BODY_BYTES: usize = 1024 * 1024;
const MAX_DEPTH: usize = 64;
/// The prefix of an error message from [`read_nested`], by which [`locate`] knows that a path follows.
const NESTED: &str = "nested at ";

/// Limits on how much a JSON text may hold. Its length is not enough: a parsed value takes 32 bytes and an object over
/// 600, so a body full of `{"a":0}` would grow eightyfold.
#[derive(Clone, Copy)]
struct Limits {
    values: usize,
    objects: usize,
}

const REQUEST: Limits = Limits { values: 50_000, objects: 10_000 };
/// An upstream's answer gets higher limits: it comes from a server that the owner chose, after the work is done.
const ANSWER: Limits = Limits { values: 300_000, objects: 30_000 };

/// The error for JSON that exceeds a limit, such as "more than 64 levels".
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("more than {limit} {of}")]
pub struct Excess {
    pub limit: usize,
    pub of: &'static str,
}

pub fn parse(bytes: &[u8]) -> Result<Value, Invalid> {
    let bytes = without_bom(bytes);
    check_size(bytes, REQUEST)
        .map_err(|excess| Invalid::new("", format!("the JSON has {excess}"), "send less, or send it as a file"))?;
    serde_json::from_slice(bytes)
        .map_err(|error| Invalid::new("", format!("this is not JSON: {error}"), "send one JSON object in UTF-8"))
}

/// Parses an answer from an API or another agent. Returns `None` if it is not JSON.
pub fn parse_answer(bytes: &[u8]) -> Result<Option<Value>, Excess> {
    let bytes = without_bom(bytes);
    match check_size(bytes, ANSWER) {
        Ok(()) => Ok(serde_json::from_slice(bytes).ok()),
        Err(excess) if serde_json::from_slice::<IgnoredAny>(bytes).is_ok() => Err(excess),
        Err(_) => Ok(None),
    }
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Checks the limits by scanning the raw text, so that an oversized value is never built in memory.
fn check_size(json: &[u8], limits: Limits) -> Result<(), Excess> {
    let within = |count, limit, of| if count > limit { Err(Excess { limit, of }) } else { Ok(()) };
    let (mut depth, mut values, mut objects) = (0_usize, 0, 0);
    for byte in outside_strings(json) {
        match byte {
            b'{' => (depth, values, objects) = (depth + 1, values + 1, objects + 1),
            b'[' => (depth, values) = (depth + 1, values + 1),
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => continue,
        }
        within(depth, MAX_DEPTH, "levels")?;
        within(objects, limits.objects, "objects")?;
        within(values, limits.values, "values")?;
    }
    Ok(())
}

/// Counts `value` and all the values nested inside it.
pub(crate) fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(fields) => fields.values().map(count_values).sum(),
        _ => 0,
    }
}

/// Serialises `value` as compact JSON.
#[expect(clippy::expect_used, clippy::missing_panics_doc, reason = "only a map with other keys than text can fail")]
pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("Postern's types can be written as JSON")
}

/// Reads an object into `T`, naming the field that does not fit.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Invalid> {
    // Serde would fill a struct's fields from an array, by position.
    if !value.is_object() {
        return Err(Invalid::new("", "this is not an object", "send a JSON object"));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, message) = locate(&error);
        explain(&message).under(&path.join("."))
    })
}

/// Reads a `T` inside a custom `Deserialize` that has buffered its input as a `Value`. Serde's errors carry only text,
/// so the faulty field's path is put in the message for [`locate`] to recover.
pub(crate) fn read_nested<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, message) = locate(&error);
        format!("{NESTED}{}\n{message}", write(&path))
    })
}

/// The path to the field at fault, and serde's message about it.
pub(crate) fn locate(error: &serde_path_to_error::Error<serde_json::Error>) -> (Vec<String>, String) {
    let name = |segment: &Segment| match segment {
        Segment::Seq { index } => index.to_string(),
        other => other.to_string(),
    };
    let (mut path, message): (Vec<_>, _) = (error.path().iter().map(name).collect(), error.inner().to_string());
    match message.strip_prefix(NESTED).and_then(|rest| rest.split_once('\n')) {
        Some((nested, message)) => {
            path.extend(serde_json::from_str::<Vec<String>>(nested).unwrap_or_default());
            (path, message.to_owned())
        }
        None => (path, message),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_count_structure_and_not_what_strings_hold() {
        let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        for within in [list("0", 50_000), list("{}", 10_000), nested(64), list(r#""\\\",{[\\""#, 50_000)] {
            assert!(parse(within.as_bytes()).is_ok());
        }
        for (past, limit) in
            [(list("0", 50_001), "50000 values"), (list("{}", 10_001), "10000 objects"), (nested(65), "64 levels")]
        {
            assert!(parse(past.as_bytes()).unwrap_err().to_string().contains(limit));
        }
        assert!(parse_answer(list("0", 300_000).as_bytes()).unwrap().is_some());
        assert_eq!(parse_answer("0,".repeat(400_000).as_bytes()), Ok(None));
    }
}
