//! Loads agents. An agent's record is read on every request, and its config and catalog are cached for each revision.

pub mod cards;

use std::sync::Arc;

use jiff::Timestamp;
use postern_domain::access::Tier;
use postern_domain::agent::config::{AgentConfig, Notify};
use postern_domain::agent::{AgentRecord, Catalog, Offer};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::versions::Unreadable;
use postern_domain::request::Facts;
use postern_domain::rules::Who;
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
    /// Returns the facts that a request's state machine may depend on, for a contact of this tier.
    pub(crate) fn facts(&self, tier: Tier, session: &Session, now: Timestamp) -> Facts {
        Facts { tier, mode: self.config.tiers.of(tier).mode, ..session.facts(now) }
    }

    pub(crate) fn notify(&self) -> Option<&Notify> {
        self.config.notify.as_ref()
    }
}

/// Returns the agent that the URL names, or the default agent for a URL at the root, which names none.
pub fn or_default(app: &App, addressed: Option<AgentId>) -> Result<AgentId, Error> {
    addressed.or_else(|| app.settings.default_agent.clone()).ok_or(Error::NoAgent)
}

/// Loads an enabled agent. A disabled agent gives the same error as one that does not exist.
pub async fn enabled(app: &App, id: &AgentId) -> Result<Agent, Error> {
    match app.store.get(&layout::agent(id)).await {
        // An unreadable agent might be disabled, so a caller with no key must not learn that it exists.
        Err(outage) if outage.why_unreadable().is_some() => Err(Error::NoAgent),
        read => if_enabled(app, read?.map(|stored| stored.value)).await,
    }
}

/// Loads an agent even if it is disabled, so that work which it has begun can be finished.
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
    let config = app.configs.get_or_load(record.id.clone(), record.revision, config_in(app, &record.config)).await?;
    Ok(Agent { record, config })
}

pub(crate) async fn config_in(app: &App, chunks: &[Digest]) -> Result<AgentConfig, Error> {
    compiled(app, "agent's config", chunks, AgentConfig::from_stored).await
}

pub(crate) async fn catalog(app: &App, Agent { record, .. }: &Agent) -> Result<Arc<Catalog>, Error> {
    let load = compiled(app, "agent's catalog", &record.catalog, Catalog::from_stored);
    app.catalogs.get_or_load(record.id.clone(), record.revision, load).await
}

pub(crate) async fn offer(app: &App, agent: &Agent, who: Who<'_>) -> Result<Offer, Error> {
    Ok(Offer::new(&agent.config, catalog(app, agent).await?, who))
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

/// Reads an agent's record even if it is disabled, because an owner prepares an agent before enabling it.
pub(crate) async fn applied(app: &App, id: &AgentId) -> Result<Stored<AgentRecord>, Error> {
    let stored = app.store.get(&layout::agent(id)).await?.filter(|stored| !stored.value.is_removed());
    stored.ok_or_else(|| Error::NotFound(format!("no agent `{id}`; add it with `postern apply`")))
}

/// Loads an agent for its owner, even if it is disabled.
pub(crate) async fn loaded(app: &App, id: &AgentId) -> Result<Agent, Error> {
    with_config(app, applied(app, id).await?.value).await
}

/// The head of an agent's chain. A removed or unreadable agent has one too.
pub(crate) async fn head(app: &App, id: &AgentId) -> Result<postern_ledger::Head, Error> {
    let stored = app.store.head_of(&layout::agent(id)).await?;
    stored.map(|stored| stored.value).ok_or_else(|| Error::NotFound(format!("no such agent as `{id}`")))
}
