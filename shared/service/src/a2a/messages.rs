//! Handles a caller's message from any protocol. It opens a session or adds to one, as a proposal or as a request.

use a2a::Message;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::audit::Actor;
use postern_domain::base::digest::Digest;
use postern_domain::base::file::File;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::controls::{self, Action, Room, Surface};
use postern_domain::represent::{self, Proposal};
use postern_domain::request::{Ask, Event, RelayOptions, Request, Turn};
use postern_domain::session::{Cause, PushConfig, Session, Subject};
use postern_platform::store::layout;
use postern_platform::store::records::WaitingTask;
use serde_json::{Value, json};

use crate::a2a::new_requests;
use crate::access::gates::Caller;
use crate::access::prefetch::Prefetch;
use crate::app::retry::Attempt;
use crate::represent::{proposals, words};
use crate::session::changes::{self, SessionEdit};
use crate::session::incoming::Incoming;
use crate::session::snapshot::Snapshot;
use crate::session::{self, limits, turns};
use crate::{App, Error, agent, request};

/// The options that a caller can send with a message.
#[derive(Debug, Default)]
pub struct Options {
    /// The caller will not wait, so anything slow is left to the worker.
    pub is_deferred: bool,
    pub message_id: MessageId,
    pub push_config: Option<PushConfig>,
    pub relay_options: RelayOptions,
    /// The step whose reply the message answers, if it must still be the task's latest.
    pub answers_step: Option<u64>,
}

/// Where a message's id comes from.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum MessageId {
    /// The caller chose it, so a retry is recognised.
    Callers,
    /// Postern made it up at random, so the message can never come again.
    Random,
    /// It may be either.
    #[default]
    Unknown,
}

/// A message that is not an explicit proposal, with its options. It may still turn out to be a proposal's turn.
struct Sent<'a> {
    ask: &'a Ask,
    incoming: &'a Incoming,
    options: &'a Options,
}

/// Handles a message and returns its task, which may still be working. To wait for more, use
/// [`follow`](super::follow::follow).
pub async fn send(app: &App, caller: &Caller, message: Message, options: &Options) -> Result<Snapshot, Error> {
    if message.parts.is_empty() {
        return Err(Invalid::new("message.parts", "is empty", "send words or a skill call").into());
    }
    if let Some(action) = Action::find(&message) {
        return Box::pin(act(app, caller, &action?, message, options)).await;
    }
    let config = &caller.agent.config;
    let mut task: Option<SessionId> =
        message.task_id.as_deref().map(str::parse).transpose().map_err(|_| Error::NoSession)?;
    let mut incoming = match message.clone() {
        message if options.message_id == MessageId::Random => Incoming::unrepeatable(message),
        message => Incoming::message(message, None),
    };
    let mut ask = read(config, &message);
    if let (None, Some(context)) = (&task, &message.context_id) {
        // Find the waiting task before checking for a replay. In the other order, a concurrent duplicate of this
        // message could commit in between and change which task is waiting.
        let waiting = waiting_in(app, caller, context).await?;
        if let Some(snapshot) = turns::replayed(app, caller, &incoming).await? {
            return Ok(snapshot);
        }
        if let Some(waiting) = waiting {
            let reply = read(config, &Message { task_id: Some(waiting.id.to_string()), ..message.clone() });
            if let Ok(words) = &reply
                && Box::pin(could_answer(app, caller, words, &waiting)).await?
            {
                (task, ask) = (Some(waiting.id), reply);
            }
        }
    }
    let mut ask = ask?;
    if let Some(id) = task.as_ref().filter(|_| message.task_id.is_some() && message.context_id.is_some())
        && Box::pin(new_requests::is_one(app, caller, id, &message, &ask)).await?
    {
        task = None;
    }
    if config.backend().is_none()
        && message.parts.iter().any(|part| File::in_part(part).is_some())
        && takes_files(app, caller).await?
    {
        ask.files = message.parts.iter().filter_map(File::in_part).map(|file| file.to_value()).collect();
    }
    let ask = &ask;
    let is_a_proposal = ask.skill.as_deref() == Some(represent::SKILL) && !words::is_only_words(ask);
    let proposal = is_a_proposal.then(|| proposal_in(ask, task.clone()));
    let proposal = proposal.transpose()?;
    if let Some(id) = proposal.as_ref().and_then(|proposal| proposal.request_id.as_deref()) {
        incoming = Incoming::message(message, Some((id, json!(ask.arguments))));
    }
    incoming.push_config.clone_from(&options.push_config);
    if let Some(proposal) = proposal {
        let attempt = |earlier: Option<SessionEdit>| async {
            check_step(earlier.as_ref(), options)?;
            proposals::try_proposal(app, caller, earlier, &proposal, &incoming).await
        };
        return turns::take_turn(app, caller, proposal.session.as_ref(), &incoming, attempt).await;
    }
    let turn = &Sent { ask, incoming: &incoming, options };
    turns::take_turn(app, caller, task.as_ref(), &incoming, |earlier| try_message(app, caller, earlier, turn)).await
}

