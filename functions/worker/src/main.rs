use postern_platform::lambda;
use postern_platform::settings::WorkerSettings;
use postern_service::jobs::Worker;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda::Error> {
    let (service, aws) = postern_service::from_env()?;
    let worker = &Worker::new(service, &aws, WorkerSettings::from_env()?);
    lambda::serve_events(|event, deadline| async move { Ok(postern_worker::handle(worker, &event, deadline).await?) })
        .await
}
