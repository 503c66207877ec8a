//! What waits for the owner, and how they can answer.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::contact::{Contact, Tier};
use crate::ids::{AgentId, ContactId, InboxId, SessionId};
use crate::invalid::Invalid;
use crate::represent::{Recommendation, Standing, Terms};
use crate::session::Session;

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

impl InboxItem {
    /// The item for the step that `session` has just recorded.
    pub fn about(session: &Session, contact: &Contact, recommendation: Recommendation) -> Self {
        let said = &session.negotiation;
        Self {
            id: InboxId::new(&session.id, session.head.seq),
            agent: contact.id.agent(),
            kind: if said.standing == Standing::Held { ItemKind::Approval } else { ItemKind::Escalation },
            session_id: session.id.clone(),
            contact: contact.id.clone(),
            contact_name: contact.name.clone(),
            created_at: session.updated_at,
            recommendation,
            proposal: HeldProposal {
                kind: said.kind.clone(),
                represents: said.represents.clone(),
                terms: said.terms.clone(),
                messages: said.messages.clone(),
                turns_left: said.turns_left(),
            },
        }
    }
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
