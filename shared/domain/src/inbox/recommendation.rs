//! Postern's advice to the owner on an inbox item. The advice never holds a price floor, or a model's words.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recommendation {
    pub action: Advice,
    pub why: String,
    /// For a proposal: the number of the rule that escalated, and the terms behind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<BTreeMap<String, Value>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    Accept,
    Counter,
    Decline,
    /// Send the drafted reply, or start the waiting flow.
    Approve,
    Respond,
    /// Postern has no view: it is a matter for a person.
    Review,
}

impl Recommendation {
    pub fn new(action: Advice, why: impl Into<String>) -> Self {
        Self { action, why: why.into(), rule: None, terms: None }
    }

    pub fn by_rule(rule: u8, action: Advice, why: String, terms: BTreeMap<String, Value>) -> Self {
        Self { action, why, rule: Some(rule), terms: Some(terms) }
    }
}
