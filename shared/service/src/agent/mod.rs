//! Loads agents and their contacts. An agent's record is read on every request; the config behind it, once for each change.

pub mod cards;

use std::sync::Arc;

use jiff::Timestamp;
use postern_domain::access::Tier;
use postern_domain::agent::config::{AgentConfig, Notify};
use postern_domain::agent::{AgentRecord, Catalog};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::versions::Unreadable;
use postern_domain::request::Facts;
use postern_domain::session::Session;
use postern_platform::Outage;
use postern_platform::store::{Stored, layout};

use crate::{App, Error};

#[derive(Debug, Clone)]
pub struct Agent {
    pub record: AgentRecord,
    pub config: Arc<AgentConfig>,
}

impl Agent {
    /// What a request's transition may depend on, for a contact of this tier.
    pub(crate) fn facts(&self, tier: Tier, session: &Session, now: Timestamp) -> Facts {
        Facts { tier, mode: self.config.tiers.of(tier).mode, ..session.facts(now) }
    }

    pub(crate) fn notify(&self) -> Option<&Notify> {
        self.config.notify.as_ref()
    }
}

/// The agent in a URL. At the root there is none, and the default agent answers.
pub fn or_default(app: &App, addressed: Option<AgentId>) -> Result<AgentId, Error> {
    addressed.or_else(|| app.settings.default_agent.clone()).ok_or(Error::NoAgent)
}

/// A disabled agent looks like one that does not exist.
pub async fn enabled(app: &App, id: &AgentId) -> Result<Agent, Error> {
    match app.store.get(&layout::agent(id)).await {
        // It may be disabled, so whoever has no key must not learn that it exists.
        Err(outage) if outage.why_unreadable().is_some() => Err(Error::NoAgent),
        read => if_enabled(app, read?.map(|stored| stored.value)).await,
    }
}

/// Enabled or not: work that it has begun is seen through.
pub(crate) async fn find(app: &App, id: &AgentId) -> Result<Option<Agent>, Error> {
    match app.store.get(&layout::agent(id)).await?.filter(|stored| !stored.value.is_removed()) {
        Some(stored) => with_config(app, stored.value).await.map(Some),
        None => Ok(None),
    }
}

pub(crate) async fn if_enabled(app: &App, record: Option<AgentRecord>) -> Result<Agent, Error> {
    with_config(app, record.filter(|record| record.enabled).ok_or(Error::NoAgent)?).await
}

pub(crate) async fn with_config(app: &App, record: AgentRecord) -> Result<Agent, Error> {
    let load = compiled(app, "agent's config", &record.config, AgentConfig::from_stored);
    let config = app.configs.get_or_load(record.id.clone(), record.revision, load).await?;
    Ok(Agent { record, config })
}

pub(crate) async fn catalog(app: &App, Agent { record, .. }: &Agent) -> Result<Arc<Catalog>, Error> {
    let load = compiled(app, "agent's catalog", &record.catalog, Catalog::from_stored);
    app.catalogs.get_or_load(record.id.clone(), record.revision, load).await
}

async fn compiled<T>(
    app: &App,
    kind: &str,
    chunks: &[Digest],
    read: fn(&[u8]) -> Result<T, Unreadable>,
) -> Result<T, Error> {
    let bytes = app.store.join_chunks(chunks).await?.ok_or(Unreadable::Unknown);
    Ok(bytes.and_then(|bytes| read(&bytes)).map_err(|why| Outage::unreadable(kind, &why))?)
}

/// Enabled or not: an owner prepares an agent before opening it.
pub(crate) async fn applied(app: &App, id: &AgentId) -> Result<Stored<AgentRecord>, Error> {
    let stored = app.store.get(&layout::agent(id)).await?.filter(|stored| !stored.value.is_removed());
    stored.ok_or_else(|| Error::NotFound(format!("no agent `{id}`; add it with `postern apply`")))
}
