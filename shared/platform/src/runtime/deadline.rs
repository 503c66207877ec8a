//! The time by which a request or a job must finish, so that its Lambda function is never cut off in mid-work.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// The latest deadline allowed, because API Gateway drops a Regional connection that is silent for five minutes.
const LONGEST: Duration = Duration::from_secs(280);
/// The time reserved after the deadline for a last commit and the response.
const MARGIN: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy)]
pub struct Deadline(pub Instant);

impl Default for Deadline {
    fn default() -> Self {
        Self(Instant::now() + LONGEST)
    }
}

impl Deadline {
    /// Returns the deadline for an invocation that Lambda will stop at `end`.
    pub fn before(end: SystemTime) -> Self {
        let left = end.duration_since(SystemTime::now()).unwrap_or_default();
        Self::default().within(left.saturating_sub(MARGIN))
    }

    /// Returns this deadline or `limit` from now, whichever is sooner.
    pub fn within(self, limit: Duration) -> Self {
        Self(Instant::now() + self.left().min(limit))
    }

    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }
}
