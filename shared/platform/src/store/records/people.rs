//! The stored shapes of a signed-in person's auctions, delegations and debates.

use std::collections::BTreeMap;

use a2a::Part;
use jiff::Timestamp;
use postern_domain::access::UserId;
use postern_domain::auction::{Auction, Clearing, Tender};
use postern_domain::base::dates::days_after;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::debate::{Debate, Decision, Participant, Turn};
use postern_domain::peer_tasks::{Execution, Outcome, PeerTask, RETENTION_DAYS};
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_with::As;

use crate::store::index::{Attributes, Own};
use crate::store::record::{Record, shapes};

impl Record for PeerTask {
    const NAME: &'static str = "peer task";
    type Shape = StoredPeerTask;

    fn expires(&self) -> Option<Timestamp> {
        Some(days_after(self.updated_at, RETENTION_DAYS))
    }

    fn due(&self) -> Option<Timestamp> {
        self.overdue_at()
    }

    fn indexed(&self) -> Attributes {
        match &self.auction {
            Some(auction) => Own::Auctions.listing(self.user, auction.opened_at(), &self.id),
            None => Own::Delegations.listing(self.user, self.updated_at, &self.id),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PeerTask", rename_all = "camelCase")]
pub struct StoredPeerTask {
    id: SessionId,
    user: UserId,
    updated_at: Timestamp,
    head: Head,
    #[serde(with = "As::<Option<StoredAuction>>")]
    auction: Option<Auction>,
    #[serde(with = "As::<Option<StoredExecution>>")]
    execution: Option<Execution>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Auction", rename_all = "camelCase")]
pub struct StoredAuction {
    tender: Tender,
    closes_at: Timestamp,
    sealed: BTreeMap<String, Digest>,
    rejections: BTreeMap<String, String>,
    clearing: Option<Clearing>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Execution", rename_all = "camelCase")]
pub struct StoredExecution {
    peer: String,
    unsent: Option<Vec<Part>>,
    task: Option<String>,
    outcome: Outcome,
}

impl Record for Debate {
    const NAME: &'static str = "debate";
    type Shape = StoredDebate;

    fn indexed(&self) -> Attributes {
        Own::Debates.listing(self.user, self.updated_at, &self.chain)
    }

    fn expires(&self) -> Option<Timestamp> {
        Some(days_after(self.updated_at, RETENTION_DAYS))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Debate", rename_all = "camelCase")]
pub struct StoredDebate {
    chain: SessionId,
    session_id: Option<String>,
    user: UserId,
    topic: String,
    turn_limit: usize,
    participants: Vec<Participant>,
    transcript: Vec<Turn>,
    updated_at: Timestamp,
    head: Head,
}

impl Record for Decision {
    const NAME: &'static str = "decision";
    type Shape = StoredDecision;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Decision", rename_all = "camelCase")]
pub struct StoredDecision {
    decision: String,
    reason: Option<String>,
    after_turn: usize,
    timestamp: Timestamp,
}

shapes!(StoredPeerTask => PeerTask, StoredAuction => Auction, StoredExecution => Execution, StoredDebate => Debate, StoredDecision => Decision);
