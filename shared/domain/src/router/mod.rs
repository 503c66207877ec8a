//! Routes a request: the result is a tool with its arguments, a question for the caller, or that nothing fits.
//!
//! Words are ranked against the tools (`rank`), the values in them are found (`mentions`) and given to
//! arguments (`bind`). A call is ready only if the schema is met and the whole request is accounted for.

mod bind;
mod follow_up;
mod intent;
pub mod knowledge;
mod mentions;
mod rank;
mod sentence;
pub mod shortlist;
mod slots;
mod words;

use bind::Binding;
use schemars::JsonSchema;
use sentence::Sentence;
use serde::{Deserialize, Serialize};

use crate::base::text::{excerpt, listed};
use crate::tools::{Arguments, Tool};

pub use follow_up::{FollowUp, is_yes};
pub(crate) use rank::Profile;
pub(crate) use words::stems;

/// The longest text that is routed with no model. Longer text is prose for a person or a model, and slow to bind.
const MAX_CHARS: usize = 1000;
/// How many of the best-ranked tools are tried against the request's values.
const FINALISTS: usize = 24;
/// The share of a tool's name or purpose that a request must mention for the tool to be considered at all.
const COVERAGE_TO_ASK: f64 = 0.2;
/// The share that a request must mention for the tool to be called without asking "do you mean...?" first.
const COVERAGE_TO_RUN: f64 = 0.45;
/// A runner-up with this share of the best score is a tie.
const TIE: f64 = 0.93;

/// Where an argument's value was found in the request's words, as character offsets. `end` is exclusive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub argument: String,
    pub start: usize,
    pub end: usize,
}

/// How a request was understood: the skill, its arguments, and any that are still missing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub skill: Option<String>,
    pub arguments: Arguments,
    pub missing: Vec<String>,
    pub why: String,
    pub evidence: Vec<Evidence>,
    /// The skills that fit equally well, if the caller must choose between them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Route<'a> {
    Ready(&'a Tool, Decision),
    /// The caller must answer this question first.
    Ask(String, Decision),
    NoFit,
}

/// The tools that one caller may use. To the router, no others exist.
pub struct Toolbox<'a> {
    pub(crate) tools: Vec<(&'a Tool, &'a Profile)>,
}

struct Finalist<'a, 's> {
    tool: &'a Tool,
    score: f64,
    coverage: f64,
    binding: Binding<'s>,
}

impl<'a> Toolbox<'a> {
    pub fn tools(&self) -> impl Iterator<Item = &'a Tool> {
        self.tools.iter().map(|(tool, _)| *tool)
    }

    pub fn get(&self, skill: &str) -> Option<&'a Tool> {
        self.tools().find(|tool| tool.id == skill)
    }

    pub fn only(mut self, skills: &[String]) -> Self {
        self.tools.retain(|(tool, _)| skills.contains(&tool.id));
        self
    }

    pub fn explicit(&self, skill: &str, arguments: Arguments) -> Route<'a> {
        let decision = Decision { arguments, why: "The request names this skill.".to_owned(), ..Decision::default() };
        self.get(skill).map_or(Route::NoFit, |tool| checked(tool, decision, None))
    }

    /// Gives a message's `files` to the chosen tool's arguments that take one and have none, in their order.
    pub fn with_files(&self, route: Route<'a>, files: &[serde_json::Value]) -> Route<'a> {
        let (Route::Ready(_, decision) | Route::Ask(_, decision)) = &route else { return route };
        let Some(tool) = decision.skill.as_ref().and_then(|skill| self.get(skill)).filter(|_| !files.is_empty()) else {
            return route;
        };
        let (mut decision, mut left) = (decision.clone(), files);
        for (argument, is_list) in tool.file_arguments() {
            if !left.is_empty() && decision.arguments.get(argument).is_none_or(serde_json::Value::is_string) {
                let (taken, rest) = left.split_at(if is_list { left.len() } else { 1 });
                decision.arguments.insert(argument.to_owned(), if is_list { taken.into() } else { taken[0].clone() });
                left = rest;
            }
        }
        if left.len() == files.len() {
            route
        } else {
            checked(tool, decision, (!left.is_empty()).then_some("I found no place for all of the files."))
        }
    }

    fn ranked(&self, sentence: &Sentence) -> Vec<(f64, &'a Tool, &'a Profile)> {
        let profiles: Vec<_> = self.tools.iter().map(|(_, profile)| *profile).collect();
        let scores = rank::scores(&profiles, &sentence.stems());
        let mut ranked: Vec<_> =
            scores.into_iter().zip(&self.tools).map(|(score, (tool, profile))| (score, *tool, *profile)).collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        ranked.truncate(FINALISTS);
        ranked
    }

    /// The tools that share most with `words`, the best first.
    pub fn search(&self, words: &str) -> Vec<&'a Tool> {
        let sentence = Sentence::new(&excerpt(words, MAX_CHARS));
        let stems = sentence.stems();
        let is_near = |profile: &Profile| stems.iter().any(|stem| *stem != words::GET && profile.weight(stem) > 0.0);
        self.ranked(&sentence).into_iter().filter(|(_, _, profile)| is_near(profile)).map(|(_, tool, _)| tool).collect()
    }

    /// Routes words with no model.
    pub fn route(&self, words: &str) -> Route<'a> {
        if words.chars().count() > MAX_CHARS {
            return Route::NoFit;
        }
        let sentence = Sentence::new(words);
        let ranked = self.ranked(&sentence).into_iter();
        let mut finalists: Vec<_> =
            ranked.filter_map(|(score, tool, profile)| Finalist::new(score, tool, profile, &sentence)).collect();
        finalists.sort_by(|one, other| other.score.total_cmp(&one.score));
        let Some(best) = finalists.first().map(|best| best.score) else {
            return Route::NoFit;
        };
        finalists.retain(|finalist| finalist.score >= best * TIE);
        if finalists.len() > 1 {
            let choices: Vec<_> = finalists.iter().map(|finalist| finalist.tool.id.clone()).collect();
            let question = format!("Which do you mean: {}?", listed(&choices));
            return Route::Ask(
                question,
                Decision { choices, why: "The words fit several skills equally.".to_owned(), ..Decision::default() },
            );
        }
        finalists.pop().map_or(Route::NoFit, |winner| winner.route(&sentence))
    }
}

