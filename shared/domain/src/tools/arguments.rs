//! Checks arguments against a tool's schema. Every call passes through here, however it was routed.

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Value, json};

use super::cleaning::is_rounded;
use super::{Arguments, Encoding, Place, Tool};
use crate::base::text::excerpt;

/// What is wrong with one argument.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub argument: String,
    pub problem: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArgumentType {
    Integer,
    Number,
    Boolean,
    Text,
    List,
    Other,
}

impl Fault {
    pub(super) fn new(argument: &str, problem: impl Into<String>) -> Self {
        Self { argument: excerpt(argument, 100), problem: problem.into() }
    }
}

impl ArgumentType {
    pub fn of(schema: &Value) -> Self {
        let names = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        match names.iter().filter_map(Value::as_str).filter(|name| *name != "null").collect::<Vec<_>>()[..] {
            ["integer"] => Self::Integer,
            ["number"] => Self::Number,
            ["boolean"] => Self::Boolean,
            ["string"] => Self::Text,
            ["array"] => Self::List,
            _ => Self::Other,
        }
    }
}

impl Tool {
    /// Finds the schema that gives the type. It follows `$ref`s and an `anyOf` whose only other choice is `null`. In a
    /// catalog from 0.1.0, where inheritance was not resolved at import, it also follows an `allOf`'s first member.
    pub fn resolve<'a>(&'a self, mut schema: &'a Value) -> &'a Value {
        // The loop is bounded because references may form a cycle.
        for _ in 0..8 {
            let referred = schema["$ref"].as_str().and_then(|to| self.definition(to));
            match referred
                .or_else(|| schema["allOf"].get(0))
                .or_else(|| unless_null(schema))
                .filter(|_| ["type", "properties", "enum"].iter().all(|keyword| schema[keyword].is_null()))
            {
                Some(next) => schema = next,
                None => break,
            }
        }
        schema
    }

    /// Normalises `arguments`, removes those that the tool does not have, and returns the faults that prevent a call.
    pub fn check(&self, arguments: &mut Arguments) -> Vec<Fault> {
        let mut faults = Vec::new();
        arguments.retain(|name, value| {
            let Some(schema) = self.schema["properties"].get(name) else {
                faults.push(Fault::new(name, "is not an argument of this skill"));
                return false;
            };
            self.clean(schema, value);
            if ArgumentType::of(self.resolve(schema)) == ArgumentType::Integer
                && value.as_f64().is_some_and(is_rounded)
                && value.is_f64()
            {
                faults.push(Fault::new(name, "is too large to have kept its digits; send it as a string"));
            }
            true
        });
        faults.truncate(10);
        let validator = jsonschema::draft202012::new(&self.whole_schema());
        if let Ok(validator) = &validator {
            arguments.retain(|name, value| !value.is_null() || self.takes_null(validator, name));
        }
        match validator {
            Ok(validator) => faults.extend(validator.iter_errors(&arguments.clone().into()).take(20).map(|error| {
                let path = error.instance_path().as_str().trim_start_matches('/').to_owned();
                let (argument, within) = path.split_once('/').unwrap_or((&path, ""));
                match error.kind() {
                    ValidationErrorKind::Required { property } if path.is_empty() => {
                        Fault::new(property.as_str().unwrap_or_default(), "is missing")
                    }
                    _ => {
                        let at = if within.is_empty() { String::new() } else { format!(" at `{within}`") };
                        let problem = excerpt(&format!("does not fit{at}: {}", error.masked()), 300);
                        Fault::new(&argument.replace("~1", "/").replace("~0", "~"), problem)
                    }
                }
            })),
            Err(_) => faults.push(Fault::new("", "cannot be checked")),
        }
        if faults.is_empty() {
            faults.extend(self.http_call(arguments).and_then(Result::err));
        }
        faults
    }

    /// Whether `null` means something to the API for this argument. If not, a `null` takes the argument out.
    fn takes_null(&self, validator: &Validator, name: &str) -> bool {
        let is_in_body = self
            .inputs
            .iter()
            .any(|input| input.argument == name && matches!(input.place, Place::Body | Place::WholeBody))
            && self.body().is_some_and(|body| {
                body.encoding == Encoding::Json || (body.encoding == Encoding::Form && self.requires(name))
            });
        if is_in_body {
            // An error about the object itself is for the other arguments, which are left out here.
            return validator.iter_errors(&json!({name: null})).all(|error| error.instance_path().as_str().is_empty());
        }
        self.resolve(&self.schema["properties"][name])["type"]
            .as_array()
            .is_some_and(|types| types.contains(&"null".into()))
    }
}

/// The `X` of `anyOf: [X, null]`, which is how many frameworks write an optional value.
fn unless_null(schema: &Value) -> Option<&Value> {
    let mut choices = schema["anyOf"].as_array()?.iter().filter(|choice| choice["type"] != "null");
    choices.next().filter(|_| choices.next().is_none())
}
