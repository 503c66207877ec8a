//! An agent's config: the shape of its file, and of the compiled form that is stored.

mod sources;
mod tiers;

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::invalid::{Invalid, filled};
use crate::json;
use crate::represent::{Bar, Kind, KindBar};

pub use sources::{Answers, Api, ApiCredential};
pub use tiers::{Mode, TierRules, Tiers, matches_any};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default)]
    pub owners: Vec<String>,
    #[serde(default)]
    pub card: CardAccess,
    #[serde(default)]
    pub strict_card: bool,
    #[serde(default = "default_rate")]
    pub rate_per_minute: NonZeroU32,
    /// Whether strangers may ask to be let in.
    #[serde(default)]
    pub knock: bool,
    #[serde(default)]
    pub tiers: Tiers,
    #[serde(default)]
    pub apis: Vec<Api>,
    pub answers: Option<Answers>,
    pub represent: Option<Bar>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CardAccess {
    #[default]
    Key,
    Public,
}

fn default_rate() -> NonZeroU32 {
    const { NonZeroU32::new(120).unwrap() }
}

impl AgentConfig {
    pub fn kinds(&self) -> impl Iterator<Item = (Kind, &KindBar)> {
        self.represent.iter().flat_map(|bar| &bar.kinds).map(|(kind, bar)| (*kind, bar))
    }

    /// Everything that is wrong, beyond what the types refuse.
    pub fn faults(&self) -> Vec<Invalid> {
        let mut faults: Vec<_> = filled(200, "name", &self.name).err().into_iter().collect();
        for (index, api) in self.apis.iter().enumerate() {
            faults.extend(api.faults().into_iter().map(|fault| fault.under(&format!("apis.{index}"))));
        }
        faults.extend(self.represent.iter().flat_map(Bar::faults).map(|fault| fault.under("represent")));
        faults
    }

    pub fn compile(&self) -> Vec<u8> {
        json!({"format": FORMAT, "agent": self}).to_string().into_bytes()
    }

    pub fn from_compiled(bytes: &[u8]) -> Result<Self, Invalid> {
        let compiled: Value = serde_json::from_slice(bytes)
            .map_err(|_| Invalid::new("config", "is not a compiled config", "upload it with `postern apply`"))?;
        if compiled["format"] != FORMAT {
            return Err(Invalid::new(
                "config",
                "has an unknown format",
                "use the same version of the CLI and the stack",
            ));
        }
        json::read(&compiled["agent"])
    }
}
