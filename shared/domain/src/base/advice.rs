//! Prompts for language models, and how their replies are read. A model only advises, and code decides.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::invalid::Invalid;

// INVARIANT: `system` holds only Postern's words and the owner's. A caller's words go in `user`, as JSON.
#[derive(Clone)]
pub struct Prompt {
    pub purpose: &'static str,
    pub system: String,
    pub user: String,
    /// The JSON Schema of the reply, or `None` for plain text. Postern still checks the reply itself. The schema is
    /// text so that its fields keep their order, which a model follows: it should decide before it gives a confidence.
    pub schema: Option<String>,
    pub length: Length,
}

/// How much a model is asked to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// An answer that a caller is waiting for.
    Answer,
    /// One turn in a debate, of up to 200 words.
    Speech,
}

/// Why a model's advice was not used. The reason is shown to the owner, and never quotes the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsure(pub &'static str);

/// How sure a model is, from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

impl Prompt {
    /// Builds a prompt that asks for a JSON object with `fields`, each a name and a schema, followed by `confidence`.
    pub(crate) fn new(purpose: &'static str, instructions: String, data: &Value, fields: &[(&str, Value)]) -> Self {
        let confidence = ("confidence", json!({"type": "number", "minimum": 0, "maximum": 1}));
        let all = || fields.iter().chain([&confidence]);
        let properties = all().map(|(name, schema)| format!(r#""{name}":{schema}"#)).collect::<Vec<_>>().join(",");
        let required: Value = all().map(|(name, _)| *name).collect();
        let schema = format!(
            r#"{{"type":"object","properties":{{{properties}}},"required":{required},"additionalProperties":false}}"#
        );
        let system =
            instructions + &format!("\n\nReply with one JSON object and nothing else, to this schema: {schema}");
        Self { purpose, system, user: data.to_string(), schema: Some(schema), length: Length::Answer }
    }
}

impl Confidence {
    pub const USUAL_FLOOR: Self = Self(0.8);

    pub(crate) fn at_least(self, floor: Self) -> Result<(), Unsure> {
        if self.0 >= floor.0 { Ok(()) } else { Err(Unsure("the model was not confident enough")) }
    }
}

impl TryFrom<f64> for Confidence {
    type Error = Invalid;

    fn try_from(value: f64) -> Result<Self, Invalid> {
        (0.0..=1.0)
            .contains(&value)
            .then_some(Self(value))
            .ok_or_else(|| Invalid::new("", "is not a confidence", "give a number from 0 to 1"))
    }
}

/// Reads a model's reply, which must be one JSON object, bare or in a code fence.
pub(crate) fn read_advice<T: DeserializeOwned>(reply: &str) -> Result<T, Unsure> {
    let reply = reply.trim();
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.trim_start_matches("json").strip_suffix("```"));
    crate::base::json::parse(fenced.unwrap_or(reply).as_bytes())
        .and_then(|value| crate::base::json::read(&value))
        .map_err(|_| Unsure("the model's reply was not in the form asked for"))
}
