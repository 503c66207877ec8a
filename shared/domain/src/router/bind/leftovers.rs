//! What a binding leaves over: arguments with no value, and values and words with no place.

use super::Binding;
use crate::base::text::as_words;
use crate::router::lexicon::is_small_talk;
use crate::router::mentions::{Mention, Stated, unit_of};
use crate::router::slots::Slot;
use crate::router::words::{GET, Role, SEARCH, Token, stems};

impl<'a> Binding<'a> {
    pub fn count_missing(&self) -> usize {
        self.open.iter().filter(|slot| slot.is_required).count()
    }

    /// The arguments that have a value and identify something.
    pub fn ids(&self) -> impl Iterator<Item = &Slot<'a>> {
        self.bound.iter().filter(|slot| slot.is_required && (slot.is_id() || slot.is_in_path()))
    }

    /// Whether a code's own prefix says that it is this tool's kind of id.
    pub fn has_own_code(&self) -> bool {
        self.ids()
            .any(|slot| self.arguments[slot.name].as_str().is_some_and(|code| slot.is_prefix_of(&code.to_lowercase())))
    }

    /// Whether any argument, required or not, has taken an id.
    pub fn uses_an_id(&self) -> bool {
        self.bound.iter().any(|slot| slot.is_id() || slot.is_in_path())
    }

    pub fn has_query(&self) -> bool {
        self.bound.iter().any(Slot::is_query)
    }

    pub fn count_choices(&self) -> usize {
        self.bound.iter().filter(|slot| !slot.choices.is_empty()).count()
    }

    pub(super) fn is_unexplained(&self, at: usize) -> bool {
        let is_own = |stem: &String| stem == GET || stem == SEARCH || self.profile.weight(stem) > 0.0;
        self.sentence.tokens.get(at).is_some_and(|token| {
            let is_known = token.stems.iter().all(is_own) || token.related.iter().any(is_own) || is_small_talk(token);
            !self.used[at] && !is_known && unit_of(&token.lower).is_none() && !token.is("dollars usd bucks euros")
        })
    }

    /// For a read, a clause that has no value and no word of the tool's is background, if another has the values.
    fn is_background(&self, clause: usize) -> bool {
        let mut own = self.sentence.tokens.iter().zip(&self.used).filter(|(token, _)| token.clause == clause);
        let bears_on_it =
            |(token, is_used): (&Token, &bool)| *is_used || token.stems.iter().any(|stem| self.profile.is_named(stem));
        self.is_read && !self.bound.is_empty() && !own.any(bears_on_it)
    }

    /// Stated values and negations that no argument took. A call that ignored them could be wrong.
    pub fn ignored(&self) -> Vec<String> {
        let tokens = &self.sentence.tokens;
        // An unexplained word just after a bound name may belong to the value, as in "the Amazon rainforest".
        let is_bound_name = |mention: &&Mention| mention.stated == Stated::Name && !self.is_free(&mention.tokens);
        let tails: Vec<_> = self.sentence.mentions.iter().filter(is_bound_name).map(|name| name.tokens.end).collect();
        let is_ignored = |at: &usize| {
            let is_negation = tokens[*at].is_negation() && !self.used[*at] && tokens[*at].role == Role::Request;
            // In "vegetarian and gluten-free", both are values.
            let is_paired = tokens.get(at + 1).is_some_and(|next| next.is("and or"))
                && self.used.get(at + 2) == Some(&true)
                && tokens[at + 2].text.starts_with(char::is_lowercase);
            is_negation
                || (is_paired && self.is_unexplained(*at))
                || (tails.contains(at) && self.is_unexplained(*at) && !tokens[*at].lower.ends_with("ed"))
        };
        // A value in the background matters only if the tool has a place for one like it.
        let matters = |mention: &&Mention| {
            let is_wanted =
                |slot: &Slot<'_>| slot.take(self.sentence, mention).is_some() && !slot.is_prose() && !slot.is_id();
            let rivals_an_id = self.ids().any(|slot| {
                slot.take(self.sentence, mention).is_some() && slot.cue(self.sentence, self.profile, mention) > 2.0
            });
            let start = mention.tokens.start;
            let has_title = mention.stated == Stated::Name
                && tokens[start.saturating_sub(2)..=start].iter().any(|token| token.is("mr. mrs. ms. mr mrs ms"));
            (tokens[start].role == Role::Request && !has_title && !self.is_background(tokens[start].clause))
                || self.open.iter().any(is_wanted)
                || rivals_an_id
                || (!self.is_read && mention.stated == Stated::Code && tokens[start].role == Role::Aside)
        };
        let is_repeat = |text: &String| self.arguments.values().any(|value| as_words(value) == *text);
        let values = self.free().filter(matters).map(|mention| self.sentence.text_of(&mention.tokens));
        values
            .filter(|text| !is_repeat(text))
            .chain((0..tokens.len()).filter(is_ignored).map(|at| tokens[at].text.clone()))
            .collect()
    }

    /// Plain words of the request that the tool does not account for.
    pub fn unexplained(&self) -> Vec<&'a Token> {
        let is_value = |at: &usize| self.sentence.mentions.iter().any(|mention| mention.tokens.contains(at));
        let left = (0..self.used.len()).filter(|at| self.is_unexplained(*at) && !is_value(at));
        left.map(|at| &self.sentence.tokens[at]).filter(|token| token.role == Role::Request).collect()
    }

    /// An unexplained word beside the tool's subject, as in "ghost movies" or "movies about ghosts", may be a value that was not recognised.
    pub fn qualifier(&self) -> Option<&'a Token> {
        let tokens = &self.sentence.tokens;
        let is_subject = |token: &Token| token.senses().any(|stem| self.profile.is_named(stem));
        let qualifies = |at: &usize| {
            let is_topic = *at > 1 && tokens[at - 1].is("about") && is_subject(&tokens[at - 2]);
            self.is_unexplained(*at) && !tokens[*at].lower.ends_with("ing") && (is_topic || is_subject(&tokens[at + 1]))
        };
        (0..tokens.len().saturating_sub(1))
            .filter(|_| self.has_unfilled_non_number())
            .find(qualifies)
            .map(|at| &tokens[at])
    }

    /// The thing that is asked for, if the tool knows nothing of it, as a weather tool does not of "the time in Sydney".
    pub fn strange_head(&self) -> Option<&'a Token> {
        self.sentence.head().filter(|at| self.is_unexplained(*at)).map(|at| &self.sentence.tokens[at])
    }

    /// The unbound arguments that unused words in the request seem to refer to.
    pub fn hinted(&self) -> Vec<&'a str> {
        let unused = self
            .sentence
            .tokens
            .iter()
            .zip(&self.used)
            .filter(|(token, used)| !**used && token.role == Role::Request && !is_small_talk(token));
        let said = unused.flat_map(|(token, _)| &token.stems);
        let is_free = |stem: &&String| {
            !self.profile.is_named(stem) && *stem != GET && !self.bound.iter().any(|slot| slot.has_stem(stem))
        };
        let said: Vec<_> = said.filter(is_free).collect();
        let is_only_open = |stem: &String| {
            self.profile.weight(stem) < 1.0 && !self.bound.iter().any(|slot| slot.description_stems.contains(stem))
        };
        let is_hinted = |slot: &&Slot<'_>| {
            let hints = |stem: &&String| {
                (slot.has_stem(stem) && !self.profile.is_about(stem))
                    || (slot.description_stems.contains(stem) && is_only_open(stem))
            };
            // "Across your warehouses" chooses none of them.
            let is_for_all = self.sentence.tokens.iter().any(|token| token.lower.strip_suffix('s') == Some(slot.name));
            !is_for_all && !slot.is_numeric() && !slot.is_named("unit units") && said.iter().any(hints)
        };
        // "Facilities for the disabled" may be the choice `Disabled Access`.
        let is_named_aside = |choice: &&str| {
            self.sentence
                .find(choice)
                .is_some_and(|run| self.is_free(&run) && self.sentence.tokens[run.start].role == Role::Aside)
        };
        let has_choice_hinted = |slot: &&Slot<'_>| {
            slot.choices.iter().filter(|choice| is_named_aside(choice)).count() > 1
                || slot
                    .choices
                    .iter()
                    .flat_map(|choice| stems(choice))
                    .any(|stem| said.contains(&&stem) && !self.profile.is_subject(&stem))
        };
        let lists = self.bound.iter().filter(|slot| slot.is_list).filter(has_choice_hinted);
        self.open
            .iter()
            .filter(|slot| is_hinted(slot) || has_choice_hinted(slot))
            .chain(lists)
            .map(|slot| slot.name)
            .collect()
    }

    /// An argument that wants a place with its region, and was given only the place.
    pub fn lacks_region(&self) -> Option<&'a str> {
        let lacks = |slot: &&Slot<'_>| {
            slot.wants_region() && self.arguments[slot.name].as_str().is_some_and(|text| !text.contains(','))
        };
        self.bound.iter().find(lacks).map(|slot| slot.name)
    }

    pub fn has_unfilled_non_number(&self) -> bool {
        self.open.iter().any(|slot| !slot.is_numeric())
    }
}
