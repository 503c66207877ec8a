//! The owner function: the owner API, the console, the hosted page and the health check.

mod api;
mod console;
mod extract;
mod page;
mod proofs;
mod reference;
mod sign_in;

use axum::Json;
use axum::response::Redirect;
use axum::routing::get;
use postern_service::http::Routes;
use serde_json::json;

pub fn routes() -> Routes {
    Routes::new()
        .route("/healthz", get(async || Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))))
        .nest("/api/owner/v1", api::routes())
        .nest("/dashboard/a2a", console::routes())
        .route("/dashboard/a2a/", get(async || Redirect::permanent("../a2a")))
        .route("/openapi.json", get(reference::serve))
        .merge(page::routes())
        .merge(proofs::routes())
}
