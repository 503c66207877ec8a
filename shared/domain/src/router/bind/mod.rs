//! Binds the values that a request states to a tool's arguments. No value is ever made up.

mod leftovers;
mod phrases;

use std::ops::Range;

use serde_json::Value;

use super::Evidence;
use super::lexicon::ways_to_say;
use super::mentions::{Mention, Stated};
use super::rank::Profile;
use super::sentence::Sentence;
use super::slots::Slot;
use super::words::{GET, Role};
use crate::tools::{ArgumentType, Arguments, Effect, Tool};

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
    is_read: bool,
    open: Vec<Slot<'a>>,
    bound: Vec<Slot<'a>>,
    used: Vec<bool>,
    pub arguments: Arguments,
    evidence: Vec<Evidence>,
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
            is_read: tool.effect == Effect::Read,
            open,
            bound: Vec::new(),
            used,
            arguments: Arguments::new(),
            evidence: Vec::new(),
        };
        binding.bind_each(Self::introduced_prose);
        binding.bind_each(Self::choice);
        binding.bind_each(Self::list);
        binding.bind_each(Self::moment);
        binding.bind_path();
        binding.bind_series();
        binding.bind_respectively();
        while binding.bind_best_cue() {}
        binding.bind_each(Self::example);
        binding.bind_each(Self::named_word);
        binding.bind_each(Self::plain_place);
        binding.bind_each(Self::flag);
        binding.bind_each(Self::only_candidate);
        binding.bind_each(Self::only_place);
        binding.bind_each(Self::search_terms);
        binding.bind_each(Self::reason);
        binding.add_regions();
        binding
    }

    /// The arguments as the tool takes them, and where each was found.
    pub fn finish(mut self) -> (Arguments, Vec<Evidence>) {
        for (name, holder) in self.bound.iter().filter_map(|slot| Some((slot.name, slot.holder?))) {
            let value = self.arguments.remove(name).unwrap_or_default();
            self.arguments.entry(holder).or_insert(Value::Null)[name] = value;
            self.evidence
                .iter_mut()
                .filter(|at| at.argument == name)
                .for_each(|at| holder.clone_into(&mut at.argument));
        }
        (self.arguments, self.evidence)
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
            let is_reason = self.sentence.tokens[mention.tokens.start].role == Role::Reason;
            if is_reason && !matches!(mention.stated, Stated::Code) {
                return false;
            }
            if mention.stated != Stated::Name {
                return true;
            }
            let tokens = &self.sentence.tokens[mention.tokens.clone()];
            // `USD` in "USD 310" is part of the price, unless an argument is for it.
            let is_unit = tokens[0].is("usd")
                && !self.is_described_by(&"currenc".to_owned(), |_| true)
                && !self.open.iter().any(|slot| slot.is_named("currency"));
            if self.sentence.is_sender(mention) || is_unit {
                return false;
            }
            let follows_number =
                self.sentence.mentions.iter().any(|other| {
                    other.tokens.end == mention.tokens.start && matches!(other.stated, Stated::Number { .. })
                });
            let is_own = |stem: &String| {
                let is_label = tokens.len() == 1
                    && self.open.iter().chain(&self.bound).any(|slot| slot.name_stems == [stem.clone()]);
                self.profile.is_about(stem)
                    || is_label
                    || (follows_number && self.is_described_by(stem, Slot::is_numeric))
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
            .filter_map(|choice| Some((choice, ways_to_say(choice).find_map(|way| self.sentence.find(way))?)))
            .filter(|(_, run)| {
                self.is_free(run) && matches!(self.sentence.tokens[run.start].role, Role::Request | Role::Aside)
            })
            .collect();
        found.retain(|(_, run)| {
            self.sentence.tokens[run.clone()]
                .iter()
                .any(|token| !token.stems.is_empty() || token.text.contains(char::is_uppercase) || token.is_quoted)
        });
        // In "freight, not express", the refused choice goes with its negation.
        let is_refused = |run: &Range<usize>| run.start > 0 && self.sentence.tokens[run.start - 1].is("not");
        let (refused, kept): (Vec<_>, Vec<_>) = found.iter().cloned().partition(|(_, run)| is_refused(run));
        if let ([(_, no)], [(only, yes)]) = (&refused[..], &kept[..]) {
            return Some(((*only).into(), vec![yes.clone(), no.start - 1..no.end]));
        }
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
        let worded = slot.choices.iter().copied().filter(|choice| !slot.is_switch && choice.parse::<f64>().is_err());
        let (value, runs) = self.among(slot, worded)?;
        // "Not paid" is `unpaid`, where there is such a choice.
        let negation =
            (runs[0].start.saturating_sub(3)..runs[0].start).find(|at| self.sentence.tokens[*at].is_negation());
        let is_opposite =
            |choice: &&&str| ["un", "in", "not_"].iter().any(|not| choice.strip_prefix(not) == value.as_str());
        if let Some((at, opposite)) = negation.zip(slot.choices.iter().find(is_opposite)).filter(|_| value.is_string())
        {
            return Some(((*opposite).into(), std::iter::once(at..runs[0].end).collect()));
        }
        let has_rival = self
            .open
            .iter()
            .any(|other| other.name != slot.name && other.choices.iter().any(|choice| value == *choice));
        // "List the comments" does not ask for `sort=comments`.
        let is_topic = runs
            .iter()
            .flat_map(|run| &self.sentence.tokens[run.clone()])
            .flat_map(|token| &token.stems)
            .all(|stem| self.profile.is_subject(stem));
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

    /// Finds the only date with a time after it, for the only argument that takes both, or else the only required one.
    fn moment(&self, slot: &Slot<'_>) -> Option<Found> {
        let (format, free) = (slot.moment_format()?, self.free().collect::<Vec<_>>());
        let moments = free.windows(2).filter_map(|pair| match (&pair[0].stated, &pair[1].stated) {
            (Stated::Date(date), Stated::Time(time)) if pair[1].tokens.start - pair[0].tokens.end <= 2 => {
                Some((date.to_datetime(*time), pair[0].tokens.start..pair[1].tokens.end))
            }
            _ => None,
        });
        let [(moment, run)] = &moments.collect::<Vec<_>>()[..] else { return None };
        let rivals =
            self.open.iter().filter(|other| other.moment_format().is_some() && other.is_required >= slot.is_required);
        (rivals.count() == 1).then(|| (moment.strftime(format).to_string().into(), vec![run.clone()]))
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

    /// Finds a boolean argument's value: true if the request names it, and false if with a word like "no" or "without".
    fn flag(&self, slot: &Slot<'_>) -> Option<Found> {
        let is_own = |stem: &&String| !["includ", "good", "visibl", GET].contains(&stem.as_str());
        let own: Vec<_> = slot.name_stems.iter().filter(is_own).collect();
        let is_flag = slot.value_type == ArgumentType::Boolean || slot.is_switch;
        if !is_flag || own.iter().all(|stem| self.profile.is_named(stem)) {
            return None;
        }
        let tokens = &self.sentence.tokens;
        let place = |stem: &&String| tokens.iter().position(|token| token.senses().any(|said| said == *stem));
        let places: Vec<_> = own.iter().map(place).collect::<Option<_>>()?;
        let (first, last) = (*places.iter().min()?, *places.iter().max()?);
        let negation = (first.saturating_sub(4)..first).find(|at| tokens[*at].is_negation());
        let is_off = negation.is_some() || tokens[last..].iter().take(3).any(|token| token.is("false off no"));
        let value = if slot.is_switch { if is_off { "False" } else { "True" }.into() } else { (!is_off).into() };
        let run = negation.unwrap_or(first)..last + 1;
        (self.is_free(&run) && last - first < 4).then(|| (value, vec![run]))
    }

    /// Finds the only unbound value that fits `slot`, if `slot` is the only required argument that could take it.
    fn only_candidate(&self, slot: &Slot<'_>) -> Option<Found> {
        let fitting: Vec<_> =
            self.free().filter_map(|mention| Some((slot.take(self.sentence, mention)?, mention))).collect();
        let is_requested =
            |(_, mention): &&(Value, &Mention)| self.sentence.tokens[mention.tokens.start].role == Role::Request;
        let requested: Vec<_> = fitting.iter().filter(is_requested).cloned().collect();
        let fitting = if requested.is_empty() { fitting } else { requested };
        let [(value, mention)] = &fitting[..] else { return None };
        let mut rivals = self.open.iter().filter(|other| other.name != slot.name && other.is_required);
        let is_alone = rivals.all(|other| other.take(self.sentence, mention).is_none());
        // A search query would accept any value, so bind one only if the request asks for a search.
        let is_meant = !slot.is_query()
            || mention.stated != Stated::Code
                && self.sentence.tokens.iter().any(|token| token.is("search find look lookup"));
        let is_needed = slot.is_required || (self.open.len() == 1 && self.bound.is_empty() && slot.is_named("name"));
        // A word in capitals is an id only where something says so, and so is a small number that stands apart.
        let is_apart = matches!(mention.stated, Stated::Number { value, .. } if value < 100.into())
            && self.sentence.lead(mention) == ",";
        let is_stray_name =
            mention.stated == Stated::Name && !self.sentence.is_labelled(mention, |stem| self.profile.is_named(stem));
        let least_cue = if slot.is_id() && (is_stray_name || is_apart) { f64::EPSILON } else { 0.0 };
        (is_needed && is_alone && is_meant && slot.cue(self.sentence, self.profile, mention) >= least_cue)
            .then(|| (value.clone(), vec![mention.tokens.clone()]))
    }
}
