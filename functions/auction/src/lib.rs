//! The auction function: sealed-bid auctions and delegation, for signed-in people.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures::{StreamExt, stream};
use postern_domain::base::ids::SessionId;
use postern_domain::peer_tasks::PeerTask;
use postern_service::access::sign_in::{self, Allowance};
use postern_service::http::{PathId, Routes, Until, idempotency_key, read_json};
use postern_service::peer_tasks::{self, Submission, delegation};
use postern_service::{App, Error, auction};
use serde_json::Value;
use tokio::sync::mpsc;
use tracing::Instrument;

type Shared = State<Arc<App>>;

pub fn routes() -> Routes {
    Routes::new()
        .route("/api/a2a/auction", post(run_auction))
        .route("/api/a2a/auction/{task}", get(get_auction))
        .route("/api/a2a/tasks", post(delegate))
        .route("/api/a2a/tasks/{task}", get(get_delegation))
}

async fn submission(headers: &HeaderMap, body: Body) -> Result<Submission, Error> {
    Ok(Submission { key: idempotency_key(headers)?, body: read_json(body).await? })
}

fn shown(view: Option<Value>) -> Result<Json<Value>, Error> {
    view.map(Json).ok_or_else(|| Error::NotFound("no such task".to_owned()))
}

/// With `Accept: text/event-stream`, the auction as it stands is sent at each change, and the result last.
async fn run_auction(
    State(app): Shared,
    Until(deadline): Until,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Error> {
    let user = sign_in::admit(&app, &headers, Allowance::Auctions).await?;
    let submission = submission(&headers, body).await?;
    let wants_events =
        headers.get(ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/event-stream"));
    let (report, mut reports) = mpsc::unbounded_channel();
    // Spawned, so that a client who hangs up loses no bids. The response ends only when this does.
    let run = async move {
        let watch = |peer_task: &PeerTask| {
            if wants_events {
                _ = report.send(shown(peer_task.as_auction()));
            }
        };
        let result = Box::pin(auction::run(&app, &user, &submission, deadline, watch)).await;
        _ = report.send(result.and_then(|peer_task| shown(peer_task.as_auction())));
    };
    tokio::spawn(run.in_current_span());

    // A refusal comes before any progress, and keeps its status.
    let first =
        reports.recv().await.ok_or_else(|| postern_platform::Outage::new("running an auction", "it stopped"))??;
    if !wants_events {
        return Ok(first.into_response());
    }
    let events = stream::iter([Ok(first)]).chain(stream::poll_fn(move |context| reports.poll_recv(context)));
    let frames = events.map(|event| {
        let data = event.inspect_err(Error::log).map_or_else(|error| error.body(), |Json(data)| data);
        Ok::<_, Infallible>(format!("data: {data}\n\n"))
    });
    Ok(([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(frames)).into_response())
}

async fn delegate(
    State(app): Shared,
    Until(deadline): Until,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Error> {
    let user = sign_in::admit(&app, &headers, Allowance::Delegations).await?;
    shown(
        Box::pin(delegation::delegate(&app, &user, &submission(&headers, body).await?, deadline))
            .await?
            .as_delegation(),
    )
}

async fn read(app: &App, id: Option<SessionId>, headers: &HeaderMap) -> Result<PeerTask, Error> {
    let user = sign_in::admit(&app, headers, Allowance::Calls).await?;
    peer_tasks::get(&app, &user, &id.ok_or_else(|| Error::NotFound("no such task".to_owned()))?).await
}

async fn get_auction(
    State(app): Shared,
    PathId(id): PathId<SessionId>,
    headers: HeaderMap,
) -> Result<Json<Value>, Error> {
    shown(read(&app, id, &headers).await?.as_auction())
}

async fn get_delegation(
    State(app): Shared,
    PathId(id): PathId<SessionId>,
    headers: HeaderMap,
) -> Result<Json<Value>, Error> {
    shown(read(&app, id, &headers).await?.as_delegation())
}
