//! Performs the eleven A2A operations, in the same way for both bindings and both versions.

use a2a::error_code::{CONTENT_TYPE_NOT_SUPPORTED, TASK_NOT_CANCELABLE, UNSUPPORTED_OPERATION};
use a2a::{
    DeleteTaskPushNotificationConfigRequest, GetTaskRequest, ListTaskPushNotificationConfigsRequest, ListTasksRequest,
    Message, PartContent, SendMessageRequest, TaskPushNotificationConfig, TaskState,
};
use postern_domain::a2a::{Operation, Version, is_settled, protojson};
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::text::{excerpt, listed};
use postern_domain::request::{RelayOptions, is_file_for_a_task};
use postern_domain::session::task;
use postern_platform::store::TaskFilter;
use postern_service::Error;
use postern_service::a2a::messages::{self, MessageId, Options};
use postern_service::a2a::streams::StreamPermit;
use postern_service::a2a::task_lists::{self, TaskPage};
use postern_service::a2a::{discovery, follow, push_configs};
use postern_service::session::snapshot::Snapshot;
use postern_service::session::tasks::{self, View};
use postern_service::session::{self};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::Call;
use crate::failure::Failure;
use crate::stream::Stream;

const USUAL_PAGE: u8 = 50;
const LARGEST_PAGE: u8 = 100;

pub enum Answer {
    Whole(Value),
    Stream(Box<Stream>),
}

/// Names one push config of a task. `id` is optional because 0.3 lets a client leave it out for a task's only config.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WantedConfig {
    task_id: String,
    id: Option<String>,
}

impl Call {
    pub async fn perform(&self, operation: Operation, version: Version, params: Value) -> Result<Answer, Failure> {
        self.check_tenant(&params["tenant"])?;
        let Self { app, caller, .. } = self;
        Ok(Answer::Whole(match operation {
            Operation::SendMessage => Box::pin(self.send(protojson::send_message(params)?, version)).await?,
            Operation::SendStreamingMessage => {
                return Box::pin(self.stream(protojson::send_message(params)?, version)).await;
            }
            Operation::SubscribeToTask => return Box::pin(self.subscribe(protojson::read(params)?)).await,
            Operation::GetTask => {
                let GetTaskRequest { id, history_length, .. } = protojson::read(params)?;
                let view = view("historyLength", history_length)?;
                json!(self.task(&session::latest(app, caller, &session_id(&id)?).await?, view).await?)
            }
            Operation::ListTasks => Box::pin(self.list(protojson::read(params)?)).await?,
            Operation::CancelTask => {
                let id = session_id(&protojson::read::<GetTaskRequest>(params)?.id)?;
                let canceled = tasks::cancel(app, caller, &id).await;
                let snapshot = canceled
                    .map_err(|error| Failure::from(error).recoded(UNSUPPORTED_OPERATION, TASK_NOT_CANCELABLE))?;
                json!(tasks::render(app, &snapshot, View::WHOLE).await?)
            }
            Operation::CreateTaskPushNotificationConfig => {
                Box::pin(self.create_config(protojson::read(params)?, version)).await?
            }
            Operation::GetTaskPushNotificationConfig => {
                Box::pin(self.get_config(protojson::read(params)?, version)).await?
            }
            Operation::ListTaskPushNotificationConfigs => Box::pin(self.list_configs(protojson::read(params)?)).await?,
            Operation::DeleteTaskPushNotificationConfig => {
                let DeleteTaskPushNotificationConfigRequest { task_id, id, .. } = protojson::read(params)?;
                push_configs::delete(app, caller, &session_id(&task_id)?, &id).await?;
                json!({})
            }
            Operation::GetExtendedAgentCard => json!(Box::pin(discovery::extended_card(app, caller)).await?),
        }))
    }

    /// Refuses a `tenant` that is not this agent. Cards declare no tenant, because the URL already names the agent.
    fn check_tenant(&self, tenant: &Value) -> Result<(), Invalid> {
        if tenant.is_null()
            || tenant == ""
            || tenant.as_str().is_some_and(|tenant| tenant.parse().as_ref() == Ok(&self.agent))
        {
            return Ok(());
        }
        Err(Invalid::new("tenant", "is not this agent", format!("leave it out, or use `{}`", self.agent)))
    }

