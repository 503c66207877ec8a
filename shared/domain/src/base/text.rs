//! Normalises, compares and shortens text that people have typed.

use heck::ToSnakeCase;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use wildmatch::WildMatch;

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// Replaces wide and no-break characters with their plain forms, drops invisible ones, and collapses whitespace.
pub fn plain(text: &str) -> String {
    let text: String = if text.is_ascii() { text.into() } else { text.nfkc().filter(|c| !is_invisible(*c)).collect() };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Normalises text for comparison, so that case, accents and extra spacing make no difference.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return plain(text).to_ascii_lowercase();
    }
    // Strip only Latin-style accents, because in other scripts a combining mark makes a different word.
    let is_accent = |c: &char| is_combining_mark(*c) && ('\u{300}'..='\u{36f}').contains(c);
    plain(text).to_lowercase().nfd().filter(|c| !is_accent(c)).nfc().collect()
}

/// Normalises a name to snake case: `Board Seat`, `board-seat` and `boardSeat` all become `board_seat`.
pub fn identifier(text: &str) -> String {
    plain(text).to_snake_case()
}

/// Cuts `text` to `limit` characters, with `…` if any were dropped, for an error message or a table cell.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Lists names for a message, each in backticks: "`a`, `b`, `c`".
pub fn listed<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let quoted: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    quoted.join(", ")
}

/// Renders a value as text: a string without its quotes, `null` as nothing, and anything else as JSON.
pub fn as_words(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::Null => String::new(),
        serde_json::Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Whether any of these patterns, in which `*` stands for any text, matches `id`.
pub fn matches_any(globs: &[String], id: &str) -> bool {
    globs.iter().any(|glob| WildMatch::new(glob.trim()).matches(id))
}
