//! The routes for the proposals that a signed-in person sends out.

use axum::Json;
use postern_api::ListQuery;
use postern_api::proposals::{ProposalView, SentProposal};
use postern_domain::base::ids::SessionId;
use postern_domain::base::page::Page;
use postern_domain::outgoing::{Answer, NewProposal};
use postern_http::Reply;
use postern_http::extract::{IdempotencyKey, PathId, Query, Shared, SignIn, Unread, Until};
use postern_http::routes::Routes;
use postern_service::access::sign_in::{self, Allowance};
use postern_service::{Error, outgoing};
use schemars::JsonSchema;
use serde::Deserialize;

pub fn routes(routes: &mut impl Routes) {
    routes.post("/v1/proposals", "Send a proposal to peers", send_proposal);
    routes.get("/v1/proposals", "List your proposals, newest first", list_sent_proposals);
    routes.get("/v1/proposals/{proposal}", "Read a proposal of yours", get_sent_proposal);
    routes.post("/v1/proposals/{proposal}", "Answer or withdraw a proposal of yours", answer_sent_proposal);
}

#[derive(Deserialize, JsonSchema)]
struct AtStep {
    /// The proposal's `step` when you read it. If it has moved on since, the answer is refused.
    step: Option<u64>,
}

fn no_proposal() -> Error {
    Error::NotFound("no such proposal".to_owned())
}

async fn send_proposal(
    app: Shared,
    Until(deadline): Until,
    SignIn(person): SignIn,
    key: IdempotencyKey,
    body: Unread<NewProposal>,
) -> Reply<SentProposal> {
    let user = sign_in::admit(&app, &person, Allowance::Proposals).await?;
    let submission = crate::submission(key, body).await?;
    Ok(Json(Box::pin(outgoing::propose(&app, &user, &submission, deadline)).await?.into()))
}

async fn list_sent_proposals(
    app: Shared,
    SignIn(person): SignIn,
    Query(query): Query<ListQuery>,
) -> Reply<Page<ProposalView>> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    Ok(Json(outgoing::list(&app, &user, query.cursor()).await?.map(Into::into)))
}

async fn get_sent_proposal(app: Shared, PathId(id): PathId<SessionId>, SignIn(person): SignIn) -> Reply<SentProposal> {
    let user = sign_in::admit(&app, &person, Allowance::Calls).await?;
    Ok(Json(outgoing::get(&app, &user, &id.ok_or_else(no_proposal)?).await?.into()))
}

async fn answer_sent_proposal(
    app: Shared,
    Until(deadline): Until,
    PathId(id): PathId<SessionId>,
    SignIn(person): SignIn,
    Query(AtStep { step }): Query<AtStep>,
    body: Unread<Answer>,
) -> Reply<SentProposal> {
    let user = sign_in::admit(&app, &person, Allowance::Proposals).await?;
    let (id, answer) = (id.ok_or_else(no_proposal)?, body.read().await?);
    Ok(Json(Box::pin(outgoing::answer(&app, &user, (&id, step), &answer, deadline)).await?.into()))
}
