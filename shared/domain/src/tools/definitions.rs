//! The schemas that an API's tools share. A large API's tools would not fit in memory if each had its own copies.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::Tool;

/// Schemas by name. A reference to one is `#/$defs/NAME`.
pub type Definitions = Map<String, Value>;

const PREFIX: &str = "#/$defs/";

impl Tool {
    /// Moves the tool's own definitions out. Within one document, a name always stands for the same schema.
    pub fn take_definitions(&mut self) -> Definitions {
        match self.schema.as_object_mut().and_then(|schema| schema.remove("$defs")) {
            Some(Value::Object(definitions)) => definitions,
            _ => Definitions::new(),
        }
    }

    pub(super) fn definition(&self, reference: &str) -> Option<&Value> {
        let name = reference.strip_prefix(PREFIX)?;
        self.schema["$defs"].get(name).or_else(|| self.shared.get(name))
    }

    /// The schema of the arguments, with every definition that it refers to.
    pub fn whole_schema(&self) -> Cow<'_, Value> {
        if self.shared.is_empty() || self.schema.get("$defs").is_some() {
            return Cow::Borrowed(&self.schema);
        }
        let (mut used, mut pending) = (Definitions::new(), vec![&self.schema]);
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                Value::String(text) => {
                    let named = text.strip_prefix(PREFIX).and_then(|name| self.shared.get_key_value(name));
                    if let Some((name, definition)) = named.filter(|(name, _)| !used.contains_key(*name)) {
                        used.insert(name.clone(), definition.clone());
                        pending.push(definition);
                    }
                }
                _ => {}
            }
        }
        let mut schema = self.schema.clone();
        if !used.is_empty() {
            schema["$defs"] = used.into();
        }
        Cow::Owned(schema)
    }
}
