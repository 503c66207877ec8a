//! Builds the inbox item that shows a session to its owner.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Session, Subject};
use crate::access::Contact;
use crate::base::ids::{AgentId, ContactId, SessionId};
use crate::flow::Person;
use crate::inbox::{ItemKind, Question};
use crate::represent::Terms;
use crate::request::{Content, Draft, State, Write};
use crate::router::Evidence;
use crate::tools::Arguments;

/// A question for the owner, with all that is needed to answer it. The item is updated whenever its session changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// If a flow has asked a question with fixed choices, the only answers that `respond` accepts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeldProposal {
    pub kind: String,
    pub represents: Option<Value>,
    pub terms: Terms,
    pub messages: Vec<String>,
    pub turns_left: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeldRequest {
    pub words: String,
    pub skill: Option<String>,
    pub arguments: Arguments,
    pub why: Option<String>,
    pub evidence: Vec<Evidence>,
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
                // If there is a write, show only its own arguments, because they are what would run.
                let (skill, arguments) = match &request.decision {
                    _ if item.write.is_some() => (None, Arguments::new()),
                    Some(decision) => (decision.skill.clone(), decision.arguments.clone()),
                    None => (request.unrouted.skill.clone(), request.unrouted.arguments.clone()),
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

    /// Whether the inbox should show the item now: it is neither deferred nor a confirmation that has expired.
    pub fn is_due(&self, now: Timestamp) -> bool {
        let has_expired = self.question.kind == ItemKind::Confirmation
            && self.write.as_ref().is_some_and(|write| write.expires_at <= now);
        !has_expired && self.question.deferred_until.is_none_or(|until| until <= now)
    }
}
