//! How far behind a deployment is, and the checks that `postern doctor` cannot make from outside.

pub(crate) mod probe;

use postern_domain::access::Tier;
use postern_domain::agent::config::CardAccess;
use postern_domain::base::advice::{Length, Prompt};
use postern_domain::base::ids::AgentId;
use postern_platform::store::layout::{self, Due};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::admins::Admin;
use crate::agent::{self, cards};
use crate::{App, Error, upstream};

/// The age of the oldest thing of each kind that waits. Each is a metric, under this name.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Backlog {
    pub sealing_lag_seconds: i64,
    pub oldest_inbox_item_seconds: i64,
    pub overdue_job_seconds: i64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checks {
    pub backlog: Backlog,
    pub worker_answered: bool,
    pub seconds_since_sweep: Option<i64>,
    pub has_model: bool,
    pub model_fault: Option<String>,
    pub agents: Vec<CheckedAgent>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckedAgent {
    pub id: AgentId,
    /// As a stranger would get it. Its own URL may need a key.
    pub card: Value,
    pub is_public: bool,
    pub unset_secrets: Vec<String>,
}

pub(crate) async fn backlog(app: &App) -> Result<Backlog, Error> {
    let (now, mut oldest_item) = (app.clock.now(), 0);
    for agent in app.store.all(&layout::agents()).await?.iter().filter(|agent| !agent.is_removed()) {
        let mut after = None;
        loop {
            let page = app.store.page(&layout::inbox(&agent.id), after.as_deref()).await?;
            let since = page
                .items
                .iter()
                .filter(|item| item.is_due(now))
                .map(|item| item.question.deferred_until.unwrap_or(item.question.created_at));
            oldest_item = since.map(|since| now.duration_since(since).as_secs()).fold(oldest_item, i64::max);
            after = page.next;
            if after.is_none() {
                break;
            }
        }
    }
    let ((unsealed, _), due) = futures::try_join!(app.store.unsealed(), app.store.due(now))?;
    // A push that waits its turn behind a failing one is not the worker's fault.
    let is_push = |partition: &str| matches!(Due::at(partition), Some(Due::Lane(lane)) if lane.is_for_pushes());
    let overdue = due.into_iter().filter(|(partition, _)| !is_push(partition)).map(|(_, seconds)| seconds);
    Ok(Backlog {
        sealing_lag_seconds: unsealed.first().map_or(0, |oldest| now.duration_since(oldest.at).as_secs().max(0)),
        oldest_inbox_item_seconds: oldest_item,
        overdue_job_seconds: overdue.max().unwrap_or(0),
    })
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
    let (worker, model, agents) =
        futures::join!(probe::worker_answers(app,), upstream::consult(app, &prompt), Box::pin(check_agents(app,)));
    let model_fault = model.err().filter(|_| has_model).map(|unsure| unsure.to_string());
    let swept = app.store.get(&layout::swept()).await?;
    let seconds_since_sweep = swept.map(|swept| app.clock.now().duration_since(swept.value).as_secs());
    Ok(Checks { backlog, seconds_since_sweep, worker_answered: worker?, has_model, model_fault, agents: agents? })
}

async fn check_agents(app: &App) -> Result<Vec<CheckedAgent>, Error> {
    let (secrets, mut checked) = (app.store.all(&layout::secrets()).await?, Vec::new());
    for record in app.store.all(&layout::agents()).await?.into_iter().filter(|record| record.enabled) {
        let agent = agent::with_config(app, record).await?;
        let unset = agent.config.secrets().filter(|name| secrets.iter().all(|secret| secret.name != **name));
        checked.push(CheckedAgent {
            unset_secrets: unset.map(ToString::to_string).collect(),
            card: Value::clone(&*cards::for_tier(app, &agent, Tier::Unknown).await?),
            is_public: agent.config.card == CardAccess::Public,
            id: agent.record.id,
        });
    }
    Ok(checked)
}
