//! One step of a session, as its ledger entry holds it.

use a2a::TaskState;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Session, proposal_task};
use crate::a2a::artifacts::Piece;
use crate::base::audit::Event;
use crate::base::digest::Digest;
use crate::base::ids::SessionId;
use crate::base::versions::{self, Unreadable};
use crate::inbox::Answer;
use crate::represent::Reply;
use crate::request::{Request, RequestReply, State};

/// What the caller is told.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "the larger is the more common")]
pub enum SessionReply {
    Proposal(Reply),
    Request(RequestReply),
}

/// The payload of a session's ledger entry.
// INVARIANT: tasks, streams and pushes are rendered from these, so they hold no bar, draft or recommendation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub cause: Cause,
    /// None if the caller has nothing new to be told. It has no receipt, which covers this entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<SessionReply>,
    /// From the backend.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Piece>,
    /// The origins of the task's webhooks, if this step changed them. The rest of a URL may be a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhooks: Option<Vec<String>>,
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
    /// The caller canceled the task in this state.
    Canceled(TaskState),
    /// The caller set or deleted the push config with this id.
    PushConfig(String),
    /// The worker has handled the message that was deferred in this step.
    Deferred(u64),
    /// The worker has moved a flow on, at the step with this id or at its end.
    FlowStep(Option<String>),
    /// The message with this id is about to go to the backend.
    Relaying(String),
    /// It did not arrive, so it may be sent again.
    NotRelayed(String),
    /// The backend answered or failed to, on the task that it knows by this id.
    Backend(Option<String>),
    BackendCanceled(String),
    /// Stands for a cause that a later version recorded. It is only ever read.
    Unknown(()),
}

impl Step {
    /// Reads an entry's payload. What the caller was told is still there if a later version recorded a new cause.
    pub fn read(mut payload: Value) -> Result<Self, Unreadable> {
        if let Ok(step) = Self::deserialize(&payload) {
            return Ok(step);
        }
        let fields = payload.as_object_mut().ok_or(Unreadable::Unknown)?;
        let answer = fields.remove("answer").and_then(|answer| versions::read_known(answer).ok());
        fields.retain(|name, _| ["reply", "artifacts", "webhooks"].contains(&name.as_str()));
        fields.insert("unknown".to_owned(), Value::Null);
        let step = Self::deserialize(payload).map_err(|_| Unreadable::Unknown)?;
        Ok(Self { cause: answer.map_or(step.cause, Cause::Answer), ..step })
    }
}

impl Cause {
    pub fn event(&self) -> Event {
        match self {
            Self::Request(_) | Self::Message(_) => Event::Turn,
            Self::Answer(_) => Event::OwnerAnswered,
            Self::Confirmation(_) => Event::WriteConfirmed,
            Self::WriteOf(_) => Event::WriteEnded,
            Self::ExpiredAt(_) => Event::SessionExpired,
            Self::Canceled(_) => Event::SessionCanceled,
            Self::PushConfig(_) => Event::PushConfigChanged,
            Self::Deferred(_) => Event::DeferredHandled,
            Self::FlowStep(_) => Event::FlowStep,
            Self::Relaying(_) => Event::Relayed,
            Self::NotRelayed(_) | Self::Backend(_) | Self::Unknown(()) => Event::BackendAnswered,
            Self::BackendCanceled(_) => Event::BackendCanceled,
        }
    }
}

/// A step, with its place in the session's chain.
#[derive(Debug, Clone)]
pub struct Recorded {
    pub seq: u64,
    pub at: Timestamp,
    pub step: Step,
}

impl Recorded {
    /// With the receipt, if this step is the acceptance that `session` holds one for.
    pub fn with_receipt_from(mut self, session: &Session) -> Self {
        if self.seq == session.replied_in && session.is_accepted() {
            self.step.reply = Some(session.reply());
        }
        self
    }

    pub fn status(&self) -> Option<Status> {
        let is_owners_counter = matches!(self.step.cause, Cause::Answer(Answer::Counter { .. }));
        Some(Status { seq: self.seq, at: self.at, reply: self.step.reply.clone()?, is_owners_counter })
    }
}

/// How a session stood for its caller, and since which step.
#[derive(Debug, Clone)]
pub struct Status {
    pub seq: u64,
    pub at: Timestamp,
    pub reply: SessionReply,
    pub(super) is_owners_counter: bool,
}

impl Status {
    /// Either kind of reply, in a task's terms.
    pub fn as_task(&self) -> RequestReply {
        match &self.reply {
            SessionReply::Proposal(reply) => proposal_task::as_task(reply, self.is_owners_counter),
            SessionReply::Request(reply) => reply.clone(),
        }
    }

    pub fn state(&self) -> TaskState {
        match &self.reply {
            SessionReply::Proposal(reply) => proposal_task::state(reply).0,
            SessionReply::Request(reply) => reply.state.clone(),
        }
    }

    /// The moment before a turn was decided, with which a stream opens.
    pub fn submitted(&self) -> Self {
        let request = Request { state: State::Submitted { expires_at: self.at }, ..Request::default() };
        Self { reply: SessionReply::Request(request.reply()), ..*self }
    }
}

/// Points from a request id to the step that answered it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replay {
    pub body: Digest,
    pub session: SessionId,
    pub seq: u64,
}
