//! Begins, changes, reads and waits for peer tasks, which are a signed-in person's auctions and delegations.

pub mod ask;
pub mod delegation;
pub mod earlier;
pub mod execute;

use std::time::Duration;

use postern_domain::access::User;
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::dates::days_after;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::NewJob;
use postern_domain::peer_tasks::{PeerTask, RETENTION_DAYS};
use postern_domain::session::Replay;
use postern_platform::random;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::{Commit, Etag, Stored, layout};
use serde_json::{Value, json};

use crate::app::retry::{ATTEMPTS, Attempt, back_off, until_committed};
use crate::{App, Error};

/// How long a request waits for the peer's work before it answers that the work is pending.
const EXECUTION_WAIT: Duration = Duration::from_secs(20);

/// A request's body, with its `Idempotency-Key`.
pub struct Submission {
    pub body: Value,
    pub key: Option<String>,
}

/// A ledger entry's event and payload.
pub(crate) type Happening = (Event, Value);

pub(crate) enum Begun {
    Now(Stored<PeerTask>),
    /// An earlier request with the same `Idempotency-Key` began this peer task.
    Earlier(PeerTask),
}

fn is_kept(app: &App, peer_task: &PeerTask) -> bool {
    app.clock.now() < days_after(peer_task.updated_at, RETENTION_DAYS)
}

pub async fn get(app: &App, user: &User, id: &SessionId) -> Result<PeerTask, Error> {
    match app.store.get(&layout::peer_task(id)).await?.map(|stored| stored.value).filter(|it| is_kept(app, it)) {
        Some(peer_task) if peer_task.user == user.id => Ok(peer_task),
        Some(_) => Err(Error::Forbidden("this task is another person's".to_owned())),
        None => Err(Error::NotFound("no such task".to_owned())),
    }
}

/// Waits until bidding has closed and the peer has finished, or the time is up. Returns the peer task as it then is.
pub(crate) async fn awaited(
    app: &App,
    user: &User,
    mut peer_task: PeerTask,
    mut deadline: Deadline,
) -> Result<PeerTask, Error> {
    let mut pause = Duration::from_millis(25);
    while (peer_task.is_bidding() || peer_task.is_executing()) && !deadline.left().is_zero() {
        if peer_task.is_executing() {
            deadline = deadline.within(EXECUTION_WAIT);
        }
        tokio::time::sleep(pause.min(deadline.left())).await;
        pause = (pause * 3 / 2).min(Duration::from_millis(500));
        peer_task = get(app, user, &peer_task.id).await?;
    }
    Ok(peer_task)
}

/// Returns the peer task that an earlier request with the same `Idempotency-Key` began, if there is one.
pub(crate) async fn begun_before(
    app: &App,
    user: &User,
    Submission { body, key }: &Submission,
) -> Result<Option<PeerTask>, Error> {
    let Some(key) = key else { return Ok(None) };
    let place = layout::user_replay(user.id, key);
    let Some(Stored { value: replay, .. }) = app.store.get(&place).await? else { return Ok(None) };
    match get(app, user, &replay.session).await {
        // The peer task has expired, but DynamoDB has yet to remove its replay record.
        Err(Error::NotFound(_)) => Ok(app.store.discard_expired(&place, app.clock.now()).await.map(|()| None)?),
        Ok(_) if replay.body != Digest::of_json(body.clone()) => Err(Error::reused("Idempotency-Key")),
        earlier => earlier.map(Some),
    }
}

pub(crate) async fn begin(
    app: &App,
    user: &User,
    submission: &Submission,
    peer_task: &PeerTask,
    happening: &Happening,
) -> Result<Begun, Error> {
    until_committed(move || async move {
        if let Some(earlier) = begun_before(app, user, submission).await? {
            return Ok(Attempt::Done(Begun::Earlier(earlier)));
        }
        let actor = Actor::User(user.subject.clone());
        let stored = commit(app, peer_task.clone(), None, actor, happening.clone(), Some(submission)).await?;
        Ok(stored.map(Begun::Now))
    })
    .await
}

/// Applies `edit` to the peer task and commits it, reloading and retrying if overtaken.
/// Returns false if `edit` found nothing to change.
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
        *stored = app.store.get(&layout::peer_task(&stored.value.id)).await?.ok_or(Error::NoSession)?;
    }
    Err(postern_platform::Outage::new("committing", "every attempt was overtaken").into())
}

async fn commit(
    app: &App,
    mut peer_task: PeerTask,
    before: Option<&Stored<PeerTask>>,
    actor: Actor,
    (event, payload): Happening,
    submission: Option<&Submission>,
) -> Result<Attempt<Stored<PeerTask>>, Error> {
    let (now, id) = (app.clock.now(), peer_task.id.clone());
    let draft = Draft { chain: chains::session(&id), agent: None, actor, event, payload };
    let entry = peer_task.head.append(draft, now, random());
    peer_task.updated_at = now;
    let (expires, read) = (days_after(now, RETENTION_DAYS), before.map(|before| &before.etag));

    let mut commit = Commit::new(&entry);
    commit.put(layout::peer_task(&id), &peer_task, read);
    if peer_task.is_executing() && !before.is_some_and(|before| before.value.is_executing()) {
        commit.enqueue(&NewJob::new(&execute::Execute { peer_task: id.clone() }, None, entry.header.seq, now));
    }
    if let Some(Submission { body, key: Some(key) }) = submission {
        let replay = Replay { body: Digest::of_json(json!(body)), session: id, seq: entry.header.seq };
        commit.put(layout::user_replay(peer_task.user, key).until(expires), &replay, None);
    }
    let committed = Box::pin(app.store.commit(commit)).await?;
    Ok(Attempt::of(committed, Stored { value: peer_task, etag: Etag::after(read) }))
}
