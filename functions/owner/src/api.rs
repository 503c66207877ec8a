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
use postern_service::access::admins::{Admin, Owner};
use postern_service::access::sign_in::{self, Allowance};
use postern_service::access::{admin_keys, invitations, owners};
use postern_service::config::{self, peers, secrets};
use postern_service::console::trial::{self, Trial};
use postern_service::console::views;
use postern_service::controls::pages;
use postern_service::http::Routes;
use postern_service::ledger::export;
use postern_service::represent::{dates, feed};
use postern_service::wire::{Block, Chunk, NewAdminKey, NewInvitation, NewKey, NewSecret, NewTier, Release};
use postern_service::worker::dead_letters;
use postern_service::{App, Error, contacts, health, inbox};
use serde_json::json;

use crate::extract::{Id, Listing, Sent, Theirs};

type Shared = State<Arc<App>>;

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

async fn get_me(app: Shared, headers: HeaderMap) -> impl IntoResponse {
    views::me(&app, &sign_in::admit(&app, &headers, Allowance::Calls).await?).await.map(Json)
}

async fn get_agent(app: Shared, Theirs(admin, agent): Theirs<AgentId>) -> impl IntoResponse {
    views::agent_for_owner(&app, &admin, &agent).await.map(Json)
}

async fn list_sessions(app: Shared, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    views::sessions(&app, &admin, &agent, listing.flow.as_deref(), listing.cursor()).await.map(Json)
}

async fn get_timeline(app: Shared, Theirs(admin, id): Theirs<SessionId>) -> impl IntoResponse {
    views::timeline(&app, &admin, &id).await.map(Json)
}

async fn create_link(app: Shared, Theirs(admin, id): Theirs<SessionId>, Sent(new): Sent<NewLink>) -> impl IntoResponse {
    pages::link_for_owner(&app, &admin.writing()?, &id, &new).await.map(Json)
}

async fn try_out(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(trial): Sent<Trial>) -> impl IntoResponse {
    Box::pin(trial::run(&app, &admin.writing()?, &agent, trial)).await.map(Json)
}

async fn set_feed(app: Shared, method: Method, Theirs(admin, agent): Theirs<AgentId>) -> impl IntoResponse {
    feed::set(&app, &admin.writing()?, &agent, method == Method::POST).await.map(|url| Json(json!({"url": url})))
}

/// What `postern login` needs to find.
async fn get_sign_in(app: Shared) -> Result<impl IntoResponse, Error> {
    let issuer = sign_in::issuer(&app)?;
    Ok(Json(json!({"issuer": issuer.url, "clientId": issuer.parties.first()})))
}

async fn invite(app: Shared, owner: Owner, Sent(new): Sent<NewInvitation>) -> impl IntoResponse {
    invitations::invite(&app, &owner, &new).await.map(Json)
}

async fn get_peers(app: Shared, admin: Admin) -> impl IntoResponse {
    peers::get(&app, &admin).await.map(Json)
}

async fn apply_peers(app: Shared, owner: Owner, Sent(peers): Sent<Peers>) -> impl IntoResponse {
    peers::apply(&app, &owner, &peers).await.map(Json)
}

async fn list_agents(app: Shared, headers: HeaderMap, listing: Listing) -> impl IntoResponse {
    owners::agents(&app, &owners::admit(&app, &headers).await?, listing.cursor()).await.map(Json)
}

async fn apply_agent(
    app: Shared,
    owner: Owner,
    Id(agent): Id<AgentId>,
    Sent(chunks): Sent<Chunks>,
) -> impl IntoResponse {
    config::apply(&app, &owner, &agent, &chunks).await.map(Json)
}

async fn remove_agent(app: Shared, owner: Owner, Id(agent): Id<AgentId>) -> impl IntoResponse {
    config::remove_agent(&app, &owner, &agent).await.map(Json)
}

async fn put_chunk(app: Shared, owner: Owner, Sent(chunk): Sent<Chunk>) -> Result<impl IntoResponse, Error> {
    Ok(Json(json!({"digest": config::put_chunk(&app, &owner, &chunk).await?})))
}

async fn get_chunk(app: Shared, admin: Admin, Id(digest): Id<Digest>) -> impl IntoResponse {
    config::chunk(&app, &admin, digest).await.map(Json)
}

async fn list_contacts(app: Shared, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    contacts::list(&app, &admin, &agent, listing.cursor()).await.map(Json)
}

