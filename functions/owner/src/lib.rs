//! The owner function: the API that the `postern` command calls, and the health check.

mod extract;

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::{delete, get, post, put};
use postern_domain::agent::Chunks;
use postern_domain::digest::Digest;
use postern_domain::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, SessionId};
use postern_domain::inbox::Answer;
use postern_domain::peers::Peers;
use postern_service::gates::{Admin, Owner};
use postern_service::owner::wire::{Block, Chunk, NewAdminKey, NewInvitation, NewKey, NewSecret, NewTier, Release};
use postern_service::{Error, Routes, Service};
use serde_json::json;

use crate::extract::{Id, Listing, Sent, Theirs};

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
        .route("/sign-in", get(get_sign_in))
        .route("/invitations", post(invite))
        .route("/peers", get(get_peers).put(apply_peers))
        .route("/secrets", get(list_secrets))
        .route("/secrets/{name}", put(set_secret))
        .route("/ledger", get(export_ledger));
    Routes::new()
        .route("/healthz", get(async || Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))))
        .nest("/api/owner/v1", api)
}

/// What `postern login` needs to find.
async fn get_sign_in(app: App) -> Result<impl IntoResponse, Error> {
    let issuer = app.settings().issuer.as_ref();
    let issuer = issuer
        .ok_or_else(|| Error::NotFound("nobody can sign in to this deployment; set POSTERN_ISSUER".to_owned()))?;
    Ok(Json(json!({"issuer": issuer.url, "clientId": issuer.parties.first()})))
}

async fn invite(app: App, owner: Owner, Sent(new): Sent<NewInvitation>) -> impl IntoResponse {
    app.invite(&owner, &new).await.map(Json)
}

async fn get_peers(app: App, admin: Admin) -> impl IntoResponse {
    app.applied_peers(&admin).await.map(Json)
}

async fn apply_peers(app: App, owner: Owner, Sent(peers): Sent<Peers>) -> impl IntoResponse {
    app.apply_peers(&owner, &peers).await.map(Json)
}

async fn list_agents(app: App, headers: HeaderMap, listing: Listing) -> impl IntoResponse {
    app.agents(&app.admit_principal(&headers).await?, listing.cursor()).await.map(Json)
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

async fn list_contacts(app: App, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    app.contacts(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn set_tier(app: App, Theirs(admin, contact): Theirs<ContactId>, Sent(new): Sent<NewTier>) -> impl IntoResponse {
    app.set_tier(&admin.writing()?, &contact, new.tier).await.map(Json)
}

async fn list_keys(app: App, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    app.keys(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn create_key(app: App, Theirs(admin, agent): Theirs<AgentId>, Sent(new): Sent<NewKey>) -> impl IntoResponse {
    app.create_key(&admin.writing()?, &agent, &new).await.map(Json)
}

async fn revoke_key(app: App, Theirs(admin, key): Theirs<KeyId>) -> impl IntoResponse {
    app.revoke_key(&admin.writing()?, &key).await.map(Json)
}

async fn list_inbox(app: App, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    app.inbox(&admin, &agent, listing.all, listing.cursor()).await.map(Json)
}

async fn answer_item(
    app: App,
    Theirs(admin, item): Theirs<InboxId>,
    Sent(answer): Sent<Answer>,
) -> Result<impl IntoResponse, Error> {
    let session = app.answer(&admin.writing()?, &item, &answer).await?;
    let mut told = json!(session.told());
    told["sessionId"] = json!(session.id);
    told["item"] =
        json!(session.question.map(
            |question| json!({"id": question.id, "kind": question.kind, "deferredUntil": question.deferred_until})
        ));
    Ok(Json(told))
}

async fn get_session(app: App, Theirs(admin, id): Theirs<SessionId>) -> Result<impl IntoResponse, Error> {
    let (session, item) = app.session_for_owner(&admin, &id).await?;
    Ok(Json(json!({"sessionId": id, "contact": session.contact, "told": session.told(), "item": item})))
}

async fn list_dead_letters(app: App, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    app.dead_letters(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn retry_dead_letter(app: App, Theirs(admin, letter): Theirs<LetterId>) -> impl IntoResponse {
    app.clear_dead_letter(&admin.writing()?, &letter, true).await.map(Json)
}

async fn drop_dead_letter(app: App, Theirs(admin, letter): Theirs<LetterId>) -> impl IntoResponse {
    app.clear_dead_letter(&admin.writing()?, &letter, false).await.map(Json)
}

async fn list_secrets(app: App, admin: Admin, listing: Listing) -> impl IntoResponse {
    app.secrets(&admin, listing.cursor()).await.map(Json)
}

async fn set_secret(app: App, owner: Owner, Id(name): Id<SecretName>, Sent(new): Sent<NewSecret>) -> impl IntoResponse {
    app.set_secret(&owner, &name, &new).await.map(Json)
}

async fn list_dates(app: App, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    app.dates(&admin, &agent, listing.cursor()).await.map(Json)
}

async fn block_dates(app: App, Theirs(admin, agent): Theirs<AgentId>, Sent(block): Sent<Block>) -> impl IntoResponse {
    app.block_dates(&admin.writing()?, &agent, &block).await.map(Json)
}

async fn release_dates(
    app: App,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(release): Sent<Release>,
) -> impl IntoResponse {
    app.release_dates(&admin.writing()?, &agent, &release).await.map(Json)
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
