//! The owner API, which the `postern` command and the console call.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, Method};
use axum::response::IntoResponse;
use axum::routing::{delete, get, post, put};
use postern_domain::access::NewLink;
use postern_domain::agent::Chunks;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, SessionId};
use postern_domain::inbox::Answer;
use postern_domain::peer_tasks::Peers;
use postern_service::gates::{Admin, Owner};
use postern_service::owner::trial::Trial;
use postern_service::owner::wire::{Block, Chunk, NewAdminKey, NewInvitation, NewKey, NewSecret, NewTier, Release};
use postern_service::sign_in::Allowance;
use postern_service::{Error, Routes, Service};
use serde_json::json;

use crate::extract::{Id, Listing, Sent, Theirs};

type App = State<Arc<Service>>;

pub fn routes() -> Routes {
    Routes::new()
        .route("/me", get(get_me))
        .route("/agents", get(list_agents))
        .route("/agents/{agent}", get(get_agent).put(apply_agent).delete(remove_agent))
        .route("/agents/{agent}/sessions", get(list_sessions))
        .route("/agents/{agent}/try", post(try_out))
        .route("/agents/{agent}/calendar-feed", post(set_feed).delete(set_feed))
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
        .route("/sessions/{session}/ledger", get(get_timeline))
        .route("/sessions/{session}/links", post(create_link))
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
        .route("/ledger", get(export_ledger))
        .route("/ledger/seal", post(seal_ledger))
        .route("/checks", post(run_checks))
}

async fn get_me(app: App, headers: HeaderMap) -> impl IntoResponse {
    app.me(&app.admit_user(&headers, Allowance::Calls).await?).await.map(Json)
}

async fn get_agent(app: App, Theirs(admin, agent): Theirs<AgentId>) -> impl IntoResponse {
    app.agent_for_owner(&admin, &agent).await.map(Json)
}

async fn list_sessions(app: App, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    app.sessions(&admin, &agent, listing.flow.as_deref(), listing.cursor()).await.map(Json)
}

async fn get_timeline(app: App, Theirs(admin, id): Theirs<SessionId>) -> impl IntoResponse {
    app.timeline(&admin, &id).await.map(Json)
}

async fn create_link(app: App, Theirs(admin, id): Theirs<SessionId>, Sent(new): Sent<NewLink>) -> impl IntoResponse {
    app.link_for_owner(&admin.writing()?, &id, &new).await.map(Json)
}

async fn try_out(app: App, Theirs(admin, agent): Theirs<AgentId>, Sent(trial): Sent<Trial>) -> impl IntoResponse {
    Box::pin(app.try_out(&admin.writing()?, &agent, trial)).await.map(Json)
}

async fn set_feed(app: App, method: Method, Theirs(admin, agent): Theirs<AgentId>) -> impl IntoResponse {
    app.set_feed(&admin.writing()?, &agent, method == Method::POST).await.map(|url| Json(json!({"url": url})))
}

/// What `postern login` needs to find.
async fn get_sign_in(app: App) -> Result<impl IntoResponse, Error> {
    let issuer = app.issuer()?;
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

async fn get_session(app: App, Theirs(admin, id): Theirs<SessionId>) -> impl IntoResponse {
    app.session_for_owner(&admin, &id).await.map(Json)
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

async fn seal_ledger(app: App, owner: Owner) -> impl IntoResponse {
    app.seal_now(&owner).await.map(Json)
}

async fn run_checks(app: App, admin: Admin) -> impl IntoResponse {
    Box::pin(app.checks(&admin)).await.map(Json)
}