async fn set_tier(
    app: Shared,
    Theirs(admin, contact): Theirs<ContactId>,
    Sent(new): Sent<NewTier>,
) -> impl IntoResponse {
    contacts::set_tier(&app, &admin.writing()?, &contact, new.tier).await.map(Json)
}

async fn list_keys(app: Shared, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    contacts::keys(&app, &admin, &agent, listing.cursor()).await.map(Json)
}

async fn create_key(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(new): Sent<NewKey>) -> impl IntoResponse {
    contacts::create_key(&app, &admin.writing()?, &agent, &new).await.map(Json)
}

async fn revoke_key(app: Shared, Theirs(admin, key): Theirs<KeyId>) -> impl IntoResponse {
    contacts::revoke_key(&app, &admin.writing()?, &key).await.map(Json)
}

async fn list_inbox(app: Shared, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    inbox::list(&app, &admin, &agent, listing.all, listing.cursor()).await.map(Json)
}

async fn answer_item(
    app: Shared,
    Theirs(admin, item): Theirs<InboxId>,
    Sent(answer): Sent<Answer>,
) -> Result<impl IntoResponse, Error> {
    let session = inbox::answer(&app, &admin.writing()?, &item, &answer).await?;
    let mut reply = json!(session.reply());
    reply["sessionId"] = json!(session.id);
    reply["item"] =
        json!(session.question.map(
            |question| json!({"id": question.id, "kind": question.kind, "deferredUntil": question.deferred_until})
        ));
    Ok(Json(reply))
}

async fn get_session(app: Shared, Theirs(admin, id): Theirs<SessionId>) -> impl IntoResponse {
    views::session_for_owner(&app, &admin, &id).await.map(Json)
}

async fn list_dead_letters(app: Shared, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    dead_letters::list(&app, &admin, &agent, listing.cursor()).await.map(Json)
}

async fn retry_dead_letter(app: Shared, Theirs(admin, letter): Theirs<LetterId>) -> impl IntoResponse {
    dead_letters::clear(&app, &admin.writing()?, &letter, true).await.map(Json)
}

async fn drop_dead_letter(app: Shared, Theirs(admin, letter): Theirs<LetterId>) -> impl IntoResponse {
    dead_letters::clear(&app, &admin.writing()?, &letter, false).await.map(Json)
}

async fn list_secrets(app: Shared, admin: Admin, listing: Listing) -> impl IntoResponse {
    secrets::list(&app, &admin, listing.cursor()).await.map(Json)
}

async fn set_secret(
    app: Shared,
    owner: Owner,
    Id(name): Id<SecretName>,
    Sent(new): Sent<NewSecret>,
) -> impl IntoResponse {
    secrets::set(&app, &owner, &name, &new).await.map(Json)
}

async fn list_dates(app: Shared, Theirs(admin, agent): Theirs<AgentId>, listing: Listing) -> impl IntoResponse {
    dates::list(&app, &admin, &agent, listing.cursor()).await.map(Json)
}

async fn block_dates(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(block): Sent<Block>,
) -> impl IntoResponse {
    dates::block(&app, &admin.writing()?, &agent, &block).await.map(Json)
}

async fn release_dates(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(release): Sent<Release>,
) -> impl IntoResponse {
    dates::release(&app, &admin.writing()?, &agent, &release).await.map(Json)
}

async fn list_admin_keys(app: Shared, admin: Admin, listing: Listing) -> impl IntoResponse {
    admin_keys::list(&app, &admin, listing.cursor()).await.map(Json)
}

async fn create_admin_key(app: Shared, owner: Owner, Sent(new): Sent<NewAdminKey>) -> impl IntoResponse {
    admin_keys::create(&app, &owner, &new).await.map(Json)
}

async fn revoke_admin_key(app: Shared, owner: Owner, Id(key): Id<AdminKeyId>) -> impl IntoResponse {
    admin_keys::revoke(&app, &owner, &key).await.map(Json)
}

async fn export_ledger(app: Shared, admin: Admin, listing: Listing) -> impl IntoResponse {
    export::page(&app, &admin, listing.cursor()).await.map(Json)
}

async fn seal_ledger(app: Shared, owner: Owner) -> impl IntoResponse {
    export::seal_now(&app, &owner).await.map(Json)
}

async fn run_checks(app: Shared, admin: Admin) -> impl IntoResponse {
    Box::pin(health::checks(&app, &admin)).await.map(Json)
}
