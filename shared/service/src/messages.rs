//! A message, by whichever wire it came: it opens a session or adds to one, as a proposal or as a request.

use a2a::Message;
use postern_domain::access::Tier;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json::MAX_BODY_BYTES;
use postern_domain::controls::{self, Action, Surface};
use postern_domain::inbox::{Advice, Recommendation};
use postern_domain::represent::{self, Proposal};
use postern_domain::request::{Ask, RelayOptions, Request, State, WaitingFor};
use postern_domain::router::Route;
use postern_domain::session::{Cause, PushConfig, Session, Subject};
use postern_platform::store::layout;
use serde_json::{Value, json};

use crate::changes::SessionEdit;
use crate::foresight::Prefetch;
use crate::gates::Caller;
use crate::retry::Attempt;
use crate::sessions::{Incoming, Snapshot};
use crate::{Error, Service};

/// A body's worth, and as much again for later messages on the task.
const MAX_REQUEST_BYTES: usize = 2 * MAX_BODY_BYTES;

/// What may come with a message.
#[derive(Debug, Default)]
pub struct Options {
    /// The caller will not wait, so anything slow is left to the worker.
    pub is_deferred: bool,
    pub hook: Option<PushConfig>,
    pub wishes: RelayOptions,
}

/// A message that is a turn of a request, or may be.
struct Turn<'a> {
    ask: &'a Ask,
    heard: &'a Incoming,
    options: &'a Options,
}

impl Service {
    /// The task may still be working. [`Service::follow`] waits for more.
    pub async fn send(&self, caller: &Caller, message: Message, options: &Options) -> Result<Snapshot, Error> {
        if message.parts.is_empty() {
            return Err(Invalid::new("message.parts", "is empty", "send words or a skill call").into());
        }
        if let Some(action) = Action::find(&message) {
            return Box::pin(self.act(caller, &action?, message, options)).await;
        }
        let config = &caller.agent.config;
        let mut task: Option<SessionId> =
            message.task_id.as_deref().map(str::parse).transpose().map_err(|_| Error::NoSession)?;
        let mut heard = Incoming::message(message.clone(), None);
        let mut ask = read(config, &message);
        if let (None, Some(context)) = (&task, &message.context_id) {
            // In this order: a twin's answer may be what has changed which task waits.
            let waiting = self.waiting_in(caller, context).await?;
            if let Some(moment) = self.replayed(caller, &heard).await? {
                return Ok(moment);
            }
            if let Some(waiting) = waiting {
                let reply = read(config, &Message { task_id: Some(waiting.id.to_string()), ..message.clone() });
                if reply.as_ref().is_ok_and(|reply| could_answer(reply, &waiting)) {
                    (task, ask) = (Some(waiting.id), reply);
                }
            }
        }
        let ask = &ask?;
        let proposal = (ask.skill.as_deref() == Some(represent::SKILL)).then(|| proposal_in(ask, task.clone()));
        let proposal = proposal.transpose()?;
        if let Some(id) = proposal.as_ref().and_then(|proposal| proposal.request_id.as_deref()) {
            heard = Incoming::message(message, Some((id, json!(ask.arguments))));
        }
        heard.hook.clone_from(&options.hook);
        if let Some(proposal) = proposal {
            return self.propose(caller, &proposal, &heard).await;
        }
        let turn = &Turn { ask, heard: &heard, options };
        self.take_turn(caller, task.as_ref(), &heard, |earlier| self.try_message(caller, earlier, turn)).await
    }

