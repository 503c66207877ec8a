//! The stored shapes of contacts, their keys and links, admin keys, and secrets.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_domain::access::{AdminKey, Contact, HashedKey, Key, Link, Origin, Scope, SealedSecret, Tier};
use postern_domain::base::audit::Actor;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AdminKeyId, ContactId, KeyId, SecretName, SessionId};
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_with::As;

use crate::store::record::{Record, shapes};

impl Record for Contact {
    const NAME: &'static str = "contact";
    type Shape = StoredContact;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Contact", rename_all = "camelCase")]
pub struct StoredContact {
    id: ContactId,
    name: String,
    tier: Tier,
    #[serde(with = "As::<StoredOrigin>")]
    origin: Origin,
    created_at: Timestamp,
    head: Head,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Origin", rename_all = "snake_case")]
pub enum StoredOrigin {
    Invited,
    Knocked,
    Keyless(Option<Digest>),
}

impl Record for Key {
    const NAME: &'static str = "key";
    type Shape = StoredKey;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Key", rename_all = "camelCase")]
pub struct StoredKey {
    id: KeyId,
    scopes: BTreeSet<Scope>,
    #[serde(rename = "lock")]
    #[serde(with = "As::<StoredHashedKey>")]
    hashed: HashedKey,
}

impl Record for AdminKey {
    const NAME: &'static str = "admin key";
    type Shape = StoredAdminKey;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AdminKey", rename_all = "camelCase")]
pub struct StoredAdminKey {
    id: AdminKeyId,
    name: String,
    read_only: bool,
    #[serde(rename = "lock")]
    #[serde(with = "As::<StoredHashedKey>")]
    hashed: HashedKey,
    head: Head,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HashedKey", rename_all = "camelCase")]
pub struct StoredHashedKey {
    hash: Digest,
    created_at: Timestamp,
    revoked_at: Option<Timestamp>,
}

impl Record for Link {
    const NAME: &'static str = "link";
    type Shape = StoredLink;

    fn expires(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Link", rename_all = "camelCase")]
pub struct StoredLink {
    session: SessionId,
    contact: ContactId,
    key: Option<KeyId>,
    confirms: Option<Actor>,
    expires_at: Timestamp,
}

impl Record for SealedSecret {
    const NAME: &'static str = "secret";
    type Shape = StoredSealedSecret;
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SealedSecret", rename_all = "camelCase")]
pub struct StoredSealedSecret {
    name: SecretName,
    sealed: String,
    updated_at: Timestamp,
    head: Head,
}

shapes!(StoredContact => Contact, StoredOrigin => Origin, StoredKey => Key, StoredAdminKey => AdminKey, StoredHashedKey => HashedKey, StoredLink => Link, StoredSealedSecret => SealedSecret);
