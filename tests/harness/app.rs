//! Runs all the functions inside the test's process, with a clock that the test controls.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Mutex};

use aws_sdk_dynamodb::types::AttributeValue;
use axum::Router;
use jiff::{SignedDuration, Timestamp};
use postern::local::{self, JobQueue, LocalAws, LocalIssuer};
use postern_api::access::NewAdminKey;
use postern_platform::runtime::clock::{Clock, SystemClock};
use postern_platform::runtime::deadline::Deadline;
use postern_platform::settings::{self, Settings};
use postern_platform::store::layout::{Due, JOB_PREFIX};
use postern_platform::store::{Format, Store};
use postern_platform::upstream::model::Model;
use postern_service::access::admin_keys;
use postern_service::access::admins::Owner;
use postern_service::worker::Worker;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Caller, Cli, Lambda, Run, Tap};

/// A clock that moves only when the test moves it. A new `App` starts it on Monday 4 January 2027.
pub struct TestClock(Mutex<Timestamp>);

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.0.lock().unwrap()
    }
}

impl TestClock {
    pub fn set(&self, now: Timestamp) {
        *self.0.lock().unwrap() = now;
    }

    pub fn advance_seconds(&self, seconds: i64) {
        *self.0.lock().unwrap() += SignedDuration::from_secs(seconds);
    }

    pub fn advance_days(&self, days: i64) {
        self.advance_seconds(days * 24 * 60 * 60);
    }
}

/// A whole deployment for one test. It derefs to a [`Cli`] that holds its admin key.
pub struct App {
    cli: Cli,
    pub clock: Arc<TestClock>,
    /// The proxy between the functions and the local AWS, which records calls and injects faults.
    pub tap: Tap,
    pub settings: Settings,
    pub cloud: LocalAws,
    pub issuer: Arc<LocalIssuer>,
    worker: Worker,
    queue: Mutex<JobQueue>,
}

/// Merges all the functions' routers. Each function gets its own caches and its own IAM role, as on AWS.
fn functions(settings: &Settings, tap: &Tap, clock: &Arc<TestClock>) -> axum::Router {
    let service = |name: &str| postern_service::App::new(settings.clone(), &tap.as_function(name), clock.clone());
    let each = local::functions().map(|(name, routes)| routes.with_state(service(name)));
    postern_http::serving(each.into_iter().fold(Router::new(), Router::merge), service("card"))
        .layer(axum::middleware::from_fn(crate::contract::check))
}

impl Deref for App {
    type Target = Cli;

    fn deref(&self) -> &Cli {
        &self.cli
    }
}

impl App {
    /// Starts a deployment with one agent, `ada`, from the given TOML config. It is also the default agent.
    pub async fn with(ada: &str) -> Self {
        let app = Self::start(None).await;
        app.apply("ada", ada).await;
        app
    }

    /// Starts a deployment with no agent. Like `postern dev --offline`, it dials only loopback.
    pub async fn start(model: Option<Model>) -> Self {
        Self::configured(|settings| settings.model = model.map(Arc::new)).await
    }

    pub async fn configured(configure: impl FnOnce(&mut Settings)) -> Self {
        let now = "2027-01-04T09:00:00Z".parse().unwrap();
        let mut app = Self::launch(tempfile::tempdir().unwrap(), 0, now, configure).await;
        let service = postern_service::App::new(app.settings.clone(), &app.cloud.sdk_config(), app.clock.clone());
        let new = NewAdminKey { name: "test".to_owned(), read_only: false };
        let admin = admin_keys::create(&service, &Owner::bootstrapping(), &new).await.unwrap();
        admin.key.reveal().clone_into(&mut app.cli.token);
        app
    }

