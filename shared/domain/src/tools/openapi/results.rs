//! Reads what a document says that an operation returns, to catch a misspelt path in a rule.

use serde_json::Value;

use super::parts::Parts;
use super::{Document, Operation};

/// How many lists and choices are looked through. They can refer to each other in a circle.
const MAX_DEPTH: usize = 4;

impl<'a> Document<'a> {
    /// Whether a result may have the field at this dotted `path`. It may, wherever the document does not say.
    pub fn may_return(&self, operation: &Operation<'a>, path: &str) -> bool {
        let responses = operation.fields["responses"].as_object().into_iter().flatten();
        let successes =
            responses.filter(|(status, _)| status.starts_with('2')).filter_map(|(_, it)| self.follow(it).ok());
        let schemas: Vec<_> = successes
            .flat_map(|response| {
                response["content"].as_object().into_iter().flat_map(|all| all.values()).chain([response])
            })
            .filter_map(|media| media.get("schema"))
            .collect();
        let steps: Vec<_> = path.split('.').collect();
        schemas.is_empty() || schemas.into_iter().any(|schema| self.may_have(&[schema], &steps, 0))
    }

    fn may_have(&self, schemas: &[&'a Value], steps: &[&str], depth: usize) -> bool {
        let (Some((step, rest)), Ok(parts)) = (steps.split_first(), Parts::of(self, schemas)) else { return true };
        let choices: Vec<_> =
            parts.each("anyOf").chain(parts.each("oneOf")).filter_map(Value::as_array).flatten().collect();
        let (items, fields): (Vec<_>, _) = (parts.each("items").collect(), parts.fields());
        let is_scalar = parts.each("type").any(|name| name.is_string() && name != "object" && name != "array");
        let says_nothing = !is_scalar && choices.is_empty() && items.is_empty() && fields.is_empty();
        let is_open = parts.each("additionalProperties").any(|others| others != false);
        let in_items = if *step == "*" || step.parse::<usize>().is_ok() { rest } else { steps };
        says_nothing
            || is_open
            || depth > MAX_DEPTH
            || fields.iter().any(|(name, field)| (*step == "*" || name == step) && self.may_have(field, rest, depth))
            || (!items.is_empty() && self.may_have(&items, in_items, depth + 1))
            || choices.into_iter().any(|choice| self.may_have(&[choice], steps, depth + 1))
    }
}
