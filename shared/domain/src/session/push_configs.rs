//! A task's push configs: the webhooks at which its caller is told of each change.

use a2a::TaskPushNotificationConfig;

use crate::a2a::Version;
use crate::a2a::protojson::MAX_ID_CHARS;
use crate::access::MAX_SECRET_BYTES;
use crate::base::digest::Digest;
use crate::base::egress::Egress;
use crate::base::ids::KeyId;
use crate::base::invalid::{Invalid, filled};

/// The most push configs on one task. The limit is low because each one adds a job to the task's commits.
pub const MAX_PUSH_CONFIGS: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PushConfig {
    pub id: String,
    pub url: String,
    /// The A2A version that the caller used to create this config, and in which it therefore expects pushes.
    pub version: Version,
    pub scheme: Option<String>,
    pub sealed_credentials: Option<String>,
    pub sealed_token: Option<String>,
    /// The key that set this config. Revoking it ends the pushes. A config from 0.1.0 has none.
    pub key: Option<KeyId>,
}

impl PushConfig {
    /// Checks `config` and converts it. The token and credentials are left unset, for the service to encrypt and add.
    pub fn without_secrets(
        config: &TaskPushNotificationConfig,
        version: Version,
        egress: &Egress,
    ) -> Result<Self, Invalid> {
        egress.check(&config.url).map_err(|fault| fault.under("url"))?;
        config.id.as_deref().map_or(Ok(()), |id| filled(MAX_ID_CHARS, "id", id))?;
        let scheme = config.authentication.as_ref().map(|authentication| authentication.scheme.trim());
        let is_scheme = |scheme: &str| (1..=64).contains(&scheme.len()) && scheme.bytes().all(|b| b.is_ascii_graphic());
        if !scheme.is_none_or(is_scheme) {
            return Err(Invalid::new("authentication.scheme", "is not one word", "write it as in `Bearer`"));
        }
        let credentials = config.authentication.as_ref().and_then(|authentication| authentication.credentials.as_ref());
        for (field, secret) in [("token", config.token.as_ref()), ("authentication.credentials", credentials)] {
            let is_header = |text: &str| {
                (1..=MAX_SECRET_BYTES).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_graphic() || b == b' ')
            };
            if !secret.is_none_or(|secret| is_header(secret.trim())) {
                let remedy = format!("give one line of 1 to {MAX_SECRET_BYTES} ASCII characters");
                return Err(Invalid::new(field, "could not be sent as a header", remedy));
            }
        }
        let url = config.url.trim().to_owned();
        Ok(Self {
            // The default id comes from the URL, so that a request that is sent twice makes only one config.
            id: config.id.clone().unwrap_or_else(|| Digest::of(&url).short()),
            url,
            version,
            scheme: scheme.map(str::to_owned),
            sealed_credentials: None,
            sealed_token: None,
            key: None,
        })
    }

    pub fn origin(&self) -> String {
        url::Url::parse(&self.url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }
}
