//! What Postern makes of a request, by the caller's tier. Nothing here runs an `act`.

use postern_domain::access::{Mode, Tier, TierRules};
use postern_domain::agent::Catalog;
use postern_domain::base::advice::Unsure;
use postern_domain::flow::Run;
use postern_domain::inbox::{Advice, ItemKind, Recommendation};
use postern_domain::request::{Ask, Attribution, Content, Draft, Relayed, Request, State, Write};
use postern_domain::router::{Route, Toolbox};
use postern_domain::session::Session;
use postern_domain::tools::{Arguments, Effect, Tool};
use serde_json::json;

use crate::{Agent, Error, Service, trades};

/// What would happen in mode `auto`. In mode `ask` it becomes the owner's draft.
pub(crate) enum Finding {
    Answer(Content),
    Question(String),
    Write(Write),
    Failure(String),
    NothingFits(String),
    Unsure(Unsure),
    /// The request's run can start.
    Flow,
    /// It is for the team's own agent.
    Backend,
}

impl Service {
    /// Routes what is unheard in `request`, and leaves `session` with the result.
    pub(crate) async fn handle(
        &self,
        agent: &Agent,
        tier: Tier,
        session: &mut Session,
        mut request: Request,
    ) -> Result<(), Error> {
        let question = if tier == Tier::Unknown {
            request.state = State::Held;
            let why = "This contact is unknown. Approve them, and their message is handled under their new tier.";
            Some((ItemKind::Approval, Recommendation::new(Advice::Review, why)))
        } else if request.run.is_some() {
            // The worker reads the answer, as part of the step that asked.
            request.state = State::flowing(self.clock.now());
            None
        } else if let Some(state) = trades::bid(&agent.config, &request) {
            request.state = state;
            None
        } else {
            let rules = agent.config.tiers.of(tier);
            let finding = self.find(agent, &rules, &mut request).await?;
            if request.decision.is_some() {
                request.unheard = Ask::default();
            }
            let (state, question) = self.settle(rules.mode, finding);
            if !state.is_working() && !matches!(state, State::WithOwner { .. }) {
                request.unsent.clear();
            }
            request.state = state;
            question
        };
        session.subject = request.into();
        session.question = None;
        if let Some((kind, recommendation)) = question {
            session.ask_owner(kind, recommendation, self.clock.now());
        }
        Ok(())
    }

    async fn find(&self, agent: &Agent, rules: &TierRules, request: &mut Request) -> Result<Finding, Error> {
        let has_backend = agent.config.backend().is_some() && !request.unsent.is_empty();
        if let Some(finding) = self.take_award(agent, request, has_backend).await? {
            return Ok(finding);
        }
        if has_backend && (request.relay.is_some() || agent.record.library.is_empty()) {
            return Ok(Finding::Backend);
        }
        let library = self.library(agent).await?;
        let toolbox = library.toolbox(rules);
        let (is_words, route) = match request.route_without_words(&toolbox) {
            Some(route) => (false, Ok(route)),
            None => (true, self.route_words(&toolbox, &request.words).await),
        };
        Ok(match route {
            Err(unsure) => Finding::Unsure(unsure),
            Ok(Route::NoFit) if has_backend && request.decision.is_none() => Finding::Backend,
            Ok(Route::NoFit) => match is_words.then(|| self.answer_from(agent, &library, &request.words)).flatten() {
                Some(answering) => answering.await,
                None => Finding::NothingFits(request.nothing_fits()),
            },
            Ok(Route::Ask(question, decision)) => {
                request.decision = Some(decision);
                Finding::Question(question)
            }
            Ok(Route::Ready(tool, decision)) => {
                let arguments = request.decision.insert(decision).arguments.clone();
                match agent.config.flows.iter().find(|flow| flow.id == tool.id) {
                    Some(flow) => {
                        request.run = Some(Run::new(flow.clone(), arguments));
                        Finding::Flow
                    }
                    None => self.use_tool(agent, tool, arguments).await?,
                }
            }
        })
    }

