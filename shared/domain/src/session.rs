//! A session: one exchange with one contact. Its history is its chain in the ledger.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::dates::days_after;
use crate::digest::Digest;
use crate::ids::{ContactId, InboxId, Random, SessionId};
use crate::inbox::Answer;
use crate::ledger::{Actor, Chain, Draft, Entry, Event, Head};
use crate::represent::{Negotiation, Reply};

/// How long a finished session can be read, and a request replayed.
pub const RETENTION_DAYS: u16 = 90;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: SessionId,
    pub contact: ContactId,
    pub context_id: String,
    pub opened_at: Timestamp,
    pub updated_at: Timestamp,
    pub head: Head,
    /// The question that the owner has yet to answer.
    pub inbox_item: Option<InboxId>,
    pub negotiation: Negotiation,
}

impl Session {
    pub fn open(
        id: SessionId,
        contact: ContactId,
        context_id: Option<&str>,
        negotiation: Negotiation,
        now: Timestamp,
    ) -> Self {
        Self {
            context_id: context_id.unwrap_or(id.as_str()).to_owned(),
            id,
            contact,
            opened_at: now,
            updated_at: now,
            head: Head::default(),
            inbox_item: None,
            negotiation,
        }
    }

    /// Makes the ledger entry for the step that brought the session to its present state.
    pub fn record(&mut self, actor: Actor, cause: Cause, now: Timestamp, salt: Random) -> Entry {
        let event = match cause {
            Cause::Request(_) | Cause::Message(_) => Event::Turn,
            Cause::Answer(_) => Event::OwnerAnswered,
            Cause::ExpiredAt(_) => Event::SessionExpired,
        };
        let payload = json!(Step { cause, reply: self.reply() });
        let draft = Draft { chain: Chain::session(&self.id), agent: Some(self.contact.agent()), actor, event, payload };
        self.updated_at = now;
        self.head.append(draft, now, salt)
    }

    pub fn kept_until(&self) -> Option<Timestamp> {
        self.negotiation.standing.has_ended().then(|| days_after(self.updated_at, RETENTION_DAYS))
    }

    pub fn reply(&self) -> Reply {
        Reply::new(&self.id, &self.negotiation)
    }
}

/// The payload of a session's ledger entry.
// INVARIANT: a task's history is rendered from these, so they hold nothing of the bar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub cause: Cause,
    /// Without the receipt, which covers this entry and so cannot be in it.
    pub reply: Reply,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// A body sent to the represent door.
    Request(Value),
    Message(a2a::Message),
    Answer(Answer),
    ExpiredAt(Timestamp),
}

/// Points from a request id to the step that answered it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    pub body: Digest,
    pub session: SessionId,
    pub seq: u64,
}
