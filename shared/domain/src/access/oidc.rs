//! A client's side of an OIDC sign-in: the authorization code flow, with PKCE and no client secret.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

use crate::access::Credential;
use crate::base::digest::Digest;
use crate::base::ids::Random;

/// The parts of an issuer's discovery document that a sign-in needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Endpoints {
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub revocation_endpoint: Option<Url>,
    end_session_endpoint: Option<Url>,
    #[serde(default)]
    scopes_supported: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub id_token: Credential,
    pub refresh_token: Option<Credential>,
}

/// One try at signing in. Its `verifier` stays with the client until the code is exchanged.
pub struct Attempt {
    pub client: String,
    pub redirect: String,
    pub verifier: String,
}

pub fn discovery_url(issuer: &str) -> String {
    format!("{issuer}/.well-known/openid-configuration")
}

pub fn challenge(verifier: &str) -> String {
    URL_SAFE_NO_PAD.encode(Digest::of(verifier).0)
}

/// The form body of a request that trades a refresh token for new tokens.
pub fn refresh_body(client: &str, token: &Credential) -> String {
    form(&[("grant_type", "refresh_token"), ("client_id", client), ("refresh_token", token.reveal())])
}

/// The form body of a request that revokes a refresh token.
pub fn revocation_body(client: &str, token: &Credential) -> String {
    form(&[("token_type_hint", "refresh_token"), ("client_id", client), ("token", token.reveal())])
}

impl Endpoints {
    /// Where a browser goes to end its session at the issuer, and to come `back` from.
    pub fn end_session(&self, client: &str, back: &str) -> Option<Url> {
        let mut url = self.end_session_endpoint.clone().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        // Cognito reads `logout_uri` in place of the standard parameter.
        url.query_pairs_mut().extend_pairs([
            ("client_id", client),
            ("post_logout_redirect_uri", back),
            ("logout_uri", back),
        ]);
        Some(url)
    }
}

fn form(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

impl Attempt {
    pub fn new(client: String, redirect: String, random: Random) -> Self {
        Self { client, redirect, verifier: Digest::of(random).to_string() }
    }

    /// The OAuth `state` parameter, which ties the issuer's redirect to this attempt.
    pub fn state(&self) -> String {
        Digest::of(format!("state {}", self.verifier)).to_string()
    }

    /// The issuer's sign-in URL, for the person's browser to open.
    pub fn url(&self, endpoints: &Endpoints) -> Url {
        // Ask for this scope only if it is listed: Cognito refuses it, but other issuers need it for a refresh token.
        let offline = endpoints.scopes_supported.iter().any(|scope| scope == "offline_access");
        let mut url = endpoints.authorization_endpoint.clone();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client),
            ("redirect_uri", &self.redirect),
            ("scope", if offline { "openid email offline_access" } else { "openid email" }),
            ("state", &self.state()),
            ("code_challenge", &challenge(&self.verifier)),
            ("code_challenge_method", "S256"),
        ]);
        url
    }

    /// The form body of the request that trades the authorization `code` for tokens.
    pub fn exchange_body(&self, code: &str) -> String {
        form(&[
            ("grant_type", "authorization_code"),
            ("client_id", &self.client),
            ("redirect_uri", &self.redirect),
            ("code", code),
            ("code_verifier", &self.verifier),
        ])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_challenge_is_that_of_rfc_7636s_example() {
        let challenge = super::challenge("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk");
        assert_eq!(challenge, "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
    }
}
