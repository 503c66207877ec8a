//! The request and answer bodies for a signed-in person's auctions, delegations and debates.

use std::collections::BTreeMap;

use a2a::Part;
use jiff::Timestamp;
use postern_domain::a2a::schemas;
use postern_domain::auction::{Auction, Clearing, Figure, Priority, Ranked};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::base::text::excerpt;
use postern_domain::debate::{Debate, Decision, Participant, Summary, Turn};
use postern_domain::peer_tasks::{Execution, Outcome, PeerTask, Progress};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
pub struct Delegation {
    pub peer: Option<String>,
    pub capability: Option<String>,
    pub input: Input,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    pub prompt: String,
    /// Any other fields, which are sent to the peer as a data part.
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DelegationAnswer {
    pub success: bool,
    pub task_id: SessionId,
    pub peer: String,
    pub status: Progress,
    pub result: PeerResult,
    pub updated_at: Timestamp,
    /// What the peer was asked. It is given only for `?input=true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedDelegation {
    pub task_id: SessionId,
    pub peer: String,
    pub status: Progress,
    /// The start of what the peer was asked.
    pub prompt: String,
    pub updated_at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedAuction {
    pub task_id: SessionId,
    pub task_title: String,
    pub required_capability: Option<String>,
    pub status: AuctionStatus,
    pub opened_at: Timestamp,
    pub winner: Option<String>,
    pub clearing_price: Option<Figure>,
}

impl From<AuctionView> for ListedAuction {
    fn from(view: AuctionView) -> Self {
        let AuctionView { task_id, task_title, required_capability, status, opened_at, clearing_price, .. } = view;
        let winner = view.winning_bid.map(|bid| bid.agent_name);
        Self { task_id, task_title, required_capability, status, opened_at, winner, clearing_price }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedDebate {
    pub session_id: Option<String>,
    /// The start of the topic.
    pub topic: String,
    pub turn: usize,
    pub turns: usize,
    pub updated_at: Timestamp,
}

impl From<Debate> for ListedDebate {
    fn from(Debate { session_id, topic, transcript, turn_limit: turns, updated_at, .. }: Debate) -> Self {
        Self { session_id, topic: excerpt(&topic, 200), turn: transcript.len(), turns, updated_at }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PeerResult {
    pub text: String,
    #[schemars(with = "Vec<schemas::Part>")]
    pub parts: Vec<Part>,
}

impl DelegationAnswer {
    /// Builds the answer for a delegation. Returns `None` if `task` is an auction, or has no execution.
    pub fn of(task: PeerTask) -> Option<Self> {
        let Execution { peer, outcome: Outcome { status, text, parts }, .. } =
            task.execution.filter(|_| task.auction.is_none())?;
        let result = PeerResult { text, parts };
        Some(Self { success: true, task_id: task.id, peer, status, result, updated_at: task.updated_at, prompt: None })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuctionAnswer {
    pub success: bool,
    pub auction: AuctionView,
}

/// An auction as it stands. Until bidding closes, it shows who has bid and each bid's digest, but not the bids.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuctionView {
    pub task_id: SessionId,
    pub task_title: String,
    pub description: String,
    pub required_capability: Option<String>,
    pub priority: Priority,
    /// What only the winner gets. It is given only for `?input=true`.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub input_data: Value,
    pub max_price: Option<Figure>,
    pub status: AuctionStatus,
    pub opened_at: Timestamp,
    pub closes_at: Timestamp,
    pub sealed_bids: BTreeMap<String, Digest>,
    pub all_bids: Vec<BidView>,
    pub admitted_bids: Vec<BidView>,
    pub winning_bid: Option<BidView>,
    pub clearing_price: Option<Figure>,
    pub rejection_reasons: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_response: Option<Outcome>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AuctionStatus {
    Bidding,
    NoEligibleBids,
    AwardedNotExecuted,
    ExecutionPending,
    ExecutionFailed,
    AwardedAndExecuted,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BidView {
    pub agent_name: String,
    pub price: Figure,
    pub confidence_score: Figure,
    pub estimated_duration_ms: Figure,
    pub proposed_strategy: String,
    pub score: Figure,
    pub envelope_digest: Digest,
}

impl AuctionAnswer {
    /// Builds the answer for an auction. Returns `None` if `task` is a delegation.
    pub fn of(task: &PeerTask) -> Option<Self> {
        let opened_at = task.auction.as_ref()?.opened_at();
        let Auction { tender, closes_at, sealed, rejections, clearing } = task.auction.clone()?;
        let view = |Ranked { envelope, score, .. }: &Ranked| BidView {
            agent_name: envelope.peer.clone(),
            price: envelope.bid.price,
            confidence_score: envelope.bid.confidence,
            estimated_duration_ms: envelope.bid.eta_ms,
            proposed_strategy: envelope.bid.plan.clone().unwrap_or_default(),
            score: *score,
            envelope_digest: envelope.digest(&task.id),
        };
        let bids = || clearing.iter().flat_map(|clearing| &clearing.bids);
        let winner = clearing.as_ref().and_then(Clearing::winner);
        let outcome = task.execution.as_ref().map(|execution| execution.outcome.clone());
        let status = match outcome.as_ref().map(|outcome| outcome.status) {
            Some(Progress::Completed) => AuctionStatus::AwardedAndExecuted,
            Some(Progress::Pending) => AuctionStatus::ExecutionPending,
            Some(Progress::Failed) => AuctionStatus::ExecutionFailed,
            None if winner.is_some() => AuctionStatus::AwardedNotExecuted,
            None if clearing.is_some() => AuctionStatus::NoEligibleBids,
            None => AuctionStatus::Bidding,
        };
        let auction = AuctionView {
            task_id: task.id.clone(),
            task_title: tender.title,
            description: tender.description,
            input_data: tender.input_data,
            max_price: tender.max_price,
            opened_at,
            required_capability: tender.required_capability,
            priority: tender.priority,
            status,
            closes_at,
            sealed_bids: sealed,
            all_bids: bids().map(view).collect(),
            admitted_bids: bids().filter(|ranked| ranked.admitted).map(view).collect(),
            winning_bid: winner.map(view),
            clearing_price: clearing.as_ref().and_then(|clearing| clearing.price),
            rejection_reasons: rejections,
            execution_response: outcome,
        };
        Some(Self { success: true, auction })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NewDebate {
    pub topic: String,
    pub turns: Option<usize>,
    pub participants: Option<Vec<Value>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewDecision {
    pub decision: String,
    #[serde(alias = "rationale")]
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DebateView {
    pub success: bool,
    pub session_id: Option<String>,
    pub topic: String,
    pub participants: Vec<Participant>,
    /// How many turns have been taken so far. `turns` is the limit.
    pub turn: usize,
    pub turns: usize,
    /// The name of the participant who speaks next, or null if the debate is over.
    pub next: Option<String>,
    pub transcript: Vec<Turn>,
    pub summary: Summary,
    pub decision: Option<Decision>,
}

impl DebateView {
    pub fn of(debate: Debate, decision: Option<Decision>) -> Self {
        let (next, summary) = (debate.next_speaker().map(|next| next.name.clone()), debate.summary());
        let Debate { session_id, topic, participants, transcript, turn_limit: turns, .. } = debate;
        Self {
            success: true,
            session_id,
            topic,
            participants,
            turn: transcript.len(),
            turns,
            next,
            transcript,
            summary,
            decision,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnAnswer {
    pub success: bool,
    pub reply: String,
    /// The name of the participant who spoke.
    pub sender: String,
    pub turn: usize,
    pub timestamp: Timestamp,
    /// The debate's id, or null for a single turn that belongs to no stored debate.
    pub session_id: Option<String>,
    pub next: Option<String>,
}

impl TurnAnswer {
    /// Builds the answer from the debate's latest turn. Returns `None` if no turn has been taken.
    pub fn of(mut debate: Debate) -> Option<Self> {
        let next = debate.next_speaker().filter(|_| debate.session_id.is_some()).map(|next| next.name.clone());
        let Turn { turn, speaker: sender, reply, timestamp, .. } = debate.transcript.pop()?;
        Some(Self { success: true, reply, sender, turn, timestamp, session_id: debate.session_id, next })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DecisionAnswer {
    pub success: bool,
    pub session_id: String,
    pub decision: Decision,
}
