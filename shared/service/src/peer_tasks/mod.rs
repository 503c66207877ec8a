//! A person's auctions and delegations: how one is begun once, changed, read and waited for.

pub mod delegation;
pub mod execute;

use std::time::Duration;

use jiff::SignedDuration;
use postern_domain::access::User;
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::dates::{after, days_after};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::NewJob;
use postern_domain::peer_tasks::{PeerTask, RETENTION_DAYS};
use postern_domain::session::Replay;
use postern_platform::random;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::{Commit, Stored, Version, layout};
use serde_json::{Value, json};

use crate::app::retry::{ATTEMPTS, Attempt, back_off, until_committed};
use crate::{App, Error};

/// How long an answer waits for the peer's work before it says that it is pending.
const EXECUTION_WAIT: Duration = Duration::from_secs(20);
/// An auction still open this long after its window has lost its function.
const CLOSING_GRACE: SignedDuration = SignedDuration::from_secs(60);

/// A request's body, with its `Idempotency-Key`.
pub struct Submission {
    pub body: Value,
    pub key: Option<String>,
}

/// A ledger entry's event and payload.
pub(crate) type Happening = (Event, Value);

pub(crate) enum Begun {
    Now(Stored<PeerTask>),
    /// By a twin request.
    Earlier(PeerTask),
}

pub async fn get(app: &App, user: &User, id: &SessionId) -> Result<PeerTask, Error> {
    let is_kept = |assignment: &PeerTask| app.clock.now() < days_after(assignment.updated_at, RETENTION_DAYS);
    match app.store.get(&layout::assignment(id)).await?.map(|stored| stored.value).filter(is_kept) {
        Some(assignment) if assignment.user == user.id => Ok(assignment),
        Some(_) => Err(Error::Forbidden("this task is another person's".to_owned())),
        None => Err(Error::NotFound("no such task".to_owned())),
    }
}

/// When it has closed and its peer has finished, or has had a while to.
pub(crate) async fn awaited(
    app: &App,
    user: &User,
    mut assignment: PeerTask,
    mut deadline: Deadline,
) -> Result<PeerTask, Error> {
    let mut pause = Duration::from_millis(25);
    while (assignment.is_bidding() || assignment.is_executing()) && !deadline.left().is_zero() {
        if assignment.is_executing() {
            deadline = deadline.within(EXECUTION_WAIT);
        }
        tokio::time::sleep(pause.min(deadline.left())).await;
        pause = (pause * 3 / 2).min(Duration::from_millis(500));
        assignment = get(app, user, &assignment.id).await?;
    }
    Ok(assignment)
}

/// What an earlier request with this key began.
pub(crate) async fn begun_before(
    app: &App,
    user: &User,
    Submission { body, key }: &Submission,
) -> Result<Option<PeerTask>, Error> {
    let Some(key) = key else { return Ok(None) };
    let place = layout::user_replay(user.id, key);
    let Some(Stored { value: replay, version }) = app.store.get(&place).await? else { return Ok(None) };
    match get(app, user, &replay.session).await {
        // It has expired, though DynamoDB has yet to remove it.
        Err(Error::NotFound(_)) => Ok(app.store.discard(&place, version).await.map(|()| None)?),
        Ok(_) if replay.body != Digest::of_json(body.clone()) => Err(Error::reused("Idempotency-Key")),
        earlier => earlier.map(Some),
    }
}

pub(crate) async fn begin(
    app: &App,
    user: &User,
    submission: &Submission,
    assignment: &PeerTask,
    happening: &Happening,
) -> Result<Begun, Error> {
    until_committed(move || async move {
        if let Some(earlier) = begun_before(app, user, submission).await? {
            return Ok(Attempt::Done(Begun::Earlier(earlier)));
        }
        let actor = Actor::User(user.subject.clone());
        let stored = commit(app, assignment.clone(), None, actor, happening.clone(), Some(submission)).await?;
        Ok(stored.map(Begun::Now))
    })
    .await
}

/// Commits what `edit` makes of it, reading it again if it has changed. Returns whether there was a change to make.
pub(crate) async fn change(
    app: &App,
    stored: &mut Stored<PeerTask>,
    mut edit: impl FnMut(&mut PeerTask) -> Option<Happening>,
) -> Result<bool, Error> {
    for round in 1..=ATTEMPTS {
        let mut changed = stored.value.clone();
        let Some(happening) = edit(&mut changed) else { return Ok(false) };
        if let Attempt::Done(committed) = commit(app, changed, Some(stored), Actor::Postern, happening, None).await? {
            *stored = committed;
            return Ok(true);
        }
        back_off(round).await;
        *stored = app.store.get(&layout::assignment(&stored.value.id)).await?.ok_or(Error::NoSession)?;
    }
    Err(postern_platform::Outage::new("committing", "every attempt was overtaken").into())
}

async fn commit(
    app: &App,
    mut assignment: PeerTask,
    before: Option<&Stored<PeerTask>>,
    actor: Actor,
    (event, payload): Happening,
    submission: Option<&Submission>,
) -> Result<Attempt<Stored<PeerTask>>, Error> {
    let (now, id) = (app.clock.now(), assignment.id.clone());
    let draft = Draft { chain: chains::session(&id), agent: None, actor, event, payload };
    let entry = assignment.head.append(draft, now, random());
    assignment.updated_at = now;
    let (expires, read) = (days_after(now, RETENTION_DAYS), before.map(|before| before.version));
    let is_overdue_at = assignment
        .auction
        .as_ref()
        .filter(|_| assignment.is_bidding())
        .map(|auction| after(auction.closes_at, CLOSING_GRACE));

    let mut commit = Commit::new(&entry);
    commit.put(layout::assignment(&id).until(expires).due(is_overdue_at), &assignment, read);
    if assignment.is_executing() && !before.is_some_and(|before| before.value.is_executing()) {
        commit.enqueue(&NewJob::new(&execute::Execute { peer_task: id.clone() }, None, entry.header.seq, now));
    }
    if let Some(Submission { body, key: Some(key) }) = submission {
        let replay = Replay { body: Digest::of_json(json!(body)), session: id, seq: entry.header.seq };
        commit.put(layout::user_replay(assignment.user, key).until(expires), &replay, None);
    }
    let committed = Box::pin(app.store.commit(commit)).await?;
    Ok(Attempt::of(committed, Stored { value: assignment, version: Version::after(read) }))
}
