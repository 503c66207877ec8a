//! The request and answer bodies with which an owner changes an agent's bar and flows.

use std::collections::BTreeMap;

use jiff::Timestamp;
use postern_domain::access::Tier;
use postern_domain::agent::edit::Conflict;
use postern_domain::base::ids::{ContactId, SessionId};
use postern_domain::base::invalid::Invalid;
use postern_domain::flow::{Flow, FlowView, RunView};
use postern_domain::represent::{Bar, Outcome, Terms};
use postern_domain::request::Content;
use postern_domain::tools::Arguments;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The bar, floors and all, but without its calendars.
#[derive(Debug, Serialize, JsonSchema)]
pub struct BarView {
    pub revision: u64,
    pub bar: Bar,
}

/// Only what differs between the two is changed, so another owner's change to another setting stands.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BarEdit {
    /// The bar as you read it.
    #[schemars(with = "Bar")]
    pub was: Value,
    /// The bar as you want it.
    #[schemars(with = "Bar")]
    pub now: Value,
}

/// Only what differs between the two is changed, so another owner's change to another setting stands.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlowEdit {
    /// The flow as you read it, or null to add one.
    #[serde(default)]
    #[schemars(with = "Option<Flow>")]
    pub was: Value,
    /// The flow as you want it, or null to remove it.
    #[schemars(with = "Option<Flow>")]
    pub now: Value,
}

/// An agent's flows, and what their steps can use.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FlowsView {
    pub revision: u64,
    pub flows: Vec<Flow>,
    pub tools: Vec<ToolView>,
    pub peers: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ToolView {
    pub id: String,
    pub purpose: String,
    pub writes: bool,
    pub arguments: Vec<ArgumentView>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArgumentView {
    pub name: String,
    /// Its JSON Schema `type`, if it has one.
    pub r#type: Value,
    pub is_required: bool,
}

/// What would keep an edit from being saved.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct EditCheck {
    pub faults: Vec<EditFault>,
    pub conflicts: Vec<Conflict>,
    /// If there are conflicts, the edit that keeps the other person's changes except in those.
    pub rebased: Option<Rebased>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EditFault {
    /// It starts with `now` if the fault is in the edit, and is otherwise a path in the agent's file.
    pub field: String,
    pub problem: String,
    pub remedy: String,
}

impl From<Invalid> for EditFault {
    fn from(Invalid { field, problem, remedy }: Invalid) -> Self {
        Self { field, problem, remedy }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Rebased {
    pub was: Value,
    pub now: Value,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BarCheck {
    #[serde(flatten)]
    pub check: EditCheck,
    /// The latest proposals, newest first. There are none if there are faults.
    pub proposals: Vec<Rehearsal>,
}

/// A proposal's latest terms, decided as a known contact's first offer, with no date taken and no model asked.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rehearsal {
    pub session_id: SessionId,
    pub contact_name: Option<String>,
    pub kind: String,
    pub details: Map<String, Value>,
    pub at: Timestamp,
    /// Under the bar as it stands.
    pub before: RehearsedReply,
    /// Under the edited bar.
    pub after: RehearsedReply,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RehearsedReply {
    pub outcome: Outcome,
    pub counter: Option<Terms>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FlowCheck {
    #[serde(flatten)]
    pub check: EditCheck,
    /// What is valid, and yet unlikely to be meant.
    pub warnings: Vec<String>,
    /// This and `toml` are null if the flow is removed, or cannot be read.
    pub view: Option<FlowView>,
    pub toml: Option<String>,
}

/// A run of a flow that need not be saved. It makes reads, makes no write, and asks no peer or person.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlowTrial {
    pub edit: FlowEdit,
    /// Runs as a new contact of this tier. Give this or `contact`.
    pub tier: Option<Tier>,
    pub contact: Option<ContactId>,
    #[serde(default)]
    pub input: Arguments,
    /// By step: a person's or a peer's answer in words, or what a write is to have returned.
    #[serde(default)]
    pub answers: BTreeMap<String, Value>,
}

/// It has exactly one of `question`, `reply` and `failure`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FlowTrialResult {
    pub run: RunView,
    /// The writes that a real run would have made.
    pub writes: Vec<UnmadeWrite>,
    /// What the rules did.
    pub notes: Vec<String>,
    /// Send the trial again, with this step's answer in `answers`.
    pub question: Option<TrialQuestion>,
    pub reply: Option<Content>,
    pub failure: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UnmadeWrite {
    pub step: String,
    pub skill: String,
    pub arguments: Arguments,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TrialQuestion {
    pub step: String,
    pub prompt: String,
    pub choices: Vec<String>,
}