    /// Commits the message as a turn. Returns the session's snapshot, how much of the task the client wants to see, and
    /// whether to return at once instead of waiting for the answer.
    async fn take(
        &self,
        request: SendMessageRequest,
        version: Version,
        may_defer: bool,
    ) -> Result<(Snapshot, View, bool), Failure> {
        let SendMessageRequest { message, configuration, metadata, .. } = request;
        let wanted = configuration.as_ref();
        let view = view("configuration.historyLength", wanted.and_then(|wanted| wanted.history_length))?;
        check_media_types(&self.caller.agent().config, &message)?;
        let push_config = match wanted.and_then(|wanted| wanted.task_push_notification_config.as_ref()) {
            Some(config) => Some(push_configs::seal(&self.app, &self.caller, config, version).await.map_err(
                |error| match error {
                    Error::Invalid(fault) => fault.under("configuration.taskPushNotificationConfig").into(),
                    other => other,
                },
            )?),
            None => None,
        };
        let options = Options {
            answers_step: None,
            message_id: MessageId::Callers,
            is_deferred: may_defer && wanted.is_some_and(|wanted| wanted.return_immediately == Some(true)),
            relay_options: RelayOptions {
                output_modes: wanted.and_then(|wanted| wanted.accepted_output_modes.clone()),
                extensions: self.extensions.clone(),
                metadata,
            },
            push_config,
        };
        let snapshot = Box::pin(messages::send(&self.app, &self.caller, message, &options)).await?;
        // A replayed message gets its first answer, but may bring a push config that the first did not, so store that.
        if let Some(push_config) =
            options.push_config.filter(|push_config| snapshot.session.push_config(&push_config.id).is_none())
        {
            push_configs::set(&self.app, &self.caller, &snapshot.session.id, &push_config).await?;
        }
        Ok((snapshot, view, options.is_deferred))
    }

    async fn send(&self, request: SendMessageRequest, version: Version) -> Result<Value, Failure> {
        let (mut snapshot, view, is_deferred) = self.take(request, version, true).await?;
        if !is_deferred && !is_settled(&snapshot.status.state()) {
            snapshot = follow::follow(&self.app, &snapshot, self.deadline).helping().settled().await?;
        }
        Ok(match task::direct_message(&snapshot.session, &snapshot.status) {
            Some(message) => json!({"message": message}),
            None => json!({"task": self.task(&snapshot, view).await?}),
        })
    }

    async fn stream(&self, request: SendMessageRequest, version: Version) -> Result<Answer, Failure> {
        // The permit comes first, so that a message whose stream is refused is not taken either.
        let mut permit = StreamPermit::for_turn(&self.app, &self.caller, self.deadline).await?;
        let opening = async {
            let (snapshot, view, _) = self.take(request, version, false).await?;
            let follower = follow::follow(&self.app, &snapshot, self.deadline);
            let (turn, is_working) = (snapshot.step.clone(), !is_settled(&snapshot.status.state()));
            let submitted = tasks::render(&self.app, &snapshot.before_the_answer(), view).await?;
            let controls = self.controls().await?;
            // Nothing may fail once the job is spawned: Lambda would freeze it along with the error's response.
            Ok((if is_working { follower.helping() } else { follower }, submitted, turn, controls))
        };
        match Box::pin(opening).await {
            Ok((follower, submitted, turn, controls)) => Ok(Answer::Stream(Box::new(
                Stream::of_turn(follower.streaming(permit), submitted, turn, self.deadline).with(controls),
            ))),
            Err(failure) => {
                permit.release().await;
                Err(failure)
            }
        }
    }

    async fn subscribe(&self, request: GetTaskRequest) -> Result<Answer, Failure> {
        let snapshot = session::latest(&self.app, &self.caller, &session_id(&request.id)?).await?;
        if snapshot.session.has_ended() {
            return Err(Error::Conflict("this task has ended; read it with `GetTask`".to_owned()).into());
        }
        let (task, controls) = (self.task(&snapshot, View::WHOLE).await?, self.controls().await?);
        let permit = StreamPermit::counted(&self.app, &self.caller, self.deadline).await?;
        let follower = follow::follow(&self.app, &snapshot, self.deadline).streaming(permit);
        Ok(Answer::Stream(Box::new(Stream::subscription(follower, task, self.deadline).with(controls))))
    }

    async fn list(&self, request: ListTasksRequest) -> Result<Value, Failure> {
        let size = page_size(request.page_size)?;
        let history = view("historyLength", request.history_length.or(Some(0)))?.history;
        let view = View { history, artifacts: request.include_artifacts == Some(true) };
        let since = request.status_timestamp_after.map(|time| std::time::SystemTime::from(time).try_into());
        let filter = TaskFilter {
            context: request.context_id,
            state: request.status.filter(|state| *state != TaskState::Unspecified),
            since: since
                .transpose()
                .map_err(|_| Invalid::new("statusTimestampAfter", "is out of range", "give a real time"))?,
        };
        let TaskPage { mut tasks, next, total } =
            task_lists::list(&self.app, &self.caller, &filter, size, request.page_token.as_deref(), view).await?;
        for task in tasks.iter_mut().filter(|_| view.artifacts) {
            task.artifacts.get_or_insert_default();
        }
        Ok(json!({"tasks": tasks, "nextPageToken": next.unwrap_or_default(), "pageSize": size, "totalSize": total}))
    }