    /// A person's action on a control. It is recorded as the plain message that it stands for.
    pub(crate) async fn act(
        &self,
        caller: &Caller,
        action: &Action,
        sent: Message,
        options: &Options,
    ) -> Result<Snapshot, Error> {
        let Surface { session: id, seq } = &action.surface;
        if sent.task_id.as_ref().is_some_and(|task| task != id.as_str()) {
            return Err(Invalid::new(
                "action.surfaceId",
                "is not this task's",
                "send it on the task that it came with",
            )
            .into());
        }
        let (session, mut heard) = (self.session(caller, id).await?, Incoming::message(sent.clone(), None));
        if let Some(moment) = self.replayed(caller, &heard).await? {
            return Ok(moment);
        }
        check_stands(&session, *seq)?;
        let offered = controls::of(&session, &session.status(), &self.library(&caller.agent).await?.tools);
        let message = Message { task_id: Some(id.to_string()), parts: vec![action.says(&offered)?], ..sent };
        let ask = &read(&caller.agent.config, &message)?;
        (heard.cause, heard.hook) = (Cause::Message(message), options.hook.clone());
        let turn = &Turn { ask, heard: &heard, options };
        self.take_turn(caller, Some(id), &heard, |earlier| async move {
            earlier.iter().try_for_each(|editing| check_stands(&editing.session, *seq))?;
            Box::pin(self.try_message(caller, earlier, turn)).await
        })
        .await
    }

    /// The one task in `context` that waits for the caller. One that waits for a confirmation does not.
    async fn waiting_in(&self, caller: &Caller, context: &str) -> Result<Option<Session>, Error> {
        let mut ids = self.store.page(&layout::waiting_in(&caller.contact.id, context), None).await?.items;
        ids.extend(context.parse().ok());
        let mut waiting = Vec::new();
        for id in ids {
            match self.session(caller, &id).await {
                Ok(session) if session.waits_for_caller() && session.context_id == context => waiting.push(session),
                Ok(_) | Err(Error::NoSession) => {}
                Err(error) => return Err(error),
            }
            if waiting.len() > 1 {
                return Ok(None);
            }
        }
        Ok(waiting.pop())
    }

    async fn try_message(
        &self,
        caller: &Caller,
        earlier: Option<SessionEdit>,
        &Turn { ask, heard, options }: &Turn<'_>,
    ) -> Result<Attempt<Snapshot>, Error> {
        let Caller { agent, contact, .. } = caller;
        let must_be_handled = match earlier.as_ref().map(|editing| (&editing.session, editing.session.request())) {
            None => match self.enquiry_in(caller, ask).await? {
                Some(enquiry) => return self.try_proposal(caller, None, &enquiry, heard).await,
                None => true,
            },
            Some((session, None)) => {
                let proposal = proposal_in(ask, Some(session.id.clone()))?;
                return self.try_proposal(caller, earlier, &proposal, heard).await;
            }
            Some((_, Some(Request { state, .. }))) => match state.waits_for() {
                // For any other, the message joins the inbox item and changes nothing that a person is looking at.
                Some(party) => party == WaitingFor::Caller,
                None if state.has_ended() => {
                    return Err(Error::conflict("this task has ended; start a new one, without `taskId`"));
                }
                None => return Err(Error::conflict("this task is working; wait until it asks, or cancel it")),
            },
        };
        let mut editing = earlier.unwrap_or_else(|| self.new_session(agent, contact, heard, Request::default().into()));
        let session = &mut editing.session;
        let mut request = session.request().cloned().unwrap_or_default();
        if must_be_handled || ask.arguments.is_empty() || request.state == State::Held {
            request.hear(ask);
        } else {
            let words = json!({"skill": ask.skill, "arguments": ask.arguments}).to_string();
            request.hear(&Ask { words, ..Ask::default() });
        }
        if agent.config.backend().is_some() {
            request.unsent.push(session.head.seq + 1);
            request.wishes = options.wishes.clone();
        }
        let held = request.words.len()
            + json!([&request.unheard.arguments, &request.unheard.trade, &request.decision]).to_string().len();
        if held > MAX_REQUEST_BYTES || session.is_full() {
            return Err(Error::conflict("this task holds as much as it can; wait for its answer, or start a new one"));
        }

        if !must_be_handled {
            if let Some(question) = session.question.as_mut().filter(|_| request.state.has_draft()) {
                let why = "The caller has written again since this was drafted. Read their words before you answer.";
                question.recommendation = Recommendation::new(Advice::Review, why);
            }
            session.subject = request.into();
        } else if options.is_deferred && contact.tier != Tier::Unknown && !agent.record.library.is_empty() {
            session.subject = Request { state: State::submitted(self.clock.now()), ..request }.into();
        } else {
            self.handle(agent, contact.tier, session, request).await?;
        }
        let change = self.record(editing, Actor::Contact(contact.id.clone()), heard.cause.clone());
        self.finish(&change, change.commit_heard(caller, heard)).await
    }

