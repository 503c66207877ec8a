//! Reads sessions of every kind: checks who may see one, closes one that is overdue, and loads its history.

pub mod changes;
pub mod incoming;
pub mod leased;
pub mod limits;
pub mod snapshot;
pub mod tasks;
pub mod turns;

use postern_domain::access::Contact;
use postern_domain::base::audit::Actor;
use postern_domain::base::chains;
use postern_domain::base::ids::SessionId;
use postern_domain::session::{Cause, Recorded, Session, Step};
use postern_ledger::Entry;
use postern_platform::Outage;
use postern_platform::store::{Stored, layout};

use crate::access::gates::Caller;
use crate::app::retry::{Attempt, until_committed};
use crate::session::changes::SessionEdit;
use crate::session::snapshot::Snapshot;
use crate::{App, Error};

/// Returns the caller's session as it stands now. A session that is past its deadline is closed first.
pub async fn get(app: &App, caller: &Caller, id: &SessionId) -> Result<Session, Error> {
    until_committed(move || async move { Ok(edit_own(app, caller, id).await?.map(|edit| edit.session)) }).await
}

pub async fn latest(app: &App, caller: &Caller, id: &SessionId) -> Result<Snapshot, Error> {
    get(app, caller, id).await.map(Snapshot::from)
}

/// Reads a session without checking which contact it belongs to, so use it only for an owner.
pub(crate) async fn get_for_owner(app: &App, id: &SessionId) -> Result<Session, Error> {
    let session = app.store.get(&layout::session(id)).await?.map(|stored| stored.value);
    session.filter(|session| session.is_kept(app.clock.now())).ok_or(Error::NoSession)
}

pub(crate) async fn edit_own(app: &App, caller: &Caller, id: &SessionId) -> Result<Attempt<SessionEdit>, Error> {
    let is_readable = |session: &Session| session.contact == caller.contact.id && session.is_kept(app.clock.now());
    let stored = app.store.get_from(&caller.prefetched.items, &layout::session(id)).await?;
    unless_overdue(app, stored.filter(|stored| is_readable(&stored.value)).ok_or(Error::NoSession)?, &caller.contact)
        .await
}

/// Starts an edit of the session, unless it is past its deadline. In that case it closes the session and returns
/// `Overtaken`, whoever wins that commit, so that the caller reads it again.
pub(crate) async fn unless_overdue(
    app: &App,
    stored: Stored<Session>,
    contact: &Contact,
) -> Result<Attempt<SessionEdit>, Error> {
    let mut edit = SessionEdit::from(stored);
    let Some(deadline) = edit.session.deadline().filter(|deadline| *deadline <= app.clock.now()) else {
        return Ok(Attempt::Done(edit));
    };
    edit.session.expire(app.clock.now())?;
    let change = changes::record(app, edit, Actor::Postern, Cause::ExpiredAt(deadline));
    changes::finish(app, &change, change.commit(contact, None)).await.map(|_| Attempt::Overtaken)
}

/// The steps of `session` with these numbers, oldest first.
pub(crate) async fn steps(
    app: &App,
    session: &Session,
    seqs: std::ops::RangeInclusive<u64>,
) -> Result<Vec<Recorded>, Error> {
    let entries = app.store.entries(&chains::session(&session.id), seqs).await?;
    let read = |entry: Entry| {
        let step = Step::read(entry.payload).map_err(|why| Outage::unreadable("task's history", &why))?;
        Ok(Recorded { seq: entry.header.seq, at: entry.header.at, step }.with_receipt_from(session))
    };
    entries.into_iter().map(read).collect()
}

pub async fn step(app: &App, session: &Session, seq: u64) -> Result<Recorded, Error> {
    let step = steps(app, session, seq..=seq).await?.pop();
    Ok(step.ok_or_else(|| Outage::new("reading a step that the ledger lacks", &session.id))?)
}
