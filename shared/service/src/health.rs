//! How far behind a deployment is, and the checks that `postern doctor` cannot make from outside.

use std::time::Duration;

use postern_domain::access::Tier;
use postern_domain::agent::config::CardAccess;
use postern_domain::base::advice::{Length, Prompt};
use postern_domain::base::ids::{AgentId, uuid};
use postern_domain::jobs::{Job, Work};
use postern_platform::random;
use postern_platform::store::layout::{self, Due};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::gates::Admin;
use crate::{Error, Service};

/// With a model's time beside it, the answer must come within API Gateway's 29 seconds.
const WORKER_WAIT: Duration = Duration::from_secs(15);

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

impl Service {
    pub(crate) async fn backlog(&self) -> Result<Backlog, Error> {
        let (now, mut oldest_item) = (self.clock.now(), 0);
        for agent in self.store.all(&layout::agents()).await?.iter().filter(|agent| !agent.is_removed()) {
            let mut after = None;
            loop {
                let page = self.store.page(&layout::inbox(&agent.id), after.as_deref()).await?;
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
        let ((unsealed, _), due) = futures::try_join!(self.store.unsealed(), self.store.due(now))?;
        // A push that waits its turn behind a failing one is not the worker's fault.
        let is_push = |partition: &str| matches!(Due::at(partition), Some(Due::Lane(lane)) if lane.is_for_pushes());
        let overdue = due.into_iter().filter(|(partition, _)| !is_push(partition)).map(|(_, seconds)| seconds);
        Ok(Backlog {
            sealing_lag_seconds: unsealed.first().map_or(0, |oldest| now.duration_since(oldest.at).as_secs().max(0)),
            oldest_inbox_item_seconds: oldest_item,
            overdue_job_seconds: overdue.max().unwrap_or(0),
        })
    }

    pub async fn checks(&self, _: &Admin) -> Result<Checks, Error> {
        let prompt = Prompt {
            purpose: "check",
            system: "Answer with the one word OK.".to_owned(),
            user: "Ready?".to_owned(),
            schema: None,
            length: Length::Answer,
        };
        let (backlog, has_model) = (self.backlog().await?, self.settings.model.is_some());
        let (worker, model, agents) =
            futures::join!(self.probe_worker(), self.consult(&prompt), Box::pin(self.check_agents()));
        let model_fault = model.err().filter(|_| has_model).map(|unsure| unsure.to_string());
        let swept = self.store.get(&layout::swept()).await?;
        let seconds_since_sweep = swept.map(|swept| self.clock.now().duration_since(swept.value).as_secs());
        Ok(Checks { backlog, seconds_since_sweep, worker_answered: worker?, has_model, model_fault, agents: agents? })
    }

    /// Sends a job that does nothing down the whole path.
    async fn probe_worker(&self) -> Result<bool, Error> {
        let job = Job::new(None, Work::Probe { id: uuid(random()) }, 0, self.clock.now());
        self.store.put_job(&job, None).await?;
        let taken = async {
            while self.store.first_job(&job.lane()).await?.is_some() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            Ok(true)
        };
        tokio::time::timeout(WORKER_WAIT, taken).await.unwrap_or(Ok(false))
    }

    async fn check_agents(&self) -> Result<Vec<CheckedAgent>, Error> {
        let (secrets, mut checked) = (self.store.all(&layout::secrets()).await?, Vec::new());
        for record in self.store.all(&layout::agents()).await?.into_iter().filter(|record| record.enabled) {
            let agent = self.with_config(record).await?;
            let unset = agent.config.secrets().filter(|name| secrets.iter().all(|secret| secret.name != **name));
            checked.push(CheckedAgent {
                unset_secrets: unset.map(ToString::to_string).collect(),
                card: Value::clone(&*self.card_for(&agent, Tier::Unknown).await?),
                is_public: agent.config.card == CardAccess::Public,
                id: agent.record.id,
            });
        }
        Ok(checked)
    }
}
