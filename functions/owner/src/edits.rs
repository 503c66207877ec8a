//! The owner API for changing an agent's bar and flows.

use axum::Json;
use postern_api::edits::{BarCheck, BarEdit, BarView, FlowCheck, FlowEdit, FlowTrial, FlowTrialResult, FlowsView};
use postern_domain::base::ids::AgentId;
use postern_http::Reply;
use postern_http::extract::{Sent, Shared, Theirs};
use postern_http::routes::{Routes, Section};
use postern_service::console::{bar, flow_trial, flows};

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "owners", prefix: "/api/owner/v1", warns: true });
    routes.get("/agents/{agent}/bar", "Read the bar, if it is editable", get_bar);
    routes.post("/agents/{agent}/bar", "Change the bar", edit_bar);
    routes.post("/agents/{agent}/bar/check", "Check a change, and decide recent proposals by it", check_bar);
    routes.get("/agents/{agent}/flows", "The flows, and the tools that they can use", list_flows);
    routes.post("/agents/{agent}/flows", "Add, change or remove a flow", edit_flow);
    routes.post("/agents/{agent}/flows/check", "Check a flow, and get its TOML", check_flow);
    routes.post("/agents/{agent}/flows/try", "Run a flow with no write made", try_flow);
}

async fn get_bar(app: Shared, Theirs(admin, agent): Theirs<AgentId>) -> Reply<BarView> {
    Ok(Json(bar::get(&app, &admin, &agent).await?))
}

async fn edit_bar(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(edit): Sent<BarEdit>) -> Reply<BarView> {
    Ok(Json(Box::pin(bar::save(&app, &admin.writing()?, &agent, &edit)).await?))
}

async fn check_bar(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(edit): Sent<BarEdit>) -> Reply<BarCheck> {
    Ok(Json(Box::pin(bar::check(&app, &admin, &agent, &edit)).await?))
}

async fn list_flows(app: Shared, Theirs(admin, agent): Theirs<AgentId>) -> Reply<FlowsView> {
    Ok(Json(flows::list(&app, &admin, &agent).await?))
}

async fn edit_flow(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(edit): Sent<FlowEdit>) -> Reply<FlowsView> {
    Ok(Json(Box::pin(flows::save(&app, &admin.writing()?, &agent, &edit)).await?))
}

async fn check_flow(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(edit): Sent<FlowEdit>,
) -> Reply<FlowCheck> {
    Ok(Json(Box::pin(flows::check(&app, &admin, &agent, &edit)).await?))
}

async fn try_flow(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(trial): Sent<FlowTrial>,
) -> Reply<FlowTrialResult> {
    Ok(Json(Box::pin(flow_trial::run(&app, &admin.writing()?, &agent, trial)).await?))
}
