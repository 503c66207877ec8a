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
use postern_service::access::gates;
use postern_service::http::{PathId, Routes, credential, read_json};
use postern_service::represent::proposals;
use postern_service::session::incoming::Incoming;
use postern_service::{App, Error, session};

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/a2a/v1/represent", post(take_turn))
        .route("/api/a2a/v1/represent/{session}", get(get_outcome))
}

async fn take_turn(State(app): State<Arc<App>>, headers: HeaderMap, body: Body) -> Result<Json<SessionReply>, Error> {
    // Read before the gates only so that they can read ahead for it. Their refusal still comes first.
    let turn = read_json(body).await.and_then(|body| {
        let proposal = Proposal::read(&body)?;
        Ok((Incoming::request(body, proposal.request_id.as_deref()), proposal))
    });
    let plan_prefetch = || turn.as_ref().ok().map(|(incoming, proposal)| incoming.prefetch(proposal));
    let caller =
        gates::admit_with_prefetch(&app, None, credential(&headers).as_ref(), &[Scope::Mcp], plan_prefetch).await?;
    let (incoming, proposal) = turn?;
    Ok(Json(proposals::propose(&app, &caller, &proposal, &incoming).await?.status.reply))
}

async fn get_outcome(
    State(app): State<Arc<App>>,
    PathId(session): PathId<SessionId>,
    headers: HeaderMap,
) -> Result<Json<SessionReply>, Error> {
    let caller = gates::admit(&app, None, credential(&headers).as_ref(), &[Scope::Mcp]).await?;
    match session::get(&app, &caller, &session.ok_or(Error::NoSession)?).await?.reply() {
        proposal @ SessionReply::Proposal(_) => Ok(Json(proposal)),
        SessionReply::Request(_) => Err(Error::NoSession),
    }
}
