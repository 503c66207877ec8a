//! The stored shapes of an agent's record, its calendar, and the deployment's peers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use postern_domain::agent::AgentRecord;
use postern_domain::agent::feed::Feed;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, SessionId};
use postern_domain::base::versions::{Needs, Upgrade};
use postern_domain::peer_tasks::{Peers, PeersRecord};
use postern_domain::represent::{Hold, Holder, Kind};
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_with::As;

use crate::store::record::{Record, shapes};

/// A restriction belongs in the compiled config, and never here: `apply` must be able to read this to replace that.
impl Record for AgentRecord {
    const NAME: &'static str = "agent";
    type Shape = StoredAgentRecord;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AgentRecord", rename_all = "camelCase")]
pub struct StoredAgentRecord {
    id: AgentId,
    name: String,
    enabled: bool,
    config: Vec<Digest>,
    #[serde(rename = "library")]
    catalog: Vec<Digest>,
    revision: u64,
    priced_in: BTreeMap<Kind, u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    edited_since: Option<u64>,
    updated_at: Timestamp,
    head: Head,
}

impl Record for Hold {
    const NAME: &'static str = "date";
    type Shape = StoredHold;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hold", rename_all = "camelCase")]
pub struct StoredHold {
    date: Date,
    #[serde(flatten)]
    #[serde(with = "As::<StoredHolder>")]
    holder: Holder,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Holder", tag = "status", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum StoredHolder {
    Blocked { note: Option<String> },
    Accepted { kind: Kind, place: Option<u16>, session_id: SessionId },
}

impl Record for Feed {
    const NAME: &'static str = "calendar feed";
    type Shape = StoredFeed;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Feed", rename_all = "camelCase")]
pub struct StoredFeed {
    hash: Option<Digest>,
    head: Head,
}

impl Record for PeersRecord {
    const NAME: &'static str = "list of peers";
    const UPGRADES: &'static [Upgrade] = &[|_| {}];
    type Shape = StoredPeersRecord;

    fn needs(&self) -> Needs {
        Needs::of_features([("keys", self.peers.peers.iter().any(|peer| !peer.keys.is_empty()))])
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PeersRecord", rename_all = "camelCase")]
pub struct StoredPeersRecord {
    peers: Peers,
    head: Head,
}

shapes!(StoredAgentRecord => AgentRecord, StoredHold => Hold, StoredHolder => Holder, StoredFeed => Feed, StoredPeersRecord => PeersRecord);
