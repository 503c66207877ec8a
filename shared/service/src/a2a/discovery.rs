//! What a caller reads before its first message: an agent's card, and the keys that verify it.

use std::sync::Arc;

use postern_domain::access::{Credential, DEFAULT_SCOPES, Tier};
use postern_domain::agent::config::CardAccess;
use postern_domain::base::ids::AgentId;
use postern_domain::base::jws::Jwks;
use postern_domain::base::text::excerpt;
use serde_json::Value;

use crate::access::gates::{self, Caller};
use crate::agent::{self, cards};
use crate::{Agent, App, Error};

/// Returns the card that this reader may see, and whether that view is public or is only for the key's holder.
pub async fn card(app: &App, id: &AgentId, credential: Option<&Credential>) -> Result<(Arc<Value>, CardAccess), Error> {
    let agent = agent::enabled(app, id).await?;
    let reader = tier_of_reader(app, &agent, credential).await?;
    let card = cards::for_tier(app, &agent, reader.unwrap_or(Tier::Unknown)).await?;
    Ok((card, reader.map_or(CardAccess::Public, |_| CardAccess::Key)))
}

/// Returns the JSON Schema of one skill's arguments, to a reader whose card lists that skill.
pub async fn schema(app: &App, id: &AgentId, credential: Option<&Credential>, skill: &str) -> Result<Value, Error> {
    let agent = agent::enabled(app, id).await?;
    let rules = agent.config.tiers.of(tier_of_reader(app, &agent, credential).await?.unwrap_or(Tier::Unknown));
    let catalog = agent::catalog(app, &agent).await?;
    let schema = catalog.tools_for(&rules).find(|tool| tool.id == skill).map(|tool| tool.schema.clone());
    schema.ok_or_else(|| {
        Error::NotFound(format!("no skill `{}` with arguments; use an id from your card", excerpt(skill, 100)))
    })
}

/// The tier of the key's holder, or `None` for someone who may read only the public card.
async fn tier_of_reader(app: &App, agent: &Agent, credential: Option<&Credential>) -> Result<Option<Tier>, Error> {
    let is_public = agent.config.card == CardAccess::Public;
    if is_public && credential.is_none() {
        return Ok(None);
    }
    match gates::admit(app, Some(&agent.record.id), credential, &DEFAULT_SCOPES).await {
        Err(Error::Unauthenticated(_) | Error::Forbidden(_)) if is_public => Ok(None),
        admitted => Ok(Some(admitted?.contact.tier)),
    }
}

/// Returns the card with the skills that the caller's tier may use.
pub async fn extended_card(app: &App, caller: &Caller) -> Result<Arc<Value>, Error> {
    cards::for_tier(app, &caller.agent, caller.contact.tier).await
}

pub async fn jwks(app: &App) -> Result<&Jwks, Error> {
    Ok(app.signer.jwks().await?)
}
