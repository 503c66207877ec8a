//! The request and answer bodies for an agent's config, its taken dates and the deployment's peers.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use postern_domain::a2a::schemas::AgentCard;
use postern_domain::access::Mode;
use postern_domain::agent::MAX_CHUNK_BYTES;
use postern_domain::agent::config::EditablePart;
use postern_domain::base::dates::WrittenDate;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, SessionId};
use postern_domain::base::invalid::Invalid;
use postern_domain::flow::FlowView;
use postern_domain::object_schemas;
use postern_domain::peer_tasks::Peer;
use postern_domain::represent::Hold;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Shaped;

/// One piece of a compiled config or catalog, which is uploaded in pieces.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chunk {
    pub base64: String,
}

impl Chunk {
    pub fn of(bytes: &[u8]) -> Self {
        Self { base64: STANDARD.encode(bytes) }
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Invalid> {
        STANDARD.decode(&self.base64).ok().filter(|bytes| (1..=MAX_CHUNK_BYTES).contains(&bytes.len())).ok_or_else(
            || {
                Invalid::new(
                    "base64",
                    "is not a chunk",
                    format!("send 1 to {MAX_CHUNK_BYTES} bytes in standard base64"),
                )
            },
        )
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredChunk {
    pub digest: Digest,
}

/// An agent as its owner sees it. It names each kind's terms and dates, but leaves out the rest of the bar.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentView {
    pub id: AgentId,
    pub name: String,
    pub description: String,
    pub enabled: bool,
    pub url: String,
    /// The agent's card, unsigned and with every skill listed.
    pub card: Shaped<AgentCard>,
    pub tiers: BTreeMap<&'static str, TierView>,
    pub kinds: BTreeMap<String, KindView>,
    pub flows: Vec<FlowView>,
    /// The parts that its owners may change.
    pub editable: BTreeSet<EditablePart>,
    /// Whether it has changes from the console that have not been applied from its file.
    pub has_edits: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TierView {
    pub mode: Mode,
    pub tools: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindView {
    pub terms: Shaped<TermsSchema>,
    pub dates: OpenDatesView,
}

/// The dates that the config leaves open for a kind.
#[derive(Debug, Serialize, JsonSchema)]
pub struct OpenDatesView {
    pub from: Option<WrittenDate>,
    pub to: Option<WrittenDate>,
    pub except: Vec<WrittenDate>,
}

object_schemas! {
    TermSchema { ; "type": Value, "format": String }
    /// The JSON Schema of a proposal's terms.
    TermsSchema { ; "properties": BTreeMap<String, TermSchema>, "required": Vec<String> }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppliedPeers {
    pub peers: Vec<Peer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// What a peer can be asked for, by its card.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PeerCapabilities {
    pub peer: String,
    pub capabilities: BTreeSet<String>,
    /// Why its card could not be read.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub dates: BTreeSet<WrittenDate>,
    pub note: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Release {
    pub dates: BTreeSet<WrittenDate>,
    /// If given, only this session's acceptance is released.
    pub session_id: Option<SessionId>,
    /// Lifts only holds of this sort, so that a release which is repeated cannot go on to free a booking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<HoldSort>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HoldSort {
    Blocks,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BlockedDate {
    #[serde(flatten)]
    pub hold: Hold,
    /// Set if the date is booked. Blocking it leaves the booking as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct McpTools {
    /// As the server's `tools/list` gives them.
    pub tools: Vec<Value>,
}

/// The most dates that one call can block or release. A DynamoDB transaction holds 100 items, of which the ledger entry
/// takes two and the agent's record one.
pub const MAX_DATES: usize = 97;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeedUrl {
    /// The calendar feed's URL, or null once the feed has been ended.
    pub url: Option<String>,
}

/// One of the owner's own calendars, as it was last read.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CalendarView {
    /// The name of its secret, or its host.
    pub name: String,
    pub read_at: Option<jiff::Timestamp>,
    /// While this is false, a proposal with a date is not accepted without you.
    pub is_fresh: bool,
    /// Why the latest try to read it failed.
    pub fault: Option<String>,
    /// The dates that it closes, from today on.
    pub busy: Vec<jiff::civil::Date>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    /// The revision to bring back. There is no default, so that a request which is sent twice cannot undo itself.
    pub to: u64,
}
