//! Shows a session as an A2A Task, and each of its steps as the events of a stream or a push.

use std::collections::HashMap;

use a2a::{
    Message, Part, Role, StreamResponse, Task, TaskArtifactUpdateEvent, TaskState, TaskStatus, TaskStatusUpdateEvent,
};
use serde_json::{Value, json};

use crate::a2a::artifacts::{Piece, joined, part_of, text_form};
use crate::a2a::message;
use crate::represent;
use crate::request::RequestReply;
use crate::session::{Cause, Recorded, Session, SessionReply, Status};

/// Builds the task as it stood at `status`. Its artifacts come from `steps`, and its history is the last
/// `history_length` of their messages.
pub fn render(session: &Session, status: &Status, steps: &[Recorded], history_length: Option<usize>) -> Task {
    let pieces = steps.iter().flat_map(|recorded| recorded.step.artifacts.iter().cloned());
    let mut history: Vec<_> = steps.iter().flat_map(|recorded| messages(session, recorded)).collect();
    history.drain(..history_length.map_or(0, |length| history.len().saturating_sub(length)));
    Task {
        id: session.id.to_string(),
        context_id: session.context_id.clone(),
        status: task_status(session, status),
        artifacts: Some(joined(pieces.chain(outcome(status)))).filter(|artifacts| !artifacts.is_empty()),
        history: Some(history).filter(|history| !history.is_empty()),
        metadata: Some(metadata(status.as_task())),
    }
}

pub fn events(session: &Session, recorded: &Recorded) -> Vec<StreamResponse> {
    let status = recorded.status();
    let pieces = recorded.step.artifacts.iter().cloned().chain(status.as_ref().and_then(outcome));
    let updates = pieces.map(|Piece { artifact, append, is_last }| {
        StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
            task_id: session.id.to_string(),
            context_id: session.context_id.clone(),
            artifact,
            append: Some(append),
            last_chunk: Some(is_last),
            metadata: None,
        })
    });
    let update = status.as_ref().map(|status| {
        StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
            task_id: session.id.to_string(),
            context_id: session.context_id.clone(),
            status: task_status(session, status),
            metadata: Some(metadata(status.as_task())),
        })
    });
    updates.chain(update).collect()
}

/// The backend's answer, if it gave a message in place of a task.
pub fn direct_message(session: &Session, status: &Status) -> Option<Message> {
    let message = status.as_task().relayed.filter(|relayed| relayed.is_direct)?.message?;
    Some(Message { task_id: None, ..on_task(session, message) })
}

/// The messages that a step adds to the task's history: the caller's, then the agent's.
pub fn messages(session: &Session, recorded: &Recorded) -> impl Iterator<Item = Message> + use<> {
    let heard = match &recorded.step.cause {
        Cause::Message(sent) => Some(sent.clone()),
        Cause::Request(body) => {
            let request = part_of(json!({"skill": represent::SKILL, "arguments": body}));
            Some(message(format!("{}-{}-request", session.id, recorded.seq), Role::User, vec![request]))
        }
        _ => None,
    };
    let said = recorded.status().and_then(|status| said(session, &status));
    heard.map(|heard| on_task(session, heard)).into_iter().chain(said)
}

fn task_status(session: &Session, status: &Status) -> TaskStatus {
    let timestamp = Some(std::time::SystemTime::from(status.at).into());
    TaskStatus { state: status.state(), message: said(session, status), timestamp }
}

fn metadata(reply: RequestReply) -> HashMap<String, Value> {
    let own = [
        ("attribution", json!(reply.attribution)),
        ("waitingFor", json!(reply.waiting_for)),
        ("decision", json!(reply.decision)),
        ("expiresAt", json!(reply.write.map(|write| write.expires_at))),
    ];
    let mut metadata = reply.relayed.map(|relayed| relayed.metadata).unwrap_or_default();
    for (name, value) in own {
        metadata.remove(name);
        metadata.extend((!value.is_null()).then(|| (name.to_owned(), value)));
    }
    metadata
}

/// The artifact that carries Postern's own final answer, if there is one. A backend sends its own artifacts.
fn outcome(status: &Status) -> Option<Piece> {
    let RequestReply { state, text, decision, result, relayed, .. } = status.as_task();
    let text_form = result.as_ref().filter(|result| state.is_terminal() && !result.is_string()).map(text_form);
    let result = result.map(part_of);
    match (&status.reply, state) {
        (SessionReply::Proposal(_), state) if state.is_terminal() => {
            Some(Piece::named("outcome", result.into_iter().chain(text_form).collect()))
        }
        (_, TaskState::Completed) if relayed.is_none() => {
            // A tool's result comes first. An answer in words is sent as text, followed by its source as data.
            let words = (decision.is_none() || result.is_none()).then(|| Part::text(text));
            let text_form = text_form.filter(|_| words.is_none());
            Some(Piece::named("result", words.into_iter().chain(result).chain(text_form).collect()))
        }
        _ => None,
    }
}

/// The agent's message for `status`. A proposal's reply is small, so it is also attached as data. A tool's result
/// is attached as text, because several frameworks show their model nothing but this message.
fn said(session: &Session, status: &Status) -> Option<Message> {
    let reply = status.as_task();
    let said = match reply.relayed {
        Some(relayed) => relayed.message?,
        None if reply.text.is_empty() => return None,
        None => {
            let attached = reply.result.and_then(|result| match status.reply {
                SessionReply::Proposal(_) => Some(part_of(result)),
                SessionReply::Request(_) => reply.decision.map(|_| text_form(&result)),
            });
            let parts = std::iter::once(Part::text(reply.text)).chain(attached).collect();
            message(format!("{}-{}", session.id, status.seq), Role::Agent, parts)
        }
    };
    Some(on_task(session, said))
}

fn on_task(session: &Session, message: Message) -> Message {
    Message { task_id: Some(session.id.to_string()), context_id: Some(session.context_id.clone()), ..message }
}
