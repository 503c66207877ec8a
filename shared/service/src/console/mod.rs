//! The use cases that only the web console needs.

pub mod trial;
pub mod views;
