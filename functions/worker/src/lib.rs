//! The worker function. The job queue wakes it for a lane of jobs, and a schedule for the sweep.

use futures::future::join_all;
use postern_platform::deadline::Deadline;
use postern_platform::store::PARTITION_KEY;
use postern_platform::store::layout::Due;
use postern_service::Error;
use postern_service::jobs::Worker;
use serde_json::{Value, json};

/// An SQS event has `Records`. Any other is the schedule's.
pub async fn handle(worker: &Worker, event: &Value, deadline: Deadline) -> Result<Value, Error> {
    let Some(records) = event["Records"].as_array() else {
        return Ok(json!({"queued": worker.sweep().await.inspect_err(Error::log)?}));
    };
    // All at once, so that a slow backend holds up nobody else's push.
    let failures = join_all(records.iter().map(async |record| {
        let failure = Some(json!({"itemIdentifier": record["messageId"]}));
        let Some(due) = record["body"].as_str().and_then(read) else {
            tracing::error!("a message on the job queue names no job");
            return failure;
        };
        worker.run(&due, deadline).await.inspect_err(Error::log).map_or(failure, |()| None)
    }));
    Ok(json!({"batchItemFailures": failures.await.into_iter().flatten().collect::<Vec<_>>()}))
}

fn read(body: &str) -> Option<Due> {
    Due::at(serde_json::from_str::<Value>(body).ok()?["dynamodb"]["Keys"][PARTITION_KEY]["S"].as_str()?)
}
