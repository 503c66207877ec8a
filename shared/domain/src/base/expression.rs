//! CEL expressions in a config, evaluated over JSON within limits on their length, steps and time.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use cel::common::ast::{EntryExpr, Expr};
use cel::parser::PrattParser;
use cel::{Context, Deadline, Env, IdedExpr, RuntimeOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::invalid::Invalid;
use crate::base::text::{excerpt, listed};

const MAX_CHARS: usize = 2000;
const MAX_DEPTH: u16 = 32;
/// The most items that one evaluation's `all`, `exists`, `map` and `filter` may visit together.
const MAX_ITERATIONS: u64 = 10_000;
/// Each of those steps can itself walk a list, so time has a limit too.
const TIME_LIMIT: Duration = Duration::from_millis(200);

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    Arc::new(env)
});

/// An expression in CEL.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Expression {
    source: String,
    /// Parsed on first use, so that a request pays only for the rules that apply to it.
    #[serde(skip)]
    parsed: OnceLock<Result<Parsed, String>>,
}

#[derive(Clone)]
struct Parsed {
    tree: IdedExpr,
    mentions: Vec<Mention>,
    functions: Vec<String>,
}

/// A variable that an expression uses, with the field that it reads there, if it reads just one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub variable: String,
    pub field: Option<String>,
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Expression {}

impl fmt::Debug for Expression {
    /// An expression can hold a private limit.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Expression(private)")
    }
}

impl Expression {
    fn parsed(&self) -> Result<&Parsed, &String> {
        self.parsed.get_or_init(|| Parsed::of(&self.source)).as_ref()
    }

    pub fn mentions(&self) -> &[Mention] {
        self.parsed().map_or(&[], |parsed| &parsed.mentions)
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.mentions().iter().any(|mention| mention.variable == variable)
    }

    /// The fields of `variable` that the expression names.
    pub fn fields_of<'a>(&'a self, variable: &'a str) -> impl Iterator<Item = &'a str> {
        self.mentions().iter().filter(move |it| it.variable == variable).filter_map(|it| it.field.as_deref())
    }

    /// Fails unless the expression parses, and uses only standard functions and these `variables`.
    pub fn check(&self, variables: &[&str]) -> Result<(), Invalid> {
        let remedy = "mend it; compare with `==`, join with `&&` and `||`, and put text in straight quotes";
        let parsed = self.parsed().map_err(|why| Invalid::new("", format!("is not CEL: {why}"), remedy))?;
        if let Some(name) = parsed.functions.iter().find(|name| ENV.function(name).is_none()) {
            return Err(Invalid::new(
                "",
                format!("calls `{name}`, which is no function"),
                "use one of CEL's standard ones",
            ));
        }
        match parsed.mentions.iter().find(|mention| !variables.contains(&mention.variable.as_str())) {
            None => Ok(()),
            Some(Mention { variable, .. }) => Err(Invalid::new(
                "",
                format!("uses `{variable}`, which has no value there"),
                format!("use {}, or put text in quotes", listed(variables)),
            )),
        }
    }

    /// The expression's value, or why it has none.
    pub fn evaluate(&self, variables: &[(&str, &Value)]) -> Result<Value, String> {
        let parsed = self.parsed()?;
        let deadline = Deadline::after(TIME_LIMIT);
        let mut context = Context::with_env(ENV.clone());
        context.set_interrupt(&deadline);
        for (name, value) in variables.iter().filter(|(name, _)| self.uses(name)) {
            // A result can be large, so only the fields that are read are converted.
            let is_read = |field: &str| {
                parsed.mentions.iter().any(|it| it.variable == *name && it.field.as_ref().is_none_or(|it| it == field))
            };
            context.add_variable_from_value(*name, to_cel(value, &is_read));
        }
        let value = context.resolve(&parsed.tree).map_err(|error| excerpt(&error.to_string(), 200))?;
        value.json().map_err(|_| "its value is not JSON".to_owned())
    }

    /// Whether a condition is true, or why that cannot be told.
    pub fn holds(&self, variables: &[(&str, &Value)]) -> Result<bool, String> {
        self.evaluate(variables)?.as_bool().ok_or_else(|| "it is neither true nor false".to_owned())
    }
}

