//! Builds and signs agents' cards. A card is signed once for each text and signing key, not on every fetch.

use std::sync::Arc;

use postern_domain::agent::Offer;
use postern_domain::agent::card::agent_card;
use postern_domain::agent::card::signing::{self, CARD_SIGNATURE};
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::rules::Who;
use postern_platform::store::layout;
use postern_platform::store::records::CardSignature;
use serde_json::{Value, json};

use crate::{Agent, App, Error, agent};

pub(crate) async fn for_reader(app: &App, agent: &Agent, who: Who<'_>) -> Result<Arc<Value>, Error> {
    let id = &agent.record.id;
    let load = async { signed(app, id, &agent.config, &agent::offer(app, agent, who).await?).await };
    app.cards.get_or_load((id.clone(), who.tier, who.declared.map(str::to_owned)), agent.record.revision, load).await
}

/// Builds the card and signs it, unless its signature is stored already. `apply` calls this in advance, so a fetch
/// signs only if the card has changed without an `apply`: a new public URL, signing key or release. A declared
/// contact's own card is signed at its first fetch.
pub(crate) async fn signed(app: &App, id: &AgentId, config: &AgentConfig, offer: &Offer) -> Result<Value, Error> {
    let mut card = agent_card(id, config, &offer.tools().collect::<Vec<_>>(), &app.settings.public_url);
    let text = signing::signed_text(&card);
    let place = layout::card_signature(Digest::of(format!("{}.{text}", app.signer.kid())));
    let signature = if let Some(stored) = app.store.get(&place).await? {
        stored.value
    } else {
        let jws = app.signer.sign(CARD_SIGNATURE, &text).await?;
        let signature = CardSignature { protected: jws.protected, signature: jws.signature };
        app.store.cache(&place, &signature).await?;
        signature
    };
    card["signatures"] = json!([signature]);
    Ok(card)
}
