//! A request's text, split into tokens and values once, and then shared by all the tools that it is tried against.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::mentions::{Mention, Stated, mentions};
use super::words::{GET, Role, SEARCH, Token, is_change, stems, tokens};
use super::{clauses, lexicon};

pub struct Sentence {
    chars: Vec<char>,
    pub tokens: Vec<Token>,
    pub mentions: Vec<Mention>,
}

/// Stems near a value, each with a weight that falls with distance: 1 for the word just before the value.
pub type Near = Vec<(String, f64)>;

impl Sentence {
    pub fn new(text: &str) -> Self {
        let mut tokens = tokens(text);
        lexicon::relate(&mut tokens);
        clauses::mark(&mut tokens);
        let mentions = mentions(&tokens);
        for address in mentions.iter().filter(|mention| mention.stated == Stated::Address) {
            tokens[address.tokens.start].related.extend(stems("update address"));
        }
        Self { chars: text.chars().collect(), mentions, tokens }
    }

    /// The words that say what the request is about, so not those in a quotation or a code like `acme/widgets`.
    pub fn topical(&self) -> impl Iterator<Item = &Token> {
        let is_value = |at: usize| {
            self.mentions
                .iter()
                .any(|mention| mention.tokens.contains(&at) && matches!(mention.stated, Stated::Code | Stated::Quoted))
        };
        self.tokens
            .iter()
            .enumerate()
            .filter(move |(at, token)| !is_value(*at) && token.role != Role::Reason)
            .map(|(_, token)| token)
    }

    /// Each stem of those words, with how much it counts: most if it is the request's own word.
    pub fn weighted_stems(&self) -> BTreeMap<&str, f64> {
        let mut weighted = BTreeMap::new();
        for token in self.topical() {
            let weight = if token.role == Role::Request { 1.0 } else { 0.4 };
            let senses = token
                .stems
                .iter()
                .map(|stem| (stem, weight))
                .chain(token.related.iter().map(|stem| (stem, 0.8 * weight)));
            for (stem, weight) in senses.filter(|(stem, _)| token.role != Role::Refusal || !is_change(stem)) {
                let best = weighted.entry(stem.as_str()).or_insert(weight);
                *best = f64::max(weight, *best);
            }
        }
        weighted
    }

    pub fn stems(&self) -> BTreeSet<&str> {
        self.weighted_stems().into_keys().collect()
    }

    /// The letters that each code begins with, where there are enough to be an abbreviation.
    pub fn code_prefixes(&self) -> Vec<String> {
        let codes = self.mentions.iter().filter(|mention| mention.stated == Stated::Code);
        let prefixes = codes.map(|code| {
            self.tokens[code.tokens.start].lower.chars().take_while(char::is_ascii_alphabetic).collect::<String>()
        });
        prefixes.filter(|prefix| prefix.len() > 2).collect()
    }

    /// Where the request first names a thing, which is most often what it is after.
    pub fn head(&self) -> Option<usize> {
        let is_thing = |stem: &String| stem != GET && stem != SEARCH && !is_change(stem);
        self.tokens.iter().enumerate().position(|(at, token)| {
            let is_value = self.mentions.iter().any(|mention| mention.tokens.contains(&at));
            token.role == Role::Request
                && token.stems.iter().any(is_thing)
                && !is_value
                && !lexicon::is_small_talk(token)
        })
    }

    pub fn requested(&self) -> impl Iterator<Item = &Token> {
        self.tokens.iter().filter(|token| token.role == Role::Request)
    }

    /// The tokens from `start` to the last word of its clause.
    pub fn rest_of_clause(&self, start: usize) -> Option<Range<usize>> {
        let clause = self.tokens.get(start)?.clause;
        let last =
            self.tokens.iter().rposition(|token| token.clause == clause && token.is_word() && !token.is("please"))?;
        (start <= last).then(|| start..last + 1)
    }

