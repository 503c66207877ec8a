//! The deployment's health, and its ledger.

use jiff::Timestamp;
use postern_domain::a2a::schemas::AgentCard;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::object_schemas;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sessions::EntryActor;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub status: &'static str,
    pub version: &'static str,
}

/// The age of the oldest thing of each kind that waits. Each is a metric, under this name.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Backlog {
    pub sealing_lag_seconds: i64,
    pub oldest_inbox_item_seconds: i64,
    pub overdue_job_seconds: i64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checks {
    pub backlog: Backlog,
    pub worker_answered: bool,
    pub seconds_since_sweep: Option<i64>,
    pub has_model: bool,
    pub model_fault: Option<String>,
    /// The enabled agents that this version can serve.
    pub agents: Vec<CheckedAgent>,
    /// The stored items that this version cannot use, as after a rollback.
    #[serde(default)]
    pub unreadable: Vec<UnreadableItems>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UnreadableItems {
    /// None for the deployment's own items.
    pub agent: Option<AgentId>,
    /// Whether applying a config would mend it.
    pub is_config: bool,
    pub count: usize,
    /// What is wrong with the first few.
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckedAgent {
    pub id: AgentId,
    /// As a stranger would get it. Its own URL may need a key.
    #[schemars(with = "AgentCard")]
    pub card: Value,
    pub is_public: bool,
    pub unset_secrets: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sealed {
    /// A compact JWS.
    pub checkpoint: String,
    pub size: u64,
    pub root: Digest,
    pub at: Timestamp,
}

object_schemas! {
    TreeLeaf { "chain": String, "seq": u64, "hash": Digest; }
    /// An entry; or else `leaves` alone, for a part of the tree; or `checkpoint` alone, on the last line.
    ExportLine {
        ; "format": u32, "chain": String, "seq": u64, "at": Timestamp, "agent": Option<AgentId>, "actor": EntryActor,
        "event": String, "prev": Option<Digest>, "payloadDigest": Digest, "hash": Digest, "salt": String, "payload": Value,
        "leaves": Vec<TreeLeaf>, "checkpoint": String
    }
}
