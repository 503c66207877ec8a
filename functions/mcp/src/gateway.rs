//! The MCP server for one request: it lists the caller's tools, runs one, and follows a task.

use a2a::TaskState;
use postern_domain::access::Scope;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::request::{RequestReply, WaitingFor};
use postern_domain::tools::Arguments;
use postern_service::Error;
use postern_service::a2a::discovery;
use postern_service::request::writes;
use postern_service::session::snapshot::Snapshot;
use postern_service::session::{self, tasks};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelTaskParams, CreateTaskResult, DetailedTask,
    GetTaskParams, GetTaskResult, Implementation, InputRequests, InputRequiredResult, InputResponses, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, TaskPayload, UpdateTaskParams,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::Calls;
use crate::{elicitation, results, tools};

type Context = RequestContext<RoleServer>;

#[derive(Clone)]
pub struct Gateway(pub Calls);

/// What the client can do. Before 2026-07-28 it says so only at `initialize`, which no later request remembers.
#[derive(Clone, Copy, Default)]
struct Abilities {
    forms: bool,
    tasks: bool,
}

impl Abilities {
    fn of(context: &Context) -> Self {
        let is_current = |version: ProtocolVersion| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str();
        let declared = context.client_capabilities().filter(|_| context.protocol_version().is_some_and(is_current));
        declared.map_or_else(Self::default, |declared| Self {
            tasks: declared.supports_tasks(),
            forms: declared.elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()),
        })
    }
}

/// What a typed call needs next.
enum Next {
    Form(InputRequests),
    /// The owner, the worker or the backend must act.
    Wait,
    /// The task has ended, or the client's model must carry it on.
    Nothing,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    query: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    skill: String,
    arguments: Option<Arguments>,
}

impl Gateway {
    /// Carries a call on with the answers to its form.
    async fn resume(&self, state: &str, answers: &InputResponses, can: Abilities) -> Result<CallToolResponse, Error> {
        let task = elicitation::task_in(state).ok_or(Error::NoSession)?;
        let (snapshot, is_put_off) = Box::pin(elicitation::take_answer(&self.0, &task, answers)).await?;
        self.respond(&snapshot, if is_put_off { Abilities::default() } else { can }).await
    }

    /// Runs a tool. Returns `None` if the caller has none of that name.
    async fn call(&self, request: CallToolRequestParams, can: Abilities) -> Result<Option<CallToolResponse>, Error> {
        let calls @ Calls { app, caller, .. } = &self.0;
        let (name, arguments) = (request.name.as_ref(), request.arguments.unwrap_or_default());
        if tools::GENERAL.contains(&name) {
            let input = Value::from(arguments);
            let snapshot = if name == "confirm" {
                Box::pin(calls.confirm(&input)).await?
            } else {
                calls.say(&input, name == "answer").await?
            };
            return Ok(Some(results::of_task(&snapshot, tasks::in_words(app, &snapshot).await?).into()));
        }
        caller.require(&[Scope::Mcp])?;
        let config = &caller.agent().config;
        if let Some(kind) = tools::kind_named(config, name) {
            return self.respond(&calls.propose(kind, arguments).await?, can).await.map(Some);
        }
        let offer = discovery::offer(app, caller).await?;
        let (skill, arguments) = match name {
            "search_skills" => {
                let Search { query } = json::read(&arguments.into())?;
                return Ok(Some(CallToolResult::structured(tools::search(&offer, &query)).into()));
            }
            "run_skill" => {
                let Run { skill, arguments } = json::read(&arguments.into())?;
                let unknown = || Invalid::new("skill", "is not one of yours", "use one from `search_skills`");
                (Some(tools::skill_named(config, &offer, &skill).ok_or_else(unknown)?), arguments.unwrap_or_default())
            }
            _ => (offer.tools().find(|skill| tools::name_of(config, skill) == name), arguments),
        };
        let Some(skill) = skill else { return Ok(None) };
        let arguments = skill.with_own_names(arguments);
        let is_unfit = !skill.check(&mut arguments.clone()).is_empty();
        let mut response = self.respond(&calls.run(skill, arguments).await?, can).await?;
        if let (CallToolResponse::Complete(result), true) = (&mut response, is_unfit) {
            result.is_error = Some(true);
        }
        Ok(Some(response))
    }

