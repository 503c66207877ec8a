//! A flow and a run as the console and the hosted page show them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Flow, InputType, Run, Step, template};
use crate::tools::{Arguments, Tool};

#[derive(Debug, Serialize, JsonSchema)]
pub struct FlowView {
    id: String,
    description: String,
    inputs: BTreeMap<String, InputType>,
    steps: Vec<StepView>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct StepView {
    #[serde(flatten)]
    step: Step,
    kind: StepKind,
    /// The earlier steps whose results this step uses, and `input` if it uses the flow's arguments.
    uses: BTreeSet<String>,
    writes: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StepKind {
    Tool,
    Peer,
    Person,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunView {
    flow: FlowView,
    input: Arguments,
    steps: Vec<RunStep>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunStep {
    id: String,
    status: StepStatus,
    /// Only the owner is shown a finished step's result and time.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StepStatus {
    Done,
    Skipped,
    Current,
    /// The run ended here.
    Stopped,
    Pending,
}

impl Flow {
    pub fn view(&self, tools: &[Tool]) -> FlowView {
        let view = |step: &Step| StepView {
            step: step.clone(),
            kind: match (step.ask, &step.peer) {
                (Some(_), _) => StepKind::Person,
                (_, Some(_)) => StepKind::Peer,
                _ => StepKind::Tool,
            },
            uses: step.mentions().iter().map(|(_, path)| template::root(path).to_owned()).collect(),
            writes: step.writes(tools),
        };
        let steps = self.steps.iter().map(view).collect();
        FlowView { id: self.id.clone(), description: self.description.clone(), inputs: self.inputs.clone(), steps }
    }
}

impl Run {
    /// The run as its caller sees it: each step's id and status, but no step's result.
    pub fn outline(&self, has_ended: bool) -> Vec<RunStep> {
        let status = |index: usize| match self.done.get(index) {
            Some(done) if done.is_skipped => StepStatus::Skipped,
            Some(_) => StepStatus::Done,
            None if index > self.done.len() => StepStatus::Pending,
            None if has_ended => StepStatus::Stopped,
            None => StepStatus::Current,
        };
        let steps = self.flow.steps.iter().enumerate();
        steps
            .map(|(index, step)| RunStep { id: step.id.clone(), status: status(index), result: None, at: None })
            .collect()
    }

    /// The run as the owner sees it, with the input and each finished step's result.
    pub fn view(&self, has_ended: bool, tools: &[Tool]) -> RunView {
        let mut steps = self.outline(has_ended);
        for (step, done) in steps.iter_mut().zip(&self.done) {
            (step.result, step.at) = (Some(done.result.clone()), Some(done.at));
        }
        RunView { flow: self.flow.view(tools), input: self.input.clone(), steps }
    }
}
