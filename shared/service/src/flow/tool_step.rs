//! Takes one tool step of a flow. It makes a read, and only proposes a write.

use postern_domain::base::text::listed;
use postern_domain::flow::Person;
use postern_domain::request::{Finding, Request, StepOutcome};
use postern_domain::router::{Decision, Route};
use postern_domain::rules::Trace;
use postern_domain::tools::{Arguments, Tool};

use crate::router::Consent;
use crate::tools::User;
use crate::{Error, agent, router};

pub(crate) async fn take(
    user @ User { app, agent, contact }: User<'_>,
    request: &Request,
    (among, words, mut fixed): (&[String], Option<String>, Arguments),
    decided: &mut Option<Decision>,
    trace: &mut Trace,
) -> Result<StepOutcome, Error> {
    let offer = agent::offer(app, agent, agent.config.who(contact)).await?;
    // The present config says what is wrapped, and not the run's copy, so that taking a tool out has effect at once.
    let flow = agent.config.flows.iter().find(|flow| request.run.as_ref().is_some_and(|run| run.flow.id == flow.id));
    let wrapped = flow.map_or(&[][..], |flow| &flow.wraps);
    let toolbox = offer.toolbox(wrapped).only(among);
    let Some(first) = toolbox.tools().next() else {
        return Ok(StepOutcome::Failed("This flow has a step that is not open to you, and has stopped.".to_owned()));
    };
    // Where a rule binds an argument, its value stands and not the flow's.
    let has = |tool: &Tool, name: &str| tool.arguments().any(|(own, _)| own == name);
    fixed.retain(|name, _| has(first, name) || !offer.catalog().tool(&first.id).is_some_and(|whole| has(whole, name)));
    let (has_asked, why) = request.run.as_ref().map(|run| (run.has_asked, run.why())).unwrap_or_default();
    let route = match (request.route_without_words(&request.unrouted, &toolbox).filter(|_| has_asked), words) {
        // The caller's answer may fill in the arguments that the flow left open, but not override the fixed ones.
        (Some(Route::Ready(_, decision) | Route::Ask(_, decision)), None)
            if !fixed.is_empty() || wrapped.contains(&first.id) =>
        {
            // Of a wrapped tool, the caller may give only what it cannot do without.
            let given =
                decision.arguments.into_iter().filter(|(name, _)| !wrapped.contains(&first.id) || first.requires(name));
            toolbox.explicit(&first.id, given.chain(fixed.clone()).collect())
        }
        (Some(route), _) => route,
        (None, None) => toolbox.explicit(&first.id, fixed.clone()),
        (None, Some(words)) => {
            router::route_words(app, &toolbox, &words).await.unwrap_or_else(|_| toolbox.route(&words))
        }
    };
    let (tool, question, mut decision) = match toolbox.with_files(route, &request.unrouted.files) {
        Route::NoFit => {
            return Ok(StepOutcome::Failed("None of this step's tools fits, so the flow has stopped.".to_owned()));
        }
        Route::Ask(question, decision) => (None, question, decision),
        Route::Ready(tool, decision) => (Some(tool), String::new(), decision),
    };
    // Drop the evidence: it points into the step's own words, which the caller did not write.
    (decision.evidence, decision.why) = (Vec::new(), why);
    let decision = decided.insert(decision);
    let consent = request.agreed_to().map_or(Consent::Inferred, Consent::Agreed);
    let unfit: Vec<_> = decision.missing.iter().filter(|name| fixed.contains_key(*name)).collect();
    Ok(match tool {
        None if unfit.is_empty() => StepOutcome::Asks(Person::Caller, question),
        None => StepOutcome::Failed(format!("This flow's value for {} does not fit `{}`.", listed(unfit), first.id)),
        Some(tool) => {
            match router::use_tool(user, offer.catalog(), (&tool.id, decision.arguments.clone()), consent, trace)
                .await?
            {
                Finding::Answer(content) => StepOutcome::Done(Some(content.result.unwrap_or_default())),
                Finding::Failure(why) => StepOutcome::Failed(why),
                write => StepOutcome::Found(write),
            }
        }
    })
}