    /// Starts on a copy of a data folder that an earlier release wrote, using the admin key in that folder.
    pub async fn reopened(data: &Path, port: u16, now: Timestamp) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("data")).unwrap();
        for file in std::fs::read_dir(data).unwrap().flatten() {
            std::fs::copy(file.path(), folder.path().join("data").join(file.file_name())).unwrap();
        }
        let mut app = Self::launch(folder, port, now, |_| {}).await;
        std::fs::read_to_string(data.join("admin.key")).unwrap().trim().clone_into(&mut app.cli.token);
        app
    }

    async fn launch(folder: TempDir, port: u16, now: Timestamp, configure: impl FnOnce(&mut Settings)) -> Self {
        let mut cloud = LocalAws::start(&folder.path().join("data"), false).await.unwrap();
        let tap = Tap::before(&cloud).await;
        let clock = Arc::new(TestClock(Mutex::new(now)));
        let (listener, url) = local::listen(port).await.unwrap();
        let mut settings = cloud.provision(url.parse().unwrap()).await.unwrap();
        settings.default_agent = Some("ada".parse().unwrap());
        let issuer = LocalIssuer::open(&folder.path().join("data"), &url, clock.clone()).unwrap();
        (settings.issuer, settings.offline) = (Some(issuer.settings()), true);
        configure(&mut settings);

        let as_worker = tap.as_function("worker");
        let worker = Worker::new(
            postern_service::App::new(settings.clone(), &as_worker, clock.clone()),
            &as_worker,
            cloud.worker_settings(),
        );
        let queue = Mutex::new(cloud.job_queue().unwrap());
        tokio::spawn(local::serve(listener, functions(&settings, &tap, &clock).merge(issuer.clone().routes())));
        Self { cli: Cli::new(folder, url, ""), clock, tap, settings, cloud, issuer, worker, queue }
    }

    /// Returns a caller who is signed in as `name`, with a token issued at the test clock's time.
    pub fn person(&self, name: &str) -> Caller {
        self.holder_of(&self.issuer.token(name).unwrap())
    }

    /// Awaits `work`, and meanwhile runs jobs as they are queued.
    pub async fn with_worker<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, mut done) = (Box::pin(work), None);
        let is_done = std::cell::Cell::new(false);
        let worker = async {
            while !is_done.get() {
                self.run_jobs().await;
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            }
        };
        tokio::join!(Box::pin(worker), async {
            done = Some((&mut work).await);
            is_done.set(true);
        });
        done.unwrap()
    }

    /// Starts another instance of the functions on the same tables, with empty caches, and returns its URL.
    pub async fn second_instance(&self) -> String {
        self.instance_in(self.settings.storage_format).await
    }

    /// The same, for an instance that writes another format, as during an upgrade.
    pub async fn instance_in(&self, storage_format: Format) -> String {
        let ((listener, url), settings) = (local::listen(0).await.unwrap(), self.settings.clone());
        tokio::spawn(local::serve(
            listener,
            functions(&Settings { storage_format, ..settings }, &self.tap, &self.clock),
        ));
        url
    }

    /// Runs `postern storage` with AWS credentials that are for the local stack alone.
    pub async fn storage(&self, command: &str) -> Run {
        let line = format!("storage {command} --stack {} --json", local::STACK);
        self.run_with(&line, &[("AWS_ENDPOINT_URL", &self.cloud.endpoint)]).await
    }

    /// The keys of the rows of both tables in which `text` is found, be it in a chunk's bytes.
    pub async fn rows_with(&self, text: &str) -> Vec<String> {
        let has_text = |value: &AttributeValue| match value {
            AttributeValue::B(bytes) => String::from_utf8_lossy(bytes.as_ref()).contains(text),
            AttributeValue::S(string) => string.contains(text),
            other => format!("{other:?}").contains(text),
        };
        let found = self.stored().await.into_iter().filter(|row| row.values().any(has_text));
        found.map(|row| format!("{} {}", row["pk"].as_s().unwrap(), row["sk"].as_s().unwrap())).collect()
    }

    /// Returns the environment for a function's binary, with a value for every variable that a template may set.
    pub fn environment(&self, function: &str) -> HashMap<&'static str, String> {
        let (own, worker) = (&self.settings, self.cloud.worker_settings());
        HashMap::from([
            ("AWS_ENDPOINT_URL", self.tap.endpoint.clone()),
            ("AWS_ACCESS_KEY_ID", function.to_owned()),
            (settings::OTHER_SIGNING_KEYS, format!("{},", own.signing_key)),
            (postern_platform::runtime::metrics::METRICS, "test".to_owned()),
            (postern_platform::runtime::metrics::DETAILED_METRICS, "false".to_owned()),
            (settings::ARCHIVE_BUCKET, worker.archive_bucket.unwrap()),
            (settings::PUBLIC_URL, self.url.clone()),
            (settings::STATE_TABLE, own.tables.state.clone()),
            (settings::LEDGER_TABLE, own.tables.ledger.clone()),
            (settings::STORAGE_FORMAT, own.storage_format.number().to_string()),
            (settings::SIGNING_KEY, own.signing_key.clone()),
            (settings::SEALING_KEY, own.sealing_key.clone()),
            (settings::DEFAULT_AGENT, "ada".to_owned()),
            (settings::EGRESS_ALLOW, "127.0.0.0/8".to_owned()),
            (settings::ISSUER, self.issuer.settings().url),
            (settings::AUDIENCE, self.issuer.settings().parties.concat()),
            (settings::USER_POOL, own.user_pool.clone().unwrap()),
            (settings::JOB_QUEUE, worker.job_queue),
            (settings::DEAD_LETTER_QUEUE, worker.dead_letter_queue),
            (settings::NOTICE_TOPIC, worker.notice_topic),
            (settings::MODEL, String::new()),
            (settings::MODEL_URL, String::new()),
            (settings::MODEL_SECRET, String::new()),
            (settings::MODEL_TIMEOUT_MS, String::new()),
            (settings::MODEL_MAX_TOKENS, String::new()),
            (settings::MAX_STREAMS, "100".to_owned()),
        ])
    }

    /// Starts a function's real binary on the same tables. It reads the system clock, so the test's is set to match.
    pub async fn process(&self, function: &str) -> Lambda {
        self.clock.set(SystemClock.now());
        Lambda::start(function, &self.environment(function)).await
    }

    /// Takes the job queue's new events. No job runs until the test passes an event to [`Self::deliver`].
    pub fn deliveries(&self) -> Vec<Value> {
        self.queue.lock().unwrap().take().unwrap()
    }

    pub async fn deliver(&self, event: &Value) -> Value {
        Box::pin(postern_worker::handle(&self.worker, event, Deadline::default())).await.unwrap()
    }

    /// Runs one sweep, and then delivers the job queue's events until there are no more.
    pub async fn run_jobs(&self) {
        let mut events = vec![json!({})];
        while !events.is_empty() {
            for event in &events {
                assert!(self.deliver(event).await["batchItemFailures"][0].is_null());
            }
            events = self.deliveries();
        }
    }

    /// As [`Self::run_jobs`], while the store has faults. An event that fails is dropped, and left to a later sweep.
    pub async fn run_jobs_through_faults(&self) {
        let mut events = vec![json!({})];
        while !events.is_empty() {
            for event in &events {
                _ = Box::pin(postern_worker::handle(&self.worker, event, Deadline::default())).await;
            }
            events = self.deliveries();
        }
    }

    /// Makes the first job of every lane due now, for a worker process whose clock the test cannot move.
    pub async fn lapse_leases(&self) {
        let store = self.store();
        for row in self.stored().await {
            if let Some(Due::Lane(lane)) = Due::at(row["pk"].as_s().unwrap()) {
                let mut job = store.first_job(&lane).await.unwrap().unwrap();
                job.value.due = job.value.created_at;
                store.put_job(&lane, &job.value, Some(&job.etag)).await.unwrap();
            }
        }
    }

    /// Counts the unfinished jobs.
    pub async fn jobs(&self) -> usize {
        self.stored().await.iter().filter(|row| row["pk"].as_s().unwrap().starts_with(JOB_PREFIX)).count()
    }

    /// Reads a JSON Lines file that the local stack has written, such as `mail.jsonl`.
    pub fn written(&self, file: &str) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.path().join("data").join(file)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The tables, reached without the tap.
    pub fn store(&self) -> Store {
        Store::new(&self.cloud.sdk_config(), self.settings.tables.clone(), self.settings.storage_format)
    }

    pub fn dynamodb(&self) -> aws_sdk_dynamodb::Client {
        aws_sdk_dynamodb::Client::new(&self.cloud.sdk_config())
    }

    /// Writes a row straight to a table, without going through Postern.
    pub async fn put_row(&self, table: &str, row: BTreeMap<String, AttributeValue>) {
        self.dynamodb().put_item().table_name(table).set_item(Some(row.into_iter().collect())).send().await.unwrap();
    }

    /// Returns every row of both tables, except the request counters and the marks of the last sweep.
    pub async fn stored(&self) -> Vec<BTreeMap<String, AttributeValue>> {
        let mut items = Vec::new();
        for table in [&self.settings.tables.state, &self.settings.tables.ledger] {
            let scan = self.dynamodb().scan().table_name(table).into_paginator().items().send();
            items.extend(scan.try_collect().await.unwrap().into_iter().map(BTreeMap::from_iter));
        }
        items.retain(|item| !["rate", "swept", "sealed"].contains(&item["sk"].as_s().unwrap().as_str()));
        items
    }
}
