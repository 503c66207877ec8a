//! What `postern dev --try` prints: a guest key, and something to send with it.

use anyhow::{Context, Result};
use jiff::Timestamp;
use postern_domain::config::AgentConfig;
use postern_domain::contact::Tier;
use postern_domain::dates::{days_after, today};
use postern_domain::ids::AgentId;
use postern_domain::public_url::PublicUrl;
use postern_domain::represent::schema;
use postern_service::owner::wire::{IssuedKey, NewKey};
use serde_json::{Value, json};

use crate::client::Client;
use crate::config::Agents;

pub async fn invitation(client: &Client, url: &PublicUrl, id: &AgentId, agents: &Agents) -> Result<String> {
    let agent = agents.get(id).filter(|agent| agent.config.enabled);
    let agent = agent.with_context(|| format!("`--try {id}` needs an enabled agent of that name in the config"))?;
    let tier = (!agent.library.tools.is_empty()).then_some(Tier::Trusted);
    let issued: IssuedKey =
        client.post(&format!("agents/{id}/keys"), &NewKey { name: "Guest".to_owned(), tier, scopes: None }).await?;
    let key = issued.key.reveal();
    let command = if let Some(body) = proposal(&agent.config) {
        format!("curl {} -H 'Authorization: Bearer {key}' -d {}", url.represent(), quoted(&body.to_string()))
    } else {
        let words = agent
            .library
            .tools
            .iter()
            .find(|tool| tool.schema["required"] == json!([]))
            .map_or("Hello", |tool| tool.purpose());
        format!("postern send {} {} --key {key}", url.agent(id), quoted(words))
    };
    Ok(format!("A guest key for `{id}`, and something to send with it:\n\n  {key}\n\n  {command}\n"))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The card's example, with values that the bar allows, so that it gets as far as the price.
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
