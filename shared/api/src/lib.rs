//! The bodies of Postern's own HTTP API. The functions serve them, the `postern` command reads them, and
//! `/openapi.json` and the console's types are generated from them.

pub mod access;
pub mod agents;
pub mod callers;
pub mod edits;
pub mod json_rpc;
mod list_query;
pub mod oauth;
pub mod operations;
pub mod people;
pub mod proposals;
pub mod sessions;
mod shaped;

pub use list_query::ListQuery;
pub use shaped::Shaped;
