//! The types of owner that an agent can represent (archetypes), and the kinds of proposal that each can take.

use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Serialize};

use crate::base::invalid::Invalid;
use crate::base::schemas::inline_schema;
use crate::base::text::{identifier, listed};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Archetype {
    Candidate,
    Talent,
    Business,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
// Deserialized from a string, so that an error under `kinds.booking` has the kind's name in its path.
#[serde(rename_all = "snake_case", try_from = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Role,
    BoardSeat,
    Mandate,
    Booking,
    Deal,
    Meeting,
    Intro,
}

impl Archetype {
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Candidate => &[Kind::Role, Kind::BoardSeat, Kind::Mandate],
            Self::Talent => &[Kind::Booking, Kind::Deal],
            Self::Business => &[Kind::Meeting, Kind::Intro, Kind::Deal],
        }
    }

    /// The terms that may change from one turn to the next. The first is the price.
    pub fn movable_terms(self) -> &'static [&'static str] {
        match self {
            Self::Candidate => &["compensation", "start_date"],
            Self::Talent => &["fee", "date"],
            Self::Business => &["amount", "date", "duration_minutes"],
        }
    }

    pub fn price_term(self) -> &'static str {
        self.movable_terms()[0]
    }
}

impl Kind {
    pub fn date_term(self) -> &'static str {
        if Archetype::Candidate.kinds().contains(&self) { "start_date" } else { "date" }
    }

    /// Whether `words` use this kind's name, as in "I have a Board Seat to offer".
    pub fn is_named_in(self, words: &str) -> bool {
        let words = format!("_{}_", identifier(words));
        words.contains(&format!("_{self}_")) || words.contains(&format!("_{self}s_"))
    }
}

impl TryFrom<String> for Kind {
    type Error = Invalid;

    fn try_from(name: String) -> Result<Self, Invalid> {
        let remedy = || format!("use one of {}", listed(<Self as strum::VariantNames>::VARIANTS));
        name.parse().map_err(|_| Invalid::new("", "is not a kind of proposal", remedy()))
    }
}

inline_schema!(Kind => |_| json_schema!({"type": "string", "examples": ["booking", "deal", "role", "meeting"]}));
