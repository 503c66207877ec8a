//! Dates and durations, read as people write them.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer};

use crate::base::invalid::Invalid;
use crate::base::text::{excerpt, plain};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub fn today(now: Timestamp) -> Date {
    Offset::UTC.to_datetime(now).date()
}

/// When the UTC day of `now` ends.
pub fn next_midnight(now: Timestamp) -> Timestamp {
    days_after(rounded_down(now, SignedDuration::from_hours(24)), 1)
}

/// The start of the minute, the hour or other whole `period` that holds `time`.
pub fn rounded_down(time: Timestamp, period: SignedDuration) -> Timestamp {
    Timestamp::from_second(time.as_second() - time.as_second().rem_euclid(period.as_secs())).unwrap_or(time)
}

pub fn days_after(now: Timestamp, days: u16) -> Timestamp {
    after(now, SignedDuration::from_hours(24 * i64::from(days)))
}

pub fn after(now: Timestamp, time: SignedDuration) -> Timestamp {
    now.checked_add(time).unwrap_or(Timestamp::MAX)
}

/// Reads a date in any common spelling. Returns `None` if it is incomplete, or ambiguous like `05/08/2027`.
pub fn read_date(text: &str) -> Option<Date> {
    let text = plain(text).to_lowercase();
    // Try ISO 8601 first. Any time and offset are ignored, so the day is the one where the writer is.
    if let Ok(pieces) = jiff::fmt::temporal::Pieces::parse(&text) {
        return Some(pieces.date()).filter(|date| date.year() >= 1000);
    }
    let (mut month, mut weekday, mut numbers) = (None, None, Vec::new());
    for word in text.split([' ', ',', '.', '/', '-', '–', '‐']).filter(|word| !matches!(*word, "" | "of" | "the")) {
        if let Some(found) = position(&MONTHS, word).filter(|_| month.is_none()) {
            month = Some(found);
        } else if let Some(found) = position(&WEEKDAYS, word).filter(|_| weekday.is_none()) {
            weekday = Some(found);
        } else {
            numbers.push(["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word));
        }
    }
    let is_year = |word: &str| word.len() == 4 && !word.starts_with('0');
    let (year, month, day) = match (month, numbers.as_slice()) {
        (Some(month), [year, day]) if is_year(year) => (year, month, day.parse().ok()?),
        (Some(month), [day, year]) if is_year(year) => (year, month, day.parse().ok()?),
        (None, [year, month, day]) if is_year(year) => (year, month.parse().ok()?, day.parse().ok()?),
        (None, [first, second, year]) if is_year(year) => {
            let (first, second): (i8, i8) = (first.parse().ok()?, second.parse().ok()?);
            if first != second && first.max(second) <= 12 {
                return None;
            }
            (year, first.min(second), first.max(second))
        }
        _ => return None,
    };
    let date = Date::new(year.parse().ok()?, month, day).ok()?;
    weekday.is_none_or(|weekday| weekday == date.weekday().to_monday_one_offset()).then_some(date)
}

/// Whether `word` is the full name of a month or a weekday, in lower case.
pub(crate) fn is_calendar_word(word: &str) -> bool {
    MONTHS.contains(&word) || WEEKDAYS.contains(&word)
}

/// Finds `word` among `names`, counting from 1. The first three letters of a name are enough to match.
fn position(names: &[&str], word: &str) -> Option<i8> {
    (1..).zip(names).find(|(_, name)| word.len() >= 3 && name.starts_with(word)).map(|(number, _)| number)
}

/// Like [`read_date`], but an unclear date is an error. Use it where nobody can be asked to clarify, as in a config.
pub fn require_date(text: &str) -> Result<Date, Invalid> {
    read_date(text).ok_or_else(|| {
        Invalid::new("", format!("`{}` is not one clear date", excerpt(text, 40)), "write it as in 2027-05-08")
    })
}

/// A date that deserialises from any spelling that [`read_date`] takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct WrittenDate(pub Date);

impl<'de> Deserialize<'de> for WrittenDate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        require_date(&String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

/// Reads a duration such as `45`, `45 min`, `1.5 hours`, `1h30m` or `PT45M`, and returns it in minutes.
pub fn read_minutes(text: &str) -> Option<Decimal> {
    let text = plain(text).to_lowercase();
    Decimal::from_str_exact(&text).ok().or_else(|| {
        let duration: SignedDuration = text.parse().ok()?;
        Some(Decimal::from(duration.as_secs()) / Decimal::from(60))
    })
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn spellings_read_as_the_clean_date() {
        for text in [
            " 2027-05-08 ",
            "2027/5/8",
            "2027.05.08",
            "20270508",
            "May 8, 2027",
            "8 MAY 2027",
            "the 8th of May, 2027",
            "08-May-2027",
            "Sat, May 8th 2027",
            "2027-05-08T23:30:00-07:00",
            "2027-05-08T00:00:00Z",
            "2027-05-08 20:00",
        ] {
            assert_eq!(read_date(text), Some(date(2027, 5, 8)), "{text}");
        }
        assert_eq!(read_date("25/12/2027"), Some(date(2027, 12, 25)));
        assert_eq!(read_date("12/25/2027"), Some(date(2027, 12, 25)));
        assert_eq!(read_date("5.5.2027"), Some(date(2027, 5, 5)));
        assert_eq!(read_date("Sept. 1, 2027"), Some(date(2027, 9, 1)));
    }

    #[test]
    fn doubtful_dates_are_not_guessed() {
        for text in [
            "05/08/2027",
            "8.5.2027",
            "May 8",
            "May 2027",
            "8 May 27",
            "2027-02-30",
            "next Friday",
            "Friday, May 8, 2027",
            "May 8-9, 2027",
            "May June 8 2027",
            "46515",
            "",
        ] {
            assert_eq!(read_date(text), None, "{text}");
        }
    }

    #[test]
    fn durations_read_as_minutes() {
        for (text, minutes) in [("45", 45), ("45 min", 45), ("1.5 Hours", 90), ("1h30m", 90), ("PT45M", 45)] {
            assert_eq!(read_minutes(text), Some(minutes.into()), "{text}");
        }
        assert_eq!(read_minutes("a while"), None);
    }
}
