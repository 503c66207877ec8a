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
use postern_service::App;
use postern_service::access::gates;
use postern_service::controls::pages;
use postern_service::http::{Routes, credential, read_as, read_json};

type Shared = State<Arc<App>>;

pub fn routes() -> Routes {
    Routes::new().route("/api/a2a/v1/links", post(create_link)).route("/api/a2a/v1/page", get(get_page).post(act))
}

async fn create_link(app: Shared, headers: HeaderMap, body: Body) -> impl IntoResponse {
    let caller =
        gates::admit(&app, None, credential(&headers).as_ref(), &[Scope::A2a, Scope::Mcp, Scope::Confirm]).await?;
    pages::link_for_caller(&app, &caller, &read_as(body).await?).await.map(Json)
}

async fn get_page(app: Shared, headers: HeaderMap) -> impl IntoResponse {
    pages::show(&app, &pages::admit_visitor(&app, credential(&headers).as_ref()).await?).await.map(Json)
}

async fn act(app: Shared, headers: HeaderMap, body: Body) -> impl IntoResponse {
    let visitor = pages::admit_visitor(&app, credential(&headers).as_ref()).await?;
    Box::pin(pages::act(&app, &visitor, &Action::read(&read_json(body).await?)?)).await?;
    pages::show(&app, &visitor).await.map(Json)
}
