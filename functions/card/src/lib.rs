//! The card function: signed Agent Cards, the keys that verify them, and the represent door's card.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, ETAG, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use postern_domain::agent::card::{for_amplifier, represent_card};
use postern_domain::agent::config::CardAccess;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_service::a2a::discovery;
use postern_service::http::{PathId, Routes, credential, is_current};
use postern_service::{App, Error, agent};
use serde::Deserialize;
use serde_json::{Value, json};

pub fn routes() -> Routes {
    Routes::new()
        .route("/a2a/p/{agent}/.well-known/agent-card.json", get(get_card))
        .route("/a2a/p/{agent}/.well-known/agent.json", get(get_amplifier_card))
        .route("/.well-known/agent-card.json", get(get_card))
        .route("/.well-known/agent.json", get(get_amplifier_card))
        .route("/a2a/.well-known/jwks.json", get(get_jwks))
        .route("/api/a2a/v1/card/{agent}", get(get_represent_card))
}

/// The agent in the path, if there is one.
#[derive(Deserialize)]
struct Addressed {
    agent: Option<AgentId>,
}

async fn card_for(app: &App, route: Option<Addressed>, headers: &HeaderMap) -> Result<(Arc<Value>, CardAccess), Error> {
    let agent = agent::or_default(&app, route.ok_or(Error::NoAgent)?.agent)?;
    discovery::card(&app, &agent, credential(headers).as_ref()).await
}

async fn get_card(
    State(app): State<Arc<App>>,
    PathId(route): PathId<Addressed>,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let (card, access) = card_for(&app, route, &headers).await?;
    Ok(cacheable(&card, access, &headers))
}

async fn get_amplifier_card(
    State(app): State<Arc<App>>,
    PathId(route): PathId<Addressed>,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let (card, access) = card_for(&app, route, &headers).await?;
    Ok(cacheable(&for_amplifier(Value::clone(&card)), access, &headers))
}

async fn get_jwks(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, Error> {
    Ok(cacheable(&json!(discovery::jwks(&app,).await?), CardAccess::Public, &headers))
}

async fn get_represent_card(
    State(app): State<Arc<App>>,
    PathId(agent): PathId<AgentId>,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let agent = agent::enabled(&app, &agent.ok_or(Error::NoAgent)?).await?;
    let card = represent_card(&agent.record.id, &agent.config, &app.settings().public_url);
    Ok(cacheable(&card.ok_or(Error::NoAgent)?, CardAccess::Public, &headers))
}

/// The tag is of the body alone. One taken from the config would change with the floor.
fn cacheable(body: &Value, access: CardAccess, request: &HeaderMap) -> Response {
    let body = body.to_string();
    let tag = format!("\"{}\"", Digest::of(&body));
    // A key can make even a public card list more skills.
    let vary = (VARY, "Authorization, X-API-Key");
    let lifetime = if access == CardAccess::Public { "public, max-age=300" } else { "private, max-age=300" };
    let caching = [(CACHE_CONTROL, lifetime), vary, (ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    if is_current(request, &tag) {
        (StatusCode::NOT_MODIFIED, caching, [(ETAG, tag)]).into_response()
    } else {
        (caching, [(ETAG, tag)], [(CONTENT_TYPE, "application/json")], body).into_response()
    }
}
