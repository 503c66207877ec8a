//! Binds the values that a request states to a tool's arguments. No value is ever made up.

use std::ops::Range;

use serde_json::Value;

use super::Evidence;
use super::mentions::{Mention, Stated, unit_of};
use super::rank::Profile;
use super::sentence::Sentence;
use super::slots::Slot;
use super::words::{GET, Token};
use crate::base::dates::is_calendar_word;
use crate::tools::{ArgumentType, Arguments, Tool};

/// The lowest `Slot::cue` score that binds a required argument, and below, an optional one.
const REQUIRED_CUE: f64 = 1.0;
const OPTIONAL_CUE: f64 = 1.5;
/// By how much a cue score must beat every rival for the same argument or value.
const WINNING_MARGIN: f64 = 0.5;

/// A value, and the runs of tokens that state it.
type Found = (Value, Vec<Range<usize>>);

/// The result of matching one request to one tool: which arguments got values, and which tokens were used.
pub struct Binding<'a> {
    sentence: &'a Sentence,
    profile: &'a Profile,
    open: Vec<Slot<'a>>,
    bound: Vec<Slot<'a>>,
    used: Vec<bool>,
    pub arguments: Arguments,
    pub evidence: Vec<Evidence>,
}

impl<'a> Binding<'a> {
    /// Binds the arguments, trying the most reliable methods first. Those for which `is_awaited` holds count as
    /// required, and any other needs stronger evidence in the request.
    pub fn new(
        tool: &'a Tool,
        profile: &'a Profile,
        sentence: &'a Sentence,
        is_awaited: impl Fn(&str) -> bool,
    ) -> Self {
        let mut open = Slot::all(tool);
        for slot in &mut open {
            slot.is_required = is_awaited(slot.name);
        }
        let used = vec![false; sentence.tokens.len()];
        let mut binding = Self {
            sentence,
            profile,
            open,
            bound: Vec::new(),
            used,
            arguments: Arguments::new(),
            evidence: Vec::new(),
        };
        binding.bind_each(Self::choice);
        binding.bind_each(Self::list);
        binding.bind_path();
        binding.bind_series();
        binding.bind_respectively();
        while binding.bind_best_cue() {}
        binding.bind_each(Self::example);
        binding.bind_each(Self::named_word);
        binding.bind_each(Self::plain_place);
        binding.bind_each(Self::flag);
        binding.bind_each(Self::only_candidate);
        binding.bind_each(Self::search_terms);
        binding
    }

    fn bind_each(&mut self, method: fn(&Self, &Slot<'_>) -> Option<Found>) {
        for index in (0..self.open.len()).rev() {
            if let Some((value, runs)) = method(self, &self.open[index]) {
                self.bind(index, value, &runs);
            }
        }
    }

    fn bind(&mut self, index: usize, value: Value, runs: &[Range<usize>]) {
        let slot = self.open.remove(index);
        for run in runs {
            self.used[run.clone()].fill(true);
            let span = self.sentence.span(run);
            self.evidence.push(Evidence { argument: slot.name.to_owned(), start: span.start, end: span.end });
        }
        self.arguments
            .insert(slot.name.to_owned(), if slot.is_list && !value.is_array() { vec![value].into() } else { value });
        self.bound.push(slot);
    }

    fn is_free(&self, run: &Range<usize>) -> bool {
        !self.used[run.clone()].contains(&true)
    }

    /// The values that are not yet bound. The tool's own words (`Body Mass Index`) and units (`80 BPM`) do not count.
    fn free(&self) -> impl Iterator<Item = &'a Mention> {
        self.sentence.mentions.iter().filter(|mention| self.is_free(&mention.tokens)).filter(|mention| {
            if mention.stated != Stated::Name {
                return true;
            }
            let tokens = &self.sentence.tokens[mention.tokens.clone()];
            let follows_number =
                self.sentence.mentions.iter().any(|other| {
                    other.tokens.end == mention.tokens.start && matches!(other.stated, Stated::Number { .. })
                });
            let is_own = |stem: &String| {
                self.profile.is_about(stem) || (follows_number && self.is_described_by(stem, Slot::is_numeric))
            };
            !tokens.iter().flat_map(|token| &token.stems).all(is_own)
        })
    }

