//! An agent's stored record, which points at its current config. `apply` switches configs by changing this record.

use std::collections::BTreeMap;

use jiff::Timestamp;
use postern_ledger::Head;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::config::AgentConfig;
use crate::base::digest::Digest;
use crate::base::ids::AgentId;
use crate::represent::Kind;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentRecord {
    pub id: AgentId,
    pub name: String,
    pub enabled: bool,
    /// The digests of the compiled config's chunks. A removed agent has none, but is kept for its ledger chain.
    pub config: Vec<Digest>,
    /// The digests of the chunks of the agent's catalog: its tools and knowledge.
    #[serde(rename = "library")]
    pub catalog: Vec<Digest>,
    /// How many configs have been applied to this agent.
    pub revision: u64,
    /// For each kind of proposal, the revision that last changed its price. A contact's window of offers records this
    /// number, so that it need not hold the private floor.
    pub priced_in: BTreeMap<Kind, u64>,
    /// If owners have changed the config in the console, the last revision that was in step with the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited_since: Option<u64>,
    pub updated_at: Timestamp,
    pub head: Head,
}

/// The size limit of one chunk of a config. DynamoDB allows 400 KB in an item, and 4 MB in a transaction.
pub const MAX_CHUNK_BYTES: usize = 300 * 1024;
/// Limits a config or a catalog to about 12 MB, which once parsed takes much of a Lambda function's memory.
pub const MAX_CONFIG_CHUNKS: usize = 40;

/// An uploaded config and its catalog, each as the digests of its chunks.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chunks {
    pub config: Vec<Digest>,
    #[serde(default, rename = "library")]
    pub catalog: Vec<Digest>,
}

impl Chunks {
    /// The digests under which a compiled config and catalog are stored.
    pub fn of(compiled: &[Vec<u8>; 2]) -> Self {
        let [config, catalog] =
            compiled.each_ref().map(|bytes| bytes.chunks(MAX_CHUNK_BYTES).map(Digest::of).collect());
        Self { config, catalog }
    }
}

impl AgentRecord {
    pub fn points_at(&self, chunks: &Chunks) -> bool {
        self.config == chunks.config && self.catalog == chunks.catalog
    }

    /// Makes the record of an agent that has no config yet.
    pub fn new(id: AgentId, now: Timestamp) -> Self {
        Self {
            name: id.to_string(),
            id,
            enabled: false,
            config: Vec::new(),
            catalog: Vec::new(),
            revision: 0,
            priced_in: BTreeMap::new(),
            edited_since: None,
            updated_at: now,
            head: Head::default(),
        }
    }

    pub fn is_removed(&self) -> bool {
        self.config.is_empty()
    }

    /// Switches the agent to the config `new`, which is stored as `chunks`, and notes which prices differ from `old`.
    pub fn point_at(&mut self, chunks: Chunks, new: &AgentConfig, old: Option<&AgentConfig>, now: Timestamp) {
        self.revision += 1;
        for (kind, bar) in new.kinds() {
            let before = old.and_then(|old| old.kinds().find(|(other, _)| *other == kind));
            if !before.is_some_and(|(_, before)| before.is_priced_like(bar)) {
                self.priced_in.insert(kind, self.revision);
            }
        }
        self.name.clone_from(&new.name);
        self.enabled = new.enabled;
        (self.config, self.catalog) = (chunks.config, chunks.catalog);
        self.updated_at = now;
    }

    pub fn remove(&mut self, now: Timestamp) {
        self.enabled = false;
        self.config.clear();
        self.catalog.clear();
        self.edited_since = None;
        self.updated_at = now;
    }
}
