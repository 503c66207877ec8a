//! A step's `when`. One that can never match is an error: its step would always be skipped, even if it asks for an
//! approval.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Flow, INPUT, InputType, Step, is_same, template};
use crate::base::expression::Expression;
use crate::base::invalid::Invalid;
use crate::base::text::as_words;

const OPERATORS: [&str; 8] = ["<", ">", "=", "!=", "≤", "≥", "≠", "{{"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a table of values, or an expression in quotes")]
pub(super) enum When {
    /// Maps paths of earlier values to what each must equal.
    Equal(Map<String, Value>),
    Expression(Expression),
}

impl Default for When {
    fn default() -> Self {
        Self::Equal(Map::new())
    }
}

impl When {
    /// The paths of the earlier values that the condition reads.
    pub(super) fn paths(&self) -> Vec<String> {
        match self {
            Self::Equal(wanted) => wanted.keys().cloned().collect(),
            Self::Expression(expression) => {
                let each = expression.mentions().iter();
                each.map(|it| {
                    it.field.as_ref().map_or_else(|| it.variable.clone(), |field| format!("{}.{field}", it.variable))
                })
                .collect()
            }
        }
    }
}

impl Flow {
    pub(super) fn check_when(&self, when: &When, earlier: &[Step]) -> Result<(), Invalid> {
        match when {
            When::Equal(all) => all.iter().try_for_each(|(path, wanted)| self.check_condition(path, wanted, earlier)),
            When::Expression(expression) => {
                let variables: Vec<_> = earlier.iter().map(|step| step.id.as_str()).chain([INPUT]).collect();
                expression.check(&variables).map_err(|fault| fault.under("when"))
            }
        }
    }

    /// `path` names the input, or one of the `earlier` steps.
    fn check_condition(&self, path: &str, wanted: &Value, earlier: &[Step]) -> Result<(), Invalid> {
        let (root, words) = (template::root(path), as_words(wanted));
        let field = path[root.len()..].trim_start_matches('.');
        let step = earlier.iter().find(|step| step.id == root);
        let kind = step.map_or_else(|| self.inputs.get(field).copied(), |step| step.r#type);
        let (problem, remedy) = match step {
            Some(step) if !step.choices.is_empty() => {
                if step.choices.iter().any(|choice| is_same(&json!(choice), wanted)) {
                    return Ok(());
                }
                ("waits for an answer that is not among the `choices`".to_owned(), "use one of them")
            }
            // An empty value matches a step that was skipped.
            Some(_) if words.is_empty() => return Ok(()),
            _ if OPERATORS.iter().any(|operator| words.trim_start().starts_with(operator)) => (
                format!("compares `{path}` with the text `{words}`, as it only tests for equality"),
                r#"write an expression, as in when = "input.amount >= 50""#,
            ),
            _ if kind.is_some_and(|kind| !kind.could_be(&words)) => {
                (format!("waits for a value that `{path}` can never have"), "give a value of its type")
            }
            Some(Step { peer: Some(_), .. }) if !matches!(template::root(field), "text" | "data") => {
                (format!("`{path}` is not a value of a peer's answer"), "use its `text`, or a field of its `data`")
            }
            None if path == INPUT => ("compares the whole input with one value".to_owned(), "use `input.NAME`"),
            _ => return Ok(()),
        };
        Err(Invalid::new("when", problem, remedy))
    }
}

impl InputType {
    fn could_be(self, words: &str) -> bool {
        // Conditions compare numbers by value, so an integer can match `20.0`.
        let number = || words.trim().parse::<rust_decimal::Decimal>();
        match self {
            Self::Integer => number().is_ok_and(|number| number.is_integer()),
            Self::Number => number().is_ok() || self.read(words).is_ok(),
            Self::String | Self::Boolean => self.read(words).is_ok(),
        }
    }
}
