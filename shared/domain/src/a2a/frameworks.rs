//! The marks that agent frameworks, chiefly Google's ADK, put on the parts of their messages.

use a2a::{Message, Part, PartContent, Role, StreamResponse, TaskState, TaskStatus};
use serde_json::Value;

/// The kinds of part by which a framework reports that its agent calls a tool, and below, what the tool gave.
const CALLS: [&str; 3] = ["function_call", "tool_call", "executable_code"];
const RESPONSES: [&str; 3] = ["function_response", "tool_response", "code_execution_result"];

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

fn is_among(kinds: [&str; 3], part: &Part) -> bool {
    ["adk_type", "kagent_type"]
        .iter()
        .find_map(|name| mark(part, name)?.as_str())
        .is_some_and(|kind| kinds.contains(&kind))
}

fn is_thought(part: &Part) -> bool {
    mark(part, "adk_thought") == Some(&Value::Bool(true))
}

/// Leaves only the answer. An agent may give a tool's response as its own, so that stays if nothing else would.
fn strip_answer(parts: &mut Vec<Part>) {
    parts.retain(|part| !is_thought(part) && !is_among(CALLS, part));
    if !parts.iter().all(|part| is_among(RESPONSES, part)) {
        parts.retain(|part| !is_among(RESPONSES, part));
    }
}

fn strip_status(TaskStatus { state, message, .. }: &mut TaskStatus) {
    let Some(Message { parts, role, .. }) = message else { return };
    match state {
        // Here a call is the question that the caller must answer.
        TaskState::InputRequired | TaskState::AuthRequired => {
            parts.retain(|part| !is_thought(part) && !is_among(RESPONSES, part));
        }
        _ if state.is_terminal() => strip_answer(parts),
        _ if *role == Role::User => parts.clear(),
        _ => parts.retain(|part| !is_thought(part) && !is_among(CALLS, part) && !is_among(RESPONSES, part)),
    }
}

/// Takes a backend's tool traffic and thoughts out of its event, and any echo of the caller's message.
pub fn strip_inner_traffic(event: &mut StreamResponse) {
    match event {
        StreamResponse::Task(task) => {
            strip_status(&mut task.status);
            task.artifacts.iter_mut().flatten().for_each(|artifact| strip_answer(&mut artifact.parts));
        }
        StreamResponse::StatusUpdate(update) => strip_status(&mut update.status),
        StreamResponse::ArtifactUpdate(update) => strip_answer(&mut update.artifact.parts),
        StreamResponse::Message(message) => strip_answer(&mut message.parts),
    }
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
