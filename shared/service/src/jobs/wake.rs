//! Wakes the worker for a job that was put off, so that it need not wait for the sweep.

use postern_domain::jobs::{Lane, NewJob, QueuedJob, Work};
use postern_platform::aws::queue::MAX_DELAY_SECONDS;
use postern_platform::store::PARTITION_KEY;
use postern_platform::store::layout::JOB_PREFIX;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job};
use crate::{App, Error};

/// Has the worker wake itself for a lane. Only the worker may send to the queue, but any new job wakes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wake {
    lane: String,
}

impl Work for Wake {
    const NAME: &'static str = "wake";

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.wake", self.lane))
    }
}

impl Job for Wake {
    const LEAVES_A_LETTER: bool = false;

    async fn run(&self, context: Context<'_>, _: &mut Lease) -> Result<(), Stop> {
        let lane = Lane(self.lane.clone());
        if let Some(first) = context.app.store.first_job(&lane).await? {
            when_due(context, &lane, &first.value).await?;
        }
        Ok(())
    }
}

/// For a job that was put off outside the worker.
pub(crate) async fn ask_for(app: &App, Lease { lane, job, .. }: &Lease) -> Result<(), Error> {
    Ok(app.store.enqueue(&NewJob::new(&Wake { lane: lane.0.clone() }, None, job.seq, app.clock.now())).await?)
}

/// Sends a delayed message for a job that is due soon.
pub(crate) async fn when_due(
    Context { app, queue, .. }: Context<'_>,
    lane: &Lane,
    job: &QueuedJob,
) -> Result<(), Error> {
    let millis = job.due.duration_since(app.clock.now()).as_millis().max(0);
    if let Ok(seconds @ ..=MAX_DELAY_SECONDS) = u16::try_from(millis.unsigned_abs().div_ceil(1000)) {
        queue.send(&[message(&format!("{JOB_PREFIX}{}", lane.0))], seconds).await?;
    }
    Ok(())
}

/// Builds a message that wakes the worker for `partition`. It is shaped like a DynamoDB stream record, because the
/// table's stream feeds the same queue.
pub(crate) fn message(partition: &str) -> String {
    json!({"dynamodb": {"Keys": {PARTITION_KEY: {"S": partition}}}}).to_string()
}
