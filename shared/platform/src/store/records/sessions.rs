//! The stored shapes of sessions, their inbox items, and the replay records that point to their steps.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_domain::a2a::Version;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, ContactId, InboxId, KeyId, SessionId};
use postern_domain::inbox::{ItemKind, Question, Recommendation};
use postern_domain::represent::Negotiation;
use postern_domain::request::{Content, Request, Write};
use postern_domain::session::{HeldProposal, HeldRequest, InboxItem, PushConfig, Replay, Session, Subject};
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_with::As;

use super::proposals::StoredNegotiation;
use super::requests::StoredRequest;
use crate::store::index::{self, Attributes};
use crate::store::record::{Record, shapes};

impl Record for Session {
    const NAME: &'static str = "session";
    type Shape = StoredSession;

    fn expires(&self) -> Option<Timestamp> {
        self.kept_until()
    }

    fn due(&self) -> Option<Timestamp> {
        self.deadline()
    }

    fn indexed(&self) -> Attributes {
        index::listing(self)
    }

    fn indexed_in_format_one(&self) -> Attributes {
        index::listing_in_format_one(self)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Session", rename_all = "camelCase")]
pub struct StoredSession {
    id: SessionId,
    contact: ContactId,
    context_id: String,
    opened_at: Timestamp,
    #[serde(rename = "toldIn")]
    replied_in: u64,
    #[serde(rename = "toldAt")]
    replied_at: Timestamp,
    head: Head,
    bytes: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    turns: u32,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    keys: BTreeSet<KeyId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    request_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    retention_days: u16,
    #[serde(with = "As::<Option<StoredQuestion>>")]
    question: Option<Question>,
    #[serde(rename = "hooks")]
    #[serde(with = "As::<Vec<StoredPushConfig>>")]
    push_configs: Vec<PushConfig>,
    #[serde(with = "As::<StoredSubject>")]
    subject: Subject,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Subject", rename_all = "snake_case")]
pub enum StoredSubject {
    Proposal(#[serde(with = "As::<Box<StoredNegotiation>>")] Box<Negotiation>),
    Request(#[serde(with = "As::<Box<StoredRequest>>")] Box<Request>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Question", rename_all = "camelCase")]
pub struct StoredQuestion {
    id: InboxId,
    kind: ItemKind,
    created_at: Timestamp,
    deferred_until: Option<Timestamp>,
    recommendation: Recommendation,
    #[serde(skip_serializing_if = "Option::is_none")]
    knock: Option<u16>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PushConfig", rename_all = "camelCase")]
pub struct StoredPushConfig {
    id: String,
    url: String,
    version: Version,
    scheme: Option<String>,
    sealed_credentials: Option<String>,
    sealed_token: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<KeyId>,
}

impl Record for InboxItem {
    const NAME: &'static str = "inbox item";
    type Shape = StoredInboxItem;

    fn indexed(&self) -> Attributes {
        index::in_inbox(self)
    }

    /// Only what the contact sent counts. By finding the cap to the byte, it could otherwise measure the owner's advice,
    /// and so learn which side of the floor an offer fell.
    fn weight(&self) -> Option<usize> {
        let request = self.request.as_ref().map(|request| (&request.words, &request.arguments));
        Some(
            postern_domain::base::json::write(&(
                &self.proposal,
                request,
                self.write.as_ref().map(|write| &write.arguments),
            ))
            .len(),
        )
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "InboxItem", rename_all = "camelCase")]
pub struct StoredInboxItem {
    #[serde(flatten)]
    #[serde(with = "As::<StoredQuestion>")]
    question: Question,
    agent: AgentId,
    session_id: SessionId,
    contact: ContactId,
    contact_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<HeldProposal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<HeldRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    draft: Option<Content>,
    #[serde(skip_serializing_if = "Option::is_none")]
    write: Option<Write>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    choices: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    keys: BTreeSet<KeyId>,
    #[serde(skip)]
    warning: Option<String>,
    #[serde(skip)]
    is_self_named: bool,
    #[serde(skip)]
    is_date_closed: bool,
    #[serde(skip)]
    is_cut: bool,
}

impl Record for Replay {
    const NAME: &'static str = "replay";
    type Shape = StoredReplay;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Replay", rename_all = "camelCase")]
pub struct StoredReplay {
    body: Digest,
    session: SessionId,
    seq: u64,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &u32) -> bool {
    *count == 0
}

shapes!(StoredSession => Session, StoredSubject => Subject, StoredQuestion => Question, StoredPushConfig => PushConfig, StoredInboxItem => InboxItem, StoredReplay => Replay);
