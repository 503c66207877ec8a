//! Applies every rule that matches one call. The service makes the lookups and the call, in the order that the methods
//! here are written.

use std::collections::BTreeMap;

use serde_json::Value;

use super::approvals::Approval;
use super::{Rule, Who, paths};
use crate::access::User;
use crate::base::expression::Expression;
use crate::base::text::{as_words, listed};
use crate::tools::{Arguments, Input, Place, Tool};

/// What happened on the way to an upstream, for the owner alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trace {
    pub lines: Vec<String>,
    /// Whether something was refused or failed. Only then are the lines kept with the session.
    pub matters: bool,
}

impl Trace {
    pub fn note(&mut self, line: String) {
        self.lines.push(line);
    }

    pub fn report(&mut self, line: String) {
        self.lines.push(line);
        self.matters = true;
    }

    /// Reports why a call is refused.
    pub fn refuse<T>(&mut self, line: String) -> Result<T, Refused> {
        self.report(line);
        Err(Refused)
    }
}

/// A call is refused. It holds no reason, as every refusal must look the same to the caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Refused;

impl Refused {
    pub fn reply(self, skill: &str) -> String {
        format!("`{skill}` found nothing that is open to you. Nothing was done.")
    }
}

struct Applied<'a> {
    /// The rule's place in the config, from 1.
    number: usize,
    rule: &'a Rule,
    found: BTreeMap<&'a str, Value>,
}

pub struct Screening<'a> {
    rules: Vec<Applied<'a>>,
    contact: Value,
    args: Value,
}

/// A read to make before the call. Its result goes to [`Screening::found`].
pub struct Wanted<'a> {
    pub rule: usize,
    pub name: &'a str,
    pub tool: &'a str,
    pub arguments: Arguments,
}

impl<'a> Screening<'a> {
    /// `contact` gives the value of that variable. It is not called if no rule applies.
    pub fn new(rules: &'a [Rule], who: Who<'_>, tool: &Tool, contact: impl FnOnce() -> Value) -> Self {
        let matching = (1..).zip(rules).filter(|(_, rule)| rule.covers(tool) && rule.is_for(who));
        let rules: Vec<_> = matching.map(|(number, rule)| Applied { number, rule, found: BTreeMap::new() }).collect();
        Self { contact: if rules.is_empty() { Value::Null } else { contact() }, rules, args: Value::Null }
    }

