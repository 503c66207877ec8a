//! Begins, reads and answers the proposals that a signed-in person sends out. The worker does the talking.

pub(crate) mod negotiate;
pub(crate) mod notices;

use std::time::Duration;

use postern_domain::access::User;
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::dates::days_after;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::base::page::Page;
use postern_domain::jobs::NewJob;
use postern_domain::outgoing::{Answer, NewProposal, Outgoing, Status};
use postern_domain::peer_tasks::RETENTION_DAYS;
use postern_domain::session::Replay;
use postern_platform::random;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::{Commit, Etag, Record, Stored, layout};
use serde_json::{Value, json};

use crate::app::retry::{Attempt, until_committed};
use crate::peer_tasks::Submission;
use crate::upstream::a2a_client;
use crate::{App, Error, agent};

/// How long a request waits for the worker, before it answers that the proposal is still `working`.
const WAIT: Duration = Duration::from_secs(20);

/// One change of a proposal, as its ledger entry tells it.
struct Change<'a> {
    actor: Actor,
    event: Event,
    /// What the entry says besides how the proposal then stands. It never holds the limit.
    details: Value,
    submission: Option<&'a Submission>,
}

pub async fn propose(app: &App, user: &User, submission: &Submission, deadline: Deadline) -> Result<Outgoing, Error> {
    let begun = until_committed(|| async {
        if let Some(earlier) = begun_before(app, user, submission).await? {
            return Ok(Attempt::Done(earlier));
        }
        let (new, peers): (NewProposal, _) = (json::read(&submission.body)?, a2a_client::peers(app).await?);
        let outgoing = new.start(SessionId::new(random()), user, &peers, app.clock.now())?;
        if let Some(id) = &outgoing.notify {
            let is_theirs = |agent: crate::Agent| agent.notify().is_some() && user.is_among(&agent.config.owners);
            if !agent::find(app, id).await?.is_some_and(is_theirs) {
                let remedy = "name one that lists you in `owners` and has `[notify]`, or leave it out";
                return Err(Invalid::new("notify", "is no agent that can tell you", remedy).into());
            }
        }
        let details = json!({"kind": outgoing.kind, "represents": outgoing.represents, "message": outgoing.message, "then": outgoing.untried});
        let actor = Actor::User(user.subject.clone());
        let change = Change { actor, event: Event::ProposalMade, details, submission: Some(submission) };
        Ok(commit(app, outgoing, None, change).await?.map(|stored| stored.value))
    });
    awaited(app, user, Box::pin(begun).await?, deadline).await
}

async fn begun_before(
    app: &App,
    user: &User,
    Submission { body, key }: &Submission,
) -> Result<Option<Outgoing>, Error> {
    let Some(place) = key.as_ref().map(|key| layout::proposal_replay(user.id, key)) else { return Ok(None) };
    let Some(Stored { value: replay, .. }) = app.store.get(&place).await? else { return Ok(None) };
    match get(app, user, &replay.session).await {
        Err(Error::NotFound(_)) => Ok(app.store.discard_expired(&place, app.clock.now()).await.map(|()| None)?),
        Ok(_) if replay.body != Digest::of_json(body.clone()) => Err(Error::reused("Idempotency-Key")),
        earlier => earlier.map(Some),
    }
}

pub async fn get(app: &App, user: &User, id: &SessionId) -> Result<Outgoing, Error> {
    Ok(own(app, user, id).await?.value)
}

async fn own(app: &App, user: &User, id: &SessionId) -> Result<Stored<Outgoing>, Error> {
    let stored = app.store.get(&layout::outgoing(id)).await?;
    let stored = stored.filter(|stored| stored.value.user == user.id && is_kept(app, &stored.value));
    stored.ok_or_else(|| Error::NotFound("no such proposal".to_owned()))
}

fn is_kept(app: &App, outgoing: &Outgoing) -> bool {
    outgoing.expires().is_none_or(|at| app.clock.now() < at)
}

