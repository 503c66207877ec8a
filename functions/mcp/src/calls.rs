//! Turns a tool's input into a turn of a task.

use std::sync::Arc;

use a2a::Part;
use postern_domain::access::Scope;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::base::json;
use postern_domain::represent::{self, Kind};
use postern_domain::tools::{Arguments, Tool, has_portable_ending};
use postern_platform::runtime::deadline::Deadline;
use postern_service::a2a::messages::{MessageId, Options};
use postern_service::a2a::{discovery, follow};
use postern_service::access::gates::Caller;
use postern_service::request::writes;
use postern_service::session;
use postern_service::session::incoming::user_message;
use postern_service::session::snapshot::Snapshot;
use postern_service::{App, Error};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tools;

#[derive(Clone)]
pub struct Calls {
    pub app: Arc<App>,
    pub caller: Arc<Caller>,
    pub deadline: Deadline,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Said {
    task_id: Option<SessionId>,
    message: Option<String>,
    skill: Option<String>,
    arguments: Option<Arguments>,
    request_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Confirmed {
    task_id: SessionId,
    confirmation: Digest,
}

impl Calls {
    pub async fn send(
        &self,
        request_id: Option<String>,
        task: Option<SessionId>,
        parts: Vec<Part>,
    ) -> Result<Snapshot, Error> {
        self.caller.require(&[Scope::Mcp])?;
        let message_id = if request_id.is_some() { MessageId::Callers } else { MessageId::Random };
        let options = Options { message_id, ..Options::default() };
        let message = user_message(request_id, task.map(|task| task.to_string()), parts);
        Box::pin(follow::send_and_wait(&self.app, &self.caller, message, &options, self.deadline)).await
    }

    pub async fn run(&self, skill: &Tool, arguments: Arguments) -> Result<Snapshot, Error> {
        self.send(None, None, vec![Part::data(json!({"skill": skill.id, "arguments": arguments}))]).await
    }

    pub async fn propose(&self, kind: Kind, mut proposal: Arguments) -> Result<Snapshot, Error> {
        proposal.insert("kind".to_owned(), json!(kind));
        self.send(None, None, vec![Part::data(json!({"skill": represent::SKILL, "arguments": proposal}))]).await
    }

    pub async fn say(&self, input: &Value, is_answer: bool) -> Result<Snapshot, Error> {
        self.caller.require(&[Scope::Mcp])?;
        let Said { task_id, message, skill, arguments, request_id } = json::read(input)?;
        if task_id.is_some() != is_answer {
            let remedy = "`answer` takes one, and `ask` does not";
            return Err(
                Invalid::new("taskId", if is_answer { "is missing" } else { "is not for `ask`" }, remedy).into()
            );
        }
        request_id.as_deref().map_or(Ok(()), |id| filled(256, "requestId", id))?;
        let (skill, arguments) = Box::pin(self.with_own_names(task_id.as_ref(), skill, arguments)).await?;
        let call = (skill.is_some() || arguments.is_some())
            .then(|| Part::data(json!({"skill": skill, "arguments": arguments})));
        let parts: Vec<_> = message.map(Part::text).into_iter().chain(call).collect();
        match task_id {
            Some(task) if parts.is_empty() => session::latest(&self.app, &self.caller, &task).await,
            task => self.send(request_id, task, parts).await,
        }
    }

    /// A model knows a skill and its arguments by the names under which they are listed.
    async fn with_own_names(
        &self,
        task: Option<&SessionId>,
        skill: Option<String>,
        arguments: Option<Arguments>,
    ) -> Result<(Option<String>, Option<Arguments>), Error> {
        let Self { app, caller, .. } = self;
        if !skill.iter().chain(arguments.iter().flat_map(Arguments::keys)).any(|name| has_portable_ending(name)) {
            return Ok((skill, arguments));
        }
        let asked_about = match task.filter(|_| skill.is_none()) {
            Some(task) => session::latest(app, caller, task).await?.status.as_task().decision.and_then(|it| it.skill),
            None => None,
        };
        let offer = discovery::offer(app, caller).await?;
        let name = skill.as_ref().or(asked_about.as_ref());
        Ok(match name.and_then(|name| tools::skill_named(&caller.agent().config, &offer, name)) {
            Some(own) => (skill.map(|_| own.id.clone()), arguments.map(|arguments| own.with_own_names(arguments))),
            None => (skill, arguments),
        })
    }

    pub async fn confirm(&self, input: &Value) -> Result<Snapshot, Error> {
        let Confirmed { task_id, confirmation } = json::read(input)?;
        writes::relay_confirmation(&self.app, &self.caller, &task_id, confirmation).await
    }
}
