//! Takes a flow's steps, one commit each, until it ends or needs a person.
//!
//! A read may be repeated after a crash. A write is not made here at all: it waits for its confirmation like any
//! other. That a peer is about to be asked is committed first, so it is asked at most once.

use std::time::Duration;

use a2a::{Part, PartContent};
use jiff::SignedDuration;
use postern_domain::access::{Tier, TierRules};
use postern_domain::base::text::{as_words, listed, matches_any};
use postern_domain::flow::{Next, Person, Run};
use postern_domain::inbox::{Advice, ItemKind, Recommendation};
use postern_domain::peer_tasks::{Outcome, Progress};
use postern_domain::request::{Ask, Attribution, Content, Request, State};
use postern_domain::router::Route;
use postern_domain::session::Cause;
use postern_domain::tools::Arguments;
use postern_platform::deadline::Deadline;
use serde_json::{Value, json};

use super::lease::RESENDING;
use super::running::Running;
use super::{Stop, TIME_TO_START};
use crate::Agent;
use crate::remotes::{Unready, read_again, request as message, task_in};
use crate::requests::Finding;

/// For so long a peer is polled by the job itself.
const CLOSE_WATCH: SignedDuration = SignedDuration::from_secs(20);

/// How a step came out.
enum Stepped {
    /// With no result, it was skipped.
    Done(Option<Value>),
    Asks(Person, String),
    /// What the tier's mode has a say in: a write, or the flow's answer.
    Found(Finding),
    Failed(String),
    /// Its peer is still at work.
    Waits,
}

