//! Leases: an instance holds a job by moving its due time ahead, and lets go when the job stops.

use jiff::{SignedDuration, Timestamp};
use postern_domain::base::dates::after;
use postern_domain::jobs::{Job, LEASE, Lane, Work};
use postern_platform::Outage;
use postern_platform::deadline::Deadline;
use postern_platform::store::Stored;

use crate::{Error, Service};

/// For so long a message that has not reached a peer is sent again.
pub(super) const RESENDING: SignedDuration = SignedDuration::from_mins(10);

/// A job that this instance holds until its `due` time.
pub(super) type Lease = Stored<Job>;

/// Why a job stopped short of a plain success.
#[derive(Debug)]
pub(super) enum Stop {
    /// Its last commit finished it too.
    Finished,
    /// Its lease ran out, and another instance has it.
    Lost,
    /// Nothing is wrong: it goes on at that time.
    Until(Timestamp),
    Failed(String),
    /// Trying again would not help.
    Hopeless(String),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        let error = error.into();
        error.log();
        Self::Failed(match error {
            Error::Unavailable(_) => "could not reach DynamoDB, KMS or SNS; see the worker's log".to_owned(),
            other => other.to_string(),
        })
    }
}

impl Service {
    /// A door's turn at a task's job. Once that has failed, it is the worker's alone.
    pub(crate) async fn help_with(&self, lane: &Lane, deadline: Deadline) -> Result<(), Error> {
        let Some(mut lease) = self.lease(lane, 0).await? else { return Ok(()) };
        let Work::Advance { session } = lease.value.work.clone() else { return Ok(()) };
        let outcome = self.advance(&mut lease, &session, deadline).await;
        self.release(&mut lease, outcome).await.map(drop)
    }

    /// The lane's first job, if it is due and has had no more than `attempts`.
    pub(super) async fn lease(&self, lane: &Lane, attempts: u8) -> Result<Option<Lease>, Error> {
        let is_ready = |job: &Job| job.due <= self.clock.now() && job.attempts <= attempts;
        let Some(mut lease) = self.store.first_job(lane).await?.filter(|first| is_ready(&first.value)) else {
            return Ok(None);
        };
        lease.value.attempts = lease.value.attempts.saturating_add(1);
        Ok(self.hold_until(&mut lease, after(self.clock.now(), LEASE)).await?.then_some(lease))
    }

    /// Returns whether the job was still this instance's.
    async fn hold_until(&self, lease: &mut Lease, due: Timestamp) -> Result<bool, Outage> {
        lease.value.due = due;
        let version = self.store.put_job(&lease.value, Some(lease.version)).await?;
        lease.version = version.unwrap_or(lease.version);
        Ok(version.is_some())
    }

    pub(super) async fn renew(&self, lease: &mut Lease) -> Result<(), Stop> {
        if self.hold_until(lease, after(self.clock.now(), LEASE)).await? { Ok(()) } else { Err(Stop::Lost) }
    }

    pub(super) async fn renew_if_due(&self, lease: &mut Lease) -> Result<(), Stop> {
        if lease.value.due < after(self.clock.now(), LEASE * 2 / 3) { self.renew(lease).await } else { Ok(()) }
    }

    /// Puts a job off after a fault that will pass, until the job is older than `patience`.
    pub(super) fn try_later_if(&self, is_passing: bool, lease: &Lease, patience: SignedDuration) -> Result<(), Stop> {
        let (job, now) = (&lease.value, self.clock.now());
        if is_passing && now < after(job.created_at, patience) { Err(Stop::Until(job.next_look(now))) } else { Ok(()) }
    }

    /// Renews the lease for as long as `call` takes.
    pub(super) async fn holding<T>(&self, lease: &mut Lease, call: impl Future<Output = T>) -> Result<T, Stop> {
        let mut call = Box::pin(call);
        loop {
            self.renew_if_due(lease).await?;
            if let Ok(answer) = tokio::time::timeout(LEASE.unsigned_abs() / 6, &mut call).await {
                return Ok(answer);
            }
        }
    }

    /// Returns the reason, if the job must be given up.
    pub(super) async fn release(&self, lease: &mut Lease, outcome: Result<(), Stop>) -> Result<Option<String>, Error> {
        match outcome {
            Ok(()) => self.store.delete_job(lease).await?,
            Err(Stop::Finished | Stop::Lost) => {}
            Err(Stop::Until(due)) => {
                lease.value.attempts = 0;
                self.hold_until(lease, due).await?;
            }
            Err(Stop::Failed(why)) => {
                let Some(due) = lease.value.retry_at(self.clock.now()) else { return Ok(Some(why)) };
                tracing::warn!(
                    lane = lease.value.lane().0,
                    attempts = lease.value.attempts,
                    why,
                    "a job will be tried again"
                );
                self.hold_until(lease, due).await?;
            }
            Err(Stop::Hopeless(why)) => return Ok(Some(why)),
        }
        Ok(None)
    }
}
