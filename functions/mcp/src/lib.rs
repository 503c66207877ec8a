//! The MCP gateway: `ask`, `answer` and `confirm`, for an assistant that has a person at its side.

mod gateway;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use postern_domain::access::Scope;
use postern_domain::base::ids::AgentId;
use postern_domain::base::json;
use postern_service::access::gates;
use postern_service::http::{PathId, Routes, Until, credential, read_bytes};
use postern_service::{App, Error};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use crate::gateway::Gateway;

pub fn routes() -> Routes {
    Routes::new().route("/mcp/p/{agent}", post(serve))
}

/// Each request passes the gates and gets a server of its own, so any instance can take it.
async fn serve(
    State(app): State<Arc<App>>,
    PathId(agent): PathId<AgentId>,
    Until(deadline): Until,
    request: Request,
) -> Result<Response, Error> {
    let (head, body) = request.into_parts();
    let caller = gates::admit(
        &app,
        Some(&agent.ok_or(Error::NoAgent)?),
        credential(&head.headers).as_ref(),
        &[Scope::Mcp, Scope::Confirm],
    )
    .await?;
    let body = read_bytes(body).await?;
    json::parse(&body)?;

    let gateway = Gateway { app, caller: Arc::new(caller), deadline };
    // Every request needs a key, so the `Host` check against DNS rebinding has nothing to protect.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let server =
        StreamableHttpService::new(move || Ok(gateway.clone()), Arc::new(NeverSessionManager::default()), config);
    Ok(server.handle(Request::from_parts(head, Body::from(body))).await.into_response())
}
