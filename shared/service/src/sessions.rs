//! What every session shares: who may read it, its history, and the replay of a request.

use postern_domain::access::Contact;
use postern_domain::base::audit::Actor;
use postern_domain::base::chains;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{SessionId, uuid};
use postern_domain::base::invalid::Invalid;
use postern_domain::session::{Cause, PushConfig, Recorded, Replay, Session, Status, Step};
use postern_ledger::Entry;
use postern_platform::Outage;
use postern_platform::store::Stored;
use postern_platform::store::layout::{self, Place};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::changes::SessionEdit;
use crate::gates::Caller;
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

/// A caller's request, as it will stand in the ledger.
#[derive(Debug)]
pub struct Incoming {
    pub(crate) cause: Cause,
    /// What makes a second request the same as this one, and the digest of the body.
    pub(crate) replay: Option<(Digest, Digest)>,
    pub(crate) hook: Option<PushConfig>,
}

impl Incoming {
    pub fn request(body: Value, request_id: Option<&str>) -> Self {
        Self { replay: request_id.map(|id| by_request_id(id, body.clone())), cause: Cause::Request(body), hook: None }
    }

    /// A `messageId` with another body is another message, so here the body is part of the key.
    /// A `requestId` in the arguments takes its place.
    pub fn message(message: a2a::Message, request: Option<(&str, Value)>) -> Self {
        let replay = request.map_or_else(
            || {
                let body = Digest::of_json(json!(message));
                (body, body)
            },
            |(id, arguments)| by_request_id(id, json!([arguments, message.task_id])),
        );
        Self { replay: Some(replay), cause: Cause::Message(message), hook: None }
    }

