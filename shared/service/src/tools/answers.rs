//! Reads what an API or an MCP server answered, and takes Postern's own secrets out of it.

use postern_domain::base::file::File;
use postern_domain::base::json;
use postern_platform::upstream::http::{Response, Unanswered};
use postern_platform::upstream::mcp::McpError;
use serde_json::{Value, json};

/// `what` is worded to follow the name of the API, and quotes nothing that it said.
pub(crate) enum Answer {
    Result(Option<Value>),
    /// The upstream turned this call down, and did nothing.
    Declined {
        status: Option<u16>,
        what: String,
        body: Option<Value>,
    },
    /// The fault is not this call's. `is_uncertain` is whether it may have been carried out all the same.
    Failed {
        what: String,
        is_uncertain: bool,
        body: Option<Value>,
    },
}

impl Answer {
    pub(super) fn failed(what: impl std::fmt::Display, is_uncertain: bool) -> Self {
        Self::Failed { what: format!("{what}"), is_uncertain, body: None }
    }

    fn of_status(status: u16, body: Option<Value>) -> Self {
        let what = format!("answered {status}");
        match status {
            401 | 429 => Self::failed(what, false),
            // Only a 4xx is sure to have had no effect. Even a redirect often follows a write that worked.
            400..500 => Self::Declined { status: Some(status), what, body },
            _ => Self::failed(what, true),
        }
    }

    pub(super) fn of_http(answer: Result<Response, Unanswered>) -> Self {
        let response = match answer {
            Ok(response) => response,
            Err(unanswered) => return Self::failed(unanswered, unanswered.was_sent()),
        };
        if !(200..300).contains(&response.status) {
            return Self::of_status(response.status, response.text().and_then(|text| value_in(text).ok()).flatten());
        }
        let media_type = response.essence();
        let is_document = ["application/pdf", "application/zip"].contains(&media_type)
            || (["image/", "audio/", "video/"].iter().any(|kind| media_type.starts_with(kind))
                && !media_type.ends_with("xml"));
        match response.text().filter(|text| text.is_empty() || !is_document) {
            Some(text) => {
                value_in(text).map_or_else(|excess| Self::failed(format!("sent {excess}"), true), Self::Result)
            }
            None if media_type.starts_with("text/") || media_type.ends_with("json") => {
                Self::failed("answered with something that is not text", true)
            }
            None => Self::Result(Some(
                File::new(response.file_name.as_deref(), Some(media_type), response.body.clone()).to_value(),
            )),
        }
    }

    pub(super) fn of_mcp(answer: Result<Value, McpError>, is_write: bool) -> Self {
        let declined = |what: &str, body| Self::Declined { status: None, what: what.to_owned(), body };
        let mut result = match answer {
            Ok(result) => result,
            Err(McpError::Status(status)) => return Self::of_status(status, None),
            Err(McpError::Unanswered(unanswered)) => return Self::failed(unanswered, unanswered.was_sent()),
            Err(refused @ McpError::Refused) => return declined(&refused.to_string(), None),
            Err(malformed @ McpError::Malformed) => return Self::failed(malformed, true),
        };
        // Beside structured content, the text is a copy. It is dropped, so that no hidden field survives there.
        let mut blocks: Vec<_> =
            result["content"].as_array().into_iter().flatten().filter_map(value_of_block).collect();
        let value = match result["structuredContent"].take() {
            Value::Null if blocks.len() > 1 && blocks.iter().all(Value::is_string) => {
                Some(blocks.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n").into())
            }
            Value::Null if blocks.len() > 1 => Some(blocks.into()),
            Value::Null => blocks.pop(),
            // The Python SDK wraps whatever is not an object. Left so, it would be out of reach of a rule's paths.
            Value::Object(mut wrapper) if wrapper.keys().eq(["result"]) => match wrapper["result"].take() {
                Value::String(text) => value_in(text.clone()).unwrap_or_else(|_| Some(text.into())),
                other => Some(other),
            },
            structured => Some(structured),
        };
        match result["isError"].as_bool() {
            // A server reports any exception so, even one that came after the change was made.
            Some(true) if is_write => {
                Self::Failed { what: "reported an error".to_owned(), is_uncertain: true, body: value }
            }
            Some(true) => declined("reported an error", value),
            _ => Self::Result(value),
        }
    }

    /// Some APIs echo a request's headers, whole or in part.
    pub(super) fn redacted(mut self, secrets: &[String]) -> Self {
        let pieces: Vec<_> = secrets.iter().flat_map(|secret| pieces_of(secret)).collect();
        if let Self::Result(Some(value))
        | Self::Declined { body: Some(value), .. }
        | Self::Failed { body: Some(value), .. } = &mut self
            && !pieces.is_empty()
        {
            match File::of(value).map(|file| String::from_utf8_lossy(&file.bytes).into_owned()) {
                Some(bytes) if pieces.iter().any(|piece| piece.len() >= 8 && bytes.contains(piece)) => {
                    return Self::failed("sent a file that holds its credential", true);
                }
                Some(_) => {}
                None => redact(value, &pieces),
            }
        }
        self
    }
}

/// The JSON in `text`, or else the text itself.
fn value_in(text: String) -> Result<Option<Value>, json::Excess> {
    Ok(Some(json::parse_answer(text.as_bytes())?.unwrap_or_else(|| text.into())).filter(|value| value != ""))
}

fn value_of_block(block: &Value) -> Option<Value> {
    let (is_resource, block) = block.get("resource").map_or((false, block), |resource| (true, resource));
    match (block["text"].as_str(), block.get("data").or(block.get("blob"))) {
        // JSON stays data, so that rules can filter it.
        (Some(text), _) => match value_in(text.to_owned()).unwrap_or_else(|_| Some(text.into())) {
            Some(Value::String(text)) if is_resource => {
                Some(File::new(None, block["mimeType"].as_str().or(Some("text/plain")), text.into_bytes()).to_value())
            }
            value => value,
        },
        (None, Some(bytes)) => {
            Some(File::of(&json!({"$file": {"bytes": bytes, "mediaType": block["mimeType"]}}))?.to_value())
        }
        (None, None) => block.get("uri").cloned(),
    }
}

/// The token itself (the part after a scheme such as `Bearer`) is redacted however short it is.
fn pieces_of(secret: &str) -> impl Iterator<Item = &str> {
    let long_pieces = secret.split([' ', ',', ';', '=', '"']).filter(|piece| piece.len() >= 8);
    std::iter::once(secret.split_once(' ').map_or(secret, |(_, token)| token))
        .chain(long_pieces)
        .filter(|piece| !piece.is_empty())
}

fn redact(value: &mut Value, pieces: &[&str]) {
    let hide = |text: &str| pieces.iter().fold(text.to_owned(), |text, piece| text.replace(piece, "[redacted]"));
    match value {
        Value::String(text) => *text = hide(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, pieces)),
        Value::Object(fields) => {
            *fields = std::mem::take(fields).into_iter().map(|(name, field)| (hide(&name), field)).collect();
            fields.values_mut().for_each(|field| redact(field, pieces));
        }
        _ => {}
    }
}
