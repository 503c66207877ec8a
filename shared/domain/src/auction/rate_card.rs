//! `[[bids]]`: what one of Postern's own agents bids, and how it recognises a request for a bid or an award.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Bid, Figure};
use crate::base::invalid::{Invalid, filled};
use crate::base::text::identifier;
use crate::tools::Arguments;

/// The fixed bid that an agent makes for any job that needs `capability`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RateCard {
    pub capability: String,
    pub price: Figure,
    pub confidence: Figure,
    pub eta_ms: Figure,
    pub plan: Option<String>,
    /// The tool that does a job which the agent has won, with the job's `inputData` as its arguments. If it is left
    /// out, the job goes to the backend, or else to the owner.
    pub skill: Option<String>,
}

/// What an auctioneer's message asks for: a bid (`Rfp`, a request for proposals), or the job itself (`Award`).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuctionMessage {
    Rfp { capability: Option<String> },
    Award { capability: Option<String>, price: Option<Figure>, input: Arguments },
}

impl RateCard {
    pub fn bid(&self) -> Bid {
        Bid { price: self.price, confidence: self.confidence, eta_ms: self.eta_ms, plan: self.plan.clone() }
    }

    /// Finds the rate card for a capability. A job that names none matches only if the agent has exactly one card.
    pub fn find<'a>(cards: &'a [Self], capability: Option<&str>) -> Option<&'a Self> {
        match (capability, cards) {
            (Some(wanted), _) => cards.iter().find(|card| identifier(&card.capability) == identifier(wanted)),
            (None, [only]) => Some(only),
            (None, _) => None,
        }
    }

    pub(crate) fn faults(cards: &[Self]) -> impl Iterator<Item = Invalid> {
        let check = |card: &Self| {
            filled(200, "capability", &identifier(&card.capability))?;
            if Self::find(cards, Some(&card.capability)).is_some_and(|first| !std::ptr::eq(first, card)) {
                return Err(Invalid::new("capability", "has a bid already", "keep one of them"));
            }
            card.bid().check("eta_ms")
        };
        cards
            .iter()
            .enumerate()
            .filter_map(move |(index, card)| Some(check(card).err()?.under(&format!("bids.{index}"))))
    }
}

impl AuctionMessage {
    pub fn read(data: &Value) -> Option<Self> {
        let capability = |job: &Value| job["requiredCapability"].as_str().map(str::to_owned);
        match (&data["rfp"], &data["award"]) {
            (rfp @ Value::Object(_), _) => Some(Self::Rfp { capability: capability(rfp) }),
            (_, award @ Value::Object(_)) => Some(Self::Award {
                capability: capability(award),
                price: award["price"].clone().try_into().ok(),
                input: award["inputData"].as_object().cloned().unwrap_or_default(),
            }),
            _ => None,
        }
    }
}
