//! What an owner changes in the console: the bar, or one flow.
//!
//! An edit holds the part as the owner loaded it and as they want it. Only the difference is applied, so two owners'
//! edits both stand unless they change the same setting.

mod changes;
pub mod in_toml;
mod merge;

use serde_json::{Value, json};

use super::config::{AgentConfig, EditablePart};
use crate::base::invalid::Invalid;
use crate::base::json;
use crate::flow::Flow;
use crate::represent::Bar;

pub use changes::{Change, Edits, Settings, would_undo};
pub use merge::Conflict;

/// The most that edits may bring an agent's bar to, and all its flows to. Every function holds the config in memory, and
/// serves other owners' agents too.
const MAX_EDITED_BYTES: usize = 256 * 1024;
const MAX_EDITED_VALUES: usize = 10_000;

pub enum Edit {
    Bar {
        was: Bar,
        now: Bar,
    },
    /// A new flow has no `was`, and a removed one no `now`.
    Flow {
        was: Option<Flow>,
        now: Option<Flow>,
    },
}

/// A config with an edit applied. Where there is a conflict, it has the edit's value.
pub struct Edited {
    pub config: AgentConfig,
    pub conflicts: Vec<Conflict>,
    /// The part that was edited, as it stands and as it would be.
    pub current: Value,
    pub merged: Value,
    /// The path of that part in the config.
    at: String,
}

impl Edit {
    pub fn of_bar(was: &Value, now: &Value) -> Result<Self, Invalid> {
        let mut now: Bar = json::read(now).map_err(|fault| fault.under("now"))?;
        // A calendar is a URL that Postern fetches, or a secret that it opens.
        if !now.calendars.is_empty() {
            return Err(Invalid::new("now.calendars", "is set only in the agent's file", "leave it out"));
        }
        now.clean_allowed_values();
        Ok(Self::Bar { was: json::read(was).map_err(|fault| fault.under("was"))?, now })
    }

    pub fn of_flow(was: &Value, now: &Value) -> Result<Self, Invalid> {
        let read = |field, flow| flow_in(flow).map_err(|fault| fault.under(field));
        match (read("was", was)?, read("now", now)?) {
            (None, None) => Err(Invalid::new("now", "is missing", "give a flow, or the one to remove as `was`")),
            (Some(was), Some(now)) if was.id != now.id => {
                let remedy = "save it as a new flow, and then remove this one";
                Err(Invalid::new("now.id", "cannot change, since callers and tiers know the flow by it", remedy))
            }
            (was, now) => Ok(Self::Flow { was, now }),
        }
    }

    pub fn part(&self) -> EditablePart {
        match self {
            Self::Bar { .. } => EditablePart::Represent,
            Self::Flow { .. } => EditablePart::Flows,
        }
    }

    pub fn apply(&self, config: &AgentConfig) -> Result<Edited, Invalid> {
        let edited = match self {
            Self::Bar { was, now } => with_bar(config.clone(), was, now),
            Self::Flow { was, now } => with_flow(config.clone(), was.as_ref(), now.as_ref()),
        };
        let checked = |edited: Edited| {
            // A flow that can only be copied to the file adds nothing here, so it is measured alone.
            if self.part() == EditablePart::Flows && config.editable.contains(&EditablePart::Flows) {
                check_growth("the agent's flows", &json!(config.flows), &json!(edited.config.flows))?;
            } else {
                check_growth("it", &edited.current, &edited.merged)?;
            }
            in_toml::check_writable(&edited.merged).map(|()| edited)
        };
        edited.and_then(checked).map_err(|fault| fault.under("now"))
    }
}

impl Edited {
    /// The flow that was edited, unless it was removed.
    pub fn flow(&self) -> Option<&Flow> {
        self.config.flows.iter().rfind(|flow| self.merged["id"] == flow.id)
    }

    /// Names a fault of the whole config by its place in the edit, if it has one there.
    pub fn locate(&self, fault: Invalid) -> Invalid {
        match fault.field.strip_prefix(&self.at).filter(|rest| rest.is_empty() || rest.starts_with('.')) {
            Some(rest) => Invalid { field: format!("now{rest}"), ..fault },
            None => fault,
        }
    }
}

/// The bar as an owner is shown it.
pub fn shown_bar(config: &AgentConfig) -> Option<Bar> {
    config.represent.clone().map(|bar| Bar { calendars: Vec::new(), ..bar })
}

/// A file may hold more than the limits, and an edit that adds nothing to it passes.
fn check_growth(what: &str, before: &Value, after: &Value) -> Result<(), Invalid> {
    let outgrows = |size: fn(&Value) -> usize, limit: usize| size(after) > limit.max(size(before));
    if outgrows(|parts| json::write(parts).len(), MAX_EDITED_BYTES) || outgrows(json::count_values, MAX_EDITED_VALUES) {
        let (size, values) = (MAX_EDITED_BYTES / 1024, MAX_EDITED_VALUES);
        let problem = format!("would bring {what} to over {size} KiB or {values} values");
        return Err(Invalid::new("", problem, "take something out"));
    }
    Ok(())
}

fn with_bar(mut config: AgentConfig, was: &Bar, now: &Bar) -> Result<Edited, Invalid> {
    let current = json!(shown_bar(&config));
    let (merged, conflicts) = merge::merge(&json!(was), &json!(now), &current);
    config.represent = Some(Bar { calendars: config.calendars().cloned().collect(), ..json::read(&merged)? });
    Ok(Edited { config, conflicts, current, merged, at: "represent".to_owned() })
}

fn flow_in(written: &Value) -> Result<Option<Flow>, Invalid> {
    (!written.is_null()).then(|| json::read(written)).transpose()
}

fn with_flow(mut config: AgentConfig, was: Option<&Flow>, now: Option<&Flow>) -> Result<Edited, Invalid> {
    let flows = &mut config.flows;
    // If the flow is already as it is wanted, this is the same edit again.
    let place = was.and_then(|was| flows.iter().position(|flow| flow.id == was.id));
    let place = place.or_else(|| flows.iter().position(|flow| Some(flow) == now));
    if place.is_none() && flows.iter().any(|flow| now.is_some_and(|now| now.id == flow.id)) {
        return Err(Invalid::new("id", "is another flow's", "choose another"));
    }
    let old = place.map(|place| flows.remove(place));
    let current = json!(old);
    let (merged, conflicts) = merge::merge(&json!(was), &json!(now), &current);
    let new = flow_in(&merged)?;
    // Such a flow gives callers a tool that they may not use, and its steps are all that confines them.
    let reworded = |new: &Flow| old.as_ref().is_some_and(|old| old.is_alike_but_for_description(new));
    if new.as_ref().is_some_and(|new| !new.wraps.is_empty() && !reworded(new)) {
        let problem = "is set, so only this flow's description can be changed here";
        return Err(Invalid::new("wraps", problem, "make the change in the agent's file"));
    }
    let place = place.unwrap_or(flows.len());
    flows.splice(place..place, new);
    Ok(Edited { config, conflicts, current, merged, at: format!("flows.{place}") })
}
