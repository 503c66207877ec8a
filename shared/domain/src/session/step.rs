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

/// What the caller is told: the reply to a proposal, or the reply to a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "the larger is the more common")]
pub enum SessionReply {
    Proposal(Reply),
    Request(RequestReply),
}

/// The payload of a session's ledger entry.
// INVARIANT: callers see tasks, streams and pushes built from steps, so a step holds no bar, draft or recommendation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub cause: Cause,
    /// What the caller is told, or `None` if nothing is new. It never holds the receipt, which signs this entry's hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<SessionReply>,
    /// The pieces of the backend's artifacts that this step releases to the caller.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Piece>,
    /// The origins of the task's webhooks, if this step changed them. The rest of a URL is left out: it may be secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhooks: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// The caller sent this JSON body as a turn of a proposal.
    Request(Value),
    Message(a2a::Message),
    Answer(Answer),
    /// A person confirmed the write with this digest.
    Confirmation(Digest),
    /// These rules, by their place from 1 in this revision of the config, let the write with this digest run.
    StandingApproval {
        confirmation: Digest,
        rules: Vec<usize>,
        revision: u64,
    },
    /// The write with this digest was checked again, and did not run.
    Rechecked(Digest),
    /// The call for the write with this digest has returned.
    WriteOf(Digest),
    ExpiredAt(Timestamp),
    /// The caller canceled the task in this state.
    Canceled(TaskState),
    /// The caller set or deleted the push config with this id.
    PushConfig(String),
    /// The worker has handled the deferred message that was recorded in the step with this number.
    Deferred(u64),
    /// The worker has advanced a flow at the flow step with this id, or at the flow's end if `None`.
    FlowStep(Option<String>),
    /// The message with this id is about to go to the backend.
    Relaying(String),
    /// The message with this id did not reach the backend, so it may be sent again.
    NotRelayed(String),
    /// The backend answered, or failed to answer. This holds the backend's own id for the task, if known.
    Backend(Option<String>),
    BackendCanceled(String),
    /// A cause that a later version of Postern recorded, and that this one does not know. It is never written.
    Unknown(()),
}

impl Step {
    /// Reads an entry's payload. If a later version recorded an unknown cause, the reply and artifacts are still read.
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
            Self::Confirmation(_) | Self::StandingApproval { .. } => Event::WriteConfirmed,
            Self::WriteOf(_) => Event::WriteEnded,
            Self::ExpiredAt(_) => Event::SessionExpired,
            Self::Canceled(_) => Event::SessionCanceled,
            Self::PushConfig(_) => Event::PushConfigChanged,
            Self::Deferred(_) | Self::Rechecked(_) => Event::DeferredHandled,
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
    /// Puts the receipt into the reply if this step is the session's acceptance. The ledger entry does not hold it.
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

/// A session's status as its caller sees it, with the number and time of the step that set it.
#[derive(Debug, Clone)]
pub struct Status {
    pub seq: u64,
    pub at: Timestamp,
    pub reply: SessionReply,
    pub(super) is_owners_counter: bool,
}

impl Status {
    /// The reply in the form of an A2A task, whether the session is a proposal or a request.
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

    /// A `Submitted` status for the same step. A stream opens with this, to show the task before the turn was decided.
    pub fn submitted(&self) -> Self {
        let request = Request { state: State::Submitted { expires_at: self.at }, ..Request::default() };
        Self { reply: SessionReply::Request(request.reply()), ..*self }
    }
}

/// Links a request id to the step that answered it, so that a request that is sent again gets its first answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replay {
    pub body: Digest,
    pub session: SessionId,
    pub seq: u64,
}
