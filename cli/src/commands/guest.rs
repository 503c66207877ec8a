//! What `postern dev` sets up so that a config can be tried at once: keys, and something to send with them.

use anyhow::{Context, Result};
use jiff::Timestamp;
use postern_api::access::{IssuedKey, NewKey, NewSecret};
use postern_domain::access::Tier;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::dates::{days_after, today};
use postern_domain::base::ids::AgentId;
use postern_domain::base::public_url::PublicUrl;
use postern_domain::represent::schema;
use serde_json::{Value, json};

use super::secret::unset_secrets;
use crate::client::Client;
use crate::config::{Agents, Config};

pub async fn invitation(client: &Client, url: &PublicUrl, id: &AgentId, agents: &Agents) -> Result<String> {
    let agent = agents.get(id).filter(|agent| agent.config.enabled);
    let agent = agent.with_context(|| format!("`--try {id}` needs an enabled agent of that name in the config"))?;
    let tier = (!agent.catalog.tools.is_empty()).then_some(Tier::Trusted);
    let issued: IssuedKey = client
        .post(&format!("agents/{id}/keys"), &NewKey { name: "Guest".to_owned(), tier, scopes: None, expires_at: None })
        .await?;
    let key = issued.key.reveal();
    let command = if let Some(body) = proposal(&agent.config) {
        format!("curl {} -H 'Authorization: Bearer {key}' -d {}", url.represent(), quoted(&body.to_string()))
    } else {
        let words = agent
            .catalog
            .tools
            .iter()
            .find(|tool| tool.schema["required"] == json!([]))
            .map_or("Hello", |tool| tool.purpose());
        format!("postern send {} {} --key {key}", url.agent(id), quoted(words))
    };
    Ok(format!("A guest key for `{id}`, and something to send with it:\n\n  {key}\n\n  {command}\n"))
}

/// Makes a trusted key for each peer that is one of this stack's own agents, and stores it as the peer's secret. A
/// secret that is already set is left alone.
pub async fn introduce_peers(client: &Client, url: &PublicUrl, config: &Config) -> Result<()> {
    let unset = unset_secrets(client, config).await?;
    for peer in config.peers.iter().flat_map(|peers| &peers.peers) {
        let agent = config.agents.keys().find(|agent| url.agent(agent) == peer.url.trim_end_matches('/'));
        if let Some((agent, secret)) = agent.zip(peer.secret.as_ref().filter(|secret| unset.contains(secret))) {
            let new =
                NewKey { name: "This stack".to_owned(), tier: Some(Tier::Trusted), scopes: None, expires_at: None };
            let issued: IssuedKey = client.post(&format!("agents/{agent}/keys"), &new).await?;
            client.put::<Value>(&format!("secrets/{secret}"), &NewSecret { value: issued.key }).await?;
        }
    }
    Ok(())
}

pub fn auction(config: &Config) -> Option<String> {
    let card = config.peers.as_ref().and(config.agents.values().find_map(|agent| agent.config.bids.first()))?;
    let command = format!("postern auction run 'A trial' --capability {} --no-execute", quoted(&card.capability));
    Some(format!("An auction among the peers:\n\n  {command}\n"))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Builds a sample proposal: the card's example, with values that the bar allows, so that only the price can fail.
fn proposal(config: &AgentConfig) -> Option<Value> {
    let (kind, bar) = config.kinds().next()?;
    let mut proposal = schema::example(kind, bar)["arguments"].take();
    for (term, value) in proposal["terms"].as_object_mut()? {
        if let Some(allowed) = bar.allow.get(term).and_then(|values| values.first()) {
            value.clone_from(allowed);
        } else if term == kind.date_term() {
            *value = json!(today(days_after(Timestamp::now(), 120)));
        }
    }
    Some(proposal)
}
