//! What a caller reads before its first message: an agent's card, and the keys that verify it.

use std::sync::Arc;

use postern_domain::access::{Credential, DEFAULT_SCOPES, Tier};
use postern_domain::agent::config::CardAccess;
use postern_domain::base::ids::AgentId;
use postern_domain::base::jws::Jwks;
use serde_json::Value;

use crate::access::gates::{self, Caller};
use crate::agent::{self, cards};
use crate::{App, Error};

/// Returns the card that this reader may see, and whether that view is public or is only for the key's holder.
pub async fn card(app: &App, id: &AgentId, credential: Option<&Credential>) -> Result<(Arc<Value>, CardAccess), Error> {
    let agent = agent::enabled(app, id).await?;
    let is_public = agent.config.card == CardAccess::Public;
    let reader = match credential {
        None if is_public => None,
        _ => match gates::admit(app, Some(id), credential, &DEFAULT_SCOPES).await {
            Err(Error::Unauthenticated(_) | Error::Forbidden(_)) if is_public => None,
            admitted => Some(admitted?.contact.tier),
        },
    };
    let card = cards::for_tier(app, &agent, reader.unwrap_or(Tier::Unknown)).await?;
    Ok((card, reader.map_or(CardAccess::Public, |_| CardAccess::Key)))
}

/// Returns the card with the skills that the caller's tier may use.
pub async fn extended_card(app: &App, caller: &Caller) -> Result<Arc<Value>, Error> {
    cards::for_tier(app, &caller.agent, caller.contact.tier).await
}

pub async fn jwks(app: &App) -> Result<&Jwks, Error> {
    Ok(app.signer.jwks().await?)
}
