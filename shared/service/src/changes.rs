//! One step of a session, from its ledger entry to its commit. Every change to a session goes through here.

use postern_domain::a2a::artifacts::Piece;
use postern_domain::access::Contact;
use postern_domain::agent::config::Notify;
use postern_domain::base::audit::Actor;
use postern_domain::base::dates::days_after;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::{self, Job};
use postern_domain::session::{Cause, InboxItem, Recorded, Replay, Session, Step, Subject};
use postern_ledger::Entry;
use postern_platform::random;
use postern_platform::store::{Commit, Committed, Stored, layout};

use crate::gates::Caller;
use crate::retry::Attempt;
use crate::sessions::{Incoming, Snapshot};
use crate::{Agent, Error, Service};

/// A session that is being changed, with what it was when it was read.
pub(crate) struct SessionEdit {
    pub session: Session,
    /// From the backend, to go to the caller with this step.
    pub artifacts: Vec<Piece>,
    before: Option<Stored<Session>>,
}

/// A recorded step, not yet committed.
pub(crate) struct Change {
    pub editing: SessionEdit,
    pub entry: Entry,
    step: Step,
}

impl From<Stored<Session>> for SessionEdit {
    fn from(stored: Stored<Session>) -> Self {
        Self { session: stored.value.clone(), artifacts: Vec::new(), before: Some(stored) }
    }
}

impl SessionEdit {
    fn before(&self) -> Option<&Session> {
        self.before.as_ref().map(|stored| &stored.value)
    }

    pub fn is_changed(&self) -> bool {
        self.before() != Some(&self.session) || !self.artifacts.is_empty()
    }
}

impl Service {
    pub(crate) fn new_session(
        &self,
        agent: &Agent,
        contact: &Contact,
        heard: &Incoming,
        subject: Subject,
    ) -> SessionEdit {
        let (id, days) = (SessionId::new(random()), agent.config.retention_days);
        let mut session = Session::open(id, contact.id.clone(), subject, days, self.clock.now());
        if let Some(context) = heard.context_id() {
            context.clone_into(&mut session.context_id);
        }
        session.hooks.extend(heard.hook.clone());
        SessionEdit { session, artifacts: Vec::new(), before: None }
    }

    pub(crate) fn record(&self, mut editing: SessionEdit, actor: Actor, cause: Cause) -> Change {
        let artifacts = std::mem::take(&mut editing.artifacts);
        let step = editing.session.step(editing.before(), cause, artifacts);
        let entry = editing.session.record(actor, &step, self.clock.now(), random());
        Change { editing, entry, step }
    }

    pub(crate) async fn finish(&self, change: &Change, commit: Commit<'_>) -> Result<Attempt<Snapshot>, Error> {
        if self.store.commit(commit).await? == Committed::Overtaken {
            return Ok(Attempt::Overtaken);
        }
        let session = change.editing.session.clone();
        _ = self.changes.send(session.id.clone());
        let recorded = Recorded { seq: session.head.seq, at: change.entry.header.at, step: change.step.clone() };
        Ok(Attempt::Done(Snapshot::after(recorded, session)))
    }
}

impl Change {
    /// The entry, the session, and all that follows from it: its inbox item and its jobs.
    pub fn commit(&self, contact: &Contact, notify: Option<&Notify>) -> Commit<'_> {
        let (session, before) = (&self.editing.session, self.editing.before());
        let mut commit = Commit::new(&self.entry);
        let read = self.editing.before.as_ref().map(|stored| stored.version);
        commit.put(layout::session_as_it_stands(session), session, read);

        let asked = before.and_then(|before| before.question.as_ref());
        if let Some(answered) = asked.filter(|asked| session.question.as_ref().is_none_or(|now| now.id != asked.id)) {
            commit.delete(layout::inbox_item(&contact.id, &answered.id));
            if let Some(place) = answered.knock {
                commit.delete(layout::knock(&contact.id.agent(), place));
            }
        }
        if let Some(item) = InboxItem::about(session, contact) {
            commit.overwrite(layout::inbox_item(&contact.id, &item.question.id), &item);
        }

        // Not an index, which could lag behind a quick reply.
        let is_findable = |session: &Session| session.waits_for_caller() && session.context_id != session.id.as_str();
        match (before.is_some_and(is_findable), is_findable(session)) {
            (false, true) => drop(commit.overwrite(layout::waiting(session), &session.id)),
            (true, false) => drop(commit.delete(layout::waiting(session))),
            _ => {}
        }

        for work in jobs::called_for(before, session, &self.step, notify) {
            let job = Job::new(Some(contact.id.agent()), work, session.head.seq, self.entry.header.at);
            commit.put(layout::job(&job), &job, None);
        }
        commit
    }

    /// For a caller's own step, which they may send again.
    pub fn commit_heard(&self, caller: &Caller, heard: &Incoming) -> Commit<'_> {
        let mut commit = self.commit(&caller.contact, caller.agent.notify());
        if let Some((place, body)) = heard.replay_place(caller) {
            let session = &self.editing.session;
            let replay = Replay { body, session: session.id.clone(), seq: session.head.seq };
            commit.put(place.until(days_after(self.entry.header.at, session.retention_days)), &replay, None);
        }
        commit
    }
}
