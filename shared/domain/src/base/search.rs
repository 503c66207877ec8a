//! Finds the words that a person has typed in a search box.

use jiff::fmt::strtime;
use serde_json::Value;

use super::invalid::{Invalid, at_most};
use super::money::Money;
use super::text::{as_words, fold};

/// Words that must all be found, each whole or as part of a longer one. Case and accents do not count.
#[derive(Debug, Default)]
pub struct Search(Vec<Spellings>);

/// A word as it was typed, and as an amount or a date would be stored.
type Spellings = Vec<String>;

impl Search {
    pub fn read(typed: Option<&str>) -> Result<Self, Invalid> {
        let typed = typed.unwrap_or_default();
        at_most(200, "q", typed)?;
        let words = comparable(typed);
        let words = words.split(' ').map(|word| word.trim_matches(['"', '“', '”', ',', '$', '€', '£']));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        Ok(Self((0..words.len()).map(|at| spellings(&words, at)).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Looks in the values of `content`, at any depth, and not in the names of its fields.
    pub fn finds(&self, content: impl FnOnce() -> Value) -> bool {
        let mut unfound: Vec<_> = self.0.iter().collect();
        let mut unread: Vec<_> = (!self.is_empty()).then(content).into_iter().collect();
        while let Some(value) = unread.pop().filter(|_| !unfound.is_empty()) {
            match value {
                Value::Array(items) => unread.extend(items),
                Value::Object(fields) => unread.extend(fields.into_iter().map(|(_, value)| value)),
                plain => {
                    let text = comparable(&as_words(&plain));
                    unfound.retain(|word| !word.iter().any(|spelling| text.contains(spelling)));
                }
            }
        }
        unfound.is_empty()
    }
}

fn as_amount(word: &str) -> Option<String> {
    Some(Money::read(&word.into()).ok()??.amount.decimal().to_string()).filter(|_| word.ends_with(['k', 'm']))
}

fn spellings(words: &[&str], at: usize) -> Spellings {
    let word = words[at];
    let mut beside = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| words.get(at));
    // A day's digit alone is in almost any item, so it is looked for with its month.
    if let Some((day, (name, month))) = day_in(word).zip(beside.find_map(|name| Some((name, month_in(name)?)))) {
        return vec![format!("-{month:02}-{day:02}"), format!("{word} {name}"), format!("{name} {word}")];
    }
    let month = month_in(word).map(|month| format!("-{month:02}-"));
    [Some(word.to_owned()), as_amount(word), month].into_iter().flatten().collect()
}

fn month_in(word: &str) -> Option<i8> {
    ["%B", "%b"].iter().find_map(|form| strtime::parse(form, word).ok()?.month())
}

fn day_in(word: &str) -> Option<u8> {
    word.trim_end_matches(char::is_alphabetic).parse().ok().filter(|day| (1..=31).contains(day))
}

/// A comma between digits is dropped, because an amount is shown as `4,500` and stored as `4500`.
fn comparable(text: &str) -> String {
    let folded = fold(text).replace('’', "'");
    let is_digit = |at: usize| folded.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let groups_digits = |at: usize| at > 0 && is_digit(at - 1) && is_digit(at + 1);
    folded.char_indices().filter(|(at, c)| *c != ',' || !groups_digits(*at)).map(|(_, c)| c).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_search_reads_as_people_type_it() {
        let content = json!(["Café O'Neil", {"fee": 4500, "city": "São Paulo", "date": "2027-04-06"}]);
        for (typed, is_found) in [
            ("", true),
            (" CAFE\u{a0}o’neil ", true),
            ("$4,500 sao", true),
            ("“paulo”", true),
            ("cafe lisbon", false),
            ("fee", false),
            ("$4.5k 6 April", true),
            ("Apr 6th 2027", true),
            ("5 April", false),
        ] {
            assert_eq!(super::Search::read(Some(typed)).unwrap().finds(|| content.clone()), is_found, "{typed}");
        }
    }
}
