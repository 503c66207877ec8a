//! A contact's proofs from the ledger.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::IntoResponse;
use axum::routing::get;
use postern_domain::access::DEFAULT_SCOPES;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_service::access::gates;
use postern_service::http::{PathId, Routes, credential, query};
use postern_service::ledger::proofs;
use postern_service::{App, Error};

type Shared = State<Arc<App>>;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/a2a/v1/proofs/{session}", get(prove_session))
        .route("/api/a2a/v1/checkpoint", get(prove_growth))
}

/// 0 if the query does not have it.
fn number(uri: &Uri, name: &str) -> Result<u64, Invalid> {
    query(uri)
        .find(|(other, _)| other == name)
        .map_or(Ok(0), |(_, text)| text.parse())
        .map_err(|_| Invalid::new(name, "is not a whole number", "give 0 or more"))
}

async fn prove_session(app: Shared, PathId(id): PathId<SessionId>, uri: Uri, headers: HeaderMap) -> impl IntoResponse {
    let caller = gates::admit(&app, None, credential(&headers).as_ref(), &DEFAULT_SCOPES).await?;
    Box::pin(proofs::prove_session(&app, &caller, &id.ok_or(Error::NoSession)?, number(&uri, "after")?)).await.map(Json)
}

async fn prove_growth(app: Shared, uri: Uri, headers: HeaderMap) -> impl IntoResponse {
    let caller = gates::admit(&app, None, credential(&headers).as_ref(), &DEFAULT_SCOPES).await?;
    proofs::prove_growth(&app, &caller, number(&uri, "since")?).await.map(Json)
}
