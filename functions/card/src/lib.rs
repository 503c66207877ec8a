//! The card function: signed Agent Cards, the keys that verify them, and the represent door's card.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use postern_domain::card::represent_card;
use postern_domain::config::CardAccess;
use postern_domain::digest::Digest;
use postern_domain::ids::AgentId;
use postern_service::http::{PathId, credential};
use postern_service::{Error, Routes, Service};
use serde_json::{Value, json};

pub fn routes() -> Routes {
    Routes::new()
        .route("/a2a/p/{agent}/.well-known/agent-card.json", get(get_card))
        .route("/a2a/p/{agent}/.well-known/agent.json", get(get_card))
        .route("/.well-known/agent-card.json", get(get_default_card))
        .route("/.well-known/agent.json", get(get_default_card))
        .route("/a2a/.well-known/jwks.json", get(get_jwks))
        .route("/api/a2a/v1/card/{agent}", get(get_represent_card))
}

async fn get_card(
    State(service): State<Arc<Service>>,
    PathId(agent): PathId<AgentId>,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let (card, access) = service.card(&agent.ok_or(Error::NoAgent)?, credential(&headers).as_ref()).await?;
    Ok(cacheable(&card, access, &headers))
}

async fn get_default_card(service: State<Arc<Service>>, headers: HeaderMap) -> Result<Response, Error> {
    let agent = service.settings().default_agent.clone();
    get_card(service, PathId(agent), headers).await
}

async fn get_jwks(State(service): State<Arc<Service>>, headers: HeaderMap) -> Result<Response, Error> {
    Ok(cacheable(&json!(service.jwks().await?), CardAccess::Public, &headers))
}

async fn get_represent_card(
    State(service): State<Arc<Service>>,
    PathId(agent): PathId<AgentId>,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let agent = service.enabled_agent(&agent.ok_or(Error::NoAgent)?).await?;
    let card = represent_card(&agent.record.id, &agent.config, &service.settings().public_url);
    Ok(cacheable(&card.ok_or(Error::NoAgent)?, CardAccess::Public, &headers))
}

/// The tag is of the body alone. One taken from the config would change with the floor.
fn cacheable(body: &Value, access: CardAccess, request: &HeaderMap) -> Response {
    let body = body.to_string();
    let tag = format!("\"{}\"", Digest::of(&body));
    let known_tags = request.get_all(IF_NONE_MATCH).iter().filter_map(|tags| tags.to_str().ok());
    let is_current = known_tags.flat_map(|tags| tags.split(',')).any(|known| {
        let known = known.trim().trim_start_matches("W/");
        known == tag || known == "*"
    });
    let caching = match access {
        CardAccess::Public => [(CACHE_CONTROL, "public, max-age=300"), (ACCESS_CONTROL_ALLOW_ORIGIN, "*")],
        CardAccess::Key => [(CACHE_CONTROL, "private, max-age=300"), (VARY, "Authorization, X-API-Key")],
    };
    if is_current {
        (StatusCode::NOT_MODIFIED, caching, [(ETAG, tag)]).into_response()
    } else {
        (caching, [(ETAG, tag)], [(CONTENT_TYPE, "application/json")], body).into_response()
    }
}
