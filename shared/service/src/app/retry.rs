//! Retries a load, decide and commit when the commit was overtaken by a concurrent one.

use std::time::Duration;

use postern_platform::Outage;
use postern_platform::store::Committed;

use crate::Error;

/// The most attempts at one commit. Each round has a winner, so this many writers can race for an item and all succeed.
pub(crate) const ATTEMPTS: u64 = 32;

/// The result of one attempt to load, decide and commit.
pub(crate) enum Attempt<T> {
    Done(T),
    Overtaken,
}

impl<T> Attempt<T> {
    pub fn of(committed: Committed, value: T) -> Self {
        match committed {
            Committed::Yes => Self::Done(value),
            Committed::Overtaken => Self::Overtaken,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Attempt<U> {
        match self {
            Self::Done(value) => Attempt::Done(convert(value)),
            Self::Overtaken => Attempt::Overtaken,
        }
    }
}

pub(crate) async fn until_committed<T, F>(mut attempt: impl FnMut() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<Attempt<T>, Error>>,
{
    for round in 1..=ATTEMPTS {
        if let Attempt::Done(value) = attempt().await? {
            return Ok(value);
        }
        back_off(round).await;
    }
    Err(Outage::new("committing", "every attempt was overtaken").into())
}

pub(crate) async fn back_off(round: u64) {
    tokio::time::sleep(Duration::from_millis(fastrand::u64(..10 * round))).await;
}
