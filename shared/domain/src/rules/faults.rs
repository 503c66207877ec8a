//! Finds the mistakes in a rule. One that could never apply is a mistake, since it would leave data unguarded.

use super::Rule;
use crate::access::Tier;
use crate::access::attributes::is_identifier;
use crate::base::invalid::Invalid;
use crate::base::text::{fold, listed, matches_any};
use crate::tools::{Effect, Tool};

const VARIABLES: [&str; 2] = ["args", "contact"];
/// Each approved write is listed in one stored item.
const MAX_PER_DAY: u16 = 1000;

impl Rule {
    /// `contacts` are the names that the config declares.
    pub(crate) fn faults(&self, contacts: &[&String], owners: &[String]) -> Vec<Invalid> {
        let mut faults = Vec::new();
        let mut fault_if = |is_wrong: bool, field: &str, problem: &str, remedy: &str| {
            faults.extend(is_wrong.then(|| Invalid::new(field, problem, remedy)));
        };
        let does_nothing =
            self.expressions().is_empty() && self.hide.is_empty() && self.show.is_none() && self.approvers.is_empty();
        fault_if(does_nothing, "", "does nothing", "add `bind`, `require`, `hide`, `show`, `approve` or `approvers`");
        fault_if(self.tools.is_empty(), "tools", "is empty", "name a tool, or write [\"*\"]");
        let has_no_tools = |tiers: &Vec<Tier>| {
            tiers.is_empty() || tiers.iter().any(|tier| matches!(tier, Tier::Unknown | Tier::Blocked))
        };
        fault_if(
            self.tiers.as_ref().is_some_and(has_no_tools),
            "tiers",
            "could never match",
            "use `known` or `trusted`",
        );
        fault_if(self.contacts.as_ref().is_some_and(Vec::is_empty), "contacts", "is empty", "name one, or remove it");
        for (index, name) in self.contacts.iter().flatten().enumerate() {
            let is_unknown = contacts.iter().all(|declared| fold(declared) != fold(name));
            fault_if(is_unknown, &format!("contacts.{index}"), "is not declared", "add it under `[contacts]`");
        }
        for (index, name) in self.approvers.iter().enumerate() {
            let is_unknown = owners.iter().all(|owner| !owner.trim().eq_ignore_ascii_case(name.trim()));
            fault_if(is_unknown, &format!("approvers.{index}"), "is not an owner", "add them to `owners`");
        }
        fault_if(
            self.approve.is_some() && self.approve_per_day.is_none(),
            "approve",
            "has no cap",
            "add `approve_per_day`",
        );
        fault_if(
            self.approve.is_none() && self.approve_per_day.is_some(),
            "approve_per_day",
            "caps nothing",
            "add `approve`",
        );
        let is_too_many = self.approve_per_day.is_some_and(|cap| cap.get() > MAX_PER_DAY);
        fault_if(is_too_many, "approve_per_day", "is out of range", &format!("give 1 to {MAX_PER_DAY}"));
        for (list, paths) in [("hide", &self.hide[..]), ("show", self.show.as_deref().unwrap_or_default())] {
            let is_bad = |path: &String| {
                path.split('.').any(|step| {
                    step.is_empty()
                        || step != step.trim()
                        || step == "$"
                        || (step != "*" && step.contains(['*', '[', ',']))
                })
            };
            if let Some(index) = paths.iter().position(is_bad) {
                fault_if(true, &format!("{list}.{index}"), "is not a path", "write it as in \"lines.*.unit_cost\"");
            }
        }
        for name in self.lookup.keys() {
            let field = format!("lookup.{name}");
            let is_bad = !is_identifier(name) || VARIABLES.contains(&name.as_str()) || name == "result";
            fault_if(is_bad, &field, "cannot be a variable", "use a name of your own, of letters, digits and `_`");
            let is_used = self
                .require
                .iter()
                .chain(&self.approve)
                .any(|condition| condition.uses(name) || condition.mentions().is_empty());
            fault_if(!is_used, &field, "is not used", "use it in `require` or `approve`");
        }
        for (field, expression) in self.expressions() {
            let mut variables = VARIABLES.to_vec();
            variables
                .extend(self.lookup.keys().map(String::as_str).filter(|_| field == "require" || field == "approve"));
            variables.extend((field == "require").then_some("result"));
            faults.extend(expression.check(&variables).err().map(|fault| fault.under(&field)));
        }
        faults
    }

    /// Checks the rule against all of the agent's `tools`.
    pub(crate) fn catalog_faults(&self, tools: &[Tool]) -> Vec<Invalid> {
        let covered: Vec<_> = tools.iter().filter(|tool| self.covers(tool)).collect();
        let mut faults = Vec::new();
        for (index, glob) in self.tools.iter().enumerate() {
            if !covered.iter().any(|tool| matches_any(std::slice::from_ref(glob), &tool.id)) {
                let remedy = "use a tool's id, in its own case; for a flow, name its steps' tools";
                faults.push(Invalid::new(format!("tools.{index}"), format!("`{glob}` matches no tool"), remedy));
            }
        }
        let has = |tool: &Tool, argument: &str| tool.arguments().any(|(own, _)| own == argument);
        let lacking = |field: String, argument: &str, tool: &Tool| {
            let remedy =
                format!("narrow `tools`, or use one of: {}", listed(tool.arguments().map(|(name, _)| name).take(30)));
            Invalid::new(field, format!("`{argument}` is not an argument of `{}`", tool.id), remedy)
        };
        let read = self
            .expressions()
            .into_iter()
            .flat_map(|(field, it)| it.fields_of("args").map(move |argument| (field.clone(), argument)));
        for (field, argument) in
            self.bind.keys().map(|argument| (format!("bind.{argument}"), argument.as_str())).chain(read)
        {
            faults.extend(covered.iter().find(|tool| !has(tool, argument)).map(|tool| lacking(field, argument, tool)));
        }
        for (name, lookup) in &self.lookup {
            let Some(tool) =
                tools.iter().find(|tool| tool.id == lookup.tool && !tool.is_flow() && tool.effect == Effect::Read)
            else {
                faults.push(Invalid::new(
                    format!("lookup.{name}.tool"),
                    format!("`{}` is not a tool that reads", lookup.tool),
                    "name one",
                ));
                continue;
            };
            let strange = lookup.arguments.keys().filter(|argument| !has(tool, argument));
            faults
                .extend(strange.map(|argument| lacking(format!("lookup.{name}.arguments.{argument}"), argument, tool)));
            let missing = tool
                .arguments()
                .filter(|(argument, _)| tool.requires(argument) && !lookup.arguments.contains_key(*argument));
            faults.extend(missing.map(|(argument, _)| {
                Invalid::new(format!("lookup.{name}"), format!("lacks `{argument}`"), "add it to `arguments`")
            }));
        }
        let write = covered.iter().find(|tool| tool.effect == Effect::Act);
        if let Some(write) = write.filter(|_| self.reads_result()) {
            let problem = format!("reads `result`, which for the write `{}` comes too late", write.id);
            faults.push(Invalid::new("require", problem, "check a `lookup` instead"));
        }
        if write.is_none() && !covered.is_empty() && (self.approve.is_some() || !self.approvers.is_empty()) {
            faults.push(Invalid::new(
                "tools",
                "has no write to approve",
                "name one, or remove `approve` and `approvers`",
            ));
        }
        faults
    }
}
