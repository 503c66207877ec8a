//! Peer tasks: work that a signed-in person gives to a peer, by auction or by direct delegation.

mod peers;

use a2a::{Part, StreamResponse, TaskState};
use jiff::{SignedDuration, Timestamp};
use postern_ledger::Head;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::a2a::artifacts::{as_text, is_text_form};
use crate::a2a::schemas;
use crate::access::UserId;
use crate::auction::Auction;
use crate::base::dates::after;
use crate::base::ids::SessionId;
use crate::represent::Reply;

pub use peers::{Peer, Peers, PeersRecord, capabilities, offers};

/// If an auction is still open this long after its bidding window, the function that ran it is taken to have died.
const CLOSING_GRACE: SignedDuration = SignedDuration::from_secs(60);
/// How long a person's auctions, delegations and debates can be read after their last change.
pub const RETENTION_DAYS: u16 = 90;

#[derive(Debug, Clone, PartialEq)]
pub struct PeerTask {
    pub id: SessionId,
    pub user: UserId,
    pub updated_at: Timestamp,
    pub head: Head,
    /// The auction that chooses the peer, or `None` for a direct delegation.
    pub auction: Option<Auction>,
    pub execution: Option<Execution>,
}

/// The part of a peer task in which the chosen peer is sent the work, and answers.
#[derive(Debug, Clone, PartialEq)]
pub struct Execution {
    pub peer: String,
    /// The message still to be sent to the peer. A commit removes it before it is sent, so it is sent at most once.
    pub unsent: Option<Vec<Part>>,
    /// The peer's own id for the task.
    pub task: Option<String>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PeerOutcome")]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Progress,
    /// The peer's answer as text, or why there is none.
    pub text: String,
    #[schemars(with = "Vec<schemas::Part>")]
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

    /// Reads a peer's answer. The content is a completed task's artifacts or, failing that, the task's status message.
    pub fn of(answer: StreamResponse) -> Self {
        let (status, pieces) = match answer {
            StreamResponse::Message(message) => (Progress::Completed, vec![message.parts]),
            StreamResponse::Task(task) => {
                // A peer that is another Postern sets `waitingFor` while it waits for its own people, and may yet
                // finish. Any other request for input is a failure, because nobody here can answer it.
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
                let mut said = task.status.message.map(|message| message.parts).or_else(unexplained);
                if let Some(parts) = said.as_mut().filter(|_| waiting_for == Some("caller"))
                    && Reply::among(parts).is_some()
                {
                    parts
                        .insert(0, Part::text("The peer took this for a proposal. Make one with `postern propose`.\n"));
                }
                let has_result = status == Progress::Completed && !artifacts.is_empty();
                (status, if has_result { artifacts } else { said.into_iter().collect() })
            }
            _ => return Self::failed("The peer answered with neither a task nor a message."),
        };
        let texts: Vec<_> = pieces.iter().map(|parts| as_text(parts)).collect();
        Self {
            status,
            text: texts.join("\n\n"),
            parts: pieces.into_iter().flatten().filter(|part| !is_text_form(part)).collect(),
        }
    }
}

impl PeerTask {
    pub fn new(id: SessionId, user: UserId, now: Timestamp) -> Self {
        Self { id, user, updated_at: now, head: Head::default(), auction: None, execution: None }
    }

    pub fn is_bidding(&self) -> bool {
        self.auction.as_ref().is_some_and(|auction| auction.clearing.is_none())
    }

    /// The time at which an auction that is still open counts as abandoned. `None` if no auction is open.
    pub fn overdue_at(&self) -> Option<Timestamp> {
        self.auction.as_ref().filter(|_| self.is_bidding()).map(|auction| after(auction.closes_at, CLOSING_GRACE))
    }

    pub fn is_executing(&self) -> bool {
        self.execution.as_ref().is_some_and(|execution| execution.outcome.status == Progress::Pending)
    }
}
