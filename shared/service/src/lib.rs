//! Postern's use cases. Each one loads, asks the domain to decide, and commits.

mod agents;
pub mod cards;
mod error;
pub mod gates;
pub mod http;
pub mod owner;
mod represent;
mod retry;
pub mod sessions;

use std::sync::Arc;

use aws_types::SdkConfig;
use axum::Router;
use postern_platform::clock::{Clock, SystemClock};
use postern_platform::settings::Settings;
use postern_platform::signer::Signer;
use postern_platform::store::Store;
use postern_platform::{aws, lambda, logs};

pub use agents::Agent;
pub use error::Error;

pub struct Service {
    settings: Settings,
    store: Store,
    signer: Signer,
    clock: Arc<dyn Clock>,
    configs: agents::Configs,
    signatures: cards::Signatures,
}

/// A function's routes.
pub type Routes = Router<Arc<Service>>;

impl Service {
    pub fn new(settings: Settings, aws: &SdkConfig, clock: Arc<dyn Clock>) -> Arc<Self> {
        Arc::new(Self {
            store: Store::new(aws, settings.tables.clone()),
            signer: Signer::new(aws, settings.signing_key.clone()),
            settings,
            clock,
            configs: agents::Configs::default(),
            signatures: cards::Signatures::default(),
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
