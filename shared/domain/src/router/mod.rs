//! Routes a request: the result is a tool with its arguments, a question for the caller, or that nothing fits.
//!
//! A message is split into what it asks and the rest (`clauses`). Its words are ranked against the tools (`rank`), and
//! its values are found (`mentions`) and given to arguments (`bind`). A call is ready only if the schema is met and
//! the request is accounted for (`finalist`).

mod bind;
mod clauses;
mod finalist;
mod follow_up;
mod intent;
pub mod knowledge;
mod lexicon;
mod mentions;
mod names;
mod overview;
mod rank;
mod sentence;
pub mod shortlist;
mod slots;
mod words;

use finalist::Finalist;
use intent::Intent;
use schemars::JsonSchema;
use sentence::Sentence;
use serde::{Deserialize, Serialize};

use crate::base::text::{excerpt, listed};
use crate::tools::{Arguments, Effect, Tool};

pub use follow_up::{FollowUp, is_yes};
pub(crate) use rank::Profile;
pub(crate) use words::stems;

/// The longest text that is routed with no model. Longer text is prose for a person or a model, and slow to bind.
const MAX_CHARS: usize = 1000;
/// How many of the best-ranked tools are tried against the request's values.
const FINALISTS: usize = 24;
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
        let scores = rank::scores(&profiles, &sentence.weighted_stems());
        let (stems, codes) = (sentence.stems(), sentence.code_prefixes());
        // A code such as `INV-204` names its kind, and a bare id may be all that a request says of its subject.
        let score = |(score, profile): (f64, &&Profile)| {
            score + if codes.iter().any(|code| profile.is_coded_as(code)) { 4.0 } else { 0.0 }
        };
        let scores: Vec<_> = scores.into_iter().zip(&profiles).map(score).collect();
        let mut ranked: Vec<_> = scores
            .into_iter()
            .zip(&self.tools)
            .map(|(score, (tool, profile))| (score * profile.focus(&stems), *tool, *profile))
            .collect();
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
        let (ranked, intent) = (self.ranked(&sentence).into_iter(), Intent::of(&sentence));
        let mut finalists: Vec<_> = ranked
            .filter_map(|(score, tool, profile)| Finalist::new(score, tool, profile, &sentence, &intent))
            .collect();
        // A change that is asked for in so many words is never answered by a read of the same thing.
        if finalists.iter().any(Finalist::is_ordered) {
            finalists.retain(|finalist| finalist.tool.effect == Effect::Act);
        }
        finalists.sort_by(|one, other| other.score.total_cmp(&one.score));
        let best = finalists.first().map_or(0.0, |best| best.score);
        let tied = finalists.iter().take_while(|finalist| finalist.score >= best * TIE).count();
        let outdoes_the_rest =
            |at: &usize| (0..tied).all(|other| other == *at || finalists[*at].outdoes(&finalists[other]));
        if let Some(at) = (tied..finalists.len()).chain(0..tied).find(outdoes_the_rest) {
            return finalists.swap_remove(at).route(&sentence);
        }
        finalists.truncate(tied);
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
