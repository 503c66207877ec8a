//! What waits for the owner, and how they can answer.

mod recommendation;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::access::Tier;
use crate::base::ids::InboxId;
use crate::base::invalid::Invalid;

pub use recommendation::{Advice, Recommendation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    /// An unknown contact asks to be heard.
    Approval,
    /// A message from a tier in mode `ask`.
    Message,
    /// The bar could not decide a proposal, or Postern was unsure of an answer.
    Escalation,
    /// A write waits for a person.
    Confirmation,
    /// The backend wants its answer checked, or the outcome of a write or a relay is not known.
    Review,
}

/// What a session has put to the owner.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: InboxId,
    pub kind: ItemKind,
    pub created_at: Timestamp,
    /// Until then, the inbox does not show it.
    pub deferred_until: Option<Timestamp>,
    pub recommendation: Recommendation,
    /// The place that it takes in the queue of knocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub knock: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Answer {
    Approve { tier: Option<Tier> },
    Block,
    Respond { text: String },
    Dismiss,
    Defer { until: Option<Timestamp> },
    // With braces, serde refuses other fields: terms sent with these two would be ignored.
    Confirm {},
    Accept {},
    Decline,
    Counter { terms: Map<String, Value> },
}

impl Answer {
    /// The tier that this answer leaves a contact in.
    pub fn tier_after(&self, tier: Tier) -> Result<Tier, Invalid> {
        match (self, tier) {
            (Self::Approve { tier: Some(Tier::Unknown | Tier::Blocked) }, _) => {
                Err(Invalid::new("tier", "would not let the contact in", "use `known` or `trusted`"))
            }
            (Self::Approve { tier: None }, Tier::Blocked) => {
                Err(Invalid::new("tier", "is missing, and this contact is blocked", "name a tier to unblock them"))
            }
            (Self::Approve { tier: Some(tier) }, _) => Ok(*tier),
            (Self::Approve { tier: None }, Tier::Unknown) => Ok(Tier::Known),
            (Self::Block, _) => Ok(Tier::Blocked),
            _ => Ok(tier),
        }
    }
}
