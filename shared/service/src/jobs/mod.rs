//! The worker: it leases each job that is due, runs it, and then finishes it, puts it off or gives it up.
//!
//! A queue's message only names a lane. The job itself is in the table, so a message that comes twice
//! finds nothing to do, and one that never comes is made again by the sweep.

mod advance;
mod backend;
mod execute;
mod flow;
mod lease;
mod notices;
mod push;
mod relay;
mod running;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use aws_types::SdkConfig;
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::ids::{LetterId, SessionId};
use postern_domain::jobs::{DeadLetter, Job, MAX_ATTEMPTS, Work};
use postern_ledger::Head;
use postern_platform::archive::Archive;
use postern_platform::deadline::Deadline;
use postern_platform::mailer::Mailer;
use postern_platform::queue::{MAX_DELAY_SECONDS, Queue};
use postern_platform::settings::WorkerSettings;
use postern_platform::store::layout::{self, Due, JOB_PREFIX};
use postern_platform::store::{Commit, Committed, PARTITION_KEY};
use postern_platform::{Outage, metrics, random};
use serde_json::{Value, json};

use self::lease::{Lease, Stop};
use crate::{Error, Service};

/// With less time than this left, the rest of a lane waits for the sweep.
const TIME_TO_START: Duration = Duration::from_secs(20);

pub struct Worker {
    service: Arc<Service>,
    queue: Queue,
    dead_letters: Queue,
    mailer: Mailer,
    archive: Option<Archive>,
}

/// In the shape of a DynamoDB stream's record, which is what the pipe puts on the same queue.
fn wake_up(partition: &str) -> String {
    json!({"dynamodb": {"Keys": {PARTITION_KEY: {"S": partition}}}}).to_string()
}

impl Worker {
    pub fn new(service: Arc<Service>, aws: &SdkConfig, settings: WorkerSettings) -> Self {
        Self {
            service,
            queue: Queue::new(aws, settings.job_queue),
            dead_letters: Queue::new(aws, settings.dead_letter_queue),
            mailer: Mailer::new(aws, settings.notice_topic),
            archive: settings.archive_bucket.map(|bucket| Archive { aws: aws.clone(), bucket }),
        }
    }

    /// Queues whatever is due: a retry, a reminder, a lapsed lease or an expired session.
    pub async fn sweep(&self) -> Result<usize, Error> {
        let partitions: BTreeSet<_> = self
            .service
            .store
            .due(self.service.clock.now())
            .await?
            .into_iter()
            .map(|(partition, _)| partition)
            .collect();
        self.queue.send(&partitions.iter().map(|partition| wake_up(partition)).collect::<Vec<_>>(), 0).await?;
        Ok(partitions.len())
    }

    /// Seals the ledger, and copies a new checkpoint to the archive. It ends before the next sweep begins.
    pub async fn seal(&self, deadline: Deadline) -> Result<(), Error> {
        let (store, latest) = (&self.service.store, self.service.seal(deadline.within(Duration::from_secs(50))).await?);
        if let Some(archive) = &self.archive
            && store.get(&layout::archived()).await?.is_none_or(|archived| archived.value != latest.claims.size)
        {
            archive.put(&self.service.outbound, latest.claims.size, &latest.compact).await?;
            store.cache(&layout::archived(), &latest.claims.size).await?;
        }
        Ok(store.cache(&layout::swept(), &self.service.clock.now()).await?)
    }

    pub async fn measure(&self) -> Result<Value, Error> {
        let backlog = json!(self.service.backlog().await?);
        metrics::emit("Seconds", backlog.clone());
        Ok(backlog)
    }

