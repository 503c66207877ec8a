//! The owner API for agents: their configs, trials and dates.

use axum::Json;
use postern_api::ListQuery;
use postern_api::agents::{
    AgentView, AppliedPeers, Block, BlockedDate, CalendarView, Chunk, FeedUrl, McpTools, PeerCapabilities, Release,
    Rollback, StoredChunk,
};
use postern_api::sessions::{Trial, TrialResult};
use postern_domain::agent::revision::Revision;
use postern_domain::agent::{AgentRecord, Chunks};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::page::Page;
use postern_domain::peer_tasks::Peers;
use postern_domain::represent::Hold;
use postern_http::Reply;
use postern_http::extract::{AdminOrPerson, Id, Query, ReadingAdmin, Sent, Shared, SignIn, Theirs, WritingAdmin};
use postern_http::routes::{Routes, Section};
use postern_service::access::owners;
use postern_service::access::sign_in::{self, Allowance};
use postern_service::config::{self, history, peers};
use postern_service::console::{trial, views};
use postern_service::represent::{dates, feed, imported};

use postern_domain::rules::approvals::ApprovedDay;
use postern_domain::tools::McpSource;
use postern_service::tools::{approvals, sources};

use crate::lists::{AgentsQuery, DatesQuery, DayQuery};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct ApplyQuery {
    /// Applies the config even if that undoes what an owner has changed in the console.
    #[serde(default)]
    force: bool,
}

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "owners", prefix: "/api/owner/v1", warns: true });
    routes.get("/agents", "List agents", list_agents);
    routes.get("/agents/{agent}", "An agent's card, tiers and flows", get_agent);
    routes.post("/agents/{agent}/try", "See what the agent would do", try_agent);
    routes.get("/agents/{agent}/approvals", "The writes that ran under standing approvals", list_approvals);
    routes.get("/agents/{agent}/dates", "List taken dates", list_dates);
    routes.get("/agents/{agent}/calendars", "Your own calendars, and the dates that they close", list_calendars);
    routes.post("/agents/{agent}/dates/block", "Block dates", block_dates);
    routes.post("/agents/{agent}/dates/release", "Release dates", release_dates);
    routes.post("/agents/{agent}/calendar-feed", "Make a new feed URL", create_feed);
    routes.delete("/agents/{agent}/calendar-feed", "End the feed", end_feed);
    routes.get("/agents/{agent}/revisions", "Who applied each of an agent's configs", list_revisions);
    routes.get("/capabilities", "What each peer's card offers", list_capabilities);
    routes.section(Section { tag: "admins", prefix: "/api/owner/v1", warns: true });
    routes.post("/chunks", "Upload a piece of a config", put_chunk);
    routes.get("/chunks/{digest}", "Read a piece of a config", get_chunk);
    routes.put("/agents/{agent}", "Point an agent at an uploaded config", apply_agent);
    routes.delete("/agents/{agent}", "Remove an agent", remove_agent);
    routes.post("/agents/{agent}/rollback", "Bring an earlier revision back", roll_back);
    routes.post("/mcp-tools", "Ask an MCP server for its tools", list_mcp_tools);
    routes.get("/peers", "Read the peers", get_peers);
    routes.put("/peers", "Replace the peers", apply_peers);
}

async fn list_agents(
    app: Shared,
    AdminOrPerson(principal): AdminOrPerson,
    Query(query): Query<AgentsQuery>,
) -> Reply<Page<AgentRecord>> {
    Ok(Json(owners::agents(&app, &principal, query.all, query.list.cursor()).await?))
}

async fn get_agent(app: Shared, Theirs(admin, agent): Theirs<AgentId>) -> Reply<AgentView> {
    Ok(Json(views::agent_for_owner(&app, &admin, &agent).await?))
}

async fn try_agent(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(trial): Sent<Trial>) -> Reply<TrialResult> {
    Ok(Json(Box::pin(trial::run(&app, &admin.writing()?, &agent, trial)).await?))
}

async fn list_approvals(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<DayQuery>,
) -> Reply<Page<ApprovedDay>> {
    Ok(Json(approvals::list(&app, &admin, &agent, query.day.map(|day| day.0), query.list.cursor()).await?))
}

