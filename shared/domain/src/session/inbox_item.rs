//! Builds the inbox item that shows a session to its owner.

use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Session, Subject};
use crate::access::Contact;
use crate::base::dates::after;
use crate::base::ids::{AgentId, ContactId, KeyId, SessionId};
use crate::base::text::excerpt;
use crate::flow::Person;
use crate::inbox::{ItemKind, Question};
use crate::represent::{Kind, Terms};
use crate::request::{Content, Draft, State, Write};
use crate::router::Evidence;
use crate::tools::Arguments;

/// The most that a summary shows of one text, of one list or object, and of nesting.
const SUMMARY_CHARS: usize = 500;
const SUMMARY_MEMBERS: usize = 12;
const SUMMARY_DEPTH: usize = 3;
/// How long before it lapses a write that was put off comes back.
const TIME_TO_CONFIRM: SignedDuration = SignedDuration::from_hours(2);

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
    /// The keys that asked for `write`.
    #[serde(skip)]
    pub keys: BTreeSet<KeyId>,
    /// What the owner must know before confirming. `confirm` then needs `despiteWarning`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// Whether the contact chose its own name, which then proves nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_self_named: bool,
    /// Whether the proposal's date is taken or closed, so that it cannot be accepted as it is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_date_closed: bool,
    /// Whether this is a summary that leaves something out. Read the item by its id before you answer it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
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

impl HeldProposal {
    pub fn date(&self) -> Option<(Kind, Date)> {
        let kind: Kind = self.kind.parse().ok()?;
        Some((kind, self.terms.date(kind.date_term())?))
    }
}

impl InboxItem {
    /// What a search looks in.
    pub fn searched(&self) -> Value {
        let request = self.request.as_ref().map(|request| (&request.words, &request.skill, &request.arguments));
        let proposal = self.proposal.as_ref().map(|said| (&said.kind, &said.represents, &said.terms, &said.messages));
        let write = self.write.as_ref().map(|write| (&write.skill, &write.arguments));
        json!([self.contact_name, request, proposal, write])
    }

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
            keys: BTreeSet::new(),
            warning: None,
            is_self_named: false,
            is_date_closed: false,
            is_cut: false,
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
                item.keys.extend(session.keys.iter().filter(|_| item.write.is_some()).cloned());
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

    /// Cuts whatever is long, so that a list of items stays small.
    pub fn summarise(&mut self) {
        let whole = self.clone();
        let cut_text = |text: &mut String| *text = excerpt(text, SUMMARY_CHARS);
        if let Some(HeldProposal { represents, terms, messages, .. }) = &mut self.proposal {
            messages.iter_mut().for_each(cut_text);
            if let Some(represents) = represents {
                cut(represents, SUMMARY_DEPTH);
            }
            cut_fields(&mut terms.0, SUMMARY_DEPTH);
        }
        if let Some(HeldRequest { words, arguments, .. }) = &mut self.request {
            cut_text(words);
            cut_fields(arguments, SUMMARY_DEPTH);
        }
        if let Some(Content { text, result }) = &mut self.draft {
            cut_text(text);
            if let Some(result) = result {
                cut(result, SUMMARY_DEPTH);
            }
        }
        self.write.iter_mut().for_each(|write| cut_fields(&mut write.arguments, SUMMARY_DEPTH));
        let recommendation = &mut self.question.recommendation;
        recommendation.why = excerpt(&recommendation.why, 2 * SUMMARY_CHARS);
        recommendation.terms.iter_mut().for_each(|terms| cut_fields(terms, SUMMARY_DEPTH));
        self.is_cut = *self != whole;
    }

    /// Whether the inbox should show the item now: it is neither deferred nor a confirmation that has expired.
    pub fn is_due(&self, now: Timestamp) -> bool {
        let has_expired = self.question.kind == ItemKind::Confirmation
            && self.write.as_ref().is_some_and(|write| write.expires_at <= now);
        !has_expired && self.question.deferred_until.is_none_or(|until| until <= now)
    }
}

impl Session {
    /// Hides the inbox item until `wanted`, or until a little before its write would lapse if that is sooner.
    pub fn put_off(&mut self, wanted: Timestamp, now: Timestamp) {
        let lapses = self.request().and_then(|request| request.state.write()).map(|write| write.expires_at);
        let latest =
            lapses.filter(|at| *at > now).map(|at| after(at, -TIME_TO_CONFIRM.min(at.duration_since(now) / 2)));
        self.question
            .iter_mut()
            .for_each(|question| question.deferred_until = Some(wanted.min(latest.unwrap_or(wanted))));
    }
}

fn cut(value: &mut Value, depth: usize) {
    match value {
        Value::String(text) => *text = excerpt(text, SUMMARY_CHARS),
        Value::Array(_) | Value::Object(_) if depth == 0 => *value = "…".into(),
        Value::Array(items) => {
            items.truncate(SUMMARY_MEMBERS);
            for item in items {
                cut(item, depth - 1);
            }
        }
        Value::Object(fields) => cut_fields(fields, depth),
        _ => {}
    }
}

fn cut_fields<F>(fields: &mut F, depth: usize)
where
    F: Default + IntoIterator<Item = (String, Value)> + FromIterator<(String, Value)>,
{
    let shortened = std::mem::take(fields).into_iter().take(SUMMARY_MEMBERS).map(|(name, mut value)| {
        cut(&mut value, depth - 1);
        (excerpt(&name, SUMMARY_CHARS), value)
    });
    *fields = shortened.collect();
}