impl Running<'_> {
    pub async fn flow(&mut self, deadline: Deadline) -> Result<(), Stop> {
        let is_flowing = |request: &&Request| matches!(request.state, State::Flowing { .. });
        while let Some(mut request) = self.session().request().filter(is_flowing).cloned() {
            if deadline.left() < TIME_TO_START {
                return Err(Stop::Until(self.service.clock.now()));
            }
            let run = request.run.clone().ok_or_else(|| Stop::Hopeless("has no run".to_owned()))?;
            let Some(agent) = self.open_agent().filter(|_| self.contact.tier != Tier::Unknown) else {
                return self.fail("This agent no longer takes this request. The flow has stopped.").await;
            };
            let rules = agent.config.tiers.of(self.contact.tier);
            let stepped = match run.next() {
                _ if !matches_any(&rules.tools, &run.flow.id) => {
                    Stepped::Failed("This flow is no longer open to you.".to_owned())
                }
                Err(why) => Stepped::Failed(why),
                Ok(Next::Skip) => Stepped::Done(None),
                Ok(Next::End { text, result }) => Stepped::Found(Finding::Answer(Content { text, result })),
                Ok(Next::Person { who, prompt }) => ask_person(&run, &request.unheard, who, prompt),
                Ok(Next::Peer { name, prompt }) => Box::pin(self.ask_peer(&run, &name, prompt)).await?,
                Ok(Next::Tool { among, words, fixed }) => {
                    Box::pin(self.call_tool(&agent, &rules, &mut request, (&among, words, fixed))).await?
                }
            };
            if matches!(stepped, Stepped::Waits) {
                self.pause().await?;
            } else {
                self.record_step(&run, request, &rules, stepped).await?;
            }
            // Each step is held to the config and the tier as they are then.
            self.reload_all().await?;
        }
        Ok(())
    }

    async fn pause(&self) -> Result<(), Stop> {
        let now = self.service.clock.now();
        if now.duration_since(self.session().told_at) > CLOSE_WATCH {
            return Err(Stop::Until(self.lease.value.next_look(now)));
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
        Ok(())
    }

    async fn record_step(
        &mut self,
        run: &Run,
        mut request: Request,
        rules: &TierRules,
        stepped: Stepped,
    ) -> Result<(), Stop> {
        let (now, mut question) = (self.service.clock.now(), None);
        request.unheard = Ask::default();
        request.run.iter_mut().for_each(|run| run.has_asked = matches!(stepped, Stepped::Asks(..)));
        match stepped {
            Stepped::Done(result) => request.finish_step(result, now),
            Stepped::Asks(Person::Caller, words) => request.state = State::asking(words, now),
            Stepped::Asks(Person::Owner, words) => {
                request.state = State::WithOwner { escalated: false, draft: None };
                question = Some((ItemKind::Message, Recommendation::new(Advice::Respond, words)));
            }
            Stepped::Found(finding) => (request.state, question) = self.service.settle(rules.mode, finding),
            Stepped::Failed(why) => {
                let why = request.with_what_stands(&why);
                question =
                    request.confirmed.map(|_| (ItemKind::Review, Recommendation::new(Advice::Review, why.clone())));
                request.state = State::Failed(why, Attribution::Autonomous);
            }
            Stepped::Waits => {}
        }
        self.commit(|editing| {
            // Unless it was canceled meanwhile.
            if !editing.session.has_ended() {
                editing.session.subject = request.clone().into();
                if let Some((kind, recommendation)) = question.clone() {
                    editing.session.ask_owner(kind, recommendation, now);
                }
            }
            cause(run)
        })
        .await
    }

    async fn call_tool(
        &self,
        agent: &Agent,
        rules: &TierRules,
        request: &mut Request,
        (among, words, fixed): (&[String], Option<String>, Arguments),
    ) -> Result<Stepped, Stop> {
        let library = self.service.library(agent).await?;
        let toolbox = library.toolbox(rules).only(among);
        let Some(first) = toolbox.tools().next() else {
            return Ok(Stepped::Failed("This flow has a step that is not open to you, and has stopped.".to_owned()));
        };
        let (has_asked, why) = request.run.as_ref().map(|run| (run.has_asked, run.why())).unwrap_or_default();
        let route = match (request.route_without_words(&toolbox).filter(|_| has_asked), words) {
            // An answer fills in what the flow left open, and changes nothing that it has fixed.
            (Some(Route::Ready(_, decision) | Route::Ask(_, decision)), None) if !fixed.is_empty() => {
                toolbox.explicit(&first.id, decision.arguments.into_iter().chain(fixed.clone()).collect())
            }
            (Some(route), _) => route,
            (None, None) => toolbox.explicit(&first.id, fixed.clone()),
            (None, Some(words)) => {
                self.service.route_words(&toolbox, &words).await.unwrap_or_else(|_| toolbox.route(&words))
            }
        };
        let (tool, question, mut decision) = match route {
            Route::NoFit => {
                return Ok(Stepped::Failed("None of this step's tools fits, so the flow has stopped.".to_owned()));
            }
            Route::Ask(question, decision) => (None, question, decision),
            Route::Ready(tool, decision) => (Some(tool), String::new(), decision),
        };
        // The evidence would point into the step's words, which are not the caller's.
        (decision.evidence, decision.why) = (Vec::new(), why);
        let decision = request.decision.insert(decision);
        let unfit: Vec<_> = decision.missing.iter().filter(|name| fixed.contains_key(*name)).collect();
        Ok(match tool {
            None if unfit.is_empty() => Stepped::Asks(Person::Caller, question),
            None => Stepped::Failed(format!("This flow's value for {} does not fit `{}`.", listed(unfit), first.id)),
            Some(tool) => match self.service.use_tool(agent, tool, decision.arguments.clone()).await? {
                Finding::Answer(content) => Stepped::Done(Some(content.result.unwrap_or_default())),
                Finding::Failure(why) => Stepped::Failed(why),
                write => Stepped::Found(write),
            },
        })
    }

    async fn ask_peer(&mut self, run: &Run, name: &str, prompt: String) -> Result<Stepped, Stop> {
        let service = self.service;
        let client = match service.peer_named(name, Duration::from_mins(2)).await {
            Ok(client) => client,
            Err(unready) if run.has_asked => return Err(Stop::Failed(format!("the peer {unready}"))),
            Err(Unready::Outage(outage)) => return Err(outage.into()),
            Err(unready) => return self.peer_not_asked(&unready),
        };
        let id = format!("{}-{}", self.session().id, run.step().map_or("", |step| &step.id));
        let answer = if run.has_asked {
            service.holding(self.lease, read_again(&client, run.peer_task.clone(), &id)).await?
        } else {
            self.change_run(run, |run| run.has_asked = true).await?;
            if self.session().has_ended() {
                return Ok(Stepped::Waits);
            }
            let request = message(id.clone(), Some(id), vec![Part::text(prompt)], true);
            service.holding(self.lease, client.send(&request)).await?.map(Some)
        };
        let answer = match answer {
            Ok(Some(answer)) => answer,
            Ok(None) => {
                return Ok(Stepped::Failed(
                    "The answer of this flow's peer was lost. It is not asked again.".to_owned(),
                ));
            }
            Err(error) if error.was_not_taken() && !run.has_asked => {
                self.change_run(run, |run| run.has_asked = false).await?;
                return self.peer_not_asked(&error.into());
            }
            Err(error) if error.is_passing() => return Err(Stop::Failed(format!("the peer {error}"))),
            Err(error) => return Ok(Stepped::Failed(format!("This flow's peer {error}."))),
        };
        let task = task_in(&answer);
        let Outcome { status, text, parts } = Outcome::of(answer);
        let data = parts
            .into_iter()
            .find_map(|part| if let PartContent::Data(data) = part.content { Some(data) } else { None });
        match status {
            Progress::Completed => Ok(Stepped::Done(Some(json!({"text": text, "data": data})))),
            Progress::Failed => Ok(Stepped::Failed("This flow's peer did not complete its task.".to_owned())),
            Progress::Pending => {
                self.change_run(run, |run| run.peer_task.clone_from(&task)).await.map(|()| Stepped::Waits)
            }
        }
    }

    fn peer_not_asked(&self, why: &Unready) -> Result<Stepped, Stop> {
        self.service.try_later_if(why.is_passing(), self.lease, RESENDING)?;
        Ok(Stepped::Failed(format!("This flow's peer {why}.")))
    }

    async fn change_run(&mut self, run: &Run, edit: impl Fn(&mut Run)) -> Result<(), Stop> {
        self.commit(|editing| {
            let working = editing.session.request_mut().filter(|request| request.state.is_working());
            working.and_then(|request| request.run.as_mut()).into_iter().for_each(&edit);
            cause(run)
        })
        .await
    }
}

fn cause(run: &Run) -> Cause {
    Cause::FlowStep(run.step().map(|step| step.id.clone()))
}

/// An owner's answer does not come this way: their inbox takes it.
fn ask_person(run: &Run, heard: &Ask, who: Person, prompt: String) -> Stepped {
    let said = heard.arguments.get("answer").map_or_else(|| heard.words.clone(), as_words);
    match run.read_answer(&said) {
        Ok(answer) if run.has_asked && who == Person::Caller => Stepped::Done(Some(answer)),
        Err(fault) if run.has_asked && run.step().is_some_and(|step| step.choices.is_empty()) => {
            Stepped::Asks(who, format!("{prompt} Please {}.", fault.remedy))
        }
        _ => match run.step().map_or(&[][..], |step| &step.choices) {
            choices @ [_, ..] if who == Person::Caller => {
                Stepped::Asks(who, format!("{prompt} Answer one of {}.", listed(choices)))
            }
            _ => Stepped::Asks(who, prompt),
        },
    }
}
