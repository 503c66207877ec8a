//! The tools as one contact is offered them: those that it may use, without the arguments that rules set for it.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use super::Catalog;
use super::config::AgentConfig;
use crate::router::{Profile, Toolbox};
use crate::rules::Who;
use crate::tools::Tool;

/// The tools that have bound arguments, without them, by their index in the catalog.
pub(super) type Unbound = HashMap<usize, (Tool, Profile)>;

pub struct Offer {
    catalog: Arc<Catalog>,
    /// Whether the contact may use each of the catalog's tools.
    is_allowed: Vec<bool>,
    unbound: Option<Arc<Unbound>>,
}

impl Offer {
    pub fn new(config: &AgentConfig, catalog: Arc<Catalog>, who: Who<'_>) -> Self {
        let allows = config.allows(who);
        let binding: Vec<_> = (0..config.rules.len())
            .filter(|at| !config.rules[*at].bind.is_empty() && config.rules[*at].is_for(who))
            .collect();
        let unbound = (!binding.is_empty()).then(|| {
            let mut known = catalog.unbound.lock().unwrap_or_else(PoisonError::into_inner);
            known.entry(binding).or_insert_with_key(|binding| Arc::new(unbind(config, &catalog, binding))).clone()
        });
        Self { is_allowed: catalog.tools.iter().map(|tool| allows(&tool.id)).collect(), catalog, unbound }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn unbound(&self, index: usize) -> Option<&(Tool, Profile)> {
        self.unbound.as_ref()?.get(&index)
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        let allowed = self.catalog.tools.iter().enumerate().filter(|(index, _)| self.is_allowed[*index]);
        allowed.map(|(index, tool)| self.unbound(index).map_or(tool, |(tool, _)| tool))
    }

    /// The tools to route among. `wrapped` are those that a flow may use, though the contact may not.
    pub fn toolbox(&self, wrapped: &[String]) -> Toolbox<'_> {
        let all = self.catalog.tools.iter().zip(self.catalog.profiles()).enumerate();
        let usable = all.filter(|(index, (tool, _))| self.is_allowed[*index] || wrapped.contains(&tool.id));
        Toolbox {
            tools: usable
                .map(|(index, whole)| self.unbound(index).map_or(whole, |(tool, profile)| (tool, profile)))
                .collect(),
        }
    }
}

fn unbind(config: &AgentConfig, catalog: &Catalog, binding: &[usize]) -> Unbound {
    let unbound = catalog.tools.iter().enumerate().filter_map(|(index, tool)| {
        let rules = binding.iter().map(|at| &config.rules[*at]).filter(|rule| rule.covers(tool));
        let twins = rules.flat_map(|rule| rule.bind.keys()).flat_map(|argument| tool.twins_of(argument));
        let bound: Vec<_> = twins.map(|input| input.argument.as_str()).collect();
        let tool = (!bound.is_empty()).then(|| tool.without(&bound))?;
        let profile = Profile::of(&tool);
        Some((index, (tool, profile)))
    });
    unbound.collect()
}
