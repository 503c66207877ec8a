//! One of the best-ranked tools, tried against a request's values: how well it fits, and whether it may run unasked.

use super::bind::Binding;
use super::intent::{Intent, Suits};
use super::rank::{Profile, share};
use super::sentence::Sentence;
use super::words::{CREATE, GET, SEARCH, is_change};
use super::{Decision, Route, checked};
use crate::base::text::{excerpt, listed};
use crate::tools::{Effect, Tool};

/// The share of a tool's name or purpose that a request must mention for the tool to be considered at all.
const COVERAGE_TO_ASK: f64 = 0.2;
/// The share that a request must mention for the tool to be called without asking "do you mean...?" first.
const COVERAGE_TO_RUN: f64 = 0.45;

pub struct Finalist<'a, 's> {
    pub tool: &'a Tool,
    pub score: f64,
    coverage: f64,
    /// Whether the request has one of the tool's own words, and not only one that suggests it.
    is_named: bool,
    suits: Suits,
    binding: Binding<'s>,
}

impl<'a: 's, 's> Finalist<'a, 's> {
    pub fn new(
        score: f64,
        tool: &'a Tool,
        profile: &'a Profile,
        sentence: &'s Sentence,
        intent: &Intent<'_>,
    ) -> Option<Self> {
        let suits = Some(intent.suits(tool, profile)).filter(|suits| *suits != Suits::No && score > 0.0)?;
        let binding = Binding::new(tool, profile, sentence, |name| tool.requires(name));
        let (missing, ignored, unexplained) = (binding.count_missing(), binding.ignored().len(), binding.unexplained());
        let said = sentence.stems();
        let mut implied = said.clone();
        // "Cancel 48301" is about an order, unless it names something else, as "cancel meeting 7" does.
        if binding.has_own_code() || (unexplained.is_empty() && profile.coverage(&said) >= COVERAGE_TO_ASK) {
            implied.extend(binding.ids().flat_map(|slot| &slot.name_stems).map(String::as_str));
        }
        let by_choices = share(binding.count_choices(), 2).min(0.5);
        let by_query = if binding.has_query() && said.contains(SEARCH) { 0.5 } else { 0.0 };
        let coverage = profile.coverage(&implied).max(by_choices).max(by_query);
        let names_the_thing = implied.iter().any(|stem| !is_change(stem) && *stem != GET && profile.is_about(stem))
            || binding.ids().flat_map(|slot| &slot.name_stems).any(|stem| stem != "id" && said.contains(stem.as_str()));
        // To add "a new address to order 7" is not to add a note to it.
        let makes_another = profile.verb == CREATE && !profile.is_thing_among(&implied);
        let is_stray_write =
            tool.effect == Effect::Act && (!names_the_thing || makes_another) && !unexplained.is_empty();
        let is_borne_out = missing == 0 && ignored == 0 && binding.arguments.len() > 1;
        if coverage < COVERAGE_TO_ASK
            || is_stray_write
            || (suits == Suits::ByPhrase && (!is_borne_out || makes_another))
        {
            return None;
        }
        let bound = binding.arguments.len() + 1;
        let fit = share(2 * bound, 2 * (bound + missing + ignored) + unexplained.len());
        let is_lookup = [GET, SEARCH].contains(&profile.verb.as_str());
        let manner = if intent.looks && is_lookup { 1.3 } else { 1.0 } * if missing == 0 { 1.0 } else { 0.8 };
        // The tool that uses the id which was given beats a list that would ignore it.
        let by_id = if binding.uses_an_id() { 1.3 } else { 1.0 };
        // "The orders for customer 7" asks for orders.
        let is_head = |at: usize| sentence.tokens[at].stems.iter().any(|stem| profile.is_named(stem));
        let focus =
            if sentence.head().is_some_and(is_head) { 1.15 } else { profile.focus(&implied) / profile.focus(&said) };
        let score = score * focus * (0.2 + fit) * manner * by_id * profile.wording(&sentence.tokens);
        let is_named =
            sentence.topical().flat_map(|token| &token.stems).any(|stem| stem != GET && profile.is_about(stem));
        Some(Self { tool, score, coverage, is_named, suits, binding })
    }

    /// Whether this read takes more of the request's values than `other`, and leaves less of it over.
    pub fn outdoes(&self, other: &Self) -> bool {
        let (own, others) = (&self.binding, &other.binding);
        self.tool.effect == Effect::Read
            && own.count_missing() + own.ignored().len() == 0
            && own.arguments.len() > others.arguments.len()
            && own.unexplained().len() < others.unexplained().len()
    }

    pub fn is_ordered(&self) -> bool {
        self.tool.effect == Effect::Act && self.suits >= Suits::ByPhrase && self.coverage >= COVERAGE_TO_RUN
    }

    pub fn route(self, sentence: &Sentence) -> Route<'a> {
        let (ignored, unexplained, hinted) =
            (self.binding.ignored(), self.binding.unexplained(), self.binding.hinted());
        let meaningful = sentence.requested().filter(|token| !token.stems.is_empty() || token.has_digit()).count();
        let strange = share(unexplained.len(), meaningful);
        let is_only_suggested = (self.binding.arguments.is_empty()
            || (self.binding.count_missing() > 0 && self.binding.arguments.len() == self.binding.count_choices()))
            && !self.is_named
            && strange > 0.3;
        if (self.coverage < COVERAGE_TO_RUN && strange > 0.5) || is_only_suggested {
            return Route::NoFit;
        }
        let is_lookup_by_id =
            self.tool.effect == Effect::Read && self.binding.ids().next().is_some() && Intent::of(sentence).looks;
        let is_all_there_is =
            self.tool.effect == Effect::Read && self.tool.arguments().next().is_none() && self.coverage >= 1.0;
        // A question about one thing is answered by that thing, whichever of its fields the other words ask about.
        let tolerated = match (is_lookup_by_id || is_all_there_is, self.binding.has_unfilled_non_number()) {
            (true, _) => 0.75,
            (false, true) => 0.34,
            (false, false) => 0.4,
        };
        let doubt = if !ignored.is_empty() {
            Some(format!("I found no place for {}.", listed(ignored.iter().take(5).map(|value| excerpt(value, 60)))))
        } else if !hinted.is_empty() {
            Some(format!("I found no value for {}.", listed(hinted)))
        } else if let Some(argument) = self.binding.lacks_region() {
            Some(format!("`{argument}` may need its state or country too."))
        } else if strange > tolerated
            || (self.binding.arguments.is_empty() && !unexplained.is_empty() && !is_all_there_is)
        {
            Some(format!(
                "I could not account for {}.",
                listed(unexplained.iter().take(5).map(|token| excerpt(&token.text, 60)))
            ))
        } else if let Some(word) = self
            .binding
            .qualifier()
            .or_else(|| self.binding.strange_head().filter(|_| !is_lookup_by_id && self.coverage < 1.0))
        {
            Some(format!("I could not account for `{}`.", excerpt(&word.text, 60)))
        } else {
            (self.coverage < COVERAGE_TO_RUN || self.suits == Suits::Perhaps)
                .then(|| "The words only partly match it.".to_owned())
        };
        let why = format!("The words match `{}` best.", self.tool.id);
        let (arguments, evidence) = self.binding.finish();
        let decision = Decision { arguments, why, evidence, ..Decision::default() };
        checked(self.tool, decision, doubt.as_deref())
    }
}
