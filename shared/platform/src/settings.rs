//! A deployment's settings, which reach a function as environment variables.

use postern_domain::ids::AgentId;
use postern_domain::public_url::PublicUrl;

use crate::Outage;
use crate::store::Tables;

pub const PUBLIC_URL: &str = "POSTERN_PUBLIC_URL";
pub const STATE_TABLE: &str = "POSTERN_STATE_TABLE";
pub const LEDGER_TABLE: &str = "POSTERN_LEDGER_TABLE";
pub const SIGNING_KEY: &str = "POSTERN_SIGNING_KEY";
pub const DEFAULT_AGENT: &str = "POSTERN_DEFAULT_AGENT";

#[derive(Debug, Clone)]
pub struct Settings {
    pub public_url: PublicUrl,
    pub tables: Tables,
    /// The id or ARN of a KMS P-256 key. Not an alias: signatures name the key by it.
    pub signing_key: String,
    pub default_agent: Option<AgentId>,
}

impl Settings {
    pub fn from_env() -> Result<Self, Outage> {
        Ok(Self {
            public_url: required(PUBLIC_URL)?.parse().map_err(|fault| Outage::new(PUBLIC_URL, fault))?,
            tables: Tables { state: required(STATE_TABLE)?, ledger: required(LEDGER_TABLE)? },
            signing_key: required(SIGNING_KEY)?,
            default_agent: optional(DEFAULT_AGENT)
                .map(|id| id.parse().map_err(|fault| Outage::new(DEFAULT_AGENT, fault)))
                .transpose()?,
        })
    }
}

/// Templates pass an empty value for a parameter that is not set.
pub fn optional(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn required(name: &'static str) -> Result<String, Outage> {
    optional(name).ok_or_else(|| Outage::new(name, "this environment variable is not set"))
}
