//! Audits an auction by recomputing its result from its ledger entries alone.

use std::collections::BTreeMap;

use postern_ledger::Entry;
use serde::Deserialize;

use super::{Clearing, Tender, clear};
use crate::base::audit::Event;
use crate::base::digest::Digest;
use crate::base::ids::SessionId;

/// Recomputes the result. Fails unless it equals the recorded one, and every opened bid is the one that was sealed
/// before the close.
pub fn recount(id: &SessionId, entries: &[Entry]) -> Result<Clearing, &'static str> {
    let payload = |event| entries.iter().find(|entry| Event::of(entry) == Some(event)).map(|entry| &entry.payload);
    let tender = payload(Event::AuctionOpened).and_then(|opened| Tender::deserialize(opened).ok());
    let tender = tender.ok_or("the file holds no auction with this id")?;
    let recorded = payload(Event::AuctionClosed).and_then(|closed| Clearing::deserialize(&closed["clearing"]).ok());
    let recorded = recorded.ok_or("this auction has not closed")?;

    let before_close = entries.iter().take_while(|entry| Event::of(entry) != Some(Event::AuctionClosed));
    let seals = before_close.filter_map(|entry| BTreeMap::<String, Digest>::deserialize(&entry.payload["sealed"]).ok());
    let sealed: BTreeMap<_, _> = seals.flatten().collect();
    let envelopes: Vec<_> = recorded.bids.iter().map(|ranked| ranked.envelope.clone()).collect();
    if envelopes.iter().any(|envelope| sealed.get(&envelope.peer) != Some(&envelope.digest(id))) {
        return Err("a bid is not the one that was sealed");
    }
    // Opening no bids at all is valid: it means that the auction was cut off, and nobody won.
    if !envelopes.is_empty() && envelopes.len() != sealed.len() {
        return Err("a sealed bid was never opened");
    }
    Some(clear(&tender, envelopes)).filter(|again| *again == recorded).ok_or("the bids give another result")
}