    /// Words that name one kind of proposal, and fit none of the caller's tools.
    pub(crate) async fn enquiry_in(&self, caller: &Caller, ask: &Ask) -> Result<Option<Proposal>, Error> {
        let config = &caller.agent.config;
        let named: Vec<_> = config.kinds().map(|(kind, _)| kind).filter(|kind| kind.is_named_in(&ask.words)).collect();
        let ([kind], None, None) = (&named[..], &ask.skill, &ask.trade) else {
            return Ok(None);
        };
        let library = self.library(&caller.agent).await?;
        let fits_no_tool = library.toolbox(&config.tiers.of(caller.contact.tier)).route(&ask.words) == Route::NoFit;
        Ok(fits_no_tool.then(|| Proposal::enquiry(*kind, &ask.words)))
    }
}

pub(crate) fn check_stands(session: &Session, seq: u64) -> Result<(), Error> {
    let spent = || Error::conflict("the task has moved on since these controls were shown; read it again");
    (session.told_in == seq && !session.has_ended()).then_some(()).ok_or_else(spent)
}

/// For a message that is a turn of a proposal, or reads like one.
pub fn foresee(message: Message) -> Option<Prefetch> {
    let task = message.task_id.as_deref().map(str::parse).transpose().ok()?;
    // With only a context, which task it answers must be read first.
    let ask = Ask::read(&message)
        .ok()
        .filter(|ask| task.is_some() || (ask.skill.is_some() && message.context_id.is_none()))?;
    let proposal = proposal_in(&ask, task).ok()?;
    let request = proposal.request_id.as_deref().filter(|_| ask.skill.is_some()).map(|id| (id, json!(ask.arguments)));
    Some(Prefetch::of(&proposal, &Incoming::message(message, request)))
}

fn read(config: &AgentConfig, message: &Message) -> Result<Ask, Invalid> {
    if config.backend().is_some() { Ok(Ask::read_leniently(message)) } else { Ask::read(message) }
}

/// A message that names another skill or kind is a new request, though it shares the context.
fn could_answer(ask: &Ask, waiting: &Session) -> bool {
    let skill = ask.skill.as_deref();
    match &waiting.subject {
        Subject::Proposal(said) => proposal_in(ask, Some(waiting.id.clone()))
            .map_or(skill == Some(represent::SKILL), |proposal| proposal.kind.is_none_or(|kind| kind == said.kind)),
        Subject::Request(request) => {
            let asked_about = request.decision.as_ref().and_then(|decision| decision.skill.as_deref());
            skill != Some(represent::SKILL) && skill.zip(asked_about).is_none_or(|(skill, asked)| skill == asked)
        }
    }
}

fn proposal_in(ask: &Ask, task: Option<SessionId>) -> Result<Proposal, Invalid> {
    if ask.skill.as_deref().is_some_and(|skill| skill != represent::SKILL) {
        return Err(Invalid::new("skill", "cannot change within a task", "start a new one, without `taskId`"));
    }
    if ask.arguments.is_empty() && task.is_some() {
        let remedy = r#"send {"terms": {...}}, {"accept": true} or {"withdraw": true}; no turn was used"#;
        return Err(Invalid::new("message.parts", "words cannot answer for a proposal", remedy));
    }
    let mut proposal =
        Proposal::read(&Value::from(ask.arguments.clone())).map_err(|invalid| invalid.under("arguments"))?;
    if task.is_some() && proposal.session.is_some() && task != proposal.session {
        return Err(Invalid::new("arguments.sessionId", "is not this message's task", "leave it out"));
    }
    proposal.session = proposal.session.or(task);
    Ok(proposal)
}
