//! The tools that a caller is shown: its skills and kinds of proposal, and three that work with any task.

use postern_domain::access::Tier;
use postern_domain::agent::Offer;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::text::excerpt;
use postern_domain::represent::{Kind, KindBar, schema};
use postern_domain::tools::{Effect, Tool as Skill, portable_name};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

/// With more skills than this, a caller searches for them. Every listed tool takes room in its model's context.
const MAX_LISTED: usize = 40;
const MAX_FOUND: usize = 8;
const MAX_DESCRIPTION_CHARS: usize = 1000;
pub const GENERAL: [&str; 3] = ["ask", "answer", "confirm"];
const SEARCHING: [&str; 2] = ["search_skills", "run_skill"];

pub fn list(config: &AgentConfig, offer: &Offer, tier: Tier) -> Vec<Tool> {
    let skills = match offer.tools().count() {
        // Assistants keep their first list, so this one must serve after the owner has approved.
        _ if tier == Tier::Unknown => searching("Finds this agent's skills, once its owner has let you in"),
        ..=MAX_LISTED => offer.tools().map(|skill| typed(config, skill)).collect(),
        count => searching(&format!("Finds skills among this agent's {count}")),
    };
    general().into_iter().chain(config.kinds().map(|(kind, bar)| proposing(kind, bar))).chain(skills).collect()
}

pub fn name_of(config: &AgentConfig, skill: &Skill) -> String {
    let is_own = GENERAL.iter().chain(&SEARCHING).any(|own| *own == skill.id);
    portable_name(&skill.id, is_own || kind_named(config, &skill.id).is_some())
}

/// Finds a skill by its own id, or by the name under which it is listed.
pub fn skill_named<'a>(config: &AgentConfig, offer: &'a Offer, name: &str) -> Option<&'a Skill> {
    offer.tools().find(|skill| skill.id == name).or_else(|| offer.tools().find(|skill| name_of(config, skill) == name))
}

pub fn kind_named(config: &AgentConfig, name: &str) -> Option<Kind> {
    let wanted = name.strip_prefix("propose_")?;
    config.kinds().map(|(kind, _)| kind).find(|kind| kind.to_string() == wanted)
}

/// The result of `search_skills`.
pub fn search(offer: &Offer, query: &str) -> Value {
    let found = offer.toolbox(&[]).search(query).into_iter().take(MAX_FOUND).map(|skill| {
        let is_read = skill.effect == Effect::Read;
        json!({"skill": skill.id, "description": description(skill), "readOnly": is_read, "inputSchema": skill.portable_schema()})
    });
    json!({"skills": found.collect::<Vec<_>>()})
}

fn description(skill: &Skill) -> String {
    let (purpose, more) = (skill.purpose(), skill.description.trim());
    let text = if more.starts_with(purpose) { more.to_owned() } else { format!("{purpose}\n\n{more}") };
    excerpt(text.trim(), MAX_DESCRIPTION_CHARS)
}

fn typed(config: &AgentConfig, skill: &Skill) -> Tool {
    let schema = skill.portable_schema().as_object().cloned().unwrap_or_default();
    Tool::new(name_of(config, skill), description(skill), schema)
        .with_annotations(ToolAnnotations::new().read_only(skill.effect == Effect::Read))
}

fn proposing(kind: Kind, bar: &KindBar) -> Tool {
    let description = format!(
        "Makes a {} proposal. It may be accepted at once, and that is a deal. To take a counter, call `answer` with the \
         `taskId` and the arguments {{\"accept\": true}}; or send {{\"terms\": {{...}}}} or {{\"withdraw\": true}}.",
        kind.to_string().replace('_', " "),
    );
    let properties = json!({
        "terms": schema::terms(bar),
        "represents": text("The person or organisation that makes the proposal."),
        "message": text("Anything else that the owner should read."),
        "requestId": text(REQUEST_ID),
    });
    tool(format!("propose_{kind}"), description, &properties, &["terms"])
        .with_annotations(ToolAnnotations::new().read_only(false))
}

fn searching(finds: &str) -> Vec<Tool> {
    let search = format!("{finds}, each with the schema of its arguments. `run_skill` runs one.");
    let run = json!({
        "skill": text("A `skill` from `search_skills`."),
        "arguments": {"type": "object", "description": "The skill's arguments, as its `inputSchema` says."},
    });
    vec![
        tool("search_skills", search, &json!({"query": text("What you want to do, in a few words.")}), &["query"])
            .with_annotations(ToolAnnotations::new().read_only(true)),
        tool("run_skill", "Runs a skill that `search_skills` found.", &run, &["skill"]),
    ]
}

const REQUEST_ID: &str = "Makes a retry safe: the same id and input get the first result again.";

fn general() -> Vec<Tool> {
    let task = text("The `taskId` of an earlier result.");
    let ask = json!({
        "message": text("The request, in words."),
        "skill": text("A skill's id, in place of words."),
        "arguments": {"type": "object", "description": "The skill's arguments."},
        "requestId": text(REQUEST_ID),
    });
    let mut answer = ask.clone();
    answer["taskId"] = task.clone();
    vec![
        tool(
            "ask",
            "Starts a task. The result is an answer, a question back, or a write that a person must confirm.",
            &ask,
            &[],
        ),
        tool(
            "answer",
            "Answers a task's question. With only `taskId`, reads how the task stands. It never confirms.",
            &answer,
            &["taskId"],
        ),
        tool(
            "confirm",
            "Runs a task's write. Call it only after the person has seen the skill and its arguments, and has said yes.",
            &json!({"taskId": task, "confirmation": text("The `confirmation` of the result that asked for it.")}),
            &["taskId", "confirmation"],
        ),
    ]
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn tool(name: impl Into<String>, description: impl Into<String>, properties: &Value, required: &[&str]) -> Tool {
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    Tool::new(name.into(), description.into(), schema.as_object().cloned().unwrap_or_default())
}
