//! What a receipt says.

use serde_json::{Value, json};

use super::Negotiation;
use crate::ledger::Entry;
use crate::public_url::PublicUrl;
use crate::session::Session;

const FORMAT: u32 = 1;

/// The terms and the ledger entry. Not `message` or `represents`: nobody has agreed to those.
pub fn claims(session: &Session, agreed: &Negotiation, entry: &Entry, issuer: &PublicUrl) -> Value {
    json!({
        "format": FORMAT,
        "iss": issuer.to_string(),
        "iat": entry.header.at.as_second(),
        "sessionId": session.id,
        "agent": session.contact.agent(),
        "contact": session.contact,
        "kind": agreed.kind,
        "terms": agreed.terms,
        "ledger": {"chain": entry.header.chain, "seq": entry.header.seq, "hash": entry.hash},
    })
}
