//! The auction function: sealed-bid auctions, delegation and proposals out, for signed-in people.

mod proposals;

use std::convert::Infallible;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use futures::{StreamExt, stream};
use postern_api::ListQuery;
use postern_api::people::{AuctionAnswer, Delegation, DelegationAnswer, ListedAuction, ListedDelegation};
use postern_domain::auction::Tender;
use postern_domain::base::ids::SessionId;
use postern_domain::base::page::Page;
use postern_domain::peer_tasks::PeerTask;
use postern_http::Reply;
use postern_http::error::{ApiError, body_of};
use postern_http::extract::{IdempotencyKey, PathId, Query, Shared, SignIn, Unread, Until};
use postern_http::openapi::{EventStream, Raw};
use postern_http::routes::{Routes, Section};
use postern_platform::runtime::trace;
use postern_service::access::sign_in::{self, Allowance, Presented};
use postern_service::peer_tasks::{self, Submission, delegation, earlier};
use postern_service::{App, Error, auction};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "people", prefix: "/api/a2a", warns: false });
    routes.post("/auction", "Run a sealed-bid auction", run_auction);
    routes.get("/auction", "List your auctions, newest first", list_auctions);
    routes.get("/auction/{task}", "Read an auction", get_auction);
    routes.post("/tasks", "Give a job to a peer", delegate);
    routes.get("/tasks", "List your delegations, latest first", list_delegations);
    routes.get("/tasks/{task}", "Read a delegation", get_delegation);
    proposals::routes(routes);
}

async fn submission<T>(key: IdempotencyKey, body: Unread<T>) -> Result<Submission, Error> {
    Ok(Submission { key: key.checked()?, body: body.json().await? })
}

fn no_task() -> Error {
    Error::NotFound("no such task".to_owned())
}

/// Runs an auction. With `Accept: text/event-stream`, it sends the auction's state at each change, and the result last.
async fn run_auction(
    State(app): Shared,
    Until(deadline): Until,
    SignIn(person): SignIn,
    key: IdempotencyKey,
    headers: HeaderMap,
    body: Unread<Tender>,
) -> Result<Raw<(Json<AuctionAnswer>, EventStream)>, ApiError> {
    let user = sign_in::admit(&app, &person, Allowance::Auctions).await?;
    let submission = submission(key, body).await?;
    let wants_events =
        headers.get(ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/event-stream"));
    let (report, mut reports) = mpsc::unbounded_channel();
    // The auction runs in its own task, so that no bids are lost if the client hangs up. The response ends only when
    // that task does.
    let run = async move {
        let watch = |peer_task: &PeerTask| {
            if wants_events {
                _ = report.send(AuctionAnswer::of(peer_task).ok_or_else(no_task));
            }
        };
        let result = Box::pin(auction::run(&app, &user, &submission, deadline, watch)).await;
        _ = report.send(result.and_then(|peer_task| AuctionAnswer::of(&peer_task).ok_or_else(no_task)));
    };
    tokio::spawn(trace::inherited(run));

    // Wait for the first report before starting a stream. A refusal comes first, and so can keep its HTTP status.
    let first =
        reports.recv().await.ok_or_else(|| postern_platform::Outage::new("running an auction", "it stopped"))??;
    if !wants_events {
        return Ok(Raw::new(Json(first)));
    }
    let events = stream::iter([Ok(first)]).chain(stream::poll_fn(move |context| reports.poll_recv(context)));
    let frames = events.map(|event| {
        let data = event.inspect_err(Error::log).map_or_else(|error| body_of(&error), |auction| json!(auction));
        Ok::<_, Infallible>(format!("data: {data}\n\n"))
    });
    Ok(Raw::new(([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(frames))))
}

async fn delegate(
    app: Shared,
    Until(deadline): Until,
    SignIn(person): SignIn,
    key: IdempotencyKey,
    body: Unread<Delegation>,
) -> Reply<DelegationAnswer> {
    let user = sign_in::admit(&app, &person, Allowance::Delegations).await?;
    let task = Box::pin(delegation::delegate(&app, &user, &submission(key, body).await?, deadline)).await?;
    Ok(Json(DelegationAnswer::of(task).ok_or_else(no_task)?))
}

async fn list_auctions(
    app: Shared,
    SignIn(person): SignIn,
    Query(list): Query<ListQuery>,
) -> Reply<Page<ListedAuction>> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    Ok(Json(earlier::auctions(&app, &user, list.cursor()).await?))
}

async fn list_delegations(
    app: Shared,
    SignIn(person): SignIn,
    Query(list): Query<ListQuery>,
) -> Reply<Page<ListedDelegation>> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    Ok(Json(earlier::delegations(&app, &user, list.cursor()).await?))
}

#[derive(Deserialize, JsonSchema)]
struct WithInput {
    /// Whether to add what the peer was given: an auction's `inputData`, or a delegation's `prompt`.
    #[serde(default)]
    input: bool,
}

async fn get_auction(
    app: Shared,
    PathId(id): PathId<SessionId>,
    SignIn(person): SignIn,
    Query(WithInput { input }): Query<WithInput>,
) -> Reply<AuctionAnswer> {
    let mut answer = AuctionAnswer::of(&read(&app, id, &person).await?).ok_or_else(no_task)?;
    if input {
        answer.auction.input_data = earlier::input_of(&app, &answer.auction.task_id).await?;
    }
    Ok(Json(answer))
}

async fn get_delegation(
    app: Shared,
    PathId(id): PathId<SessionId>,
    SignIn(person): SignIn,
    Query(WithInput { input }): Query<WithInput>,
) -> Reply<DelegationAnswer> {
    let mut answer = DelegationAnswer::of(read(&app, id, &person).await?).ok_or_else(no_task)?;
    if input {
        answer.prompt = Some(earlier::prompt_of(&app, &answer.task_id).await?);
    }
    Ok(Json(answer))
}

async fn read(app: &App, id: Option<SessionId>, person: &Presented) -> Result<PeerTask, Error> {
    let user = sign_in::admit(app, person, Allowance::Calls).await?;
    peer_tasks::get(app, &user, &id.ok_or_else(no_task)?).await
}
