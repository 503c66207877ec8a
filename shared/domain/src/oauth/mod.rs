//! The rules of Postern's OAuth 2.1 authorization server: its clients, its resources and what a client may ask for.

mod authorization;
mod client;
mod resource;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use url::form_urlencoded;

pub use authorization::Authorization;
pub use client::{Client, ClientMetadata};
pub use resource::{Protocol, Resource};

use crate::access::Scope;
use crate::base::text::excerpt;

/// An error in OAuth's own form.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema, thiserror::Error)]
#[error("{error_description}")]
#[schemars(rename = "OAuthError")]
pub struct Refusal {
    pub error: &'static str,
    pub error_description: String,
}

impl Refusal {
    pub fn new(error: &'static str, why: impl Into<String>) -> Self {
        Self { error, error_description: why.into() }
    }
}

/// The parameters of a query or a form.
#[derive(Clone, Default)]
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// Refuses a repeated parameter, which two readers could take differently. RFC 8707 lets only `resource` repeat.
    pub fn parse(encoded: &[u8]) -> Result<Self, Refusal> {
        let pairs: Vec<_> =
            form_urlencoded::parse(encoded).into_owned().filter(|(_, value)| !value.is_empty()).collect();
        let mut seen = BTreeSet::new();
        match pairs.iter().find(|(name, _)| name != "resource" && !seen.insert(name)) {
            Some((name, _)) => {
                Err(Refusal::new("invalid_request", format!("`{}` is given twice; give it once", excerpt(name, 40))))
            }
            None => Ok(Self(pairs)),
        }
    }

    pub fn all<'a>(&'a self, name: &'static str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn require(&self, name: &'static str) -> Result<&str, Refusal> {
        self.get(name).ok_or_else(|| Refusal::new("invalid_request", format!("`{name}` is missing; add it")))
    }

    /// Postern's scopes among those asked for. Clients add others by habit, such as `offline_access`.
    pub fn scopes(&self) -> BTreeSet<Scope> {
        self.get("scope").unwrap_or_default().split([' ', ',']).filter_map(|scope| scope.parse().ok()).collect()
    }
}

pub fn scope_text(scopes: &BTreeSet<Scope>) -> String {
    scopes.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

/// Refuses any of `wanted` that is not among `held`.
pub fn check_within(wanted: &BTreeSet<Scope>, held: &BTreeSet<Scope>) -> Result<(), Refusal> {
    match wanted.difference(held).next() {
        Some(scope) => Err(Refusal::new(
            "invalid_scope",
            format!("the scope `{scope}` is beyond this credential's; ask for `{}`", scope_text(held)),
        )),
        None => Ok(()),
    }
}