    /// The character offsets of a run of tokens.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end
    }

    pub fn text_of(&self, tokens: &Range<usize>) -> String {
        self.chars[self.span(tokens)].iter().collect()
    }

    /// The tokens at which `phrase` appears. If there is no exact match, case and word endings are ignored.
    pub fn find(&self, phrase: &str) -> Option<Range<usize>> {
        let wanted = tokens(&phrase.replace('_', " "));
        let wanted_stems = stems(phrase);
        let is_exact = |run: &[Token]| run.iter().map(|token| &token.text).eq(wanted.iter().map(|token| &token.text));
        let is_loose = |run: &[Token]| {
            // A very short phrase must match exactly, because values such as `AA` and `Aa` differ only in case.
            (phrase.len() > 2 || phrase.contains(|c: char| c.is_ascii_digit()))
                && run.iter().zip(&wanted).all(|(said, wanted)| {
                    said.lower == wanted.lower
                        || (!said.stems.is_empty() && said.stems == wanted.stems && phrase.len() > 3)
                })
        };
        let runs = || self.tokens.windows(wanted.len().max(1));
        let at = runs().position(is_exact).or_else(|| runs().position(is_loose)).filter(|_| !wanted.is_empty());
        at.map(|at| at..at + wanted.len()).or_else(|| {
            let as_one = |token: &Token| {
                token.text == phrase
                    || (wanted_stems.len() > 1
                        && token.stems == wanted_stems
                        && !phrase.contains(|c: char| c.is_ascii_digit()))
            };
            self.tokens.iter().position(as_one).map(|at| at..at + 1)
        })
    }

    /// The word that introduces a value, such as `from` or `in`.
    pub fn lead(&self, mention: &Mention) -> &str {
        self.tokens[..mention.tokens.start]
            .iter()
            .rev()
            .find(|token| !token.is("the a an than it"))
            .map_or("", |token| &token.lower)
    }

    /// Whether one of the three words before a value is its label.
    pub fn is_labelled(&self, mention: &Mention, is_label: impl Fn(&str) -> bool) -> bool {
        self.tokens[..mention.tokens.start]
            .iter()
            .rev()
            .take(3)
            .flat_map(|token| &token.stems)
            .any(|stem| is_label(stem))
    }

    /// Whether a name only says who is writing, as in "on behalf of Harbor Grill".
    pub fn is_sender(&self, name: &Mention) -> bool {
        self.tokens[..name.tokens.start].iter().rev().take(2).any(|token| token.is("behalf assistant acting writing"))
    }

    /// The name that follows a comma, as `MA` does in "Boston, MA".
    pub fn region_after(&self, place: &Mention) -> Option<&Mention> {
        self.tokens.get(place.tokens.end).filter(|token| token.is(",") && place.stated == Stated::Name)?;
        self.mentions.iter().find(|next| next.tokens.start == place.tokens.end + 1 && next.stated == Stated::Name)
    }

    pub fn is_adjective(&self, mention: &Mention) -> bool {
        let last = &self.tokens[mention.tokens.end - 1].lower;
        let is_before_noun = self.tokens.get(mention.tokens.end).is_some_and(|next| !next.stems.is_empty());
        is_before_noun && ["an", "ese", "ish", "ch"].iter().any(|ending| last.ends_with(ending))
    }

    /// The stems before and after a value, up to the edges of the phrase that it is in.
    pub fn around(&self, mention: &Mention) -> (Near, Near) {
        let is_value =
            |at: usize| self.mentions.iter().any(|other| other.tokens.contains(&at) && other.stated != Stated::Name);
        let is_number = matches!(mention.stated, Stated::Number { .. });
        let is_beside = |at: usize| self.tokens[at].clause == self.tokens[mention.tokens.start].clause;
        let mut before = Vec::new();
        for at in (0..mention.tokens.start)
            .rev()
            .take(7)
            .take_while(|at| !is_value(*at) && !self.tokens[*at].is("and") && is_beside(*at))
        {
            let token = &self.tokens[at];
            // The word just after an earlier number is that number's unit.
            let is_unit =
                at > 0 && is_value(at - 1) && at + 1 < mention.tokens.start && !self.tokens[at + 1].is("of is = :");
            if (token.is(",") && !before.is_empty()) || (!is_number && token.is("in at near")) {
                break;
            }
            if token.text.chars().count() == 1 && self.tokens[at + 1].is("= :") {
                before.push(vec![token.lower.clone()]);
            } else if !token.stems.is_empty() && !is_unit {
                before.push(token.senses().cloned().collect());
            } else if !is_number && token.is("for from to by with on") {
                before.push(Vec::new());
            }
        }
        let mut after = Vec::new();
        if let Stated::Number { unit, .. } = &mention.stated
            && self.tokens[mention.tokens.start].lower.ends_with(unit)
        {
            after.push(stems(unit));
        }
        // In "with Ada Lovelace as the director", the label comes after a few small words.
        let is_labelled = !is_number && self.tokens.get(mention.tokens.end).is_some_and(|token| token.is("as in"));
        let following = self.tokens.iter().enumerate().skip(mention.tokens.end);
        let following = following.skip_while(|(_, token)| is_labelled && token.is("as in a an the")).take(3);
        let following = following.take_while(|(at, token)| {
            !is_value(*at) && is_beside(*at) && (!token.stems.is_empty() || (is_number && token.is("of")))
        });
        after.extend(
            following
                .filter(|(_, token)| !(is_labelled && token.is_capitalised()))
                .map(|(_, token)| token.senses().cloned().collect()),
        );
        let near = |words: Vec<Vec<String>>, nearness: &[f64]| {
            words
                .into_iter()
                .zip(nearness)
                .flat_map(|(stems, near)| stems.into_iter().map(|stem| (stem, *near)))
                .collect()
        };
        (near(before, &[1.0, 0.6, 0.3]), near(after, &[0.9, 0.5, 0.4]))
    }
}
