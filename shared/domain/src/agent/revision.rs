//! An agent's revisions, as its ledger chain records them.

use jiff::Timestamp;
use postern_ledger::Entry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AgentRecord, Chunks};
use crate::base::audit::{Actor, Event};
use crate::base::digest::Digest;

/// The payload of an entry that applies or removes a config. It holds only digests, so an export shows no private bar.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    pub revision: u64,
    pub enabled: bool,
    /// The digests of the config's chunks. There are none if this is the agent's removal.
    pub config: Vec<Digest>,
    #[serde(rename = "library")]
    pub catalog: Vec<Digest>,
    /// The revision that a rollback has brought back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restores: Option<u64>,
    /// The settings that an owner changed, if this revision was made in the console.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edited: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    #[serde(flatten)]
    pub applied: Applied,
    pub at: Timestamp,
    /// It is null for a kind of actor that a later version added.
    pub actor: Option<Actor>,
}

impl Applied {
    pub fn of(record: &AgentRecord) -> Self {
        let AgentRecord { revision, enabled, config, catalog, .. } = record.clone();
        Self { revision, enabled, config, catalog, restores: None, edited: Vec::new() }
    }

    pub fn is_removal(&self) -> bool {
        self.config.is_empty()
    }

    pub fn chunks(&self) -> Chunks {
        Chunks { config: self.config.clone(), catalog: self.catalog.clone() }
    }
}

impl Revision {
    /// Returns `None` for the chain's other entries, which are about dates.
    pub fn in_entry(entry: &Entry) -> Option<Self> {
        Event::of(entry).filter(|event| matches!(event, Event::ConfigApplied | Event::AgentRemoved))?;
        Some(Self { applied: Applied::deserialize(&entry.payload).ok()?, at: entry.header.at, actor: Actor::of(entry) })
    }
}