async fn list_mcp_tools(
    app: Shared,
    ReadingAdmin(admin): ReadingAdmin,
    Sent(source): Sent<McpSource>,
) -> Reply<McpTools> {
    Ok(Json(Box::pin(sources::list_for_apply(&app, &admin, &source)).await?))
}

async fn list_dates(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<DatesQuery>,
) -> Reply<Page<Hold>> {
    Ok(Json(dates::list(&app, &admin, &agent, query.from.map(|day| day.0), query.list.cursor()).await?))
}

async fn list_calendars(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(_): Query<ListQuery>,
) -> Reply<Page<CalendarView>> {
    Ok(Json(Page::new(imported::list(&app, &admin, &agent).await?, None)))
}

async fn block_dates(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(block): Sent<Block>,
) -> Reply<Vec<BlockedDate>> {
    Ok(Json(dates::block(&app, &admin.writing()?, &agent, &block).await?))
}

async fn release_dates(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(release): Sent<Release>,
) -> Reply<Vec<Hold>> {
    Ok(Json(dates::release(&app, &admin.writing()?, &agent, &release).await?))
}

async fn create_feed(app: Shared, Theirs(admin, agent): Theirs<AgentId>) -> Reply<FeedUrl> {
    Ok(Json(FeedUrl { url: feed::set(&app, &admin.writing()?, &agent, true).await? }))
}

async fn end_feed(app: Shared, Theirs(admin, agent): Theirs<AgentId>) -> Reply<FeedUrl> {
    Ok(Json(FeedUrl { url: feed::set(&app, &admin.writing()?, &agent, false).await? }))
}

async fn put_chunk(app: Shared, WritingAdmin(owner): WritingAdmin, Sent(chunk): Sent<Chunk>) -> Reply<StoredChunk> {
    Ok(Json(StoredChunk { digest: config::put_chunk(&app, &owner, &chunk).await? }))
}

async fn get_chunk(app: Shared, ReadingAdmin(admin): ReadingAdmin, Id(digest): Id<Digest>) -> Reply<Chunk> {
    Ok(Json(config::chunk(&app, &admin, digest).await?))
}

async fn apply_agent(
    app: Shared,
    WritingAdmin(owner): WritingAdmin,
    Id(agent): Id<AgentId>,
    Query(ApplyQuery { force }): Query<ApplyQuery>,
    Sent(chunks): Sent<Chunks>,
) -> Reply<AgentRecord> {
    Ok(Json(config::apply(&app, &owner, &agent, &chunks, force).await?))
}

async fn remove_agent(app: Shared, WritingAdmin(owner): WritingAdmin, Id(agent): Id<AgentId>) -> Reply<AgentRecord> {
    Ok(Json(config::remove_agent(&app, &owner, &agent).await?))
}

async fn list_revisions(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(list): Query<ListQuery>,
) -> Reply<Page<Revision>> {
    Ok(Json(history::list(&app, &admin, &agent, list.cursor()).await?))
}

async fn roll_back(
    app: Shared,
    WritingAdmin(owner): WritingAdmin,
    Id(agent): Id<AgentId>,
    Sent(Rollback { to }): Sent<Rollback>,
) -> Reply<AgentRecord> {
    Ok(Json(history::roll_back(&app, &owner, &agent, to).await?))
}

async fn list_capabilities(app: Shared, SignIn(person): SignIn) -> Reply<Page<PeerCapabilities>> {
    Ok(Json(views::peers_capabilities(&app, &sign_in::admit(&app, &person, Allowance::Calls).await?).await?))
}

async fn get_peers(app: Shared, ReadingAdmin(admin): ReadingAdmin) -> Reply<AppliedPeers> {
    Ok(Json(peers::get(&app, &admin).await?))
}

async fn apply_peers(app: Shared, WritingAdmin(owner): WritingAdmin, Sent(new): Sent<Peers>) -> Reply<AppliedPeers> {
    Ok(Json(AppliedPeers { peers: peers::apply(&app, &owner, &new).await?.peers, warnings: Vec::new() }))
}
