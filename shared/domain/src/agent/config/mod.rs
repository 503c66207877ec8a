//! An agent's config: the shape of its file, and of the compiled form that is stored.

mod answers;
mod brand;
mod contacts;
mod limits;
mod notify;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::access::{OutsideIssuer, Tier, Tiers};
use crate::agent::Catalog;
use crate::auction::RateCard;
use crate::base::ids::SecretName;
use crate::base::invalid::{Invalid, filled};
use crate::base::json;
use crate::base::text::matches_any;
use crate::base::versions::{self, Needs, UPGRADE_FIRST, Unreadable, Upgrade};
use crate::flow::{Flow, Step};
use crate::peer_tasks::Peers;
use crate::represent::imported::CalendarSource;
use crate::represent::{Bar, Kind, KindBar};
use crate::rules::Rule;
use crate::tools::{Api, McpSource, UpstreamCredential};

pub use answers::Answers;
pub use brand::Brand;
pub use contacts::DeclaredContact;
pub use limits::Limits;
pub use notify::{Channel, Notify, Slack, Webhook};

/// The upgrades between versions of the compiled config. Each only adds what [`AgentConfig::needs`] lists.
const UPGRADES: &[Upgrade] = &[|_| {}, |_| {}];

#[derive(Deserialize)]
struct Compiled {
    agent: AgentConfig,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default)]
    pub owners: Vec<String>,
    /// The parts that the owners may see and change in the console.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub editable: BTreeSet<EditablePart>,
    #[serde(default)]
    pub card: CardAccess,
    #[serde(default)]
    pub strict_card: bool,
    #[serde(default = "default_rate")]
    pub rate_per_minute: NonZeroU32,
    /// Whether strangers may ask to be let in.
    #[serde(default)]
    pub knock: bool,
    /// For how many days a finished session can be read, and a repeated request gets its first answer.
    #[serde(default = "default_retention")]
    pub retention_days: u16,
    /// For how many days the ledger keeps what was said in a session, from its last entry. Without it, for good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload_days: Option<u16>,
    #[serde(default, skip_serializing_if = "Limits::are_usual")]
    pub limits: Limits,
    pub notify: Option<Notify>,
    #[serde(default)]
    pub tiers: Tiers,
    #[serde(default)]
    pub apis: Vec<Api>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mcp: Vec<McpSource>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub contacts: BTreeMap<String, DeclaredContact>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub issuers: Vec<OutsideIssuer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    pub answers: Option<Answers>,
    pub represent: Option<Bar>,
    #[serde(default)]
    pub bids: Vec<RateCard>,
    #[serde(default)]
    pub flows: Vec<Flow>,
    #[serde(default)]
    pub brand: Brand,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardAccess {
    #[default]
    Key,
    Public,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EditablePart {
    Represent,
    Flows,
}

fn default_rate() -> NonZeroU32 {
    const { NonZeroU32::new(120).unwrap() }
}

fn default_retention() -> u16 {
    90
}

impl AgentConfig {
    pub fn has_issuer(&self, url: &str) -> bool {
        self.issuers.iter().any(|issuer| issuer.id() == url)
    }

    /// The URL of the backend: the A2A agent to which this one relays messages.
    pub fn backend(&self) -> Option<&str> {
        self.answers.as_ref()?.backend.as_deref()
    }

    /// The media types that the agent accepts, as its card lists them.
    pub fn input_modes(&self) -> Vec<&str> {
        match self.answers.as_ref().filter(|answers| answers.backend.is_some()).map(|answers| &answers.input_modes) {
            Some(Some(modes)) => modes.iter().map(|mode| mode.trim()).collect(),
            Some(None) => vec!["*/*"],
            None => vec!["application/json", "text/plain"],
        }
    }

    /// The names of all the secrets that this config refers to.
    pub fn secrets(&self) -> impl Iterator<Item = &SecretName> {
        let apis = self.credentials().filter_map(|credential| credential.form().secret());
        let webhook = self.notify.iter().filter_map(|notify| Some(&notify.webhook.as_ref()?.secret));
        let slack = self.notify.iter().filter_map(|notify| Some(&notify.slack.as_ref()?.secret));
        let calendars = self.calendars().filter_map(|source| source.secret.as_ref());
        apis.chain(webhook)
            .chain(slack)
            .chain(calendars)
            .chain(self.answers.iter().filter_map(|answers| answers.backend_secret.as_ref()))
    }

    fn credentials(&self) -> impl Iterator<Item = &UpstreamCredential> {
        let sources =
            self.apis.iter().map(|api| &api.credential).chain(self.mcp.iter().map(|source| &source.credential));
        sources.chain(self.answers.iter().map(|answers| &answers.credential)).flatten()
    }

    /// The settings of a tool's source. The indexes of `[[mcp]]` follow those of `[[apis]]`.
    pub fn source(&self, index: usize) -> Option<Cow<'_, Api>> {
        self.apis
            .get(index)
            .map(Cow::Borrowed)
            .or_else(|| Some(Cow::Owned(self.mcp.get(index - self.apis.len())?.as_api())))
    }

    pub fn takes(&self, media_type: &str) -> bool {
        let bare = media_type.split(';').next().unwrap_or_default().trim();
        self.input_modes().iter().any(|mode| WildMatch::new_case_insensitive(mode).matches(bare) || *mode == "*/*")
    }

    pub fn calendars(&self) -> impl Iterator<Item = &CalendarSource> {
        self.represent.iter().flat_map(|bar| &bar.calendars)
    }

    pub fn kinds(&self) -> impl Iterator<Item = (Kind, &KindBar)> {
        self.represent.iter().flat_map(|bar| &bar.kinds).map(|(kind, bar)| (*kind, bar))
    }

    /// Finds the faults that deserialising does not catch, and that need neither the catalog nor the peers to detect.
    pub fn faults(&self) -> Vec<Invalid> {
        let mut faults: Vec<_> = filled(200, "name", &self.name).err().into_iter().collect();
        for (index, api) in self.apis.iter().enumerate() {
            faults.extend(api.faults().into_iter().map(|fault| fault.under(&format!("apis.{index}"))));
        }
        if !(1..=3650).contains(&self.retention_days) {
            faults.push(Invalid::new("retention_days", "is out of range", "give 1 to 3650"));
        }
        if self.payload_days.is_some_and(|days| days < self.retention_days) {
            let remedy = format!("give at least {}, or lower `retention_days` too", self.retention_days);
            faults.push(Invalid::new("payload_days", "is less than `retention_days`", remedy));
        }
        let is_a_list = |owner: &String| owner.trim().contains(|c: char| c == ',' || c == ';' || c.is_whitespace());
        faults.extend(self.owners.iter().position(is_a_list).map(|index| {
            Invalid::new(format!("owners.{index}"), "is not one address or subject", "put each in its own quotes")
        }));
        for (index, source) in self.mcp.iter().enumerate() {
            faults.extend(source.faults().into_iter().map(|fault| fault.under(&format!("mcp.{index}"))));
        }
        if self.editable.contains(&EditablePart::Represent) && self.represent.is_none() {
            faults.push(Invalid::new(
                "editable",
                "names `represent`, which this agent lacks",
                "add it, or take it out",
            ));
        }
        faults.extend(self.contact_faults());
        faults.extend(OutsideIssuer::faults(&self.issuers));
        faults.extend(self.in_rules(|rule| rule.faults(&self.contacts.keys().collect::<Vec<_>>(), &self.owners)));
        faults.extend(RateCard::faults(&self.bids));
        faults.extend(self.in_flows(Flow::faults));
        faults.extend(self.brand.faults().map(|fault| fault.under("brand")));
        faults.extend(self.notify.iter().flat_map(Notify::faults).map(|fault| fault.under("notify")));
        faults.extend(self.answers.iter().flat_map(Answers::faults).map(|fault| fault.under("answers")));
        faults.extend(self.represent.iter().flat_map(Bar::faults).map(|fault| fault.under("represent")));
        faults
    }

    /// Finds the faults in how bids, flows, rules and contacts refer to the catalog's tools, such as naming one that does not exist.
    pub fn catalog_faults(&self, catalog: &Catalog) -> Vec<Invalid> {
        let skills = self.bids.iter().enumerate().filter_map(|(index, card)| Some((index, card.skill.as_ref()?)));
        let idle_globs = self.contacts.iter().filter_map(|(name, declared)| {
            let is_idle =
                |glob: &String| !catalog.tools.iter().any(|tool| matches_any(std::slice::from_ref(glob), &tool.id));
            let index = declared.tools.iter().flatten().position(is_idle)?;
            Some(Invalid::new(
                format!("contacts.{name}.tools.{index}"),
                "matches no tool",
                "use a tool's id, in its own case",
            ))
        });
        let unknown = skills.filter(|(_, skill)| catalog.tools.iter().all(|tool| tool.id != **skill));
        unknown
            .map(|(index, _)| {
                Invalid::new(format!("bids.{index}.skill"), "names no tool", "use an `operationId` from `[[apis]]`")
            })
            .chain(self.in_flows(|flow| flow.catalog_faults(&catalog.tools)))
            .chain(self.in_rules(|rule| rule.catalog_faults(&catalog.tools)))
            .chain(idle_globs)
            .collect()
    }

    /// Whether some tier may start `flow`, and has the tools for its steps.
    pub fn lets_run(&self, flow: &Flow, catalog: &Catalog) -> bool {
        [Tier::Known, Tier::Trusted].into_iter().any(|tier| flow.can_run(&self.tiers.of(tier).tools, &catalog.tools))
    }

    /// Finds the flow steps that name a peer which is not in `peers`.
    pub fn peer_faults(&self, peers: &Peers) -> Vec<Invalid> {
        let unknown =
            |(index, step): (usize, &Step)| peers.named(&format!("steps.{index}.peer"), step.peer.as_ref()?).err();
        self.in_flows(|flow| flow.steps.iter().enumerate().filter_map(unknown).collect()).collect()
    }

    fn in_flows(&self, faults: impl Fn(&Flow) -> Vec<Invalid>) -> impl Iterator<Item = Invalid> {
        self.flows.iter().enumerate().flat_map(move |(index, flow)| {
            faults(flow).into_iter().map(move |fault| fault.under(&format!("flows.{index}")))
        })
    }

    fn in_rules(&self, faults: impl Fn(&Rule) -> Vec<Invalid>) -> impl Iterator<Item = Invalid> {
        self.rules.iter().enumerate().flat_map(move |(index, rule)| {
            faults(rule).into_iter().map(move |fault| fault.under(&format!("rules.{index}")))
        })
    }

    /// An older version must not serve this config without these.
    fn needs(&self) -> Needs {
        let answers = self.answers.iter().map(|answers| answers.identify || !answers.headers.is_empty());
        Needs::of_features([
            ("rules", !self.rules.is_empty()),
            ("contacts", !self.contacts.is_empty()),
            ("mcp", !self.mcp.is_empty()),
            (
                "identify",
                self.apis.iter().map(|api| api.identify || !api.headers.is_empty()).chain(answers).any(|is_set| is_set),
            ),
            ("flows.result", self.flows.iter().any(|flow| !flow.result)),
        ])
        .or_later(3, "represent.calendars", self.calendars().next().is_some())
    }

    pub fn compile(&self) -> Vec<u8> {
        self.needs().mark(json!({"agent": self}))
    }

    /// Reads a stored config. Fields that a later version added are ignored, unless that version marked the config as
    /// needing them because they restrict something.
    pub fn from_stored(bytes: &[u8]) -> Result<Self, Unreadable> {
        versions::read_compiled(bytes, UPGRADES).map(|Compiled { agent }| agent)
    }

    /// Reads a config that is being applied. Unknown fields are refused, so that no setting is silently dropped.
    pub fn from_uploaded(bytes: &[u8]) -> Result<Self, Invalid> {
        let not_compiled = || Invalid::new("config", "is not a compiled config", "upload it with `postern apply`");
        let compiled: Value = serde_json::from_slice(bytes).map_err(|_| not_compiled())?;
        let needs = Needs::deserialize(&compiled).map_err(|_| Unreadable::Unknown);
        let pending = needs
            .and_then(|needs| needs.pending(UPGRADES))
            .map_err(|why| why.on_upload("config", "has an unknown format"))?;
        json::read(&versions::upgraded(bytes, pending).map_err(|_| not_compiled())?["agent"]).map_err(|fault| {
            if fault.problem.starts_with("unknown field") {
                return Invalid::new(fault.field, "is not a setting in this deployment's version", UPGRADE_FIRST);
            }
            fault
        })
    }
}
