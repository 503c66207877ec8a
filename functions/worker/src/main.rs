use lambda_http::{Error, LambdaEvent, lambda_runtime, service_fn};
use postern_platform::runtime::deadline::Deadline;
use postern_platform::settings::WorkerSettings;
use postern_service::App;
use postern_service::worker::Worker;
use serde_json::Value;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (app, aws) = App::from_env()?;
    let worker = &Worker::new(app, &aws, WorkerSettings::from_env()?);
    let handle = |event: LambdaEvent<Value>| async move {
        Ok::<_, Error>(
            postern_worker::handle(worker, &event.payload, Deadline::before(event.context.deadline())).await?,
        )
    };
    lambda_runtime::run(service_fn(handle)).await
}
