//! The stored shapes of a request within its session, and of its relay to a backend or its run of a flow.

use std::collections::{BTreeMap, HashMap};

use a2a::TaskState;
use jiff::Timestamp;
use postern_domain::a2a::artifacts::Piece;
use postern_domain::auction::{AuctionMessage, Figure};
use postern_domain::base::digest::Digest;
use postern_domain::flow::{FinishedStep, Flow, Run};
use postern_domain::request::{
    Ask, Attribution, BackendQuestion, Content, Draft, Relay, RelayOptions, Relayed, Request, State, Write,
};
use postern_domain::router::Decision;
use postern_domain::tools::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::As;

use crate::store::record::shapes;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Request", rename_all = "camelCase")]
pub struct StoredRequest {
    words: String,
    #[serde(rename = "unheard")]
    #[serde(with = "As::<StoredAsk>")]
    unrouted: Ask,
    decision: Option<Decision>,
    #[serde(with = "As::<StoredState>")]
    state: State,
    confirmed: Option<Digest>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_approved: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_knocks: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    read_back: Option<Digest>,
    unsent: Vec<u64>,
    #[serde(rename = "wishes")]
    #[serde(with = "As::<StoredRelayOptions>")]
    relay_options: RelayOptions,
    #[serde(with = "As::<Option<StoredRelay>>")]
    relay: Option<Relay>,
    #[serde(with = "As::<Option<StoredRun>>")]
    run: Option<Run>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ask", rename_all = "camelCase")]
pub struct StoredAsk {
    words: String,
    skill: Option<String>,
    arguments: Arguments,
    #[serde(default, rename = "trade", skip_serializing_if = "Option::is_none")]
    #[serde(with = "As::<Option<StoredAuctionMessage>>")]
    auction: Option<AuctionMessage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AuctionMessage", rename_all = "snake_case")]
pub enum StoredAuctionMessage {
    Rfp { capability: Option<String> },
    Award { capability: Option<String>, price: Option<Figure>, input: Arguments },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "State", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum StoredState {
    Held,
    Submitted {
        expires_at: Timestamp,
    },
    Flowing {
        expires_at: Timestamp,
    },
    Relayed {
        status: Relayed,
        by: Attribution,
        expires_at: Option<Timestamp>,
    },
    WithOwner {
        escalated: bool,
        #[serde(with = "As::<Option<StoredDraft>>")]
        draft: Option<Draft>,
    },
    Asked {
        question: String,
        expires_at: Timestamp,
    },
    Unconfirmed(Write),
    Approved(Write),
    Running {
        until: Timestamp,
    },
    Completed(Content, Attribution),
    Rejected(String, Attribution),
    Failed(String, Attribution),
    Expired,
    Canceled,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Draft", rename_all = "snake_case")]
pub enum StoredDraft {
    Reply(Content),
    Write(Write),
    Relayed(Relayed),
    Flow,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RelayOptions", rename_all = "camelCase")]
pub struct StoredRelayOptions {
    output_modes: Option<Vec<String>>,
    extensions: Vec<String>,
    metadata: Option<HashMap<String, Value>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Relay", rename_all = "camelCase")]
pub struct StoredRelay {
    task: Option<String>,
    context: Option<String>,
    is_open: bool,
    message_id: String,
    fingerprints: BTreeMap<String, Option<Digest>>,
    held: Option<Vec<Piece>>,
    #[serde(with = "As::<Option<StoredBackendQuestion>>")]
    asked: Option<BackendQuestion>,
    #[serde(rename = "isUnheard")]
    is_unacknowledged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BackendQuestion", rename_all = "camelCase")]
pub struct StoredBackendQuestion {
    state: TaskState,
    at: Value,
    message: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Run", rename_all = "camelCase")]
pub struct StoredRun {
    flow: Flow,
    input: Arguments,
    #[serde(with = "As::<Vec<StoredFinishedStep>>")]
    done: Vec<FinishedStep>,
    has_asked: bool,
    peer_task: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FinishedStep", rename_all = "camelCase")]
pub struct StoredFinishedStep {
    result: Value,
    is_skipped: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_write: bool,
    at: Timestamp,
}

shapes!(StoredRequest => Request, StoredAsk => Ask, StoredAuctionMessage => AuctionMessage, StoredState => State, StoredDraft => Draft, StoredRelayOptions => RelayOptions, StoredRelay => Relay, StoredBackendQuestion => BackendQuestion, StoredRun => Run, StoredFinishedStep => FinishedStep);
