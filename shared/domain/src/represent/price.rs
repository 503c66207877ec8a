//! A kind's price. The floor is private to this file, and only [`Price::meet_floor`] reads it.

use std::fmt;

use jiff::Timestamp;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::invalid::Invalid;
use crate::base::money::Amount;

/// The price of a kind. A seller sets a `floor`, the lowest price to take. A buyer sets a `ceiling`, the highest price
/// to pay, and every comparison is then reversed.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    floor: Option<Amount>,
    ceiling: Option<Amount>,
    pub ask: Amount,
    margin: Option<Amount>,
}

/// Where an offer stands against the floor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Band {
    Clears,
    JustOver,
    JustUnder,
    FallsShort,
}

/// What a contact was told about the offer that opened their [`Window`], the only one compared with the floor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FirstOffer {
    Accepted(Amount),
    Countered,
    Escalated,
}

/// The period after a contact's offer was compared with the floor. Until it ends, their other offers of that kind are
/// not compared with the floor, so they cannot find it by trying.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub ends: Timestamp,
    pub price_revision: u64,
    pub first_offer: FirstOffer,
}

impl Price {
    /// How much better `offer` is for the owner than `other`.
    fn gain(&self, offer: Amount, other: Amount) -> Decimal {
        let difference = offer.decimal() - other.decimal();
        if self.ceiling.is_some() { -difference } else { difference }
    }

    pub(super) fn is_worse(&self, offer: Amount, other: Amount) -> bool {
        self.gain(offer, other) < Decimal::ZERO
    }

    /// Compares `offer` with the floor, or a buyer's ceiling. The margin defaults to 2% of that limit.
    pub(super) fn meet_floor(&self, offer: Amount) -> Band {
        let floor = self.floor.or(self.ceiling).unwrap_or(self.ask);
        let margin = self.margin.map_or(floor.decimal() * Decimal::new(2, 2), Amount::decimal);
        match self.gain(offer, floor) {
            gain if gain > margin => Band::Clears,
            gain if gain >= Decimal::ZERO => Band::JustOver,
            gain if gain >= -margin => Band::JustUnder,
            _ => Band::FallsShort,
        }
    }

    pub(super) fn fault(&self) -> Option<Invalid> {
        let (field, problem, remedy) = match (self.floor, self.ceiling) {
            (None, None) => ("", "has no floor", "add `floor` if you sell, or `ceiling` if you buy"),
            (Some(_), Some(_)) => {
                ("ceiling", "stands beside a floor", "keep `floor` if you sell, or `ceiling` if you buy")
            }
            (Some(floor), None) if floor > self.ask => {
                ("floor", "is above the ask", "lower the floor or raise the ask")
            }
            (None, Some(ceiling)) if ceiling < self.ask => {
                ("ceiling", "is below the ask", "raise the ceiling or lower the ask")
            }
            _ => return None,
        };
        Some(Invalid::new(field, problem, remedy))
    }
}

impl fmt::Debug for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Price(private)")
    }
}
