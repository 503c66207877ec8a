//! The owner function: the API that the `postern` command calls, and the health check.

mod extract;

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::{delete, get, post, put};
use postern_domain::agent::Chunks;
use postern_domain::digest::Digest;
use postern_domain::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, SessionId};
use postern_domain::inbox::Answer;
use postern_service::gates::{Admin, Owner};
use postern_service::owner::wire::{Block, Chunk, NewAdminKey, NewKey, NewSecret, NewTier, Release};
use postern_service::{Error, Routes, Service};
use serde_json::json;

use crate::extract::{Id, Listing, Sent};

type App = State<Arc<Service>>;

pub fn routes() -> Routes {
    let api = Routes::new()
        .route("/agents", get(list_agents))
        .route("/agents/{agent}", put(apply_agent).delete(remove_agent))
        .route("/agents/{agent}/contacts", get(list_contacts))
        .route("/agents/{agent}/keys", get(list_keys).post(create_key))
        .route("/agents/{agent}/inbox", get(list_inbox))
        .route("/agents/{agent}/dates", get(list_dates))
        .route("/agents/{agent}/dates/block", post(block_dates))
        .route("/agents/{agent}/dates/release", post(release_dates))
        .route("/agents/{agent}/dead-letters", get(list_dead_letters))
        .route("/dead-letters/{letter}", delete(drop_dead_letter))
        .route("/dead-letters/{letter}/retry", post(retry_dead_letter))
        .route("/sessions/{session}", get(get_session))
        .route("/chunks", post(put_chunk))
        .route("/chunks/{digest}", get(get_chunk))
        .route("/contacts/{contact}/tier", put(set_tier))
        .route("/keys/{key}", delete(revoke_key))
        .route("/inbox/{item}", post(answer_item))
        .route("/admin-keys", get(list_admin_keys).post(create_admin_key))
        .route("/admin-keys/{key}", delete(revoke_admin_key))
        .route("/secrets", get(list_secrets))
        .route("/secrets/{name}", put(set_secret))
        .route("/ledger", get(export_ledger));
    Routes::new()
        .route("/healthz", get(async || Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))))
        .nest("/api/owner/v1", api)
}

async fn list_agents(app: App, admin: Admin, listing: Listing) -> impl IntoResponse {
    app.agents(&admin, listing.cursor()).await.map(Json)
}

async fn apply_agent(app: App, owner: Owner, Id(agent): Id<AgentId>, Sent(chunks): Sent<Chunks>) -> impl IntoResponse {
    app.apply(&owner, &agent, &chunks).await.map(Json)
}

async fn remove_agent(app: App, owner: Owner, Id(agent): Id<AgentId>) -> impl IntoResponse {
    app.remove_agent(&owner, &agent).await.map(Json)
}

async fn put_chunk(app: App, owner: Owner, Sent(chunk): Sent<Chunk>) -> Result<impl IntoResponse, Error> {
    Ok(Json(json!({"digest": app.put_chunk(&owner, &chunk).await?})))
}

async fn get_chunk(app: App, admin: Admin, Id(digest): Id<Digest>) -> impl IntoResponse {
    app.chunk(&admin, digest).await.map(Json)
}

async fn list_contacts(app: App, admin: Admin, Id(agent): Id<AgentId>, listing: Listing) -> impl IntoResponse {
    app.contacts(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn set_tier(app: App, owner: Owner, Id(contact): Id<ContactId>, Sent(new): Sent<NewTier>) -> impl IntoResponse {
    app.set_tier(&owner, &contact, new.tier).await.map(Json)
}

async fn list_keys(app: App, admin: Admin, Id(agent): Id<AgentId>, listing: Listing) -> impl IntoResponse {
    app.keys(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn create_key(app: App, owner: Owner, Id(agent): Id<AgentId>, Sent(new): Sent<NewKey>) -> impl IntoResponse {
    app.create_key(&owner, &agent, &new).await.map(Json)
}

async fn revoke_key(app: App, owner: Owner, Id(key): Id<KeyId>) -> impl IntoResponse {
    app.revoke_key(&owner, &key).await.map(Json)
}

async fn list_inbox(app: App, admin: Admin, Id(agent): Id<AgentId>, listing: Listing) -> impl IntoResponse {
    app.inbox(&admin, &agent, listing.all, listing.cursor()).await.map(Json)
}

async fn answer_item(
    app: App,
    owner: Owner,
    Id(item): Id<InboxId>,
    Sent(answer): Sent<Answer>,
) -> Result<impl IntoResponse, Error> {
    let session = app.answer(&owner, &item, &answer).await?;
    let mut told = json!(session.told());
    told["sessionId"] = json!(session.id);
    told["item"] =
        json!(session.question.map(
            |question| json!({"id": question.id, "kind": question.kind, "deferredUntil": question.deferred_until})
        ));
    Ok(Json(told))
}

async fn get_session(app: App, admin: Admin, Id(id): Id<SessionId>) -> Result<impl IntoResponse, Error> {
    let (session, item) = app.session_for_owner(&admin, &id).await?;
    Ok(Json(json!({"sessionId": id, "contact": session.contact, "told": session.told(), "item": item})))
}

async fn list_dead_letters(app: App, admin: Admin, Id(agent): Id<AgentId>, listing: Listing) -> impl IntoResponse {
    app.dead_letters(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn retry_dead_letter(app: App, owner: Owner, Id(letter): Id<LetterId>) -> impl IntoResponse {
    app.clear_dead_letter(&owner, &letter, true).await.map(Json)
}

async fn drop_dead_letter(app: App, owner: Owner, Id(letter): Id<LetterId>) -> impl IntoResponse {
    app.clear_dead_letter(&owner, &letter, false).await.map(Json)
}

async fn list_secrets(app: App, admin: Admin, listing: Listing) -> impl IntoResponse {
    app.secrets(&admin, listing.cursor()).await.map(Json)
}

async fn set_secret(app: App, owner: Owner, Id(name): Id<SecretName>, Sent(new): Sent<NewSecret>) -> impl IntoResponse {
    app.set_secret(&owner, &name, &new).await.map(Json)
}

async fn list_dates(app: App, admin: Admin, Id(agent): Id<AgentId>, listing: Listing) -> impl IntoResponse {
    app.dates(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn block_dates(app: App, owner: Owner, Id(agent): Id<AgentId>, Sent(block): Sent<Block>) -> impl IntoResponse {
    app.block_dates(&owner, &agent, &block).await.map(Json)
}

async fn release_dates(
    app: App,
    owner: Owner,
    Id(agent): Id<AgentId>,
    Sent(release): Sent<Release>,
) -> impl IntoResponse {
    app.release_dates(&owner, &agent, &release).await.map(Json)
}

async fn list_admin_keys(app: App, admin: Admin, listing: Listing) -> impl IntoResponse {
    app.admin_keys(&admin, listing.cursor()).await.map(Json)
}

async fn create_admin_key(app: App, owner: Owner, Sent(new): Sent<NewAdminKey>) -> impl IntoResponse {
    app.create_admin_key(&owner, &new).await.map(Json)
}

async fn revoke_admin_key(app: App, owner: Owner, Id(key): Id<AdminKeyId>) -> impl IntoResponse {
    app.revoke_admin_key(&owner, &key).await.map(Json)
}

async fn export_ledger(app: App, admin: Admin, listing: Listing) -> impl IntoResponse {
    app.export(&admin, listing.cursor()).await.map(Json)
}
