//! The Lambda runtime: a router behind API Gateway, or a handler of plain events.

use axum::Router;
use axum::http::Uri;
use lambda_http::request::RequestContext;
use lambda_http::{LambdaEvent, Request, RequestExt, lambda_runtime, service_fn};
use postern_domain::base::public_url::PublicUrl;
use serde_json::Value;
use tower::ServiceBuilder;

use crate::runtime::deadline::Deadline;
use crate::runtime::logs::RequestId;

pub use lambda_http::Error;

pub async fn serve(router: Router, public_url: PublicUrl) -> Result<(), Error> {
    let service = ServiceBuilder::new().map_request(move |request| as_routed(request, &public_url)).service(router);
    lambda_http::run(service).await
}

/// For a function whose routes all have response streaming.
pub async fn serve_streaming(router: Router, public_url: PublicUrl) -> Result<(), Error> {
    let service = ServiceBuilder::new().map_request(move |request| as_routed(request, &public_url)).service(router);
    lambda_http::run_with_streaming_response(service).await
}

pub async fn serve_events<F>(handle: impl Fn(Value, Deadline) -> F) -> Result<(), Error>
where
    F: Future<Output = Result<Value, Error>>,
{
    let handle = |event: LambdaEvent<Value>| handle(event.payload, Deadline::before(event.context.deadline()));
    lambda_runtime::run(service_fn(handle)).await
}

/// Takes the stage, or a custom domain's base path, off the front of the path.
fn as_routed(mut request: Request, public_url: &PublicUrl) -> Request {
    if let Some(deadline) = request.lambda_context_ref().map(|context| Deadline::before(context.deadline())) {
        request.extensions_mut().insert(deadline);
    }
    let Some(RequestContext::ApiGatewayV1(context)) = request.request_context_ref() else {
        return request;
    };
    let id = context.request_id.clone();
    let path = request.raw_http_path();
    // The event's path has lost its stage already. It keeps a base path, and then equals the path as sent.
    let has_base_path = context.path.as_deref() == Some(path);
    let path =
        path.strip_prefix(public_url.path()).filter(|rest| has_base_path && rest.starts_with('/')).unwrap_or(path);
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    if let Ok(uri) = Uri::try_from(format!("{path}{query}")) {
        *request.uri_mut() = uri;
    }
    if let Some(id) = id {
        request.extensions_mut().insert(RequestId(id));
    }
    request
}
