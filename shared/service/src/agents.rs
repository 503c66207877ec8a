//! Loads agents and their contacts. An agent's record is read on every request; the config behind it, once for each change.

use std::sync::Arc;

use postern_domain::access::Contact;
use postern_domain::agent::config::{AgentConfig, Notify};
use postern_domain::agent::{AgentRecord, Catalog};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_domain::base::invalid::Invalid;
use postern_platform::Outage;
use postern_platform::store::{Stored, layout};

use crate::{Error, Service};

#[derive(Debug, Clone)]
pub struct Agent {
    pub record: AgentRecord,
    pub config: Arc<AgentConfig>,
}

impl Agent {
    pub(crate) fn notify(&self) -> Option<&Notify> {
        self.config.notify.as_ref()
    }
}

impl Service {
    /// The agent in a URL. At the root there is none, and the default agent answers.
    pub fn agent_or_default(&self, addressed: Option<AgentId>) -> Result<AgentId, Error> {
        addressed.or_else(|| self.settings.default_agent.clone()).ok_or(Error::NoAgent)
    }

    /// A disabled agent looks like one that does not exist.
    pub async fn enabled_agent(&self, id: &AgentId) -> Result<Agent, Error> {
        self.if_enabled(self.store.get(&layout::agent(id)).await?.map(|stored| stored.value)).await
    }

    /// Enabled or not: work that it has begun is seen through.
    pub(crate) async fn agent_if_any(&self, id: &AgentId) -> Result<Option<Agent>, Error> {
        match self.store.get(&layout::agent(id)).await?.filter(|stored| !stored.value.is_removed()) {
            Some(stored) => self.with_config(stored.value).await.map(Some),
            None => Ok(None),
        }
    }

    pub(crate) async fn contact(&self, id: &ContactId) -> Result<Stored<Contact>, Error> {
        self.store.get(&layout::contact(id)).await?.ok_or_else(|| Error::NotFound(format!("no contact `{id}`")))
    }

    pub(crate) async fn if_enabled(&self, record: Option<AgentRecord>) -> Result<Agent, Error> {
        self.with_config(record.filter(|record| record.enabled).ok_or(Error::NoAgent)?).await
    }

    pub(crate) async fn with_config(&self, record: AgentRecord) -> Result<Agent, Error> {
        let load = self.compiled(&record.config, AgentConfig::from_compiled);
        let config = self.configs.get_or_load(record.id.clone(), record.revision, load).await?;
        Ok(Agent { record, config })
    }

    pub(crate) async fn library(&self, Agent { record, .. }: &Agent) -> Result<Arc<Catalog>, Error> {
        let load = self.compiled(&record.library, Catalog::from_compiled);
        self.libraries.get_or_load(record.id.clone(), record.revision, load).await
    }

    async fn compiled<T>(&self, chunks: &[Digest], read: fn(&[u8]) -> Result<T, Invalid>) -> Result<T, Error> {
        const DOING: &str = "loading an agent's config";
        let bytes = self.store.join_chunks(chunks).await?.ok_or_else(|| Outage::new(DOING, "a chunk is missing"))?;
        // Only the field's name: the rest of the fault could quote the bar.
        Ok(read(&bytes).map_err(|fault| Outage::new(DOING, fault.field))?)
    }
}
