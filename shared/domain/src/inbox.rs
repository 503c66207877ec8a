//! What waits for the owner, and how they can answer.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::contact::{Contact, Tier};
use crate::flow::Person;
use crate::ids::{AgentId, ContactId, InboxId, SessionId};
use crate::invalid::Invalid;
use crate::recommendation::Recommendation;
use crate::represent::Terms;
use crate::request::{Content, Draft, State, Write};
use crate::router::Evidence;
use crate::session::{Session, Subject};
use crate::tools::Arguments;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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

/// A question with all that the owner needs to answer it. It is rewritten whenever its session changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InboxItem {
    #[serde(flatten)]
    pub question: Question,
    pub agent: AgentId,
    pub session_id: SessionId,
    pub contact: ContactId,
    pub contact_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<HeldProposal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<HeldRequest>,
    /// The reply that `approve` would send.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draft: Option<Content>,
    /// The call that `confirm` would make.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Write>,
    /// The only words that `respond` takes, where a flow has put a question.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldRequest {
    pub words: String,
    pub skill: Option<String>,
    pub arguments: Arguments,
    pub why: Option<String>,
    pub evidence: Vec<Evidence>,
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

impl InboxItem {
    pub fn about(session: &Session, contact: &Contact) -> Option<Self> {
        let mut item = Self {
            question: session.question.clone()?,
            agent: contact.id.agent(),
            session_id: session.id.clone(),
            contact: contact.id.clone(),
            contact_name: contact.name.clone(),
            proposal: None,
            request: None,
            draft: None,
            write: None,
            choices: Vec::new(),
        };
        match &session.subject {
            Subject::Proposal(said) => {
                item.proposal = Some(HeldProposal {
                    kind: said.kind.clone(),
                    represents: said.represents.clone(),
                    terms: said.terms.clone(),
                    messages: said.messages.clone(),
                    turns_left: said.turns_left(),
                });
            }
            Subject::Request(request) => {
                item.write = request.state.write().cloned();
                // Beside a write, only the write's own arguments are shown: they are what would run.
                let (skill, arguments) = match &request.decision {
                    _ if item.write.is_some() => (None, Arguments::new()),
                    Some(decision) => (decision.skill.clone(), decision.arguments.clone()),
                    None => (request.unheard.skill.clone(), request.unheard.arguments.clone()),
                };
                let (why, evidence) =
                    request.decision.clone().map(|decision| (decision.why, decision.evidence)).unzip();
                item.request = Some(HeldRequest {
                    words: request.words.clone(),
                    skill,
                    arguments,
                    why,
                    evidence: evidence.unwrap_or_default(),
                });
                item.choices =
                    request.run.as_ref().and_then(|run| run.choices_for(Person::Owner)).unwrap_or_default().to_vec();
                item.draft = match (&request.state, &request.relay) {
                    (State::WithOwner { draft: Some(Draft::Reply(content)), .. }, _) => Some(content.clone()),
                    (State::WithOwner { draft: Some(Draft::Flow), .. }, _) => {
                        request.run.as_ref().map(|run| Content::text(format!("Start the flow `{}`.", run.flow.id)))
                    }
                    (State::WithOwner { draft: Some(Draft::Relayed(status)), .. }, Some(relay)) => {
                        Some(relay.draft(status))
                    }
                    _ => None,
                };
            }
        }
        Some(item)
    }

    /// Neither deferred nor an expired confirmation.
    pub fn is_due(&self, now: Timestamp) -> bool {
        let has_expired = self.question.kind == ItemKind::Confirmation
            && self.write.as_ref().is_some_and(|write| write.expires_at <= now);
        !has_expired && self.question.deferred_until.is_none_or(|until| until <= now)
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
