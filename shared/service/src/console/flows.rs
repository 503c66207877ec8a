//! Shows and checks an agent's flows for the editor, and saves one if the agent's file allows that.

use postern_api::edits::{ArgumentView, FlowCheck, FlowEdit, FlowsView, ToolView};
use postern_domain::agent::edit::{Edit, in_toml};
use postern_domain::base::ids::AgentId;
use postern_domain::base::text::excerpt;
use postern_domain::tools::{Effect, Tool};

use crate::access::admins::{Admin, Owner};
use crate::config::edits;
use crate::upstream::a2a_client;
use crate::{Agent, App, Error, agent};

pub async fn list(app: &App, _: &Admin, id: &AgentId) -> Result<FlowsView, Error> {
    view(app, &agent::loaded(app, id).await?).await
}

pub async fn save(app: &App, owner: &Owner, id: &AgentId, edit: &FlowEdit) -> Result<FlowsView, Error> {
    view(app, &edits::save(app, owner, id, &Edit::of_flow(&edit.was, &edit.now)?).await?).await
}

async fn view(app: &App, agent: &Agent) -> Result<FlowsView, Error> {
    let catalog = agent::catalog(app, agent).await?;
    Ok(FlowsView {
        revision: agent.record.revision,
        flows: agent.config.flows.clone(),
        tools: catalog.tools.iter().filter(|tool| !tool.is_flow()).map(tool_view).collect(),
        peers: a2a_client::peers(app).await?.peers.into_iter().map(|peer| peer.name).collect(),
    })
}

fn tool_view(tool: &Tool) -> ToolView {
    let arguments = tool.arguments().map(|(name, schema)| ArgumentView {
        name: name.to_owned(),
        r#type: tool.resolve(schema)["type"].clone(),
        is_required: tool.requires(name),
    });
    ToolView {
        id: tool.id.clone(),
        purpose: excerpt(tool.purpose(), 120),
        writes: tool.effect == Effect::Act,
        arguments: arguments.collect(),
    }
}

/// It needs no `editable`, so that any owner can draw a flow and hand its TOML to whoever keeps the files.
pub async fn check(app: &App, _: &Admin, id: &AgentId, edit: &FlowEdit) -> Result<FlowCheck, Error> {
    let agent = agent::loaded(app, id).await?;
    let (check, draft) = edits::check(app, &agent, Edit::of_flow(&edit.was, &edit.now)).await?;
    let Some((draft, flow)) = draft.as_ref().and_then(|draft| Some((draft, draft.edited.flow()?))) else {
        return Ok(FlowCheck { check, warnings: Vec::new(), view: None, toml: None });
    };
    let is_stuck = check.faults.is_empty() && !draft.edited.config.lets_run(flow, &draft.catalog);
    let stuck = "No tier may run this flow. The agent's file must give one the flow and its steps' tools.";
    Ok(FlowCheck {
        check,
        warnings: is_stuck.then(|| stuck.to_owned()).into_iter().collect(),
        view: Some(flow.view(&draft.catalog.tools)),
        toml: Some(in_toml::flow(flow)),
    })
}