    fn is_described_by(&self, stem: &String, is_wanted: fn(&Slot<'a>) -> bool) -> bool {
        self.open.iter().chain(&self.bound).any(|slot| is_wanted(slot) && slot.description_stems.contains(stem))
    }

    /// Finds which of `choices` the request names. It must name exactly one, unless the argument is a list.
    fn among<'c>(&self, slot: &Slot<'_>, choices: impl Iterator<Item = &'c str>) -> Option<Found> {
        let mut found: Vec<_> = choices
            .filter_map(|choice| Some((choice, self.sentence.find(choice)?)))
            .filter(|(_, run)| self.is_free(run))
            .collect();
        found.retain(|(_, run)| {
            self.sentence.tokens[run.clone()]
                .iter()
                .any(|token| !token.stems.is_empty() || token.text.contains(char::is_uppercase) || token.is_quoted)
        });
        let all = found.clone();
        found.retain(|(_, run)| !all.iter().any(|(_, longer)| longer.len() > run.len() && longer.contains(&run.start)));
        found.sort_by_key(|(_, run)| run.start);
        found.dedup();
        let (values, runs): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        match values[..] {
            [only] => Some((only.into(), runs)),
            [_, ..] if slot.is_list => Some((values.into(), runs)),
            _ => None,
        }
    }

    fn choice(&self, slot: &Slot<'_>) -> Option<Found> {
        let (value, runs) = self.among(slot, slot.choices.iter().copied())?;
        let has_rival = self
            .open
            .iter()
            .any(|other| other.name != slot.name && other.choices.iter().any(|choice| value == *choice));
        // "List the comments" does not ask for `sort=comments`.
        let is_topic = runs
            .iter()
            .flat_map(|run| &self.sentence.tokens[run.clone()])
            .flat_map(|token| &token.stems)
            .all(|stem| self.profile.is_about(stem));
        (!has_rival && (slot.is_required || !is_topic)).then_some((value, runs))
    }

    /// Finds a value that the request names, and that the argument's description gives in quotes as an example.
    fn example(&self, slot: &Slot<'_>) -> Option<Found> {
        let described = Sentence::new(&slot.description);
        let quoted = described
            .tokens
            .iter()
            .filter(|token| token.is_quoted && !token.stems.iter().all(|stem| self.profile.is_about(stem)));
        self.among(slot, quoted.map(|token| token.text.as_str())).filter(|_| slot.is_free_text())
    }

    /// Finds a row of values for a list argument, as in `3, 4 and 5`.
    fn list(&self, slot: &Slot<'_>) -> Option<Found> {
        let mut rows: Vec<Vec<&Mention>> = Vec::new();
        for mention in self.free().filter(|mention| slot.is_list && slot.take(self.sentence, mention).is_some()) {
            let follows = |last: &&Mention| {
                self.sentence.tokens[last.tokens.end..mention.tokens.start].iter().all(|token| token.is(", and"))
            };
            match rows.last_mut().filter(|row| row.last().is_some_and(follows)) {
                Some(row) => row.push(mention),
                None => rows.push(vec![mention]),
            }
        }
        rows.retain(|row| row.len() > 1);
        // The last list takes the last row, since arguments are bound from the last to the first.
        let lists = self.open.iter().filter(|other| {
            other.is_list && other.is_numeric() == slot.is_numeric() && other.is_required >= slot.is_required
        });
        let row = rows.last().filter(|row| {
            lists.count() == rows.len()
                && (slot.is_required || slot.cue(self.sentence, self.profile, row[0]) >= OPTIONAL_CUE)
        })?;
        Some((
            row.iter().filter_map(|mention| slot.take(self.sentence, mention)).collect(),
            row.iter().map(|mention| mention.tokens.clone()).collect(),
        ))
    }

