//! The `[[apis]]` table of an agent's config: an HTTP API whose operations become tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::UpstreamCredential;
use crate::base::invalid::Invalid;
use crate::base::public_url::PublicUrl;

/// The longest timeout for an API call. Together with a model's time, it must fit in API Gateway's 29 seconds.
const MAX_UPSTREAM_MS: u32 = 15_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Api {
    pub openapi: String,
    /// The URL that each operation's path is added to. It replaces the OpenAPI document's own servers and base path.
    pub base_url: String,
    pub credential: Option<UpstreamCredential>,
    #[serde(default = "everything")]
    pub include: Vec<String>,
    #[serde(default)]
    pub read: Vec<String>,
    #[serde(default)]
    pub act: Vec<String>,
    #[serde(default = "ten_seconds")]
    pub timeout_ms: u32,
}

fn everything() -> Vec<String> {
    vec!["*".to_owned()]
}

fn ten_seconds() -> u32 {
    10_000
}

impl Api {
    pub(crate) fn faults(&self) -> Vec<Invalid> {
        let mut faults: Vec<_> =
            self.base_url.parse::<PublicUrl>().err().map(|fault| fault.under("base_url")).into_iter().collect();
        if self.base_url.contains(['@', '#', '{']) {
            faults.push(Invalid::new(
                "base_url",
                "holds `@`, `#` or `{`",
                "give a plain URL, and put any login in `credential`",
            ));
        }
        let of_credential = self.credential.iter().flat_map(|credential| credential.form().faults());
        faults.extend(of_credential.map(|fault| fault.under("credential")));
        if !(1..=MAX_UPSTREAM_MS).contains(&self.timeout_ms) {
            faults.push(Invalid::new("timeout_ms", "is out of range", format!("give 1 to {MAX_UPSTREAM_MS}")));
        }
        faults
    }
}
