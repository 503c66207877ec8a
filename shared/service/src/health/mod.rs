//! Measures a deployment's backlog, and runs the checks that `postern doctor` cannot make from outside.

pub(crate) mod probe;
mod unreadable;
mod upstreams;

use futures::{StreamExt, stream};
use postern_api::operations::{Backlog, CheckedAgent, Checks};
use postern_domain::access::Tier;
use postern_domain::agent::config::CardAccess;
use postern_domain::base::advice::{Length, Prompt};
use postern_domain::base::page::Page;
use postern_platform::store::Record;
use postern_platform::store::layout::{self, Due, KeyRange};
use serde_json::Value;

use crate::access::admins::Admin;
use crate::agent::{self, cards};
use crate::ledger::{indexing, sealing};
use crate::{App, Error, upstream};

/// Agents are checked side by side, since each may wait for a probe.
const AGENTS_AT_ONCE: usize = 32;

pub(crate) async fn backlog(app: &App) -> Result<Backlog, Error> {
    let (now, mut oldest_item) = (app.clock.now(), 0);
    for agent in app.store.list(&layout::agents()).await?.items.iter().filter(|agent| !agent.is_removed()) {
        oldest_item = oldest_item.max(app.store.longest_wait(&agent.id, now).await?);
    }
    let (unsealed, due) = (Box::pin(sealing::oldest_unsealed(app)).await?, app.store.due(now).await?);
    // Pushes are not counted: one that is stuck behind a failing webhook is not the worker's fault.
    let is_push = |partition: &str| matches!(Due::at(partition), Some(Due::Lane(lane)) if lane.is_for_pushes());
    let overdue = due.into_iter().filter(|(partition, _)| !is_push(partition)).map(|(_, seconds)| seconds);
    Ok(Backlog {
        sealing_lag_seconds: seconds_since(app, unsealed),
        oldest_inbox_item_seconds: oldest_item,
        overdue_job_seconds: overdue.max().unwrap_or(0),
    })
}

fn seconds_since(app: &App, time: Option<jiff::Timestamp>) -> i64 {
    time.map_or(0, |time| app.clock.now().duration_since(time).as_secs().max(0))
}

pub async fn checks(app: &App, _: &Admin) -> Result<Checks, Error> {
    let prompt = Prompt {
        purpose: "check",
        system: "Answer with the one word OK.".to_owned(),
        user: "Ready?".to_owned(),
        schema: None,
        length: Length::Answer,
    };
    let (backlog, has_model) = (backlog(app).await?, app.settings.model.is_some());
    let (peers, worker, model, agents, unreadable) = futures::join!(
        Box::pin(upstreams::of_peers(app)),
        probe::worker_answers(app),
        upstream::consult(app, &prompt),
        Box::pin(check_agents(app)),
        Box::pin(unreadable::find(app))
    );
    let model_fault = model.err().filter(|_| has_model).map(|unsure| unsure.to_string());
    let swept = app.store.get(&layout::swept()).await?;
    let seconds_since_sweep = swept.map(|swept| app.clock.now().duration_since(swept.value.0).as_secs());
    Ok(Checks {
        backlog,
        seconds_since_sweep,
        storage_format: Some(app.settings.storage_format.number()),
        index_lag_seconds: Some(seconds_since(app, Box::pin(indexing::oldest_unindexed(app)).await?)),
        worker_answered: worker?,
        has_model,
        model_fault,
        agents: agents?,
        peers: peers?,
        unreadable: Some(unreadable?),
    })
}

async fn check_agents(app: &App) -> Result<Vec<CheckedAgent>, Error> {
    let secrets = &app.store.list(&layout::secrets()).await?.items;
    let check = |record| async move {
        let agent = agent::with_config(app, record).await?;
        let unset = agent.config.secrets().filter(|name| secrets.iter().all(|secret| secret.name != **name));
        Ok::<_, Error>(CheckedAgent {
            unset_secrets: unset.map(ToString::to_string).collect(),
            card: Value::clone(&*cards::for_reader(app, &agent, postern_domain::rules::Who::any(Tier::Unknown)).await?),
            has_edits: agent.record.edited_since.is_some(),
            is_public: agent.config.card == CardAccess::Public,
            upstreams: upstreams::of_agent(app, &agent, secrets).await?,
            id: agent.record.id,
        })
    };
    let enabled = app.store.list(&layout::agents()).await?.items.into_iter().filter(|record| record.enabled);
    let checked: Vec<_> = stream::iter(enabled.map(check).collect::<Vec<_>>()).buffered(AGENTS_AT_ONCE).collect().await;
    // Skip an unreadable agent here, because `unreadable::find` reports it.
    checked.into_iter().filter(|check| !check.as_ref().is_err_and(|error| error.why_unreadable().is_some())).collect()
}

/// Visits a range one page at a time, because an inbox can be larger than the function's memory.
async fn each_page<T: Record>(app: &App, range: &KeyRange<T>, mut visit: impl FnMut(Page<T>)) -> Result<(), Error> {
    let mut after = None;
    loop {
        let mut page = app.store.page(range, after.as_deref()).await?;
        after = page.next.take();
        visit(page);
        if after.is_none() {
            return Ok(());
        }
    }
}
