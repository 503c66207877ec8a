//! The debate function: runs a signed-in person's debates, one turn for each call.

use axum::Json;
use postern_api::ListQuery;
use postern_api::people::{DebateView, DecisionAnswer, ListedDebate, NewDebate, NewDecision, TurnAnswer};
use postern_domain::base::page::Page;
use postern_domain::debate::Call;
use postern_http::Reply;
use postern_http::extract::{IdempotencyKey, PathId, Query, Shared, SignIn, Unread};
use postern_http::routes::{Routes, Section};
use postern_service::access::sign_in::{self, Allowance};
use postern_service::{Error, debate};

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "people", prefix: "/api/a2a", warns: false });
    routes.post("/messages", "Call a debate's next turn", take_debate_turn);
    routes.post("/debates", "Open a debate", open_debate);
    routes.get("/debates", "List your debates, latest first", list_debates);
    routes.get("/debates/{session}", "Read a debate", get_debate);
    routes.post("/debates/{session}/decision", "Record your decision", decide_debate);
}

async fn take_debate_turn(
    app: Shared,
    SignIn(person): SignIn,
    key: IdempotencyKey,
    body: Unread<Call>,
) -> Reply<TurnAnswer> {
    let user = sign_in::admit(&app, &person, Allowance::DebateTurns).await?;
    let debate = debate::take_turn(&app, &user, &Call::read(&body.json().await?)?, key.checked()?.as_deref()).await?;
    Ok(Json(TurnAnswer::of(debate).ok_or(Error::NoSession)?))
}

async fn open_debate(app: Shared, SignIn(person): SignIn, body: Unread<NewDebate>) -> Reply<DebateView> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    Ok(Json(DebateView::of(debate::open(&app, &user, body.read().await?).await?, None)))
}

async fn list_debates(app: Shared, SignIn(person): SignIn, Query(list): Query<ListQuery>) -> Reply<Page<ListedDebate>> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    Ok(Json(debate::list(&app, &user, list.cursor()).await?.map(Into::into)))
}

async fn get_debate(app: Shared, PathId(id): PathId<String>, SignIn(person): SignIn) -> Reply<DebateView> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    let (debate, decision) = debate::get(&app, &user, &id.ok_or(Error::NoSession)?).await?;
    Ok(Json(DebateView::of(debate, decision)))
}

async fn decide_debate(
    app: Shared,
    PathId(id): PathId<String>,
    SignIn(person): SignIn,
    body: Unread<NewDecision>,
) -> Reply<DecisionAnswer> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    let session_id = id.ok_or(Error::NoSession)?;
    let decision = debate::decide(&app, &user, &session_id, body.read().await?).await?;
    Ok(Json(DecisionAnswer { success: true, session_id, decision }))
}
