//! What Postern runs on: its tables, AWS's other services, the upstreams that it calls, and the process itself.

pub mod aws;
pub mod runtime;
pub mod settings;
pub mod store;
pub mod upstream;

pub use runtime::{Outage, locked, random};
