//! The state of one run of a flow. A run is stored in its session, and each step is one commit.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Flow, INPUT, Person, Step, When, is_same, template};
use crate::base::invalid::Invalid;
use crate::base::json::{self, MAX_BODY_BYTES};
use crate::base::text::{fold, identifier, listed};
use crate::tools::Arguments;

/// The limit on all of a run's results together, because they are written again with the session at every step.
const MAX_RESULT_BYTES: usize = 2 * MAX_BODY_BYTES;
/// Only a whole answer counts, since "cancel" may well be part of a real one.
const GIVING_UP: [&str; 8] =
    ["cancel", "cancel_it", "cancel_that", "stop", "abort", "never_mind", "nevermind", "forget_it"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    /// A copy of the flow from when the run began, so that a new config cannot change a run's course.
    pub flow: Flow,
    pub input: Arguments,
    pub done: Vec<FinishedStep>,
    /// Whether the current step has already put its question to a person, or been sent to its peer.
    pub has_asked: bool,
    /// The peer's own id for the task that the current step gave it.
    pub peer_task: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FinishedStep {
    pub result: Value,
    pub is_skipped: bool,
    /// Whether the step made a change at the API. Version 0.1.0 did not record this.
    pub is_write: bool,
    pub at: Timestamp,
}

/// What a run should do next, with every placeholder already filled in.
pub enum Next {
    Skip,
    Tool { among: Vec<String>, words: Option<String>, fixed: Arguments },
    Peer { name: String, prompt: String },
    Person { who: Person, prompt: String },
    End { text: String, result: Option<Value> },
}

impl Run {
    pub fn new(flow: Flow, input: Arguments) -> Self {
        Self { flow, input, done: Vec::new(), has_asked: false, peer_task: None }
    }

    pub fn step(&self) -> Option<&Step> {
        self.flow.steps.get(self.done.len())
    }

    /// A sentence that tells the caller how far the run has got.
    pub fn progress(&self) -> String {
        format!("{} of {} steps are done.", self.done.len(), self.flow.steps.len())
    }

    /// Explains the current step to the person who must confirm its write.
    pub fn why(&self) -> String {
        let (id, is_routed) = self.step().map(|step| (step.id.as_str(), step.prompt.is_some())).unwrap_or_default();
        let caution = if is_routed { " Its arguments were read from words, which may hold the caller's." } else { "" };
        format!("It is the step `{id}` of the flow `{}`. {}{caution}", self.flow.id, self.progress())
    }

    /// Works out what to do next. An error is the message to give the caller.
    pub fn next(&self) -> Result<Next, String> {
        let look_up =
            &|path: &str| self.value_at(path).ok_or_else(|| format!("This flow needs `{path}`, which has no value."));
        if self.done.iter().map(|done| json::write(&done.result).len()).sum::<usize>() > MAX_RESULT_BYTES {
            return Err("This flow's results are more than a task can hold.".to_owned());
        }
        let Some(step) = self.step() else {
            let has_skipped = self.done.iter().any(|done| done.is_skipped);
            let usual = if has_skipped { "The flow has finished." } else { "All the steps are done." };
            let text = template::fill_text(self.flow.reply.as_deref().unwrap_or(usual), look_up)?;
            // The last step's result goes to the caller, unless it is a person's answer, or a peer's in a flow that has
            // a `reply`. The caller sees those only if `reply` mentions them.
            let is_for_the_caller =
                |step: &Step| step.ask.is_none() && (step.peer.is_none() || self.flow.reply.is_none());
            let last = self.flow.steps.iter().zip(&self.done).rfind(|(_, done)| !done.is_skipped);
            let result = last
                .filter(|(step, _)| self.flow.result && is_for_the_caller(step))
                .map(|(_, done)| done.result.clone());
            return Ok(Next::End { text, result: result.filter(|result| !result.is_null()) });
        };
        match &step.when {
            When::Equal(all) => {
                for (path, wanted) in all {
                    if !is_same(&look_up(path)?, wanted) {
                        return Ok(Next::Skip);
                    }
                }
            }
            When::Expression(expression) => {
                let input = json!(self.input);
                let results =
                    self.flow.steps.iter().zip(&self.done).map(|(step, done)| (step.id.as_str(), &done.result));
                // One that fails stops the run. Taking it as false could skip an approval.
                let holds = expression.holds(&results.chain([(INPUT, &input)]).collect::<Vec<_>>());
                if !holds.map_err(|_| format!("This flow cannot tell whether to take its step `{}`.", step.id))? {
                    return Ok(Next::Skip);
                }
            }
        }
        let words = step.prompt.as_deref().map(|prompt| template::fill_text(prompt, look_up)).transpose()?;
        Ok(match (step.ask, step.peer.clone()) {
            (Some(who), _) => Next::Person { who, prompt: words.unwrap_or_default() },
            (_, Some(name)) => Next::Peer { name, prompt: words.unwrap_or_default() },
            _ => {
                let fixed = template::fill(&json!(step.arguments), look_up)?.as_object().cloned().unwrap_or_default();
                Next::Tool { among: step.tools.clone(), words, fixed }
            }
        })
    }

    /// Looks up a dotted path in the input or a finished step's result. Any path into a skipped step gives `null`.
    fn value_at(&self, path: &str) -> Option<Value> {
        let (root, input) = (template::root(path), json!(self.input));
        let whole = match self.flow.steps.iter().zip(&self.done).find(|(step, _)| step.id == root) {
            Some((_, done)) if done.is_skipped => return Some(Value::Null),
            Some((_, done)) => &done.result,
            None => Some(&input).filter(|_| root == INPUT)?,
        };
        whole.pointer(&path[root.len()..].replace('~', "~0").replace('/', "~1").replace('.', "/")).cloned()
    }

    /// Records the current step's result, and moves to the next step. A `result` of `None` marks the step as skipped.
    pub fn finish_step(&mut self, result: Option<Value>, now: Timestamp) {
        let is_skipped = result.is_none();
        self.done.push(FinishedStep { is_skipped, is_write: false, result: result.unwrap_or_default(), at: now });
        (self.has_asked, self.peer_task) = (false, None);
    }

    /// Marks the step that has just finished as one that made a change.
    pub fn mark_write(&mut self) {
        self.done.last_mut().into_iter().for_each(|done| done.is_write = true);
    }

    /// The ids of the steps that have made a change.
    pub fn writes(&self) -> Vec<&str> {
        let finished = self.flow.steps.iter().zip(&self.done);
        finished.filter(|(_, done)| done.is_write).map(|(step, _)| step.id.as_str()).collect()
    }

    /// Whether `words` give up the run. A word that is one of the step's choices is an answer instead.
    pub fn is_given_up_by(&self, words: &str) -> bool {
        let is_choice = self.step().is_some_and(|step| !step.choices.is_empty()) && self.read_answer(words).is_ok();
        let said = identifier(words);
        !is_choice && GIVING_UP.contains(&said.trim_start_matches("please_").trim_end_matches("_please"))
    }

    /// The choices in the question that waits for `person`, or `None` if none waits. An empty list allows any answer.
    pub fn choices_for(&self, person: Person) -> Option<&[String]> {
        self.step().filter(|step| self.has_asked && step.ask == Some(person)).map(|step| &step.choices[..])
    }

    /// Checks a person's answer to the current step. A choice is returned as it was offered, however it was typed.
    pub fn read_answer(&self, answer: &str) -> Result<Value, Invalid> {
        match self.step().map_or(&[][..], |step| &step.choices) {
            [] if answer.trim().is_empty() => Err(Invalid::new("text", "is empty", "answer in words")),
            [] => self
                .step()
                .and_then(|step| step.r#type)
                .map_or_else(|| Ok(answer.trim().into()), |kind| kind.read(answer)),
            choices => {
                let bare = |text: &str| fold(text.trim().trim_end_matches(['.', '!']));
                let chosen = choices.iter().find(|choice| bare(choice) == bare(answer));
                chosen
                    .map(|choice| json!(choice))
                    .ok_or_else(|| Invalid::new("text", "is not a choice", format!("answer {}", listed(choices))))
            }
        }
    }
}
