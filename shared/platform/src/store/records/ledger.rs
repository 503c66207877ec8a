//! The stored shapes of the ledger's items. Entries and batches are read exactly as an export shows them.

use jiff::{SignedDuration, Timestamp};
use postern_domain::base::dates::rounded_down;
use postern_domain::base::versions::{Needs, Upgrade};
use postern_ledger::Entry;
use postern_ledger::tree::{Batch, Leaf};
use serde::{Deserialize, Serialize};
use serde_with::Same;

use crate::store::record::Record;

impl Record for Entry {
    const NAME: &'static str = "ledger entry";
    /// In version 2 the payload is stored apart, and may have been erased.
    const UPGRADES: &'static [Upgrade] = &[|_| {}];
    type Shape = Same;

    /// An entry is stored as one value only in format 1.
    fn needs(&self) -> Needs {
        Needs::of_features([])
    }
}

impl Record for Batch {
    const NAME: &'static str = "batch of leaves";
    /// All batches share one partition, which takes 1 MB a second. Each chunk has a partition of its own.
    const INLINE_BYTES: usize = 4096;
    type Shape = Same;
}

/// Says that a batch holds entries dated `from` one time `to` another in the same minute, both included.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The index of the batch's first leaf.
    pub first: u64,
    pub leaves: u64,
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Record for Span {
    const NAME: &'static str = "span";
    type Shape = Same;
}

impl Span {
    /// Spans, like the timeline, hold times to the millisecond.
    pub(in crate::store) fn time_of(time: Timestamp) -> Timestamp {
        Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
    }

    pub fn minute_of(time: Timestamp) -> Timestamp {
        rounded_down(time, SignedDuration::from_mins(1))
    }
}

/// How far sealing has read the timeline. Losing this only makes it read everything again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealingMarks {
    /// The tree's size when these were stored.
    pub size: u64,
    pub front: Timestamp,
    /// How far each of the later reviews has come.
    pub reviewed: [Timestamp; 3],
}

impl Record for SealingMarks {
    const NAME: &'static str = "sealing marks";
    type Shape = Same;
}

/// An entry that waits to be sealed into the tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unsealed {
    pub leaf: Leaf,
    pub at: Timestamp,
}

impl Unsealed {
    pub(in crate::store) fn order(&self) -> (Timestamp, u64) {
        (self.at, self.leaf.seq)
    }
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

/// The time up to which an agent's sessions have been checked against its `payload_days`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RetentionMark(pub Timestamp);

impl Record for RetentionMark {
    const NAME: &'static str = "retention mark";
    type Shape = Same;
}
