//! The `Job` trait, and the leases and webhook calls that jobs share. The `worker` module runs the jobs.

pub mod lease;
pub mod wake;
pub mod webhooks;

use postern_domain::jobs::Work;
use postern_platform::aws::mailer::Mailer;
use postern_platform::aws::queue::Queue;
use postern_platform::runtime::deadline::Deadline;

use crate::App;
use crate::jobs::lease::{Lease, Stop};

/// What a caller is told when the job behind their task is given up.
pub(crate) const COULD_NOT_FOLLOW: &str = "Postern could not follow this task to its end.";

/// A kind of work that the worker can run. Each is named once in `worker/registry.rs`.
pub(crate) trait Job: Work {
    /// Whether giving the job up leaves a dead letter, which an owner can retry.
    const LEAVES_A_LETTER: bool = true;

    /// Does the work. It may be run again after a crash,
    /// so it must commit its intent before any action that may happen only once.
    async fn run(&self, context: Context<'_>, lease: &mut Lease) -> Result<(), Stop>;

    /// Cleans up when the job is given up, for example by failing the task that it served.
    async fn give_up(&self, _: Context<'_>, _: &mut Lease) -> Result<(), Stop> {
        Ok(())
    }
}

/// What a job is given to work with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub app: &'a App,
    pub mailer: &'a Mailer,
    pub queue: &'a Queue,
    pub deadline: Deadline,
}
