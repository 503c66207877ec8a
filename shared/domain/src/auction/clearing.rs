//! Decides who wins an auction, and what they are paid.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{Bid, Envelope, Figure, Priority, Tender};

/// What a bid with a confidence of 1 adds to its score, in the units of a price.
const SURE_RESULT: i64 = 100;
/// A bid that estimates this long earns half the speed bonus of an instant result.
const HALF_LIFE_MS: i64 = 60_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub score: Figure,
    /// Whether the bid may win, which it may unless its price is over `maxPrice`.
    pub admitted: bool,
}

/// An auction's result: the ranked bids, and the price paid to the winner, if there is one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clearing {
    /// The bids, best score first. The first that is admitted is the winner.
    pub bids: Vec<Ranked>,
    pub price: Option<Figure>,
}

/// What a bid's confidence and speed are worth. Price plays no part, which makes the true price the best one to bid.
fn value(bid: &Bid, priority: Priority) -> Decimal {
    let instant_result = Decimal::from(match priority {
        Priority::Low => 5,
        Priority::Normal => 20,
        Priority::High => 50,
        Priority::Urgent => 100,
    });
    let half_life = Decimal::from(HALF_LIFE_MS);
    Figure::new(Decimal::from(SURE_RESULT) * bid.confidence.0 + instant_result * half_life / (half_life + bid.eta_ms.0))
        .0
}

/// Ranks bids by value minus price. The winner is paid the price at which it would have tied with the runner-up, up to
/// `maxPrice`. A tie goes to the more confident bid, and then by the peer's name, never by arrival.
pub fn clear(tender: &Tender, envelopes: Vec<Envelope>) -> Clearing {
    let rank = |envelope: Envelope| Ranked {
        score: Figure::new(value(&envelope.bid, tender.priority) - envelope.bid.price.0),
        admitted: tender.max_price.is_none_or(|limit| envelope.bid.price <= limit),
        envelope,
    };
    let mut bids: Vec<_> = envelopes.into_iter().map(rank).collect();
    bids.sort_by_cached_key(|ranked| {
        (std::cmp::Reverse((ranked.score, ranked.envelope.bid.confidence)), ranked.envelope.peer.clone())
    });
    let mut admitted = bids.iter().filter(|ranked| ranked.admitted);
    let price = admitted.next().map(|winner| {
        let lead = admitted.next().map_or(Decimal::ZERO, |runner_up| winner.score.0 - runner_up.score.0);
        let tying = Figure::new(winner.envelope.bid.price.0 + lead);
        tender.max_price.map_or(tying, |limit| tying.min(limit))
    });
    Clearing { bids, price }
}

impl Clearing {
    pub fn winner(&self) -> Option<&Ranked> {
        self.bids.iter().find(|ranked| ranked.admitted)
    }
}
