//! What the owner is told about an escalation. It names a rule and terms, and never a floor.

use serde::{Deserialize, Serialize};

use super::Terms;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recommendation {
    pub action: Advice,
    /// The number of the rule that escalated.
    pub rule: u8,
    pub why: String,
    /// The terms behind it.
    pub terms: Terms,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    Accept,
    Counter,
    Decline,
    /// The rules have no view: it is a matter for a person.
    Review,
}
