//! Runs a flow's steps, with one commit for each, until the flow ends or needs a person.
//!
//! A read may be repeated after a crash. A write is never made here: it waits for its confirmation like any other. The
//! intent to ask a peer is committed before the call, so a peer is asked at most once.

pub(crate) mod tool_step;

use std::time::Duration;

use a2a::{Part, PartContent};
use jiff::SignedDuration;
use postern_domain::access::Tier;
use postern_domain::base::text::{as_words, listed};
use postern_domain::flow::{Next, Person, Run};
use postern_domain::peer_tasks::{Outcome, Progress};
use postern_domain::request::{Ask, Content, Event, Finding, Request, State, StepOutcome};
use postern_domain::rules::Trace;
use postern_domain::session::Cause;
use postern_platform::runtime::deadline::Deadline;
use serde_json::json;

use crate::jobs::lease::{self, RESENDING, Stop, TIME_TO_START};
use crate::session::leased::LeasedSession;
use crate::tools::User;
use crate::upstream::a2a_client::{self, Unready, read_again, task_in};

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
                    let user = User { app: self.app, agent: &agent, contact: &self.contact };
                    let step = tool_step::take(user, &request, (&among, words, fixed), &mut decision, &mut trace);
                    Some(Box::pin(step).await?)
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