    pub async fn run(&self, due: &Due, deadline: Deadline) -> Result<(), Error> {
        let lane = match due {
            Due::Session(id) => return Box::pin(self.close_if_overdue(id)).await,
            Due::Auction(id) => return Box::pin(self.service.close_abandoned(id)).await,
            Due::Lane(lane) => lane,
        };
        while deadline.left() > TIME_TO_START
            && let Some(mut lease) = self.service.lease(lane, u8::MAX).await?
        {
            let outcome = if lease.value.attempts > MAX_ATTEMPTS {
                Err(Stop::Hopeless("stopped its worker each time".to_owned()))
            } else {
                Box::pin(self.perform(&mut lease, deadline)).await
            };
            let is_put_off = matches!(outcome, Err(Stop::Until(_) | Stop::Failed(_)));
            if let Some(why) = self.service.release(&mut lease, outcome).await? {
                Box::pin(self.give_up(&mut lease, why)).await?;
            } else if is_put_off {
                return self.wake_for(&lease.value).await;
            }
        }
        Ok(())
    }

    /// Spares a job that is due soon the wait for the sweep.
    async fn wake_for(&self, job: &Job) -> Result<(), Error> {
        let millis = job.due.duration_since(self.service.clock.now()).as_millis().max(0);
        if let Ok(seconds @ ..=MAX_DELAY_SECONDS) = u16::try_from(millis.unsigned_abs().div_ceil(1000)) {
            self.queue.send(&[wake_up(&format!("{JOB_PREFIX}{}", job.lane().0))], seconds).await?;
        }
        Ok(())
    }

    async fn perform(&self, lease: &mut Lease, deadline: Deadline) -> Result<(), Stop> {
        match lease.value.work.clone() {
            Work::Advance { session } => self.service.advance(lease, &session, deadline).await,
            Work::CancelBackend { session } => self.service.cancel_backend(lease, &session).await,
            Work::WatchBackend { session } => self.service.watch_backend(lease, &session).await,
            Work::Push { session, hook, step, delivered } => {
                self.service.push(lease, &session, &hook, step, delivered).await
            }
            Work::Notify { .. } => self.notify(&lease.value).await,
            Work::Probe { .. } => Ok(()),
            Work::Subscribe => self.subscribe(&lease.value).await,
            Work::Execute { assignment } => self.service.execute(lease, &assignment, deadline).await,
        }
    }

    async fn close_if_overdue(&self, id: &SessionId) -> Result<(), Error> {
        let Some(stored) = self.service.store.get(&layout::session(id)).await? else { return Ok(()) };
        let contact = self.service.contact(&stored.value.contact).await?.value;
        self.service.unless_overdue(stored, &contact).await.map(drop)
    }

    /// The queue hears first. If the worker dies in between, it hears twice.
    async fn give_up(&self, lease: &mut Lease, why: String) -> Result<(), Error> {
        let (service, job) = (&self.service, lease.value.clone());
        // A task's caller must not wait for ever. Once it has failed there is nothing to retry, and so no letter.
        let is_a_task = matches!(job.work, Work::Advance { .. } | Work::Execute { .. });
        let id = job.agent.as_ref().filter(|_| !is_a_task).map(|agent| LetterId::new(agent, random()));
        tracing::error!(lane = job.lane().0, why, "a job was given up");
        let payload = json!({"id": id, "work": job.work, "attempts": job.attempts, "why": why});
        self.dead_letters.send(&[payload.to_string()], 0).await?;
        let Some(id) = id else { return service.abandon(lease).await };
        self.remind_later(&job).await?;
        let (mut head, at) = (Head::default(), service.clock.now());
        let (chain, agent) = (chains::letter(&id), job.agent.clone());
        let entry = head.append(
            Draft { chain, agent, actor: Actor::Postern, event: Event::JobAbandoned, payload },
            at,
            random(),
        );
        let mut commit = Commit::new(&entry);
        commit.delete_unchanged(layout::job(&job), lease.version);
        commit.put(layout::dead_letter(&id), &DeadLetter { id, job, why, at, head }, None);
        match service.store.commit(commit).await? {
            Committed::Yes => Ok(()),
            Committed::Overtaken => Err(Outage::new("giving up a job", "it has been leased again").into()),
        }
    }
}
