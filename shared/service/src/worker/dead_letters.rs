//! Jobs that were given up, and what an owner can do about them.

use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, LetterId};
use postern_domain::base::page::Page;
use postern_domain::jobs::DeadLetter;
use postern_ledger::Head;
use postern_platform::store::{Commit, Committed, Stored, layout};
use postern_platform::{Outage, random};
use serde_json::{Value, json};

use crate::access::admins::{self, Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::jobs::lease::Lease;
use crate::{App, Error, agent};

pub async fn list(app: &App, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<DeadLetter>, Error> {
    agent::applied(app, agent).await?;
    Ok(app.store.page(&layout::dead_letters(agent), after).await?)
}

/// Removes a dead letter. If `retry` is set, its job is queued again.
pub async fn clear(app: &App, owner: &Owner, id: &LetterId, retry: bool) -> Result<DeadLetter, Error> {
    until_committed(move || async move {
        let stored = app.store.get(&layout::dead_letter(id)).await?;
        let Stored { value: mut letter, etag } =
            stored.ok_or_else(|| Error::NotFound(format!("no dead letter `{id}`; see `postern dead-letter list`")))?;
        let event = if retry { Event::JobRetried } else { Event::JobDropped };
        let entry =
            admins::append(app, &mut letter.head, chains::letter(id), Some(&id.agent()), owner, event, json!({}));
        let mut commit = Commit::new(&entry);
        commit.delete_unchanged(layout::dead_letter(id), &etag);
        if retry {
            let is_later =
                || Error::conflict("a later version of Postern queued this job; upgrade the deployment to retry it");
            commit.enqueue(&super::registry::again(&letter.job, entry.header.at).ok_or_else(is_later)?);
        }
        Ok(Attempt::of(app.store.commit(commit).await?, letter))
    })
    .await
}

/// Replaces a leased job with its dead letter.
pub(super) async fn leave(app: &App, lease: &Lease, id: LetterId, why: String, payload: Value) -> Result<(), Error> {
    let (mut head, at, job) = (Head::default(), app.clock.now(), lease.job.clone());
    let (chain, agent) = (chains::letter(&id), job.agent.clone());
    let entry =
        head.append(Draft { chain, agent, actor: Actor::Postern, event: Event::JobAbandoned, payload }, at, random());
    let mut commit = Commit::new(&entry);
    commit.delete_unchanged(layout::job(&lease.lane, &job), &lease.etag);
    commit.put(layout::dead_letter(&id), &DeadLetter { id, job, why, at, head }, None);
    match app.store.commit(commit).await? {
        Committed::Yes => Ok(()),
        Committed::Overtaken => Err(Outage::new("giving up a job", "it has been leased again").into()),
    }
}
