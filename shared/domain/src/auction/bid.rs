//! A bid: how it is read from a peer's answer, and how it is sealed.

use a2a::{Part, PartContent};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Figure;
use crate::base::digest::Digest;
use crate::base::ids::{Random, SessionId};
use crate::base::invalid::{Invalid, at_most};
use crate::base::json;

/// The longest time that a bid may estimate: one year.
const MAX_ETA_MS: i64 = 365 * 24 * 3600 * 1000;
/// How many `{` in a text are tried as the start of a bid. Each try parses what follows, so without a limit hostile
/// text could take quadratic time.
const MAX_PLACES_TRIED: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bid {
    pub price: Figure,
    pub confidence: Figure,
    #[serde(alias = "eta_ms")]
    pub eta_ms: Figure,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
}

/// A bid with the salt that makes its digest unguessable. Until the auction closes, only the digest is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    pub peer: String,
    pub bid: Bid,
    pub salt: String,
}

impl Bid {
    /// Looks for a `{"bid": ...}` object in a peer's data parts and text. Returns `None` if there is none, and an error
    /// if the bid is invalid or two bids differ.
    pub fn find(parts: &[Part]) -> Option<Result<Self, Invalid>> {
        // The text parts are joined first, because streaming may have split a bid between them.
        let text: String = parts.iter().filter_map(Part::as_text).collect();
        let in_text = text.match_indices('{').take(MAX_PLACES_TRIED).filter_map(|(start, _)| {
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next()?.ok()
        });
        let in_data = parts.iter().filter_map(|part| match &part.content {
            PartContent::Data(data) => Some(data.clone()),
            _ => None,
        });
        let stated = in_data.chain(in_text).filter_map(|mut object| object.get_mut("bid").map(Value::take));
        let mut bids = stated.filter(|bid| !bid.is_null()).map(|bid| Self::read(&bid));
        let first = bids.next()?;
        Some(if bids.all(|other| other == first) {
            first
        } else {
            Err(Invalid::new("bid", "is given twice, differently", "give one"))
        })
    }

    fn read(bid: &Value) -> Result<Self, Invalid> {
        json::read(bid).and_then(|bid: Self| bid.check("etaMs").map(|()| bid)).map_err(|fault| fault.under("bid"))
    }

    pub(crate) fn check(&self, eta_field: &str) -> Result<(), Invalid> {
        self.price.check_price("price")?;
        self.confidence.check_up_to(1, "confidence")?;
        self.eta_ms.check_up_to(MAX_ETA_MS, eta_field)?;
        at_most(2000, "plan", self.plan.as_deref().unwrap_or_default())
    }
}

impl Envelope {
    pub fn new(peer: String, bid: Bid, salt: Random) -> Self {
        Self { peer, bid, salt: hex::encode(salt) }
    }

    pub fn digest(&self, auction: &SessionId) -> Digest {
        Digest::of_json(json!({"auction": auction, "bid": self.bid, "peer": self.peer, "salt": self.salt}))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn price_in(text: &str) -> Option<Result<String, String>> {
        Some(Bid::find(&[Part::text(text)])?.map(|bid| bid.price.to_string()).map_err(|fault| fault.field))
    }

    #[test]
    fn a_bid_is_read_from_prose_and_a_doubtful_one_is_refused() {
        let bid = |price: &str| format!(r#"{{"bid": {{"price": {price}, "confidence": 0.9, "etaMs": 2e3}}}}"#);
        for (text, expected) in [
            (format!("Sure {{smile}}!\n```json\n{}\n```", bid("40.0")), Some(Ok("40"))),
            (bid(r#""4,000""#), Some(Ok("4000"))),
            (bid("0.30000000000000004"), Some(Ok("0.3"))),
            (bid("40") + &bid("40"), Some(Ok("40"))),
            (bid("40") + &bid("30"), Some(Err("bid"))),
            (bid("-1"), Some(Err("bid.price"))),
            (bid("1e300"), Some(Err("bid.price"))),
            (bid("40").replace("0.9", "90"), Some(Err("bid.confidence"))),
            (bid("NUMBER"), None),
        ] {
            assert_eq!(price_in(&text), expected.map(|read| read.map(str::to_owned).map_err(str::to_owned)), "{text}");
        }
    }
}
