//! Signed cards. A card is signed once for each text and key, not each time it is fetched.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use postern_domain::card::{agent_card, signing};
use postern_domain::config::{AgentConfig, CardAccess};
use postern_domain::digest::Digest;
use postern_domain::ids::AgentId;
use postern_domain::jws::{Jwks, Purpose};
use postern_domain::keys::{Credential, DEFAULT_SCOPES};
use postern_platform::store::layout;
use serde_json::{Value, json};

use crate::{Error, Service};

#[derive(Default)]
pub(crate) struct Signatures(Mutex<HashMap<Digest, Value>>);

impl Service {
    pub async fn card(&self, id: &AgentId, credential: Option<&Credential>) -> Result<(Value, CardAccess), Error> {
        let agent = self.enabled_agent(id).await?;
        if agent.config.card == CardAccess::Key {
            self.admit(Some(id), credential, &DEFAULT_SCOPES).await?;
        }
        Ok((self.signed_card(id, &agent.config).await?, agent.config.card))
    }

    pub async fn jwks(&self) -> Result<&Jwks, Error> {
        Ok(self.signer.jwks().await?)
    }

    /// `apply` signs ahead of the first fetch. A fetch signs only after the card has changed with no
    /// `apply`: a new public URL, signing key or release.
    pub(crate) async fn signed_card(&self, id: &AgentId, config: &AgentConfig) -> Result<Value, Error> {
        let mut card = agent_card(id, config, &self.settings.public_url);
        let text = signing::signed_text(&card);
        let signed = Digest::of(format!("{}.{text}", self.signer.kid()));
        let signatures = || self.signatures.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = signatures().get(&signed).cloned();
        let signature = match cached {
            Some(signature) => signature,
            None => self.stored_signature(signed, &text).await?,
        };
        card["signatures"] = json!([signature]);
        signatures().insert(signed, signature);
        Ok(card)
    }

    async fn stored_signature(&self, signed: Digest, text: &str) -> Result<Value, Error> {
        let place = layout::card_signature(signed);
        if let Some(stored) = self.store.get(&place).await? {
            return Ok(stored.value);
        }
        let jws = self.signer.sign(Purpose::Card, text).await?;
        let signature = json!({"protected": jws.protected, "signature": jws.signature});
        self.store.cache(&place, &signature).await?;
        Ok(signature)
    }
}
