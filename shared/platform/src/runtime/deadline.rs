//! When a request or a job must have wound up, so that its function is never cut off.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// API Gateway drops a Regional connection that is silent for five minutes.
const LONGEST: Duration = Duration::from_secs(280);
/// For a last commit and the response.
const MARGIN: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy)]
pub struct Deadline(pub Instant);

impl Default for Deadline {
    fn default() -> Self {
        Self(Instant::now() + LONGEST)
    }
}

impl Deadline {
    /// For an invocation that Lambda will stop at `end`.
    pub fn before(end: SystemTime) -> Self {
        let left = end.duration_since(SystemTime::now()).unwrap_or_default();
        Self::default().within(left.saturating_sub(MARGIN))
    }

    pub fn within(self, limit: Duration) -> Self {
        Self(Instant::now() + self.left().min(limit))
    }

    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }
}
