//! Postern's use cases. Each one loads, asks the domain to decide, and commits.

mod agents;
pub mod assignments;
mod cache;
mod cards;
mod changes;
pub mod debates;
mod error;
pub mod foresight;
pub mod gates;
pub mod health;
pub mod http;
pub mod jobs;
pub mod knocks;
mod ledger;
pub mod messages;
pub mod owner;
pub mod pages;
mod remotes;
mod represent;
mod requests;
mod retry;
pub mod sessions;
pub mod sign_in;
pub mod tasks;
mod trades;
mod upstream;
mod writes;

use std::sync::Arc;

use aws_types::SdkConfig;
use axum::Router;
use postern_domain::access::Tier;
use postern_domain::agent::Catalog;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::ids::{AgentId, SecretName, SessionId};
use postern_platform::clock::{Clock, SystemClock};
use postern_platform::key_sets::KeySets;
use postern_platform::outbound::Outbound;
use postern_platform::remote::Remote;
use postern_platform::sealer::Sealer;
use postern_platform::settings::Settings;
use postern_platform::signer::Signer;
use postern_platform::store::Store;
use postern_platform::user_pool::UserPool;
use postern_platform::{Outage, aws, lambda, logs};
use serde_json::Value;
use tokio::sync::broadcast;

use crate::cache::Cache;

pub use agents::Agent;
pub use error::Error;

pub struct Service {
    settings: Settings,
    store: Store,
    signer: Signer,
    clock: Arc<dyn Clock>,
    sealer: Sealer,
    outbound: Outbound,
    configs: Cache<AgentId, AgentConfig>,
    libraries: Cache<AgentId, Catalog>,
    cards: Cache<(AgentId, Tier), Value>,
    remotes: Cache<(String, Option<SecretName>), Remote>,
    key_sets: KeySets,
    regulars: foresight::KnownKeys,
    user_pool: Option<UserPool>,
    /// The sessions that this instance commits to, for its own followers.
    changes: broadcast::Sender<SessionId>,
}

/// A function's routes.
pub type Routes = Router<Arc<Service>>;

impl Service {
    pub fn new(settings: Settings, aws: &SdkConfig, clock: Arc<dyn Clock>) -> Arc<Self> {
        Arc::new(Self {
            store: Store::new(aws, settings.tables.clone()),
            signer: Signer::new(aws, settings.signing_key.clone(), settings.other_signing_keys.clone()),
            sealer: Sealer::new(aws, settings.sealing_key.clone()),
            outbound: Outbound::new(settings.offline, settings.egress.clone()),
            key_sets: KeySets::default(),
            regulars: foresight::KnownKeys::default(),
            user_pool: settings.user_pool.clone().map(|id| UserPool { aws: aws.clone(), id }),
            settings,
            clock,
            configs: Cache::new(),
            libraries: Cache::new(),
            cards: Cache::new(),
            remotes: Cache::new(),
            changes: broadcast::Sender::new(64),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }
}

/// Starts the logs, and reads the environment that Lambda and the template give a function.
pub fn from_env() -> Result<(Arc<Service>, SdkConfig), Outage> {
    logs::start(std::io::stdout);
    let aws = aws::from_env()?;
    Ok((Service::new(Settings::from_env()?, &aws, Arc::new(SystemClock)), aws))
}

/// The whole of a buffered function's `main`.
pub async fn run_on_lambda(routes: Routes) -> Result<(), lambda::Error> {
    let (service, _) = from_env()?;
    lambda::serve(http::app(routes, service.clone()), service.settings.public_url.clone()).await
}

/// The same for a function whose responses are streamed.
pub async fn stream_on_lambda(routes: Routes) -> Result<(), lambda::Error> {
    let (service, _) = from_env()?;
    lambda::serve_streaming(http::app(routes, service.clone()), service.settings.public_url.clone()).await
}
