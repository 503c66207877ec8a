//! The routes for a contact or a link's holder: the hosted page, and proofs from the ledger.

use axum::Json;
use axum::http::Uri;
use postern_api::callers::{HostedPage, IssuedLink, PageAction, RevokedLink};
use postern_domain::access::{DEFAULT_SCOPES, NewLink, Scope};
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::controls::Action;
use postern_domain::object_schemas;
use postern_http::Reply;
use postern_http::extract::{ContactKey, LinkToken, PathId, Query, Reads, Shared, Unread};
use postern_http::request::query;
use postern_http::routes::{Routes, Section};
use postern_ledger::proof::{Consistency, SessionProof};
use postern_service::Error;
use postern_service::access::gates;
use postern_service::controls::pages;
use postern_service::ledger::proofs;

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "contacts", prefix: "/api/a2a/v1", warns: false });
    routes.post("/links", "Make a link to a task's hosted page", create_link);
    routes.get("/page", "What the hosted page shows", get_page);
    routes.post("/page", "Act on the hosted page", act_on_page);
    routes.delete("/page", "Revoke the link that this is sent with", revoke_link);
    routes.get("/proofs/{session}", "A session's entries, with inclusion proofs", prove_session);
    routes.get("/checkpoint", "The latest checkpoint, with a consistency proof", prove_growth);
}

object_schemas! {
    ProofsQuery { ; "after": String }
    CheckpointQuery { ; "since": u64 }
}

/// Reads the query parameter `name` as a whole number, which is 0 if the parameter is absent.
fn number(uri: &Uri, name: &str) -> Result<u64, Invalid> {
    let text = query(uri).find(|(other, _)| other == name);
    text.map_or(Ok(0), |(_, text)| text.parse())
        .map_err(|_| Invalid::new(name, "is not a whole number", "give 0 or more"))
}

async fn create_link(app: Shared, ContactKey(key): ContactKey, body: Unread<NewLink>) -> Reply<IssuedLink> {
    let caller = gates::admit(&app, None, key.as_ref(), &[Scope::A2a, Scope::Mcp, Scope::Confirm]).await?;
    Ok(Json(pages::link_for_caller(&app, &caller, &body.read().await?).await?))
}

async fn get_page(app: Shared, LinkToken(token): LinkToken) -> Reply<HostedPage> {
    Ok(Json(pages::show(&app, &pages::admit_visitor(&app, token.as_ref()).await?).await?))
}

async fn act_on_page(app: Shared, LinkToken(token): LinkToken, body: Unread<PageAction>) -> Reply<HostedPage> {
    let visitor = pages::admit_visitor(&app, token.as_ref()).await?;
    Box::pin(pages::act(&app, &visitor, &Action::read(&body.json().await?)?)).await?;
    Ok(Json(pages::show(&app, &visitor).await?))
}

async fn revoke_link(app: Shared, LinkToken(token): LinkToken) -> Reply<RevokedLink> {
    Ok(Json(pages::revoke_own(&app, token.as_ref()).await?))
}

async fn prove_session(
    app: Shared,
    PathId(id): PathId<SessionId>,
    ContactKey(key): ContactKey,
    _: Reads<Query<ProofsQuery>>,
    uri: Uri,
) -> Reply<SessionProof> {
    let caller = gates::admit(&app, None, key.as_ref(), &DEFAULT_SCOPES).await?;
    Ok(Json(
        Box::pin(proofs::prove_session(&app, &caller, &id.ok_or(Error::NoSession)?, number(&uri, "after")?)).await?,
    ))
}

async fn prove_growth(
    app: Shared,
    ContactKey(key): ContactKey,
    _: Reads<Query<CheckpointQuery>>,
    uri: Uri,
) -> Reply<Consistency> {
    let caller = gates::admit(&app, None, key.as_ref(), &DEFAULT_SCOPES).await?;
    Ok(Json(proofs::prove_growth(&app, &caller, number(&uri, "since")?).await?))
}
