//! What every other folder builds on: ids, money, dates, text, JSON, and the ledger's events and chain names.

pub mod advice;
pub mod audit;
pub mod chains;
pub mod dates;
pub mod egress;
pub mod expression;
pub mod file;
pub mod ids;
pub mod invalid;
pub mod json;
pub mod money;
pub mod page;
pub mod public_url;
pub mod schemas;
pub mod search;
pub mod text;
pub mod trace_context;
pub mod versions;

pub use postern_ledger::{digest, jws};
