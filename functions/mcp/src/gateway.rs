//! The MCP server that defines and runs the three tools: `ask`, `answer` and `confirm`.

use std::sync::Arc;

use a2a::Part;
use postern_domain::access::Scope;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::base::json;
use postern_domain::tools::Arguments;
use postern_http::error::body_of;
use postern_platform::runtime::deadline::Deadline;
use postern_service::a2a::follow;
use postern_service::access::gates::Caller;
use postern_service::request::writes;
use postern_service::session::incoming::user_message;
use postern_service::session::snapshot::Snapshot;
use postern_service::session::{self, tasks};
use postern_service::{App, Error};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Gateway {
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

fn tools() -> Vec<Tool> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let tool = |name, description, properties: Value, required: &[&str]| {
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        Tool::new(name, description, schema.as_object().cloned().unwrap_or_default())
    };
    let task = text("The `taskId` of an earlier result.");
    let ask = json!({
        "message": text("The request, in words."),
        "skill": text("A skill's id, in place of words."),
        "arguments": {"type": "object", "description": "The skill's arguments."},
        "requestId": text("Makes a retry safe: the same id and input get the first result again."),
    });
    let mut answer = ask.clone();
    answer["taskId"] = task.clone();
    vec![
        tool(
            "ask",
            "Starts a task. The result is an answer, a question back, or a write that a person must confirm.",
            ask,
            &[],
        ),
        tool(
            "answer",
            "Answers a task's question. With only `taskId`, reads how the task stands. It never confirms.",
            answer,
            &["taskId"],
        ),
        tool(
            "confirm",
            "Runs a task's write. Call it only after the person has seen the skill and its arguments, and has said yes.",
            json!({"taskId": task, "confirmation": text("The `confirmation` of the result that asked for it.")}),
            &["taskId", "confirmation"],
        ),
    ]
}

impl Gateway {
    async fn say(&self, input: &Value, is_answer: bool) -> Result<Snapshot, Error> {
        self.caller.require(&[Scope::Mcp])?;
        let Said { task_id, message, skill, arguments, request_id } = json::read(input)?;
        if task_id.is_some() != is_answer {
            let remedy = "`answer` takes one, and `ask` does not";
            return Err(
                Invalid::new("taskId", if is_answer { "is missing" } else { "is not for `ask`" }, remedy).into()
            );
        }
        request_id.as_deref().map_or(Ok(()), |id| filled(256, "requestId", id))?;
        let call = (skill.is_some() || arguments.is_some())
            .then(|| Part::data(json!({"skill": skill, "arguments": arguments})));
        let parts: Vec<_> = message.map(Part::text).into_iter().chain(call).collect();
        match task_id {
            Some(task) if parts.is_empty() => session::latest(&self.app, &self.caller, &task).await,
            task => {
                let has_request_id = request_id.is_some();
                let message = user_message(request_id, task.map(|task| task.to_string()), parts);
                follow::send_and_wait(&self.app, &self.caller, message, has_request_id, self.deadline).await
            }
        }
    }

    async fn confirm(&self, input: &Value) -> Result<Snapshot, Error> {
        let Confirmed { task_id, confirmation } = json::read(input)?;
        writes::relay_confirmation(&self.app, &self.caller, &task_id, confirmation).await
    }
}

impl ServerHandler for Gateway {
    fn get_info(&self) -> ServerConfig {
        let config = &self.caller.agent().config;
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("postern", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{}. {}", config.name, config.description))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let input = Value::from(request.arguments.unwrap_or_default());
        let snapshot = match request.name.as_ref() {
            "ask" => Box::pin(self.say(&input, false)).await,
            "answer" => Box::pin(self.say(&input, true)).await,
            "confirm" => Box::pin(self.confirm(&input)).await,
            _ => return Err(ErrorData::invalid_params("no such tool; use `ask`, `answer` or `confirm`", None)),
        };
        let reply = async {
            let snapshot = snapshot?;
            Ok::<_, Error>((tasks::in_words(&self.app, &snapshot).await?, snapshot.session))
        };
        Ok(match Box::pin(reply).await {
            Ok((mut reply, session)) => {
                let write = reply.write.take();
                let mut result = json!(reply);
                result["taskId"] = json!(session.id);
                if let Some(write) = write {
                    (result["confirmation"], result["expiresAt"]) =
                        (json!(write.confirmation), json!(write.expires_at));
                }
                CallToolResult::structured(result)
            }
            Err(error) => {
                error.log();
                CallToolResult::structured_error(body_of(&error))
            }
        }
        .into())
    }
}
