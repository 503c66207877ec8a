//! An agent's record: the one pointer that `apply` flips.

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
    /// The chunks of the compiled config. A removed agent has none, and keeps its record for its chain.
    pub config: Vec<Digest>,
    /// The chunks of its tools and knowledge.
    #[serde(rename = "library")]
    pub catalog: Vec<Digest>,
    /// Counts the configs applied.
    pub revision: u64,
    /// The revision that last changed each kind's price. Windows hold this in place of the floor.
    pub priced_in: BTreeMap<Kind, u64>,
    pub updated_at: Timestamp,
    pub head: Head,
}

/// A DynamoDB item may have 400 KB, and a transaction 4 MB.
pub const MAX_CHUNK_BYTES: usize = 300 * 1024;
/// About 12 MB, which parsed takes much of a function's memory.
pub const MAX_CONFIG_CHUNKS: usize = 40;

/// An uploaded config, by the digests of its chunks.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chunks {
    pub config: Vec<Digest>,
    #[serde(default, rename = "library")]
    pub catalog: Vec<Digest>,
}

impl AgentRecord {
    pub fn points_at(&self, chunks: &Chunks) -> bool {
        self.config == chunks.config && self.catalog == chunks.catalog
    }

    /// An agent that has no config yet.
    pub fn new(id: AgentId, now: Timestamp) -> Self {
        Self {
            name: id.to_string(),
            id,
            enabled: false,
            config: Vec::new(),
            catalog: Vec::new(),
            revision: 0,
            priced_in: BTreeMap::new(),
            updated_at: now,
            head: Head::default(),
        }
    }

    pub fn is_removed(&self) -> bool {
        self.config.is_empty()
    }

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
        self.updated_at = now;
    }
}
