//! The stored shapes of OAuth clients, grants and tokens, and of invitations.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_domain::access::{CodeProof, Grant, Invite, ListedInvite, Scope, Token, Via};
use postern_domain::base::dates::days_after;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{ContactId, KeyId};
use postern_domain::oauth::Client;
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_with::As;

use crate::store::record::{Record, shapes};

/// For how many days an owner still sees a grant that is over.
const SHOWN_DAYS: u16 = 7;

impl Record for Grant {
    const NAME: &'static str = "grant";
    type Shape = StoredGrant;

    fn expires(&self) -> Option<Timestamp> {
        Some(days_after(self.ended_at.unwrap_or_else(|| self.expires_at()), SHOWN_DAYS))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Grant", rename_all = "camelCase")]
pub struct StoredGrant {
    id: KeyId,
    client_id: String,
    client_name: String,
    via: Via,
    key: Option<KeyId>,
    issuer: Option<String>,
    scopes: BTreeSet<Scope>,
    generation: u64,
    created_at: Timestamp,
    renewed_at: Timestamp,
    ended_at: Option<Timestamp>,
    head: Head,
}

impl Record for Token {
    const NAME: &'static str = "token";
    type Shape = StoredToken;

    fn expires(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Token", rename_all = "camelCase")]
pub struct StoredToken {
    generation: u64,
    scopes: BTreeSet<Scope>,
    #[serde(with = "As::<Option<StoredCodeProof>>")]
    proof: Option<CodeProof>,
    expires_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CodeProof")]
pub struct StoredCodeProof {
    challenge: String,
    redirect: String,
}

impl Record for Client {
    const NAME: &'static str = "client";
    type Shape = StoredClient;

    fn expires(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Client", rename_all = "camelCase")]
pub struct StoredClient {
    id: String,
    name: String,
    redirects: Vec<String>,
    secret: Option<Digest>,
    expires_at: Timestamp,
}

impl Record for Invite {
    const NAME: &'static str = "invite";
    type Shape = StoredInvite;

    fn expires(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Invite", rename_all = "camelCase")]
pub struct StoredInvite {
    contact: ContactId,
    expires_at: Timestamp,
}

impl Record for ListedInvite {
    const NAME: &'static str = "listed invite";
    type Shape = StoredListedInvite;

    fn expires(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ListedInvite", rename_all = "camelCase")]
pub struct StoredListedInvite {
    id: KeyId,
    hash: Digest,
    created_at: Timestamp,
    expires_at: Timestamp,
    withdrawn_at: Option<Timestamp>,
}

shapes!(
    StoredGrant => Grant, StoredToken => Token, StoredCodeProof => CodeProof, StoredClient => Client,
    StoredInvite => Invite, StoredListedInvite => ListedInvite,
);
