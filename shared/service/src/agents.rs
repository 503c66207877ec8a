//! Loads agents. The record is read on every request; the config behind it, once for each change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use postern_domain::agent::AgentRecord;
use postern_domain::config::AgentConfig;
use postern_domain::digest::Digest;
use postern_domain::ids::AgentId;
use postern_platform::Outage;
use postern_platform::store::layout;

use crate::{Error, Service};

#[derive(Debug, Clone)]
pub struct Agent {
    pub record: AgentRecord,
    pub config: Arc<AgentConfig>,
}

#[derive(Default)]
pub(crate) struct Configs(Mutex<HashMap<AgentId, Loaded>>);

/// A config, and the chunks that it was read from.
type Loaded = (Vec<Digest>, Arc<AgentConfig>);

impl Service {
    /// A disabled agent looks like one that does not exist.
    pub async fn enabled_agent(&self, id: &AgentId) -> Result<Agent, Error> {
        self.if_enabled(self.store.get(&layout::agent(id)).await?.map(|stored| stored.value)).await
    }

    pub(crate) async fn if_enabled(&self, record: Option<AgentRecord>) -> Result<Agent, Error> {
        self.with_config(record.filter(|record| record.enabled).ok_or(Error::NoAgent)?).await
    }

    pub(crate) async fn with_config(&self, record: AgentRecord) -> Result<Agent, Error> {
        const DOING: &str = "loading an agent's config";
        let configs = || self.configs.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = configs().get(&record.id).filter(|(chunks, _)| *chunks == record.config).cloned();
        if let Some((_, config)) = cached {
            return Ok(Agent { record, config });
        }
        let bytes = self.store.join_chunks(&record.config).await?;
        let bytes = bytes.ok_or_else(|| Outage::new(DOING, "a chunk is missing"))?;
        // Only the field's name: the rest of the fault could quote the bar.
        let config = Arc::new(AgentConfig::from_compiled(&bytes).map_err(|fault| Outage::new(DOING, fault.field))?);
        configs().insert(record.id.clone(), (record.config.clone(), config.clone()));
        Ok(Agent { record, config })
    }
}
