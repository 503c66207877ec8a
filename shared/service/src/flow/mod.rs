//! Runs a flow's steps, with one commit for each, until the flow ends or needs a person.
//!
//! A read may be repeated after a crash. A write is never made here: it waits for its confirmation like any other. The
//! intent to ask a peer is committed before the call, so a peer is asked at most once.

use std::time::Duration;

use a2a::{Part, PartContent};
use jiff::SignedDuration;
use postern_domain::access::Tier;
use postern_domain::base::text::{as_words, listed};
use postern_domain::flow::{Next, Person, Run};
use postern_domain::peer_tasks::{Outcome, Progress};
use postern_domain::request::{Ask, Content, Event, Finding, Request, State, StepOutcome};
use postern_domain::router::{Decision, Route};
use postern_domain::rules::Trace;
use postern_domain::session::Cause;
use postern_domain::tools::{Arguments, Tool};
use postern_platform::runtime::deadline::Deadline;
use serde_json::json;

use crate::jobs::lease::{self, RESENDING, Stop, TIME_TO_START};
use crate::router::Consent;
use crate::session::leased::LeasedSession;
use crate::tools::User;
use crate::upstream::a2a_client::{self, Unready, read_again, task_in};
use crate::{Agent, agent, router};

/// How long the job keeps polling a peer before it reschedules itself for later.
const CLOSE_WATCH: SignedDuration = SignedDuration::from_secs(20);

impl LeasedSession<'_> {
    pub async fn flow(&mut self, deadline: Deadline) -> Result<(), Stop> {
        let is_flowing = |request: &&Request| matches!(request.state, State::Flowing { .. });
        while let Some(request) = self.session().request().filter(is_flowing).cloned() {
            if deadline.left() < TIME_TO_START {
                return Err(Stop::Until(self.app.clock.now()));
            }
            let run = request.run.as_ref().ok_or_else(|| Stop::Hopeless("has no run".to_owned()))?;
            let Some(agent) = self.open_agent().filter(|_| self.contact.tier != Tier::Unknown) else {
                return self.fail("This agent no longer takes this request. The flow has stopped.").await;
            };
            let is_open = agent.config.allows(agent.config.who(&self.contact))(&run.flow.id);
            let (mut decision, mut trace) = (None, Trace::default());
            let outcome = match run.next() {
                _ if !is_open => failed("This flow is no longer open to you."),
                Err(why) => failed(why),
                Ok(Next::Skip) => Some(StepOutcome::Done(None)),
                Ok(Next::End { text, result }) => Some(StepOutcome::Found(Finding::Answer(Content { text, result }))),
                Ok(Next::Person { who, prompt }) => Some(ask_person(run, &request.unrouted, who, prompt)),
                Ok(Next::Peer { name, prompt }) => Box::pin(self.ask_peer(run, &name, prompt)).await?,
                Ok(Next::Tool { among, words, fixed }) => {
                    Box::pin(self.call_tool(&agent, &request, (&among, words, fixed), &mut decision, &mut trace))
                        .await?
                }
            };
            match outcome {
                Some(outcome) => {
                    self.commit(|edit, facts| {
                        _ = edit.apply(Event::Stepped(outcome.clone(), decision.clone()), facts);
                        edit.trace = trace.clone();
                        cause(run)
                    })
                    .await?;
                }
                None => self.pause().await?,
            }
            // Reload, so that each step is checked against the current config and tier.
            self.reload_all().await?;
        }
        Ok(())
    }

    async fn pause(&self) -> Result<(), Stop> {
        let now = self.app.clock.now();
        if now.duration_since(self.session().replied_at) > CLOSE_WATCH {
            return Err(Stop::Until(self.lease.job.next_look(now)));
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
        Ok(())
    }

    async fn call_tool(
        &self,
        agent: &Agent,
        request: &Request,
        (among, words, mut fixed): (&[String], Option<String>, Arguments),
        decided: &mut Option<Decision>,
        trace: &mut Trace,
    ) -> Result<Option<StepOutcome>, Stop> {
        let offer = agent::offer(self.app, agent, agent.config.who(&self.contact)).await?;
        // The present config says what is wrapped, and not the run's copy, so that taking a tool out has effect at once.
        let flow =
            agent.config.flows.iter().find(|flow| request.run.as_ref().is_some_and(|run| run.flow.id == flow.id));
        let wrapped = flow.map_or(&[][..], |flow| &flow.wraps);
        let toolbox = offer.toolbox(wrapped).only(among);
        let Some(first) = toolbox.tools().next() else {
            return Ok(failed("This flow has a step that is not open to you, and has stopped."));
        };
        // Where a rule binds an argument, its value stands and not the flow's.
        let has = |tool: &Tool, name: &str| tool.arguments().any(|(own, _)| own == name);
        fixed.retain(|name, _| {
            has(first, name) || !offer.catalog().tool(&first.id).is_some_and(|whole| has(whole, name))
        });
        let (has_asked, why) = request.run.as_ref().map(|run| (run.has_asked, run.why())).unwrap_or_default();
        let route = match (request.route_without_words(&request.unrouted, &toolbox).filter(|_| has_asked), words) {
            // The caller's answer may fill in the arguments that the flow left open, but not override the fixed ones.
            (Some(Route::Ready(_, decision) | Route::Ask(_, decision)), None)
                if !fixed.is_empty() || wrapped.contains(&first.id) =>
            {
                // Of a wrapped tool, the caller may give only what it cannot do without.
                let given = decision
                    .arguments
                    .into_iter()
                    .filter(|(name, _)| !wrapped.contains(&first.id) || first.requires(name));
                toolbox.explicit(&first.id, given.chain(fixed.clone()).collect())
            }
            (Some(route), _) => route,
            (None, None) => toolbox.explicit(&first.id, fixed.clone()),
            (None, Some(words)) => {
                router::route_words(self.app, &toolbox, &words).await.unwrap_or_else(|_| toolbox.route(&words))
            }
        };
        let (tool, question, mut decision) = match toolbox.with_files(route, &request.unrouted.files) {
            Route::NoFit => {
                return Ok(failed("None of this step's tools fits, so the flow has stopped."));
            }
            Route::Ask(question, decision) => (None, question, decision),
            Route::Ready(tool, decision) => (Some(tool), String::new(), decision),
        };
        // Drop the evidence: it points into the step's own words, which the caller did not write.
        (decision.evidence, decision.why) = (Vec::new(), why);
        let decision = decided.insert(decision);
        let user = User { app: self.app, agent, contact: &self.contact };
        let consent = request.agreed_to().map_or(Consent::Inferred, Consent::Agreed);
        let unfit: Vec<_> = decision.missing.iter().filter(|name| fixed.contains_key(*name)).collect();
        Ok(match tool {
            None if unfit.is_empty() => Some(StepOutcome::Asks(Person::Caller, question)),
            None => failed(format!("This flow's value for {} does not fit `{}`.", listed(unfit), first.id)),
            Some(tool) => {
                match router::use_tool(user, offer.catalog(), (&tool.id, decision.arguments.clone()), consent, trace)
                    .await?
                {
                    Finding::Answer(content) => Some(StepOutcome::Done(Some(content.result.unwrap_or_default()))),
                    Finding::Failure(why) => failed(why),
                    write => Some(StepOutcome::Found(write)),
                }
            }
        })
    }

    /// Sends the step's prompt to a peer, or polls for its answer. Returns `None` while the peer is still working.
    async fn ask_peer(&mut self, run: &Run, name: &str, prompt: String) -> Result<Option<StepOutcome>, Stop> {
        let app = self.app;
        let client = match a2a_client::peer_named(app, name, Duration::from_mins(2)).await {
            Ok(client) => client,
            Err(unready) if run.has_asked => return Err(Stop::Failed(format!("the peer {unready}"))),
            Err(Unready::Outage(outage)) => return Err(outage.into()),
            Err(unready) => return self.peer_not_asked(&unready),
        };
        let id = format!("{}-{}", self.session().id, run.step().map_or("", |step| &step.id));
        let answer = if run.has_asked {
            lease::holding(app, self.lease, read_again(&client, run.peer_task.clone(), &id)).await?
        } else {
            self.apply(Event::PeerAsked(true), cause(run)).await?;
            if self.session().has_ended() {
                return Ok(None);
            }
            let request = a2a_client::request(id.clone(), Some(id), vec![Part::text(prompt)], true);
            lease::holding(app, self.lease, client.send(&request)).await?.map(Some)
        };
        let answer = match answer {
            Ok(Some(answer)) => answer,
            Ok(None) => {
                return Ok(failed("The answer of this flow's peer was lost. It is not asked again."));
            }
            Err(error) if error.was_not_taken() && !run.has_asked => {
                self.apply(Event::PeerAsked(false), cause(run)).await?;
                return self.peer_not_asked(&error.into());
            }
            Err(error) if error.is_transient() => return Err(Stop::Failed(format!("the peer {error}"))),
            Err(error) => return Ok(failed(format!("This flow's peer {error}."))),
        };
        let task = task_in(&answer);
        let Outcome { status, text, parts } = Outcome::of(answer);
        let data = parts
            .into_iter()
            .find_map(|part| if let PartContent::Data(data) = part.content { Some(data) } else { None });
        match status {
            Progress::Completed => Ok(Some(StepOutcome::Done(Some(json!({"text": text, "data": data}))))),
            Progress::Failed => Ok(failed("This flow's peer did not complete its task.")),
            Progress::Pending => self.apply(Event::PeerWorking(task.as_deref()), cause(run)).await.map(|()| None),
        }
    }

    fn peer_not_asked(&self, why: &Unready) -> Result<Option<StepOutcome>, Stop> {
        lease::try_later_if(self.app, why.is_transient(), self.lease, RESENDING)?;
        Ok(failed(format!("This flow's peer {why}.")))
    }
}