impl Parsed {
    fn of(source: &str) -> Result<Self, String> {
        if source.chars().count() > MAX_CHARS {
            return Err(format!("it has more than {MAX_CHARS} characters"));
        }
        let tree = PrattParser::new().max_recursion_depth(MAX_DEPTH).parse(source);
        let tree =
            tree.map_err(|faults| faults.errors.first().map(|first| excerpt(&first.msg, 200)).unwrap_or_default())?;
        let mut parsed = Self { tree: IdedExpr::default(), mentions: Vec::new(), functions: Vec::new() };
        parsed.survey(&tree, &[]);
        Ok(Self { tree, ..parsed })
    }

    /// Notes the variables and functions in `node`. `local` are the names that the macros around it define.
    fn survey(&mut self, node: &IdedExpr, local: &[&str]) {
        let mut mention = |variable: &str, field: Option<&String>| {
            let mention = Mention { variable: variable.to_owned(), field: field.cloned() };
            self.mentions.extend((!local.contains(&variable)).then_some(mention));
        };
        let children: Vec<&IdedExpr> = match &node.expr {
            Expr::Ident(name) => return mention(name, None),
            Expr::Select(select) => match &select.operand.expr {
                Expr::Ident(name) => return mention(name, Some(&select.field)),
                _ => vec![&select.operand],
            },
            Expr::Call(call) => {
                // Operators are calls too, with names such as `_==_` and `@in`.
                self.functions
                    .extend(Some(call.func_name.clone()).filter(|name| name.starts_with(char::is_alphabetic)));
                call.target.as_deref().into_iter().chain(&call.args).collect()
            }
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Map(map) => {
                let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => Some([&entry.key, &entry.value]),
                    EntryExpr::StructField(_) => None,
                });
                entries.flatten().collect()
            }
            Expr::Comprehension(each) => {
                let own = [Some(&each.iter_var), each.iter_var2.as_ref(), Some(&each.accu_var)];
                let inner: Vec<_> =
                    local.iter().copied().chain(own.into_iter().flatten().map(String::as_str)).collect();
                for part in [&each.loop_cond, &each.loop_step, &each.result] {
                    self.survey(part, &inner);
                }
                vec![&each.iter_range, &each.accu_init]
            }
            Expr::Struct(message) => return self.functions.push(message.type_name.clone()),
            Expr::Literal(_) | Expr::Unspecified => return,
        };
        for child in children {
            self.survey(child, local);
        }
    }
}

/// Whole numbers become CEL's `int`, as literals are, so that `args.count + 1` works.
fn to_cel(value: &Value, is_read: &dyn Fn(&str) -> bool) -> cel::Value {
    let whole = |value| to_cel(value, &|_| true);
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(number) => {
            let whole = number.as_i64().map(cel::Value::Int).or_else(|| number.as_u64().map(cel::Value::UInt));
            whole.unwrap_or_else(|| cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)))
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(whole).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let read = fields.iter().filter(|(name, _)| is_read(name));
            read.map(|(name, field)| (name.clone(), whole(field))).collect::<HashMap<_, _>>().into()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn expression(source: &str) -> Expression {
        serde_json::from_value(source.into()).unwrap()
    }

    #[test]
    fn json_values_compare_as_their_authors_expect() {
        let args = json!({"amount": 49.5, "count": 2, "id": "C-100", "lines": [{"qty": 1}, {"qty": 2.0}]});
        for source in [
            "args.amount <= 50 && args.count + 1 == 3.0",
            "args.id.startsWith('C-') && args.id.matches('^C-[0-9]+$') && args['id'] in ['C-100']",
            "args.lines.all(line, line.qty > 0) && size(args.lines) == 2 && !has(args.note) && string(args.count) == '2'",
        ] {
            assert_eq!(expression(source).check(&["args"]), Ok(()));
            assert_eq!(expression(source).holds(&[("args", &args)]), Ok(true), "{source}");
        }
        for source in ["args.note == ''", "args.id", "args.id < 5"] {
            assert!(expression(source).holds(&[("args", &args)]).is_err(), "{source}");
        }
    }

    #[test]
    fn an_evaluation_is_bounded() {
        let list = json!((0..200).collect::<Vec<_>>());
        assert!(expression("list.all(a, list.all(b, a + b >= 0)) || true").holds(&[("list", &list)]).is_err());
        assert!(
            expression(&format!("{}1{}", "(".repeat(900), ")".repeat(900))).check(&[]).is_err()
                || expression(&format!("{}1{}", "[".repeat(900), "]".repeat(900))).check(&[]).is_err()
        );
    }
}
