//! Preserves the fields that a later release stored in an item, when this release writes the item again.

use postern_domain::base::versions::{self, Upgrade};
use serde_json::Value;

use super::record::{self, Record};
use super::row::Row;

/// The parts of an item that this version does not know.
#[derive(Debug)]
pub(super) struct Unknown {
    pub attributes: Row,
    /// Set if the JSON has unknown fields: the JSON as stored, and the JSON as this version would write it.
    json: Option<(Value, Value)>,
}

impl Unknown {
    /// Finds the unknown parts of an item. Returns `None` in the usual case, where writing `value` would lose nothing.
    pub fn beside<T: Record>(value: &T, stored: &[u8], upgrades: &[Upgrade], attributes: Row) -> Option<Self> {
        let known = record::write(value);
        let parsed = || Some((versions::upgraded(stored, upgrades).ok()?, serde_json::from_str(&known).ok()?));
        let json = (known.as_bytes() != stored).then(parsed).flatten().filter(|(stored, known)| stored != known);
        (json.is_some() || !attributes.is_empty()).then_some(Self { attributes, json })
    }

    /// Returns `json`, the item's new value, with the unknown fields put back.
    pub fn restored_in(&self, json: String) -> String {
        let Some((stored, known)) = &self.json else { return json };
        let Ok(mut new) = serde_json::from_str(&json) else { return json };
        restore(stored, known, &mut new);
        new.to_string()
    }
}

/// Copies into `new` the fields that are in `stored` but not in `known`. A field is kept only while the object that
/// holds it is kept. An object with another `id` is another object, and so is a list's item that has changed at all:
/// a webhook with a new URL must not inherit what a later version sealed for the old one.
fn restore(stored: &Value, known: &Value, new: &mut Value) {
    match (stored, known, new) {
        (Value::Object(stored), Value::Object(known), Value::Object(new)) if known.get("id") == new.get("id") => {
            for (name, field) in stored {
                match (known.get(name), new.get_mut(name)) {
                    (Some(known), Some(new)) => restore(field, known, new),
                    (None, None) => drop(new.insert(name.clone(), field.clone())),
                    _ => {}
                }
            }
        }
        (Value::Array(stored), Value::Array(known), Value::Array(new)) => {
            for (item, known) in stored.iter().zip(known).filter(|(item, known)| item != known) {
                if let Some(new) = new.iter_mut().find(|new| *new == known) {
                    restore(item, known, new);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_unknown_field_follows_its_object_and_goes_with_it() {
        let known =
            json!({"n": 1, "gone": 1, "item": {"id": "a"}, "list": [{"id": "x", "n": 1}, {"id": "y"}, {"n": 3}]});
        let stored = json!({
            "n": 1, "gone": 1, "later": 1, "item": {"id": "a", "later": 2},
            "list": [{"id": "x", "n": 1, "later": 3}, {"id": "y", "later": 4}, {"n": 3, "later": 5}],
        });
        let mut new = json!({"n": 2, "item": {"id": "b"}, "list": [{"n": 3}, {"id": "z"}, {"id": "x", "n": 2}]});
        restore(&stored, &known, &mut new);
        let list = json!([{"n": 3, "later": 5}, {"id": "z"}, {"id": "x", "n": 2}]);
        assert_eq!(new, json!({"n": 2, "later": 1, "item": {"id": "b"}, "list": list}));
    }
}
