//! Says in words what a new config lets callers do that the old one did not, and the reverse.
//!
//! A plan goes into a pipeline's log, so it names tools, contacts and settings, and never a value or an expression.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Catalog;
use super::config::AgentConfig;
use crate::access::{Mode, OutsideIssuer, Tier};
use crate::base::text::listed;
use crate::rules::{Rule, Who};
use crate::tools::{Effect, Tool};

const NAMES_SHOWN: usize = 20;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub config: &'a AgentConfig,
    pub catalog: &'a Catalog,
}

impl Side<'_> {
    /// The tools that `who` can have called, directly or through a flow that wraps them.
    fn reach(&self, who: Who<'_>) -> BTreeSet<String> {
        let allows = self.config.allows(who);
        let direct = self.catalog.tools.iter().filter(|tool| allows(&tool.id)).map(|tool| format!("`{}`", tool.id));
        let flows = self.config.flows.iter().filter(|flow| allows(&flow.id));
        let wrapped = flows.flat_map(|flow| {
            flow.wraps.iter().filter(|id| !allows(id)).map(move |id| format!("`{id}` through `{}`", flow.id))
        });
        direct.chain(wrapped).filter(|_| self.config.enabled).collect()
    }

    fn reach_of_contact(&self, name: &str) -> BTreeSet<String> {
        let declared = self.config.declared_as(name);
        declared
            .map(|(name, declared)| self.reach(Who { tier: declared.tier, declared: Some(name) }))
            .unwrap_or_default()
    }

    /// The rules that cover a tool.
    fn rules_on(&self, id: &str) -> Vec<&Rule> {
        self.config.rules.iter().filter(|rule| self.catalog.tool(id).is_some_and(|tool| rule.covers(tool))).collect()
    }
}

/// `old` is `None` for a new agent.
pub fn risks(old: Option<Side<'_>>, new: Side<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for tier in [Tier::Known, Tier::Trusted] {
        let before = old.map(|old| old.reach(Who::any(tier))).unwrap_or_default();
        lines.extend(gains_and_losses(&format!("The tier `{tier}`"), &before, &new.reach(Who::any(tier))));
        match (old.map(|old| old.config.tiers.of(tier).mode), new.config.tiers.of(tier).mode) {
            (Some(Mode::Ask), Mode::Auto) => lines.push(format!("The tier `{tier}` is now answered without you.")),
            (Some(Mode::Auto), Mode::Ask) => lines.push(format!("The tier `{tier}` now waits for you.")),
            _ => {}
        }
    }
    lines.extend(of_contacts(old, new));
    lines.extend(of_issuers(old.map_or(&[], |old| &old.config.issuers), &new.config.issuers));
    lines.extend(old.iter().flat_map(|old| of_tools(*old, new)));
    lines.extend(of_rules(old.map_or(&[], |old| &old.config.rules), &new.config.rules));
    lines
}

fn gains_and_losses(who: &str, before: &BTreeSet<String>, after: &BTreeSet<String>) -> Vec<String> {
    let line = |verb: &str, tools: Vec<&String>| {
        let more =
            tools.len().checked_sub(NAMES_SHOWN).filter(|more| *more > 0).map(|more| format!(", and {more} more"));
        let shown: Vec<_> = tools.iter().take(NAMES_SHOWN).map(|tool| tool.as_str()).collect();
        (!tools.is_empty()).then(|| format!("{who} {verb} {}{}.", shown.join(", "), more.unwrap_or_default()))
    };
    [line("gains", after.difference(before).collect()), line("loses", before.difference(after).collect())]
        .into_iter()
        .flatten()
        .collect()
}

fn of_contacts(old: Option<Side<'_>>, new: Side<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, declared) in &new.config.contacts {
        let (who, before) = (format!("The contact `{name}`"), old.and_then(|old| old.config.declared_as(name)));
        match before {
            None => lines.push(format!("{who} is declared, as `{}`.", declared.tier)),
            Some((_, before)) => {
                lines.extend(
                    (before.tier != declared.tier)
                        .then(|| format!("{who} goes from `{}` to `{}`.", before.tier, declared.tier)),
                );
                let changed = differing(&json!(before.attributes), &json!(declared.attributes));
                lines
                    .extend((!changed.is_empty()).then(|| format!("{who} has other attributes: {}.", listed(changed))));
            }
        }
        lines.extend(gains_and_losses(
            &who,
            &old.map(|old| old.reach_of_contact(name)).unwrap_or_default(),
            &new.reach_of_contact(name),
        ));
    }
    let gone =
        old.iter().flat_map(|old| old.config.contacts.keys()).filter(|name| new.config.declared_as(name).is_none());
    lines.extend(gone.map(|name| {
        format!("The contact `{name}` is no longer declared. It becomes `unknown`, and loses every tool.")
    }));
    lines
}

