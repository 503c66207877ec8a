//! Tells whether a request asks for a change or only for information, so that it is matched to the right kind of tool.

use super::rank::Profile;
use super::sentence::Sentence;
use super::words::{GET, is_change, stem};
use crate::tools::{Effect, Tool};

/// Whether the request's intent suits the tool's effect. "Cancel order 7" must not match a tool that reads the order,
/// and "was order 7 cancelled?" must not match one that cancels it.
pub fn suits(tool: &Tool, profile: &Profile, sentence: &Sentence) -> bool {
    let said = sentence.stems();
    let opening = sentence
        .tokens
        .iter()
        .find(|token| token.is_word() && !token.is("hi hello hey please and so") && !token.is_courtesy);
    let is_question = opening
        .is_some_and(|word| word.is("was were is are has have did does why how when what which who"))
        && !said.contains(stem("possible").as_str());
    let verb = sentence.tokens.iter().find_map(|token| token.stems.first());
    let order = verb.filter(|verb| is_change(verb) && !is_question);
    match tool.effect {
        // "Make a chart" may well be a read.
        Effect::Read => order.is_none_or(|verb| profile.is_about(verb) || *verb == stem("create")),
        Effect::Act if profile.changes().next().is_none() => true,
        Effect::Act => {
            let only_looks = is_question || verb.is_some_and(|verb| verb == GET);
            let names_the_change = order.is_some() || profile.changes().all(|change| said.contains(change));
            let names_the_thing = said.iter().any(|word| !is_change(word) && profile.is_about(word));
            !only_looks && names_the_change && (names_the_thing || profile.is_only_a_verb())
        }
    }
}
