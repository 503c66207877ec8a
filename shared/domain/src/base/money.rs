//! Amounts and currencies, read as people write them.

use std::fmt;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::base::invalid::Invalid;
use crate::base::text::plain;

const MAX_AMOUNT: u64 = 1_000_000_000_000;

/// An amount of money from zero to a trillion. It is always a number that JSON carries exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Amount(Decimal);

/// An amount, and the currency written beside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Money {
    pub amount: Amount,
    pub currency: Option<Currency>,
}

/// A currency as it was written: a three-letter code, or a sign such as `$` that several currencies share.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Currency(String);

impl Amount {
    pub fn decimal(self) -> Decimal {
        self.0
    }

    fn new(value: Decimal) -> Result<Self, Invalid> {
        let amount = Self(value.normalize());
        if value < Decimal::ZERO {
            return Err(Invalid::new("", "is negative", "give an amount of 0 or more"));
        }
        if value > Decimal::from(MAX_AMOUNT) {
            return Err(out_of_range());
        }
        if exact(&Value::from(amount).to_string()) != Some(value) {
            return Err(Invalid::new("", "has too many digits", "round it to 15"));
        }
        Ok(amount)
    }
}

fn out_of_range() -> Invalid {
    Invalid::new("", "is not a plausible amount", format!("give one from 0 to {MAX_AMOUNT}"))
}

fn exact(number: &str) -> Option<Decimal> {
    Decimal::from_str_exact(number).or_else(|_| Decimal::from_scientific(number)).ok()
}

impl Money {
    /// Reads a number, or text such as `$4.5k`. Returns `None` if the value is not an amount or is ambiguous, and an
    /// error if it is negative, out of range or too precise.
    pub fn read(value: &Value) -> Result<Option<Self>, Invalid> {
        match value {
            Value::Number(number) => {
                let amount = Amount::new(exact(&number.to_string()).ok_or_else(out_of_range)?)?;
                Ok(Some(Self { amount, currency: None }))
            }
            Value::String(text) => Self::read_text(&plain(text).to_lowercase()),
            _ => Ok(None),
        }
    }

    fn read_text(text: &str) -> Result<Option<Self>, Invalid> {
        // Accountants put a negative amount in brackets.
        let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
        let text = bracketed.unwrap_or(text);
        let is_digit = |c: char| c.is_ascii_digit();
        let (Some(first), Some(last)) = (text.find(is_digit), text.rfind(is_digit)) else {
            return Ok(None);
        };
        let (before, digits, after) = (&text[..first], &text[first..=last], &text[last + 1..]);
        let negative = bracketed.is_some() || before.contains(['-', '−', '–']);
        let (scale, after) = split_scale(after.trim());
        let marks = [before.replace(['-', '−', '–', '+'], ""), after.to_owned()];
        let (Some(currency), Some(number)) = (Currency::beside(&marks), without_separators(digits)) else {
            return Ok(None);
        };
        // `9,500k` is nine and a half thousand to some, and nine and a half million to others.
        if scale > 1 && digits.contains(',') && !number.contains('.') {
            return Ok(None);
        }
        let value = exact(&number).and_then(|value| value.checked_mul(scale.into())).ok_or_else(out_of_range)?;
        let amount = Amount::new(if negative { -value } else { value })?;
        Ok(Some(Self { amount, currency: currency.into_iter().next() }))
    }
}

/// Splits a multiplier from the text after a number: the `k` of `4k`, or the `million` of `1.2 million USD`.
fn split_scale(after: &str) -> (u32, &str) {
    let (word, rest) = after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len()));
    match word {
        "k" | "thousand" => (1_000, rest),
        "m" | "million" => (1_000_000, rest),
        _ => (1, after),
    }
}

/// Normalises `4,000.50`, `4.000,50` and `4 000,50` to `4000.50`. Returns `None` for malformed or ambiguous digits,
/// such as `4.000`, which could be four or four thousand.
fn without_separators(digits: &str) -> Option<String> {
    if digits.contains('e') {
        return digits.parse::<f64>().is_ok().then(|| digits.to_owned());
    }
    let groups: Vec<&str> = digits.split(|c: char| !c.is_ascii_digit()).collect();
    let marks: Vec<char> = digits.chars().filter(|c| !c.is_ascii_digit()).collect();
    let (Some(&last_mark), Some(&last_group)) = (marks.last(), groups.last()) else {
        return Some(digits.to_owned());
    };
    let leads_thousands = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
    let may_be_thousands = leads_thousands && last_group.len() == 3;
    let has_fraction = match (last_mark, marks.len()) {
        ('.', 1) if may_be_thousands => return None,
        (',', 1) if may_be_thousands => false,
        // `4,0000` and `4000,000` are more likely typing mistakes than fractions.
        (',', 1) if last_group.len() > 2 => return None,
        ('.' | ',', count) => count == 1 || marks[0] != last_mark,
        _ => false,
    };
    let whole = &groups[..groups.len() - usize::from(has_fraction)];
    if let [_, middle @ .., last] = whole {
        let one_mark = marks[..whole.len() - 1].iter().all(|mark| *mark == marks[0]);
        // Indian grouping has pairs in the middle: 12,50,000.
        let even = [3, 2].iter().any(|size| middle.iter().all(|group| group.len() == *size));
        if !(leads_thousands && one_mark && ",. '’_".contains(marks[0]) && even && last.len() == 3) {
            return None;
        }
    }
    let whole = whole.concat();
    Some(if has_fraction { format!("{whole}.{last_group}") } else { whole })
}

