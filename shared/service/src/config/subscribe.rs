//! Asks a new notice address to confirm its email subscription, before the first notice needs it.

use postern_domain::base::ids::AgentId;
use postern_domain::jobs::{Lane, QueuedJob, Work};
use serde::{Deserialize, Serialize};

use crate::inbox::notices;
use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job};

/// The job that subscribes an agent's notice address. It is queued by an `apply` that changes the address.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Subscribe {}

impl Work for Subscribe {
    const NAME: &'static str = "subscribe";

    fn lane(&self, job: &QueuedJob) -> Lane {
        Lane(format!("{}.subscribe", job.agent.as_ref().map_or("", AgentId::as_str)))
    }
}

impl Job for Subscribe {
    async fn run(&self, Context { app, mailer, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        if let Some(address) = notices::settings_of(app, &lease.job).await?.and_then(|notify| notify.address()) {
            mailer.is_confirmed(&address).await?;
        }
        Ok(())
    }
}
