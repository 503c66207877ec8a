//! The use cases that only the web console needs.

pub mod bar;
pub mod flow_trial;
pub mod flows;
pub mod sessions;
pub mod trial;
pub mod views;
