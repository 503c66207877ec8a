//! Finds the values that a request states, before it is known which arguments they are for.

use std::ops::Range;

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;

use super::words::{GET, Role, Token, is_in};
use crate::base::dates::read_date;

/// Units, grouped by what they measure. Each string lists the spellings of one unit.
const UNITS: [&[&str]; 5] = [
    &[
        "m meter meters metre metres",
        "km kilometer kilometers kilometres",
        "cm centimeter centimeters",
        "mm millimeter millimeters",
        "mi mile miles",
        "ft foot feet",
        "inch inches",
    ],
    &["kg kilogram kilograms", "g gram grams", "lb lbs pound pounds", "oz ounce ounces", "ton tons tonnes"],
    &[
        "ms millisecond milliseconds",
        "sec second seconds",
        "min mins minute minutes",
        "h hr hour hours",
        "day days",
        "week weeks",
        "month months",
        "year years",
    ],
    &["celsius °c", "fahrenheit °f", "kelvin"],
    &["l liter liters litre litres", "ml milliliter milliliters", "gallon gallons"],
];
const CURRENCIES: &str = "dollar dollars usd bucks euro euros eur gbp";
/// Words that label a value, and so are none, even in capitals.
const LABELS: &str = "id ids uuid sku po url api eta asap ok";
const STREETS: &str = "street st st. avenue ave road rd boulevard blvd lane ln drive dr dr. way court ct place pl parkway pkwy \
    highway hwy square plaza terrace circle";
const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve";

#[derive(Debug, Clone, PartialEq)]
pub enum Stated {
    Number {
        value: Decimal,
        is_percent: bool,
        is_money: bool,
        unit: String,
    },
    Date(Date),
    Time(Time),
    /// A street address, from its number to its last line.
    Address,
    Quoted,
    /// Capitalised words, such as `New York`.
    Name,
    /// Letters with digits or marks, such as `A-1042` or an email address.
    Code,
}

#[derive(Debug, Clone)]
pub struct Mention {
    pub tokens: Range<usize>,
    pub stated: Stated,
}

/// If `word` is a unit, its position in `UNITS`: the index of what it measures, then of the unit within that group.
pub fn unit_of(word: &str) -> Option<(usize, usize)> {
    UNITS
        .iter()
        .enumerate()
        .find_map(|(measure, units)| Some((measure, units.iter().position(|unit| is_in(unit, word))?)))
}

pub fn mentions(tokens: &[Token]) -> Vec<Mention> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let readers = [date, time, address, number, text];
        let here = readers.iter().filter(|_| tokens[at].role != Role::Courtesy).find_map(|read| read(tokens, at));
        let length = here.as_ref().map_or(1, |(length, _)| *length);
        found.extend(here.map(|(_, stated)| Mention { tokens: at..at + length, stated }));
        at += length;
    }
    found
}

fn date(tokens: &[Token], at: usize) -> Option<(usize, Stated)> {
    // A date cannot start or end with a long bare number: eight digits, as in `20270508`, are more often an id.
    let is_edge = |token: &Token| {
        token.is_word() && !token.is("of the") && !(token.text.len() > 4 && token.text.parse::<u64>().is_ok())
    };
    (1..=5).rev().find_map(|length| {
        let run = tokens.get(at..at + length).filter(|run| is_edge(&run[0]) && is_edge(&run[length - 1]))?;
        let has_month_name = run.iter().any(|token| token.text.starts_with(char::is_alphabetic));
        let text = run.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ");
        let is_day_only = !text.contains(':') && (length == 1 || has_month_name);
        let unpadded = || Date::strptime("%Y-%m-%d", &text).ok().filter(|date| date.year() > 999);
        is_day_only.then(|| read_date(&text).or_else(unpadded)).flatten().map(|date| (length, Stated::Date(date)))
    })
}

/// Reads `17:00`, `4pm` or `10:30 AM`.
fn time(tokens: &[Token], at: usize) -> Option<(usize, Stated)> {
    let length = 1 + usize::from(tokens.get(at + 1).is_some_and(|next| next.is("am pm")));
    let text: String = tokens[at..at + length].iter().map(|token| token.lower.as_str()).collect();
    let formats = ["%H:%M:%S", "%H:%M", "%I:%M%P", "%I%P"].into_iter().filter(|_| tokens[at].has_digit());
    formats.into_iter().find_map(|format| Time::strptime(format, &text).ok()).map(|time| (length, Stated::Time(time)))
}

fn address(tokens: &[Token], at: usize) -> Option<(usize, Stated)> {
    let is_part = |token: &&Token| {
        token.role != Role::Courtesy
            && !token.is_quoted
            && (token.is_capitalised() || token.has_digit() || token.is(STREETS) || token.is(","))
    };
    let same_clause = |token: &&Token| token.clause == tokens[at].clause;
    let mut run: Vec<_> = tokens[at..].iter().take_while(same_clause).take_while(is_part).collect();
    run.pop_if(|last| last.is(","));
    let street = run.iter().take_while(|token| !token.is(",")).take(6).skip(2).any(|token| token.is(STREETS));
    let has_postcode = run.iter().filter(|token| token.is(",")).count() > 1
        && run.last().is_some_and(|last| last.text.len() >= 5 && last.has_digit())
        && run[1].is_capitalised();
    ((street || has_postcode) && tokens[at].text.starts_with(|c: char| c.is_ascii_digit()))
        .then_some((run.len(), Stated::Address))
}

