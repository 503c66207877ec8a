//! Reads environment variables.

use std::fmt::Display;
use std::str::FromStr;

use crate::Outage;

pub(crate) fn parsed<T: FromStr<Err: Display>>(name: &'static str) -> Result<Option<T>, Outage> {
    optional(name).map(|value| value.parse().map_err(|fault| Outage::new(name, fault))).transpose()
}

/// Reads a variable, treating an empty one as unset: deployment templates pass an empty value for an unset parameter.
pub fn optional(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn required(name: &'static str) -> Result<String, Outage> {
    optional(name).ok_or_else(|| Outage::new(name, "this environment variable is not set"))
}
