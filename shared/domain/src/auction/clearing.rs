//! Who wins, and what they are paid.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{Bid, Envelope, Figure, Priority, Tender};

/// What a sure result is worth, in the units of a price.
const SURE_RESULT: i64 = 100;
/// A bid that takes this long gets half the worth of speed.
const HALF_LIFE_MS: i64 = 60_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub score: Figure,
    /// Its price is within `maxPrice`.
    pub admitted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clearing {
    /// The best score first. The first that is admitted has won.
    pub bids: Vec<Ranked>,
    pub price: Option<Figure>,
}

/// It does not depend on the price, which is what makes the true price the best bid.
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

/// The second-score rule. A tie goes to the surer bid, and then by name, never by arrival.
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
