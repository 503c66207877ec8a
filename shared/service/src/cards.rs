//! Signed cards. A card is signed once for each text and key, not each time it is fetched.

use std::sync::Arc;

use postern_domain::access::{Credential, DEFAULT_SCOPES, Tier};
use postern_domain::agent::Catalog;
use postern_domain::agent::card::agent_card;
use postern_domain::agent::card::signing::{self, CARD_SIGNATURE};
use postern_domain::agent::config::{AgentConfig, CardAccess};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::jws::Jwks;
use postern_platform::store::layout;
use serde_json::{Value, json};

use crate::gates::Caller;
use crate::{Agent, Error, Service};

impl Service {
    /// The card as this reader may see it, and whether anyone else may see the same.
    pub async fn card(&self, id: &AgentId, credential: Option<&Credential>) -> Result<(Arc<Value>, CardAccess), Error> {
        let agent = self.enabled_agent(id).await?;
        let is_public = agent.config.card == CardAccess::Public;
        let reader = match credential {
            None if is_public => None,
            _ => match self.admit(Some(id), credential, &DEFAULT_SCOPES).await {
                Err(Error::Unauthenticated(_) | Error::Forbidden(_)) if is_public => None,
                admitted => Some(admitted?.contact.tier),
            },
        };
        let card = self.card_for(&agent, reader.unwrap_or(Tier::Unknown)).await?;
        Ok((card, reader.map_or(CardAccess::Public, |_| CardAccess::Key)))
    }

    /// With the skills that the caller's tier may use.
    pub async fn extended_card(&self, caller: &Caller) -> Result<Arc<Value>, Error> {
        self.card_for(&caller.agent, caller.contact.tier).await
    }

    pub(crate) async fn card_for(&self, agent: &Agent, tier: Tier) -> Result<Arc<Value>, Error> {
        let id = &agent.record.id;
        let load = async { self.signed_card(id, &agent.config, &*self.library(agent).await?, tier).await };
        self.cards.get_or_load((id.clone(), tier), agent.record.revision, load).await
    }

    pub async fn jwks(&self) -> Result<&Jwks, Error> {
        Ok(self.signer.jwks().await?)
    }

    /// `apply` signs ahead of the first fetch. A fetch signs only after the card has changed with no
    /// `apply`: a new public URL, signing key or release.
    pub(crate) async fn signed_card(
        &self,
        id: &AgentId,
        config: &AgentConfig,
        library: &Catalog,
        tier: Tier,
    ) -> Result<Value, Error> {
        let rules = config.tiers.of(tier);
        let mut card =
            agent_card(id, config, &library.tools_for(&rules).collect::<Vec<_>>(), &self.settings.public_url);
        let text = signing::signed_text(&card);
        let place = layout::card_signature(Digest::of(format!("{}.{text}", self.signer.kid())));
        let signature = if let Some(stored) = self.store.get(&place).await? {
            stored.value
        } else {
            let jws = self.signer.sign(CARD_SIGNATURE, &text).await?;
            let signature = json!({"protected": jws.protected, "signature": jws.signature});
            self.store.cache(&place, &signature).await?;
            signature
        };
        card["signatures"] = json!([signature]);
        Ok(card)
    }
}
