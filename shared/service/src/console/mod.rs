//! What only the console asks for.

pub mod trial;
pub mod views;
