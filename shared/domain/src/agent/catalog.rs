//! An agent's catalog of tools and knowledge. It is bulky, so it is stored apart from the config, and handling a
//! proposal never loads it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::access::TierRules;
use crate::base::text::matches_any;
use crate::base::versions::{self, Needs, Unreadable, Upgrade};
use crate::router::knowledge::{Enquiry, Passage};
use crate::router::{Profile, Toolbox, stems};
use crate::tools::Tool;

/// The upgrades between versions of the compiled catalog. There are none while the format is at version 1.
const UPGRADES: &[Upgrade] = &[];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub tools: Vec<Tool>,
    pub passages: Vec<Passage>,
    #[serde(skip)]
    profiles: OnceLock<Vec<Profile>>,
    #[serde(skip)]
    passage_stems: OnceLock<Vec<BTreeSet<String>>>,
}

#[derive(Deserialize)]
struct Compiled {
    #[serde(rename = "library")]
    catalog: Catalog,
}

impl Catalog {
    pub fn new(tools: Vec<Tool>, passages: Vec<Passage>) -> Self {
        Self { tools, passages, ..Self::default() }
    }

    /// Serialises the catalog for storage. An empty catalog compiles to no bytes at all.
    pub fn compile(&self) -> Vec<u8> {
        if self.tools.is_empty() && self.passages.is_empty() {
            return Vec::new();
        }
        json!({"format": Needs::latest(UPGRADES).version, "library": self}).to_string().into_bytes()
    }

    pub fn from_stored(bytes: &[u8]) -> Result<Self, Unreadable> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        versions::read_compiled(bytes, UPGRADES).map(|Compiled { catalog }| catalog)
    }

    pub fn tools_for<'a>(&'a self, tier: &TierRules) -> impl Iterator<Item = &'a Tool> {
        self.tools.iter().filter(|tool| matches_any(&tier.tools, &tool.id))
    }

    pub fn toolbox(&self, tier: &TierRules) -> Toolbox<'_> {
        let profiles = self.profiles.get_or_init(|| self.tools.iter().map(Profile::of).collect());
        Toolbox {
            tools: self.tools.iter().zip(profiles).filter(|(tool, _)| matches_any(&tier.tools, &tool.id)).collect(),
        }
    }

    pub fn enquiry(&self, question: &str) -> Enquiry<'_> {
        let stems = self
            .passage_stems
            .get_or_init(|| self.passages.iter().map(|passage| stems(&passage.text).into_iter().collect()).collect());
        Enquiry::new(question, self.passages.iter().zip(stems))
    }
}
