//! Postern's rules, one module a concept. Nothing here does I/O: time and randomness are passed in.

pub mod agent;
pub mod card;
pub mod config;
pub mod contact;
pub mod dates;
pub mod digest;
pub mod ids;
pub mod inbox;
pub mod invalid;
pub mod json;
pub mod jws;
pub mod keys;
pub mod ledger;
pub mod money;
pub mod public_url;
pub mod represent;
pub mod session;
pub mod text;