    async fn next(&self, snapshot: &Snapshot, can: Abilities) -> Result<(RequestReply, Next), Error> {
        let reply = Box::pin(tasks::in_words(&self.0.app, snapshot)).await?;
        let is_theirs = match &reply.write {
            Some(write) => writes::may_confirm(&self.0.app, &self.0.caller, write).await?,
            None => reply.waiting_for == Some(WaitingFor::Caller),
        };
        let form = if can.forms && is_theirs { elicitation::form(&self.0, snapshot, &reply).await? } else { None };
        let waits = can.tasks && !is_theirs && !reply.state.is_terminal();
        Ok((reply, form.map_or(if waits { Next::Wait } else { Next::Nothing }, Next::Form)))
    }

    async fn respond(&self, snapshot: &Snapshot, can: Abilities) -> Result<CallToolResponse, Error> {
        Ok(match self.next(snapshot, can).await? {
            (_, Next::Form(form)) => InputRequiredResult::new(Some(form), Some(elicitation::state(snapshot))).into(),
            (reply, Next::Wait) => CreateTaskResult::new(results::handle(snapshot, &reply)).into(),
            (reply, Next::Nothing) => results::of_skill(snapshot, reply).into(),
        })
    }

    async fn look(&self, task: &str, can: Abilities) -> Result<GetTaskResult, Error> {
        self.0.caller.require(&[Scope::Mcp])?;
        let snapshot = session::latest(&self.0.app, &self.0.caller, &task_id(task)?).await?;
        let (reply, next) = self.next(&snapshot, Abilities { tasks: true, ..can }).await?;
        let handle = results::handle(&snapshot, &reply);
        let payload = match next {
            Next::Form(input_requests) => TaskPayload::InputRequired { input_requests },
            Next::Wait => TaskPayload::Working,
            Next::Nothing if reply.state == TaskState::Canceled => TaskPayload::Cancelled,
            Next::Nothing => {
                TaskPayload::Completed { result: json::read(&json!(results::of_skill(&snapshot, reply)))? }
            }
        };
        Ok(GetTaskResult::new(DetailedTask::new(handle, payload)))
    }
}

fn task_id(text: &str) -> Result<SessionId, Error> {
    text.parse().map_err(|_| Error::NoSession)
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn protocol_error(error: Error) -> ErrorData {
    error.log();
    let make =
        if matches!(error, Error::Unavailable(_)) { ErrorData::internal_error } else { ErrorData::invalid_params };
    make(error.to_string(), Some(json!({"code": error.code()})))
}

impl ServerHandler for Gateway {
    fn get_info(&self) -> ServerConfig {
        let config = &self.0.caller.agent().config;
        let about = [config.name.trim(), config.description.trim()].join(". ");
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tasks().build())
            .with_server_info(Implementation::new("postern", env!("CARGO_PKG_VERSION")))
            .with_instructions(about.trim_end())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let Calls { app, caller, .. } = &self.0;
        let offer = discovery::offer(app, caller).await.map_err(protocol_error)?;
        let mut listed = tools::list(&caller.agent().config, &offer, caller.tier());
        if caller.require(&[Scope::Mcp]).is_err() {
            listed.retain(|tool| tools::GENERAL.contains(&tool.name.as_ref()));
        }
        Ok(ListToolsResult::with_all_items(listed))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let can = Abilities::of(&context);
        if let Some(state) = &request.request_state {
            return match Box::pin(self.resume(state, &request.input_responses.unwrap_or_default(), can)).await {
                Err(error @ Error::NoSession) => Err(protocol_error(error)),
                resumed => Ok(resumed.unwrap_or_else(|error| results::of_error(&error).into())),
            };
        }
        let called = Box::pin(self.call(request, can)).await;
        let unknown = || ErrorData::invalid_params("no such tool; use one from `tools/list`", None);
        called.unwrap_or_else(|error| Some(results::of_error(&error).into())).ok_or_else(unknown)
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Result<GetTaskResult, ErrorData> {
        Box::pin(self.look(&request.task_id, Abilities::of(&context))).await.map_err(protocol_error)
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> Result<(), ErrorData> {
        let task = task_id(&request.task_id).map_err(protocol_error)?;
        Box::pin(elicitation::take_answer(&self.0, &task, &request.input_responses))
            .await
            .map(drop)
            .map_err(protocol_error)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Result<(), ErrorData> {
        let Calls { app, caller, .. } = &self.0;
        let canceled = async {
            caller.require(&[Scope::Mcp])?;
            tasks::cancel(app, caller, &task_id(&request.task_id)?).await
        };
        match Box::pin(canceled).await {
            // The extension only asks for a cancellation. `tasks/get` tells whether it came too late.
            Ok(_) | Err(Error::Conflict(_)) => Ok(()),
            Err(error) => Err(protocol_error(error)),
        }
    }
}
