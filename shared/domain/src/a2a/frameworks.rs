//! The marks that agent frameworks, chiefly Google's ADK, put on the parts of their messages.

use a2a::{Message, Part, PartContent, Role};
use serde_json::Value;

/// The kinds of part by which a framework reports its agent's own use of tools.
const INNER_KINDS: [&str; 6] =
    ["function_call", "function_response", "tool_call", "tool_response", "executable_code", "code_execution_result"];

fn mark<'a>(part: &'a Part, name: &str) -> Option<&'a Value> {
    part.metadata.as_ref()?.get(name)
}

fn is_users(part: &Part) -> bool {
    mark(part, "is_user_input") == Some(&Value::Bool(true))
}

/// Whether the sender says that its user has just typed this.
pub fn has_users_words(message: &Message) -> bool {
    message.parts.iter().any(is_users)
}

/// The parts that are the request. A sub-agent is also sent a transcript, and only the user's own parts are marked.
pub fn request_in(message: &Message) -> &[Part] {
    let Some(last) = message.parts.iter().rposition(is_users) else { return &message.parts };
    let first = message.parts[..last].iter().rposition(|part| !is_users(part)).map_or(0, |before| before + 1);
    &message.parts[first..=last]
}

/// A backend's report of progress, without its tool calls and thoughts. `None` if it only echoes the caller.
pub fn progress_in(mut message: Message) -> Option<Message> {
    message.parts.retain(|part| {
        let kind = ["adk_type", "kagent_type"].iter().find_map(|name| mark(part, name)?.as_str());
        !kind.is_some_and(|kind| INNER_KINDS.contains(&kind)) && mark(part, "adk_thought") != Some(&Value::Bool(true))
    });
    (message.role != Role::User).then_some(message)
}

/// ADK asks its caller a question as a tool call. This adds its words, for a caller who reads only text.
pub fn with_question_in_words(mut message: Message) -> Message {
    let words = |part: &Part| match &part.content {
        PartContent::Data(data) if mark(part, "adk_type").is_some() => data["args"]["message"].as_str().map(Part::text),
        _ => None,
    };
    if message.parts.iter().all(|part| part.as_text().is_none()) {
        message.parts.extend(message.parts.iter().find_map(words));
    }
    message
}
