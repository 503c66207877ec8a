//! Stands in for the table's stream, the job queue and the schedule, which invoke the worker's real handler.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use dynoxide::Database;
use dynoxide::actions::describe_stream::DescribeStreamRequest;
use dynoxide::actions::get_records::GetRecordsRequest;
use dynoxide::actions::get_shard_iterator::GetShardIteratorRequest;
use dynoxide::actions::list_streams::ListStreamsRequest;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::PARTITION_KEY;
use postern_platform::store::layout::JOB_PREFIX;
use postern_service::worker::Worker;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;
use tokio::time::Instant;

/// The time between rounds of upkeep. On AWS it is five minutes.
const MEASURE: Duration = Duration::from_mins(1);
const POLL: Duration = Duration::from_millis(50);
/// The least and the most time between sweeps. On AWS it is a minute.
const SWEEP: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(15));

pub struct JobQueue {
    database: Database,
    stream: String,
    swept: UnboundedReceiver<String>,
}

impl JobQueue {
    /// Follows the table's stream from now on. Jobs that an earlier run left are found by the sweep.
    pub(super) fn open(database: Database, table: &str, swept: UnboundedReceiver<String>) -> Result<Self> {
        let listed =
            database.list_streams(ListStreamsRequest { table_name: Some(table.to_owned()), ..Default::default() })?;
        let stream_arn = listed
            .streams
            .into_iter()
            .next()
            .context("the data folder is from another version; use a new one")?
            .stream_arn;
        let described =
            database.describe_stream(DescribeStreamRequest { stream_arn: stream_arn.clone(), ..Default::default() })?;
        let shard_id =
            described.stream_description.shards.into_iter().next().context("the stream has no shard")?.shard_id;
        let latest = GetShardIteratorRequest {
            stream_arn,
            shard_id,
            shard_iterator_type: "LATEST".to_owned(),
            sequence_number: None,
        };
        let stream = database.get_shard_iterator(latest)?.shard_iterator.context("the stream cannot be read")?;
        Ok(Self { database, stream, swept })
    }

    /// Returns an SQS event for each new message: those that the worker has queued, and the stream's records of new
    /// jobs, which the template's pipe forwards on AWS.
    pub fn take(&mut self) -> Result<Vec<Value>> {
        let mut bodies: Vec<_> = std::iter::from_fn(|| self.swept.try_recv().ok()).collect();
        loop {
            let page =
                self.database.get_records(GetRecordsRequest { shard_iterator: self.stream.clone(), limit: None })?;
            self.stream = page.next_shard_iterator.context("the stream has ended")?;
            if page.records.is_empty() {
                break;
            }
            let is_new_job = |record: &Value| {
                let partition = record["dynamodb"]["Keys"][PARTITION_KEY]["S"].as_str();
                record["eventName"] == "INSERT" && partition.is_some_and(|partition| partition.starts_with(JOB_PREFIX))
            };
            bodies.extend(
                page.records.iter().map(|record| json!(record)).filter(is_new_job).map(|record| record.to_string()),
            );
        }
        Ok(bodies.into_iter().map(|body| json!({"Records": [{"messageId": "local", "body": body}]})).collect())
    }

    pub async fn feed(mut self, worker: Worker) -> Result<()> {
        let (worker, mut running) = (Arc::new(worker), JoinSet::new());
        let mut polls = tokio::time::interval(POLL);
        let mut measures = tokio::time::interval_at(Instant::now() + MEASURE, MEASURE);
        running.spawn(sweep_for_ever(worker.clone()));
        let start = |running: &mut JoinSet<()>, event: Value| {
            let worker = worker.clone();
            // The result is ignored: the handler logs a failure, and the sweep queues the job again.
            running.spawn(async move { _ = postern_worker::handle(&worker, &event, Deadline::default()).await });
        };
        loop {
            tokio::select! {
                _ = polls.tick() => for event in self.take()? {
                    start(&mut running, event);
                },
                _ = measures.tick() => start(&mut running, json!({"measure": true})),
                Some(_) = running.join_next() => {}
            }
        }
    }
}

/// Rests for longer after a slow sweep. Each one rereads the last few seconds, which on a busy stack is most of its work.
async fn sweep_for_ever(worker: Arc<Worker>) {
    loop {
        let began = Instant::now();
        _ = postern_worker::handle(&worker, &json!({}), Deadline::default()).await;
        tokio::time::sleep((began.elapsed() * 5).clamp(SWEEP.0, SWEEP.1)).await;
    }
}
