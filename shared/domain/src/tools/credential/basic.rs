//! A user's name and password, sent as HTTP Basic.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AUTHORIZATION, Form};
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::base::invalid::Invalid;
use crate::tools::HttpCall;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "BasicCredential")]
pub struct Basic {
    username: String,
    /// The name of the stored secret that holds the password.
    secret: SecretName,
}

pub(super) fn encode(username: &str, password: &str) -> String {
    STANDARD.encode(format!("{username}:{password}"))
}

impl Form for Basic {
    fn secret(&self) -> Option<&SecretName> {
        Some(&self.secret)
    }

    fn attach(&self, secret: &Credential, call: &mut HttpCall) {
        call.headers.push((AUTHORIZATION.to_owned(), format!("Basic {}", self.as_sent(secret))));
    }

    fn as_sent(&self, secret: &Credential) -> String {
        encode(&self.username, secret.reveal())
    }

    fn faults(&self) -> Vec<Invalid> {
        let fault =
            || Invalid::new("username", "holds a `:`", "give the name alone, and store the password as the secret");
        self.username.contains(':').then(fault).into_iter().collect()
    }
}