fn of_tools(old: Side<'_>, new: Side<'_>) -> Vec<String> {
    let (mut lines, mut reshaped) = (Vec::new(), Vec::new());
    for (before, tool) in new.catalog.tools.iter().filter_map(|tool| Some((old.catalog.tool(&tool.id)?, tool))) {
        let id = &tool.id;
        match (before.effect, tool.effect) {
            (Effect::Act, Effect::Read) => {
                lines.push(format!("`{id}` goes from `act` to `read`, and will run with no confirmation."));
            }
            (Effect::Read, Effect::Act) => {
                lines.push(format!("`{id}` goes from `read` to `act`, and will need a confirmation."));
            }
            _ => {}
        }
        if !old.rules_on(id).is_empty() && new.rules_on(id).is_empty() {
            lines.push(format!("`{id}` is no longer under any rule."));
        }
        reshaped.extend(
            (before.whole_schema() != tool.whole_schema() || before.description != tool.description).then_some(id),
        );
    }
    lines.extend((!reshaped.is_empty()).then(|| {
        format!("These have other arguments or descriptions: {}.", listed(reshaped.iter().take(NAMES_SHOWN)))
    }));
    // A tool that is renamed can slip out from under a glob.
    let is_loose =
        |tool: &&Tool| !tool.is_flow() && old.catalog.tool(&tool.id).is_none() && new.rules_on(&tool.id).is_empty();
    let loose: Vec<_> = new.catalog.tools.iter().filter(is_loose).map(|tool| &tool.id).take(NAMES_SHOWN).collect();
    lines.extend(
        (!loose.is_empty() && !new.config.rules.is_empty())
            .then(|| format!("These are new, and under no rule: {}.", listed(loose))),
    );
    // A glob can put a new write under an approval that has not changed.
    let is_approved = |side: Side<'_>, id: &str| side.rules_on(id).iter().any(|rule| rule.approve.is_some());
    let writes = new.catalog.tools.iter().filter(|tool| tool.effect == Effect::Act);
    let newly_approved = writes.filter(|tool| is_approved(new, &tool.id) && !is_approved(old, &tool.id));
    lines.extend(newly_approved.map(|tool| format!("`{}` can now run with no person.", tool.id)));
    lines
}

fn of_issuers(old: &[OutsideIssuer], new: &[OutsideIssuer]) -> Vec<String> {
    let added_or_changed = new.iter().filter(|issuer| !old.contains(issuer)).map(|issuer| {
        let (url, tier) = (issuer.id(), issuer.tier);
        match old.iter().find(|before| before.id() == url) {
            None => format!("Everyone with a token from `{url}` can now call, as `{tier}`."),
            Some(before) => {
                format!("The issuer `{url}` changes in {}.", listed(differing(&json!(before), &json!(issuer))))
            }
        }
    });
    let removed = old.iter().filter(|before| new.iter().all(|issuer| issuer.id() != before.id()));
    added_or_changed.chain(removed.map(|issuer| format!("Tokens from `{}` no longer work.", issuer.id()))).collect()
}

fn of_rules(old: &[Rule], new: &[Rule]) -> Vec<String> {
    let mut removed: Vec<_> = old.iter().filter(|rule| !new.contains(rule)).collect();
    let mut lines = Vec::new();
    let what = |rule: &Rule| {
        format!("{} on {}", if rule.approve.is_some() { "A standing approval" } else { "A rule" }, listed(&rule.tools))
    };
    let parts = |rule: &Rule| {
        listed(differing(
            &json!({"tools": rule.tools, "bind": {}, "lookup": {}, "hide": [], "approvers": []}),
            &json!(rule),
        ))
    };
    for rule in new.iter().filter(|rule| !old.contains(rule)) {
        let is_same_kind =
            |other: &&Rule| other.tools == rule.tools && other.approve.is_some() == rule.approve.is_some();
        lines.push(match removed.iter().position(is_same_kind) {
            Some(at) => {
                format!("{} changes in {}.", what(rule), listed(differing(&json!(removed.remove(at)), &json!(rule))))
            }
            None => format!("{} is added, with {}.", what(rule), parts(rule)),
        });
    }
    lines.extend(removed.into_iter().map(|rule| format!("{} is removed, with its {}.", what(rule), parts(rule))));
    lines
}

/// The names of the fields in which two objects differ.
fn differing(one: &Value, other: &Value) -> BTreeSet<String> {
    let names = [one, other].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    names.filter(|name| one[name] != other[name]).cloned().collect()
}
