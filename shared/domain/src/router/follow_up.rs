//! Reads a caller's answer to the router's question, and updates the earlier decision with it.

use std::ops::Range;

use serde_json::Value;

use super::bind::Binding;
use super::rank::Profile;
use super::sentence::Sentence;
use super::slots::Slot;
use super::words::{GET, Token, is_change, is_in};
use super::{Decision, Evidence, MAX_CHARS, Route, TIE, Toolbox, checked};
use crate::base::text::{excerpt, identifier, listed};
use crate::tools::{ArgumentType, Arguments, Tool};

const YES: &str = "yes y yeah yep ok okay correct right sure";
const NO: &str = "no n nope neither none never mind nevermind cancel stop forget";
const GIVING_UP: &str = "mind nevermind cancel stop forget";
const POLITE: &str = "please thanks thank you go ahead do it that is s that's right fine";

/// A later message on a task. `latest` is its words, and `all` is the task's words so far, joined by line breaks.
#[derive(Debug, Clone, Copy)]
pub struct FollowUp<'w> {
    pub all: &'w str,
    pub latest: &'w str,
    pub skill: Option<&'w str>,
    pub arguments: &'w Arguments,
}

impl FollowUp<'_> {
    fn is_only_words(&self) -> bool {
        self.skill.is_none() && self.arguments.is_empty()
    }

    /// Whether it asks for something, as "I meant order 8" does not.
    fn is_a_request(&self) -> bool {
        let asks = |token: &Token| token.is("?") || token.stems.iter().any(|stem| stem == GET || is_change(stem));
        self.is_only_words() && Sentence::new(self.latest).tokens.iter().any(asks)
    }

    fn before(&self) -> &str {
        self.all.strip_suffix(self.latest).unwrap_or(self.all)
    }

    /// Turns offsets in `latest` into offsets in `all`.
    fn placed(&self, evidence: Vec<Evidence>) -> Vec<Evidence> {
        let offset = self.before().chars().count();
        evidence.into_iter().map(|at| Evidence { start: at.start + offset, end: at.end + offset, ..at }).collect()
    }
}

/// Values found in words, and any doubt about them.
#[derive(Default)]
struct Incoming {
    arguments: Arguments,
    evidence: Vec<Evidence>,
    doubt: Option<String>,
}

/// Whether `words` say yes, and nothing more.
pub fn is_yes(words: &str) -> bool {
    words.chars().count() <= MAX_CHARS && says_only(&Sentence::new(words), YES)
}

fn says_only(sentence: &Sentence, list: &str) -> bool {
    let words = || sentence.tokens.iter().filter(|token| token.is_word());
    words().any(|word| word.is(list)) && words().all(|word| word.is(list) || word.is(POLITE))
}

impl<'a> Toolbox<'a> {
    /// An answer that settles nothing, and is by itself a whole request for another tool, is taken as that request.
    pub fn follow_up(&self, earlier: &Decision, answer: FollowUp<'_>) -> Route<'a> {
        let answered = self.answered(earlier, answer);
        let Route::Ask(_, asked) = &answered else { return answered };
        match self.route(answer.latest) {
            Route::Ready(tool, mut decision) if answer.is_a_request() && decision.skill != asked.skill => {
                decision.evidence = answer.placed(decision.evidence);
                Route::Ready(tool, decision)
            }
            _ => answered,
        }
    }

    fn answered(&self, earlier: &Decision, answer: FollowUp<'_>) -> Route<'a> {
        let sentence = Sentence::new(if answer.latest.chars().count() > MAX_CHARS { "" } else { answer.latest });
        let says_only = |list| says_only(&sentence, list);
        let yes_or_no = (says_only(YES) || says_only(NO)).then(|| says_only(YES));
        if let Some((tool, argument)) = self.picked(earlier, answer, yes_or_no) {
            let mut decision = earlier.clone();
            decision.replace(Arguments::from_iter([argument]));
            return checked(tool, decision, None);
        }
        if says_only(NO) {
            return Route::NoFit;
        }
        let Some(skill) = answer.skill.or(earlier.skill.as_deref()).or_else(|| self.chosen(earlier, &sentence)) else {
            return Route::Ask(format!("Name one of {}.", listed(&earlier.choices)), earlier.clone());
        };
        let Some((tool, profile)) = self.tools.iter().find(|(tool, _)| tool.id == skill).copied() else {
            return Route::NoFit;
        };

        let before = answer.before();
        let mut decision = earlier.clone();
        let heard = if earlier.skill.as_deref() != Some(skill) {
            decision = Decision { why: "The caller chose this skill.".to_owned(), ..Decision::default() };
            let was_tied = earlier.choices.iter().any(|choice| choice == skill) && before.chars().count() <= MAX_CHARS;
            let request = Sentence::new(if was_tied { before } else { "" });
            Incoming::from(Binding::new(tool, profile, &request, |name| tool.requires(name)), false)
        } else if answer.is_only_words() && !says_only(YES) {
            let heard = hear(tool, profile, earlier, &sentence);
            Incoming { evidence: answer.placed(heard.evidence), ..heard }
        } else {
            Incoming::default()
        };
        decision.replace(heard.arguments);
        decision.evidence.extend(heard.evidence);
        decision.replace(answer.arguments.clone());
        checked(tool, decision, heard.doubt.as_deref().filter(|_| answer.arguments.is_empty()))
    }

    /// Reads a yes or no as the value of the one missing argument, if that is a boolean or has the word as a choice. A
    /// "no" or "cancel" that is taken as a value does not end the task.
    fn picked(
        &self,
        earlier: &Decision,
        answer: FollowUp<'_>,
        yes_or_no: Option<bool>,
    ) -> Option<(&'a Tool, (String, Value))> {
        let (tool, said) =
            (self.get(earlier.skill.as_deref().filter(|_| answer.is_only_words())?)?, identifier(answer.latest));
        let slot = Slot::all(tool).into_iter().find(|slot| earlier.missing == [slot.name] && !slot.is_list)?;
        let value = match yes_or_no? {
            is_yes if slot.value_type == ArgumentType::Boolean => {
                let gives_up = said.split('_').any(|word| is_in(GIVING_UP, word));
                (!gives_up).then_some(is_yes.into())
            }
            _ => slot.choices.iter().find(|choice| identifier(choice) == said).map(|choice| (*choice).into()),
        };
        Some((tool, (slot.name.to_owned(), value?)))
    }

    /// Which of the tied skills an answer names or describes.
    fn chosen<'d>(&self, earlier: &'d Decision, sentence: &Sentence) -> Option<&'d str> {
        let is_named = |choice: &&String| sentence.tokens.iter().any(|token| token.text.eq_ignore_ascii_case(choice));
        if let [only] = earlier.choices.iter().filter(is_named).collect::<Vec<_>>()[..] {
            return Some(only);
        }
        let tied =
            Self { tools: self.tools.iter().filter(|(tool, _)| earlier.choices.contains(&tool.id)).copied().collect() };
        match tied.ranked(sentence)[..] {
            [(best, tool, _), (second, ..), ..] if best * TIE > second => {
                earlier.choices.iter().map(String::as_str).find(|choice| *choice == tool.id)
            }
            _ => None,
        }
    }
}

