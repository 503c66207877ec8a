//! A session: one exchange with one contact. Its history is its chain in the ledger.

mod gist;
mod inbox_item;
mod proposal_task;
mod push_configs;
mod rebuild;
mod step;
pub mod task;

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::tz::Offset;
use postern_ledger::{Entry, Head};
use serde_json::json;

use crate::a2a::artifacts::Piece;
use crate::access::{Mode, Tier};
use crate::base::audit::{Actor, Draft, Event};
use crate::base::chains;
use crate::base::dates::days_after;
use crate::base::ids::{ContactId, InboxId, KeyId, Random, SessionId};
use crate::base::invalid::Invalid;
use crate::inbox::{ItemKind, Question, Recommendation};
use crate::represent::{Negotiation, Reason, Reply, Standing};
use crate::request::{self, Effect, Facts, Refusal, Request, WaitingFor};

pub use gist::SessionKind;
pub use inbox_item::{HeldProposal, HeldRequest, InboxItem};
pub use push_configs::{MAX_PUSH_CONFIGS, PushConfig};
pub use step::{Cause, Recorded, Replay, SessionReply, Status, Step};

/// The size at which a session stops growing, so that one function call can always read all of it.
pub const MAX_SESSION_BYTES: usize = 16 * 1024 * 1024;

#[derive(Debug, Clone, PartialEq)]
pub struct Session {
    pub id: SessionId,
    pub contact: ContactId,
    pub context_id: String,
    pub opened_at: Timestamp,
    /// The number of the last step that told the caller something. `replied_at` is that step's time.
    pub replied_in: u64,
    pub replied_at: Timestamp,
    pub head: Head,
    /// The total size of the session's recorded steps.
    pub bytes: usize,
    /// How many messages the caller has sent.
    pub turns: u32,
    /// The keys that a request's messages came with. A session from 0.1.0 has none.
    pub keys: BTreeSet<KeyId>,
    /// The start of a digest of the first message's id, if the caller gave it one and the agent has rules.
    pub request_id: Option<String>,
    /// Why a rule refused or an upstream failed. It is for the owner alone, and so is in no step.
    pub notes: Vec<String>,
    /// How many days the session can still be read after it has ended.
    pub retention_days: u16,
    /// The inbox question that the owner has yet to answer, if any.
    pub question: Option<Question>,
    pub push_configs: Vec<PushConfig>,
    pub subject: Subject,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Subject {
    Proposal(Box<Negotiation>),
    Request(Box<Request>),
}

impl From<Negotiation> for Subject {
    fn from(negotiation: Negotiation) -> Self {
        Self::Proposal(Box::new(negotiation))
    }
}

impl From<Request> for Subject {
    fn from(request: Request) -> Self {
        Self::Request(Box::new(request))
    }
}

impl Session {
    /// Starts a session. Its context id is its own id, until another is set.
    pub fn open(id: SessionId, contact: ContactId, subject: Subject, retention_days: u16, now: Timestamp) -> Self {
        Self {
            context_id: id.to_string(),
            id,
            contact,
            opened_at: now,
            replied_in: 0,
            replied_at: now,
            head: Head::default(),
            bytes: 0,
            turns: 0,
            keys: BTreeSet::new(),
            request_id: None,
            notes: Vec::new(),
            retention_days,
            question: None,
            push_configs: Vec::new(),
            subject,
        }
    }

    pub fn request(&self) -> Option<&Request> {
        match &self.subject {
            Subject::Request(request) => Some(request),
            Subject::Proposal(_) => None,
        }
    }

    /// Puts a question in the owner's inbox. Its id comes from the step that is about to be recorded.
    pub fn ask_owner(&mut self, kind: ItemKind, recommendation: Recommendation, now: Timestamp) {
        let id = InboxId::new(&self.id, self.head.seq + 1);
        self.question = Some(Question { id, kind, created_at: now, deferred_until: None, recommendation, knock: None });
    }

    /// The step that brought the session from `before` to its present state.
    pub fn step(&self, before: Option<&Self>, cause: Cause, artifacts: Vec<Piece>) -> Step {
        let is_turn = cause.event() == Event::Turn;
        let reply = Some(self.reply()).filter(|reply| is_turn || before.is_none_or(|before| before.reply() != *reply));
        let has_new_configs = before.map_or(&[][..], |before| &before.push_configs) != self.push_configs;
        let webhooks = has_new_configs.then(|| self.push_configs.iter().map(PushConfig::origin).collect());
        Step { cause, reply, artifacts, webhooks }
    }

    /// Makes the ledger entry for `step`.
    pub fn record(&mut self, actor: Actor, step: &Step, now: Timestamp, salt: Random) -> Entry {
        let (payload, event) = (json!(step), step.cause.event());
        self.bytes += crate::base::json::write(&payload).len();
        self.turns += u32::from(event == Event::Turn);
        let draft =
            Draft { chain: chains::session(&self.id), agent: Some(self.contact.agent()), actor, event, payload };
        let entry = self.head.append(draft, now, salt);
        if step.reply.is_some() {
            (self.replied_in, self.replied_at) = (self.head.seq, now);
        }
        entry
    }

