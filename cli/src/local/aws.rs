//! One loopback endpoint that answers as DynamoDB, KMS, SQS, SNS, S3 and Cognito.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use aws_types::SdkConfig;
use aws_types::service_config::{LoadServiceConfig, ServiceConfigKey};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path as UrlPath};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{post, put};
use dynoxide::Database;
use postern_domain::base::egress::Egress;
use postern_domain::base::public_url::PublicUrl;
use postern_platform::aws::at_endpoint;
use postern_platform::settings::{Settings, WorkerSettings};
use postern_platform::store::Tables;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinSet;

use super::kms::{self, Kms};
use super::messaging::{self, Messaging};
use super::{JobQueue, STACK, listen, serve, tables};
use crate::http::http_client;

/// A running stand-in for AWS, which stops when it is dropped.
pub struct LocalAws {
    pub endpoint: String,
    /// The embedded DynamoDB itself, to which `endpoint` relays.
    pub dynamodb: String,
    kms: Arc<Kms>,
    database: Database,
    sent_by_worker: Option<UnboundedReceiver<String>>,
    _tasks: JoinSet<()>,
    _lock: File,
}

impl LocalAws {
    /// Starts the stand-in, with its database and keys in the folder `data`.
    pub async fn start(data: &Path, rotate_key: bool) -> Result<Self> {
        let lock = claim(data)?;
        if rotate_key {
            super::kms::rotate(data)?;
        }
        let kms = Arc::new(Kms::open(data)?);
        let database = open_database(&data.join("dynamodb.sqlite"))?;
        let mut tasks = JoinSet::new();

        let (listener, dynamodb) = listen(0).await?;
        let server = dynoxide::server::serve_with_shutdown(listener, database.clone(), std::future::pending());
        tasks.spawn(async { _ = server.await });
        tasks.spawn(sweep_expired(database.clone()));
        let (jobs, sent_by_worker) = unbounded_channel();
        let messaging = Arc::new(Messaging::new(data, jobs));

        let (listener, endpoint) = listen(0).await?;
        let (http, keys, relayed_to) = (http_client(&dynamodb)?, kms.clone(), dynamodb.clone());
        let dispatch = async move |headers: HeaderMap, body: Bytes| {
            let target = headers.get("x-amz-target").and_then(|target| target.to_str().ok()).unwrap_or_default();
            match target.split_once('.') {
                Some(("TrentService", action)) => keys.respond(action, &body),
                Some(("AmazonSQS", action)) => messaging.sqs(action, &body),
                Some(("AWSCognitoIdentityProviderService", action)) => messaging.cognito(action, &body),
                Some(_) => relay(http.post(relayed_to).headers(headers).body(body)).await,
                None => messaging.sns(&body),
            }
        };
        let archive = data.join("checkpoints");
        let put_object = async move |UrlPath((_, name)): UrlPath<(String, String)>, body: Bytes| {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
            if is_plain && archive.join(&name).exists() {
                return StatusCode::PRECONDITION_FAILED;
            }
            let stored = is_plain
                && std::fs::create_dir_all(&archive).and_then(|()| std::fs::write(archive.join(name), body)).is_ok();
            if stored { StatusCode::OK } else { StatusCode::BAD_REQUEST }
        };
        let router = Router::new()
            .route("/", post(dispatch))
            .route("/{bucket}/checkpoints/{name}", put(put_object))
            .layer(DefaultBodyLimit::disable());
        tasks.spawn(async { _ = serve(listener, router).await });
        Ok(Self { endpoint, dynamodb, kms, database, sent_by_worker: Some(sent_by_worker), _tasks: tasks, _lock: lock })
    }

    /// The SDK's configuration for this stand-in. Most calls are DynamoDB's, and they skip the relay.
    pub fn sdk_config(&self) -> SdkConfig {
        at_endpoint(&self.endpoint).into_builder().service_config(DynamoDbAt(self.dynamodb.clone())).build()
    }

    /// Does what the template does on AWS: makes the tables, and gives the functions' settings.
    pub async fn provision(&self, public_url: PublicUrl) -> Result<Settings> {
        let tables = Tables::of_stack(STACK);
        let dynamodb = aws_sdk_dynamodb::Client::new(&self.sdk_config());
        tables::create(&dynamodb, &tables, &public_url).await?;
        let mut other_signing_keys = self.kms.signing_key_arns();
        let settings = Settings::new(
            public_url,
            tables,
            other_signing_keys.pop().unwrap_or_default(),
            kms::SEALING_KEY_ARN.to_owned(),
        );
        Ok(Settings {
            other_signing_keys,
            egress: Egress::loopback(),
            user_pool: Some("us-east-1_local".to_owned()),
            ..settings
        })
    }

    pub fn worker_settings(&self) -> WorkerSettings {
        messaging::settings(&self.endpoint)
    }

    /// Opens the job queue. Call it only once, and only after [`Self::provision`].
    pub fn job_queue(&mut self) -> Result<JobQueue> {
        let sent_by_worker = self.sent_by_worker.take().context("the job queue already has a reader")?;
        JobQueue::open(self.database.clone(), &Tables::of_stack(STACK).state, sent_by_worker)
    }
}

#[derive(Debug)]
struct DynamoDbAt(String);

impl LoadServiceConfig for DynamoDbAt {
    fn load_config(&self, key: ServiceConfigKey<'_>) -> Option<String> {
        (key.service_id() == "DynamoDB" && key.profile() == "endpoint_url").then(|| self.0.clone())
    }
}

fn claim(data: &Path) -> Result<File> {
    let prepare = || {
        let is_new = !data.exists();
        std::fs::create_dir_all(data)?;
        if is_new {
            std::fs::write(data.join(".gitignore"), "*\n")?;
        }
        File::create(data.join("lock"))
    };
    let lock = prepare().with_context(|| format!("cannot write in `{}`", data.display()))?;
    lock.try_lock()
        .map_err(|_| anyhow!("another `postern dev` is using `{}`; stop it, or pass `--data`", data.display()))?;
    Ok(lock)
}

async fn relay(request: reqwest::RequestBuilder) -> Response {
    let relayed = async {
        let response = request.send().await?;
        Ok::<_, reqwest::Error>((response.status(), response.headers().clone(), response.bytes().await?))
    };
    relayed.await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE).into_response()
}

fn open_database(file: &Path) -> Result<Database> {
    let database = Database::new(&file.to_string_lossy())?;
    // Without this index, dynoxide 3.2 reads the whole stream to number each write, and grows slower with every one.
    rusqlite::Connection::open(file)?.execute_batch(
        "CREATE INDEX IF NOT EXISTS stream_order ON _stream_records (table_name, CAST(sequence_number AS INTEGER))",
    )?;
    Ok(database)
}

/// Removes expired items every ten minutes, because the embedded DynamoDB does not do so by itself.
async fn sweep_expired(database: Database) {
    loop {
        tokio::time::sleep(Duration::from_mins(10)).await;
        if let Err(error) = database.sweep_ttl() {
            tracing::warn!(%error, "expired items were not removed");
        }
    }
}
