//! Contacts: the callers that an agent knows, and how far each is trusted.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_ledger::Head;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::attributes::Attributes;
use crate::base::digest::Digest;
use crate::base::ids::ContactId;

/// How far a contact is trusted. The tier decides which tools they may use, and whether the owner is asked first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Tier {
    Unknown,
    Known,
    Trusted,
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contact {
    pub id: ContactId,
    pub name: String,
    pub tier: Tier,
    pub origin: Origin,
    /// What an owner has set. A contact that the config declares has the config's instead.
    pub attributes: Attributes,
    /// The names of those that an issuer's token set instead.
    pub claimed: BTreeSet<String>,
    pub created_at: Timestamp,
    pub erased_at: Option<Timestamp>,
    pub head: Head,
}

/// How a contact was created.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The owner created a key for them.
    Invited,
    Knocked,
    /// They brought a token from one of `[[issuers]]`.
    Issued,
    /// They sent a message with no key. This holds the digest of the address that they claimed, which is unproven and
    /// so grants nothing: it only keeps a blocked sender blocked.
    Keyless(Option<Digest>),
}

impl Contact {
    pub fn new(id: ContactId, name: &str, tier: Tier, origin: Origin, now: Timestamp) -> Self {
        Self {
            id,
            name: name.trim().to_owned(),
            tier,
            origin,
            attributes: Attributes::new(),
            claimed: BTreeSet::new(),
            created_at: now,
            erased_at: None,
            head: Head::default(),
        }
    }

    /// Whether the contact chose its own name, which then proves nothing.
    pub fn is_self_named(&self) -> bool {
        matches!(self.origin, Origin::Knocked | Origin::Keyless(_))
    }

    /// What is left of the contact after an erasure: its id, blocked for good.
    #[must_use]
    pub fn erased(&self, now: Timestamp) -> Self {
        let origin = if matches!(self.origin, Origin::Keyless(_)) { Origin::Keyless(None) } else { self.origin };
        let blank = Self::new(self.id.clone(), "(erased)", Tier::Blocked, origin, self.created_at);
        Self { erased_at: self.erased_at.or(Some(now)), head: self.head, ..blank }
    }
}
