//! SHA-256 digests, and the canonical JSON that they are taken over.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

/// A double holds every integer below this exactly.
const EXACT: u128 = 1 << 53;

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

/// Writes `value` as canonical JSON (RFC 8785).
#[expect(clippy::expect_used, clippy::missing_panics_doc, reason = "a `Value` has string keys and finite numbers")]
pub fn canonical(value: &Value) -> String {
    let text = if is_plain(value) { serde_json::to_string(value) } else { serde_json_canonicalizer::to_string(value) };
    text.expect("every JSON value has a canonical form")
}

/// Whether compact JSON, which is several times quicker to write, is already the canonical form. The two differ
/// only in how numbers are spelled, and in how names beyond ASCII are sorted.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i128().is_some_and(|whole| whole.unsigned_abs() < EXACT),
        Value::Array(items) => items.iter().all(is_plain),
        Value::Object(fields) => {
            fields.keys().is_sorted() && fields.iter().all(|(name, field)| name.is_ascii() && is_plain(field))
        }
        _ => true,
    }
}

fn quote_large_integers(value: &mut Value) {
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

#[derive(Debug, thiserror::Error)]
#[error("this is not a SHA-256 digest; give 64 hex digits")]
pub struct NotADigest;

impl TryFrom<String> for Digest {
    type Error = NotADigest;

    fn try_from(text: String) -> Result<Self, NotADigest> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| NotADigest)
    }
}

impl JsonSchema for Digest {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Digest".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^[0-9a-fA-F]{64}$"})
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn json() -> impl Strategy<Value = Value> {
        let text = || prop_oneof!["[\\x00-\\x7f]{0,4}", "[a\u{e000}\u{2028}😀]{0,2}"];
        let leaf = prop_oneof![
            text().prop_map(Value::from),
            (any::<i64>(), 0..64).prop_map(|(whole, shift)| Value::from(whole >> shift)),
            (-4..4, 0..24).prop_map(|(digit, power)| Value::from(f64::from(digit) * 10_f64.powi(power))),
        ];
        leaf.prop_recursive(3, 12, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_quick_form_is_the_canonical_one(value in json()) {
            prop_assert_eq!(canonical(&value), serde_json_canonicalizer::to_string(&value).unwrap());
        }
    }
}
