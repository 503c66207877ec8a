//! The request and answer bodies with which an owner reads sessions, answers inbox items and tries an agent out.

use a2a::TaskState;
use jiff::Timestamp;
use postern_domain::a2a::schemas;
use postern_domain::access::Tier;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, ContactId, InboxId, SessionId};
use postern_domain::flow::RunView;
use postern_domain::inbox::{ItemKind, Question, Recommendation};
use postern_domain::object_schemas;
use postern_domain::represent::{Draft, Outcome, Reason, Terms};
use postern_domain::request::{Attribution, Content, Relayed, RequestReply, WaitingFor, Write};
use postern_domain::router::Decision;
use postern_domain::session::{InboxItem, Session, SessionKind, SessionReply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Shaped;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionSummary {
    pub session_id: SessionId,
    pub contact: ContactId,
    pub contact_name: Option<String>,
    /// Whether the contact chose its own name, which then proves nothing.
    pub is_self_named: bool,
    pub kind: SessionKind,
    pub title: String,
    /// A few of the terms or arguments, cut short.
    pub details: Map<String, Value>,
    /// How a proposal stands.
    pub outcome: Option<Outcome>,
    pub attribution: Attribution,
    #[schemars(with = "schemas::TaskState")]
    pub state: TaskState,
    pub waiting_for: Option<WaitingFor>,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionView {
    pub session_id: SessionId,
    pub agent: AgentId,
    pub contact: ContactId,
    pub contact_name: String,
    /// Whether the contact chose its own name, which then proves nothing.
    pub is_self_named: bool,
    /// The latest reply to the caller.
    #[serde(rename = "told")]
    pub reply: SessionReply,
    pub item: Option<InboxItem>,
    pub run: Option<RunView>,
    /// Which rule refused, or what an upstream gave as its reason. The caller is not shown these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A counter that the owner is about to send.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftCounter {
    /// The terms to change, as in an answer.
    pub terms: Map<String, Value>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CounterPreview {
    /// Every term of the deal, as it would be signed if the caller took the counter.
    pub terms: Terms,
}

/// The state of a session after the owner has answered its inbox item.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answered {
    #[serde(flatten)]
    #[schemars(with = "EitherReply")]
    pub reply: Map<String, Value>,
    pub session_id: SessionId,
    /// The session's inbox item, if it still has one or now has a new one.
    pub item: Option<ItemLeft>,
    /// Which rule refused, or what an upstream gave as its reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemLeft {
    pub id: InboxId,
    pub kind: ItemKind,
    pub deferred_until: Option<Timestamp>,
}

impl From<Session> for Answered {
    fn from(session: Session) -> Self {
        let mut reply = json!(session.reply()).as_object().cloned().unwrap_or_default();
        // A proposal's reply has its own `sessionId`, which would appear twice once `reply` is flattened.
        reply.remove("sessionId");
        let item =
            session.question.map(|Question { id, kind, deferred_until, .. }| ItemLeft { id, kind, deferred_until });
        Self { reply, session_id: session.id, item, notes: session.notes }
    }
}

/// A session's ledger entries, checked against each other and against the session's record of its last entry.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub entries: Vec<TimelineEntry>,
    pub verified: bool,
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineEntry {
    pub seq: u64,
    pub at: Timestamp,
    pub actor: Shaped<EntryActor>,
    pub event: Shaped<String>,
    pub hash: Digest,
    /// The entry's payload, or null if it is too large to show.
    pub payload: Option<Shaped<StepPayload>>,
}

object_schemas! {
    /// A reply to a request or to a proposal. A request's reply has a `state`, and a proposal's has an `outcome`.
    EitherReply {
        ; "state": schemas::TaskState, "text": String, "attribution": Attribution, "waitingFor": WaitingFor,
        "decision": Decision, "write": Write, "result": Value, "relayed": Relayed,
        "success": bool, "outcome": Outcome, "reason": Reason, "turn": u8, "turnsLeft": u8, "counter": Terms,
        "missing": Vec<String>, "template": Value, "terms": Terms, "receipt": String, "readBack": Draft,
        "nextStep": String
    }
    EntryActor { "type": String; "id": String }
    /// The payload of one step of a session. One field says what caused the step; only the commonest are listed here.
    StepPayload { ; "message": schemas::Message, "request": Value, "answer": Map<String, Value>, "reply": EitherReply }
}

/// Words or a proposal to try on an agent, as if a contact of the given tier had sent them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// Tries as a new contact of this tier. Give this or `contact`.
    pub tier: Option<Tier>,
    /// Tries as this contact, with its attributes and rules.
    pub contact: Option<ContactId>,
    pub words: Option<String>,
    pub proposal: Option<Value>,
}

/// What the agent would do with the words or the proposal that were tried. Nothing has been stored.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrialResult {
    pub trace: Vec<TrialStage>,
    pub reply: RequestReply,
    pub decision: Option<Decision>,
    pub recommendation: Option<Recommendation>,
    pub draft: Option<Content>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrialStage {
    pub step: String,
    pub detail: String,
    /// Whether this stage settled the outcome.
    pub decided: bool,
}
