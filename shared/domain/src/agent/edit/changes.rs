//! Lists what the console has changed in a config, so that `pull` can write it to the files and `apply` can keep it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::shown_bar;
use crate::agent::config::AgentConfig;
use crate::base::text::listed;

/// The settings that the console can change, as JSON in which the flows are keyed by their ids.
pub struct Settings {
    tree: Value,
    flow_ids: Vec<String>,
}

/// One setting that differs. A list counts as one, and a setting that is absent is null.
pub struct Change {
    pub path: Vec<String>,
    pub was: Value,
    pub now: Value,
}

impl Change {
    pub fn field(&self) -> String {
        self.path.join(".")
    }
}

impl Settings {
    pub fn of(config: &AgentConfig) -> Self {
        let flows: Value = config.flows.iter().map(|flow| (&flow.id, json!(flow))).collect();
        let flow_ids = config.flows.iter().map(|flow| flow.id.clone()).collect();
        Self { tree: json!({"represent": shown_bar(config), "flows": flows}), flow_ids }
    }

    pub fn at(&self, path: &[String]) -> &Value {
        path.iter().fold(&self.tree, |value, name| &value[name])
    }

    pub fn place_of_flow(&self, id: &str) -> Option<usize> {
        self.flow_ids.iter().position(|own| own == id)
    }

    /// New flows come in their own order.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut changes = differences(&[], &old.tree, &self.tree);
        changes.sort_by_key(|change| self.place_of_flow(change.path.get(1)?));
        changes
    }
}

/// What the console has made of an agent since its files were last applied.
pub struct Edits {
    /// Every revision from that one on, since the files may have been pulled at any of them.
    pub earlier: Vec<Settings>,
    pub current: Settings,
}

impl Edits {
    /// The changes that would bring `file` up to date in the settings that the console has touched.
    pub fn missing_from(&self, file: &Settings) -> Vec<Change> {
        let mut changes = self.current.changes_since(file);
        changes.retain(|change| self.earlier.iter().any(|earlier| *earlier.at(&change.path) != change.now));
        changes
    }

    /// Whether the file has a value of its own there, which no revision has had.
    pub fn conflicts_with(&self, change: &Change) -> bool {
        self.earlier.iter().all(|earlier| *earlier.at(&change.path) != change.was)
    }

    pub fn undone_by(&self, config: &AgentConfig) -> Vec<String> {
        self.missing_from(&Settings::of(config)).iter().map(Change::field).collect()
    }
}

fn differences(path: &[String], was: &Value, now: &Value) -> Vec<Change> {
    match (was, now) {
        _ if was == now => Vec::new(),
        (Value::Object(old), Value::Object(new)) => {
            let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            let inside =
                |name: &String| differences(&[path, std::slice::from_ref(name)].concat(), &was[name], &now[name]);
            names.into_iter().flat_map(inside).collect()
        }
        _ => vec![Change { path: path.to_vec(), was: was.clone(), now: now.clone() }],
    }
}

/// Says why a config is not applied. It names settings, and never their values.
pub fn would_undo(settings: &[String]) -> String {
    let remedy = "bring that into the files with `postern pull`, or undo it with `postern apply --force`";
    format!("this would undo what an owner has changed in the console: {}; {remedy}", listed(settings))
}
