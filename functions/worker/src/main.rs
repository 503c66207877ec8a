use postern_platform::runtime::lambda;
use postern_platform::settings::WorkerSettings;
use postern_service::worker::Worker;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda::Error> {
    let (app, aws) = postern_service::http::from_env()?;
    let worker = &Worker::new(app, &aws, WorkerSettings::from_env()?);
    lambda::serve_events(|event, deadline| async move { Ok(postern_worker::handle(worker, &event, deadline).await?) })
        .await
}
