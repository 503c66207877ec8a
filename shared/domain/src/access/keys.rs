//! Contacts' keys and admin keys. Only their hashes are stored.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use postern_ledger::Head;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::ids::{AdminKeyId, ContactId, KeyId, Random};

// Fixed prefixes let secret scanners find a leaked key.
const CONTACT_PREFIX: &str = "postern_key_";
const ADMIN_PREFIX: &str = "postern_admin_";

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    JsonSchema,
)]
#[strum(ascii_case_insensitive)]
pub enum Scope {
    /// Allows sending A2A messages.
    #[serde(rename = "a2a")]
    #[strum(serialize = "a2a")]
    A2a,
    /// Allows using MCP, and sending proposals as plain JSON.
    #[serde(rename = "mcp:*")]
    #[strum(serialize = "mcp:*")]
    Mcp,
    /// Allows passing on a person's confirmation, which runs a waiting write.
    #[serde(rename = "confirm")]
    #[strum(serialize = "confirm")]
    Confirm,
}

pub const DEFAULT_SCOPES: [Scope; 2] = [Scope::A2a, Scope::Mcp];

/// A key or token in clear text.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Credential(String);

// INVARIANT: `Credential` has no `Display`, and its `Debug` hides the text, so that it cannot slip into a log line.
impl Credential {
    pub fn presented(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    pub fn for_contact(contact: &ContactId, random: Random) -> Self {
        Self(format!("{CONTACT_PREFIX}{contact}.{}", hex::encode(random)))
    }

    pub fn for_admin(random: Random) -> Self {
        Self(format!("{ADMIN_PREFIX}{}", hex::encode(random)))
    }

    /// Makes the token for a hosted page's link or a calendar feed, where the URL itself is the secret.
    pub fn for_url(random: Random) -> Self {
        Self(hex::encode(random))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The digest to store. A key holds 192 random bits, so a slow or salted hash would add nothing.
    pub fn hash(&self) -> Digest {
        Digest::of(&self.0)
    }

    /// The id under which this contact key would be stored. The key is not proven until the stored hash matches.
    pub fn key_id(&self) -> Option<KeyId> {
        let (contact, _) = self.0.strip_prefix(CONTACT_PREFIX)?.rsplit_once('.')?;
        Some(KeyId::new(&contact.parse().ok()?, &self.hash()))
    }

    /// Whether this looks like a JWT. That is base64-encoded JSON, so it begins with `ey`, as nothing of Postern's does.
    pub fn is_jwt(&self) -> bool {
        self.0.starts_with("ey")
    }

    pub fn admin_key_id(&self) -> Option<AdminKeyId> {
        self.0.starts_with(ADMIN_PREFIX).then(|| AdminKeyId::new(&self.hash()))
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(..)")
    }
}

/// What is stored for a contact key or an admin key: its hash, never the key itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HashedKey {
    pub hash: Digest,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl HashedKey {
    pub fn new(credential: &Credential, now: Timestamp) -> Self {
        Self { hash: credential.hash(), created_at: now, revoked_at: None }
    }

    /// Whether `credential` is this key, and the key has not been revoked.
    pub fn accepts(&self, credential: &Credential) -> bool {
        self.revoked_at.is_none() && self.hash == credential.hash()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    pub id: KeyId,
    pub scopes: BTreeSet<Scope>,
    pub hashed: HashedKey,
    pub expires_at: Option<Timestamp>,
}

impl Key {
    /// Whether the key has been neither revoked nor outlived.
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.hashed.revoked_at.is_none() && self.expires_at.is_none_or(|at| now < at)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AdminKey {
    pub id: AdminKeyId,
    pub name: String,
    pub read_only: bool,
    pub hashed: HashedKey,
    pub head: Head,
}
