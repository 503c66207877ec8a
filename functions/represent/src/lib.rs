//! The represent function: proposals as plain JSON.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use postern_domain::access::Scope;
use postern_domain::base::ids::SessionId;
use postern_domain::represent::Proposal;
use postern_domain::session::SessionReply;
use postern_service::foresight::Prefetch;
use postern_service::http::{PathId, credential, read_json};
use postern_service::sessions::Incoming;
use postern_service::{Error, Routes, Service};

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/a2a/v1/represent", post(take_turn))
        .route("/api/a2a/v1/represent/{session}", get(get_outcome))
}

async fn take_turn(
    State(service): State<Arc<Service>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<SessionReply>, Error> {
    // Read before the gates only so that they can read ahead for it. Their refusal still comes first.
    let turn = read_json(body).await.and_then(|body| {
        let proposal = Proposal::read(&body)?;
        Ok((Incoming::request(body, proposal.request_id.as_deref()), proposal))
    });
    let foresee = || turn.as_ref().ok().map(|(heard, proposal)| Prefetch::of(proposal, heard));
    let caller = service.admit_foreseeing(None, credential(&headers).as_ref(), &[Scope::Mcp], foresee).await?;
    let (heard, proposal) = turn?;
    Ok(Json(service.propose(&caller, &proposal, &heard).await?.status.told))
}

async fn get_outcome(
    State(service): State<Arc<Service>>,
    PathId(session): PathId<SessionId>,
    headers: HeaderMap,
) -> Result<Json<SessionReply>, Error> {
    let caller = service.admit(None, credential(&headers).as_ref(), &[Scope::Mcp]).await?;
    match service.session(&caller, &session.ok_or(Error::NoSession)?).await?.told() {
        proposal @ SessionReply::Proposal(_) => Ok(Json(proposal)),
        SessionReply::Request(_) => Err(Error::NoSession),
    }
}
