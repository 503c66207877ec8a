//! Works out which dates are open, from a kind's date rules and the dates that are already taken or blocked.

use std::num::NonZeroU16;
use std::ops::RangeInclusive;

use jiff::ToSpan;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Imported, Kind};
use crate::base::dates::WrittenDate;
use crate::base::ids::SessionId;
use crate::base::invalid::Invalid;

/// The `dates` table of a kind: which dates may be proposed, and how many proposals may be accepted for one day.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DateRules {
    pub from: Option<WrittenDate>,
    pub to: Option<WrittenDate>,
    pub except: Vec<WrittenDate>,
    per_day: Option<NonZeroU16>,
    /// The most dates, from today on, that one contact is given without asking you.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_contact: Option<NonZeroU16>,
    /// A date more than this many days ahead is given only after asking you.
    #[serde(skip_serializing_if = "Option::is_none")]
    days_ahead: Option<NonZeroU16>,
}

/// A date that is taken or blocked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    pub date: Date,
    #[serde(flatten)]
    pub holder: Holder,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Holder {
    /// The owner has blocked the date, for every kind of proposal.
    Blocked {
        note: Option<String>,
    },
    Accepted {
        kind: Kind,
        place: Option<u16>,
        session_id: SessionId,
    },
}

/// Room for one more acceptance on a date. Callers that race are given the same slot, so only one can commit it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub date: Date,
    pub kind: Kind,
    /// Which of the day's limited places this is, from 0. `None` if the day has no limit.
    pub place: Option<u16>,
}

/// The part of an agent's calendar that has been loaded so far: a range of dates, and the holds within it.
#[derive(Debug, Clone, Default)]
pub struct Calendar {
    pub read: Option<RangeInclusive<Date>>,
    pub holds: Vec<Hold>,
}

/// The dates for which the calendar must be loaded before a lookup can be answered.
pub(super) type Unread = RangeInclusive<Date>;

impl Calendar {
    /// The smallest range that covers both `wanted` and the dates that are already loaded.
    pub fn widened(&self, wanted: &RangeInclusive<Date>) -> RangeInclusive<Date> {
        let read = self.read.as_ref().unwrap_or(wanted);
        *read.start().min(wanted.start())..=*read.end().max(wanted.end())
    }
}

impl Slot {
    pub fn taken_by(self, session_id: SessionId) -> Hold {
        Hold { date: self.date, holder: Holder::Accepted { kind: self.kind, place: self.place, session_id } }
    }
}

impl DateRules {
    /// Why an open date is for the owner to give, if it is. The contact holds `held` dates already.
    pub(super) fn doubt(&self, date: Date, today: Date, held: usize) -> Option<String> {
        let too_far = self.days_ahead.filter(|days| date > today.saturating_add(i32::from(days.get()).days()));
        let too_many = self.per_contact.filter(|most| held >= most.get().into());
        too_far
            .map(|days| format!("The date is more than {days} days ahead."))
            .or_else(|| too_many.map(|_| format!("This contact holds {held} of your dates already.")))
    }

    pub(super) fn fault(&self) -> Option<Invalid> {
        (self.from? > self.to?).then(|| Invalid::new("to", "is before `from`", "swap or correct them"))
    }
}

/// One kind's view of the calendar.
pub(super) struct OpenDates<'a> {
    pub kind: Kind,
    pub rules: &'a DateRules,
    pub calendar: &'a Calendar,
    pub imported: &'a Imported,
    pub today: Date,
}

impl OpenDates<'_> {
    fn span(&self) -> RangeInclusive<Date> {
        self.rules.from.map_or(self.today, |from| from.0.max(self.today))..=self.rules.to.map_or(Date::MAX, |to| to.0)
    }

    /// A free slot, if `date` is open.
    pub fn slot(&self, date: Date) -> Result<Option<Slot>, Unread> {
        if !self.span().contains(&date) || self.rules.except.contains(&WrittenDate(date)) || self.imported.is_busy(date)
        {
            return Ok(None);
        }
        if !self.calendar.read.as_ref().is_some_and(|read| read.contains(&date)) {
            return Err(date..=date);
        }
        let mut taken = Vec::new();
        for hold in self.calendar.holds.iter().filter(|hold| hold.date == date) {
            match hold.holder {
                Holder::Blocked { .. } => return Ok(None),
                Holder::Accepted { kind, place, .. } if kind == self.kind => taken.push(place),
                Holder::Accepted { .. } => {}
            }
        }
        let limit = self.rules.per_day.map(NonZeroU16::get).or((self.kind == Kind::Booking).then_some(1));
        let slot = |place| Slot { date, kind: self.kind, place };
        Ok(match limit {
            None => Some(slot(None)),
            Some(limit) if taken.len() >= limit.into() => None,
            Some(limit) => (0..limit).map(Some).find(|place| !taken.contains(place)).map(slot),
        })
    }

    /// The open date nearest to `wanted`. If two are equally near, the later one wins.
    pub fn nearest(&self, wanted: Date) -> Result<Option<Date>, Unread> {
        let span = self.span();
        if span.is_empty() {
            return Ok(None);
        }
        let start = wanted.clamp(*span.start(), *span.end());
        for distance in 0_i32.. {
            let candidates = [distance, -distance].map(|days| start.checked_add(days.days()).ok());
            let candidates: Vec<_> = candidates.into_iter().flatten().filter(|date| span.contains(date)).collect();
            if candidates.is_empty() {
                break;
            }
            // Ask for far more dates than were searched so far, so that even a full calendar takes few reads to load.
            let reach = (distance + 1).saturating_mul(16).min(1_000_000).days();
            for date in candidates {
                if self
                    .slot(date)
                    .map_err(|_| start.saturating_sub(reach).max(self.today)..=start.saturating_add(reach))?
                    .is_some()
                {
                    return Ok(Some(date));
                }
            }
        }
        Ok(None)
    }
}
