//! JSON logs: one line a request, and no header, query or body in any of them.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use postern_domain::base::ids::uuid;
use tracing::field::Empty;
use tracing::{Instrument, Level};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

/// The platform's id for a request, where it has one.
#[derive(Clone)]
pub struct RequestId(pub String);

pub fn start(writer: impl for<'w> MakeWriter<'w> + Send + Sync + 'static) {
    // Not adjustable: below `warn`, the AWS SDK and the Lambda runtime log whole requests.
    let levels = Targets::new().with_default(Level::WARN).with_target("postern", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false).with_writer(writer);
    tracing_subscriber::registry().with(lines).with(levels).init();
}

/// Middleware. The gates fill in who is calling, once that is proved.
pub async fn record(request: Request, next: Next) -> Response {
    let id = request.extensions().get().map_or_else(|| uuid(crate::random()), |id: &RequestId| id.0.clone());
    let route = request.extensions().get().map(|path: &MatchedPath| path.as_str().to_owned());
    let span = tracing::info_span!("request", request_id = id, method = %request.method(), route, caller = Empty);
    let started = Instant::now();
    let mut response = next.run(request).instrument(span.clone()).await;
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    span.in_scope(|| tracing::info!(status = response.status().as_u16(), ms = ms.round(), "answered"));
    super::metrics::count_response(response.status().as_u16());
    if let Ok(id) = HeaderValue::try_from(id) {
        response.headers_mut().insert("x-request-id", id);
    }
    response
}
