//! `[contacts.NAME]`: contacts as code.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::AgentConfig;
use crate::access::attributes::{Attributes, check_attributes};
use crate::access::{Contact, Origin, Tier};
use crate::base::invalid::{Invalid, filled};
use crate::base::text::{fold, matches_any};
use crate::rules::Who;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeclaredContact {
    #[serde(default = "known")]
    pub tier: Tier,
    /// What rules and headers can read, as `contact.NAME`.
    #[serde(default)]
    pub attributes: Attributes,
    /// Glob patterns that narrow the tools which the tier allows.
    pub tools: Option<Vec<String>>,
    pub rate_per_minute: Option<NonZeroU32>,
    /// The most requests in a UTC day.
    pub per_day: Option<NonZeroU32>,
}

fn known() -> Tier {
    Tier::Known
}

impl AgentConfig {
    /// The declaration of the contact that an owner gave this name, however either is spelt.
    pub fn declared_as(&self, name: &str) -> Option<(&String, &DeclaredContact)> {
        self.contacts.get_key_value(name).or_else(|| self.contacts.iter().find(|(own, _)| fold(own) == fold(name)))
    }

    /// A stranger chose their own name, so it never makes them a declared contact.
    pub fn declaration_of(&self, contact: &Contact) -> Option<(&String, &DeclaredContact)> {
        self.declared_as(&contact.name).filter(|_| contact.origin == Origin::Invited)
    }

    pub fn who(&self, contact: &Contact) -> Who<'_> {
        Who { tier: contact.tier, declared: self.declaration_of(contact).map(|(name, _)| name.as_str()) }
    }

    pub fn attributes_of<'a>(&'a self, contact: &'a Contact) -> &'a Attributes {
        self.declaration_of(contact).map_or(&contact.attributes, |(_, declared)| &declared.attributes)
    }

    /// The variable `contact` of an expression.
    pub fn variable_for(&self, contact: &Contact) -> Value {
        let mut fields = self.attributes_of(contact).clone();
        let own = [
            ("id", Some(contact.id.as_str())),
            ("name", self.given_name(contact)),
            ("tier", Some(&contact.tier.to_string())),
        ]
        .map(|(field, value)| Some((field.to_owned(), value?.into())));
        fields.extend(own.into_iter().flatten());
        fields.into()
    }

    /// The name that an owner gave the contact. One that a stranger chose proves nothing, so no rule or upstream gets it.
    pub fn given_name<'a>(&'a self, contact: &'a Contact) -> Option<&'a str> {
        let name = self.declaration_of(contact).map_or(&contact.name, |(name, _)| name);
        (contact.origin == Origin::Invited).then_some(name)
    }

    /// Tells whether `who` may use a skill: both its tier and its own `tools` must list it.
    pub fn allows(&self, who: Who<'_>) -> impl Fn(&str) -> bool + use<'_> {
        let tier = self.tiers.of(who.tier).tools;
        let own = who.declared.and_then(|name| self.contacts.get(name)?.tools.as_ref());
        move |skill| matches_any(&tier, skill) && own.is_none_or(|own| matches_any(own, skill))
    }

    pub(super) fn contact_faults(&self) -> Vec<Invalid> {
        let mut names = std::collections::HashSet::new();
        let faults = self.contacts.iter().filter_map(|(name, declared)| {
            let is_repeated = !names.insert(fold(name));
            let repeated = is_repeated.then(|| Invalid::new("", "is another contact's name too", "give each its own"));
            let blocked = (declared.tier == Tier::Blocked).then(|| {
                Invalid::new(
                    "tier",
                    "is a block, which no later `apply` could lift",
                    "use `postern contact trust ID blocked`",
                )
            });
            let fault = filled(200, "", name)
                .err()
                .or(repeated)
                .or(blocked)
                .or_else(|| check_attributes(&declared.attributes).err())?;
            Some(fault.under(&format!("contacts.{name}")))
        });
        faults.collect()
    }
}
