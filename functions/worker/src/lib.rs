//! The worker function. The job queue wakes it for a lane of jobs, and schedules for the sweep and the metrics.

use futures::FutureExt;
use futures::future::join_all;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::PARTITION_KEY;
use postern_platform::store::layout::Due;
use postern_service::Error;
use postern_service::worker::Worker;
use serde_json::{Value, json};

/// An SQS event has `Records`. Any other is a schedule's.
pub async fn handle(worker: &Worker, event: &Value, deadline: Deadline) -> Result<Value, Error> {
    if event["measure"] == true {
        return worker.measure().boxed().await.inspect_err(Error::log);
    }
    let Some(records) = event["Records"].as_array() else {
        // Neither waits for the other, or fails with it.
        let (queued, sealed) = futures::join!(worker.sweep().boxed(), worker.seal(deadline).boxed());
        sealed.inspect_err(Error::log)?;
        return Ok(json!({"queued": queued.inspect_err(Error::log)?}));
    };
    // All at once, so that a slow backend holds up nobody else's push.
    let failures = join_all(records.iter().map(async |record| {
        let failure = Some(json!({"itemIdentifier": record["messageId"]}));
        let Some(due) = record["body"].as_str().and_then(read) else {
            tracing::error!("a message on the job queue names no job");
            return failure;
        };
        worker.run(&due, deadline).boxed().await.inspect_err(Error::log).map_or(failure, |()| None)
    }));
    Ok(json!({"batchItemFailures": failures.await.into_iter().flatten().collect::<Vec<_>>()}))
}

fn read(body: &str) -> Option<Due> {
    Due::at(serde_json::from_str::<Value>(body).ok()?["dynamodb"]["Keys"][PARTITION_KEY]["S"].as_str()?)
}
