//! OAuth's client credentials grant: a secret that is traded for a short-lived token.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded::Serializer;

use super::call::escape;
use super::{AUTHORIZATION, Form, basic};
use crate::access::Credential;
use crate::base::egress::web_url;
use crate::base::ids::SecretName;
use crate::base::invalid::{Invalid, filled};
use crate::tools::{FORM, HttpCall};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "OAuthCredential")]
pub struct OAuth {
    token_url: String,
    client_id: String,
    /// The name of the stored secret that holds the client's secret.
    secret: SecretName,
    #[serde(default)]
    scopes: Vec<String>,
    /// The API to ask a token for, where the issuer wants one named.
    audience: Option<String>,
    /// Sends the client's id and secret in the form, for an issuer that does not take HTTP Basic.
    #[serde(default)]
    secret_in_body: bool,
}

impl OAuth {
    pub fn token_request(&self, secret: &Credential) -> HttpCall {
        let mut form = Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        form.extend_pairs((!self.scopes.is_empty()).then(|| ("scope", self.scopes.join(" "))));
        form.extend_pairs(self.audience.iter().map(|audience| ("audience", audience)));
        let mut headers = vec![("content-type", FORM.to_owned()), ("accept", "application/json".to_owned())];
        if self.secret_in_body {
            form.extend_pairs([("client_id", self.client_id.as_str()), ("client_secret", secret.reveal())]);
        } else {
            // RFC 6749 has each half escaped before the two are joined.
            headers.push((
                AUTHORIZATION,
                format!("Basic {}", basic::encode(&escape(&self.client_id), &escape(secret.reveal()))),
            ));
        }
        HttpCall {
            headers: headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            body: Some(form.finish().into()),
            ..HttpCall::new("POST", self.token_url.trim())
        }
    }
}

impl Form for OAuth {
    fn secret(&self) -> Option<&SecretName> {
        Some(&self.secret)
    }

    /// This is given the token, and not the client's secret.
    fn attach(&self, token: &Credential, call: &mut HttpCall) {
        call.headers.push((AUTHORIZATION.to_owned(), format!("Bearer {}", token.reveal())));
    }

    fn faults(&self) -> Vec<Invalid> {
        let url = web_url(&self.token_url).err().map(|fault| fault.under("token_url"));
        url.into_iter().chain(filled(500, "client_id", &self.client_id).err()).collect()
    }
}