#[expect(clippy::unnecessary_wraps, reason = "each step's outcome is optional")]
fn failed(why: impl Into<String>) -> Option<StepOutcome> {
    Some(StepOutcome::Failed(why.into()))
}

fn cause(run: &Run) -> Cause {
    Cause::FlowStep(run.step().map(|step| step.id.clone()))
}

/// Reads the caller's answer to a step's question, or else asks it. An owner's answer comes through the inbox instead.
fn ask_person(run: &Run, ask: &Ask, who: Person, prompt: String) -> StepOutcome {
    if run.has_asked && who == Person::Caller && ask.arguments.is_empty() && run.is_given_up_by(&ask.words) {
        return StepOutcome::GivenUp;
    }
    let said = ask.arguments.get("answer").map_or_else(|| ask.words.clone(), as_words);
    match run.read_answer(&said) {
        Ok(answer) if run.has_asked && who == Person::Caller => StepOutcome::Done(Some(answer)),
        Err(fault) if run.has_asked && run.step().is_some_and(|step| step.choices.is_empty()) => {
            StepOutcome::Asks(who, format!("{prompt} Please {}.", fault.remedy))
        }
        _ => match run.step().map_or(&[][..], |step| &step.choices) {
            choices @ [_, ..] if who == Person::Caller => {
                StepOutcome::Asks(who, format!("{prompt} Answer one of {}.", listed(choices)))
            }
            _ => StepOutcome::Asks(who, prompt),
        },
    }
}
