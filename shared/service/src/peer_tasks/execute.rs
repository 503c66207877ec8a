//! Sends a peer task's work to its peer, at most once, and follows the peer's A2A task to its end.

use std::time::Duration;

use a2a::StreamResponse;
use jiff::SignedDuration;
use postern_domain::base::audit::Event;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::{Lane, QueuedJob, Work};
use postern_domain::peer_tasks::{Outcome, PeerTask, Progress};
use postern_platform::store::{Stored, layout};
use postern_platform::upstream::a2a::{Client, RemoteError};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::jobs::lease::{self, Lease, RESENDING, Stop};
use crate::jobs::{COULD_NOT_FOLLOW, Context, Job};
use crate::upstream::a2a_client::{self, Unready, read_again, request, task_in};
use crate::{App, Error, peer_tasks};

/// How long the first run keeps polling, since the person may still be waiting. After that, the job reschedules itself.
const CLOSE_WATCH: Duration = Duration::from_secs(20);
/// How long a peer has to finish. It is long because the peer's owner may have to approve the work.
const TIME_TO_FINISH: SignedDuration = SignedDuration::from_hours(14 * 24);

/// The job that has a peer do the work of an auction or a delegation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Execute {
    #[serde(rename = "assignment")]
    pub peer_task: SessionId,
}

impl Work for Execute {
    const NAME: &'static str = "execute";

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.execute", self.peer_task))
    }
}

impl Job for Execute {
    const LEAVES_A_LETTER: bool = false;

    async fn give_up(&self, Context { app, .. }: Context<'_>, _: &mut Lease) -> Result<(), Stop> {
        if let Some(mut stored) = app.store.get(&layout::peer_task(&self.peer_task)).await? {
            fail_execution(app, &mut stored, COULD_NOT_FOLLOW).await?;
        }
        Ok(())
    }

    async fn run(&self, Context { app, deadline, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let id = &self.peer_task;
        let stored = app.store.get(&layout::peer_task(id)).await?.filter(|stored| stored.value.is_executing());
        let Some((execution, mut stored)) = stored.and_then(|stored| Some((stored.value.execution.clone()?, stored)))
        else {
            return Ok(());
        };
        let client = match a2a_client::peer_named(app, &execution.peer, deadline.left()).await {
            Ok(client) => client,
            Err(Unready::Outage(outage)) => return Err(outage.into()),
            Err(unready) if execution.unsent.is_none() => return Err(Stop::Failed(format!("the peer {unready}"))),
            Err(unready) => return not_sent(app, lease, &mut stored, &unready).await,
        };
        let is_first_run = execution.unsent.is_some();
        send_once(app, lease, &mut stored, &client).await?;

        let (started, mut pause) = (Instant::now(), Duration::from_millis(50));
        while stored.value.is_executing() {
            poll(app, lease, &mut stored, &client).await?;
            let (now, age) = (app.clock.now(), app.clock.now().duration_since(lease.job.created_at));
            if !stored.value.is_executing() {
                break;
            } else if age > TIME_TO_FINISH {
                fail_execution(app, &mut stored, "The peer did not finish in 14 days.").await?;
            } else if !is_first_run || started.elapsed() > CLOSE_WATCH || deadline.left() < CLOSE_WATCH {
                return Err(Stop::Until(lease.job.next_look(now)));
            }
            sleep(pause).await;
            pause = (pause * 3 / 2).min(Duration::from_secs(1));
        }
        Ok(())
    }
}

async fn not_sent(app: &App, lease: &Lease, stored: &mut Stored<PeerTask>, why: &Unready) -> Result<(), Stop> {
    lease::try_later_if(app, why.is_transient(), lease, RESENDING)?;
    Ok(fail_execution(app, stored, &format!("The peer {why}. Nothing was sent to it.")).await?)
}

async fn send_once(
    app: &App,
    lease: &mut Lease,
    stored: &mut Stored<PeerTask>,
    client: &Client<'_>,
) -> Result<(), Stop> {
    let (id, mut parts) = (stored.value.id.to_string(), None);
    let take = |peer_task: &mut PeerTask| {
        let execution = peer_task.execution.as_mut()?;
        parts = execution.unsent.take();
        parts.as_ref().map(|_| (Event::ExecutionStarted, json!({"peer": execution.peer})))
    };
    peer_tasks::change(app, stored, take).await?;
    let Some(parts) = parts else { return Ok(()) };
    match lease::holding(app, lease, client.send(&request(id.clone(), Some(id), parts.clone(), true))).await? {
        Ok(answer) => record_answer(app, stored, answer).await?,
        Err(error) if error.was_not_taken() => {
            let put_back = |peer_task: &mut PeerTask| {
                peer_task.execution.as_mut()?.unsent = Some(parts.clone());
                Some((Event::PeerAnswered, json!({"status": Progress::Pending, "text": format!("The peer {error}.")})))
            };
            peer_tasks::change(app, stored, put_back).await?;
            not_sent(app, lease, stored, &error.into()).await?;
        }
        // The peer may have started the work despite the error, so `poll` will look for its task.
        Err(RemoteError::Unanswered(_) | RemoteError::Status(500..)) => {}
        Err(error) => fail_execution(app, stored, &format!("The peer {error}.")).await?,
    }
    Ok(())
}

async fn poll(app: &App, lease: &mut Lease, stored: &mut Stored<PeerTask>, client: &Client<'_>) -> Result<(), Stop> {
    let id = stored.value.id.to_string();
    let task = stored.value.execution.as_ref().and_then(|execution| execution.task.clone());
    match lease::holding(app, lease, read_again(client, task, &id)).await? {
        Ok(Some(answer)) => Ok(record_answer(app, stored, answer).await?),
        Ok(None) => {
            let why = "The peer's answer was lost, so it is not known whether it did the job. It is not asked again.";
            Ok(fail_execution(app, stored, why).await?)
        }
        Err(error) if error.is_transient() => Err(Stop::Failed(format!("the peer {error}"))),
        Err(error) => Ok(fail_execution(app, stored, &format!("The peer {error}.")).await?),
    }
}

async fn record_answer(app: &App, stored: &mut Stored<PeerTask>, answer: StreamResponse) -> Result<(), Error> {
    record_outcome(app, stored, task_in(&answer), Outcome::of(answer)).await
}

pub(crate) async fn fail_execution(app: &App, stored: &mut Stored<PeerTask>, why: &str) -> Result<(), Error> {
    record_outcome(app, stored, None, Outcome::failed(why)).await
}

async fn record_outcome(
    app: &App,
    stored: &mut Stored<PeerTask>,
    task: Option<String>,
    outcome: Outcome,
) -> Result<(), Error> {
    let record = |peer_task: &mut PeerTask| {
        let is_executing = peer_task.is_executing();
        let execution = peer_task.execution.as_mut().filter(|_| is_executing)?;
        let before = execution.clone();
        (execution.task, execution.outcome) = (task.clone().or(execution.task.take()), outcome.clone());
        (*execution != before).then(|| {
            (
                Event::PeerAnswered,
                json!({"task": task, "status": outcome.status, "text": outcome.text, "parts": outcome.parts}),
            )
        })
    };
    peer_tasks::change(app, stored, record).await.map(drop)
}
