//! A request's text, split into tokens and values once, and then shared by all the tools that it is tried against.

use std::collections::BTreeSet;
use std::ops::Range;

use super::mentions::{Mention, Stated, mentions};
use super::words::{Token, stems, tokens};

pub struct Sentence {
    chars: Vec<char>,
    pub tokens: Vec<Token>,
    pub mentions: Vec<Mention>,
}

/// Stems near a value, each with a weight that falls with distance: 1 for the word just before the value.
pub type Near = Vec<(String, f64)>;

impl Sentence {
    pub fn new(text: &str) -> Self {
        let tokens = tokens(text);
        Self { chars: text.chars().collect(), mentions: mentions(&tokens), tokens }
    }

    /// The stems that say what the request is about, so not those in a quotation or a code like `acme/widgets`.
    pub fn stems(&self) -> BTreeSet<&str> {
        let is_value = |at: usize| {
            self.mentions
                .iter()
                .any(|mention| mention.tokens.contains(&at) && matches!(mention.stated, Stated::Code | Stated::Quoted))
        };
        self.tokens
            .iter()
            .enumerate()
            .filter(|(at, _)| !is_value(*at))
            .flat_map(|(_, token)| &token.stems)
            .map(String::as_str)
            .collect()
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
            phrase.len() > 2
                && run.iter().zip(&wanted).all(|(said, wanted)| {
                    said.lower == wanted.lower
                        || (!said.stems.is_empty() && said.stems == wanted.stems && phrase.len() > 4)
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
            .find(|token| !token.is("the a an"))
            .map_or("", |token| &token.lower)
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
        let mut before = Vec::new();
        for at in
            (0..mention.tokens.start).rev().take(7).take_while(|at| !is_value(*at) && !self.tokens[*at].is("and . ; ?"))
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
                before.push(token.stems.clone());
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
        let following = self.tokens.iter().enumerate().skip(mention.tokens.end).take(3);
        let following = following
            .take_while(|(at, token)| !is_value(*at) && (!token.stems.is_empty() || (is_number && token.is("of"))));
        after.extend(following.map(|(_, token)| token.stems.clone()));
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
