//! What the hosted page calls, and how a contact gets a link to it.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use postern_domain::access::Scope;
use postern_domain::controls::Action;
use postern_service::http::{credential, read_as, read_json};
use postern_service::{Routes, Service};

type App = State<Arc<Service>>;

pub fn routes() -> Routes {
    Routes::new().route("/api/a2a/v1/links", post(create_link)).route("/api/a2a/v1/page", get(get_page).post(act))
}

async fn create_link(app: App, headers: HeaderMap, body: Body) -> impl IntoResponse {
    let caller = app.admit(None, credential(&headers).as_ref(), &[Scope::A2a, Scope::Mcp, Scope::Confirm]).await?;
    app.link_for_caller(&caller, &read_as(body).await?).await.map(Json)
}

async fn get_page(app: App, headers: HeaderMap) -> impl IntoResponse {
    app.page(&app.admit_visitor(credential(&headers).as_ref()).await?).await.map(Json)
}

async fn act(app: App, headers: HeaderMap, body: Body) -> impl IntoResponse {
    let visitor = app.admit_visitor(credential(&headers).as_ref()).await?;
    Box::pin(app.act_on_page(&visitor, &Action::read(&read_json(body).await?)?)).await?;
    app.page(&visitor).await.map(Json)
}