    pub(crate) fn context_id(&self) -> Option<&str> {
        match &self.cause {
            Cause::Message(message) => message.context_id.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn replay_place(&self, caller: &Caller) -> Option<(Place<Replay>, Digest)> {
        self.replay.map(|(key, body)| (layout::replay(&caller.contact.id, key), body))
    }
}

fn by_request_id(id: &str, body: Value) -> (Digest, Digest) {
    (Digest::of_json(json!({"requestId": id})), Digest::of_json(body))
}

/// A client's message, for the wires that do not bring their own.
pub fn user_message(id: Option<String>, task: Option<String>, parts: Vec<a2a::Part>) -> a2a::Message {
    let id = id.unwrap_or_else(|| uuid(postern_platform::random()));
    a2a::Message { task_id: task, ..postern_domain::a2a::message(id, a2a::Role::User, parts) }
}

/// A session as it stood for its caller at one time.
#[derive(Debug)]
pub struct Snapshot {
    /// This may have moved on since.
    pub session: Session,
    pub status: Status,
    /// The step that led there, unless the moment is now.
    pub step: Option<Recorded>,
    /// All those before it, if they happen to have been read.
    pub(crate) earlier_steps: Vec<Recorded>,
}

impl From<Session> for Snapshot {
    fn from(session: Session) -> Self {
        Self { status: session.status(), session, step: None, earlier_steps: Vec::new() }
    }
}

impl Snapshot {
    /// The turn has been heard, but not yet answered.
    pub fn before_the_answer(mut self) -> Self {
        self.step.iter_mut().for_each(|turn| turn.step.reply = None);
        Self { status: self.status.submitted(), ..self }
    }

    pub(crate) fn after(recorded: Recorded, session: Session) -> Self {
        let recorded = recorded.as_told_by(&session);
        Self {
            status: recorded.status().unwrap_or_else(|| session.status()),
            session,
            step: Some(recorded),
            earlier_steps: Vec::new(),
        }
    }
}

impl Service {
    /// The session as it stands now. One that has waited too long is closed first.
    pub async fn session(&self, caller: &Caller, id: &SessionId) -> Result<Session, Error> {
        until_committed(move || async move { Ok(self.own_session(caller, id).await?.map(|editing| editing.session)) })
            .await
    }

    pub async fn latest(&self, caller: &Caller, id: &SessionId) -> Result<Snapshot, Error> {
        self.session(caller, id).await.map(Snapshot::from)
    }

    /// For an owner, whoever its contact is.
    pub(crate) async fn kept_session(&self, id: &SessionId) -> Result<Session, Error> {
        let session = self.store.get(&layout::session(id)).await?.map(|stored| stored.value);
        session.filter(|session| session.is_kept(self.clock.now())).ok_or(Error::NoSession)
    }

    pub(crate) async fn own_session(&self, caller: &Caller, id: &SessionId) -> Result<Attempt<SessionEdit>, Error> {
        let is_readable = |session: &Session| session.contact == caller.contact.id && session.is_kept(self.clock.now());
        let stored = self.store.get_from(&caller.foreseen.items, &layout::session(id)).await?;
        self.unless_overdue(
            stored.filter(|stored| is_readable(&stored.value)).ok_or(Error::NoSession)?,
            &caller.contact,
        )
        .await
    }

    /// Closes a session that is past its deadline. Whoever wins that commit, it must be read again.
    pub(crate) async fn unless_overdue(
        &self,
        stored: Stored<Session>,
        contact: &Contact,
    ) -> Result<Attempt<SessionEdit>, Error> {
        let mut editing = SessionEdit::from(stored);
        let Some(deadline) = editing.session.deadline().filter(|deadline| *deadline <= self.clock.now()) else {
            return Ok(Attempt::Done(editing));
        };
        editing.session.expire();
        let change = self.record(editing, Actor::Postern, Cause::ExpiredAt(deadline));
        self.finish(&change, change.commit(contact, None)).await.map(|_| Attempt::Overtaken)
    }

    /// Runs `attempt` on the caller's session, or on none, unless the request has been answered before.
    pub(crate) async fn take_turn<F>(
        &self,
        caller: &Caller,
        session: Option<&SessionId>,
        heard: &Incoming,
        attempt: impl Fn(Option<SessionEdit>) -> F,
    ) -> Result<Snapshot, Error>
    where
        F: Future<Output = Result<Attempt<Snapshot>, Error>>,
    {
        let attempt = &attempt;
        let once = move || async move {
            // The session first: read the other way round, a twin request that committed in between
            // would show as an ended session with no answer to replay.
            let mut earlier = match session {
                Some(id) => match self.own_session(caller, id).await? {
                    Attempt::Done(editing) => Some(editing),
                    Attempt::Overtaken => return Ok(Attempt::Overtaken),
                },
                None => None,
            };
            if let Some(moment) = self.replayed(caller, heard).await? {
                return Ok(Attempt::Done(moment));
            }
            match (&earlier, heard.context_id()) {
                (Some(editing), Some(context)) if editing.session.context_id != context => {
                    return Err(Invalid::new(
                        "message.contextId",
                        "is not this task's",
                        "leave it out, or use the task's",
                    )
                    .into());
                }
                (Some(_), _) => {}
                (None, _) => self.check_room_for(&caller.contact).await?,
            }
            if let Some((editing, hook)) = earlier.as_mut().zip(heard.hook.clone()) {
                editing.session.set_hook(hook)?;
            }
            Box::pin(attempt(earlier)).await
        };
        until_committed(|| async {
            let outcome = Box::pin(once()).await;
            caller.foreseen.clear();
            match outcome {
                // What was read ahead was read in no order.
                Err(Error::Conflict(why)) if session.is_some() => {
                    self.replayed(caller, heard).await?.map(Attempt::Done).ok_or(Error::Conflict(why))
                }
                outcome => outcome,
            }
        })
        .await
    }

    /// The steps of `session` with these numbers, oldest first.
    pub(crate) async fn steps(
        &self,
        session: &Session,
        seqs: std::ops::RangeInclusive<u64>,
    ) -> Result<Vec<Recorded>, Error> {
        let entries = self.store.entries(&chains::session(&session.id), seqs).await?;
        let read = |entry: Entry| {
            let step = Step::deserialize(entry.payload).map_err(|_| Outage::new("reading a step", &session.id))?;
            Ok(Recorded { seq: entry.header.seq, at: entry.header.at, step }.as_told_by(session))
        };
        entries.into_iter().map(read).collect()
    }

    pub async fn step(&self, session: &Session, seq: u64) -> Result<Recorded, Error> {
        let step = self.steps(session, seq..=seq).await?.pop();
        Ok(step.ok_or_else(|| Outage::new("reading a step that the ledger lacks", &session.id))?)
    }

    /// The first answer, if this request has had one.
    pub(crate) async fn replayed(&self, caller: &Caller, heard: &Incoming) -> Result<Option<Snapshot>, Error> {
        let Some((place, body)) = heard.replay_place(caller) else {
            return Ok(None);
        };
        let Some(Stored { value: replay, version }) = self.store.get_from(&caller.foreseen.items, &place).await? else {
            return Ok(None);
        };
        let session = match self.session(caller, &replay.session).await {
            // It has expired, though DynamoDB has yet to remove it.
            Err(Error::NoSession) => return Ok(self.store.discard(&place, version).await.map(|()| None)?),
            session => session?,
        };
        if replay.body != body {
            return Err(Error::reused("requestId"));
        }
        Ok(Some(Snapshot::after(self.step(&session, replay.seq).await?, session)))
    }
}