/// Files are copied into a session only if some tool could use them.
async fn takes_files(app: &App, caller: &Caller) -> Result<bool, Error> {
    Ok(agent::catalog(app, &caller.agent).await?.tools.iter().any(|tool| tool.file_arguments().next().is_some()))
}

/// Handles a person's action on a control. The action is recorded as the plain message that it stands for.
pub(crate) async fn act(
    app: &App,
    caller: &Caller,
    action: &Action,
    sent: Message,
    options: &Options,
) -> Result<Snapshot, Error> {
    let Surface { session: id, seq } = &action.surface;
    if sent.task_id.as_ref().is_some_and(|task| task != id.as_str()) {
        return Err(
            Invalid::new("action.surfaceId", "is not this task's", "send it on the task that it came with").into()
        );
    }
    let (session, mut incoming) = (session::get(app, caller, id).await?, Incoming::message(sent.clone(), None));
    if let Some(snapshot) = turns::replayed(app, caller, &incoming).await? {
        return Ok(snapshot);
    }
    check_controls_are_current(&session, *seq)?;
    let offered =
        controls::of(&session, &session.status(), &agent::catalog(app, &caller.agent).await?.tools, Room::CHAT);
    let message = Message { task_id: Some(id.to_string()), parts: vec![action.says(&offered)?], ..sent };
    let ask = &read(&caller.agent.config, &message)?;
    (incoming.cause, incoming.push_config) = (Cause::Message(message), options.push_config.clone());
    let turn = &Sent { ask, incoming: &incoming, options };
    turns::take_turn(app, caller, Some(id), &incoming, |earlier| async move {
        earlier.iter().try_for_each(|edit| check_controls_are_current(&edit.session, *seq))?;
        Box::pin(try_message(app, caller, earlier, turn)).await
    })
    .await
}

