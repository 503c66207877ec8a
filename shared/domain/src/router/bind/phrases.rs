//! Finds the values that are plain words, and so stand out only by where they are: a note, a reason, a search, a place.

use std::ops::Range;

use super::{Binding, Found};
use crate::base::dates::is_calendar_word;
use crate::router::lexicon::is_small_talk;
use crate::router::mentions::{Stated, unit_of};
use crate::router::slots::Slot;
use crate::router::words::{GET, Role, Token};

impl Binding<'_> {
    fn phrase(&self, run: Range<usize>) -> Option<Found> {
        (!run.is_empty() && self.is_free(&run)).then(|| (self.sentence.text_of(&run).into(), vec![run]))
    }

    /// Finds prose that the request introduces, as after the colon in "add a note to order 7: ring twice".
    pub(super) fn introduced_prose(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let is_only =
            self.open.iter().filter(|other| other.is_prose() && other.is_required >= slot.is_required).count() == 1;
        let is_labelled = |at: usize| {
            tokens[..at].iter().rev().take(2).any(|token| token.stems.iter().any(|stem| slot.has_stem(stem)))
        };
        let introduces = |at: &usize| {
            let before = tokens[..*at].iter().filter(|token| token.clause == tokens[*at].clause);
            let is_named = |token: &Token| token.senses().any(|stem| self.profile.is_named(stem));
            let is_late = before.clone().any(Token::has_digit)
                || tokens[*at].is(":")
                || before.clone().next_back().is_some_and(is_named);
            let is_asked = before.clone().any(|token| is_named(token) || token.is("read reads say says"));
            let is_for_another = *at > 0
                && self.open.iter().any(|other| {
                    other.name != slot.name
                        && !other.is_id()
                        && tokens[at - 1].stems.iter().any(|stem| other.has_stem(stem))
                });
            let is_meant = (slot.is_required && is_asked && !slot.is_named("reason")) || is_labelled(*at);
            is_meant
                && !is_for_another
                && (tokens[*at].is("saying says reads") || (is_late && tokens[*at].is(": that")))
        };
        let lead = (0..tokens.len()).filter(|_| slot.is_prose() && is_only).find(introduces)?;
        let start = lead + 1 + tokens[lead + 1..].iter().take_while(|token| token.is(": that")).count();
        let end = 1 + tokens
            .iter()
            .rposition(|token| token.is_word() && token.role != Role::Courtesy && !token.is("please"))?;
        self.phrase(start..if tokens.get(start)?.is_quoted { start + 1 } else { end })
    }

    /// Finds why something is asked: what follows `because`, or else a remark just after the request.
    pub(super) fn reason(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let last_value =
            self.used.iter().rposition(|used| *used).filter(|_| slot.is_prose() && slot.is_named("reason"))?;
        let stated = tokens.iter().position(|token| token.role == Role::Reason).map(|at| {
            let is_labelled = tokens[at..].iter().take(2).any(|token| token.is("reason"));
            let leads = if is_labelled { "reason is being that :" } else { "of to" };
            at + 1 + tokens[at + 1..].iter().take_while(|token| token.is(leads)).count()
        });
        let by_phrase = || (last_value + 1..tokens.len()).find(|at| tokens[*at - 1].is("for"));
        let remark = || {
            let is_remark = |token: &Token| {
                let opens = tokens
                    .iter()
                    .find(|other| other.clause == token.clause)
                    .is_some_and(|first| first.start == token.start);
                token.role == Role::Aside || (opens && token.is("we i it they"))
            };
            (last_value + 1..tokens.len()).find(|at| is_remark(&tokens[*at]))
        };
        let lead_in = || {
            let telling = (0..tokens.len()).filter(|at| tokens[*at].role == Role::Aside && self.is_unexplained(*at));
            let clause = telling.map(|at| tokens[at].clause).next_back()?;
            // "We are closed, so please cancel" gives a reason, where other background need not.
            let is_why = tokens.iter().find(|token| token.clause == clause + 1).is_some_and(|next| next.is("so"));
            (slot.is_required || is_why).then_some(())?;
            tokens.iter().position(|token| token.clause == clause)
        };
        let run = self.sentence.rest_of_clause(stated.or_else(remark).or_else(by_phrase).or_else(lead_in)?)?;
        // A reason may name what it is about, as "order 7 came broken" does, so its words need not be free.
        let has_its_own = run.clone().any(|at| self.is_unexplained(at) || !tokens[at].related.is_empty());
        (has_its_own && (slot.is_required || self.is_free(&run)))
            .then(|| (self.sentence.text_of(&run).into(), vec![run]))
    }

    /// Finds a search query: the one run of words that nothing else explains, as `blue mugs` in "do you sell blue mugs?".
    pub(super) fn search_terms(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let is_name =
            |at: usize| self.free().any(|mention| mention.stated == Stated::Name && mention.tokens.contains(&at));
        let is_value = |at: usize| self.sentence.mentions.iter().any(|mention| mention.tokens.contains(&at));
        let is_term = |at: &usize| {
            tokens[*at].role == Role::Request && self.is_unexplained(*at) && (is_name(*at) || !is_value(*at))
        };
        let terms: Vec<_> = (0..tokens.len()).filter(|_| slot.is_query()).filter(is_term).collect();
        let mut run = *terms.first()?..terms.last()? + 1;
        // A size belongs to what it measures: `12 oz paper cups`.
        while run.start > 0
            && !self.used[run.start - 1]
            && (tokens[run.start - 1].has_digit() || unit_of(&tokens[run.start - 1].lower).is_some())
        {
            run.start -= 1;
        }
        let lead = tokens[..run.start].iter().rev().find(|token| !token.is("me us a an the"));
        let is_introduced = lead.is_some_and(|lead| {
            lead.is("for about matching containing sell carry stock have any got some like mentions mentioning called named up find search")
        });
        let is_one_phrase = tokens[run.clone()].iter().all(|token| !token.stems.is_empty() || token.has_digit());
        self.phrase(run).filter(|_| is_introduced && is_one_phrase)
    }

    /// Finds a plain word after the argument's name, as in `colour is blue`.
    pub(super) fn named_word(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let is_short_for = |stem: &String| slot.name.len() > 2 && stem.starts_with(slot.name);
        let is_name = |token: &Token| {
            !token.stems.is_empty() && token.stems.iter().all(|stem| slot.has_stem(stem) || is_short_for(stem))
        };
        let name = tokens.iter().rposition(is_name).filter(|_| slot.is_free_text() && !slot.is_prose())?;
        let is_linked = tokens.get(name + 1).is_some_and(|token| token.is("is = : named called"));
        let at = name + 1 + usize::from(is_linked);
        let ends_phrase =
            tokens.get(at + 1).is_none_or(|token| token.stems.is_empty() && !token.is("of") && !token.has_digit());
        let is_foreign = |token: &Token| {
            !is_small_talk(token) && !token.stems.iter().all(|stem| stem == GET || self.profile.weight(stem) > 1.0)
        };
        // In "cancel the order today", the word after `order` is not its id.
        let is_meant = if slot.is_id() { tokens[name].is("id uuid sku") } else { is_linked || slot.is_required };
        tokens
            .get(at)
            .filter(|token| ends_phrase && is_meant && is_foreign(token))
            .and_then(|_| self.phrase(at..at + 1))
    }

    /// Finds a place in lower case at the end of the request, as in "the weather in new york".
    pub(super) fn plain_place(&self, slot: &Slot<'_>) -> Option<Found> {
        let tokens = &self.sentence.tokens;
        let start = 1 + tokens.iter().rposition(|token| token.is("in"))?;
        let is_part = |at: &usize| self.is_unexplained(*at) || tokens[*at].is("new");
        let end =
            start + (start..tokens.len()).take_while(|at| is_part(at) && !is_calendar_word(&tokens[*at].lower)).count();
        let is_last = tokens[end..].iter().all(|token| token.stems.is_empty());
        let is_plain = tokens[start..end].iter().all(|token| token.text.chars().all(char::is_lowercase));
        let is_wanted = slot.is_required && slot.is_free_text() && slot.is_place();
        self.phrase(start..end).filter(|_| is_wanted && is_last && is_plain && end - start <= 2)
    }

    /// Finds the only name with a region after it, as in "Boston, MA", for the only place that is required.
    pub(super) fn only_place(&self, slot: &Slot<'_>) -> Option<Found> {
        let places: Vec<_> = self.free().filter(|mention| self.sentence.region_after(mention).is_some()).collect();
        let is_only = self.open.iter().filter(|other| other.is_required && other.is_place()).count() == 1;
        let [place] = places[..] else { return None };
        self.phrase(place.tokens.clone())
            .filter(|_| is_only && slot.is_required && slot.is_place() && slot.is_free_text())
    }

    /// Gives each place the region that follows it, unless another argument is for that.
    pub(super) fn add_regions(&mut self) {
        if self.open.iter().any(|slot| slot.is_named("state country region province")) {
            return;
        }
        for index in 0..self.evidence.len() {
            let evidence = &self.evidence[index];
            let slot = self.bound.iter().find(|slot| slot.name == evidence.argument && !slot.is_list);
            let place = self
                .sentence
                .mentions
                .iter()
                .find(|it| self.sentence.span(&it.tokens) == (evidence.start..evidence.end));
            let place = place
                .filter(|_| slot.is_some_and(|slot| slot.is_free_text() && (slot.is_place() || slot.wants_region())));
            let region =
                place.and_then(|place| self.sentence.region_after(place)).filter(|it| self.is_free(&it.tokens));
            if let Some((place, region)) = place.zip(region) {
                let run = place.tokens.start..region.tokens.end;
                self.arguments.insert(evidence.argument.clone(), self.sentence.text_of(&run).into());
                self.evidence[index].end = self.sentence.span(&run).end;
                self.used[run].fill(true);
            }
        }
    }
}
