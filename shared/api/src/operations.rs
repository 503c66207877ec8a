//! The request and answer bodies for the deployment's health checks and its ledger.

use jiff::Timestamp;
use postern_domain::a2a::schemas::AgentCard;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_domain::object_schemas;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::sessions::EntryActor;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub status: &'static str,
    pub version: &'static str,
}

/// How long the oldest waiting item of each kind has waited. Each field is also published as a metric of that name.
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
    /// The format that the deployment writes. Version 0.1.0 gives neither this nor the next.
    pub storage_format: Option<u8>,
    /// For how long the oldest sealed entry that `ledger query` cannot find yet has existed.
    pub index_lag_seconds: Option<i64>,
    pub has_model: bool,
    pub model_fault: Option<String>,
    /// The enabled agents that this version can serve.
    pub agents: Vec<CheckedAgent>,
    #[serde(default)]
    pub peers: Vec<CheckedUpstream>,
    /// The stored items that this version cannot use, as after a rollback.
    /// Version 0.1.0 does not look for them.
    pub unreadable: Option<Vec<UnreadableItems>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UnreadableItems {
    /// The agent that the items belong to, or null if they belong to the deployment itself.
    pub agent: Option<AgentId>,
    /// Whether the unreadable data is a config, in which case applying a config again would mend it.
    pub is_config: bool,
    pub count: usize,
    /// What is wrong with each of the first few items.
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckedAgent {
    pub id: AgentId,
    /// The card as a stranger would get it. It is included here because fetching it may need a contact's key.
    #[schemars(with = "AgentCard")]
    pub card: Value,
    pub is_public: bool,
    pub unset_secrets: Vec<String>,
    /// Whether it has changes from the console that have not been applied from its file.
    #[serde(default)]
    pub has_edits: bool,
    #[serde(default)]
    pub upstreams: Vec<CheckedUpstream>,
}

/// What is known of an API, a backend, a peer or a channel for notices.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckedUpstream {
    pub kind: UpstreamKind,
    pub name: String,
    pub ok: bool,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UpstreamKind {
    Api,
    Mcp,
    Agent,
    Notices,
    Calendar,
    /// A kind that a later version added.
    #[serde(other)]
    Other,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sealed {
    /// The signed checkpoint, as a compact JWS.
    pub checkpoint: String,
    pub size: u64,
    pub root: Digest,
    pub at: Timestamp,
}

/// How often a contact was given one outcome of one skill, in the hour that begins at `hour`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UsageRow {
    pub hour: Timestamp,
    pub contact: ContactId,
    /// It is `represent` for a proposal, and null for words that no skill was found for.
    pub skill: Option<String>,
    pub outcome: String,
    pub count: u64,
}

object_schemas! {
    /// A ledger entry, with the `contact` that it concerns and the `skill` and `outcome` of any reply in it.
    /// It lacks `salt` and `payload` if those have been erased.
    FoundEntry {
        "format": u32, "chain": String, "seq": u64, "at": Timestamp, "agent": Option<AgentId>, "actor": EntryActor,
        "event": String, "prev": Option<Digest>, "payloadDigest": Digest, "hash": Digest,
        "contact": Option<ContactId>, "skill": Option<String>, "outcome": Option<String>;
        "salt": String, "payload": Value
    }
    TreeLeaf { "chain": String, "seq": u64, "hash": Digest; }
    TreeSoFar { "size": u64, "peaks": Vec<Digest>; }
    /// A line of a ledger export: an entry, or only `leaves` (part of the tree), or only `checkpoint` (the last line), or
    /// only `from` (the first line, with `since`).
    ExportLine {
        ; "format": u32, "chain": String, "seq": u64, "at": Timestamp, "agent": Option<AgentId>, "actor": EntryActor,
        "event": String, "prev": Option<Digest>, "payloadDigest": Digest, "hash": Digest, "salt": String, "payload": Value,
        "leaves": Vec<TreeLeaf>, "checkpoint": String, "from": TreeSoFar
    }
}

object_schemas! {
    /// An OpenAPI 3.1 document.
    Reference {
        "openapi": String, "info": Map<String, Value>, "servers": Vec<Value>, "paths": Map<String, Value>,
        "components": Map<String, Value>;
    }
}
