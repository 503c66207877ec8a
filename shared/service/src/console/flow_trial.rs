//! Runs an edited flow for its owner, and stores nothing. Reads are made. A write is only noted, and the owner answers for
//! each person and peer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use postern_api::edits::{FlowTrial, FlowTrialResult, TrialQuestion, UnmadeWrite};
use postern_domain::agent::Offer;
use postern_domain::agent::config::EditablePart;
use postern_domain::agent::edit::Edit;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::text::{as_words, listed};
use postern_domain::flow::{Next, Run};
use postern_domain::request::{Content, Finding, Request, StepOutcome};
use postern_domain::router::Route;
use postern_domain::rules::Trace;
use postern_domain::tools::Arguments;
use serde_json::{Value, json};

use super::trial::stand_in;
use crate::access::admins::Owner;
use crate::config::edits::{self, Draft};
use crate::flow::tool_step;
use crate::tools::User;
use crate::{Agent, App, Error};

/// API Gateway waits 29 seconds.
const TIME_LIMIT: Duration = Duration::from_secs(25);

enum Ending {
    Question(TrialQuestion),
    Reply(Content),
    Failure(String),
}

struct Trial<'a> {
    user: User<'a>,
    run: Run,
    answers: &'a BTreeMap<String, Value>,
    writes: Vec<UnmadeWrite>,
    trace: Trace,
}

pub async fn run(app: &App, _: &Owner, id: &AgentId, asked: FlowTrial) -> Result<FlowTrialResult, Error> {
    let FlowTrial { edit, tier, contact, input, answers } = asked;
    let (saved, contact) =
        (edits::editable(app, id, EditablePart::Flows).await?, stand_in(app, id, tier, contact).await?);
    let Draft { edited, catalog, faults } = edits::draft(app, &saved, &Edit::of_flow(&edit.was, &edit.now)?).await?;
    faults.into_iter().next().map_or(Ok(()), Err)?;
    let flow = edited.flow().cloned().ok_or_else(|| Invalid::new("edit.now", "is null", "give the flow to try"))?;
    let agent = Agent { config: Arc::new(edited.config), ..saved };
    let offer = Offer::new(&agent.config, catalog.clone(), agent.config.who(&contact));
    let input = checked_input(offer.toolbox(&[]).explicit(&flow.id, input))?;

    let (user, run) = (User { app, agent: &agent, contact: &contact }, Run::new(flow, input));
    let mut trial = Trial { user, run, answers: &answers, writes: Vec::new(), trace: Trace::default() };
    let ending = tokio::time::timeout(TIME_LIMIT, Box::pin(trial.take_steps())).await;
    let ending = ending.unwrap_or_else(|_| Ok(Ending::Failure("The trial ran out of time.".to_owned())))?;
    let run = trial.run.view(!matches!(ending, Ending::Question(_)), &catalog.tools);
    let (writes, notes) = (trial.writes, trial.trace.lines);
    let result = FlowTrialResult { run, writes, notes, question: None, reply: None, failure: None };
    Ok(match ending {
        Ending::Question(question) => FlowTrialResult { question: Some(question), ..result },
        Ending::Reply(reply) => FlowTrialResult { reply: Some(reply), ..result },
        Ending::Failure(why) => FlowTrialResult { failure: Some(why), ..result },
    })
}

fn checked_input(route: Route<'_>) -> Result<Arguments, Invalid> {
    match route {
        Route::Ready(_, decision) => Ok(decision.arguments),
        Route::Ask(question, decision) => Err(decision.missing.first().map_or_else(
            || Invalid::new("input", "does not fit", question),
            |name| Invalid::new(format!("input.{name}"), "is missing, or does not fit", "give a value of its type"),
        )),
        Route::NoFit => {
            let remedy = "try as another, or give it the flow and its steps' tools in the agent's file";
            Err(Invalid::new("tier", "may not run this flow", remedy))
        }
    }
}

impl Trial<'_> {
    async fn take_steps(&mut self) -> Result<Ending, Error> {
        loop {
            let (step, choices) =
                self.run.step().map(|step| (step.id.clone(), step.choices.clone())).unwrap_or_default();
            let result = match (self.run.next(), self.answers.get(&step)) {
                (Err(why), _) => return Ok(Ending::Failure(why)),
                (Ok(Next::End { text, result }), _) => return Ok(Ending::Reply(Content { text, result })),
                (Ok(Next::Skip), _) => None,
                (Ok(Next::Person { prompt, .. } | Next::Peer { prompt, .. }), None) => {
                    return Ok(Ending::Question(TrialQuestion { step, prompt, choices }));
                }
                (Ok(Next::Person { .. }), Some(answer)) => {
                    let read = self.run.read_answer(&as_words(answer));
                    Some(read.map_err(|fault| Invalid { field: format!("answers.{step}"), ..fault })?)
                }
                (Ok(Next::Peer { .. }), Some(answer)) => {
                    Some(json!({"text": as_words(answer), "data": answer.as_object()}))
                }
                (Ok(Next::Tool { among, words, fixed }), _) => match self.use_tool(step, (&among, words, fixed)).await?
                {
                    Ok(result) => Some(result),
                    Err(why) => return Ok(Ending::Failure(why)),
                },
            };
            self.run.finish_step(result, self.user.app.clock.now());
        }
    }

    /// Returns the step's result, or why the run stops there.
    async fn use_tool(
        &mut self,
        step: String,
        call: (&[String], Option<String>, Arguments),
    ) -> Result<Result<Value, String>, Error> {
        let (request, mut decision) = (Request { run: Some(self.run.clone()), ..Request::default() }, None);
        Ok(match Box::pin(tool_step::take(self.user, &request, call, &mut decision, &mut self.trace)).await? {
            StepOutcome::Done(result) => Ok(result.unwrap_or_default()),
            StepOutcome::Failed(why) | StepOutcome::Found(Finding::Refused(why)) => Err(why),
            StepOutcome::Found(_) => {
                let (result, decision) = (self.answers.get(&step).cloned(), decision.unwrap_or_default());
                let skill = decision.skill.unwrap_or_default();
                self.writes.push(UnmadeWrite { step, skill, arguments: decision.arguments });
                Ok(result.unwrap_or_else(|| json!({})))
            }
            StepOutcome::Asks(..) | StepOutcome::GivenUp => {
                let missing = decision.map(|it| it.missing).filter(|missing| !missing.is_empty());
                let wanted = missing.map_or("more".to_owned(), listed);
                Err(format!("Here the caller would be asked for {wanted}, which a trial cannot do."))
            }
        })
    }
}
