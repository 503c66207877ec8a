//! The functions' routers in this process, with a clock that the test moves.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use aws_sdk_dynamodb::types::AttributeValue;
use jiff::{SignedDuration, Timestamp};
use postern::local::{self, LocalAws};
use postern_platform::aws;
use postern_platform::clock::Clock;
use postern_platform::model::Model;
use postern_platform::settings::Settings;
use postern_service::gates::Owner;
use postern_service::owner::wire::NewAdminKey;
use postern_service::{Service, http};

use crate::{Cli, Tap};

/// Starts on Monday 4 January 2027.
pub struct TestClock(Mutex<Timestamp>);

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.0.lock().unwrap()
    }
}

impl TestClock {
    pub fn advance_seconds(&self, seconds: i64) {
        *self.0.lock().unwrap() += SignedDuration::from_secs(seconds);
    }

    pub fn advance_days(&self, days: i64) {
        self.advance_seconds(days * 24 * 60 * 60);
    }
}

pub struct App {
    cli: Cli,
    pub clock: Arc<TestClock>,
    /// Sits between the functions and AWS.
    pub tap: Tap,
    pub settings: Settings,
    pub cloud: LocalAws,
}

impl Deref for App {
    type Target = Cli;

    fn deref(&self) -> &Cli {
        &self.cli
    }
}

impl App {
    /// With one agent, `ada`, which is also the default agent.
    pub async fn with(ada: &str) -> Self {
        let app = Self::start(None).await;
        app.apply("ada", ada).await;
        app
    }

    /// With no agent yet. Like `postern dev --offline`, it dials only loopback.
    pub async fn start(model: Option<Model>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let cloud = LocalAws::start(&folder.path().join("data")).await.unwrap();
        let tap = Tap::before(&cloud.endpoint).await;
        let clock = Arc::new(TestClock(Mutex::new("2027-01-04T09:00:00Z".parse().unwrap())));
        let (listener, url) = local::listen(0).await.unwrap();
        let mut settings = cloud.provision(url.parse().unwrap()).await.unwrap();
        settings.default_agent = Some("ada".parse().unwrap());
        (settings.model, settings.offline) = (model.map(Arc::new), true);

        let service = Service::new(settings.clone(), &aws::at_endpoint(&tap.endpoint), clock.clone());
        let new = NewAdminKey { name: "test".to_owned(), read_only: false };
        let admin = service.create_admin_key(&Owner::bootstrapping(), &new).await.unwrap();
        tokio::spawn(local::serve(listener, http::app(local::routes(), service)));
        Self { cli: Cli::new(folder, url, admin.key.reveal()), clock, tap, settings, cloud }
    }

    /// The URL of another instance on the same tables, with nothing cached.
    pub async fn second_instance(&self) -> String {
        let (listener, url) = local::listen(0).await.unwrap();
        let service = Service::new(self.settings.clone(), &aws::at_endpoint(&self.tap.endpoint), self.clock.clone());
        tokio::spawn(local::serve(listener, http::app(local::routes(), service)));
        url
    }

    pub fn dynamodb(&self) -> aws_sdk_dynamodb::Client {
        aws_sdk_dynamodb::Client::new(&aws::at_endpoint(&self.cloud.endpoint))
    }

    /// Both tables, less the request counters.
    pub async fn stored(&self) -> Vec<BTreeMap<String, AttributeValue>> {
        let mut items = Vec::new();
        for table in [&self.settings.tables.state, &self.settings.tables.ledger] {
            let scan = self.dynamodb().scan().table_name(table).into_paginator().items().send();
            items.extend(scan.try_collect().await.unwrap().into_iter().map(BTreeMap::from_iter));
        }
        items.retain(|item| item["sk"] != AttributeValue::S("rate".to_owned()));
        items
    }
}
