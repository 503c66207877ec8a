//! Splits a request into tokens, and reduces words to the stems by which they are compared.

use rust_stemmers::{Algorithm, Stemmer};

use crate::base::text::{fold, identifier};

const FILLER: &str = "a about after all also am an and any are as at based be been being between but by can could did do does \
    for from given had has have hello hey hi how i if in into is it its just kindly know like me much my need of on or our \
    over please s should so some specific specified than cheers dear regards thank thanks that the their them then there these they this those to up us using \
    want was we were what whats when where which while who whose why will with would you your m d ll ve";

/// Groups of verbs that mean the same to an API. Each verb is stemmed as the first of its group.
const SAME_VERBS: [&str; 4] = [
    "get list fetch retrieve show find look lookup tell give provide obtain check view see calculate compute determine display",
    "create add make place new",
    "update change edit modify",
    "delete remove erase",
];
pub const GET: &str = "get";
const CHANGES: &str = "create update delete cancel refund close send";
const NEGATIONS: &str = "not no never without except excluding dont t unless";

#[derive(Debug, Clone)]
pub struct Token {
    /// Offsets in characters.
    pub start: usize,
    pub end: usize,
    pub text: String,
    pub lower: String,
    /// The token's stems. Punctuation, numbers and filler words have none, and `user_name` has two.
    pub stems: Vec<String>,
    pub is_quoted: bool,
    /// Whether this is the name in a greeting, as in "Hi Ada" or "Thanks, Maria". Such a name is never a value.
    pub is_courtesy: bool,
}

pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn stem(word: &str) -> String {
    let word =
        SAME_VERBS.iter().find(|verbs| is_in(verbs, word)).and_then(|verbs| verbs.split(' ').next()).unwrap_or(word);
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The stems of the words that carry meaning, in prose or in a name such as `getOrderById`.
pub fn stems(text: &str) -> Vec<String> {
    let name = identifier(text);
    let words = name.split('_').map(|word| word.trim_matches(|c: char| c.is_ascii_digit()));
    words.filter(|word| !word.is_empty() && !is_in(FILLER, word)).map(|word| stem(&fold(word))).collect()
}

/// Whether two stems are equal, or one is a prefix (of 4 bytes or more) of the other, as `repo` is of `repository`.
pub fn is_alike(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    short == long || (short.len() >= 4 && long.starts_with(short))
}

pub fn is_change(stem_of_word: &str) -> bool {
    CHANGES.split(' ').any(|verb| stem(verb) == stem_of_word)
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.text.chars().any(char::is_alphanumeric)
    }

    pub fn is_negation(&self) -> bool {
        !self.is_quoted && (is_in(NEGATIONS, &self.lower) || self.lower.ends_with("n't"))
    }

    pub fn is(&self, words: &str) -> bool {
        !self.is_quoted && is_in(words, &self.lower)
    }
}

pub fn tokens(text: &str) -> Vec<Token> {
    let chars: Vec<char> = text.chars().collect();
    let mut tokens = Vec::new();
    let mut push = |start: usize, end: usize, is_quoted: bool| {
        let text: String = chars[start..end].iter().collect();
        tokens.push(Token {
            start,
            end,
            lower: fold(&text).replace('’', "'"),
            stems: stems(&text),
            text,
            is_quoted,
            is_courtesy: false,
        });
    };
    let mut at = 0;
    while at < chars.len() {
        if let Some(close) = closing_quote(&chars, at) {
            push(at + 1, close, true);
            at = close + 1;
        } else if chars[at].is_whitespace() {
            at += 1;
        } else {
            let end = word_end(&chars, at);
            push(at, end, false);
            at = end;
        }
    }
    mark_courtesies(&mut tokens);
    tokens
}

fn mark_courtesies(tokens: &mut [Token]) {
    for at in 1..tokens.len() {
        let lead = tokens[..at].iter().rev().find(|token| !token.is(","));
        let is_greeted = lead.is_some_and(|lead| lead.is("hi hello hey dear thanks regards cheers"));
        let ends_phrase = tokens.get(at + 1).is_none_or(|next| !next.is_word());
        if is_greeted && ends_phrase && !tokens[at].is_quoted && tokens[at].text.starts_with(char::is_uppercase) {
            tokens[at].is_courtesy = true;
            tokens[at].stems.clear();
        }
    }
}

fn is_alphanumeric(chars: &[char], at: usize) -> bool {
    chars.get(at).is_some_and(|c| c.is_alphanumeric())
}

fn closing_quote(chars: &[char], at: usize) -> Option<usize> {
    let close = match chars[at] {
        '“' => '”',
        '‘' => '’',
        quote @ ('"' | '\'' | '`') => quote,
        _ => return None,
    };
    if at > 0 && is_alphanumeric(chars, at - 1) {
        return None;
    }
    (at + 2..chars.len()).find(|end| chars[*end] == close && !is_alphanumeric(chars, end + 1))
}

/// Finds where the token at `start` ends. A word keeps its own marks, as in `-4.5%`, `1,000`, `ada@example.com`, `a/b`.
fn word_end(chars: &[char], start: usize) -> usize {
    let is_digit = |at: usize| chars.get(at).is_some_and(char::is_ascii_digit);
    let mut end = start;
    while end < start + 2
        && "-$€£#.".contains(chars[end])
        && (is_digit(end + 1) || (chars[end] == '-' && is_digit(end + 2)))
    {
        end += 1;
    }
    while let Some(c) = chars.get(end) {
        let is_possessive =
            matches!(c, '\'' | '’') && chars.get(end + 1) == Some(&'s') && !is_alphanumeric(chars, end + 2);
        let continues = is_alphanumeric(chars, end + 1) || chars.get(end + 1).is_some_and(|next| "/*-".contains(*next));
        let is_inside = end > start && !is_possessive && "'’._/@:+-^&*°".contains(*c) && continues;
        let is_grouping =
            *c == ',' && end > start && is_digit(end - 1) && (1..=3).all(|n| is_digit(end + n)) && !is_digit(end + 4);
        let is_sign =
            end > start && if is_digit(end - 1) { "%°".contains(*c) } else { "#+".contains(*c) && !is_digit(end + 1) };
        if !(c.is_alphanumeric() || is_inside || is_grouping || is_sign) {
            break;
        }
        end += 1;
    }
    end.max(start + 1)
}
