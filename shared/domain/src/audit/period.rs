//! The stretch of time that a query asks about.

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;

use crate::base::dates::{days_after, read_date};
use crate::base::invalid::Invalid;

/// It has `since`, and stops just short of `until`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Period {
    pub const ALWAYS: Self = Self { since: Timestamp::UNIX_EPOCH, until: Timestamp::MAX };

    /// Each end is a time with an offset, or a day in UTC. A day that is given as `until` is included.
    pub fn read(since: Option<&str>, until: Option<&str>) -> Result<Self, Invalid> {
        let since = since.map_or(Ok(Self::ALWAYS.since), |text| moment("since", text, 0))?;
        let until = until.map_or(Ok(Self::ALWAYS.until), |text| moment("until", text, 1))?;
        if until <= since {
            return Err(Invalid::new("until", "is not after `since`", "swap them"));
        }
        Ok(Self { since, until })
    }

    pub fn contains(self, time: Timestamp) -> bool {
        (self.since..self.until).contains(&time)
    }
}

fn moment(field: &str, text: &str, days_on: u16) -> Result<Timestamp, Invalid> {
    // A time with no offset could be in any zone, so it is not read as its day.
    let has_time = Pieces::parse(text.trim()).is_ok_and(|pieces| pieces.time().is_some());
    let day = read_date(text).filter(|_| !has_time);
    let midnight = day.map(|day| TimeZone::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MAX));
    midnight.map(|midnight| days_after(midnight, days_on)).or_else(|| text.trim().parse().ok()).ok_or_else(|| {
        Invalid::new(
            field,
            "is not a clear day or time",
            "write it as 2027-01-05, or as 2027-01-05T09:00:00Z with its offset",
        )
    })
}
