//! Calls to other people's servers. All of them go through the one client in [`http`].

pub mod a2a;
pub mod http;
pub mod key_sets;
pub mod mcp;
pub mod model;
pub(crate) mod sigv4;
mod tokens;