impl<'a: 's, 's> Finalist<'a, 's> {
    fn new(score: f64, tool: &'a Tool, profile: &'a Profile, sentence: &'s Sentence) -> Option<Self> {
        let coverage = profile.coverage(&sentence.stems());
        if coverage < COVERAGE_TO_ASK {
            return None;
        }
        if !intent::suits(tool, profile, sentence) {
            return None;
        }
        let binding = Binding::new(tool, profile, sentence, |name| tool.requires(name));
        let unmatched = binding.count_missing() + binding.ignored().len() + binding.unexplained().len();
        let fit = rank::share(binding.arguments.len() + 1, binding.arguments.len() + 1 + unmatched);
        Some(Self { tool, score: score * (0.5 + fit) * profile.wording(&sentence.tokens), coverage, binding })
    }

    fn route(self, sentence: &Sentence) -> Route<'a> {
        let (ignored, unexplained, hinted) =
            (self.binding.ignored(), self.binding.unexplained(), self.binding.hinted());
        let meaningful = sentence.tokens.iter().filter(|token| !token.stems.is_empty()).count();
        let strange = rank::share(unexplained.len(), meaningful);
        if self.coverage < COVERAGE_TO_RUN && strange > 0.5 {
            return Route::NoFit;
        }
        // Tolerate fewer unexplained words if a non-numeric argument is unfilled, since one might be its value.
        let tolerated = if self.binding.has_unfilled_non_number() { 0.15 } else { 0.3 };
        let doubt = if !ignored.is_empty() {
            Some(format!("I found no place for {}.", listed(ignored.iter().take(5).map(|value| excerpt(value, 60)))))
        } else if !hinted.is_empty() {
            Some(format!("I found no value for {}.", listed(hinted)))
        } else if strange > tolerated || (self.binding.arguments.is_empty() && !unexplained.is_empty()) {
            Some(format!(
                "I could not account for {}.",
                listed(unexplained.iter().take(5).map(|token| excerpt(&token.text, 60)))
            ))
        } else {
            (self.coverage < COVERAGE_TO_RUN).then(|| "The words only partly match it.".to_owned())
        };
        let why = format!("The words match `{}` best.", self.tool.id);
        let decision =
            Decision { arguments: self.binding.arguments, evidence: self.binding.evidence, why, ..Decision::default() };
        checked(self.tool, decision, doubt.as_deref())
    }
}

/// Checks `decision` against the tool's schema, whether the caller, the router or a model proposed it. A fault or a
/// `doubt` turns the call into a question.
fn checked<'a>(tool: &'a Tool, mut decision: Decision, doubt: Option<&str>) -> Route<'a> {
    let faults = tool.check(&mut decision.arguments);
    decision.skill = Some(tool.id.clone());
    decision.choices.clear();
    decision.evidence.retain(|evidence| decision.arguments.contains_key(&evidence.argument));
    decision.evidence.sort_by_key(|evidence| evidence.start);
    decision.missing = faults
        .iter()
        .map(|fault| fault.argument.clone())
        .filter(|name| tool.arguments().any(|(own, _)| own == name))
        .collect();
    decision.missing.dedup();
    let doubted = doubt.map(|doubt| format!(" {doubt}")).unwrap_or_default();
    if !faults.is_empty() {
        let problems: Vec<_> = faults.iter().map(|fault| format!("`{}` {}", fault.argument, fault.problem)).collect();
        return Route::Ask(
            format!("For `{}`: {}.{doubted} Send what it needs on this task.", tool.id, problems.join("; ")),
            decision,
        );
    }
    if doubt.is_some() {
        let arguments = excerpt(&serde_json::json!(decision.arguments).to_string(), 500);
        let question =
            format!("Do you mean `{}` with {arguments}?{doubted} Answer yes or no, or send the arguments.", tool.id);
        return Route::Ask(question, decision);
    }
    Route::Ready(tool, decision)
}
