//! The represent door: proposals, and the calendar that they are judged against.

pub mod dates;
pub mod feed;
pub mod proposals;
