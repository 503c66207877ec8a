//! The stored shapes of the ledger's items. Entries and batches are stored exactly as an export shows them.

use jiff::Timestamp;
use postern_ledger::Entry;
use postern_ledger::tree::{Batch, Leaf};
use serde::{Deserialize, Serialize};
use serde_with::Same;

use crate::store::record::Record;

impl Record for Entry {
    const NAME: &'static str = "ledger entry";
    type Shape = Same;
}

impl Record for Batch {
    const NAME: &'static str = "batch of leaves";
    type Shape = Same;
}

/// An entry that waits to be sealed into the tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unsealed {
    pub leaf: Leaf,
    pub at: Timestamp,
}

impl Record for Unsealed {
    const NAME: &'static str = "unsealed entry";
    type Shape = Same;
}

/// An entry's `seq`, and its index in the tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeafIndex(pub u64, pub u64);

impl Record for LeafIndex {
    const NAME: &'static str = "leaf index";
    type Shape = Same;
}

/// A checkpoint as a compact JWS.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedCheckpoint(pub String);

impl Record for SignedCheckpoint {
    const NAME: &'static str = "checkpoint";
    type Shape = Same;
}
