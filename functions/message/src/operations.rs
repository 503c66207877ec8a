//! The A2A operations, apart from any binding.

use a2a::{GetTaskRequest, Message, PartContent, SendMessageRequest, Task, error_code};
use postern_domain::ids::SessionId;
use postern_domain::invalid::Invalid;
use postern_domain::json;
use postern_domain::represent::{self, Proposal};
use postern_domain::text::listed;
use postern_service::gates::Caller;
use postern_service::sessions::Heard;
use postern_service::{Error, Service};
use serde_json::Value;

use crate::task;

pub enum Failure {
    Service(Error),
    /// An error that only A2A has, with its JSON-RPC code.
    Protocol(i32, Invalid),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Service(error.into())
    }
}

pub async fn send_message(service: &Service, caller: &Caller, request: SendMessageRequest) -> Result<Task, Failure> {
    let SendMessageRequest { message, configuration, .. } = request;
    if configuration.as_ref().is_some_and(|wanted| wanted.task_push_notification_config.is_some()) {
        let invalid =
            Invalid::new("configuration.taskPushNotificationConfig", "push is not served", "poll with `GetTask`");
        return Err(Failure::Protocol(error_code::PUSH_NOTIFICATION_NOT_SUPPORTED, invalid));
    }
    let history = history_length(configuration.and_then(|wanted| wanted.history_length))?;
    let task_id = message.task_id.as_deref().map(session_id).transpose()?;

    let arguments = arguments(&message)?;
    let mut proposal = match &arguments {
        Some(arguments) => Proposal::read(arguments).map_err(|invalid| invalid.under("arguments"))?,
        None => enquiry(caller, &message)?,
    };
    if task_id.is_some() && proposal.session.is_some() && task_id != proposal.session {
        return Err(Invalid::new("arguments.sessionId", "is not this message's task", "leave it out").into());
    }
    proposal.session = proposal.session.or(task_id);
    let heard = Heard::message(message, proposal.request_id.as_deref().zip(arguments));
    let moment = Box::pin(service.propose(caller, &proposal, &heard)).await?;

    let seq = moment.step.seq;
    let mut steps = service.steps(&moment.session, first_wanted(seq, history)..=seq - 1).await?;
    steps.push(moment.step);
    Ok(task::render(&moment.session, &steps, history)?)
}

pub async fn get_task(service: &Service, caller: &Caller, request: GetTaskRequest) -> Result<Task, Failure> {
    let history = history_length(request.history_length)?;
    let session = service.session(caller, &session_id(&request.id)?).await?;
    let seq = session.head.seq;
    let steps = service.steps(&session, first_wanted(seq, history)..=seq).await?;
    Ok(task::render(&session, &steps, history)?)
}

fn session_id(task_id: &str) -> Result<SessionId, Error> {
    task_id.parse().map_err(|_| Error::NoSession)
}

fn history_length(wanted: Option<i32>) -> Result<Option<u32>, Invalid> {
    wanted.map(u32::try_from).transpose().map_err(|_| Invalid::new("historyLength", "is negative", "give 0 or more"))
}

/// Each step gives at least one message, so the last `history` steps are enough.
fn first_wanted(last: u64, history: Option<u32>) -> u64 {
    history.map_or(1, |length| last.saturating_sub(u64::from(length).saturating_sub(1)).max(1))
}

/// The arguments of a `represent` request, sent as a data part or as JSON in a text part.
fn arguments(message: &Message) -> Result<Option<Value>, Invalid> {
    let mut requests = message.parts.iter().filter_map(|part| match &part.content {
        PartContent::Data(data) => Some(data.clone()),
        PartContent::Text(text) => json::parse(text.as_bytes()).ok().filter(Value::is_object),
        _ => None,
    });
    let Some(mut request) = requests.next() else {
        return Ok(None);
    };
    if requests.any(|other| other != request) {
        return Err(Invalid::new("message.parts", "holds more than one request", "send one in each message"));
    }
    match request.get("skill") {
        Some(skill) if skill == represent::SKILL => {
            let missing = || Invalid::new("arguments", "is missing", "put the proposal in it");
            request.get_mut("arguments").map(|arguments| Some(arguments.take())).ok_or_else(missing)
        }
        // On a task there is no doubt which skill is meant.
        None if message.task_id.is_some() => Ok(Some(request)),
        _ => Err(Invalid::new(
            "skill",
            "is not one of this agent's",
            r#"send {"skill": "represent", "arguments": {...}}"#,
        )),
    }
}

fn enquiry(caller: &Caller, message: &Message) -> Result<Proposal, Failure> {
    let words: Vec<_> = message.parts.iter().filter_map(a2a::Part::as_text).collect();
    if words.is_empty() {
        let invalid = Invalid::new("message.parts", "has only files", "send text or a data part");
        return Err(Failure::Protocol(error_code::CONTENT_TYPE_NOT_SUPPORTED, invalid));
    }
    if message.task_id.is_some() {
        let remedy = r#"send {"terms": {...}}, {"accept": true} or {"withdraw": true}; no turn was used"#;
        return Err(Invalid::new("message.parts", "words cannot answer for a proposal", remedy).into());
    }
    let words = words.join("\n");
    let kinds = || caller.agent().config.kinds().map(|(kind, _)| kind);
    if let [kind] = kinds().filter(|kind| kind.is_named_in(&words)).collect::<Vec<_>>()[..] {
        return Ok(Proposal::enquiry(kind, &words));
    }
    let remedy = format!("name one of {}, or send an example from the card", listed(kinds()));
    Err(Invalid::new("message.parts", "does not name one kind of proposal", remedy).into())
}
