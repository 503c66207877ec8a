//! What waits for the owner, and how they can answer.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::contact::Tier;
use crate::ids::{AgentId, ContactId, InboxId, SessionId};
use crate::represent::{Recommendation, Terms};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ItemKind {
    /// An unknown contact asks to be heard.
    Approval,
    /// The bar could not decide a proposal.
    Escalation,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InboxItem {
    pub id: InboxId,
    pub agent: AgentId,
    pub kind: ItemKind,
    pub session_id: SessionId,
    pub contact: ContactId,
    pub contact_name: String,
    pub created_at: Timestamp,
    pub recommendation: Recommendation,
    pub proposal: HeldProposal,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeldProposal {
    pub kind: String,
    pub represents: Option<Value>,
    pub terms: Terms,
    pub messages: Vec<String>,
    pub turns_left: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
#[strum(serialize_all = "snake_case")]
pub enum Answer {
    Approve { tier: Option<Tier> },
    Block,
    Dismiss,
    Accept,
    Decline,
    Counter { terms: Map<String, Value> },
}
