//! Somebody else's sign-in service, which signs its tokens with RSA.

use aws_lc_rs::rsa::{KeyPair, KeySize, PublicKeyComponents};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use postern_platform::runtime::clock::Clock;
use serde_json::{Value, json};

use crate::{App, Script, Upstream};

pub struct RsaKey(&'static str, KeyPair);

impl RsaKey {
    pub fn new(id: &'static str) -> Self {
        Self(id, KeyPair::generate(KeySize::Rsa2048).unwrap())
    }

    pub fn sign(&self, claims: &Value) -> String {
        let signed = unsigned(&json!({"alg": "RS256", "kid": self.0, "typ": "JWT"}), claims);
        let mut signature = vec![0; self.1.public_modulus_len()];
        self.1
            .sign(&RSA_PKCS1_SHA256, &aws_lc_rs::rand::SystemRandom::new(), signed.as_bytes(), &mut signature)
            .unwrap();
        format!("{signed}.{}", BASE64.encode(signature))
    }

    pub fn publish_at(&self, issuer: &Upstream) {
        self.publish_with(issuer, "");
    }

    /// One document serves as the issuer's metadata, its key set and its answer to a code.
    pub fn publish_with(&self, issuer: &Upstream, id_token: &str) {
        let PublicKeyComponents::<Vec<u8>> { n, e } = self.1.public_key().into();
        let jwk = json!({"kty": "RSA", "alg": "RS256", "use": "sig", "kid": self.0, "n": BASE64.encode(n), "e": BASE64.encode(e)});
        let at = |path: &str| format!("{}/{path}", issuer.url);
        let all = json!({
            "jwks_uri": at("keys"), "authorization_endpoint": at("authorize"), "token_endpoint": at("token"),
            "keys": [jwk], "id_token": id_token,
        });
        issuer.script(move |_| Script::Reply(200, all.to_string()));
    }
}

/// A token's first two parts.
pub fn unsigned(header: &Value, claims: &Value) -> String {
    format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()))
}

/// Adds what `claims` lacks to be a token that `issuer` has just given to `user_1`.
pub fn claims(app: &App, issuer: &Upstream, mut claims: Value) -> Value {
    let now = app.clock.now().as_second();
    for (name, value) in
        [("iss", json!(issuer.url)), ("sub", json!("user_1")), ("iat", json!(now)), ("exp", json!(now + 60))]
    {
        claims.as_object_mut().unwrap().entry(name).or_insert(value);
    }
    claims
}
