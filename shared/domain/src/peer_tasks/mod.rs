//! A job that a signed-in person gives to a peer, by auction or by name.

mod peers;

use a2a::{Part, StreamResponse, TaskState};
use jiff::{SignedDuration, Timestamp};
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::a2a::artifacts::as_text;
use crate::access::UserId;
use crate::auction::{Auction, Clearing, Ranked};
use crate::base::dates::after;
use crate::base::ids::SessionId;

pub use peers::{Peer, Peers, PeersRecord, offers};

/// An auction still open this long after its window has lost its function.
const CLOSING_GRACE: SignedDuration = SignedDuration::from_secs(60);
/// How long a person's auctions, delegations and debates can be read after their last change.
pub const RETENTION_DAYS: u16 = 90;

#[derive(Debug, Clone, PartialEq)]
pub struct PeerTask {
    pub id: SessionId,
    pub user: UserId,
    pub updated_at: Timestamp,
    pub head: Head,
    /// None for a delegation.
    pub auction: Option<Auction>,
    pub execution: Option<Execution>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Execution {
    pub peer: String,
    /// What the peer is to be sent. It is taken out in a commit before it is sent, so it is sent at most once.
    pub unsent: Option<Vec<Part>>,
    /// The peer's own id for the task.
    pub task: Option<String>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Progress,
    /// The peer's answer as text, or why there is none.
    pub text: String,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Progress {
    Pending,
    Completed,
    Failed,
}

impl Execution {
    pub fn new(peer: &str, parts: Vec<Part>) -> Self {
        let outcome = Outcome { status: Progress::Pending, text: String::new(), parts: Vec::new() };
        Self { peer: peer.to_owned(), unsent: Some(parts), task: None, outcome }
    }
}

impl Outcome {
    pub fn failed(why: impl Into<String>) -> Self {
        Self { status: Progress::Failed, text: why.into(), parts: Vec::new() }
    }

    /// A task's artifacts or, where it has none, its status message.
    pub fn of(answer: StreamResponse) -> Self {
        let (status, pieces) = match answer {
            StreamResponse::Message(message) => (Progress::Completed, vec![message.parts]),
            StreamResponse::Task(task) => {
                // Another Postern says so when it waits for its own owner. A question for us has nobody to answer it.
                let waiting_for = task.metadata.as_ref().and_then(|metadata| metadata.get("waitingFor")?.as_str());
                let status = match task.status.state {
                    TaskState::Completed => Progress::Completed,
                    TaskState::Unspecified | TaskState::Submitted | TaskState::Working => Progress::Pending,
                    TaskState::InputRequired if matches!(waiting_for, Some("owner" | "confirmation")) => {
                        Progress::Pending
                    }
                    _ => Progress::Failed,
                };
                let artifacts: Vec<_> = task.artifacts.into_iter().flatten().map(|artifact| artifact.parts).collect();
                let unexplained = || {
                    (status == Progress::Failed)
                        .then(|| vec![Part::text(format!("The peer's task is {}.", json!(task.status.state)))])
                };
                let said = task.status.message.map(|message| message.parts).or_else(unexplained);
                let has_result = status == Progress::Completed && !artifacts.is_empty();
                (status, if has_result { artifacts } else { said.into_iter().collect() })
            }
            _ => return Self::failed("The peer answered with neither a task nor a message."),
        };
        let texts: Vec<_> = pieces.iter().map(|parts| as_text(parts)).collect();
        Self { status, text: texts.join("\n\n"), parts: pieces.concat() }
    }
}

impl PeerTask {
    pub fn new(id: SessionId, user: UserId, now: Timestamp) -> Self {
        Self { id, user, updated_at: now, head: Head::default(), auction: None, execution: None }
    }

    pub fn is_bidding(&self) -> bool {
        self.auction.as_ref().is_some_and(|auction| auction.clearing.is_none())
    }

    /// When an auction that is still open must have lost its function.
    pub fn overdue_at(&self) -> Option<Timestamp> {
        self.auction.as_ref().filter(|_| self.is_bidding()).map(|auction| after(auction.closes_at, CLOSING_GRACE))
    }

    pub fn is_executing(&self) -> bool {
        self.execution.as_ref().is_some_and(|execution| execution.outcome.status == Progress::Pending)
    }

    /// What its person is shown. Before the close, that is only who has sealed a bid.
    pub fn as_auction(&self) -> Option<Value> {
        let Auction { tender, closes_at, sealed, rejections, clearing } = self.auction.as_ref()?;
        let shown = |Ranked { envelope, score, .. }: &Ranked| {
            json!({
                "agentName": envelope.peer, "price": envelope.bid.price, "confidenceScore": envelope.bid.confidence,
                "estimatedDurationMs": envelope.bid.eta_ms, "proposedStrategy": envelope.bid.plan.as_deref().unwrap_or_default(),
                "score": score, "envelopeDigest": envelope.digest(&self.id),
            })
        };
        let bids = || clearing.iter().flat_map(|clearing| &clearing.bids);
        let winner = clearing.as_ref().and_then(Clearing::winner);
        let outcome = self.execution.as_ref().map(|execution| &execution.outcome);
        let status = match outcome.map(|outcome| outcome.status) {
            Some(Progress::Completed) => "AWARDED_AND_EXECUTED",
            Some(Progress::Pending) => "EXECUTION_PENDING",
            Some(Progress::Failed) => "EXECUTION_FAILED",
            None if winner.is_some() => "AWARDED_NOT_EXECUTED",
            None if clearing.is_some() => "NO_ELIGIBLE_BIDS",
            None => "BIDDING",
        };
        let mut auction = json!({
            "taskId": self.id, "taskTitle": tender.title, "requiredCapability": tender.required_capability,
            "priority": tender.priority, "status": status, "closesAt": closes_at, "sealedBids": sealed,
            "allBids": bids().map(shown).collect::<Value>(),
            "admittedBids": bids().filter(|ranked| ranked.admitted).map(shown).collect::<Value>(),
            "winningBid": winner.map(shown), "clearingPrice": clearing.as_ref().and_then(|clearing| clearing.price),
            "rejectionReasons": rejections,
        });
        if let Some(outcome) = outcome {
            auction["executionResponse"] = json!(outcome);
        }
        Some(json!({"success": true, "auction": auction}))
    }

    pub fn as_delegation(&self) -> Option<Value> {
        let Execution { peer, outcome, .. } = self.execution.as_ref().filter(|_| self.auction.is_none())?;
        let result = json!({"text": outcome.text, "parts": outcome.parts});
        Some(json!({"success": true, "taskId": self.id, "peer": peer, "status": outcome.status, "result": result}))
    }
}
