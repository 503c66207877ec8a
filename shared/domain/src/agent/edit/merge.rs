//! Merges two people's changes to the same JSON.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// A setting that someone else has changed in another way since the edit began.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "EditConflict")]
pub struct Conflict {
    /// Its dotted path. That is empty if one of the two removed the whole flow.
    pub field: String,
    pub theirs: Value,
    pub yours: Value,
}

/// Applies to `theirs` whatever differs between `was` and `yours`.
pub(super) fn merge(was: &Value, yours: &Value, theirs: &Value) -> (Value, Vec<Conflict>) {
    let mut conflicts = Vec::new();
    (merge_at("", [was, yours, theirs], &mut conflicts), conflicts)
}

fn merge_at(field: &str, sides @ [was, yours, theirs]: [&Value; 3], conflicts: &mut Vec<Conflict>) -> Value {
    let inner = |name: &str| if field.is_empty() { name.to_owned() } else { format!("{field}.{name}") };
    if was == yours || theirs == yours {
        theirs.clone()
    } else if was == theirs {
        yours.clone()
    } else if sides.iter().all(|side| side.is_object()) {
        let names: BTreeSet<_> = sides.iter().filter_map(|side| side.as_object()).flat_map(|it| it.keys()).collect();
        let merged =
            names.into_iter().map(|name| (name, merge_at(&inner(name), sides.map(|side| &side[name]), conflicts)));
        merged.filter(|(_, value)| !value.is_null()).collect()
    } else if let Some(ids) = merged_order(sides) {
        let merged = |(at, id): (usize, _)| merge_at(&inner(&at.to_string()), sides.map(|it| step(it, id)), conflicts);
        ids.into_iter().enumerate().map(merged).collect()
    } else {
        conflicts.push(Conflict { field: field.to_owned(), theirs: theirs.clone(), yours: yours.clone() });
        yours.clone()
    }
}

/// The steps' ids, if the sides are lists of steps, only one has changed which there are or their order, and no step
/// that it has removed was changed by the other.
fn merged_order(sides @ [was, ..]: [&Value; 3]) -> Option<Vec<&Value>> {
    let [old, yours, theirs] = sides.map(step_ids);
    let (old, yours, theirs) = (old?, yours?, theirs?);
    let ids = if yours == old { theirs } else { (theirs == old || theirs == yours).then_some(yours)? };
    let is_untouched = |id| sides.iter().all(|side| step(side, id).is_null() || step(side, id) == step(was, id));
    old.iter().all(|id| ids.contains(id) || is_untouched(id)).then_some(ids)
}

fn step<'a>(list: &'a Value, id: &Value) -> &'a Value {
    list.as_array().into_iter().flatten().find(|step| step["id"] == *id).unwrap_or(&Value::Null)
}

fn step_ids(list: &Value) -> Option<Vec<&Value>> {
    list.as_array()?.iter().map(|step| step.get("id")).collect()
}
