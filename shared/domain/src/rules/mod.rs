//! `[[rules]]`: whose data a tool's call may touch, what of its result is shown, and when it runs with no person.

pub mod approvals;
mod faults;
mod paths;
mod screening;

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Tier;
use crate::base::expression::Expression;
use crate::base::text::{fold, matches_any};
use crate::tools::Tool;

pub use screening::{Refused, Screening, Trace};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Glob patterns for the tools that the rule applies to.
    pub tools: Vec<String>,
    /// Narrows the rule to these tiers.
    pub tiers: Option<Vec<Tier>>,
    /// Narrows the rule to these of the contacts that `[contacts]` declares.
    pub contacts: Option<Vec<String>>,
    /// Arguments that the rule sets. The caller neither sees nor sets them.
    #[serde(default)]
    pub bind: BTreeMap<String, Expression>,
    /// Reads whose results `require` and `approve` can use, each under its name.
    #[serde(default)]
    pub lookup: BTreeMap<String, Lookup>,
    /// What must be true, or else the call is refused.
    pub require: Option<Expression>,
    /// Dotted paths of the fields to take out of a result.
    #[serde(default)]
    pub hide: Vec<String>,
    /// Dotted paths of the only fields to keep in a result.
    pub show: Option<Vec<String>>,
    /// When a write runs with no person.
    pub approve: Option<Expression>,
    /// How many writes `approve` lets through for each contact in a UTC day.
    pub approve_per_day: Option<NonZeroU16>,
    /// Who, of the owners, may confirm a write. Nobody else can.
    #[serde(default)]
    pub approvers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    pub tool: String,
    #[serde(default)]
    pub arguments: BTreeMap<String, Expression>,
}

/// What decides which tools and rules a contact has.
#[derive(Debug, Clone, Copy)]
pub struct Who<'a> {
    pub tier: Tier,
    /// The contact's name in `[contacts]`, if it is declared there.
    pub declared: Option<&'a str>,
}

impl Who<'_> {
    /// Any contact of this tier that the config does not declare.
    pub fn any(tier: Tier) -> Self {
        Self { tier, declared: None }
    }
}

impl Rule {
    pub fn is_for(&self, who: Who<'_>) -> bool {
        let is_named =
            |names: &Vec<String>| who.declared.is_some_and(|own| names.iter().any(|name| fold(name) == fold(own)));
        self.tiers.as_ref().is_none_or(|tiers| tiers.contains(&who.tier)) && self.contacts.as_ref().is_none_or(is_named)
    }

    /// A flow makes no call itself. Rules apply to the tools of its steps.
    pub fn covers(&self, tool: &Tool) -> bool {
        !tool.is_flow() && matches_any(&self.tools, &tool.id)
    }

    /// Each expression, with the name of its field.
    pub fn expressions(&self) -> Vec<(String, &Expression)> {
        let bound = self.bind.iter().map(|(argument, value)| (format!("bind.{argument}"), value));
        let looked_up = self.lookup.iter().flat_map(|(name, lookup)| {
            lookup.arguments.iter().map(move |(argument, value)| (format!("lookup.{name}.arguments.{argument}"), value))
        });
        let conditions = [("require", &self.require), ("approve", &self.approve)];
        bound
            .chain(looked_up)
            .chain(conditions.into_iter().filter_map(|(field, it)| Some((field.to_owned(), it.as_ref()?))))
            .collect()
    }

    fn reads_result(&self) -> bool {
        self.require.as_ref().is_some_and(|require| require.uses("result"))
    }
}
