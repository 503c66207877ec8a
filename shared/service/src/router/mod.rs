//! Routes a request to a tool, a flow, the backend or an answer, within the caller's tier. It never runs an `act`.

pub mod bidding;

use postern_domain::access::Mode;
use postern_domain::agent::Catalog;
use postern_domain::base::advice::Unsure;
use postern_domain::base::digest::Digest;
use postern_domain::flow::Run;
use postern_domain::request::{Ask, Content, Finding, Request, Routing, Write};
use postern_domain::router::{Decision, Route, Toolbox};
use postern_domain::rules::{Refused, Trace};
use postern_domain::tools::{Arguments, Effect};
use serde_json::json;

use crate::tools::{Unserved, User};
use crate::{Agent, App, Error, agent, upstream};

/// How surely a write's arguments are what its caller wants. A standing approval needs one of the first two.
#[derive(Clone, Copy)]
pub(crate) enum Consent {
    /// The caller sent exactly these, as data.
    Stated,
    /// The caller said yes to the call with this digest.
    Agreed(Digest),
    Inferred,
}

/// Decides what to do about the part of `request` that has not been routed yet.
pub(crate) async fn route(
    user @ User { agent, .. }: User<'_>,
    request: &Request,
    trace: &mut Trace,
) -> Result<Routing, Error> {
    let mut ask = request.unrouted.clone();
    let has_backend = agent.config.backend().is_some() && !request.unsent.is_empty();
    let (finding, decision) = match bidding::find(user, &mut ask, has_backend).await? {
        Some(finding) => (finding, None),
        None if has_backend && (request.relay.is_some() || agent.record.catalog.is_empty()) => (Finding::Backend, None),
        None => find(user, request, &ask, has_backend, trace).await?,
    };
    Ok(Routing { finding, decision, ask })
}

async fn find(
    user @ User { app, agent, contact }: User<'_>,
    request: &Request,
    ask: &Ask,
    has_backend: bool,
    trace: &mut Trace,
) -> Result<(Finding, Option<Decision>), Error> {
    let offer = agent::offer(app, agent, agent.config.who(contact)).await?;
    let (catalog, toolbox) = (offer.catalog(), offer.toolbox(&[]));
    let known = request.route_without_words(ask, &toolbox);
    let (is_words, kinds) = (known.is_none(), agent.config.kinds().map(|(kind, _)| kind.to_string()));
    // A backend can do more than the tools show, so it says for itself what it can do.
    if is_words
        && !has_backend
        && let Some((text, skills)) = toolbox.overview(&request.words, &kinds.collect::<Vec<_>>())
    {
        return Ok((Finding::Answer(Content { text, result: Some(skills) }), None));
    }
    let route = match known {
        Some(route) => Ok(route),
        None => route_words(app, &toolbox, &request.words).await,
    };
    Ok(match route.map(|route| toolbox.with_files(route, &ask.files)) {
        Err(unsure) => (Finding::Unsure(unsure), None),
        Ok(Route::NoFit) if has_backend && request.decision.is_none() => (Finding::Backend, None),
        Ok(Route::NoFit) => match is_words.then(|| answer_from(app, agent, catalog, &request.words)).flatten() {
            Some(answering) => (answering.await, None),
            None => (Finding::NothingFits(request.nothing_fits(ask, &toolbox)), None),
        },
        Ok(Route::Ask(question, decision)) => (Finding::Question(question), Some(decision)),
        Ok(Route::Ready(tool, decision)) => {
            let arguments = decision.arguments.clone();
            let finding = if let Some(flow) = agent.config.flows.iter().find(|flow| flow.id == tool.id) {
                Finding::Flow(Box::new(Run::new(flow.clone(), arguments)))
            } else {
                let is_sent = |name: &String| {
                    ask.arguments.contains_key(name)
                        || (!ask.files.is_empty() && tool.file_arguments().any(|(own, _)| own == name))
                };
                let is_named = ask.skill.is_some() || (request.read_back.is_some() && !ask.arguments.is_empty());
                let is_stated = is_named && arguments.keys().all(is_sent);
                let consent = if is_stated {
                    Consent::Stated
                } else {
                    request.agreed_to().map_or(Consent::Inferred, Consent::Agreed)
                };
                use_tool(user, catalog, (&tool.id, arguments), consent, trace).await?
            };
            (finding, Some(decision))
        }
    })
}

/// Makes a read, or finds out who must let a write run.
pub(crate) async fn use_tool(
    user: User<'_>,
    catalog: &Catalog,
    (skill, arguments): (&str, Arguments),
    consent: Consent,
    trace: &mut Trace,
) -> Result<Finding, Error> {
    let unserved = |unserved| match unserved {
        Unserved::Refused => Finding::Refused(Refused.reply(skill)),
        Unserved::Failed(reply) | Unserved::Uncertain(reply) => Finding::Failure(reply),
    };
    let admitted = match user.admit(catalog, skill, arguments.clone(), trace).await? {
        Ok(admitted) => admitted,
        Err(why) => return Ok(unserved(why)),
    };
    if admitted.tool.effect == Effect::Read {
        let called = match admitted.prepare(trace).await? {
            Ok(ready) => ready.call(trace).await,
            Err(why) => Err(why),
        };
        return Ok(called.map_or_else(unserved, Finding::Answer));
    }
    let write = Write::new(admitted.tool, arguments, &admitted.arguments, user.app.clock.now());
    if user.agent.config.tiers.of(user.contact.tier).mode != Mode::Auto
        || admitted.screening.approvals(trace).is_empty()
    {
        return Ok(Finding::Write(write));
    }
    Ok(match consent {
        Consent::Stated => Finding::Approved(write),
        Consent::Agreed(call) if call == write.call() => Finding::Approved(write),
        _ => write.read_back().unwrap_or(Finding::Write(write)),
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
