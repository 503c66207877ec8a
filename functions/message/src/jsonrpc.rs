//! The JSON-RPC binding: the envelope, and the one place where errors get their codes.

use std::sync::Arc;

use a2a::{error_code, methods};
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use postern_domain::ids::AgentId;
use postern_domain::invalid::Invalid;
use postern_domain::keys::Scope;
use postern_domain::text::excerpt;
use postern_service::gates::Caller;
use postern_service::http::{PathId, credential, read_json};
use postern_service::{Error, Service};
use serde_json::{Value, json};

use crate::operations::{self, Failure};
use crate::protojson;

/// JSON-RPC leaves this code to the server, and A2A has none for the gates' refusals.
const REFUSED: i32 = -32000;

pub async fn serve(
    State(service): State<Arc<Service>>,
    PathId(agent): PathId<AgentId>,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Response {
    // Read before the gates only so that a refusal can carry the request's id.
    let request = read_json(body).await;
    let id = request.as_ref().ok().map(|request| &request["id"]).filter(|id| id.is_string() || id.is_number());
    let id = id.cloned().unwrap_or_default();
    let result = async {
        let agent = agent.ok_or(Error::NoAgent)?;
        let caller = service.admit(Some(&agent), credential(&headers).as_ref(), &[Scope::A2a]).await?;
        let request = request.map_err(|error| match error {
            Error::Invalid(invalid) => Failure::Protocol(error_code::PARSE_ERROR, invalid),
            other => other.into(),
        })?;
        check_version(&uri, &headers)?;
        Box::pin(call(&service, &caller, request)).await
    };
    match result.await {
        Ok(result) => Json(json!({"jsonrpc": "2.0", "id": id, "result": result})).into_response(),
        Err(failure) => refuse(&id, failure),
    }
}

/// With no version the method's name decides, since 0.3 and 1.0 share none.
fn check_version(uri: &Uri, headers: &HeaderMap) -> Result<(), Failure> {
    let in_query = || uri.query()?.split('&').find_map(|pair| pair.strip_prefix("A2A-Version="));
    let version = headers.get("a2a-version").and_then(|version| version.to_str().ok()).or_else(in_query);
    match version.map(str::trim) {
        None | Some("" | "1.0") => Ok(()),
        Some(version) if version.starts_with("1.0.") => Ok(()),
        Some(other) => Err(unsupported_version(&excerpt(other, 20))),
    }
}

fn unsupported_version(version: &str) -> Failure {
    let invalid = Invalid::new("", format!("A2A {version} is not served"), "use 1.0");
    Failure::Protocol(error_code::VERSION_NOT_SUPPORTED, invalid)
}

async fn call(service: &Service, caller: &Caller, mut request: Value) -> Result<Value, Failure> {
    let refusal =
        |code, field: &str, problem: &str, remedy: &str| Failure::Protocol(code, Invalid::new(field, problem, remedy));
    let has_id = request.get("id").is_some_and(|id| id.is_string() || id.is_number() || id.is_null());
    let (true, true, Some(method)) =
        (request["jsonrpc"] == "2.0", has_id, request["method"].as_str().map(str::to_owned))
    else {
        let remedy = r#"send one object with "jsonrpc": "2.0", an "id", a "method" and "params""#;
        return Err(refusal(error_code::INVALID_REQUEST, "", "this is not a JSON-RPC request", remedy));
    };
    let params = request["params"].take();
    let served = "use `SendMessage` or `GetTask`";
    match method.as_str() {
        methods::SEND_MESSAGE => {
            Ok(json!({"task": operations::send_message(service, caller, protojson::send_message(params)?).await?}))
        }
        methods::GET_TASK => Ok(json!(operations::get_task(service, caller, protojson::get_task(params)?).await?)),
        other if methods::is_valid(other) && other.contains("PushNotification") => Err(refusal(
            error_code::PUSH_NOTIFICATION_NOT_SUPPORTED,
            "method",
            "push is not served",
            "poll with `GetTask`",
        )),
        other if methods::is_valid(other) => {
            Err(refusal(error_code::UNSUPPORTED_OPERATION, "method", "is not served", served))
        }
        "message/send" | "message/stream" | "tasks/get" | "tasks/cancel" => Err(unsupported_version("0.3")),
        _ => Err(refusal(error_code::METHOD_NOT_FOUND, "method", "is not an A2A method", served)),
    }
}

/// What the protocol itself defines travels in a 200. The gates' refusals keep their HTTP status.
fn refuse(id: &Value, failure: Failure) -> Response {
    let (code, error) = match failure {
        Failure::Protocol(code, invalid) => (code, Error::Invalid(invalid)),
        Failure::Service(error) => match error {
            Error::Invalid(_) => (error_code::INVALID_PARAMS, error),
            Error::NoSession => (error_code::TASK_NOT_FOUND, error),
            Error::Conflict(_) => (error_code::UNSUPPORTED_OPERATION, error),
            Error::Unavailable(_) => (error_code::INTERNAL_ERROR, error),
            _ => (REFUSED, error),
        },
    };
    let (status, own_reason) = error.status_and_code();
    let (status, reason, domain) = match code {
        REFUSED | error_code::INTERNAL_ERROR => (status, own_reason, "postern"),
        _ => (StatusCode::OK, a2a::error_reason(code), "a2a-protocol.org"),
    };
    let mut details =
        vec![json!({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": domain})];
    if let Error::Invalid(invalid) = &error
        && !invalid.field.is_empty()
    {
        let violation = json!({"field": invalid.field, "description": invalid.problem});
        details.push(json!({"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [violation]}));
    }
    let body = json!({"code": code, "message": error.to_string(), "data": details});
    error.respond(status, json!({"jsonrpc": "2.0", "id": id, "error": body}))
}
