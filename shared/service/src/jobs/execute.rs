//! Has a peer do an assignment, at most once, and follows its task to the end.

use std::time::Duration;

use a2a::StreamResponse;
use jiff::SignedDuration;
use postern_domain::base::audit::Event;
use postern_domain::base::ids::SessionId;
use postern_domain::peer_tasks::{Outcome, PeerTask, Progress};
use postern_platform::deadline::Deadline;
use postern_platform::remote::{Client, RemoteError};
use postern_platform::store::{Stored, layout};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::lease::{Lease, RESENDING, Stop};
use crate::remotes::{Unready, read_again, request, task_in};
use crate::{Error, Service};

/// For so long the job polls by itself, while its person may still be waiting. After that the sweep does.
const CLOSE_WATCH: Duration = Duration::from_secs(20);
/// A peer's owner may have to approve the work.
const PATIENCE: SignedDuration = SignedDuration::from_hours(14 * 24);

impl Service {
    pub(super) async fn execute(&self, lease: &mut Lease, id: &SessionId, deadline: Deadline) -> Result<(), Stop> {
        let stored = self.store.get(&layout::assignment(id)).await?.filter(|stored| stored.value.is_executing());
        let Some((execution, mut stored)) = stored.and_then(|stored| Some((stored.value.execution.clone()?, stored)))
        else {
            return Ok(());
        };
        let client = match self.peer_named(&execution.peer, deadline.left()).await {
            Ok(client) => client,
            Err(Unready::Outage(outage)) => return Err(outage.into()),
            Err(unready) if execution.unsent.is_none() => return Err(Stop::Failed(format!("the peer {unready}"))),
            Err(unready) => return self.not_sent(lease, &mut stored, &unready).await,
        };
        let is_first_run = execution.unsent.is_some();
        self.send_once(lease, &mut stored, &client).await?;

        let (started, mut pause) = (Instant::now(), Duration::from_millis(50));
        while stored.value.is_executing() {
            self.poll(lease, &mut stored, &client).await?;
            let (now, age) = (self.clock.now(), self.clock.now().duration_since(lease.value.created_at));
            if !stored.value.is_executing() {
                break;
            } else if age > PATIENCE {
                self.fail_execution(&mut stored, "The peer did not finish in 14 days.").await?;
            } else if !is_first_run || started.elapsed() > CLOSE_WATCH || deadline.left() < CLOSE_WATCH {
                return Err(Stop::Until(lease.value.next_look(now)));
            }
            sleep(pause).await;
            pause = (pause * 3 / 2).min(Duration::from_secs(1));
        }
        Ok(())
    }

    async fn not_sent(&self, lease: &Lease, stored: &mut Stored<PeerTask>, why: &Unready) -> Result<(), Stop> {
        self.try_later_if(why.is_passing(), lease, RESENDING)?;
        Ok(self.fail_execution(stored, &format!("The peer {why}. Nothing was sent to it.")).await?)
    }

    async fn send_once(
        &self,
        lease: &mut Lease,
        stored: &mut Stored<PeerTask>,
        client: &Client<'_>,
    ) -> Result<(), Stop> {
        let (id, mut parts) = (stored.value.id.to_string(), None);
        let take = |assignment: &mut PeerTask| {
            let execution = assignment.execution.as_mut()?;
            parts = execution.unsent.take();
            parts.as_ref().map(|_| (Event::ExecutionStarted, json!({"peer": execution.peer})))
        };
        self.change_assignment(stored, take).await?;
        let Some(parts) = parts else { return Ok(()) };
        match self.holding(lease, client.send(&request(id.clone(), Some(id), parts.clone(), true))).await? {
            Ok(answer) => self.record_answer(stored, answer).await?,
            Err(error) if error.was_not_taken() => {
                let put_back = |assignment: &mut PeerTask| {
                    assignment.execution.as_mut()?.unsent = Some(parts.clone());
                    Some((
                        Event::PeerAnswered,
                        json!({"status": Progress::Pending, "text": format!("The peer {error}.")}),
                    ))
                };
                self.change_assignment(stored, put_back).await?;
                self.not_sent(lease, stored, &error.into()).await?;
            }
            // It may have started all the same, and `poll` looks for it.
            Err(RemoteError::Unanswered(_) | RemoteError::Status(500..)) => {}
            Err(error) => self.fail_execution(stored, &format!("The peer {error}.")).await?,
        }
        Ok(())
    }

    async fn poll(&self, lease: &mut Lease, stored: &mut Stored<PeerTask>, client: &Client<'_>) -> Result<(), Stop> {
        let id = stored.value.id.to_string();
        let task = stored.value.execution.as_ref().and_then(|execution| execution.task.clone());
        match self.holding(lease, read_again(client, task, &id)).await? {
            Ok(Some(answer)) => Ok(self.record_answer(stored, answer).await?),
            Ok(None) => {
                let why =
                    "The peer's answer was lost, so it is not known whether it did the job. It is not asked again.";
                Ok(self.fail_execution(stored, why).await?)
            }
            Err(error) if error.is_passing() => Err(Stop::Failed(format!("the peer {error}"))),
            Err(error) => Ok(self.fail_execution(stored, &format!("The peer {error}.")).await?),
        }
    }

    async fn record_answer(&self, stored: &mut Stored<PeerTask>, answer: StreamResponse) -> Result<(), Error> {
        self.record_outcome(stored, task_in(&answer), Outcome::of(answer)).await
    }

    pub(super) async fn fail_execution(&self, stored: &mut Stored<PeerTask>, why: &str) -> Result<(), Error> {
        self.record_outcome(stored, None, Outcome::failed(why)).await
    }

    async fn record_outcome(
        &self,
        stored: &mut Stored<PeerTask>,
        task: Option<String>,
        outcome: Outcome,
    ) -> Result<(), Error> {
        let record = |assignment: &mut PeerTask| {
            let is_executing = assignment.is_executing();
            let execution = assignment.execution.as_mut().filter(|_| is_executing)?;
            let before = execution.clone();
            (execution.task, execution.outcome) = (task.clone().or(execution.task.take()), outcome.clone());
            (*execution != before).then(|| {
                (
                    Event::PeerAnswered,
                    json!({"task": task, "status": outcome.status, "text": outcome.text, "parts": outcome.parts}),
                )
            })
        };
        self.change_assignment(stored, record).await.map(drop)
    }
}