    /// Splits a value such as `octocat/hello` between two adjacent path parameters, such as `{owner}/{repo}`.
    fn bind_path(&mut self) {
        let Some(url) = self.open.first().map(|slot| slot.url) else { return };
        let pair =
            self.open.windows(2).position(|pair| url.contains(&format!("{{{}}}/{{{}}}", pair[0].name, pair[1].name)));
        let halves = |mention: &&Mention| {
            self.sentence.text_of(&mention.tokens).split('/').filter(|half| !half.is_empty()).count() == 2
        };
        if let (Some(index), [mention]) = (pair, &self.free().filter(halves).collect::<Vec<_>>()[..]) {
            let mut start = self.sentence.span(&mention.tokens).start;
            for half in self.sentence.text_of(&mention.tokens).split('/').filter(|half| !half.is_empty()) {
                let (argument, end) = (self.open[index].name.to_owned(), start + half.chars().count());
                self.bind(index, half.into(), &[]);
                self.evidence.push(Evidence { argument, start, end });
                start = end + 1;
            }
            self.used[mention.tokens.clone()].fill(true);
        }
    }

    /// Binds a series of arguments, such as `number1` and `number2`, to values in the order that they are stated.
    fn bind_series(&mut self) {
        for is_numeric in [true, false] {
            let is_member = |slot: &Slot<'_>| {
                slot.is_required && !slot.is_list && if is_numeric { slot.is_numeric() } else { slot.is_free_text() }
            };
            let members: Vec<_> = (0..self.open.len()).filter(|index| is_member(&self.open[*index])).collect();
            let Some(first) = members.first().map(|index| &self.open[*index]) else { continue };
            let values: Vec<_> =
                self.free().filter_map(|mention| Some((first.take(self.sentence, mention)?, mention))).collect();
            let is_series =
                members.len() > 1 && members.iter().all(|index| self.open[*index].series() == first.series());
            // Labelled values, as in `b = 2, a = 1`, must not be bound by position.
            let is_labelled = values.iter().any(|(_, mention)| matches!(self.sentence.lead(mention), "=" | ":"));
            if is_series && values.len() == members.len() && !is_labelled {
                for (index, (value, mention)) in members.into_iter().zip(values).rev() {
                    self.bind(index, value, std::slice::from_ref(&mention.tokens));
                }
            }
        }
    }

    /// Binds a phrase such as "a base and height of 6 and 10", where the numbers follow all the names, in their order.
    fn bind_respectively(&mut self) {
        let numbers: Vec<_> = self.free().filter(|mention| matches!(mention.stated, Stated::Number { .. })).collect();
        let before = &self.sentence.tokens[..numbers.first().map_or(0, |first| first.tokens.start)];
        let named_at =
            |slot: &Slot<'_>| before.iter().rposition(|token| token.stems.iter().any(|stem| slot.has_stem(stem)));
        let mut names: Vec<_> = self
            .open
            .iter()
            .filter(|slot| slot.is_numeric())
            .filter_map(|slot| Some((named_at(slot)?, slot.name)))
            .collect();
        names.sort_unstable();
        let is_row = names.windows(2).all(|pair| before[pair[0].0..pair[1].0].iter().any(|token| token.is(", and")));
        if names.len() < 2 || names.len() != numbers.len() || !is_row {
            return;
        }
        for ((_, name), mention) in names.into_iter().zip(numbers) {
            let index = self.open.iter().position(|slot| slot.name == name);
            if let Some((index, value)) =
                index.and_then(|index| Some((index, self.open[index].take(self.sentence, mention)?)))
            {
                self.bind(index, value, std::slice::from_ref(&mention.tokens));
            }
        }
    }

    /// Binds the best-scoring pair of argument and value that no rival comes near. Returns whether it bound one.
    fn bind_best_cue(&mut self) -> bool {
        let (mut pairs, free) = (Vec::new(), self.free().collect::<Vec<_>>());
        for (index, slot) in self.open.iter().enumerate() {
            for &mention in &free {
                let Some(value) = slot.take(self.sentence, mention) else { continue };
                let cue = slot.cue(self.sentence, self.profile, mention)
                    + if slot.is_required { 0.0 } else { REQUIRED_CUE - OPTIONAL_CUE };
                pairs.push((cue, index, mention, value));
            }
        }
        pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
        let clear = pairs.iter().position(|(cue, index, mention, _)| {
            let rivals = pairs.iter().filter(|other| (other.1 == *index) != (other.2.tokens == mention.tokens));
            *cue >= REQUIRED_CUE && rivals.into_iter().all(|other| other.0 + WINNING_MARGIN <= *cue)
        });
        clear
            .map(|at| pairs.swap_remove(at))
            .map(|(_, index, mention, value)| self.bind(index, value, std::slice::from_ref(&mention.tokens)))
            .is_some()
    }

    fn is_unexplained(&self, at: usize) -> bool {
        let is_own = |stem: &String| stem == GET || self.profile.weight(stem) > 0.0;
        self.sentence
            .tokens
            .get(at)
            .is_some_and(|token| !self.used[at] && !token.stems.iter().all(is_own) && unit_of(&token.lower).is_none())
    }

    /// Finds a plain word after the argument's name, as in `colour is blue`.
    fn named_word(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let is_short_for = |stem: &String| slot.name.len() > 2 && stem.starts_with(slot.name);
        let is_name = |token: &Token| {
            !token.stems.is_empty() && token.stems.iter().all(|stem| slot.has_stem(stem) || is_short_for(stem))
        };
        let name = tokens.iter().rposition(is_name).filter(|_| slot.is_free_text())?;
        let is_linked = tokens.get(name + 1).is_some_and(|token| token.is("is = : named called"));
        let at = name + 1 + usize::from(is_linked);
        let ends_phrase = tokens.get(at + 1).is_none_or(|token| {
            token.stems.is_empty() && !token.is("of") && !token.text.contains(|c: char| c.is_ascii_digit())
        });
        let is_foreign = |token: &Token| !token.stems.iter().all(|stem| stem == GET || self.profile.weight(stem) > 1.0);
        let is_value =
            tokens.get(at).is_some_and(is_foreign) && !self.used[at] && ends_phrase && (is_linked || slot.is_required);
        is_value.then(|| (tokens[at].text.clone().into(), std::iter::once(at..at + 1).collect()))
    }

    /// Finds a place in lower case at the end of the request, as in "the weather in new york".
    fn plain_place(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let start = 1 + tokens.iter().rposition(|token| token.is("in"))?;
        let end = start
            + (start..tokens.len())
                .take_while(|at| self.is_unexplained(*at) && !is_calendar_word(&tokens[*at].lower))
                .count();
        let is_last = tokens[end..].iter().all(|token| token.stems.is_empty());
        let is_plain = tokens[start..end].iter().all(|token| token.text.chars().all(char::is_lowercase));
        let is_wanted = slot.is_required && slot.is_free_text() && slot.is_place();
        (is_wanted && is_last && is_plain && (1..=2).contains(&(end - start)))
            .then(|| (self.sentence.text_of(&(start..end)).into(), std::iter::once(start..end).collect()))
    }

    /// Finds a boolean argument's value: true if the request names it, and false if with a word like "no" or "without".
    fn flag(&self, slot: &Slot<'_>) -> Option<Found> {
        let is_own = |stem: &&String| !["includ", GET].contains(&stem.as_str());
        let own: Vec<_> = slot.name_stems.iter().filter(is_own).collect();
        if slot.value_type != ArgumentType::Boolean || own.iter().all(|stem| self.profile.is_named(stem)) {
            return None;
        }
        let tokens = &self.sentence.tokens;
        let places: Vec<_> =
            own.iter().map(|stem| tokens.iter().position(|token| token.stems.contains(stem))).collect::<Option<_>>()?;
        let (first, last) = (*places.iter().min()?, *places.iter().max()?);
        let negation = (first.saturating_sub(3)..first).find(|at| tokens[*at].is_negation());
        let is_off = negation.is_some() || tokens[last..].iter().take(3).any(|token| token.is("false off no"));
        let run = negation.unwrap_or(first)..last + 1;
        (self.is_free(&run) && last - first < 4).then(|| ((!is_off).into(), vec![run]))
    }

    /// Finds the only unbound value that fits `slot`, if `slot` is the only required argument that could take it.
    fn only_candidate(&self, slot: &Slot<'_>) -> Option<Found> {
        let fitting: Vec<_> =
            self.free().filter_map(|mention| Some((slot.take(self.sentence, mention)?, mention))).collect();
        let [(value, mention)] = &fitting[..] else { return None };
        let mut rivals = self.open.iter().filter(|other| other.name != slot.name && other.is_required);
        let is_alone = rivals.all(|other| other.take(self.sentence, mention).is_none());
        // A search query would accept any value, so bind one only if the request asks for a search.
        let is_meant = !slot.is_query() || self.sentence.tokens.iter().any(|token| token.is("search find look lookup"));
        (slot.is_required && is_alone && is_meant && slot.cue(self.sentence, self.profile, mention) >= 0.0)
            .then(|| (value.clone(), vec![mention.tokens.clone()]))
    }

    /// Finds a search query at the end of the request: `blue mugs` in "search the shop for blue mugs".
    fn search_terms(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let start = 1 + tokens.iter().position(|token| token.is("for about matching containing"))?;
        let end = 1 + tokens.iter().rposition(Token::is_word)?;

        let is_plain = start < end
            && self.is_free(&(start..end))
            && tokens[start..end].iter().all(|token| !token.stems.is_empty());
        (slot.is_query() && is_plain)
            .then(|| (self.sentence.text_of(&(start..end)).into(), std::iter::once(start..end).collect()))
    }

    pub fn count_missing(&self) -> usize {
        self.open.iter().filter(|slot| slot.is_required).count()
    }

    /// Stated values and negations that no argument took. A call that ignored them could be wrong.
    pub fn ignored(&self) -> Vec<String> {
        // An unexplained word just after a bound name may belong to the value, as in "the Amazon rainforest".
        let is_bound_name = |mention: &&Mention| mention.stated == Stated::Name && !self.is_free(&mention.tokens);
        let tails: Vec<_> = self.sentence.mentions.iter().filter(is_bound_name).map(|name| name.tokens.end).collect();
        let is_ignored = |at: &usize| {
            (self.sentence.tokens[*at].is_negation() && !self.used[*at])
                || (tails.contains(at) && self.is_unexplained(*at))
        };
        let words = (0..self.used.len()).filter(is_ignored).map(|at| self.sentence.tokens[at].text.clone());
        self.free().map(|mention| self.sentence.text_of(&mention.tokens)).chain(words).collect()
    }

    /// Plain words that the tool does not account for.
    pub fn unexplained(&self) -> Vec<&'a Token> {
        let is_value = |at: &usize| self.sentence.mentions.iter().any(|mention| mention.tokens.contains(at));
        (0..self.used.len())
            .filter(|at| self.is_unexplained(*at) && !is_value(at))
            .map(|at| &self.sentence.tokens[at])
            .collect()
    }

    /// The unbound arguments that unused words in the request seem to refer to.
    pub fn hinted(&self) -> Vec<&'a str> {
        let said =
            self.sentence.tokens.iter().zip(&self.used).filter(|(_, used)| !**used).flat_map(|(token, _)| &token.stems);
        let said: Vec<_> = said.filter(|stem| !self.profile.is_about(stem) && *stem != GET).collect();
        let is_only_open = |stem: &String| {
            self.profile.weight(stem) < 1.0 && !self.bound.iter().any(|slot| slot.description_stems.contains(stem))
        };
        let is_hinted = |slot: &&Slot<'_>| {
            !slot.is_numeric()
                && !slot.is_named("unit units")
                && said
                    .iter()
                    .any(|stem| slot.has_stem(stem) || (slot.description_stems.contains(stem) && is_only_open(stem)))
        };
        self.open.iter().filter(is_hinted).map(|slot| slot.name).collect()
    }

    pub fn has_unfilled_non_number(&self) -> bool {
        self.open.iter().any(|slot| !slot.is_numeric())
    }
}