    async fn create_config(&self, config: TaskPushNotificationConfig, version: Version) -> Result<Value, Failure> {
        if config.task_id.is_empty() {
            return Err(Invalid::new("taskId", "is missing", "add it").into());
        }
        let id = session_id(&config.task_id)?;
        let push_config = push_configs::seal(&self.app, &self.caller, &config, version).await?;
        let session = push_configs::set(&self.app, &self.caller, &id, &push_config).await?;
        Ok(json!(push_configs::show(&self.app, &session, &push_config).await?))
    }

    async fn get_config(&self, WantedConfig { task_id, id }: WantedConfig, version: Version) -> Result<Value, Failure> {
        let session = session::get(&self.app, &self.caller, &session_id(&task_id)?).await?;
        let push_config = match id {
            Some(id) => session.push_config(&id),
            None if version == Version::V03 => session.push_configs.first(),
            None => return Err(Invalid::new("id", "is missing", "add it").into()),
        };
        let push_config = push_config.ok_or_else(|| Error::NotFound("this task has no such push config".to_owned()))?;
        Ok(json!(push_configs::show(&self.app, &session, push_config).await?))
    }

    async fn list_configs(&self, request: ListTaskPushNotificationConfigsRequest) -> Result<Value, Failure> {
        let size = page_size(request.page_size.filter(|size| *size != 0))?;
        let session = session::get(&self.app, &self.caller, &session_id(&request.task_id)?).await?;
        let mut push_configs: Vec<_> = session
            .push_configs
            .iter()
            .filter(|push_config| Some(&push_config.id) >= request.page_token.as_ref())
            .collect();
        push_configs.sort_by_key(|push_config| &push_config.id);
        let configs = push_configs
            .iter()
            .take(size.into())
            .map(|push_config| push_configs::show(&self.app, &session, push_config));
        let configs = futures::future::try_join_all(configs).await?;
        Ok(
            json!({"configs": configs, "nextPageToken": push_configs.get(usize::from(size)).map_or("", |push_config| &push_config.id)}),
        )
    }
}

fn session_id(task_id: &str) -> Result<SessionId, Error> {
    task_id.parse().map_err(|_| Error::NoSession)
}

fn view(field: &str, history_length: Option<i32>) -> Result<View, Invalid> {
    let history = history_length.map(usize::try_from).transpose();
    Ok(View { history: history.map_err(|_| Invalid::new(field, "is negative", "give 0 or more"))?, ..View::WHOLE })
}

fn page_size(wanted: Option<i32>) -> Result<u8, Invalid> {
    let size =
        wanted.map_or(Some(USUAL_PAGE), |size| size.try_into().ok()).filter(|size| (1..=LARGEST_PAGE).contains(size));
    size.ok_or_else(|| Invalid::new("pageSize", "is out of range", format!("give 1 to {LARGEST_PAGE}")))
}

/// Refuses a message whose parts the agent cannot take. With no backend, a file goes only to a tool, so a new task
/// cannot begin with files alone.
fn check_media_types(config: &AgentConfig, message: &Message) -> Result<(), Failure> {
    let refusal = |field: &str, problem: String| {
        Failure::new(CONTENT_TYPE_NOT_SUPPORTED, field, problem, format!("send {}", listed(config.input_modes())))
    };
    if config.backend().is_none() {
        let has_only_files =
            message.parts.iter().all(|part| matches!(part.content, PartContent::Raw(_) | PartContent::Url(_)));
        return if has_only_files && !is_file_for_a_task(message) {
            Err(refusal("message.parts", "has only files".to_owned()))
        } else {
            Ok(())
        };
    }
    for (index, part) in message.parts.iter().enumerate() {
        let media_type = part.media_type.as_deref().unwrap_or(match part.content {
            PartContent::Text(_) => "text/plain",
            PartContent::Data(_) => "application/json",
            PartContent::Raw(_) | PartContent::Url(_) => "application/octet-stream",
        });
        if !config.takes(media_type) {
            return Err(refusal(
                &format!("message.parts.{index}"),
                format!("is `{}`, which this agent does not take", excerpt(media_type, 100)),
            ));
        }
    }
    Ok(())
}
