//! `[answers]`: the documents or the backend that an agent answers from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::advice::Confidence;
use crate::base::egress::{origin_faults, web_url};
use crate::base::ids::SecretName;
use crate::base::invalid::Invalid;
use crate::tools::{Headers, UpstreamCredential, sign_in_faults};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answers {
    #[serde(default)]
    pub knowledge: Vec<String>,
    #[serde(default = "usual_floor")]
    pub confidence_floor: Confidence,
    /// The base URL or card URL of your own A2A agent, to which Postern relays messages.
    pub backend: Option<String>,
    /// The name of the secret that is sent to the backend as a bearer token.
    pub backend_secret: Option<SecretName>,
    /// How to sign in to the backend, in place of `backend_secret`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<UpstreamCredential>,
    /// Whether each call says who it is for, in the signed header `Postern-Caller`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub identify: bool,
    #[serde(default, skip_serializing_if = "Headers::is_empty")]
    pub headers: Headers,
    /// Origins besides that of `backend` which may be sent the secret, if its card names an endpoint on one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backend_origins: Vec<String>,
    /// The media types that the backend accepts, such as `image/*`. By default it is sent any type.
    pub input_modes: Option<Vec<String>>,
}

fn usual_floor() -> Confidence {
    Confidence::USUAL_FLOOR
}

impl Answers {
    /// Whether the backend is sent something that another origin must not get: a credential, or who the caller is.
    pub fn sends_secret(&self) -> bool {
        self.backend_credential().is_some() || self.identify || !self.headers.is_empty()
    }

    pub fn backend_credential(&self) -> Option<UpstreamCredential> {
        self.credential.clone().or_else(|| self.backend_secret.as_ref().map(UpstreamCredential::bearer))
    }

    pub(super) fn faults(&self) -> Vec<Invalid> {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "*+-._".contains(c));
        let is_type = |mode: &String| {
            mode.trim().split_once('/').is_some_and(|(kind, subtype)| is_word(kind) && is_word(subtype))
        };
        let fault = match &self.backend {
            Some(_) if !self.knowledge.is_empty() => {
                Some(Invalid::new("backend", "cannot be used with `knowledge`", "keep one of them"))
            }
            Some(_)
                if self.input_modes.as_ref().is_some_and(|modes| modes.is_empty() || !modes.iter().all(is_type)) =>
            {
                Some(Invalid::new(
                    "input_modes",
                    "is not a list of media types",
                    r#"write it as in ["text/plain", "image/*"]"#,
                ))
            }
            Some(_) if self.credential.is_some() && self.backend_secret.is_some() => {
                Some(Invalid::new("credential", "cannot be used with `backend_secret`", "keep one of them"))
            }
            Some(url) => web_url(url).err().map(|fault| fault.under("backend")),
            None if self.knowledge.is_empty() => {
                Some(Invalid::new("", "has nothing to answer from", "add `knowledge` or `backend`"))
            }
            None if self.backend_credential().is_some()
                || self.input_modes.is_some()
                || self.identify
                || !self.headers.is_empty() =>
            {
                Some(Invalid::new(
                    "",
                    "has settings for a backend, but none",
                    "add `backend`, or keep only `knowledge` and `confidence_floor`",
                ))
            }
            None => None,
        };
        let secret = ("backend_secret", self.sends_secret());
        fault
            .into_iter()
            .chain(sign_in_faults(self.credential.as_ref(), &self.headers))
            .chain(origin_faults("backend_origins", &self.backend_origins, secret))
            .collect()
    }
}