/// Returns the task in `context` that is waiting for the caller, if there is exactly one.
/// A task that is waiting for a confirmation does not count.
async fn waiting_in(app: &App, caller: &Caller, context: &str) -> Result<Option<Session>, Error> {
    let mut ids =
        app.store.page(&layout::waiting_in(&caller.contact.id, context), None).await?.map(|WaitingTask(id)| id).items;
    ids.extend(context.parse().ok());
    let mut waiting = Vec::new();
    for id in ids {
        match session::get(app, caller, &id).await {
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
    app: &App,
    caller: &Caller,
    earlier: Option<SessionEdit>,
    &Sent { ask, incoming, options }: &Sent<'_>,
) -> Result<Attempt<Snapshot>, Error> {
    let Caller { agent, contact, .. } = caller;
    check_step(earlier.as_ref(), options)?;
    let proposal = match earlier.as_ref().map(|edit| (&edit.session.id, &edit.session.subject)) {
        None => Box::pin(words::opening(app, caller, ask)).await?,
        Some((_, Subject::Proposal(said))) if words::is_only_words(ask) => {
            let closed = || Error::conflict("this agent takes no proposals any more; cancel the task");
            Some(Box::pin(words::reply(app, caller, said, ask)).await.ok_or_else(closed)?)
        }
        Some((id, Subject::Proposal(_))) => Some(proposal_in(ask, Some(id.clone()))?),
        Some(_) => None,
    };
    if let Some(proposal) = proposal {
        return proposals::try_proposal(app, caller, earlier, &proposal, incoming).await;
    }
    if ask.skill.as_deref() == Some(represent::SKILL) {
        let remedy = "name one of the kinds on the agent's card, in a new task";
        return Err(Invalid::new("arguments.kind", "is missing", remedy).into());
    }
    let event = if earlier.is_some() { Event::FollowedUp } else { Event::Opened };
    let mut edit =
        earlier.unwrap_or_else(|| changes::new_session(app, agent, contact, incoming, Request::default().into()));
    let turn = Turn {
        ask,
        for_backend: agent.config.backend().map(|_| (edit.session.head.seq + 1, options.relay_options.clone())),
        // Without a catalog, routing is fast, so there is no reason to leave it to the worker.
        is_deferred: options.is_deferred && !agent.record.catalog.is_empty(),
    };
    let had_item = edit.session.question.is_some();
    if edit.session.turns == 0 && options.message_id == MessageId::Callers && !agent.config.rules.is_empty() {
        edit.session.request_id = incoming.message_id().map(|id| Digest::of(id).short());
    }
    request::handle(app, agent, contact, &mut edit, event(turn)).await?;
    edit.session.keys.extend(caller.key.clone());
    // What is left to the worker or the backend may reach the inbox with no further turn, so it needs room there now.
    let is_left = |request: &Request| request.state.is_working();
    if edit.session.question.is_some() || edit.session.request().is_some_and(is_left) {
        limits::check_inbox(app, caller, had_item).await?;
    }
    let change = changes::record(app, edit, Actor::Contact(contact.id.clone()), incoming.cause.clone());
    changes::finish(app, &change, change.commit_turn(app, caller, incoming)).await
}

fn check_step(earlier: Option<&SessionEdit>, options: &Options) -> Result<(), Error> {
    let is_spent = |(edit, seq): (&SessionEdit, u64)| edit.session.replied_in != seq;
    if earlier.zip(options.answers_step).is_some_and(is_spent) {
        return Err(Error::conflict(
            "the task has moved on since that code was given; read it again, and quote its new one",
        ));
    }
    Ok(())
}

/// Fails unless the controls that were shown at step `seq` are still current.
pub(crate) fn check_controls_are_current(session: &Session, seq: u64) -> Result<(), Error> {
    let spent = || Error::conflict("the task has moved on since these controls were shown; read it again");
    (session.replied_in == seq && !session.has_ended()).then_some(()).ok_or_else(spent)
}

/// Returns what the gates can prefetch for a message.
pub fn plan_prefetch(message: Message) -> Option<Prefetch> {
    let task = message.task_id.as_deref().map(str::parse).transpose().ok()?;
    // A message with only a context gets no prefetch, because it takes a read to learn which task it answers.
    let ask = Ask::read(&message).ok().filter(|_| task.is_some() || message.context_id.is_none())?;
    let proposal = (task.is_some() || ask.skill.is_some()).then(|| proposal_in(&ask, task).ok()).flatten();
    let request_id = proposal.as_ref().and_then(|it| it.request_id.as_deref()).filter(|_| ask.skill.is_some());
    Some(Incoming::message(message, request_id.map(|id| (id, json!(ask.arguments)))).prefetch(proposal.as_ref()))
}

fn read(config: &AgentConfig, message: &Message) -> Result<Ask, Invalid> {
    if config.backend().is_some() { Ok(Ask::read_leniently(message)) } else { Ask::read(message) }
}

/// Whether `ask` could be a reply to the waiting task. A message that names another skill or kind of proposal is a new
/// request, even though it shares the context.
async fn could_answer(app: &App, caller: &Caller, ask: &Ask, waiting: &Session) -> Result<bool, Error> {
    let skill = ask.skill.as_deref();
    Ok(match &waiting.subject {
        Subject::Proposal(said) if words::is_only_words(ask) => words::could_answer(app, caller, said, ask).await?,
        Subject::Proposal(said) => proposal_in(ask, Some(waiting.id.clone()))
            .map_or(skill == Some(represent::SKILL), |proposal| proposal.kind.is_none_or(|kind| kind == said.kind)),
        Subject::Request(request) => {
            let asked_about = request.decision.as_ref().and_then(|decision| decision.skill.as_deref());
            skill != Some(represent::SKILL) && skill.zip(asked_about).is_none_or(|(skill, asked)| skill == asked)
        }
    })
}

fn proposal_in(ask: &Ask, task: Option<SessionId>) -> Result<Proposal, Invalid> {
    if ask.skill.as_deref().is_some_and(|skill| skill != represent::SKILL) {
        return Err(Invalid::new("skill", "cannot change within a task", "start a new one, without `taskId`"));
    }
    if ask.arguments.is_empty() && task.is_some() {
        let remedy = r#"send words, {"terms": {...}}, {"accept": true} or {"withdraw": true}; no turn was used"#;
        return Err(Invalid::new("message.parts", "says nothing to this proposal", remedy));
    }
    let mut proposal =
        Proposal::read(&Value::from(ask.arguments.clone())).map_err(|invalid| invalid.under("arguments"))?;
    if task.is_some() && proposal.session.is_some() && task != proposal.session {
        return Err(Invalid::new("arguments.sessionId", "is not this message's task", "leave it out"));
    }
    proposal.session = proposal.session.or(task);
    Ok(proposal)
}
