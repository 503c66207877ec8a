//! Shows a session as an A2A Task.

use a2a::{Artifact, Message, Part, Role, Task, TaskState, TaskStatus};
use postern_domain::inbox::Answer;
use postern_domain::represent;
use postern_domain::request::RequestReply;
use postern_domain::session::{Cause, Session, Told};
use postern_platform::Outage;
use postern_service::sessions::{Recorded, user_message};
use serde_json::{Value, json};

/// Lambda's response may have 6 MB, and JSON can double when it is escaped into one.
const MAX_TASK_BYTES: usize = 2_900_000;

/// The task as it stood after the last of `steps`, with as much of its history as is wanted and fits.
pub fn render(session: &Session, steps: &[Recorded], history_length: Option<u32>) -> Result<Task, Outage> {
    let last = steps.last().ok_or_else(|| Outage::new("showing a session that the ledger lacks", &session.id))?;
    let RequestReply { state, text, attribution, waiting_for, decision, write, result } = last.step.as_task();
    let expires_at = write.map(|write| write.expires_at);
    let metadata = [
        ("attribution", json!(attribution)),
        ("waitingFor", json!(waiting_for)),
        ("decision", json!(decision)),
        ("expiresAt", json!(expires_at)),
    ];
    let artifact = match (&last.step.reply, &state) {
        (Told::Proposal(_), _) if state.is_terminal() => Some(("outcome", result.into_iter().map(part).collect())),
        // A tool's result stands alone. An answer in words comes first, and then its source.
        (_, TaskState::Completed) if decision.is_some() && result.is_some() => {
            Some(("result", result.into_iter().map(part).collect()))
        }
        (_, TaskState::Completed) => {
            Some(("result", std::iter::once(Part::text(text)).chain(result.map(part)).collect()))
        }
        _ => None,
    };
    let mut task = Task {
        id: session.id.to_string(),
        context_id: session.context_id.clone(),
        artifacts: artifact.map(|(name, parts)| {
            vec![Artifact {
                artifact_id: name.to_owned(),
                name: Some(name.to_owned()),
                description: None,
                parts,
                metadata: None,
                extensions: None,
            }]
        }),
        status: TaskStatus {
            state,
            message: Some(said(session, last)),
            timestamp: Some(std::time::SystemTime::from(last.at).into()),
        },
        history: None,
        metadata: Some(
            metadata
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
        ),
    };

    let is_visible = |step: &&Recorded| !matches!(step.step.cause, Cause::Answer(Answer::Defer { .. }));
    let messages =
        steps.iter().filter(is_visible).flat_map(|step| heard(session, step).into_iter().chain([said(session, step)]));
    let mut bytes = json!(task).to_string().len();
    let fits = |message: &Message| {
        bytes += json!(message).to_string().len();
        bytes <= MAX_TASK_BYTES
    };
    let mut history: Vec<_> =
        messages.rev().take(history_length.map_or(usize::MAX, |length| length as usize)).take_while(fits).collect();
    history.reverse();
    task.history = Some(history).filter(|history| !history.is_empty());
    Ok(task)
}

fn heard(session: &Session, recorded: &Recorded) -> Option<Message> {
    let message = match &recorded.step.cause {
        Cause::Message(sent) => sent.clone(),
        Cause::Request(body) => {
            let request = part(json!({"skill": represent::SKILL, "arguments": body}));
            user_message(Some(format!("{}-{}-request", session.id, recorded.seq)), None, vec![request])
        }
        _ => return None,
    };
    Some(on_task(session, message))
}

/// A proposal's reply is small enough to repeat as data. A tool's result is only in the artifact.
fn said(session: &Session, recorded: &Recorded) -> Message {
    let reply = recorded.step.as_task();
    let data = reply.result.filter(|_| matches!(recorded.step.reply, Told::Proposal(_)));
    let parts = std::iter::once(Part::text(reply.text)).chain(data.map(part)).collect();
    let message = user_message(Some(format!("{}-{}", session.id, recorded.seq)), None, parts);
    on_task(session, Message { role: Role::Agent, ..message })
}

fn part(value: Value) -> Part {
    match value {
        Value::String(text) => Part::text(text),
        data => Part::data(data).with_media_type("application/json"),
    }
}

fn on_task(session: &Session, message: Message) -> Message {
    Message { task_id: Some(session.id.to_string()), context_id: Some(session.context_id.clone()), ..message }
}
