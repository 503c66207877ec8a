//! The A2A operations, apart from any binding.

use a2a::{GetTaskRequest, PartContent, SendMessageRequest, Task, error_code};
use postern_domain::ids::SessionId;
use postern_domain::invalid::Invalid;
use postern_service::gates::Caller;
use postern_service::{Error, Service};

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
    if message.parts.iter().all(|part| matches!(part.content, PartContent::Raw(_) | PartContent::Url(_))) {
        let invalid = Invalid::new("message.parts", "has only files", "send text or a data part");
        return Err(Failure::Protocol(error_code::CONTENT_TYPE_NOT_SUPPORTED, invalid));
    }
    let moment = Box::pin(service.send(caller, message)).await?;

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

/// Each step but a deferral gives a message. `historyLength` is a maximum, so a deferral may leave it short.
fn first_wanted(last: u64, history: Option<u32>) -> u64 {
    history.map_or(1, |length| last.saturating_sub(u64::from(length).saturating_sub(1)).max(1))
}
