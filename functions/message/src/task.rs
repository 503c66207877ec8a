//! Shows a session as an A2A Task.

use std::collections::HashMap;

use a2a::{Artifact, Message, Part, Role, Task, TaskState, TaskStatus};
use postern_domain::inbox::Answer;
use postern_domain::represent::{self, Outcome, Reason, Reply};
use postern_domain::session::{Cause, Session};
use postern_platform::Outage;
use postern_service::sessions::Recorded;
use serde_json::{Value, json};

/// The task as it stood after the last of `steps`.
pub fn render(session: &Session, steps: &[Recorded], history_length: Option<u32>) -> Result<Task, Outage> {
    let last = steps.last().ok_or_else(|| Outage::new("showing a session that the ledger lacks", &session.id))?;
    let reply = &last.step.reply;
    let (state, waiting_for) = match reply.outcome {
        Outcome::Accepted => (TaskState::Completed, None),
        Outcome::Declined => (TaskState::Rejected, None),
        Outcome::Countered | Outcome::NeedsInfo => (TaskState::InputRequired, Some("caller")),
        Outcome::Escalated => (TaskState::InputRequired, Some("owner")),
        Outcome::Closed => (TaskState::Canceled, None),
    };
    let by_owner =
        reply.reason == Reason::OwnerDecision || matches!(&last.step.cause, Cause::Answer(Answer::Counter { .. }));
    let mut metadata = HashMap::from([(
        "attribution".to_owned(),
        json!(if by_owner { "escalated_user_response" } else { "autonomous" }),
    )]);
    metadata.extend(waiting_for.map(|party| ("waitingFor".to_owned(), json!(party))));

    let mut history: Vec<_> =
        steps.iter().flat_map(|step| heard(session, step).into_iter().chain([said(session, step)])).collect();
    history.drain(..history_length.map_or(0, |length| history.len().saturating_sub(length as usize)));
    let outcome = Artifact {
        artifact_id: "outcome".to_owned(),
        name: Some("outcome".to_owned()),
        description: None,
        parts: vec![data(json!(reply))],
        metadata: None,
        extensions: None,
    };
    Ok(Task {
        id: session.id.to_string(),
        context_id: session.context_id.clone(),
        artifacts: state.is_terminal().then(|| vec![outcome]),
        status: TaskStatus {
            state,
            message: Some(said(session, last)),
            timestamp: Some(std::time::SystemTime::from(last.at).into()),
        },
        history: Some(history).filter(|history| !history.is_empty()),
        metadata: Some(metadata),
    })
}

fn heard(session: &Session, recorded: &Recorded) -> Option<Message> {
    match &recorded.step.cause {
        Cause::Message(sent) => Some(on_task(session, sent.clone())),
        Cause::Request(body) => {
            let request = data(json!({"skill": represent::SKILL, "arguments": body}));
            Some(message(session, format!("{}-{}-request", session.id, recorded.seq), Role::User, vec![request]))
        }
        Cause::Answer(_) | Cause::ExpiredAt(_) => None,
    }
}

fn said(session: &Session, recorded: &Recorded) -> Message {
    let reply = &recorded.step.reply;
    let parts = vec![Part::text(line(reply)), data(json!(reply))];
    message(session, format!("{}-{}", session.id, recorded.seq), Role::Agent, parts)
}

/// For clients that show only text.
fn line(reply: &Reply) -> String {
    let detail = match (&reply.counter, &reply.template) {
        (Some(counter), _) => format!(" The counter is {}.", json!(counter)),
        (_, Some(template)) => format!(" The template is {template}."),
        _ => String::new(),
    };
    format!("{}{detail}", reply.next_step)
}

fn data(value: Value) -> Part {
    Part::data(value).with_media_type("application/json")
}

fn message(session: &Session, message_id: String, role: Role, parts: Vec<Part>) -> Message {
    let message = Message {
        message_id,
        context_id: None,
        task_id: None,
        role,
        parts,
        metadata: None,
        extensions: None,
        reference_task_ids: None,
    };
    on_task(session, message)
}

fn on_task(session: &Session, message: Message) -> Message {
    Message { task_id: Some(session.id.to_string()), context_id: Some(session.context_id.clone()), ..message }
}
