//! `[tiers]`: how much a contact may do without the owner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Tier;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tiers {
    known: Overrides,
    trusted: Overrides,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Overrides {
    mode: Option<Mode>,
    tools: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Every message waits for the owner, with a draft.
    Ask,
    Auto,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TierRules {
    pub mode: Mode,
    /// Glob patterns for the ids of the tools that the tier may use.
    pub tools: Vec<String>,
}

impl Tiers {
    pub fn of(&self, tier: Tier) -> TierRules {
        let (overrides, mode, tools) = match tier {
            Tier::Known => (&self.known, Mode::Ask, Vec::new()),
            Tier::Trusted => (&self.trusted, Mode::Auto, vec!["*".to_owned()]),
            Tier::Unknown | Tier::Blocked => return TierRules { mode: Mode::Ask, tools: Vec::new() },
        };
        TierRules { mode: overrides.mode.unwrap_or(mode), tools: overrides.tools.clone().unwrap_or(tools) }
    }
}
