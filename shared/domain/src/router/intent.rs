//! Tells whether a request asks for a change or only for information, so that it is matched to the right kind of tool.

use super::lexicon::is_small_talk;
use super::rank::Profile;
use super::sentence::Sentence;
use super::words::{CREATE, GET, Role, SEARCH, Token, is_alike, is_change};
use crate::tools::{Effect, Tool};

const WONDERING: &str = "was were is are has have did does do why how when what whats which who where";
/// After one of these, a verb is asked for: "can I get a refund", but not "get the refund".
const WISHING: &str = "need want like get issue process request requesting give send";

/// How surely a request asks for what a tool does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suits {
    No,
    /// It asks for a change of another name, such as `delete` for `cancel`.
    Perhaps,
    /// Only a turn of phrase suggests it, such as "send us 10", so the values must bear it out.
    ByPhrase,
    Yes,
}

/// What a request's verbs ask for.
pub struct Intent<'a> {
    /// The words of the clauses that could order a change: not questions, and not what is refused.
    ordering: Vec<&'a Token>,
    /// The change that the request opens with, as in "cancel order 7".
    order: Option<&'a String>,
    pub looks: bool,
    only_refuses: bool,
}

impl<'a> Intent<'a> {
    pub fn of(sentence: &'a Sentence) -> Self {
        let topical: Vec<_> = sentence.topical().filter(|token| token.is_word()).collect();
        let (mut ordering, mut order, mut looks) = (Vec::new(), None, false);
        for clause in
            topical.chunk_by(|one, other| one.clause == other.clause).filter(|clause| clause[0].role == Role::Request)
        {
            let opening = clause.iter().find(|token| !token.is("hi hello hey please and so but just"));
            let is_question =
                opening.is_some_and(|word| word.is(WONDERING)) && !clause.iter().any(|word| word.is("possible"));
            let at = clause.iter().position(|token| !token.stems.is_empty() && !token.is("just go ahead help"));
            let verb = at.and_then(|at| clause[at].stems.first());
            let wishes = clause
                .windows(3)
                .any(|run| run[0].is(WISHING) && run[1].is("a") && run[2].stems.iter().any(|stem| stem == "refund"))
                || clause.iter().any(|token| token.related.iter().any(|stem| stem == "refund"));
            let is_lookup = verb.is_some_and(|verb| verb == GET || verb == SEARCH) && !wishes;
            // "Can I get 10 of…" looks nothing up.
            let is_lookup = is_lookup && at.is_some_and(|at| !clause[at].related.iter().any(|stem| stem == CREATE));
            looks |= is_question || is_lookup;
            if !is_question && !is_lookup {
                ordering.extend(clause);
                // "Send me the invoice" and "make a chart" may well be reads.
                let makes = at.is_some_and(|at| {
                    clause[at..].iter().take(3).any(|token| token.is("new up")) && clause[at].is("set")
                });
                order = order
                    .or(verb.filter(|verb| is_change(verb) && !makes && ![CREATE, "send"].contains(&verb.as_str())));
            }
        }
        let refuses = sentence.tokens.iter().any(|token| token.role == Role::Refusal);
        let asks_more =
            sentence.requested().any(|token| token.is("?") || (!token.stems.is_empty() && !is_small_talk(token)));
        Self { ordering, order, looks, only_refuses: refuses && !looks && !asks_more }
    }

    /// "Cancel order 7" must not match a tool that reads the order, and "was order 7 cancelled?" must not match one
    /// that cancels it.
    pub fn suits(&self, tool: &Tool, profile: &Profile) -> Suits {
        if self.only_refuses {
            return Suits::No;
        }
        if tool.effect == Effect::Read {
            let does_something_else = [GET, SEARCH].contains(&profile.verb.as_str()) || is_change(&profile.verb);
            return match self.order {
                Some(verb) if !profile.is_about(verb) && does_something_else => Suits::No,
                Some(verb) if !profile.is_about(verb) => Suits::Perhaps,
                _ => Suits::Yes,
            };
        }
        let verb = profile.verb.as_str();
        // "The cancelled order" describes one, where "I'd like it cancelled" asks for it.
        let wishes = self.ordering.iter().any(|token| token.is("need want like be"));
        let is_active = |token: &&&Token| wishes || !token.lower.ends_with("ed");
        let says = |stem: &str| {
            self.ordering.iter().filter(is_active).any(|token| token.stems.iter().any(|said| is_alike(said, stem)))
        };
        let suggests = |stem: &str| self.ordering.iter().any(|token| token.related.iter().any(|said| said == stem));
        // A tool that makes a thing is also asked for by that thing as a verb: "note on order 7 that…".
        let opens_with_thing = || {
            self.ordering
                .iter()
                .find(|token| !token.stems.is_empty())
                .is_some_and(|token| token.senses().any(|stem| profile.is_named(stem)))
        };
        let is_removal = |verb: &str| ["cancel", "delet"].contains(&verb);
        if says(verb) || (suggests(verb) && ![CREATE, "updat"].contains(&verb)) {
            Suits::Yes
        } else if suggests(verb) || (verb == CREATE && self.order.is_none() && opens_with_thing()) {
            Suits::ByPhrase
        } else if is_removal(verb) && self.order.is_some_and(|order| is_removal(order)) {
            Suits::Perhaps
        } else {
            Suits::No
        }
    }
}
