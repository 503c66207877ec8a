//! The debate function: a signed-in person's debates, one turn a call.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use postern_domain::debate::Call;
use postern_service::access::sign_in::{self, Allowance};
use postern_service::http::{PathId, Routes, idempotency_key, read_as, read_json};
use postern_service::{App, Error, debate};
use serde_json::{Value, json};

type Shared = State<Arc<App>>;
type Answer = Result<Json<Value>, Error>;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/a2a/messages", post(take_turn))
        .route("/api/a2a/debates", post(open_debate))
        .route("/api/a2a/debates/{session}", get(get_debate))
        .route("/api/a2a/debates/{session}/decision", post(decide))
}

async fn take_turn(State(app): Shared, headers: HeaderMap, body: Body) -> Answer {
    let user = sign_in::admit(&app, &headers, Allowance::DebateTurns).await?;
    let debate =
        debate::take_turn(&app, &user, &Call::read(&read_json(body).await?)?, idempotency_key(&headers)?.as_deref())
            .await?;
    let turn = debate.transcript.last().ok_or(Error::NoSession)?;
    let next = debate.next_speaker().filter(|_| debate.session_id.is_some()).map(|next| &next.name);
    Ok(Json(json!({
        "success": true, "reply": turn.reply, "sender": turn.speaker, "turn": turn.turn, "timestamp": turn.timestamp,
        "sessionId": debate.session_id, "next": next,
    })))
}

async fn open_debate(State(app): Shared, headers: HeaderMap, body: Body) -> Answer {
    let user = sign_in::admit(&app, &headers, Allowance::Calls).await?;
    Ok(Json(debate::open(&app, &user, read_as(body).await?).await?.shown(None)))
}

async fn get_debate(State(app): Shared, PathId(id): PathId<String>, headers: HeaderMap) -> Answer {
    let user = sign_in::admit(&app, &headers, Allowance::Calls).await?;
    let (debate, decision) = debate::get(&app, &user, &id.ok_or(Error::NoSession)?).await?;
    Ok(Json(debate.shown(decision.as_ref())))
}

async fn decide(State(app): Shared, PathId(id): PathId<String>, headers: HeaderMap, body: Body) -> Answer {
    let user = sign_in::admit(&app, &headers, Allowance::Calls).await?;
    let id = id.ok_or(Error::NoSession)?;
    let decision = debate::decide(&app, &user, &id, read_as(body).await?).await?;
    Ok(Json(json!({"success": true, "sessionId": id, "decision": decision})))
}
