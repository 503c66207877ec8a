//! Serves A2A's JSON-RPC binding, in versions 1.0 and 0.3.

use a2a::error_code::{CONTENT_TYPE_NOT_SUPPORTED, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR};
use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use postern_api::json_rpc::{JsonRpcRequest, JsonRpcResponse};
use postern_domain::a2a::{Operation, Version, v03};
use postern_domain::base::ids::AgentId;
use postern_http::error::respond;
use postern_http::extract::{ContactKey, PathId, Reads, Sent, Shared};
use postern_http::openapi::{Errors, EventStream, Raw};
use postern_http::request::read_json;
use serde_json::{Value, json};

use crate::call::{Call, with_extensions};
use crate::failure::Failure;
use crate::operations::Answer;
use crate::stream::only_event;

type Answers = Raw<((Json<JsonRpcResponse>, EventStream), Errors<JsonRpcResponse>)>;

pub async fn call_a2a(
    State(app): Shared,
    PathId(agent): PathId<AgentId>,
    _: Reads<(ContactKey, Sent<JsonRpcRequest>)>,
    request: Request,
) -> Answers {
    let (head, body) = request.into_parts();
    // The body is read before the caller is admitted only so that a refusal can carry the request's id, and so that the
    // gates can prefetch what the message needs.
    let request = read_json(body).await;
    let id = request.as_ref().ok().map(|request| &request["id"]).filter(|id| id.is_string() || id.is_number());
    let id = id.cloned().unwrap_or_default();
    let answer = async {
        let is_send =
            |request: &&Value| request["method"] == "SendMessage" || request["method"] == "SendStreamingMessage";
        let sent = request.as_ref().ok().filter(is_send).map(|request| &request["params"]);
        let call = Call::admit(app, agent, &head, sent).await?;
        // Valid JSON is accepted under any `Content-Type`. If a `text/*` body does not parse, its type gets the blame.
        let is_text =
            head.headers.get(CONTENT_TYPE).is_some_and(|media_type| media_type.as_bytes().starts_with(b"text/"));
        let unreadable = if is_text { CONTENT_TYPE_NOT_SUPPORTED } else { PARSE_ERROR };
        let request = request.map_err(|error| Failure::from(error).recoded(INVALID_PARAMS, unreadable))?;
        Box::pin(answer(call, request, id.clone())).await
    };
    Raw::new(match Box::pin(answer).await {
        Ok(response) => with_extensions(&head.headers, response),
        Err(failure) => {
            let (status, body) = failure.for_json_rpc(&id);
            respond(&failure.error, status, body)
        }
    })
}

async fn answer(call: Call, mut request: Value, id: Value) -> Result<Response, Failure> {
    let has_id = request.get("id").is_some_and(|id| id.is_string() || id.is_number() || id.is_null());
    let (true, true, Some(method)) = (request["jsonrpc"] == "2.0", has_id, request["method"].as_str()) else {
        let remedy = r#"send one object with "jsonrpc": "2.0", an "id", a "method" and "params""#;
        return Err(Failure::new(INVALID_REQUEST, "", "this is not a JSON-RPC request", remedy));
    };
    let unknown = || Failure::new(METHOD_NOT_FOUND, "method", "is not an A2A method", "use one such as `SendMessage`");
    let (operation, version) = Operation::named(method).ok_or_else(unknown)?;
    call.check_version(version)?;
    let is_old = version == Version::V03;
    let params = Some(request["params"].take()).filter(|params| !params.is_null()).unwrap_or_else(|| json!({}));
    let params = if is_old { v03::up_params(operation, params) } else { params };

    // The envelope is built by hand, because `json!` would copy the result.
    let envelope =
        |id: &Value, result| Value::from_iter([("jsonrpc", "2.0".into()), ("id", id.clone()), ("result", result)]);
    let answer = match call.perform(operation, version, params).await {
        // A 0.3 client that asked for a stream can read only a stream, so the error is sent as its one event.
        Err(failure) if is_old && operation.streams() && failure.for_json_rpc(&id).0.is_success() => {
            failure.error.log();
            return Ok(only_event(&failure.for_json_rpc(&id).1));
        }
        answer => answer?,
    };
    Ok(match answer {
        Answer::Whole(result) => {
            Json(envelope(&id, if is_old { v03::down_result(operation, result) } else { result })).into_response()
        }
        Answer::Stream(stream) => stream.into_response(move |event| match event {
            Ok((event, is_final)) => envelope(&id, if is_old { v03::down_event(event, is_final) } else { event }),
            Err(failure) => failure.for_json_rpc(&id).1,
        }),
    })
}
