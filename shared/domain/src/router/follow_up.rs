//! A caller's answer to the router's question.

use super::bind::Binding;
use super::sentence::Sentence;
use super::slots::Slot;
use super::{Decision, Evidence, MAX_CHARS, Route, Toolbox, checked};
use crate::tools::{Arguments, Tool};

/// The latest message of a task whose words, joined by line breaks, are `all`.
#[derive(Debug, Clone, Copy)]
pub struct FollowUp<'w> {
    pub all: &'w str,
    pub latest: &'w str,
    pub skill: Option<&'w str>,
    pub arguments: &'w Arguments,
}

impl<'a> Toolbox<'a> {
    pub fn follow_up(&self, earlier: &Decision, answer: FollowUp<'_>) -> Route<'a> {
        let sentence = Sentence::new(if answer.latest.chars().count() > MAX_CHARS { "" } else { answer.latest });
        let words = || sentence.tokens.iter().filter(|token| token.is_word());
        let says_only =
            |list: &str| words().next().is_some() && words().all(|token| token.is(list) || token.is("please thanks"));
        if says_only("no nope neither none never mind") {
            return Route::NoFit;
        }
        let skill = answer.skill.or(earlier.skill.as_deref()).or_else(|| self.chosen(earlier, &sentence));
        let Some(skill) = skill else {
            return Route::Ask(format!("Name one of {}.", crate::text::listed(&earlier.choices)), earlier.clone());
        };
        let Some((tool, profile)) = self.tools.iter().find(|(tool, _)| tool.id == skill).copied() else {
            return Route::NoFit;
        };

        let mut decision = earlier.clone();
        let mut doubt = None;
        if earlier.skill.as_deref() != Some(skill) {
            decision = Decision { why: "The caller chose this skill.".to_owned(), ..Decision::default() };
            let request = answer.all.strip_suffix(answer.latest).unwrap_or(answer.all);
            if earlier.choices.iter().any(|choice| choice == skill) && request.chars().count() <= MAX_CHARS {
                let request = Sentence::new(request);
                let binding = Binding::new(tool, profile, &request, |_| true);
                doubt = binding.ignored().first().map(|value| format!("I found no place for `{value}`."));
                (decision.arguments, decision.evidence) = (binding.arguments, binding.evidence);
            }
        } else if answer.skill.is_none()
            && answer.arguments.is_empty()
            && !says_only("yes yeah ok okay correct right sure")
        {
            let is_missing = |name: &str| earlier.missing.iter().any(|missing| missing == name);
            let binding = Binding::new(tool, profile, &sentence, |name| earlier.missing.is_empty() || is_missing(name));
            let ignored = binding.ignored();
            let (mut arguments, mut evidence) = (binding.arguments, binding.evidence);
            if arguments.is_empty() {
                (arguments, evidence) = bare_answer(tool, earlier, &sentence).unwrap_or_default();
                doubt = arguments.is_empty().then(|| "I found no value in your answer.".to_owned());
            } else {
                doubt = ignored.first().map(|value| format!("I found no place for `{value}`."));
            }
            let offset = answer.all.chars().count() - answer.latest.chars().count();
            decision.replace(arguments);
            decision.evidence.extend(evidence.into_iter().map(|at| Evidence {
                start: at.start + offset,
                end: at.end + offset,
                ..at
            }));
        }
        decision.replace(answer.arguments.clone());
        checked(tool, decision, doubt.as_deref().filter(|_| answer.arguments.is_empty()))
    }

    /// Which of the tied skills an answer names or describes.
    fn chosen<'d>(&self, earlier: &'d Decision, sentence: &Sentence) -> Option<&'d str> {
        let named: Vec<_> = earlier
            .choices
            .iter()
            .filter(|choice| sentence.tokens.iter().any(|token| token.text.eq_ignore_ascii_case(choice)))
            .collect();
        if let [only] = named[..] {
            return Some(only);
        }
        let tied =
            Self { tools: self.tools.iter().filter(|(tool, _)| earlier.choices.contains(&tool.id)).copied().collect() };
        match tied.ranked(sentence)[..] {
            [(best, tool, _), (second, ..), ..] if best * super::TIE > second => {
                earlier.choices.iter().map(String::as_str).find(|choice| *choice == tool.id)
            }
            _ => None,
        }
    }
}

/// Asked for one piece of text, a caller's whole answer is that text.
fn bare_answer(tool: &Tool, earlier: &Decision, sentence: &Sentence) -> Option<(Arguments, Vec<Evidence>)> {
    let [name] = &earlier.missing[..] else { return None };
    Slot::all(tool).into_iter().find(|slot| slot.name == name && slot.is_free_text() && !slot.is_list)?;
    let tokens = &sentence.tokens;
    let is_opening = |token: &&super::words::Token| token.is("it its it's is ' s :") || token.lower == *name;
    let run =
        tokens.iter().take_while(is_opening).count()..1 + tokens.iter().rposition(super::words::Token::is_word)?;
    if run.is_empty() || tokens.iter().any(|token| token.is("?") || token.is_negation()) {
        return None;
    }
    let span = sentence.span(&run);
    let evidence = Evidence { argument: name.clone(), start: span.start, end: span.end };
    Some((Arguments::from_iter([(name.clone(), sentence.text_of(&run).into())]), vec![evidence]))
}

impl Decision {
    fn replace(&mut self, arguments: Arguments) {
        self.evidence.retain(|evidence| !arguments.contains_key(&evidence.argument));
        self.arguments.extend(arguments);
    }
}