impl Currency {
    pub fn read(text: &str) -> Option<Self> {
        let text = plain(text).to_uppercase();
        let code = match text.as_str() {
            "$" | "DOLLAR" | "DOLLARS" => "$",
            "¥" => "¥",
            "US$" | "US DOLLAR" | "US DOLLARS" => "USD",
            "€" | "EURO" | "EUROS" => "EUR",
            "£" | "POUND" | "POUNDS" => "GBP",
            "₹" => "INR",
            "YEN" => "JPY",
            "A$" | "AU$" => "AUD",
            "C$" | "CA$" => "CAD",
            "R$" => "BRL",
            code if is_currency_code(code) => code,
            _ => return None,
        };
        Some(Self(code.to_owned()))
    }

    /// Reads the currencies written before and after a number, as in `$4,000 USD`, and puts a code before a sign.
    /// Returns `None` if they disagree, or if either is not a currency.
    fn beside(marks: &[String]) -> Option<Vec<Self>> {
        let written = marks.iter().filter(|mark| !mark.trim().is_empty());
        let mut found: Vec<Self> = written.map(|mark| Self::read(mark).filter(Self::is_real)).collect::<Option<_>>()?;
        found.sort_by_key(Self::is_sign);
        found.iter().all(|mark| mark.fits(&found[0].0)).then_some(found)
    }

    /// Whether this is a sign or an ISO currency code, and not just any three letters, like the `net` of `5000 net`.
    fn is_real(&self) -> bool {
        self.is_sign() || iso_currency::Currency::from_code(&self.0).is_some()
    }

    pub fn is_sign(&self) -> bool {
        !is_currency_code(&self.0)
    }

    /// Whether someone who means the currency `code` might write this.
    pub fn fits(&self, code: &str) -> bool {
        let shared: &[&str] = match self.0.as_str() {
            "$" => &["USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP"],
            "¥" => &["JPY", "CNY"],
            _ => &[],
        };
        self.0 == code || shared.contains(&code)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub fn is_currency_code(text: &str) -> bool {
    text.len() == 3 && text.chars().all(|c| c.is_ascii_uppercase())
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Amount> for Value {
    fn from(amount: Amount) -> Self {
        amount.to_string().parse::<Number>().map_or(Self::Null, Self::Number)
    }
}

impl TryFrom<Value> for Amount {
    type Error = Invalid;

    fn try_from(value: Value) -> Result<Self, Invalid> {
        match Money::read(&value)? {
            Some(Money { amount, currency: None }) => Ok(amount),
            _ => Err(Invalid::new("", "is not a plain amount", "write a number with no currency, as in 4000")),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(value: &Value) -> String {
        match Money::read(value) {
            Ok(Some(Money { amount, currency: Some(currency) })) => format!("{amount} {}", currency.0),
            Ok(Some(Money { amount, .. })) => amount.to_string(),
            Ok(None) => "unclear".to_owned(),
            Err(invalid) => invalid.problem,
        }
    }

    #[test]
    fn spellings_read_as_the_clean_amount() {
        for (written, clean) in [
            (json!(4000.0), "4000"),
            (json!(3906.25), "3906.25"),
            (json!(3_333.333_333_333_333_5), "3333.3333333333335"),
            (json!(-0.0), "0"),
            (json!("4,000"), "4000"),
            (json!(" 4\u{a0}000,50 "), "4000.5"),
            (json!("4.000,50"), "4000.5"),
            (json!("4,000.50"), "4000.5"),
            (json!("4'000"), "4000"),
            (json!("1.250.000"), "1250000"),
            (json!("12,50,000"), "1250000"),
            (json!("4000.000"), "4000"),
            (json!("4,50"), "4.5"),
            (json!("４０００"), "4000"),
            (json!("4E+03"), "4000"),
            (json!("$4000"), "4000 $"),
            (json!("$4.5k USD"), "4500 USD"),
            (json!("eur 1.2 million"), "1200000 EUR"),
            (json!("4000€"), "4000 EUR"),
            (json!("4000 MXN"), "4000 MXN"),
        ] {
            assert_eq!(read(&written), clean, "{written}");
        }
    }

    #[test]
    fn doubtful_amounts_are_unclear() {
        for text in [
            "4.000",
            "9,500k",
            "1,250 million",
            "4,0000",
            "40,00,0",
            "4000-5000",
            "about 4000",
            "$4000 EUR",
            ".5",
            "lots",
            "5000 net",
            "50%",
            "NaN",
            "4 or 5",
        ] {
            assert_eq!(read(&json!(text)), "unclear", "{text}");
        }
        assert_eq!(read(&json!([4000])), "unclear");
    }

    #[test]
    fn negative_and_absurd_amounts_are_refused() {
        for written in [json!(-1), json!("-$4,000"), json!("$-4"), json!("−4"), json!("(4,000)")] {
            assert_eq!(read(&written), "is negative", "{written}");
        }
        for written in [json!(1e13), json!(1e308), json!(1e-300), json!("9".repeat(40)), json!("1e400")] {
            assert_eq!(read(&written), "is not a plausible amount", "{written}");
        }
        assert_eq!(read(&json!("4999.99999999999999999")), "has too many digits");
    }
}
