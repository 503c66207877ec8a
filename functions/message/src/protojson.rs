//! Reads A2A requests as ProtoJSON allows them to be written.
//!
//! The official types take only camelCase names and named enums, drop the rest in silence, and
//! accept a part with two contents. So input is normalised and checked here first.

use a2a::{GetTaskRequest, Role, SendMessageRequest};
use heck::ToLowerCamelCase;
use postern_domain::invalid::{Invalid, at_most, filled};
use postern_domain::json;
use serde_json::{Value, json};

const MAX_ID_CHARS: usize = 256;

pub fn send_message(mut params: Value) -> Result<SendMessageRequest, Invalid> {
    normalise(&mut params);
    if let Some(configuration) = params.get_mut("configuration") {
        normalise(configuration);
    }
    if let Some(message) = params.get_mut("message") {
        normalise_message(message).map_err(|invalid| invalid.under("message"))?;
    }
    let request: SendMessageRequest = json::read(&params)?;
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

pub fn get_task(mut params: Value) -> Result<GetTaskRequest, Invalid> {
    normalise(&mut params);
    json::read(&params)
}

/// One level only: the keys inside `data` and `metadata` are the caller's own.
fn normalise(object: &mut Value) {
    let Value::Object(fields) = object else { return };
    for (name, value) in std::mem::take(fields) {
        let name = name.to_lower_camel_case();
        let is_content = matches!(name.as_str(), "text" | "raw");
        let is_unset = (value.is_null() && name != "data") || (value == "" && !is_content && name != "data");
        let number = value.as_str().filter(|_| name == "historyLength").and_then(|digits| digits.parse::<i32>().ok());
        if !is_unset {
            fields.insert(name, number.map_or(value, Value::from));
        }
    }
}

fn normalise_message(message: &mut Value) -> Result<(), Invalid> {
    normalise(message);
    if let Some(role) = message.get_mut("role").filter(|role| role.as_u64() == Some(1)) {
        *role = json!(Role::User);
    }
    let parts = message.get_mut("parts").and_then(Value::as_array_mut);
    for (index, part) in parts.into_iter().flatten().enumerate() {
        normalise(part);
        if ["text", "raw", "url", "data"].iter().filter(|content| part.get(content).is_some()).count() != 1 {
            let remedy = "give it one of `text`, `raw`, `url` and `data`";
            return Err(Invalid::new(format!("parts.{index}"), "does not have exactly one content", remedy));
        }
        // ProtoJSON bytes may be URL-safe, and unpadded.
        if let Some(Value::String(raw)) = part.get_mut("raw") {
            *raw = raw.replace('-', "+").replace('_', "/");
            raw.push_str(&"=".repeat(raw.len().next_multiple_of(4) - raw.len()));
        }
    }
    Ok(())
}
