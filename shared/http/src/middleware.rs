//! Middleware for every response: a line in the log, a metric for failures, and safe default headers.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::header::{CACHE_CONTROL, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use postern_domain::base::ids::uuid;
use postern_domain::oauth::Resource;
use postern_platform::random;
use postern_platform::runtime::metrics;
use serde_json::json;
use tracing::Instrument;
use tracing::field::Empty;

use crate::extract::Shared;

/// API Gateway's id for a request. Outside Lambda there is none, and `record` makes one up.
#[derive(Clone)]
pub struct RequestId(pub String);

/// Logs and counts each response, and sets `x-request-id`. The span's `caller` is filled in later, once the caller's
/// credential has been verified.
pub async fn record(request: Request, next: Next) -> Response {
    let id = request.extensions().get().map_or_else(|| uuid(random()), |id: &RequestId| id.0.clone());
    let route = request.extensions().get().map(|path: &MatchedPath| path.as_str().to_owned());
    let span = tracing::info_span!("request", request_id = id, method = %request.method(), route, caller = Empty);
    let started = Instant::now();
    let mut response = next.run(request).instrument(span.clone()).await;
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    span.in_scope(|| tracing::info!(status = response.status().as_u16(), ms = ms.round(), "answered"));
    count_response(response.status().as_u16());
    if let Ok(id) = HeaderValue::try_from(id) {
        response.headers_mut().insert("x-request-id", id);
    }
    response
}

pub(crate) async fn private_by_default(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// Tells an MCP or A2A client that is refused where to learn how to get a token (RFC 9728).
pub(crate) async fn name_resource_metadata(app: Shared, uri: Uri, mut response: Response) -> Response {
    if response.status() == StatusCode::UNAUTHORIZED
        && let Some(url) = Resource::at(uri.path()).map(|resource| resource.metadata_url(&app.settings().public_url))
        && let Ok(challenge) = HeaderValue::try_from(format!("Bearer resource_metadata=\"{url}\""))
    {
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
    response
}

/// Emits a metric for a 4xx or 5xx status. Successes need none, because API Gateway counts them.
fn count_response(status: u16) {
    let name = match status {
        429 => "RateLimited",
        400..500 => "Refusals",
        500.. => "ServerErrors",
        _ => return,
    };
    metrics::emit("Count", json!({name: 1}));
}
