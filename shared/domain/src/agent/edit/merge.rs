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
    let ids = sides.map(step_ids);
    if was == yours || theirs == yours {
        theirs.clone()
    } else if was == theirs {
        yours.clone()
    } else if sides.iter().all(|side| side.is_object()) {
        let names: BTreeSet<_> = sides.iter().filter_map(|side| side.as_object()).flat_map(|it| it.keys()).collect();
        let merged =
            names.into_iter().map(|name| (name, merge_at(&inner(name), sides.map(|side| &side[name]), conflicts)));
        merged.filter(|(_, value)| !value.is_null()).collect()
    } else if let Some(steps) = ids[0].as_ref().filter(|_| ids[0] == ids[1] && ids[0] == ids[2]) {
        (0..steps.len()).map(|at| merge_at(&inner(&at.to_string()), sides.map(|side| &side[at]), conflicts)).collect()
    } else {
        conflicts.push(Conflict { field: field.to_owned(), theirs: theirs.clone(), yours: yours.clone() });
        yours.clone()
    }
}

fn step_ids(list: &Value) -> Option<Vec<&Value>> {
    list.as_array()?.iter().map(|step| step.get("id")).collect()
}