    fn variables<'v>(&'v self, applied: &'v Applied<'a>) -> Vec<(&'v str, &'v Value)> {
        [("args", &self.args), ("contact", &self.contact)]
            .into_iter()
            .chain(applied.found.iter().map(|(name, value)| (*name, value)))
            .collect()
    }

    /// Returns the caller's `arguments` with those that the rules set.
    pub fn bind(&mut self, tool: &Tool, mut arguments: Arguments, trace: &mut Trace) -> Result<Arguments, Refused> {
        if self.rules.is_empty() {
            return Ok(arguments);
        }
        self.args = arguments.clone().into();
        let mut bound = Arguments::new();
        for applied @ Applied { number, rule, .. } in &self.rules {
            for (argument, expression) in &rule.bind {
                let value = match expression.evaluate(&self.variables(applied)) {
                    // A null would leave the argument out, and an API often takes that, or an empty text, for "all".
                    Ok(value) if value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty) => {
                        Err("it is empty".to_owned())
                    }
                    Ok(value) if bound.get(argument).is_some_and(|other| *other != value) => {
                        Err("another rule binds it otherwise".to_owned())
                    }
                    other => other,
                };
                let value =
                    value.or_else(|why| trace.refuse(format!("Rule {number} could not bind `{argument}`: {why}.")))?;
                for twin in tool.twins_of(argument) {
                    if arguments.values().any(|given| names_another(given, twin.plain_name(), &value, usize::MAX)) {
                        return trace.refuse(format!(
                            "Rule {number} binds `{argument}`, and the caller gave another inside an argument."
                        ));
                    }
                    arguments.remove(&twin.argument);
                    if twin.argument == *argument || tool.requires(&twin.argument) {
                        bound.insert(twin.argument.clone(), value.clone());
                    }
                }
                trace.note(format!("Rule {number} bound `{argument}`."));
            }
        }
        if !bound.is_empty() {
            let names: Vec<_> = bound.keys().cloned().collect();
            arguments.extend(bound);
            if let Some(fault) = tool.check(&mut arguments).first() {
                return trace.refuse(format!("With {} bound, `{}` {}.", listed(names), fault.argument, fault.problem));
            }
            self.args = arguments.clone().into();
        }
        self.check_twins(tool, &arguments, trace).map(|()| arguments)
    }

    /// Refuses a call that gives two values for an argument which a rule reads. The API might act on the other.
    fn check_twins(&self, tool: &Tool, arguments: &Arguments, trace: &mut Trace) -> Result<(), Refused> {
        for Applied { number, rule, .. } in &self.rules {
            for argument in rule.expressions().into_iter().flat_map(|(_, expression)| expression.fields_of("args")) {
                let checked = arguments.get(argument).unwrap_or(&Value::Null);
                let differs =
                    |twin: &Input| arguments.get(&twin.argument).is_some_and(|it| as_words(it) != as_words(checked));
                // The fields of these are sent as if each were an argument.
                let spread =
                    || tool.inputs.iter().filter(|input| matches!(input.place, Place::Query | Place::WholeBody));
                let is_spread = |twin: &Input| {
                    let mut given = spread()
                        .filter(|input| input.argument != argument)
                        .filter_map(|input| arguments.get(&input.argument));
                    given.any(|given| names_another(given, twin.plain_name(), checked, 1))
                };
                if tool.twins_of(argument).into_iter().any(|twin| differs(twin) || is_spread(twin)) {
                    return trace
                        .refuse(format!("Rule {number} reads `{argument}`, and the caller gave another one too."));
                }
            }
        }
        Ok(())
    }

    pub fn lookups(&self, trace: &mut Trace) -> Result<Vec<Wanted<'a>>, Refused> {
        let mut wanted = Vec::new();
        for applied in &self.rules {
            for (name, lookup) in &applied.rule.lookup {
                let each = lookup
                    .arguments
                    .iter()
                    .map(|(argument, it)| Ok((argument.clone(), it.evaluate(&self.variables(applied))?)));
                let arguments = each.collect::<Result<_, String>>();
                let arguments = arguments.or_else(|why| {
                    trace.refuse(format!("Rule {} could not look up `{name}`: {why}.", applied.number))
                })?;
                wanted.push(Wanted { rule: applied.number, name, tool: &lookup.tool, arguments });
            }
        }
        Ok(wanted)
    }

    pub fn found(&mut self, wanted: &Wanted<'a>, result: Value) {
        if let Some(applied) = self.rules.iter_mut().find(|applied| applied.number == wanted.rule) {
            applied.found.insert(wanted.name, result);
        }
    }

    /// Checks each `require` that reads the `result`, or with `None`, each that does not.
    pub fn require(&self, result: Option<&Value>, trace: &mut Trace) -> Result<(), Refused> {
        for applied in self.rules.iter().filter(|applied| applied.rule.reads_result() == result.is_some()) {
            if let Some(require) = &applied.rule.require
                && !self.holds(applied, ("require", require), result, trace)
            {
                trace.matters = true;
                return Err(Refused);
            }
        }
        Ok(())
    }

    /// An expression that fails is false.
    fn holds(
        &self,
        applied: &Applied<'a>,
        (field, condition): (&str, &Expression),
        result: Option<&Value>,
        trace: &mut Trace,
    ) -> bool {
        let mut variables = self.variables(applied);
        variables.extend(result.map(|result| ("result", result)));
        let outcome = condition.holds(&variables);
        let said = outcome
            .as_ref()
            .map_or_else(|why| format!("failed, and so is false: {why}"), |is_true| format!("is {is_true}"));
        trace.note(format!("Rule {}: `{field}` {said}.", applied.number));
        outcome == Ok(true)
    }

    /// The standing approvals that cover this write. There are none unless every `approve` holds.
    pub fn approvals(&self, trace: &mut Trace) -> Vec<Approval> {
        let mut approvals = Vec::new();
        for applied in &self.rules {
            let Some((approve, per_day)) = applied.rule.approve.as_ref().zip(applied.rule.approve_per_day) else {
                continue;
            };
            if !self.holds(applied, ("approve", approve), None, trace) {
                return Vec::new();
            }
            approvals.push(Approval::new(applied.number, applied.rule, per_day));
        }
        approvals
    }

    /// The approvers of a rule that does not list `person`, if there is one. `None` is anyone who is not signed in.
    pub fn approvers_other_than(&self, person: Option<&User>) -> Option<&'a [String]> {
        let mut lists = self.rules.iter().map(|applied| applied.rule.approvers.as_slice());
        lists.find(|approvers| !approvers.is_empty() && person.is_none_or(|person| !person.is_among(approvers)))
    }

    /// Whether the upstream's refusal must look like a rule's own, so that the two cannot tell a caller which ids exist.
    /// An MCP server's refusal has no `status`.
    pub fn masks(&self, status: Option<u16>) -> bool {
        let is_about_a_row = status.is_none_or(|status| matches!(status, 403 | 404 | 410));
        self.rules.iter().any(|Applied { rule, .. }| rule.reads_result() || (rule.require.is_some() && is_about_a_row))
    }

    /// Applies `hide` and `show`. Returns `None` for a result that has no fields to filter, such as text or a file.
    pub fn filter(&self, mut result: Value, trace: &mut Trace) -> Option<Value> {
        for Applied { number, rule, .. } in
            self.rules.iter().filter(|it| !it.rule.hide.is_empty() || it.rule.show.is_some())
        {
            if !is_all_data(&result) {
                trace.report(format!("Rule {number} filters fields, and the answer is not JSON."));
                return None;
            }
            paths::hide(&mut result, &rule.hide);
            if let Some(show) = &rule.show {
                paths::show(&mut result, show);
            }
            trace.note(format!("Rule {number} filtered the answer."));
        }
        Some(result)
    }
}

/// Text or a file can hold any field, and none can be taken out. An MCP server may send either beside its rows.
fn is_all_data(result: &Value) -> bool {
    let items = result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice);
    let has_prose = result.is_string() || (items.iter().any(Value::is_string) && !items.iter().all(Value::is_string));
    !has_prose && items.iter().all(|item| item.get("$file").is_none())
}

/// Whether an argument gives a field `name`, up to `depth` objects down, a value other than `wanted`. Such a field can
/// reach the API just as the argument of that name does. Many servers read `name[…]` as `name`.
fn names_another(given: &Value, name: &str, wanted: &Value, depth: usize) -> bool {
    match given {
        Value::Array(items) => items.iter().any(|item| names_another(item, name, wanted, depth)),
        Value::Object(fields) if depth > 0 => fields.iter().any(|(own, value)| {
            let is_named = own.split('[').next().is_some_and(|own| own.eq_ignore_ascii_case(name));
            (is_named && (own.contains('[') || as_words(value) != as_words(wanted)))
                || names_another(value, name, wanted, depth - 1)
        }),
        _ => false,
    }
}
