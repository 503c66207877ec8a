//! Checks a key, a code or a token against what is stored.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_domain::access::{Claim, Credential, Grant, Key, Scope, Token, TokenKind};
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::ids::KeyId;
use postern_platform::store::layout::{self, Address};
use postern_platform::store::{Batch, Stored};

use crate::{App, Error};

/// A credential that has the form of one of Postern's, and is not yet checked.
pub(crate) struct Claimed<'a> {
    credential: &'a Credential,
    pub claim: Claim,
    is_key: bool,
}

/// A credential that works, with what it rests on.
pub(crate) struct Proven {
    pub scopes: BTreeSet<Scope>,
    pub key: Option<Key>,
    pub grant: Option<Stored<Grant>>,
    pub token: Option<Stored<Token>>,
}

impl<'a> Claimed<'a> {
    pub fn key(credential: &'a Credential) -> Option<Self> {
        Some(Self { credential, claim: Claim::of_key(credential.key_id()?), is_key: true })
    }

    pub fn token(kind: TokenKind, credential: &'a Credential) -> Option<Self> {
        Some(Self { credential, claim: Claim::in_token(kind, credential)?, is_key: false })
    }

    /// What [`Self::prove`] needs to have been read.
    pub fn addresses(&self) -> Vec<Address> {
        let key = self.claim.key.as_ref().map(|id| layout::key(id).address().clone());
        let grant = self.claim.grant.as_ref().map(|id| layout::grant(id).address().clone());
        let token = (!self.is_key).then(|| layout::token(self.credential.hash()).address().clone());
        [key, grant, token].into_iter().flatten().collect()
    }

    pub async fn prove(&self, batch: &mut Batch<'_>, now: Timestamp) -> Result<Option<Proven>, Error> {
        let token = if self.is_key { None } else { batch.take(&layout::token(self.credential.hash())).await? };
        if !self.is_key && token.is_none() {
            return Ok(None);
        }
        let (mut key, mut grant) = (None, None);
        if let Some(id) = &self.claim.key {
            key = batch.take(&layout::key(id)).await?.map(|stored| stored.value);
        }
        if let Some(id) = &self.claim.grant {
            grant = batch.take(&layout::grant(id)).await?;
        }
        let scopes = match &token {
            Some(token) => self.claim.scopes(&token.value, grant.as_ref().map(|it| &it.value), key.as_ref(), now),
            None => key
                .as_ref()
                .filter(|key| key.hashed.accepts(self.credential) && key.is_live(now))
                .map(|key| key.scopes.clone()),
        };
        Ok(scopes.map(|scopes| Proven { scopes, key, grant, token }))
    }

    pub async fn read(&self, app: &App) -> Result<Option<Proven>, Error> {
        let addresses = self.addresses();
        self.prove(&mut app.store.batch(&addresses.iter().collect::<Vec<_>>()).await?, app.clock.now()).await
    }
}

impl Proven {
    /// The grant or the key whose end also ends the work that this credential begins.
    pub fn id(&self) -> Option<&KeyId> {
        self.grant.as_ref().map(|grant| &grant.value.id).or(self.key.as_ref().map(|key| &key.id))
    }

    /// Whether the issuer at which its person signed in, if any, is still one of the agent's.
    pub fn stands_under(&self, config: &AgentConfig) -> bool {
        let issuer = self.grant.as_ref().and_then(|grant| grant.value.issuer.as_deref());
        issuer.is_none_or(|url| config.has_issuer(url))
    }
}
