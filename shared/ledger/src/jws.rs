//! ES256 JSON Web Signatures (JWS): prepares what is to be signed, and verifies signatures. Signing happens elsewhere.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL;
use p256::EncodedPoint;
use p256::ecdsa::signature::Verifier;
use p256::ecdsa::{Signature, VerifyingKey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::digest::{Digest, canonical};

/// The `typ` header, which keeps a signature made for one purpose from passing as another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Purpose(pub &'static str);

/// A JWS that is yet to be signed: its header and payload, each in base64url.
#[derive(Debug, Clone)]
pub struct Unsigned {
    protected: String,
    payload: String,
}

#[derive(Debug, Clone)]
pub struct Jws {
    pub protected: String,
    pub payload: String,
    pub signature: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jwks {
    pub keys: Vec<Value>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unverified {
    #[error("the signature is not a well-formed ES256 JWS")]
    Malformed,
    #[error("the signature was made for something else")]
    OtherPurpose,
    #[error("the JWKS has no P-256 key `{}`", .0.escape_debug())]
    UnknownKey(String),
    #[error("the signature does not match the content")]
    Mismatch,
}

impl Unsigned {
    pub fn new(purpose: Purpose, kid: &str, payload: &str) -> Self {
        let header = json!({"alg": "ES256", "kid": kid, "typ": purpose.0});
        Self { protected: BASE64URL.encode(canonical(&header)), payload: BASE64URL.encode(payload) }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(format!("{}.{}", self.protected, self.payload))
    }

    /// Completes the JWS with a signature from KMS. KMS gives DER, in which `r` and `s` vary in length, so each is
    /// converted to the 32 bytes that JWS requires.
    pub fn with_der_signature(self, der: &[u8]) -> Result<Jws, Unverified> {
        let signature = Signature::from_der(der).map_err(|_| Unverified::Malformed)?;
        Ok(Jws { protected: self.protected, payload: self.payload, signature: BASE64URL.encode(signature.to_bytes()) })
    }
}

impl Jws {
    pub fn detached(protected: &str, payload: &str, signature: &str) -> Self {
        Self { protected: protected.to_owned(), payload: BASE64URL.encode(payload), signature: signature.to_owned() }
    }

    pub fn from_compact(text: &str) -> Result<Self, Unverified> {
        let parts: Vec<_> = text.split('.').map(str::to_owned).collect();
        let [protected, payload, signature] = parts.try_into().map_err(|_| Unverified::Malformed)?;
        Ok(Self { protected, payload, signature })
    }

    pub fn compact(&self) -> String {
        format!("{}.{}.{}", self.protected, self.payload, self.signature)
    }

    pub fn signing_input(&self) -> String {
        format!("{}.{}", self.protected, self.payload)
    }

    /// Returns the id of the key that signed, and the payload.
    pub fn verify(&self, purpose: Purpose, jwks: &Jwks) -> Result<(String, Vec<u8>), Unverified> {
        let decode = |part: &str| BASE64URL.decode(part).map_err(|_| Unverified::Malformed);
        let header: Value = serde_json::from_slice(&decode(&self.protected)?).map_err(|_| Unverified::Malformed)?;
        let (Some("ES256"), Some(kid)) = (header["alg"].as_str(), header["kid"].as_str()) else {
            return Err(Unverified::Malformed);
        };
        if header["typ"] != purpose.0 {
            return Err(Unverified::OtherPurpose);
        }
        let key = jwks.key(kid).ok_or_else(|| Unverified::UnknownKey(kid.to_owned()))?;
        let signature = Signature::from_slice(&decode(&self.signature)?).map_err(|_| Unverified::Malformed)?;
        key.verify(self.signing_input().as_bytes(), &signature).map_err(|_| Unverified::Mismatch)?;
        Ok((kid.to_owned(), decode(&self.payload)?))
    }
}

/// The public JWK for a key in the DER form that KMS gives.
pub fn jwk(kid: &str, public_key_der: &[u8]) -> Option<Value> {
    use p256::pkcs8::DecodePublicKey;
    let point = VerifyingKey::from_public_key_der(public_key_der).ok()?.to_encoded_point(false);
    Some(json!({
        "kty": "EC", "crv": "P-256", "use": "sig", "alg": "ES256", "kid": kid,
        "x": BASE64URL.encode(point.x()?), "y": BASE64URL.encode(point.y()?),
    }))
}

impl Jwks {
    fn key(&self, kid: &str) -> Option<VerifyingKey> {
        let jwk = self.keys.iter().find(|jwk| jwk["kid"] == kid && jwk["crv"] == "P-256")?;
        let coordinate = |name: &str| <[u8; 32]>::try_from(BASE64URL.decode(jwk[name].as_str()?).ok()?).ok();
        let point = EncodedPoint::from_affine_coordinates(&coordinate("x")?.into(), &coordinate("y")?.into(), false);
        VerifyingKey::from_encoded_point(&point).ok()
    }
}

#[cfg(test)]
mod tests {
    use p256::ecdsa::SigningKey;
    use p256::ecdsa::signature::hazmat::PrehashSigner;
    use p256::pkcs8::EncodePublicKey;

    use super::*;

    #[test]
    fn a_signature_with_a_31_byte_r_verifies_for_its_purpose_only() {
        let key = SigningKey::from_slice(&[7; 32]).unwrap();
        let public = key.verifying_key().to_public_key_der().unwrap();
        let jwks = Jwks { keys: vec![jwk("k", public.as_bytes()).unwrap()] };
        let (unsigned, der) = (0..10_000)
            .map(|n: u32| {
                let unsigned = Unsigned::new(Purpose("test"), "k", &n.to_string());
                let signature: Signature = key.sign_prehash(&unsigned.digest().0).unwrap();
                (unsigned, signature.to_der())
            })
            .find(|(_, der)| der.as_bytes()[3] == 31)
            .unwrap();

        let jws = unsigned.with_der_signature(der.as_bytes()).unwrap();

        assert_eq!(jws.verify(Purpose("test"), &jwks).unwrap().0, "k");
        assert_eq!(jws.verify(Purpose("other"), &jwks), Err(Unverified::OtherPurpose));
    }
}
