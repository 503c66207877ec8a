//! Flows: steps that an agent's config joins into one skill. [`Flow`] is the plan, and [`Run`] one use of it.

mod conditions;
mod run;
mod template;
mod view;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::base::invalid::{Invalid, filled};
use crate::base::text::matches_any;
use crate::base::text::{as_words, fold};
use crate::represent;
use crate::tools::{Arguments, Effect, Tool};

use conditions::When;
pub use run::{FinishedStep, Next, Run};
pub use view::{FlowView, RunStep, RunView};

const MAX_STEPS: usize = 50;
/// The name under which steps find the flow's own arguments.
const INPUT: &str = "input";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// The id under which the flow is offered as a skill.
    pub id: String,
    pub description: String,
    #[serde(default)]
    inputs: BTreeMap<String, InputType>,
    pub steps: Vec<Step>,
    /// What the caller is told at the end, beside the last step's result.
    reply: Option<String>,
    /// Whether the caller gets the last step's result. If not, `reply` is all that they get.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub result: bool,
    /// Tools that the steps may use even for a contact who may not call them directly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wraps: Vec<String>,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum InputType {
    String,
    Integer,
    Number,
    Boolean,
}

/// One step of a flow. A step has exactly one of `tools`, `peer` and `ask`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub id: String,
    #[serde(default)]
    tools: Vec<String>,
    pub peer: Option<String>,
    ask: Option<Person>,
    /// The text to route among the step's tools, or to put to its peer or person.
    prompt: Option<String>,
    /// The arguments for a step that has exactly one tool. They are given instead of `prompt`.
    #[serde(default)]
    arguments: Arguments,
    #[serde(default)]
    pub choices: Vec<String>,
    /// The type that the answer must have, for an `ask` step with no `choices`.
    r#type: Option<InputType>,
    /// The step is skipped unless this holds.
    #[serde(default)]
    when: When,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Person {
    Caller,
    Owner,
}

impl Flow {
    pub fn add_as_tools(flows: &[Self], tools: &mut Vec<Tool>) {
        let flows: Vec<_> = flows.iter().map(|flow| flow.as_tool(tools)).collect();
        tools.extend(flows);
    }

    /// Describes the flow as a [`Tool`], which is how the router, the card and a tier's list of tools see it.
    pub fn as_tool(&self, tools: &[Tool]) -> Tool {
        let properties: Map<_, _> =
            self.inputs.iter().map(|(name, kind)| (name.clone(), json!({"type": kind}))).collect();
        let schema =
            json!({"type": "object", "properties": properties, "required": self.inputs.keys().collect::<Vec<_>>()});
        let effect = if self.steps.iter().any(|step| step.writes(tools)) { Effect::Act } else { Effect::Read };
        Tool::for_flow(&self.id, &self.description, effect, schema)
    }

    pub(crate) fn is_alike_but_for_description(&self, other: &Self) -> bool {
        *self == Self { description: self.description.clone(), ..other.clone() }
    }

    /// Whether a tier with these `allowed` tools may start the flow, and has a tool for each step that needs one.
    pub fn can_run(&self, allowed: &[String], tools: &[Tool]) -> bool {
        let has_tool = |step: &Step| {
            tools.iter().any(|tool| {
                (matches_any(allowed, &tool.id) || self.wraps.contains(&tool.id)) && step.tools.contains(&tool.id)
            })
        };
        matches_any(allowed, &self.id) && self.steps.iter().all(|step| step.tools.is_empty() || has_tool(step))
    }

    pub(crate) fn faults(&self) -> Vec<Invalid> {
        let mut faults: Vec<_> = [check_name(&self.id), filled(500, "description", &self.description)]
            .into_iter()
            .filter_map(Result::err)
            .collect();
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            faults.push(Invalid::new("steps", "is out of range", format!("give 1 to {MAX_STEPS}")));
        }
        for (index, step) in self.steps.iter().enumerate() {
            let earlier = &self.steps[..index];
            let unknown = step
                .mentions()
                .into_iter()
                .find_map(|(field, path)| Some(self.check_path(&path, earlier).err()?.under(field)));
            let hopeless = || self.check_when(&step.when, earlier).err();
            faults.extend(
                step.check(earlier)
                    .err()
                    .or(unknown)
                    .or_else(hopeless)
                    .map(|fault| fault.under(&format!("steps.{index}"))),
            );
        }
        if let Some(index) = self.wraps.iter().position(|tool| self.steps.iter().all(|step| !step.tools.contains(tool)))
        {
            faults.push(Invalid::new(
                format!("wraps.{index}"),
                "is no step's tool",
                "name it as a step's `tools` does",
            ));
        }
        // Words are routed, and the caller answers what the router asks. That would give them the whole tool.
        let is_routed = |step: &Step| step.prompt.is_some() && step.tools.iter().any(|tool| self.wraps.contains(tool));
        faults.extend(self.steps.iter().position(is_routed).map(|index| {
            Invalid::new(
                format!("steps.{index}.prompt"),
                "cannot choose a wrapped tool's arguments",
                "give `arguments`",
            )
        }));
        let in_reply = self.reply.iter().flat_map(|reply| template::paths(&json!(reply)));
        faults.extend(in_reply.filter_map(|path| Some(self.check_path(&path, &self.steps).err()?.under("reply"))));
        faults
    }

    /// Checks the flow's id, tools and arguments against `tools`: all of the agent's tools, including this flow.
    pub(crate) fn catalog_faults(&self, tools: &[Tool]) -> Vec<Invalid> {
        let mut faults = Vec::new();
        if self.id == represent::SKILL || tools.iter().filter(|tool| tool.id == self.id).count() > 1 {
            faults.push(Invalid::new("id", "is another skill's too", "choose another"));
        }
        for (index, step) in self.steps.iter().enumerate() {
            for name in &step.tools {
                let Some(tool) = tools.iter().find(|tool| tool.id == *name && !tool.is_flow()) else {
                    let remedy = "use an `operationId` from `[[apis]]`";
                    faults.push(Invalid::new(
                        format!("steps.{index}.tools"),
                        format!("`{name}` is not a tool"),
                        remedy,
                    ));
                    continue;
                };
                let strange =
                    step.arguments.keys().filter(|argument| tool.arguments().all(|(own, _)| own != *argument));
                faults.extend(strange.map(|argument| {
                    Invalid::new(
                        format!("steps.{index}.arguments.{argument}"),
                        format!("is not an argument of `{name}`"),
                        "remove it",
                    )
                }));
            }
        }
        faults
    }

    fn check_path(&self, path: &str, earlier: &[Step]) -> Result<(), Invalid> {
        let is_known = match path.split('.').collect::<Vec<_>>()[..] {
            [INPUT, name] => self.inputs.contains_key(name),
            // A person's answer has no fields, so a path to an `ask` step must be the step's id alone.
            _ => {
                path == INPUT
                    || earlier
                        .iter()
                        .any(|step| step.id == if step.ask.is_some() { path } else { template::root(path) })
            }
        };
        let remedy = "use `input.NAME`, or begin with an earlier step's id";
        is_known.then_some(()).ok_or_else(|| Invalid::new("", format!("`{path}` has no value there"), remedy))
    }
}

