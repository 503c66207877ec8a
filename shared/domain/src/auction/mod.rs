//! Sealed-bid auctions. [`clear`] is the rule; [`Auction`] is one auction's record.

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
    /// The digest of each peer's envelope.
    pub sealed: BTreeMap<String, Digest>,
    /// Why each peer that was asked has no bid. Each begins with one word, as in `late: …`.
    pub rejections: BTreeMap<String, String>,
    /// None until the close.
    pub clearing: Option<Clearing>,
}

impl Auction {
    pub fn open(tender: Tender, now: Timestamp) -> Self {
        let closes_at = after(now, SignedDuration::from_millis(tender.window_ms().into()));
        Self { tender, closes_at, sealed: BTreeMap::new(), rejections: BTreeMap::new(), clearing: None }
    }

    /// `envelopes` are those that can still be opened.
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
