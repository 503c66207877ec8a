//! Splits a request into tokens, and reduces words to the stems by which they are compared.

use std::cell::RefCell;
use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

use crate::base::text::{fold, identifier};

const FILLER: &str = "a about after all also am an and any are as at based be been being between but by can could did do does \
    for from given had has have hello hey hi how i if in into is it its just kindly know like me much my need of on or our \
    over please s should so some specific specified than cheers dear regards thank thanks that the their them then there these they this those to up us using \
    want was we were what whats when where which while who whose why will with would you your m d ll ve";

/// Groups of verbs that mean the same to an API. Each verb is stemmed as the first of its group.
const SAME_VERBS: [&str; 4] = [
    "get list fetch retrieve show find look looking lookup tell give provide obtain check view see calculate compute determine \
     display retrieves gets lists fetches finds locate browse discover explore",
    "create add make place new",
    "update change edit modify amend set switch",
    "delete remove erase",
];
pub const GET: &str = "get";
pub const CREATE: &str = "creat";
pub const SEARCH: &str = "search";
/// The stems of the verbs that mean a change in any API.
const CHANGES: &str = "creat updat delet cancel refund close send";
const NEGATIONS: &str = "not no never without except exclude excluding dont t unless";
/// Abbreviations whose full stop ends no sentence.
const TITLES: &str = "st mr mrs ms dr mt";
/// The most words whose stems a thread remembers.
const MAX_REMEMBERED: usize = 50_000;

thread_local! {
    /// A large API's descriptions repeat a few thousand words, and stemming is most of the cost of reading them.
    static REMEMBERED: RefCell<HashMap<String, Option<String>>> = RefCell::default();
}

/// What a stretch of a message does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Request,
    /// It gives background, which may hold a value.
    Aside,
    /// It says why, after a word such as `because`.
    Reason,
    /// It says what is not wanted.
    Refusal,
    /// A greeting, thanks or a signature. Nothing in it is a value.
    Courtesy,
}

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
    /// The stems of what the word suggests in an API's terms, as `bill` does `invoice`.
    pub related: Vec<String>,
    pub opens_line: bool,
    /// The number of the clause that the token is in. `role` is that clause's.
    pub clause: usize,
    pub role: Role,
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
    REMEMBERED.with_borrow_mut(|known| {
        if known.len() > MAX_REMEMBERED {
            known.clear();
        }
        let remembered = |word: &str| {
            let work_out = || (!word.is_empty() && !is_in(FILLER, word)).then(|| stem(&fold(word)));
            known.get(word).cloned().unwrap_or_else(|| known.entry(word.to_owned()).or_insert_with(work_out).clone())
        };
        words.filter_map(remembered).collect()
    })
}

/// Whether two stems are equal, or one is a prefix (of 4 bytes or more) of the other, as `repo` is of `repository`.
pub fn is_alike(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    short == long || (short.len() >= 4 && long.starts_with(short))
}

pub fn is_change(stem_of_word: &str) -> bool {
    is_in(CHANGES, stem_of_word)
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.text.chars().any(char::is_alphanumeric)
    }

    pub fn is_negation(&self) -> bool {
        !self.is_quoted && (is_in(NEGATIONS, &self.lower) || self.lower.ends_with("n't"))
    }

    pub fn has_digit(&self) -> bool {
        self.text.contains(|c: char| c.is_ascii_digit())
    }

    pub fn is_capitalised(&self) -> bool {
        !self.is_quoted && self.text.starts_with(char::is_uppercase) && !self.is("i i'm i'd i've i'll")
    }

    /// Its own stems, and those that it suggests.
    pub fn senses(&self) -> impl Iterator<Item = &String> {
        self.stems.iter().chain(&self.related)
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
            // A contraction, such as `we'd` or `don't`, names nothing.
            stems: if !is_quoted && is_contraction(&text) { Vec::new() } else { stems(&text) },
            text,
            is_quoted,
            related: Vec::new(),
            opens_line: chars[..start].iter().rev().take_while(|c| c.is_whitespace()).any(|c| *c == '\n'),
            clause: 0,
            role: Role::Request,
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
    tokens
}

fn is_contraction(text: &str) -> bool {
    text.rsplit_once(['\'', '’']).is_some_and(|(_, ending)| is_in("t d ll m re ve", &ending.to_lowercase()))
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
        let word = || chars[start..end].iter().collect::<String>();
        let is_plain = || chars[start..end].iter().all(|c| c.is_alphabetic());
        // `id:3` is a label and a value, and `online.I` the end of a sentence.
        let is_glued = match (c, chars.get(end + 1)) {
            (':', Some(next)) => next.is_alphanumeric() && is_in("id uuid sku no number code", &word().to_lowercase()),
            ('.', Some('I')) => is_plain() && !is_alphanumeric(chars, end + 2),
            _ => false,
        };
        let is_initial =
            || end == start + 1 && chars[start].is_uppercase() && chars.get(end + 2).is_some_and(|c| c.is_uppercase());
        if *c == '.' && chars.get(end + 1) == Some(&' ') && (is_in(TITLES, &word().to_lowercase()) || is_initial()) {
            return end + 1;
        }
        let is_inside = end > start && !is_possessive && !is_glued && "'’._/@:+-^&*°".contains(*c) && continues;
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
