//! An export is pages of entries, each page followed by a signed manifest of what it held.
//!
//! A chain alone cannot show that its last entry, or all of it, was cut from a file. The manifests do.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Chain;
use crate::digest::Digest;

/// Entries that follow one another in one chain. The last one's hash covers them all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub chain: Chain,
    pub from: u64,
    pub to: u64,
    pub hash: Digest,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs(pub Vec<Run>);

impl Runs {
    pub fn push(&mut self, chain: &Chain, seq: u64, hash: Digest) {
        match self.0.last_mut() {
            Some(run) if run.chain == *chain && run.to + 1 == seq => (run.to, run.hash) = (seq, hash),
            _ => self.0.push(Run { chain: chain.clone(), from: seq, to: seq, hash }),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub at: Timestamp,
    /// The cursor that this page began after; none for the first page.
    pub after: Option<String>,
    /// The cursor of the next page; none for the last.
    pub next: Option<String>,
    pub runs: Runs,
}
