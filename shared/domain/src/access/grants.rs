//! Grants: a person's consent that an OAuth client may call as a contact, and the tokens that stand for one.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use postern_ledger::Head;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::{Credential, Key, Scope};
use crate::base::dates::{after, days_after};
use crate::base::ids::{ContactId, KeyId, Random};

/// A grant that has not been refreshed for this many days ends.
const IDLE_DAYS: u16 = 90;
/// Postern does not hear when an issuer drops a person, so they must sign in again after this many days.
const SIGN_IN_DAYS: u16 = 30;
/// For how long a refresh token still works after its first use, so that two refreshes at once both succeed.
const GRACE: SignedDuration = SignedDuration::from_mins(1);
const ABSENT: &str = "-";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    /// It has the form of a key's id, because a session notes either as what began its work.
    pub id: KeyId,
    pub client_id: String,
    pub client_name: String,
    pub via: Via,
    /// The key that was entered on the consent page. The grant ends with it.
    pub key: Option<KeyId>,
    /// The issuer at which the person signed in. The grant works only while the config lists it.
    pub issuer: Option<String>,
    pub scopes: BTreeSet<Scope>,
    /// How many times a code or a refresh token has been exchanged.
    pub generation: u64,
    pub created_at: Timestamp,
    pub renewed_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub head: Head,
}

/// How a person got past the consent page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Key,
    Invitation,
    SignIn,
    Knock,
}

/// What it means that a code or a refresh token is presented now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exchange {
    First,
    /// The same refresh as one that has just succeeded.
    Raced,
    /// It was used before, so someone else may hold it too.
    Reused,
}

impl Grant {
    pub fn expires_at(&self) -> Timestamp {
        match (self.generation, self.via) {
            (0, _) => after(self.created_at, TokenKind::Code.lifetime()),
            (_, Via::SignIn) => days_after(self.created_at, SIGN_IN_DAYS),
            _ => days_after(self.renewed_at, IDLE_DAYS),
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.ended_at.is_none() && now < self.expires_at()
    }

    pub fn exchange_of(&self, token: &Token, now: Timestamp) -> Exchange {
        let is_refresh = token.generation > 0;
        if token.generation == self.generation {
            Exchange::First
        } else if is_refresh && token.generation + 1 == self.generation && now < after(self.renewed_at, GRACE) {
            Exchange::Raced
        } else {
            Exchange::Reused
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Code,
    Access,
    Refresh,
}

impl TokenKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Code => "postern_code_",
            Self::Access => "postern_token_",
            Self::Refresh => "postern_refresh_",
        }
    }

    pub fn lifetime(self) -> SignedDuration {
        match self {
            Self::Code => SignedDuration::from_mins(5),
            Self::Access => SignedDuration::from_hours(1),
            Self::Refresh => SignedDuration::from_hours(24 * i64::from(IDLE_DAYS)),
        }
    }
}

/// What is stored under the hash of a code or a token. It never changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    /// The grant's generation when this was issued.
    pub generation: u64,
    /// The scopes of a token that has no grant.
    pub scopes: BTreeSet<Scope>,
    /// What the client must prove to exchange a code.
    pub proof: Option<CodeProof>,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeProof {
    pub challenge: String,
    pub redirect: String,
}

impl CodeProof {
    pub fn is_for(&self, redirect: &str) -> bool {
        url::Url::parse(redirect).is_ok_and(|url| url.as_str() == self.redirect)
    }
}

impl Token {
    pub fn new(kind: TokenKind, generation: u64, now: Timestamp) -> Self {
        Self { generation, scopes: BTreeSet::new(), proof: None, expires_at: after(now, kind.lifetime()) }
    }
}

/// Whose a credential says it is. The text names all that must be read, so one round trip checks it. Nothing here is
/// proven until the credential's hash is found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    pub contact: ContactId,
    pub grant: Option<KeyId>,
    pub key: Option<KeyId>,
}

impl Claim {
    pub fn of_key(key: KeyId) -> Self {
        Self { contact: key.contact(), grant: None, key: Some(key) }
    }

    pub fn of_grant(grant: &Grant) -> Self {
        Self { contact: grant.id.contact(), grant: Some(grant.id.clone()), key: grant.key.clone() }
    }

    pub fn token(&self, kind: TokenKind, random: Random) -> Credential {
        let [grant, key] = [&self.grant, &self.key]
            .map(|id| id.as_ref().and_then(|id| id.as_str().rsplit('.').next()).unwrap_or(ABSENT));
        Credential::presented(&format!("{}{}.{grant}.{key}.{}", kind.prefix(), self.contact, hex::encode(random)))
    }

    pub fn in_token(kind: TokenKind, token: &Credential) -> Option<Self> {
        let parts: Vec<_> = token.reveal().strip_prefix(kind.prefix())?.rsplitn(4, '.').collect();
        let [_, key, grant, contact] = parts[..] else { return None };
        let id = |hash: &str| (hash != ABSENT).then(|| format!("{contact}.{hash}").parse()).transpose().ok();
        Some(Self { contact: contact.parse().ok()?, grant: id(grant)?, key: id(key)? })
    }

    /// The scopes of a token with this claim, given what is stored. `None` if it, its grant or its key is no longer good.
    pub fn scopes(
        &self,
        token: &Token,
        grant: Option<&Grant>,
        key: Option<&Key>,
        now: Timestamp,
    ) -> Option<BTreeSet<Scope>> {
        let is_good = now < token.expires_at
            && self.grant.is_some() == grant.is_some_and(|grant| grant.is_live(now))
            && self.key.is_some() == key.is_some_and(|key| key.is_live(now));
        let scopes = grant.map_or(&token.scopes, |grant| &grant.scopes);
        is_good.then(|| key.map_or_else(|| scopes.clone(), |key| scopes & &key.scopes))
    }
}
