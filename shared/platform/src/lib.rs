//! Postern's infrastructure: the DynamoDB tables, other AWS services, clients for upstreams, and process support.

pub mod aws;
pub mod runtime;
pub mod settings;
pub mod store;
pub mod upstream;

pub use runtime::{Outage, locked, random};