fn number(tokens: &[Token], at: usize) -> Option<(usize, Stated)> {
    let token = &tokens[at];
    let bare = token.lower.replace(['$', '€', '£', '#', ','], "");
    let next = tokens.get(at + 1).map_or("", |next| next.lower.as_str());
    let in_words = NUMBER_WORDS.split(' ').position(|word| word == bare.split('-').next().unwrap_or_default());
    // "The one that" and "one-way" count nothing.
    let is_pronoun = token.lower.starts_with("one-")
        || (token.is("one") && tokens.get(at + 1).is_none_or(|next| next.stems.is_empty()));
    let in_words = in_words.filter(|_| !is_pronoun);
    let scientific = bare.contains('e').then(|| Decimal::from_scientific(&bare).ok()).flatten();
    let digits = bare.find(|c: char| !c.is_ascii_digit() && c != '.').filter(|end| *end > 0 || !bare.starts_with('-'));
    let digits = digits
        .or_else(|| bare.get(1..)?.find(|c: char| !c.is_ascii_digit() && c != '.').map(|end| end + 1))
        .unwrap_or(bare.len());
    let (value, suffix) = match (in_words, scientific) {
        (Some(value), _) if !token.is_quoted => (value.into(), bare.split_once('-').map_or("", |(_, unit)| unit)),
        (_, Some(value)) => (value, ""),
        _ => (Decimal::from_str_exact(&bare[..digits]).ok()?, &bare[digits..]),
    };
    let is_money = token.text.contains(['$', '€', '£'])
        || is_in(CURRENCIES, next)
        || next == "$"
        || (at > 0 && tokens[at - 1].is("usd eur gbp $"));
    let unit = suffix.trim_start_matches('-');
    let is_hyphenated = suffix.starts_with('-') && unit.starts_with(char::is_alphabetic);
    let (scale, length) = match (suffix, next) {
        ("k", _) if is_money || token.text.ends_with('k') => (1_000, 1),
        ("m", _) if is_money => (1_000_000, 1),
        ("", "thousand") => (1_000, 2),
        ("", "million") => (1_000_000, 2),
        ("", "billion") => (1_000_000_000, 2),
        ("" | "%" | "°", _) => (1, 1),
        _ if is_hyphenated || in_words.is_some() || unit_of(unit.split('/').next().unwrap_or_default()).is_some() => {
            (1, 1)
        }
        _ => return None,
    };
    // Before a multiplier, a comma is as likely to be a decimal mark as a separator: `1,5k`, `9,500k`.
    if scale > 1 && token.lower.contains(',') {
        return None;
    }
    let unit = if unit.is_empty() { tokens.get(at + length).map_or("", |next| next.lower.as_str()) } else { unit };
    let is_percent = is_in("% percent", unit);
    Some((
        length,
        Stated::Number {
            value: value.checked_mul(scale.into())?.normalize(),
            is_percent,
            is_money,
            unit: unit.to_owned(),
        },
    ))
}

fn text(tokens: &[Token], at: usize) -> Option<(usize, Stated)> {
    let token = &tokens[at];
    if token.is_quoted {
        return Some((1, Stated::Quoted));
    }
    let after_number = at > 0 && tokens[at - 1].text.ends_with(|c: char| c.is_ascii_digit());
    let is_unit = after_number
        && token.text.len() <= 7
        && !token.text.starts_with(|c: char| c.is_ascii_digit())
        && token.text.contains(['/', '^']);
    if is_unit {
        return None;
    }
    if token.is_word()
        && (token.text.contains(|c: char| c.is_ascii_digit() || "@/_".contains(c)) || is_dashed_code(&token.text))
    {
        return Some((1, Stated::Code));
    }
    // In a message that is mostly capitals, they mark nothing.
    let is_loud = |token: &&Token| token.text.len() > 1 && token.text.chars().all(char::is_uppercase);
    let is_shouted = tokens.iter().filter(is_loud).count() > 4;
    let is_capital = |other: usize| {
        tokens.get(other).is_some_and(|other| {
            let is_beside = other.clause == token.clause && other.role != Role::Courtesy;
            is_beside
                && other.is_capitalised()
                && !other.has_digit()
                && !other.is(LABELS)
                && !(is_shouted && is_loud(&other))
        })
    };
    let opens_sentence = at == 0
        || token.opens_line
        || token.is("also additionally")
        || tokens[at - 1].is(". ? !")
        || tokens[at - 1].role == Role::Courtesy
        || (tokens[at - 1].clause != token.clause && token.stems.iter().any(|stem| stem == GET));
    let has_inner_capital = token.text.chars().skip(1).any(char::is_uppercase);
    if !is_capital(at) || (opens_sentence && !has_inner_capital) {
        return (token.text.trim_end_matches('.').contains('.') && token.is_word()).then_some((1, Stated::Code));
    }
    let mut end = at + 1;
    loop {
        let joiners = tokens[end..].iter().take(2).take_while(|token| token.is("of the de da van von &")).count();
        let is_joined = joiners == 0 || !tokens[end].is("the");
        if !(is_joined && is_capital(end + joiners)) || date(tokens, end + joiners).is_some() {
            return Some((end - at, Stated::Name));
        }
        end += joiners + 1;
    }
}

/// Whether a word is a code with no digit, such as `MUG-BLUE`.
fn is_dashed_code(text: &str) -> bool {
    text.contains('-') && !text.contains(char::is_lowercase)
}