    pub fn has_ended(&self) -> bool {
        match &self.subject {
            Subject::Proposal(negotiation) => negotiation.standing.has_ended(),
            Subject::Request(request) => request.state.has_ended(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_SESSION_BYTES
    }

    pub fn is_accepted(&self) -> bool {
        matches!(&self.subject, Subject::Proposal(said) if matches!(said.standing, Standing::Accepted(_)))
    }

    pub fn waits_for_caller(&self) -> bool {
        match &self.subject {
            Subject::Proposal(negotiation) => negotiation.standing.waits_for_caller(),
            Subject::Request(request) => request.state.waits_for() == Some(WaitingFor::Caller),
        }
    }

    /// When an ended session can no longer be read. A deal for a later date is kept from that date on.
    pub fn kept_until(&self) -> Option<Timestamp> {
        let booked = match &self.subject {
            Subject::Proposal(said) if self.is_accepted() => said.date(),
            _ => None,
        };
        let booked = booked.map(|date| Offset::UTC.to_timestamp(date.at(23, 59, 59, 0)).unwrap_or(Timestamp::MAX));
        let from = self.replied_at.max(booked.unwrap_or(self.replied_at));
        (self.has_ended() && self.question.is_none()).then(|| days_after(from, self.retention_days))
    }

    /// Whether the session may still be read. This must be checked because DynamoDB deletes expired items days late.
    pub fn is_kept(&self, now: Timestamp) -> bool {
        self.kept_until().is_none_or(|until| now < until)
    }

    /// When the session ends by itself, if nothing happens first.
    pub fn deadline(&self) -> Option<Timestamp> {
        match &self.subject {
            Subject::Proposal(negotiation) => negotiation.expires_at,
            Subject::Request(request) => request.state.deadline(),
        }
    }

    /// The facts for an event that does not depend on the contact's tier. They use a tier and mode that grant nothing.
    pub fn facts(&self, now: Timestamp) -> Facts {
        Facts { now, tier: Tier::Unknown, mode: Mode::Ask, is_full: self.is_full() }
    }

    /// Applies `event` to the session's request, and performs the effects on its inbox item. Returns the other effects.
    pub fn apply(&mut self, event: request::Event<'_>, facts: &Facts) -> Result<Vec<Effect>, Refusal> {
        let request = self.request().ok_or(Refusal::Conflict("this session is a proposal, and not a request"))?;
        let (request, effects) = request.apply(event, facts)?;
        self.subject = request.into();
        let mut others = Vec::new();
        for effect in effects {
            match (effect, &mut self.question) {
                (Effect::AskOwner(kind, recommendation), _) => self.ask_owner(kind, recommendation, facts.now),
                (Effect::Recommend(recommendation), Some(question)) => question.recommendation = recommendation,
                (Effect::HideItem(until), Some(question)) => question.deferred_until = until,
                (Effect::CloseItem | Effect::Recommend(_) | Effect::HideItem(_), _) => self.question = None,
                (other, _) => others.push(other),
            }
        }
        Ok(others)
    }

    /// Ends a session that is past its deadline.
    pub fn expire(&mut self, now: Timestamp) -> Result<(), Refusal> {
        self.close(Reason::Expired, request::Event::Expired, now)
    }

    pub fn cancel(&mut self, now: Timestamp) -> Result<(), Refusal> {
        if self.has_ended() {
            return Err(Refusal::Conflict("this task has ended"));
        }
        self.close(Reason::Withdrawn, request::Event::Canceled, now)
    }

    /// A proposal ends with `reason`, and a request with `event`.
    fn close(&mut self, reason: Reason, event: request::Event<'_>, now: Timestamp) -> Result<(), Refusal> {
        let Subject::Proposal(negotiation) = &mut self.subject else {
            return self.apply(event, &self.facts(now)).map(drop);
        };
        negotiation.close(reason);
        self.question = None;
        Ok(())
    }

    pub fn push_config(&self, id: &str) -> Option<&PushConfig> {
        self.push_configs.iter().find(|push_config| push_config.id == id)
    }

    /// Adds `push_config`, replacing any that has the same id.
    pub fn set_push_config(&mut self, push_config: PushConfig) -> Result<(), Invalid> {
        self.push_configs.retain(|other| other.id != push_config.id);
        if self.push_configs.len() >= MAX_PUSH_CONFIGS {
            return Err(Invalid::new("", format!("this task has {MAX_PUSH_CONFIGS} push configs"), "delete one first"));
        }
        self.push_configs.push(push_config);
        Ok(())
    }

    pub fn reply(&self) -> SessionReply {
        match &self.subject {
            Subject::Proposal(negotiation) => SessionReply::Proposal(Reply::new(&self.id, negotiation)),
            Subject::Request(request) => SessionReply::Request(request.reply()),
        }
    }

    pub fn status(&self) -> Status {
        let is_owners_counter = matches!(&self.subject, Subject::Proposal(said) if said.is_countered_by_owner());
        Status { seq: self.replied_in, at: self.replied_at, reply: self.reply(), is_owners_counter }
    }
}
