//! Routes a request to a tool, a flow, the backend or an answer, within the caller's tier. It never runs an `act`.

pub mod bidding;

use postern_domain::access::Tier;
use postern_domain::agent::Catalog;
use postern_domain::base::advice::Unsure;
use postern_domain::flow::Run;
use postern_domain::request::{Ask, Content, Finding, Request, Routing, Write};
use postern_domain::router::{Decision, Route, Toolbox};
use postern_domain::tools::{Arguments, Effect, Tool};
use serde_json::json;

use crate::upstream::{self, tool_calls};
use crate::{Agent, App, Error, agent};

/// Decides what to do about the part of `request` that has not been routed yet.
pub(crate) async fn route(app: &App, agent: &Agent, tier: Tier, request: &Request) -> Result<Routing, Error> {
    let mut ask = request.unrouted.clone();
    let has_backend = agent.config.backend().is_some() && !request.unsent.is_empty();
    let (finding, decision) = match bidding::find(app, agent, &mut ask, has_backend).await? {
        Some(finding) => (finding, None),
        None if has_backend && (request.relay.is_some() || agent.record.catalog.is_empty()) => (Finding::Backend, None),
        None => find(app, agent, tier, request, &ask, has_backend).await?,
    };
    Ok(Routing { finding, decision, ask })
}

async fn find(
    app: &App,
    agent: &Agent,
    tier: Tier,
    request: &Request,
    ask: &Ask,
    has_backend: bool,
) -> Result<(Finding, Option<Decision>), Error> {
    let catalog = agent::catalog(app, agent).await?;
    let toolbox = catalog.toolbox(&agent.config.tiers.of(tier));
    let (is_words, route) = match request.route_without_words(ask, &toolbox) {
        Some(route) => (false, Ok(route)),
        None => (true, route_words(app, &toolbox, &request.words).await),
    };
    Ok(match route {
        Err(unsure) => (Finding::Unsure(unsure), None),
        Ok(Route::NoFit) if has_backend && request.decision.is_none() => (Finding::Backend, None),
        Ok(Route::NoFit) => match is_words.then(|| answer_from(app, agent, &catalog, &request.words)).flatten() {
            Some(answering) => (answering.await, None),
            None => (Finding::NothingFits(request.nothing_fits(ask)), None),
        },
        Ok(Route::Ask(question, decision)) => (Finding::Question(question), Some(decision)),
        Ok(Route::Ready(tool, decision)) => {
            let arguments = decision.arguments.clone();
            let finding = match agent.config.flows.iter().find(|flow| flow.id == tool.id) {
                Some(flow) => Finding::Flow(Box::new(Run::new(flow.clone(), arguments))),
                None => use_tool(app, agent, tool, arguments).await?,
            };
            (finding, Some(decision))
        }
    })
}

pub(crate) async fn use_tool(app: &App, agent: &Agent, tool: &Tool, arguments: Arguments) -> Result<Finding, Error> {
    Ok(match tool.effect {
        Effect::Act => Finding::Write(Write::new(tool, arguments, app.clock.now())),
        Effect::Read => match tool_calls::call(app, tool_calls::prepare(app, agent, tool, &arguments).await?).await {
            Ok(content) => Finding::Answer(content),
            Err(failure) => Finding::Failure(failure.reply),
        },
    })
}

pub(crate) async fn route_words<'a>(app: &App, toolbox: &Toolbox<'a>, words: &str) -> Result<Route<'a>, Unsure> {
    match app.settings.model.as_ref().and_then(|_| toolbox.shortlist(words)) {
        Some(shortlist) => shortlist.decide(upstream::consult(app, &shortlist.prompt).await),
        None => Ok(toolbox.route(words)),
    }
}

/// Has the model answer from the agent's knowledge files. Returns `None` if `[answers]` is absent or names a backend.
fn answer_from(app: &App, agent: &Agent, catalog: &Catalog, question: &str) -> Option<impl Future<Output = Finding>> {
    let floor = agent.config.answers.as_ref().filter(|answers| answers.backend.is_none())?.confidence_floor;
    Some(async move {
        let enquiry = catalog.enquiry(question);
        enquiry.decide(upstream::consult(app, &enquiry.prompt).await, floor).map_or_else(Finding::Unsure, |sourced| {
            Finding::Answer(Content {
                result: Some(json!({"quote": sourced.quote, "source": sourced.source})),
                text: sourced.answer,
            })
        })
    })
}
