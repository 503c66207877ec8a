//! What Postern runs on: AWS's services, models, other agents, outbound HTTP, the clock and logs.

pub mod archive;
pub mod aws;
pub mod clock;
pub mod deadline;
pub mod key_sets;
pub mod lambda;
pub mod logs;
pub mod mailer;
pub mod metrics;
pub mod model;
pub mod outbound;
pub mod queue;
pub mod remote;
pub mod sealer;
pub mod settings;
pub mod signer;
mod sigv4;
pub mod store;
pub mod user_pool;

use std::sync::{Mutex, MutexGuard, PoisonError};

use postern_domain::base::ids::Random;

/// Something that Postern depends on has failed. The text is for the log, never for a caller.
#[derive(Debug, thiserror::Error)]
#[error("{doing}: {cause}")]
pub struct Outage {
    doing: &'static str,
    cause: String,
}

impl Outage {
    pub fn new(doing: &'static str, cause: impl std::fmt::Display) -> Self {
        Self { doing, cause: cause.to_string() }
    }

    /// With the error's whole chain of sources. The SDK's own `Debug` would add request bodies.
    pub fn caused_by(doing: &'static str, error: &(dyn std::error::Error + 'static)) -> Self {
        let chain: Vec<_> =
            std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
        Self::new(doing, chain.join(": "))
    }
}

#[expect(clippy::expect_used, clippy::missing_panics_doc, reason = "no key or id can be made safely without it")]
pub fn random() -> Random {
    let mut bytes = Random::default();
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// For a cache, which a panic elsewhere leaves as good as it was.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
