//! Reads a value as its schema means it: `7.0` and `"7"` become the integer 7, and `"Shipped"` the enum's `shipped`.

use serde_json::Value;

use super::{ArgumentType, Tool};
use crate::base::dates::read_date;
use crate::base::text::fold;

/// The most values that are looked at in one argument, before its unions are left as they are. Unions can nest, so the
/// work could otherwise grow exponentially.
const MAX_VISITS: usize = 100_000;

impl Tool {
    pub(super) fn clean(&self, schema: &Value, value: &mut Value) {
        Cleaner { tool: self, visits_left: MAX_VISITS }.clean(schema, value);
    }

    pub(super) fn cleaned(&self, argument: &str, mut value: Value) -> Value {
        self.clean(&self.schema["properties"][argument], &mut value);
        value
    }
}

struct Cleaner<'t> {
    tool: &'t Tool,
    visits_left: usize,
}

impl<'t> Cleaner<'t> {
    fn clean(&mut self, schema: &'t Value, value: &mut Value) {
        self.visits_left = self.visits_left.saturating_sub(1);
        let schema = self.tool.resolve(schema);
        self.clean_by_own_keywords(schema, value);
        if schema["anyOf"].is_array() && self.visits_left > 0 {
            self.clean_by_choices(schema, value);
        }
    }

    fn clean_by_own_keywords(&mut self, schema: &'t Value, value: &mut Value) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.clean(schema["prefixItems"].get(index).unwrap_or(&schema["items"]), item);
                }
            }
            Value::Object(fields) => {
                let others = schema.get("patternProperties").map_or(&schema["additionalProperties"], |_| &Value::Null);
                for (name, field) in fields {
                    self.clean(schema["properties"].get(name).unwrap_or(others), field);
                }
            }
            _ => clean_scalar(schema, value),
        }
    }

    /// Cleans by each choice that the value could be meant for, and takes the result only if they all agree.
    fn clean_by_choices(&mut self, union: &'t Value, value: &mut Value) {
        let choices = self.choices(union, value);
        let is_scalar = !value.is_array() && !value.is_object();
        if is_scalar && choices.iter().any(|choice| self.may_fit(choice, value)) {
            return;
        }
        let mut readings = Vec::new();
        for choice in choices {
            if self.visits_left == 0 {
                return;
            }
            if is_scalar || (has_type(choice, value) && has_required_fields(choice, value)) {
                let mut reading = value.clone();
                self.clean_by_own_keywords(choice, &mut reading);
                readings.extend(self.may_fit(choice, &reading).then_some(reading));
            }
        }
        readings.dedup();
        if let Ok([only]) = <[Value; 1]>::try_from(readings) {
            *value = only;
        }
    }

    /// The choices of a union and of the unions in it, or only the one that the value's tag names.
    fn choices(&self, union: &'t Value, value: &Value) -> Vec<&'t Value> {
        let (mut unions, mut choices) = (vec![union], Vec::new());
        let mut next = 0;
        while let Some(&union) = unions.get(next) {
            next += 1;
            let tag = union["discriminator"]["propertyName"].as_str().and_then(|property| value[property].as_str());
            let tagged = tag.and_then(|tag| union["discriminator"]["mapping"].get(tag));
            let listed = union["anyOf"].as_array().into_iter().flatten();
            for choice in listed.filter(|choice| tagged.is_none_or(|reference| choice["$ref"] == *reference)) {
                let choice = self.tool.resolve(choice);
                if !choice["anyOf"].is_array() {
                    choices.push(choice);
                } else if !unions.iter().any(|seen| std::ptr::eq(*seen, choice)) {
                    unions.push(choice);
                }
            }
        }
        choices
    }

    /// A quick look at the value and its fields. `false` is certain, and the validator has the last word on `true`.
    fn may_fit(&self, schema: &Value, value: &Value) -> bool {
        let is_allowed = |schema: &Value, value: &Value| {
            has_type(schema, value) && allowed_values(schema).is_none_or(|all| all.contains(value))
        };
        let mut fields = value.as_object().into_iter().flatten();
        is_allowed(schema, value)
            && fields.all(|(name, field)| {
                field.is_null() || is_allowed(self.tool.resolve(&schema["properties"][name]), field)
            })
    }
}

fn clean_scalar(schema: &Value, value: &mut Value) {
    make_whole(value);
    let parsed = || value.as_str().and_then(|text| text.trim().to_lowercase().parse::<Value>().ok());
    let cleaner = match ArgumentType::of(schema) {
        ArgumentType::Integer | ArgumentType::Number => parsed().filter(Value::is_number),
        ArgumentType::Boolean => parsed().filter(Value::is_boolean),
        ArgumentType::Text if value.is_i64() || value.is_u64() => Some(value.to_string().into()),
        ArgumentType::Text if schema["format"] == "date" => {
            value.as_str().and_then(read_date).map(|date| date.to_string().into())
        }
        _ => None,
    };
    if let Some(cleaner) = cleaner {
        *value = cleaner;
        make_whole(value);
    }
    if let Value::String(text) = value {
        let allowed = allowed_values(schema).into_iter().flatten().filter_map(Value::as_str);
        if let [only] = allowed.filter(|allowed| fold(allowed) == fold(text)).collect::<Vec<_>>()[..] {
            only.clone_into(text);
        }
    }
}

/// Turns `7.0` into `7`, because ProtoJSON clients send every number as a double.
fn make_whole(value: &mut Value) {
    let double = value.as_f64().filter(|number| value.is_f64() && !is_rounded(*number));
    if let Some(whole) = double.and_then(|number| number.to_string().parse::<i64>().ok()) {
        *value = whole.into();
    }
}

/// Whether `number` may have lost digits. From 2^53 on, a double no longer holds every integer.
pub(super) fn is_rounded(number: f64) -> bool {
    number.abs() >= 9_007_199_254_740_992.0
}

fn allowed_values(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or_else(|| schema["enum"].as_array().map(Vec::as_slice))
}

fn has_type(schema: &Value, value: &Value) -> bool {
    let Some(types) = schema.get("type") else { return true };
    let mut names = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice).iter();
    names.any(|name| match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    })
}

fn has_required_fields(schema: &Value, value: &Value) -> bool {
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    value.as_object().is_none_or(|fields| required.all(|name| fields.contains_key(name)))
}
