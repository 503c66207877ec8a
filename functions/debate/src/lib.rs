//! The debate function: a signed-in person's debates, one turn a call.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use postern_domain::debate::Call;
use postern_service::http::{PathId, idempotency_key, read_as, read_json};
use postern_service::sign_in::Allowance;
use postern_service::{Error, Routes, Service};
use serde_json::{Value, json};

type App = State<Arc<Service>>;
type Answer = Result<Json<Value>, Error>;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/a2a/messages", post(take_turn))
        .route("/api/a2a/debates", post(open_debate))
        .route("/api/a2a/debates/{session}", get(get_debate))
        .route("/api/a2a/debates/{session}/decision", post(decide))
}

async fn take_turn(State(service): App, headers: HeaderMap, body: Body) -> Answer {
    let user = service.admit_user(&headers, Allowance::DebateTurns).await?;
    let debate = service
        .debate_turn(&user, &Call::read(&read_json(body).await?)?, idempotency_key(&headers)?.as_deref())
        .await?;
    let turn = debate.transcript.last().ok_or(Error::NoSession)?;
    let next = debate.next_speaker().filter(|_| debate.session_id.is_some()).map(|next| &next.name);
    Ok(Json(json!({
        "success": true, "reply": turn.reply, "sender": turn.speaker, "turn": turn.turn, "timestamp": turn.timestamp,
        "sessionId": debate.session_id, "next": next,
    })))
}

async fn open_debate(State(service): App, headers: HeaderMap, body: Body) -> Answer {
    let user = service.admit_user(&headers, Allowance::Calls).await?;
    Ok(Json(service.open_debate(&user, read_as(body).await?).await?.shown(None)))
}

async fn get_debate(State(service): App, PathId(id): PathId<String>, headers: HeaderMap) -> Answer {
    let user = service.admit_user(&headers, Allowance::Calls).await?;
    let (debate, decision) = service.debate(&user, &id.ok_or(Error::NoSession)?).await?;
    Ok(Json(debate.shown(decision.as_ref())))
}

async fn decide(State(service): App, PathId(id): PathId<String>, headers: HeaderMap, body: Body) -> Answer {
    let user = service.admit_user(&headers, Allowance::Calls).await?;
    let id = id.ok_or(Error::NoSession)?;
    let decision = service.decide(&user, &id, read_as(body).await?).await?;
    Ok(Json(json!({"success": true, "sessionId": id, "decision": decision})))
}
