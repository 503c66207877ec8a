//! Finds the words that a person has typed in a search box.

use serde_json::Value;

use super::invalid::{Invalid, at_most};
use super::text::{as_words, fold};

/// Words that must all be found, each whole or as part of a longer one. Case and accents do not count.
#[derive(Debug, Default)]
pub struct Search(Vec<String>);

impl Search {
    pub fn read(typed: Option<&str>) -> Result<Self, Invalid> {
        let typed = typed.unwrap_or_default();
        at_most(200, "q", typed)?;
        let words = comparable(typed);
        let words = words.split(' ').map(|word| word.trim_matches(['"', '“', '”', ',', '$', '€', '£']));
        Ok(Self(words.filter(|word| !word.is_empty()).map(str::to_owned).collect()))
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
                    unfound.retain(|word| !text.contains(*word));
                }
            }
        }
        unfound.is_empty()
    }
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
        let content = json!(["Café O'Neil", {"fee": 4500, "city": "São Paulo"}]);
        for (typed, is_found) in [
            ("", true),
            (" CAFE\u{a0}o’neil ", true),
            ("$4,500 sao", true),
            ("“paulo”", true),
            ("cafe lisbon", false),
            ("fee", false),
        ] {
            assert_eq!(super::Search::read(Some(typed)).unwrap().finds(|| content.clone()), is_found, "{typed}");
        }
    }
}
