//! An invitation: a one-time code with which a person connects their assistant as a contact.

use jiff::Timestamp;

use crate::access::{Credential, TokenKind};
use crate::base::dates::{after, days_after};
use crate::base::digest::Digest;
use crate::base::ids::{ContactId, KeyId, Random};
use crate::base::text::fold;

const DAYS: u16 = 7;

/// What is stored under the hash of the code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    pub contact: ContactId,
    pub expires_at: Timestamp,
}

/// What an owner sees of an invitation. It outlasts the [`Invite`], which is deleted when its code is used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedInvite {
    pub id: KeyId,
    pub hash: Digest,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub withdrawn_at: Option<Timestamp>,
}

impl ListedInvite {
    pub fn new(invite: &Invite, hash: Digest, now: Timestamp) -> Self {
        let id = KeyId::new(&invite.contact, &hash);
        Self { id, hash, created_at: now, expires_at: invite.expires_at, withdrawn_at: None }
    }
}

impl Invite {
    pub fn new(contact: ContactId, now: Timestamp) -> Self {
        Self { contact, expires_at: days_after(now, DAYS) }
    }

    /// What is kept for a consent form that has been sent, so that a double tap connects the same contact.
    pub fn for_a_repeat(contact: ContactId, now: Timestamp) -> Self {
        Self { contact, expires_at: after(now, TokenKind::Code.lifetime()) }
    }

    /// Makes a code of 80 bits, short enough to type on a phone, as in `3f2a-9c1b-7d10-04be-77aa`.
    pub fn code(random: Random) -> Credential {
        Credential::presented(&random[..10].chunks(2).map(hex::encode).collect::<Vec<_>>().join("-"))
    }

    /// The hash of a code, whatever its case, and whatever stands between or around its groups.
    pub fn hash(code: &Credential) -> Digest {
        Digest::of(fold(code.reveal()).replace(|c: char| !c.is_alphanumeric(), ""))
    }
}
