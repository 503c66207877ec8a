//! The small APIs behind the examples. They live in memory, under `/sample`.

use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use postern_platform::locked;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Serialize)]
struct Order {
    id: u64,
    item: &'static str,
    quantity: u32,
    status: &'static str,
}

#[derive(Deserialize)]
struct Filter {
    status: Option<String>,
}

#[derive(Clone)]
struct Orders(Arc<Mutex<Vec<Order>>>);

impl Orders {
    fn lock(&self) -> MutexGuard<'_, Vec<Order>> {
        locked(&self.0)
    }
}

pub fn sample_api() -> Router {
    let orders = vec![
        Order { id: 7, item: "Blue mug", quantity: 2, status: "shipped" },
        Order { id: 8, item: "Teapot", quantity: 1, status: "open" },
        Order { id: 9, item: "Espresso cup", quantity: 6, status: "open" },
    ];
    Router::new()
        .route("/sample/orders", get(list))
        .route("/sample/orders/{id}", get(read))
        .route("/sample/orders/{id}/cancel", post(cancel))
        .route("/sample/audits", post(audit))
        .with_state(Orders(Arc::new(Mutex::new(orders))))
}

async fn list(State(orders): State<Orders>, Query(Filter { status }): Query<Filter>) -> Json<Vec<Order>> {
    Json(
        orders
            .lock()
            .iter()
            .filter(|order| status.as_ref().is_none_or(|status| status == order.status))
            .cloned()
            .collect(),
    )
}

async fn read(State(orders): State<Orders>, Path(id): Path<u64>) -> Result<Json<Order>, StatusCode> {
    orders.lock().iter().find(|order| order.id == id).cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn cancel(State(orders): State<Orders>, Path(id): Path<u64>) -> Result<Json<Order>, StatusCode> {
    let mut orders = orders.lock();
    let order = orders.iter_mut().find(|order| order.id == id).ok_or(StatusCode::NOT_FOUND)?;
    if order.status != "open" {
        return Err(StatusCode::CONFLICT);
    }
    order.status = "cancelled";
    Ok(Json(order.clone()))
}

#[derive(Deserialize)]
struct Audit {
    policy: Option<String>,
}

async fn audit(body: Option<Json<Audit>>) -> Json<Value> {
    let policy =
        body.and_then(|body| body.0.policy).unwrap_or_else(|| "allow read orders\nallow * invoices".to_owned());
    let lines = (1..).zip(policy.lines());
    let wild = lines.filter(|(_, text)| text.contains('*'));
    let findings: Vec<_> =
        wild.map(|(line, text)| json!({"line": line, "text": text, "finding": "grants by wildcard"})).collect();
    Json(json!({"linesRead": policy.lines().count(), "findings": findings}))
}
