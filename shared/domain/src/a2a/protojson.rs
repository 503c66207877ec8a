//! Reads A2A's JSON in any of the spellings that ProtoJSON allows.
//!
//! The official types take only camelCase names and named enum values, silently drop other spellings, and accept a part
//! with two contents. So input is normalised and checked here first.

use a2a::{Role, SendMessageRequest, StreamResponse, TaskState};
use heck::ToLowerCamelCase;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::base::invalid::{Invalid, at_most, filled};
use crate::base::json;

pub const MAX_ID_CHARS: usize = 256;
/// The task states, in the order of their numbers in the proto file, so that a number can index this list.
pub(super) const STATES: [TaskState; 9] = [
    TaskState::Unspecified,
    TaskState::Submitted,
    TaskState::Working,
    TaskState::Completed,
    TaskState::Failed,
    TaskState::Canceled,
    TaskState::InputRequired,
    TaskState::Rejected,
    TaskState::AuthRequired,
];
pub(super) const ROLES: [Role; 3] = [Role::Unspecified, Role::User, Role::Agent];

pub fn read<T: DeserializeOwned>(mut params: Value) -> Result<T, Invalid> {
    normalise(&mut params)?;
    json::read(&params)
}

pub fn send_message(params: Value) -> Result<SendMessageRequest, Invalid> {
    let request: SendMessageRequest = read(params)?;
    let message = &request.message;
    filled(MAX_ID_CHARS, "message.messageId", &message.message_id)?;
    at_most(MAX_ID_CHARS, "message.contextId", message.context_id.as_deref().unwrap_or_default())?;
    if message.role != Role::User {
        return Err(Invalid::new("message.role", "is not a client's", "use `ROLE_USER`"));
    }
    if message.parts.is_empty() {
        return Err(Invalid::new("message.parts", "is empty", "send a text or data part"));
    }
    Ok(request)
}

/// Reads an event that another agent sent. A flaw in a field that Postern can do without must not lose the answer.
pub fn event(mut event: Value) -> Result<StreamResponse, Invalid> {
    // Postern keeps a task's history itself.
    event.get_mut("task").and_then(Value::as_object_mut).map(|task| task.remove("history"));
    for payload in event.as_object_mut().into_iter().flat_map(|event| event.values_mut()) {
        forgive_roles(payload);
    }
    normalise(&mut event)?;
    for (kind, payload) in event.as_object_mut().into_iter().flatten() {
        let Some(fields) = payload.as_object_mut() else { continue };
        let own_id = if kind == "message" { ("messageId", "") } else { ("contextId", "") };
        complete(fields, own_id);
        if kind == "message" {
            fields.entry("role").or_insert_with(|| json!(Role::Agent));
        }
        if let Some(Value::Object(status)) = fields.get_mut("status") {
            let time = status.remove("timestamp").and_then(|time| read_time(time.as_str()?));
            status.extend(time.map(|time| ("timestamp".to_owned(), json!(time))));
            status.retain(|name, value| name != "message" || value["parts"].is_array());
            if let Some(Value::Object(message)) = status.get_mut("message") {
                complete(message, ("messageId", ""));
                message.entry("role").or_insert_with(|| json!(Role::Agent));
            }
        }
        let artifacts = fields.iter_mut().flat_map(|(name, value)| match (name.as_str(), value) {
            ("artifacts", Value::Array(all)) => all.as_mut_slice(),
            ("artifact", one) => std::slice::from_mut(one),
            _ => &mut [],
        });
        for (index, artifact) in artifacts.filter_map(Value::as_object_mut).enumerate() {
            complete(artifact, ("artifactId", &format!("artifact-{index}")));
            // An artifact's last piece may be empty, and ProtoJSON then omits `parts`.
            artifact.entry("parts").or_insert_with(|| json!([]));
        }
    }
    json::read(&event)
}

/// Gives an object the id that it lacks, and drops `metadata` that is not an object.
fn complete(fields: &mut serde_json::Map<String, Value>, (id, usual): (&str, &str)) {
    fields.entry(id).or_insert_with(|| usual.into());
    fields.retain(|name, value| name != "metadata" || value.is_object());
}