impl Incoming {
    /// Takes the values from `binding`. If `is_answer`, any unexplained word raises a doubt, because in a short answer
    /// one word may change what the value means.
    fn from(binding: Binding<'_>, is_answer: bool) -> Self {
        let strange =
            binding.unexplained().into_iter().filter(|word| is_answer && !word.is(YES)).map(|word| word.text.clone());
        let doubt = binding
            .ignored()
            .into_iter()
            .chain(strange)
            .next()
            .map(|word| format!("I found no place for `{}`.", excerpt(&word, 60)));
        let (arguments, evidence) = binding.finish();
        Self { arguments, evidence, doubt }
    }

    fn of(slot: &Slot<'_>, sentence: &Sentence, run: &Range<usize>) -> Self {
        let (argument, span) = (slot.name.to_owned(), sentence.span(run));
        let arguments = Arguments::from_iter([(argument.clone(), sentence.text_of(run).into())]);
        Self { arguments, evidence: vec![Evidence { argument, start: span.start, end: span.end }], doubt: None }
    }
}

fn hear(tool: &Tool, profile: &Profile, earlier: &Decision, sentence: &Sentence) -> Incoming {
    let tokens = &sentence.tokens;
    let is_asked = |slot: &Slot<'_>| earlier.missing == [slot.name] && slot.is_free_text() && !slot.is_list;
    let asked = Slot::all(tool).into_iter().find(is_asked).filter(|_| !tokens.iter().any(|token| token.is("?")));
    let takes_anything =
        |slot: &Slot<'_>| slot.is_prose() || slot.is_query() || (slot.is_place() && slot.is_named("address"));
    if let Some(slot) = asked.as_ref().filter(|slot| takes_anything(slot) && tokens.iter().any(Token::is_word)) {
        return Incoming::of(slot, sentence, &(0..tokens.len()));
    }
    let is_awaited = |name: &str| {
        if earlier.missing.is_empty() {
            tool.requires(name)
        } else {
            earlier.missing.iter().any(|missing| missing == name)
        }
    };
    let heard = Incoming::from(Binding::new(tool, profile, sentence, is_awaited), true);
    match asked.as_ref().and_then(|slot| Some((slot, bare_value(slot, tokens)?))) {
        Some((slot, run)) if heard.arguments.keys().all(|name| name == slot.name) => Incoming::of(slot, sentence, &run),
        _ if heard.arguments.is_empty() => {
            Incoming { doubt: Some("I found no value in your answer.".to_owned()), ..heard }
        }
        _ => heard,
    }
}

/// Finds the value in an answer that is a short phrase and nothing else: `new york` in "in new york, please".
fn bare_value(slot: &Slot<'_>, tokens: &[Token]) -> Option<Range<usize>> {
    let is_opening = |token: &&Token| token.is("it its is ' s : in at for the") || token.lower == slot.name;
    let run = tokens.iter().take_while(is_opening).count()
        ..1 + tokens.iter().rposition(|token| token.is_word() && !token.is("please thanks"))?;
    let is_part_of_a_value = |token: &Token| {
        let is_verb = token.stems.iter().any(|stem| stem == GET || is_change(stem)) && !token.is("new");
        token.is_quoted
            || (!token.is_negation()
                && !is_verb
                && (!token.stems.is_empty() || !token.text.chars().all(char::is_alphabetic) || token.is("of de")))
    };
    // "Dunno" is no order's id. One in plain letters must be quoted, or in capitals.
    let could_be_id = |token: &Token| {
        token.is_quoted || token.text.contains(|c: char| !c.is_alphabetic()) || !token.text.contains(char::is_lowercase)
    };
    let words = tokens.get(run.clone())?;
    let fits = if slot.is_id() { words.len() == 1 && could_be_id(&words[0]) } else { (1..=4).contains(&words.len()) };
    (fits && words.iter().all(is_part_of_a_value)).then_some(run)
}

impl Decision {
    fn replace(&mut self, arguments: Arguments) {
        self.evidence.retain(|evidence| !arguments.contains_key(&evidence.argument));
        self.arguments.extend(arguments);
    }
}
