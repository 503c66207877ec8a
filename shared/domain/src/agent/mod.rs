//! An agent: its config, its catalog of tools and knowledge, its card, and the record that points at them.

pub mod card;
mod catalog;
pub mod config;
pub mod feed;
mod record;

pub use catalog::Catalog;
pub use record::{AgentRecord, Chunks, MAX_CHUNK_BYTES, MAX_CONFIG_CHUNKS};
