//! Builds the cards in which an agent describes itself. A card claims only what works, and never reveals the prices or
//! other private conditions of the owner's bar.

mod security;
pub mod signing;

use serde_json::{Map, Value, json};

use crate::a2a::extensions::{A2UI_CATALOG, A2UI_EXTENSION, SCHEMA_URL_EXTENSION, SCHEMAS_EXTENSION};
use crate::agent::config::AgentConfig;
use crate::auction::RateCard;
use crate::base::ids::AgentId;
use crate::base::public_url::PublicUrl;
use crate::base::text::listed;
use crate::represent::{self, Bar, TURN_CAP, schema};
use crate::tools::Tool;

/// The most that a card carries in argument schemas. Above this it says where to fetch each, because a large API's card
/// would exceed what a Lambda function can send.
const MAX_SCHEMA_BYTES: usize = 512 * 1024;

/// The A2A 1.0 Agent Card, before it is signed. `tools` are those that its reader may use.
// INVARIANT: no required field is empty. Clients drop empty fields before they verify a signature, while the
// specification keeps the required ones, so the two would disagree about what was signed.
pub fn agent_card(id: &AgentId, config: &AgentConfig, tools: &[&Tool], url: &PublicUrl) -> Value {
    let modes = ["application/json", "text/plain"];
    let interface =
        |binding, version| json!({"url": url.agent(id), "protocolBinding": binding, "protocolVersion": version});
    let mut skills: Vec<_> =
        config.represent.iter().map(represent_skill).chain(tools.iter().map(|tool| tool_skill(tool))).collect();
    let taken: Vec<_> = skills.iter().map(|skill| skill["id"].clone()).collect();
    skills.extend(config.bids.iter().map(bidding_skill).filter(|skill| !taken.contains(&skill["id"])));
    if skills.is_empty() || (config.answers.is_some() && skills.iter().all(|skill| skill["id"] != "words")) {
        skills.push(json!({
            "id": "words",
            "name": "Ask in words",
            "description": "Send a question as text. Its task says whether the agent or its owner answered.",
            "tags": ["words"],
        }));
    }
    let mut card = json!({
        "name": config.name,
        "description": description(config),
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [interface("JSONRPC", "1.0"), interface("HTTP+JSON", "1.0")],
        "capabilities": {"streaming": true, "pushNotifications": true, "extendedAgentCard": true},
        "defaultInputModes": config.input_modes(),
        "defaultOutputModes": modes,
        "skills": skills,
    });
    security::declare(&mut card, id, config.strict_card, url);
    // Each schema goes in as a string, because clients drop empty JSON values before they verify the signature.
    let mut bytes = 0;
    let each = tools.iter().map(|tool| (tool.id.clone(), tool.whole_schema().to_string()));
    let schemas: Map<_, _> = each
        .map_while(|(id, schema)| {
            let had_room = bytes <= MAX_SCHEMA_BYTES;
            bytes += schema.len();
            had_room.then(|| (id, schema.into()))
        })
        .collect();
    let mut extensions = vec![json!({
        "uri": A2UI_EXTENSION, "description": "Results and questions as controls.", "params": {"supportedCatalogIds": [A2UI_CATALOG]},
    })];
    if json!(schemas).to_string().len() > MAX_SCHEMA_BYTES {
        let description = "Where to fetch one skill's arguments, as a JSON Schema.";
        let params = json!({"url": format!("{}/schema?skill={{skill}}", url.agent(id))});
        extensions.insert(0, json!({"uri": SCHEMA_URL_EXTENSION, "description": description, "params": params}));
    } else if !schemas.is_empty() {
        let description = "Each skill's arguments, as the text of a JSON Schema.";
        extensions.insert(0, json!({"uri": SCHEMAS_EXTENSION, "description": description, "params": schemas}));
    }
    card["capabilities"]["extensions"] = extensions.into();
    if !config.strict_card {
        // These fields are for A2A 0.3 clients.
        card["url"] = json!(url.agent(id));
        card["protocolVersion"] = json!("0.3.0");
        card["preferredTransport"] = json!("JSONRPC");
        card["additionalInterfaces"] = ["JSONRPC", "HTTP+JSON"]
            .map(|transport| json!({"url": url.agent(id), "transport": transport}))
            .into_iter()
            .collect();
        card["supportsAuthenticatedExtendedCard"] = json!(true);
    }
    card
}

fn description(config: &AgentConfig) -> &str {
    if config.description.trim().is_empty() { &config.name } else { &config.description }
}

fn tool_skill(tool: &Tool) -> Value {
    let names = |required| tool.arguments().map(|(name, _)| name).filter(move |name| tool.requires(name) == required);
    let arguments = [("Needs", listed(names(true))), ("Also takes", listed(names(false)))];
    let arguments =
        arguments.iter().filter(|(_, names)| !names.is_empty()).map(|(lead, names)| format!("{lead} {names}."));
    let description: Vec<_> =
        std::iter::once(format!("{}.", tool.purpose().trim_end_matches('.'))).chain(arguments).collect();
    let mut skill =
        json!({"id": tool.id, "name": tool.purpose(), "description": description.join(" "), "tags": [tool.effect]});
    if tool.file_arguments().next().is_some() {
        skill["inputModes"] = json!(["application/json", "text/plain", "*/*"]);
    }
    skill
}

fn bidding_skill(RateCard { capability, .. }: &RateCard) -> Value {
    let description = r#"Bids for this kind of job. Send a data part {"rfp": {"requiredCapability": ...}}."#;
    json!({"id": capability, "name": format!("Bid for {capability}"), "description": description, "tags": [capability]})
}

/// Adds the fields that Amplifier's A2A client reads. A2A 1.0 defines neither, so the card's signature still holds.
pub fn for_amplifier(mut card: Value) -> Value {
    card["url"] = card["supportedInterfaces"][0]["url"].clone();
    // An immediate answer is never promised, because any task may have to wait for a person.
    card["capabilities"]["realtimeResponse"] = json!(false);
    card
}

fn represent_skill(bar: &Bar) -> Value {
    let kinds = || bar.kinds.keys().map(ToString::to_string);
    json!({
        "id": represent::SKILL,
        "name": "Make a proposal",
        "description": format!(
            "Decides proposals of these kinds: {}. Send one of the examples, with your own terms, as a data part \
             or as text. Answer a counter on the same task with the arguments {{\"accept\": true}} or \
             {{\"withdraw\": true}}. A task has at most {TURN_CAP} turns, and an acceptance comes with a signed receipt.",
            listed(kinds()),
        ),
        "tags": std::iter::once(represent::SKILL.to_owned()).chain(kinds()).collect::<Vec<_>>(),
        "examples": bar.kinds.iter().map(|(kind, bar)| schema::example(*kind, bar).to_string()).collect::<Vec<_>>(),
    })
}

/// The public card that lists the kinds of proposal an agent takes. `None` if its config has no `[represent]`.
pub fn represent_card(id: &AgentId, config: &AgentConfig, url: &PublicUrl) -> Option<Value> {
    let bar = config.represent.as_ref()?;
    let kinds: Map<_, _> = bar
        .kinds
        .iter()
        .map(|(kind, bar)| (kind.to_string(), json!({"currency": bar.currency, "terms": schema::terms(bar)})))
        .collect();
    Some(json!({
        "success": true,
        "agent": id,
        "name": config.name,
        "description": description(config),
        "archetype": bar.archetype,
        "kinds": kinds,
        "movableTerms": bar.archetype.movable_terms(),
        "turnCap": TURN_CAP,
        "address": url.represent(),
        "jwks": url.jwks(),
    }))
}
