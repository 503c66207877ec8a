//! The inputs and outputs of a request's state machine: events, the facts that they depend on, and effects.

use a2a::StreamResponse;
use jiff::Timestamp;
use serde_json::Value;

use super::{Ask, Content, RelayOptions, Request, Write};
use crate::a2a::artifacts::Piece;
use crate::access::{Mode, Tier};
use crate::auction::Bid;
use crate::base::advice::Unsure;
use crate::base::digest::Digest;
use crate::base::invalid::Invalid;
use crate::flow::{Person, Run};
use crate::inbox::{Answer, ItemKind, Recommendation};
use crate::router::Decision;

#[derive(Debug, Clone)]
pub enum Event<'a> {
    /// The caller's first message.
    Opened(Turn<'a>),
    /// A later message on the same task.
    FollowedUp(Turn<'a>),
    /// The worker has picked up a message that was deferred.
    Dequeued,
    /// The answer to [`Effect::Route`].
    Routed(Routing),
    /// The owner has answered the inbox item, other than by confirming or deferring it.
    Answered(&'a Answer),
    /// A person has confirmed the waiting write.
    Confirmed,
    /// The standing approval of the write has been checked again, and counted.
    Approved,
    /// It does not cover the write after all. The text says why, for the owner.
    NotApproved(&'a str),
    /// A rule refuses the waiting write, now that it would run. The text is for the caller.
    Refused(&'a str),
    /// The answer to [`Effect::RunWrite`].
    WriteEnded(WriteOutcome),
    /// A flow's step has been tried. If the step chose a tool, the router's decision comes with it.
    Stepped(StepOutcome, Option<Decision>),
    /// A flow's peer is about to be asked (`true`), or is known not to have got the question (`false`).
    PeerAsked(bool),
    /// A flow's peer is still working, on the task that it knows by this id.
    PeerWorking(Option<&'a str>),
    /// The message with this id is about to go to the backend.
    Relaying(&'a str),
    /// That message is known not to have arrived. This is the request as it was before [`Event::Relaying`].
    NotRelayed(&'a Request),
    BackendSaid(&'a StreamResponse),
    /// The backend has refused the message, and so has done nothing. The text is for the caller.
    RelayRefused(&'a str),
    /// A message went to the backend, and nothing shows whether it arrived.
    RelayLost,
    /// A backend that was waiting for authorization has gone on by itself.
    BackendResumed,
    /// The backend has been told to cancel its task.
    BackendCanceled,
    /// The work cannot go on. The text is for the caller.
    GivenUp(&'a str),
    Canceled,
    /// The state's deadline has passed.
    Expired,
}

/// One of the caller's messages.
#[derive(Debug, Clone)]
pub struct Turn<'a> {
    pub ask: &'a Ask,
    /// Set if the agent has a backend: the number of the session step that records this message, and the options to
    /// relay with it.
    pub for_backend: Option<(u64, RelayOptions)>,
    /// The caller will not wait, so routing is left to the worker.
    pub is_deferred: bool,
}

/// What the router made of a request.
#[derive(Debug, Clone)]
pub struct Routing {
    pub finding: Finding,
    /// The skill and arguments that it understood, if any.
    pub decision: Option<Decision>,
    /// The input that was routed. If it was an auction's award, it has been turned into a call of the bid's tool.
    pub ask: Ask,
}

/// What Postern would do with a request in mode `auto`. In mode `ask`, it becomes a draft or advice for the owner.
#[derive(Debug, Clone)]
pub enum Finding {
    Answer(Content),
    Question(String),
    Write(Write),
    /// A standing approval covers this write.
    Approved(Write),
    /// It would, once the caller says yes to this question. The digest is that of the call which is read back.
    ReadBack(String, Digest),
    /// A rule refuses the call. No mode makes a draft of that.
    Refused(String),
    Failure(String),
    NothingFits(String),
    Unsure(Unsure),
    /// This run of a flow can start.
    Flow(Box<Run>),
    /// The request should be relayed to the backend.
    Backend,
    /// The bid from the agent's rate card, or `None` for no bid. The owner wrote the card, so no mode needs a draft.
    Bid(Option<Bid>),
}

#[derive(Debug, Clone)]
pub enum StepOutcome {
    /// The step finished with this result. `None` means that it was skipped.
    Done(Option<Value>),
    Asks(Person, String),
    /// The flow has reached a write or its final answer. The tier's mode decides what happens to it.
    Found(Finding),
    Failed(String),
    /// The caller has answered a question with "cancel", or the like.
    GivenUp,
}

#[derive(Debug, Clone)]
pub enum WriteOutcome {
    Done(Content),
    /// The API is known not to have made the write.
    Failed(String),
    /// The same, where the caller must not be able to tell that from a rule's refusal.
    Refused(String),
    Unknown,
}

/// What a transition may depend on, beside the request and the event.
#[derive(Debug, Clone, Copy)]
pub struct Facts {
    pub now: Timestamp,
    pub tier: Tier,
    pub mode: Mode,
    /// The session has reached its size limit.
    pub is_full: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// Route the request, and apply [`Event::Routed`] before committing.
    Route,
    /// Commit, then make this write once, and apply [`Event::WriteEnded`].
    RunWrite(Write),
    /// Send these artifacts to the caller with this step.
    Release(Vec<Piece>),
    /// Put a new item in the inbox, in place of any that the session has.
    AskOwner(ItemKind, Recommendation),
    /// Change what the present item recommends.
    Recommend(Recommendation),
    /// Hide the present inbox item until this time, or show it now if the time is `None`.
    HideItem(Option<Timestamp>),
    CloseItem,
}

/// Why an event was not applied. The request is left unchanged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// The event does not fit the request's state. The text says what to do instead.
    Conflict(&'static str),
    Invalid(Invalid),
}

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}
