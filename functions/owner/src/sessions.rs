//! The owner API for what callers have sent: the inbox, sessions and dead letters.

use axum::Json;
use postern_api::ListQuery;
use postern_api::callers::{IssuedLink, RevokedLink};
use postern_api::sessions::{Answered, CounterPreview, DraftCounter, SessionSummary, SessionView, Timeline};
use postern_domain::access::NewLink;
use postern_domain::base::ids::{AgentId, InboxId, LetterId, LinkId, SessionId};
use postern_domain::base::page::Page;
use postern_domain::inbox::Answer;
use postern_domain::jobs::DeadLetter;
use postern_domain::session::InboxItem;
use postern_http::Reply;
use postern_http::extract::{Query, Sent, Shared, Theirs};
use postern_http::routes::{Routes, Section};
use postern_service::console::{sessions, views};
use postern_service::controls::pages;
use postern_service::inbox;
use postern_service::worker::dead_letters;

use crate::lists::{InboxQuery, SessionsQuery};

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "owners", prefix: "/api/owner/v1", warns: true });
    routes.get("/agents/{agent}/inbox", "What waits for the owner", list_inbox);
    routes.get("/inbox/{item}", "Read one item, whole", get_item);
    routes.post("/inbox/{item}", "Answer an item", answer_item);
    routes.post("/inbox/{item}/counter-preview", "See the deal that a counter would offer", preview_counter);
    routes.get("/agents/{agent}/sessions", "List sessions", list_sessions);
    routes.get("/sessions/{session}", "How a session stands", get_session);
    routes.get("/sessions/{session}/ledger", "A session's timeline", get_timeline);
    routes.post("/sessions/{session}/links", "Make a link to a task's hosted page", create_link_as_owner);
    routes.delete("/links/{link}", "Revoke a link", revoke_link_as_owner);
    routes.get("/agents/{agent}/dead-letters", "List dead letters", list_dead_letters);
    routes.post("/dead-letters/{letter}/retry", "Retry a dead letter", retry_dead_letter);
    routes.delete("/dead-letters/{letter}", "Drop a dead letter", drop_dead_letter);
}

async fn list_inbox(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<InboxQuery>,
) -> Reply<Page<InboxItem>> {
    Ok(Json(inbox::listing::list(&app, &admin, &agent, &query.listing(&agent)?).await?))
}

async fn get_item(app: Shared, Theirs(admin, item): Theirs<InboxId>) -> Reply<InboxItem> {
    Ok(Json(inbox::get(&app, &admin, &item).await?))
}

async fn preview_counter(
    app: Shared,
    Theirs(admin, item): Theirs<InboxId>,
    Sent(draft): Sent<DraftCounter>,
) -> Reply<CounterPreview> {
    Ok(Json(Box::pin(inbox::preview_counter(&app, &admin, &item, draft)).await?))
}

async fn answer_item(app: Shared, Theirs(admin, item): Theirs<InboxId>, Sent(answer): Sent<Answer>) -> Reply<Answered> {
    Ok(Json(inbox::answer(&app, &admin.writing()?, &item, &answer).await?.into()))
}

async fn list_sessions(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<SessionsQuery>,
) -> Reply<Page<SessionSummary>> {
    Ok(Json(sessions::list(&app, &admin, &agent, &query.listing(&agent)?).await?))
}

async fn get_session(app: Shared, Theirs(admin, id): Theirs<SessionId>) -> Reply<SessionView> {
    Ok(Json(views::session_for_owner(&app, &admin, &id).await?))
}

async fn get_timeline(app: Shared, Theirs(admin, id): Theirs<SessionId>) -> Reply<Timeline> {
    Ok(Json(views::timeline(&app, &admin, &id).await?))
}

async fn create_link_as_owner(
    app: Shared,
    Theirs(admin, id): Theirs<SessionId>,
    Sent(new): Sent<NewLink>,
) -> Reply<IssuedLink> {
    Ok(Json(pages::link_for_owner(&app, &admin.writing()?, &id, &new).await?))
}

async fn revoke_link_as_owner(app: Shared, Theirs(admin, link): Theirs<LinkId>) -> Reply<RevokedLink> {
    Ok(Json(pages::revoke_as_owner(&app, &admin.writing()?, &link).await?))
}

async fn list_dead_letters(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(list): Query<ListQuery>,
) -> Reply<Page<DeadLetter>> {
    Ok(Json(dead_letters::list(&app, &admin, &agent, list.cursor()).await?))
}

async fn retry_dead_letter(app: Shared, Theirs(admin, letter): Theirs<LetterId>) -> Reply<DeadLetter> {
    Ok(Json(dead_letters::clear(&app, &admin.writing()?, &letter, true).await?))
}

async fn drop_dead_letter(app: Shared, Theirs(admin, letter): Theirs<LetterId>) -> Reply<DeadLetter> {
    Ok(Json(dead_letters::clear(&app, &admin.writing()?, &letter, false).await?))
}
