//! A tamper-evident ledger. It depends on no other part of Postern, so an auditor can read it alone.
//!
//! Entries form hash chains ([`Head::append`]). Their hashes are the leaves of one Merkle [`tree`], whose size and
//! root are signed as a [`checkpoint`]. A [`proof`] shows that an entry is in the tree, and [`verify`] checks a whole
//! export offline.

mod chain;
pub mod checkpoint;
pub mod digest;
pub mod json_text;
pub mod jws;
pub mod proof;
pub mod tree;
pub mod verify;

pub use chain::{Chain, Draft, Entry, FORMAT, Head, Header};
