//! Postern's use cases. Each one loads, asks the domain to decide, and commits.

mod agents;
mod cache;
mod cards;
mod changes;
mod error;
pub mod gates;
pub mod http;
pub mod knocks;
mod messages;
pub mod owner;
mod represent;
mod requests;
mod retry;
pub mod sessions;
mod upstream;
mod writes;

use std::sync::Arc;

use aws_types::SdkConfig;
use axum::Router;
use postern_domain::config::AgentConfig;
use postern_domain::contact::Tier;
use postern_domain::ids::AgentId;
use postern_domain::library::Library;
use postern_platform::clock::{Clock, SystemClock};
use postern_platform::outbound::Outbound;
use postern_platform::sealer::Sealer;
use postern_platform::settings::Settings;
use postern_platform::signer::Signer;
use postern_platform::store::Store;
use postern_platform::{aws, lambda, logs};
use serde_json::Value;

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
    libraries: Cache<AgentId, Library>,
    cards: Cache<(AgentId, Tier), Value>,
}

/// A function's routes.
pub type Routes = Router<Arc<Service>>;

impl Service {
    pub fn new(settings: Settings, aws: &SdkConfig, clock: Arc<dyn Clock>) -> Arc<Self> {
        Arc::new(Self {
            store: Store::new(aws, settings.tables.clone()),
            signer: Signer::new(aws, settings.signing_key.clone()),
            sealer: Sealer::new(aws, settings.sealing_key.clone()),
            outbound: Outbound::new(settings.offline),
            settings,
            clock,
            configs: Cache::new(),
            libraries: Cache::new(),
            cards: Cache::new(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }
}

/// The whole of a function's `main`.
pub async fn run_on_lambda(routes: Routes) -> Result<(), lambda::Error> {
    logs::start(std::io::stdout);
    let settings = Settings::from_env()?;
    let public_url = settings.public_url.clone();
    let service = Service::new(settings, &aws::from_env()?, Arc::new(SystemClock));
    lambda::serve(http::app(routes, service), public_url).await
}
