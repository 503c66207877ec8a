//! One step of a session, from its ledger entry to its commit. Every change to a session goes through here.

use postern_domain::contact::Contact;
use postern_domain::dates::days_after;
use postern_domain::ids::SessionId;
use postern_domain::inbox::{InboxItem, Question};
use postern_domain::ledger::{Actor, Entry};
use postern_domain::session::{Cause, RETENTION_DAYS, Replay, Session, Subject};
use postern_platform::random;
use postern_platform::store::{Commit, Stored, Version, layout};

use crate::gates::Caller;
use crate::retry::Attempt;
use crate::sessions::{Heard, Moment, Recorded};
use crate::{Error, Service};

/// A session that is being changed, with what it was when it was read.
pub(crate) struct Editing {
    pub session: Session,
    read: Option<Version>,
    asked: Option<Question>,
}

/// A recorded step, not yet committed.
pub(crate) struct Change {
    pub editing: Editing,
    pub entry: Entry,
}

impl From<Stored<Session>> for Editing {
    fn from(Stored { value: session, version }: Stored<Session>) -> Self {
        Self { asked: session.question.clone(), session, read: Some(version) }
    }
}

impl Service {
    pub(crate) fn new_session(&self, contact: &Contact, heard: &Heard, subject: Subject) -> Editing {
        let id = SessionId::new(random());
        let session = Session::open(id, contact.id.clone(), heard.context_id(), subject, self.clock.now());
        Editing { session, read: None, asked: None }
    }

    pub(crate) fn record(&self, mut editing: Editing, actor: Actor, cause: Cause) -> Change {
        let entry = editing.session.record(actor, cause, self.clock.now(), random());
        Change { editing, entry }
    }

    pub(crate) async fn finish(&self, change: &Change, commit: Commit<'_>) -> Result<Attempt<Moment>, Error> {
        let session = change.editing.session.clone();
        let moment = Moment { step: Recorded::of(&change.entry, &session)?, session };
        Ok(Attempt::of(self.store.commit(commit).await?, moment))
    }
}

impl Change {
    /// The entry, the session, and its inbox item as it now should be.
    pub fn commit(&self, contact: &Contact) -> Commit<'_> {
        let Editing { session, read, asked } = &self.editing;
        let mut commit = Commit::new(&self.entry);
        commit.put(layout::session(&session.id).until(session.kept_until()), session, *read);
        if let Some(answered) =
            asked.as_ref().filter(|asked| session.question.as_ref().is_none_or(|now| now.id != asked.id))
        {
            commit.delete(layout::inbox_item(&contact.id, &answered.id));
            if let Some(place) = answered.knock {
                commit.delete(layout::knock(&contact.id.agent(), place));
            }
        }
        if let Some(item) = InboxItem::about(session, contact) {
            commit.overwrite(layout::inbox_item(&contact.id, &item.question.id), &item);
        }
        commit
    }

    /// For a caller's own step, which they may send again.
    pub fn commit_heard(&self, caller: &Caller, heard: &Heard) -> Commit<'_> {
        let mut commit = self.commit(&caller.contact);
        if let Some((place, body)) = heard.replay_place(caller) {
            let replay = Replay { body, session: self.editing.session.id.clone(), seq: self.entry.header.seq };
            commit.put(place.until(days_after(self.entry.header.at, RETENTION_DAYS)), &replay, None);
        }
        commit
    }
}
