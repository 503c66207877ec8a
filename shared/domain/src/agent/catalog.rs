//! An agent's catalog of tools and knowledge. It is bulky, so it is stored apart from the config, and handling a
//! proposal never loads it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use serde::Deserialize;
use serde_json::json;

use super::offer::Unbound;
use super::{MAX_CHUNK_BYTES, MAX_CONFIG_CHUNKS};
use crate::access::TierRules;
use crate::base::json;
use crate::base::text::matches_any;
use crate::base::versions::{self, Needs, Unreadable, Upgrade};
use crate::flow::Flow;
use crate::router::knowledge::{Enquiry, Passage};
use crate::router::{Profile, Toolbox, stems};
use crate::tools::{Definitions, Encoding, Target, Tool};

/// The upgrades between versions of the compiled catalog. Version 2 only adds what [`Catalog::compile`] lists.
const UPGRADES: &[Upgrade] = &[|_| {}];
pub const MAX_CATALOG_BYTES: usize = MAX_CONFIG_CHUNKS * MAX_CHUNK_BYTES;

#[derive(Debug, Default, Deserialize)]
pub struct Catalog {
    pub tools: Vec<Tool>,
    pub passages: Vec<Passage>,
    #[serde(skip)]
    definitions: Arc<Definitions>,
    /// The tools as callers are offered them, by the indexes of the rules that bind arguments for those callers.
    #[serde(skip)]
    pub(super) unbound: Mutex<HashMap<Vec<usize>, Arc<Unbound>>>,
    #[serde(skip)]
    profiles: OnceLock<Vec<Profile>>,
    #[serde(skip)]
    passage_stems: OnceLock<Vec<BTreeSet<String>>>,
}

#[derive(Deserialize)]
struct Compiled {
    #[serde(rename = "library")]
    catalog: Catalog,
    #[serde(default)]
    definitions: Definitions,
}

impl Catalog {
    /// Gives the tools the schemas that they refer to and do not hold.
    #[must_use]
    pub fn sharing(mut self, definitions: Definitions) -> Self {
        self.definitions = Arc::new(definitions);
        for tool in &mut self.tools {
            tool.shared = self.definitions.clone();
        }
        self
    }

    pub fn new(tools: Vec<Tool>, passages: Vec<Passage>) -> Self {
        Self { tools, passages, ..Self::default() }
    }

    /// The same catalog, with the skills of these flows in place of any that it has.
    #[must_use]
    pub fn with_flows(&self, flows: &[Flow]) -> Self {
        let mut tools: Vec<_> = self.tools.iter().filter(|tool| !tool.is_flow()).cloned().collect();
        Flow::add_as_tools(flows, &mut tools);
        Self { definitions: self.definitions.clone(), ..Self::new(tools, self.passages.clone()) }
    }

    /// Serialises the catalog for storage. An empty catalog compiles to no bytes at all.
    pub fn compile(&self) -> Vec<u8> {
        if self.tools.is_empty() && self.passages.is_empty() {
            return Vec::new();
        }
        // Tools share their schemas only if they must, since no version before that could read the catalog.
        let whole = |tool: &Tool| Tool { schema: tool.whole_schema().into_owned(), ..tool.clone() };
        let room = MAX_CATALOG_BYTES.checked_sub(json::write(&self.passages).len() + 1000);
        let fits = room
            .and_then(|room| {
                self.tools.iter().try_fold(room, |room, tool| room.checked_sub(json::write(&whole(tool)).len() + 1))
            })
            .is_some();
        let mut content = json!({"library": {"passages": self.passages}});
        if fits {
            content["library"]["tools"] = self.tools.iter().map(|tool| json!(whole(tool))).collect();
        } else {
            (content["library"]["tools"], content["definitions"]) = (json!(self.tools), json!(*self.definitions));
        }
        let mut encodings = self.tools.iter().filter_map(Tool::body).map(|body| body.encoding);
        let needs = Needs::of_features([
            ("shared schemas", !fits),
            ("uploads", encodings.any(|encoding| encoding > Encoding::Text)),
            ("mcp", self.tools.iter().any(|tool| matches!(tool.target, Target::Mcp(_)))),
        ]);
        needs.mark(content)
    }

    pub fn from_stored(bytes: &[u8]) -> Result<Self, Unreadable> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        versions::read_compiled(bytes, UPGRADES).map(|Compiled { catalog, definitions }| catalog.sharing(definitions))
    }

    pub fn tool(&self, id: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.id == id)
    }

    pub(super) fn profiles(&self) -> &[Profile] {
        self.profiles.get_or_init(|| self.tools.iter().map(Profile::of).collect())
    }

    /// A tier's tools, before any rule. What a contact may use is an [`Offer`](super::Offer).
    pub fn toolbox(&self, tier: &TierRules) -> Toolbox<'_> {
        let profiles = self.profiles();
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
