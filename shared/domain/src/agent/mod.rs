//! An agent: its config, its catalog of tools and knowledge, its card, and the record that points at them.

pub mod card;
mod catalog;
pub mod config;
pub mod edit;
pub mod feed;
mod offer;
pub mod plan;
mod record;
pub mod revision;

pub use catalog::{Catalog, MAX_CATALOG_BYTES};
pub use offer::Offer;
pub use record::{AgentRecord, Chunks, MAX_CHUNK_BYTES, MAX_CONFIG_CHUNKS};