impl Step {
    fn writes(&self, tools: &[Tool]) -> bool {
        tools.iter().any(|tool| tool.effect == Effect::Act && self.tools.contains(&tool.id))
    }

    /// The paths of the earlier values that this step uses, each after the name of the field that mentions it.
    fn mentions(&self) -> Vec<(&'static str, String)> {
        let filled_in = [("prompt", json!(self.prompt)), ("arguments", json!(self.arguments))];
        let paths = filled_in
            .into_iter()
            .flat_map(|(field, value)| template::paths(&value).into_iter().map(move |path| (field, path)));
        paths.chain(self.when.paths().into_iter().map(|path| ("when", path))).collect()
    }

    fn check(&self, earlier: &[Self]) -> Result<(), Invalid> {
        check_name(&self.id)?;
        let kinds = [!self.tools.is_empty(), self.peer.is_some(), self.ask.is_some()];
        let has_prompt = self.prompt.as_ref().is_some_and(|prompt| !prompt.trim().is_empty());
        let (field, problem, remedy) = if self.id == INPUT || earlier.iter().any(|step| step.id == self.id) {
            ("id", "is taken", "choose another")
        } else if kinds.iter().filter(|is| **is).count() != 1 {
            ("", "does not say what it does", "give exactly one of `tools`, `peer` and `ask`")
        } else if !self.arguments.is_empty() && (self.tools.len() != 1 || has_prompt) {
            ("arguments", "is for a step with one tool and no `prompt`", "keep one or the other")
        } else if !has_prompt && self.tools.len() != 1 {
            ("prompt", "is missing", "add the words to send")
        } else if (!self.choices.is_empty() || self.r#type.is_some()) && self.ask.is_none() {
            ("", "has `choices` or `type`, which are for a step with `ask`", "remove them")
        } else if self.choices.iter().any(|choice| choice.trim().is_empty()) {
            ("choices", "has an empty one", "remove it")
        } else if self
            .prompt
            .as_deref()
            .is_some_and(|prompt| prompt.rsplit_once("{{").is_some_and(|(_, rest)| !rest.contains("}}")))
        {
            ("prompt", "has a `{{` that is not closed", "add `}}`")
        } else if matches!(&self.when, When::Equal(all) if all.values().any(|value| value.is_object() || value.is_array()))
        {
            ("when", "holds more than a plain value", r#"quote a dotted path, as in { "order.status" = "open" }"#)
        } else {
            return Ok(());
        };
        Err(Invalid::new(field, problem, remedy))
    }
}

impl InputType {
    fn read(self, text: &str) -> Result<Value, Invalid> {
        let (text, parsed) = (text.trim(), text.trim().to_lowercase().parse::<Value>().unwrap_or_default());
        let (value, remedy) = match self {
            Self::String => return Ok(text.into()),
            Self::Integer => (parsed.as_i64().map(Value::from), "answer with a whole number alone"),
            Self::Number => (Some(parsed).filter(Value::is_number), "answer with a number alone"),
            Self::Boolean => (parsed.as_bool().map(Value::from), "answer `true` or `false`"),
        };
        value.ok_or_else(|| Invalid::new("text", "does not fit", remedy))
    }
}

/// Compares two values loosely: case, accents and extra spacing are ignored, and 20 equals 20.0.
fn is_same(one: &Value, other: &Value) -> bool {
    let [one, other] = [one, other].map(|value| fold(&as_words(value)));
    one == other || one.parse::<rust_decimal::Decimal>().is_ok_and(|one| Ok(one) == other.parse())
}

fn check_name(id: &str) -> Result<(), Invalid> {
    let is_plain =
        (1..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    is_plain
        .then_some(())
        .ok_or_else(|| Invalid::new("id", "is not a name", "use 1 to 64 letters, digits, `-` and `_`"))
}
