//! The inbox: the items that wait for an agent's owner, and the answers that the owner can give.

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
    /// An unknown contact asks to be let in.
    Approval,
    /// A message from a contact whose tier is in mode `ask`.
    Message,
    /// The bar could not decide a proposal, or Postern was unsure of an answer.
    Escalation,
    /// A write waits for a person to confirm it.
    Confirmation,
    /// The backend wants its answer checked, or the outcome of a write or a relay is not known.
    Review,
}

/// An inbox item: something that a session has put to the owner.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: InboxId,
    pub kind: ItemKind,
    pub created_at: Timestamp,
    /// If the item was deferred, the time until which the inbox hides it.
    pub deferred_until: Option<Timestamp>,
    pub recommendation: Recommendation,
    /// For a stranger's knock, the place that this item takes in the agent's queue of knocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub knock: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Answer {
    Approve {
        tier: Option<Tier>,
    },
    Block,
    Respond {
        text: String,
    },
    Dismiss,
    Defer {
        until: Option<Timestamp>,
    },
    #[serde(rename_all = "camelCase")]
    Confirm {
        /// Runs the write although its item has a `warning`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        despite_warning: bool,
    },
    // The braces make serde refuse extra fields. Without them, terms sent with this would be silently ignored.
    Accept {},
    Decline,
    Counter {
        #[schemars(with = "CounterTerms")]
        terms: Map<String, Value>,
    },
}

impl Answer {
    /// The tier that a contact has after this answer, given the `tier` that they have now.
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

/// The terms to change, by name. A `null` takes a term out.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only gives the schema a name, which generated clients need")]
struct CounterTerms(Map<String, Value>);