    pub(crate) async fn use_tool(&self, agent: &Agent, tool: &Tool, arguments: Arguments) -> Result<Finding, Error> {
        Ok(match tool.effect {
            Effect::Act => Finding::Write(Write::new(tool, arguments, self.clock.now())),
            Effect::Read => match self.call(self.prepare_call(agent, tool, &arguments).await?).await {
                Ok(content) => Finding::Answer(content),
                Err(failure) => Finding::Failure(failure.told),
            },
        })
    }

    pub(crate) fn settle(&self, mode: Mode, finding: Finding) -> (State, Option<(ItemKind, Recommendation)>) {
        if mode == Mode::Auto { self.act_on(finding) } else { draft_from(finding) }
    }

    pub(crate) async fn route_words<'a>(&self, toolbox: &Toolbox<'a>, words: &str) -> Result<Route<'a>, Unsure> {
        match self.settings.model.as_ref().and_then(|_| toolbox.shortlist(words)) {
            Some(shortlist) => shortlist.decide(self.consult(&shortlist.prompt).await),
            None => Ok(toolbox.route(words)),
        }
    }

    /// `None` if the agent has no knowledge.
    fn answer_from(&self, agent: &Agent, library: &Catalog, question: &str) -> Option<impl Future<Output = Finding>> {
        let floor = agent.config.answers.as_ref().filter(|answers| answers.backend.is_none())?.confidence_floor;
        Some(async move {
            let enquiry = library.enquiry(question);
            enquiry.decide(self.consult(&enquiry.prompt).await, floor).map_or_else(Finding::Unsure, |sourced| {
                Finding::Answer(Content {
                    result: Some(json!({"quote": sourced.quote, "source": sourced.source})),
                    text: sourced.answer,
                })
            })
        })
    }

    fn act_on(&self, finding: Finding) -> (State, Option<(ItemKind, Recommendation)>) {
        match finding {
            Finding::Answer(content) => (State::Completed(content, Attribution::Autonomous), None),
            Finding::Question(question) => (State::asking(question, self.clock.now()), None),
            Finding::Backend => (State::relayed(Relayed::submitted(), Attribution::Autonomous, self.clock.now()), None),
            Finding::Flow => (State::flowing(self.clock.now()), None),
            Finding::Failure(why) => (State::Failed(why, Attribution::Autonomous), None),
            Finding::NothingFits(why) => (State::Rejected(why, Attribution::Autonomous), None),
            Finding::Write(write) => {
                let recommendation = about(&write);
                (State::Unconfirmed(write), Some((ItemKind::Confirmation, recommendation)))
            }
            Finding::Unsure(unsure) => {
                (State::WithOwner { escalated: true, draft: None }, Some((ItemKind::Escalation, no_draft(unsure))))
            }
        }
    }
}

fn draft_from(finding: Finding) -> (State, Option<(ItemKind, Recommendation)>) {
    let (recommendation, draft) = match finding {
        Finding::Answer(content) => (
            Recommendation::new(Advice::Approve, "`approve` sends the draft. `respond` sends your own words."),
            Some(Draft::Reply(content)),
        ),
        Finding::Write(write) => (about(&write), Some(Draft::Write(write))),
        Finding::Question(question) => (no_draft(format!("the caller would be asked this. {question}")), None),
        Finding::Backend => (no_draft("only a tier in mode `auto` reaches the backend"), None),
        Finding::Flow => (
            Recommendation::new(
                Advice::Approve,
                "`approve` starts the flow. Its writes and its result will come to you, but its questions go straight to the caller.",
            ),
            Some(Draft::Flow),
        ),
        Finding::Failure(why) => (no_draft(why), None),
        Finding::NothingFits(_) => (no_draft("none of this contact's tools fits"), None),
        Finding::Unsure(unsure) => (no_draft(unsure), None),
    };
    (State::WithOwner { escalated: false, draft }, Some((ItemKind::Message, recommendation)))
}

fn about(write: &Write) -> Recommendation {
    Recommendation::new(
        Advice::Review,
        format!("`{}` makes a change. `confirm` runs it once, with exactly these arguments.", write.skill),
    )
}

fn no_draft(why: impl std::fmt::Display) -> Recommendation {
    Recommendation::new(Advice::Respond, format!("There is no draft: {why}"))
}
