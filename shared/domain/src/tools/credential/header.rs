//! A secret that is sent as the whole value of a header.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Form;
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::base::invalid::Invalid;
use crate::tools::{HttpCall, Place};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "HeaderCredential")]
pub struct Header {
    header: String,
    /// The name of the stored secret. Its value is sent as the whole value of the header.
    secret: SecretName,
}

pub fn is_header_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

impl Form for Header {
    fn secret(&self) -> Option<&SecretName> {
        Some(&self.secret)
    }

    fn sets(&self, place: Place, name: &str) -> bool {
        place == Place::Header && self.header.eq_ignore_ascii_case(name)
    }

    fn attach(&self, secret: &Credential, call: &mut HttpCall) {
        call.headers.push((self.header.clone(), secret.reveal().to_owned()));
    }

    fn faults(&self) -> Vec<Invalid> {
        if is_header_name(&self.header) {
            return Vec::new();
        }
        vec![Invalid::new("header", "is not a header's name", "write it as in \"Authorization\"")]
    }
}
