//! Checks the whole path to the worker, with a job that does nothing.

use std::time::Duration;

use postern_domain::base::ids::uuid;
use postern_domain::jobs::{Lane, NewJob, QueuedJob, Work};
use postern_platform::random;
use serde::{Deserialize, Serialize};

use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job};
use crate::{App, Error};

/// How long to wait for the worker. The whole check, which also asks the model, must fit in API Gateway's 29 seconds.
const WORKER_WAIT: Duration = Duration::from_secs(15);

/// A job that does nothing. `postern doctor` queues one, and waits for the worker to remove it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Probe {
    id: String,
}

impl Work for Probe {
    const NAME: &'static str = "probe";

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.probe", self.id))
    }
}

impl Job for Probe {
    async fn run(&self, _: Context<'_>, _: &mut Lease) -> Result<(), Stop> {
        Ok(())
    }
}

/// Queues a probe, and returns whether the worker ran it in time.
pub(super) async fn worker_answers(app: &App) -> Result<bool, Error> {
    let probe = NewJob::new(&Probe { id: uuid(random()) }, None, 0, app.clock.now());
    app.store.enqueue(&probe).await?;
    let taken = async {
        while app.store.first_job(&probe.lane).await?.is_some() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        Ok(true)
    };
    tokio::time::timeout(WORKER_WAIT, taken).await.unwrap_or(Ok(false))
}