/// Lists a person's proposals, newest first.
pub async fn list(app: &App, user: &User, after: Option<&str>) -> Result<Page<Outgoing>, Error> {
    let mut page = app.store.proposals_of(user.id, after).await?;
    page.items.retain(|outgoing| is_kept(app, outgoing));
    Ok(page)
}

/// Applies the person's answer. If `step` is given, the proposal must not have changed since they read it.
pub async fn answer(
    app: &App,
    user: &User,
    (id, step): (&SessionId, Option<u64>),
    answer: &Answer,
    deadline: Deadline,
) -> Result<Outgoing, Error> {
    let answered = until_committed(|| async {
        let stored = own(app, user, id).await?;
        if step.is_some_and(|step| step != stored.value.head.seq) {
            return Err(Error::conflict("the proposal has moved on since that step; read it again"));
        }
        let mut outgoing = stored.value.clone();
        outgoing.answer(answer)?;
        let (actor, details) = (Actor::User(user.subject.clone()), json!({"answer": answer}));
        let change = Change { actor, event: Event::ProposalAnswered, details, submission: None };
        Ok(commit(app, outgoing, Some(&stored), change).await?.map(|stored| stored.value))
    });
    awaited(app, user, Box::pin(answered).await?, deadline).await
}

async fn awaited(app: &App, user: &User, mut outgoing: Outgoing, deadline: Deadline) -> Result<Outgoing, Error> {
    let (deadline, mut pause) = (deadline.within(WAIT), Duration::from_millis(25));
    while outgoing.stage.status() == Status::Working && !deadline.left().is_zero() {
        tokio::time::sleep(pause.min(deadline.left())).await;
        pause = (pause * 3 / 2).min(Duration::from_millis(500));
        outgoing = get(app, user, &outgoing.id).await?;
    }
    Ok(outgoing)
}

async fn commit(
    app: &App,
    mut outgoing: Outgoing,
    before: Option<&Stored<Outgoing>>,
    Change { actor, event, mut details, submission }: Change<'_>,
) -> Result<Attempt<Stored<Outgoing>>, Error> {
    let (now, id, is_by_person) = (app.clock.now(), outgoing.id.clone(), actor != Actor::Postern);
    let was = before.map(|before| &before.value);
    details["stage"] = json!(outgoing.stage);
    details["attempts"] = json!(outgoing.attempts[was.map_or(0, |was| was.attempts.len() - 1)..]);
    let draft = Draft { chain: chains::session(&id), agent: None, actor, event, payload: details };
    let entry = outgoing.head.append(draft, now, random());
    outgoing.updated_at = now;

    let mut jobs = Vec::new();
    // A job that has a move in hand keeps it. One that only waits is replaced, since it may not be due for a while.
    if is_by_person && outgoing.stage.needs_a_job() && was.is_none_or(|was| was.stage.status() != Status::Working) {
        outgoing.job = entry.header.seq;
        jobs.push(NewJob::new(&negotiate::Negotiate { proposal: id.clone() }, None, outgoing.job, now));
    }
    if !is_by_person {
        jobs.extend(notices::called_for(app, &outgoing).await?);
    }
    let (read, mut commit) = (before.map(|before| &before.etag), Commit::new(&entry));
    commit.put(layout::outgoing(&id), &outgoing, read);
    for job in &jobs {
        commit.enqueue(job);
    }
    if let Some(Submission { body, key: Some(key) }) = submission {
        let replay = Replay { body: Digest::of_json(body.clone()), session: id, seq: entry.header.seq };
        commit.put(layout::proposal_replay(outgoing.user, key).until(days_after(now, RETENTION_DAYS)), &replay, None);
    }
    let committed = Box::pin(app.store.commit(commit)).await?;
    Ok(Attempt::of(committed, Stored { value: outgoing, etag: Etag::after(read) }))
}
