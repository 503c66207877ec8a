//! The decimal type for an auction's prices, confidences, times and scores.

use rust_decimal::Decimal;
use schemars::SchemaGenerator;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::base::invalid::Invalid;
use crate::base::money::Amount;
use crate::base::schemas::inline_schema;

/// The highest price. At six decimal places, sums of prices stay within the 15 digits that JSON carries exactly.
const LARGEST: i64 = 100_000_000;

/// A decimal with at most six places.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Figure(pub(super) Decimal);

impl Figure {
    pub fn new(value: Decimal) -> Self {
        Self(value.round_dp(6).normalize())
    }

    pub fn decimal(self) -> Decimal {
        self.0
    }

    pub fn check_price(self, field: &str) -> Result<(), Invalid> {
        self.check_up_to(LARGEST, field)
    }

    pub(super) fn check_up_to(self, limit: i64, field: &str) -> Result<(), Invalid> {
        let is_within = (Decimal::ZERO..=limit.into()).contains(&self.0);
        is_within.then_some(()).ok_or_else(|| Invalid::new(field, "is out of range", format!("give 0 to {limit}")))
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Figure> for Value {
    fn from(figure: Figure) -> Self {
        figure.to_string().parse::<Number>().map_or(Self::Null, Self::Number)
    }
}

impl TryFrom<Value> for Figure {
    type Error = Invalid;

    fn try_from(value: Value) -> Result<Self, Invalid> {
        let Value::Number(number) = value else {
            return Amount::try_from(value).map(|amount| Self::new(amount.decimal()));
        };
        let decimal = number.to_string().parse().or_else(|_| Decimal::from_scientific(&number.to_string()));
        decimal.map(Self::new).map_err(|_| Invalid::new("", "is out of range", "give an ordinary number"))
    }
}

inline_schema!(Figure => SchemaGenerator::subschema_for::<Amount>);
