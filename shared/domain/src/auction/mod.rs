//! Sealed-bid auctions. [`clear`] picks the winner and the price, and [`Auction`] is the record of one auction.

mod bid;
mod clearing;
mod figure;
mod rate_card;
mod recount;
mod tender;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::base::dates::after;
use crate::base::digest::Digest;

pub use bid::{Bid, Envelope};
pub use clearing::{Clearing, Ranked, clear};
pub use figure::Figure;
pub use rate_card::{AuctionMessage, RateCard};
pub use recount::recount;
pub use tender::{Priority, Tender};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Auction {
    pub tender: Tender,
    pub closes_at: Timestamp,
    /// The digest of each bidder's [`Envelope`], by the peer's name.
    pub sealed: BTreeMap<String, Digest>,
    /// Why a peer that was asked has no bid that counts, by name. Each reason begins with a label, as in `late: …`.
    pub rejections: BTreeMap<String, String>,
    /// The result, or `None` until the auction closes.
    pub clearing: Option<Clearing>,
}

impl Auction {
    pub fn open(tender: Tender, now: Timestamp) -> Self {
        let closes_at = after(now, SignedDuration::from_millis(tender.window_ms().into()));
        Self { tender, closes_at, sealed: BTreeMap::new(), rejections: BTreeMap::new(), clearing: None }
    }

    pub fn opened_at(&self) -> Timestamp {
        after(self.closes_at, -SignedDuration::from_millis(self.tender.window_ms().into()))
    }

    /// Closes the auction with the bids in `envelopes`. A sealed bid whose envelope is missing is rejected as lost.
    pub fn close(&mut self, envelopes: Vec<Envelope>) -> &Clearing {
        for peer in self.sealed.keys().filter(|peer| envelopes.iter().all(|envelope| envelope.peer != **peer)) {
            self.rejections.insert(peer.clone(), "lost: the auction was cut off before its bid was opened".to_owned());
        }
        let clearing = clear(&self.tender, envelopes);
        for ranked in clearing.bids.iter().filter(|ranked| !ranked.admitted) {
            self.rejections.insert(ranked.envelope.peer.clone(), "too dear: its price is over `maxPrice`".to_owned());
        }
        self.clearing.insert(clearing)
    }
}
