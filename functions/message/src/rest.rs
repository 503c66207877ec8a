//! Serves A2A's HTTP+JSON binding, in versions 1.0 and 0.3.

use std::sync::Arc;

use a2a::error_code::METHOD_NOT_FOUND;
use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use postern_domain::a2a::Version;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_http::error::respond;
use postern_http::extract::{PathId, Shared};
use postern_http::request::{query, read_bytes};
use postern_service::App;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::call::{Call, with_extensions};
use crate::failure::Failure;
use crate::operations::Answer;
use crate::rest_routes::{Route, route};
use crate::rest_v03;

const MEDIA_TYPE: &str = "application/a2a+json";

#[derive(Deserialize)]
pub struct Addressed {
    agent: AgentId,
}

pub async fn serve(State(app): Shared, PathId(to): PathId<Addressed>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let mut response = match Box::pin(answer(app, to.map(|to| to.agent), &head, body)).await {
        Ok(response) => with_extensions(&head.headers, response),
        Err(failure) => {
            let (status, body) = failure.for_rest();
            respond(&failure.error, status, body)
        }
    };
    // Answer as `application/a2a+json` only if the client named that type. Older clients expect `application/json`.
    let names_it = |name| {
        head.headers.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(MEDIA_TYPE))
    };
    if let Some(sent) = response.headers_mut().get_mut(CONTENT_TYPE).filter(|sent| *sent == "application/json")
        && (names_it(ACCEPT) || names_it(CONTENT_TYPE))
    {
        *sent = HeaderValue::from_static(MEDIA_TYPE);
    }
    response
}

async fn answer(app: Arc<App>, agent: Option<AgentId>, head: &Parts, body: Body) -> Result<Response, Failure> {
    // Only the segments after `/a2a/p/{agent}/` name the operation.
    let segments = head.uri.path().split('/').skip(4).filter(|segment| !segment.is_empty());
    let segments: Vec<_> = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let remedy = "use an A2A method and path, as in `POST /message:send`";
    let Route { operation, version, fields } = route(head.method.as_str(), &segments)
        .ok_or_else(|| Failure::new(METHOD_NOT_FOUND, "", "no such route", remedy))?;
    let body = read_bytes(body)
        .await
        .and_then(|body| Ok((!body.trim_ascii().is_empty()).then(|| json::parse(&body)).transpose()?));
    let sent = body.as_ref().ok().and_then(Option::as_ref).filter(|_| version == Version::V1);
    let call = Call::admit(app, agent, head, sent).await?;
    call.check_version(version)?;

    let mut params: Map<_, _> = query(&head.uri).map(|(name, value)| (name, value.into())).collect();
    match body? {
        Some(Value::Object(body)) => params.extend(body),
        Some(_) => return Err(Invalid::new("", "this is not an object", "send a JSON object").into()),
        None => {}
    }
    let is_old = version == Version::V03;
    let mut params = if is_old { rest_v03::up_params(params) } else { params };
    params.remove("task_id");
    params.extend(fields.into_iter().map(|(name, value)| (name.to_owned(), json!(value))));

    Ok(match call.perform(operation, version, params.into()).await? {
        Answer::Whole(result) => {
            Json(if is_old { rest_v03::down_result(operation, result) } else { result }).into_response()
        }
        Answer::Stream(stream) => stream.into_response(move |event| match event {
            Ok((event, is_final)) if is_old => rest_v03::down_event(event, is_final),
            Ok((event, _)) => event,
            Err(failure) => failure.for_rest().1,
        }),
    })
}
