//! Describes a kind for the public: the names and types of its terms, but none of the owner's private conditions.

use serde_json::{Map, Value, json};

use super::terms::{CURRENCY, TermType};
use super::{Kind, KindBar, SKILL};

/// The JSON Schema of the `terms` object in a proposal of this kind.
pub fn terms(bar: &KindBar) -> Value {
    let properties: Map<_, _> = bar
        .terms()
        .map(|term| {
            let schema = match TermType::of(term) {
                TermType::Money => json!({"type": "number"}),
                TermType::Date => json!({"type": "string", "format": "date"}),
                TermType::Minutes => json!({"type": "integer"}),
                TermType::Currency | TermType::Text => json!({"type": "string"}),
            };
            (term.to_owned(), schema)
        })
        .collect();
    let defaulted = |term: &&String| *term == CURRENCY && bar.currency.is_some();
    let required: Vec<_> = bar.required.iter().filter(|term| !defaulted(term)).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// An example request that can be sent as it is. Apart from the currency, its values are the same for every agent.
pub fn example(kind: Kind, bar: &KindBar) -> Value {
    let terms: Map<_, _> = bar
        .required
        .iter()
        .map(|term| {
            let value = match TermType::of(term) {
                TermType::Money => json!(1234),
                TermType::Currency => json!(bar.currency.as_deref().unwrap_or("USD")),
                TermType::Date => json!("2030-06-12"),
                TermType::Minutes => json!(30),
                TermType::Text => json!(format!("your {}", term.replace('_', " "))),
            };
            (term.clone(), value)
        })
        .collect();
    json!({"skill": SKILL, "arguments": {"represents": {"name": "Your organisation"}, "kind": kind, "terms": terms}})
}
