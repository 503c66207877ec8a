//! A session: one exchange with one contact. Its history is its chain in the ledger.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::dates::days_after;
use crate::digest::Digest;
use crate::ids::{ContactId, InboxId, Random, SessionId};
use crate::inbox::{Answer, ItemKind, Question};
use crate::ledger::{Actor, Chain, Draft, Entry, Event, Head};
use crate::recommendation::Recommendation;
use crate::represent::{Negotiation, Reason, Reply};
use crate::request::{Request, RequestReply};

/// How long a finished session can be read, and a request replayed.
pub const RETENTION_DAYS: u16 = 90;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: SessionId,
    pub contact: ContactId,
    pub context_id: String,
    pub opened_at: Timestamp,
    pub updated_at: Timestamp,
    pub head: Head,
    /// What the owner has yet to answer.
    pub question: Option<Question>,
    pub subject: Subject,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Proposal(Negotiation),
    Request(Request),
}

impl Session {
    pub fn open(id: SessionId, contact: ContactId, context_id: Option<&str>, subject: Subject, now: Timestamp) -> Self {
        let context_id = context_id.unwrap_or(id.as_str()).to_owned();
        Self {
            id,
            contact,
            context_id,
            opened_at: now,
            updated_at: now,
            head: Head::default(),
            question: None,
            subject,
        }
    }

    /// Puts a question to the owner, with the step that is about to be recorded.
    pub fn ask_owner(&mut self, kind: ItemKind, recommendation: Recommendation, now: Timestamp) -> &mut Question {
        let id = InboxId::new(&self.id, self.head.seq + 1);
        self.question.insert(Question { id, kind, created_at: now, deferred_until: None, recommendation, knock: None })
    }

    /// Makes the ledger entry for the step that brought the session to its present state.
    pub fn record(&mut self, actor: Actor, cause: Cause, now: Timestamp, salt: Random) -> Entry {
        let event = match cause {
            Cause::Request(_) | Cause::Message(_) => Event::Turn,
            Cause::Answer(_) => Event::OwnerAnswered,
            Cause::Confirmation(_) => Event::WriteConfirmed,
            Cause::WriteOf(_) => Event::WriteEnded,
            Cause::ExpiredAt(_) => Event::SessionExpired,
        };
        let payload = json!(Step { cause, reply: self.told() });
        let draft = Draft { chain: Chain::session(&self.id), agent: Some(self.contact.agent()), actor, event, payload };
        self.updated_at = now;
        self.head.append(draft, now, salt)
    }

    pub fn has_ended(&self) -> bool {
        match &self.subject {
            Subject::Proposal(negotiation) => negotiation.standing.has_ended(),
            Subject::Request(request) => request.state.has_ended(),
        }
    }

    pub fn kept_until(&self) -> Option<Timestamp> {
        (self.has_ended() && self.question.is_none()).then(|| days_after(self.updated_at, RETENTION_DAYS))
    }

    /// When the session ends by itself, if nothing happens first.
    pub fn deadline(&self) -> Option<Timestamp> {
        match &self.subject {
            Subject::Proposal(negotiation) => negotiation.expires_at,
            Subject::Request(request) => request.state.deadline(),
        }
    }

    pub fn expire(&mut self) {
        match &mut self.subject {
            Subject::Proposal(negotiation) => negotiation.close(Reason::Expired),
            Subject::Request(request) => request.expire(),
        }
        self.question.take_if(|question| question.kind != ItemKind::Review);
    }

    pub fn told(&self) -> Told {
        match &self.subject {
            Subject::Proposal(negotiation) => Told::Proposal(Reply::new(&self.id, negotiation)),
            Subject::Request(request) => Told::Request(request.reply()),
        }
    }
}

/// What the caller is told.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Told {
    Proposal(Reply),
    Request(RequestReply),
}

/// The payload of a session's ledger entry.
// INVARIANT: a task's history is rendered from these, so they hold no bar, draft or recommendation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub cause: Cause,
    /// Without any receipt, which covers this entry and so cannot be in it.
    pub reply: Told,
}

impl Step {
    /// Either kind of reply, in a task's terms.
    pub fn as_task(&self) -> RequestReply {
        match &self.reply {
            Told::Proposal(reply) => reply.as_task(matches!(self.cause, Cause::Answer(Answer::Counter { .. }))),
            Told::Request(reply) => reply.clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// A body sent to the represent door.
    Request(Value),
    Message(a2a::Message),
    Answer(Answer),
    /// A person confirmed the write with this digest.
    Confirmation(Digest),
    /// The call for that write has returned.
    WriteOf(Digest),
    ExpiredAt(Timestamp),
}

/// Points from a request id to the step that answered it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    pub body: Digest,
    pub session: SessionId,
    pub seq: u64,
}
