//! SHA-256 digests, and the canonical JSON that they are taken over.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use crate::invalid::Invalid;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of the RFC 8785 form. That form rounds integers beyond 2^53, which would let
    /// their last digits be edited unnoticed, so those are hashed as decimal strings.
    pub fn of_json(mut value: Value) -> Self {
        quote_large_integers(&mut value);
        Self::of(canonical(&value))
    }

    /// The first 12 hex digits, for ids that people read.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

/// RFC 8785 text.
#[expect(clippy::expect_used, clippy::missing_panics_doc, reason = "a `Value` has string keys and finite numbers")]
pub fn canonical(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).expect("every JSON value has a canonical form")
}

fn quote_large_integers(value: &mut Value) {
    const EXACT: u128 = 1 << 53;
    match value {
        Value::Number(number) if number.as_i128().is_some_and(|n| n.unsigned_abs() >= EXACT) => {
            *value = Value::String(number.to_string());
        }
        Value::Array(items) => items.iter_mut().for_each(quote_large_integers),
        Value::Object(fields) => fields.values_mut().for_each(quote_large_integers),
        _ => {}
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| Invalid::new("", "this is not a SHA-256 digest", "give 64 hex digits"))
    }
}
