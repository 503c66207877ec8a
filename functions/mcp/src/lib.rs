//! The MCP function: serves an agent's skills as tools, to an assistant that works with a person.

mod calls;
mod elicitation;
mod gateway;
mod results;
mod tools;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue};
use axum::routing::post;
use postern_api::json_rpc::{JsonRpcRequest, JsonRpcResponse};
use postern_domain::access::Scope;
use postern_domain::base::ids::AgentId;
use postern_domain::base::json;
use postern_http::error::ApiError;
use postern_http::extract::{ContactKey, PathId, Shared, Until};
use postern_http::openapi::{Describe, Operation, Raw};
use postern_http::request::read_bytes;
use postern_http::routes::{Router, Routes, Section};
use postern_service::Error;
use postern_service::access::gates;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use crate::calls::Calls;
use crate::gateway::Gateway;

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "contacts", prefix: "", warns: false });
    routes.post("/mcp/p/{agent}", "The MCP gateway", call_mcp);
    // People paste the URL with a final slash too.
    routes.undocumented(|| Router::new().route("/mcp/p/{agent}/", post(call_mcp)));
}

/// Documents the MCP route, whose transport has responses of its own: 202 for a notification, and plain-text errors.
struct StreamableHttp;

impl Describe for StreamableHttp {
    fn describe(operation: &mut Operation<'_>) {
        operation.takes::<JsonRpcRequest>();
        operation.gives::<JsonRpcResponse>();
        operation.otherwise(
            "As MCP's Streamable HTTP transport says, or Postern's own error for a caller who is not let in.",
        );
    }
}

/// Admits the caller, and serves the request with a new MCP server. No session is kept, so any instance can take it.
async fn call_mcp(
    State(app): Shared,
    PathId(agent): PathId<AgentId>,
    Until(deadline): Until,
    ContactKey(key): ContactKey,
    request: Request,
) -> Result<Raw<StreamableHttp>, ApiError> {
    let (mut head, body) = request.into_parts();
    let caller =
        gates::admit(&app, Some(&agent.ok_or(Error::NoAgent)?), key.as_ref(), &[Scope::Mcp, Scope::Confirm]).await?;
    let body = read_bytes(body).await?;
    json::parse(&body)?;
    as_the_transport_expects(&mut head.headers);

    let origin = app.settings().public_url.origin().to_owned();
    let gateway = Gateway(Calls { app, caller: Arc::new(caller), deadline });
    // The `Host` check against DNS rebinding is off: every request needs a key, so it has nothing to protect.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_allowed_origins([origin])
        .disable_allowed_hosts();
    let server =
        StreamableHttpService::new(move || Ok(gateway.clone()), Arc::new(NeverSessionManager::default()), config);
    Ok(Raw::new(server.handle(Request::from_parts(head, Body::from(body))).await))
}

/// The transport wants a client to accept streams too, and to label its body. Postern only ever answers in JSON, and
/// has just read the body as JSON, so it takes any client that can read the answer.
fn as_the_transport_expects(headers: &mut HeaderMap) {
    let takes_json = |line: &HeaderValue| {
        let line = line.to_str().unwrap_or_default().to_ascii_lowercase();
        ["application/json", "application/*", "*/*"].iter().any(|range| line.contains(range))
    };
    if !headers.contains_key(ACCEPT) || headers.get_all(ACCEPT).iter().any(takes_json) {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    }
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
}