/// Drops a role that A2A lacks, such as `assistant`, from an event's message. It is then taken as the agent's.
fn forgive_roles(payload: &mut Value) {
    for message in ["", "/status/message"] {
        if let Some(Value::Object(message)) = payload.pointer_mut(message) {
            message.retain(|name, role| {
                name != "role"
                    || normalise_field(name, role).is_ok() && serde_json::from_value::<Role>(role.clone()).is_ok()
            });
        }
    }
}

/// A time with no zone is taken as UTC, which is what A2A asks for.
fn read_time(text: &str) -> Option<Timestamp> {
    text.parse().or_else(|_| format!("{text}Z").parse()).ok().filter(|time| *time >= Timestamp::UNIX_EPOCH)
}

fn normalise(value: &mut Value) -> Result<(), Invalid> {
    let fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => {
            let normalise_at =
                |(index, item)| normalise(item).map_err(|fault: Invalid| fault.under(&format!("{index}")));
            return items.iter_mut().enumerate().try_for_each(normalise_at);
        }
        _ => return Ok(()),
    };
    for (name, mut value) in std::mem::take(fields) {
        let name = name.to_lower_camel_case();
        let is_unset = match name.as_str() {
            "data" => false,
            "text" | "raw" => value.is_null(),
            // The official JS client sends this value when it was given no status to filter by.
            "status" if value == "UNRECOGNIZED" => true,
            _ => value.is_null() || value == "",
        };
        if !is_unset {
            normalise_field(&name, &mut value).map_err(|fault| fault.under(&name))?;
            fields.insert(name, value);
        }
    }
    Ok(())
}

fn normalise_field(name: &str, value: &mut Value) -> Result<(), Invalid> {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok()).and_then(|n| usize::try_from(n).ok());
    let respelled = match (name, &*value) {
        // The keys inside these two belong to the sender, and must not be respelled.
        ("data" | "metadata", _) => return Ok(()),
        ("role", _) => number.and_then(|number| ROLES.get(number)).map(|role| json!(role)),
        ("state" | "status", _) => number.and_then(|number| STATES.get(number)).map(|state| json!(state)),
        ("historyLength" | "pageSize", Value::String(digits)) => digits.trim().parse::<i32>().ok().map(Value::from),
        ("historyLength" | "pageSize", Value::Number(number)) => {
            number.to_string().strip_suffix(".0").and_then(|digits| digits.parse::<i32>().ok()).map(Value::from)
        }
        ("includeArtifacts", Value::String(word)) => word.to_ascii_lowercase().parse::<bool>().ok().map(Value::from),
        // ProtoJSON allows bytes in URL-safe or unpadded base64, so convert them to the standard form.
        ("raw", Value::String(raw)) => {
            let padding = "=".repeat(raw.len().next_multiple_of(4) - raw.len());
            Some((raw.replace('-', "+").replace('_', "/") + &padding).into())
        }
        _ => None,
    };
    if let Some(respelled) = respelled {
        *value = respelled;
    }
    normalise(value)?;
    let parts = value.as_array().filter(|_| name == "parts").into_iter().flatten();
    parts.enumerate().try_for_each(|(index, part)| check_part(part).map_err(|fault| fault.under(&index.to_string())))
}

fn check_part(part: &Value) -> Result<(), Invalid> {
    if ["text", "raw", "url", "data"].iter().filter(|content| part.get(content).is_some()).count() != 1 {
        let remedy = "give it one of `text`, `raw`, `url` and `data`";
        return Err(Invalid::new("", "does not have exactly one content", remedy));
    }
    let is_not_text = |name: &&str| part.get(name).is_some_and(|value| !value.is_string());
    if let Some(name) = ["text", "raw", "url", "filename", "mediaType"].into_iter().find(is_not_text) {
        return Err(Invalid::new(name, "is not a string", "put it in quotes"));
    }
    if part.get("metadata").is_some_and(|metadata| !metadata.is_object()) {
        return Err(Invalid::new("metadata", "is not an object", "use named fields"));
    }
    Ok(())
}
