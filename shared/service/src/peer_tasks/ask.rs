//! Asks a peer for an answer that is of use only until a set time, and cancels its task if it comes too late.

use std::time::Duration;

use a2a::{Part, StreamResponse};
use postern_domain::a2a::is_settled;
use postern_domain::jobs::{Lane, NewJob, QueuedJob, Retry, Work};
use postern_platform::upstream::a2a::{Client, RemoteError};
use postern_platform::upstream::http::Unanswered;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};

use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job};
use crate::upstream::a2a_client::{self, read_again, request};
use crate::{App, Error};

const TIMED_OUT: RemoteError = RemoteError::Unanswered(Unanswered::TimedOut);

/// Cancels a task at a peer that nobody will come back for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CancelPeer {
    peer: String,
    /// The id of the message that began the task, and of its context.
    message: String,
    task: Option<String>,
}

impl Work for CancelPeer {
    const NAME: &'static str = "cancel_peer";
    const RETRY: Retry = Retry { max_attempts: 3, ..Retry::USUAL };

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.cancel.{}", self.message, self.peer))
    }
}

impl Job for CancelPeer {
    const LEAVES_A_LETTER: bool = false;

    async fn run(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let cancel = async {
            let client = a2a_client::peer_named(app, &self.peer, Duration::from_secs(10)).await?;
            match read_again(&client, self.task.clone(), &self.message).await? {
                Some(StreamResponse::Task(task)) if !task.status.state.is_terminal() => {
                    Ok(client.cancel(&task.id).await?)
                }
                _ => Ok::<_, a2a_client::Unready>(()),
            }
        };
        // A peer that stays down is no fault of this deployment, so the last failure raises no alarm.
        match cancel.await {
            Err(unready) if unready.is_transient() && lease.job.attempts < Self::RETRY.max_attempts => {
                Err(Stop::Failed(format!("the peer {unready}")))
            }
            _ => Ok(()),
        }
    }
}

/// Sends `parts`, and polls until the task ends or asks for input.
pub(crate) async fn ask_until(
    app: &App,
    peer: &str,
    client: &Client<'_>,
    (id, parts): (String, Vec<Part>),
    until: Instant,
) -> Result<StreamResponse, RemoteError> {
    let mut known_task = None;
    let asking = async {
        let mut answer = client.send(&request(id.clone(), Some(id.clone()), parts, false)).await?;
        while let StreamResponse::Task(task) = &answer
            && !is_settled(&task.status.state)
        {
            known_task = Some(task.id.clone());
            tokio::time::sleep(Duration::from_millis(200)).await;
            match client.get(&task.id).await {
                Err(error) if error.is_transient() => {}
                read => answer = StreamResponse::Task(read?),
            }
        }
        Ok(answer)
    };
    let answer = timeout_at(until, asking).await.unwrap_or(Err(TIMED_OUT));
    if matches!(answer, Err(TIMED_OUT)) {
        let cancel = CancelPeer { peer: peer.to_owned(), message: id, task: known_task };
        app.store
            .enqueue(&NewJob::new(&cancel, None, 0, app.clock.now()))
            .await
            .unwrap_or_else(|outage| Error::from(outage).log());
    }
    answer
}
