//! A stand-in for the KMS calls that Postern makes, within KMS's documented limits. Its keys are files.

use std::path::Path;

use anyhow::{Context, Result};
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use p256::ecdsa::signature::hazmat::PrehashSigner;
use p256::ecdsa::{Signature, SigningKey};
use p256::pkcs8::EncodePublicKey;
use postern_domain::base::digest::Digest;
use serde_json::{Value, json};

use super::key_file;

pub const SEALING_KEY_ARN: &str = "arn:aws:kms:us-east-1:000000000000:key/local-sealing";
const MAX_RAW_BYTES: usize = 4096;
const ALGORITHM: &str = "ECDSA_SHA_256";

pub struct Kms {
    /// The signing keys, oldest first. The last is the current one, and the others are retired.
    signing_keys: Vec<Signing>,
    sealing_key: RandomizedNonceKey,
}

struct Signing {
    key: SigningKey,
    public_key: Vec<u8>,
    arn: String,
}

/// KMS's name for the error, and its message.
type Refusal = (&'static str, &'static str);

/// Returns the file names of the existing signing keys, and the name that the next key would get.
fn signing_key_files(data: &Path) -> (Vec<String>, String) {
    let name = |number: usize| if number == 0 { "signing.key".to_owned() } else { format!("signing.{number}.key") };
    let present: Vec<_> = (0..=usize::MAX).map(name).take_while(|name| data.join(name).exists()).collect();
    let next = name(present.len());
    (present, next)
}

/// Makes a new signing key, and keeps the old ones.
pub fn rotate(data: &Path) -> Result<()> {
    key_file(data, &signing_key_files(data).1).map(drop)
}

impl Kms {
    pub fn open(data: &Path) -> Result<Self> {
        key_file(data, "signing.key")?;
        let read = |name: &String| {
            let key = SigningKey::from_slice(&key_file(data, name)?).with_context(|| format!("`{name}` is damaged"))?;
            let public_key = key.verifying_key().to_public_key_der()?.into_vec();
            let arn = format!("arn:aws:kms:us-east-1:000000000000:key/local-{}", Digest::of(&public_key).short());
            Ok(Signing { key, public_key, arn })
        };
        let sealing_key = RandomizedNonceKey::new(&AES_256_GCM, &key_file(data, "sealing.key")?)
            .context("`sealing.key` is damaged")?;
        Ok(Self { signing_keys: signing_key_files(data).0.iter().map(read).collect::<Result<_>>()?, sealing_key })
    }

    /// Returns the ARNs of the signing keys, with the current key last.
    pub fn signing_key_arns(&self) -> Vec<String> {
        self.signing_keys.iter().map(|signing| signing.arn.clone()).collect()
    }

    pub fn respond(&self, action: &str, body: &[u8]) -> Response {
        let (status, body) = match self.call(action, &serde_json::from_slice(body).unwrap_or_default()) {
            Ok(output) => (StatusCode::OK, output),
            Err((name, message)) => (StatusCode::BAD_REQUEST, json!({"__type": name, "message": message})),
        };
        (status, [(CONTENT_TYPE, "application/x-amz-json-1.1")], body.to_string()).into_response()
    }

    fn call(&self, action: &str, input: &Value) -> Result<Value, Refusal> {
        if input["KeyId"] == SEALING_KEY_ARN {
            return self.seal_or_open(action, input);
        }
        let is_named = |Signing { arn, .. }: &&Signing| {
            input["KeyId"].as_str().is_some_and(|id| id == arn || arn.ends_with(&format!("/{id}")))
        };
        let Signing { key, public_key, arn } =
            self.signing_keys.iter().find(is_named).ok_or(("NotFoundException", "no such key"))?;
        match action {
            "Sign" => Ok(json!({"KeyId": arn, "SigningAlgorithm": ALGORITHM, "Signature": Self::sign(key, input)?})),
            "GetPublicKey" => Ok(json!({
                "KeyId": arn, "KeySpec": "ECC_NIST_P256", "KeyUsage": "SIGN_VERIFY", "SigningAlgorithms": [ALGORITHM],
                "PublicKey": STANDARD.encode(public_key),
            })),
            _ => Err(("UnsupportedOperationException", "the local stack does not have this action")),
        }
    }

    fn seal_or_open(&self, action: &str, input: &Value) -> Result<Value, Refusal> {
        let bytes = |field: &str| STANDARD.decode(input[field].as_str().unwrap_or_default()).unwrap_or_default();
        let context = Aad::from(input["EncryptionContext"].to_string());
        match action {
            "Encrypt" => {
                let invalid = ("ValidationException", "a plaintext has 1 to 4096 bytes");
                let mut text =
                    Some(bytes("Plaintext")).filter(|text| (1..=MAX_RAW_BYTES).contains(&text.len())).ok_or(invalid)?;
                let nonce = self.sealing_key.seal_in_place_append_tag(context, &mut text).map_err(|_| invalid)?;
                Ok(
                    json!({"KeyId": SEALING_KEY_ARN, "CiphertextBlob": STANDARD.encode([nonce.as_ref(), &text[..]].concat())}),
                )
            }
            "Decrypt" => {
                let invalid = ("InvalidCiphertextException", "the ciphertext or its context is wrong");
                let mut blob = bytes("CiphertextBlob");
                let (nonce, sealed) = blob.split_first_chunk_mut::<NONCE_LEN>().ok_or(invalid)?;
                let text =
                    self.sealing_key.open_in_place(Nonce::from(&*nonce), context, sealed).map_err(|_| invalid)?;
                Ok(json!({"KeyId": SEALING_KEY_ARN, "Plaintext": STANDARD.encode(text)}))
            }
            _ => Err(("InvalidKeyUsageException", "this key only encrypts and decrypts")),
        }
    }

    fn sign(key: &SigningKey, input: &Value) -> Result<String, Refusal> {
        if input["SigningAlgorithm"] != ALGORITHM {
            return Err(("InvalidKeyUsageException", "this key signs with ECDSA_SHA_256"));
        }
        let invalid = ("ValidationException", "a DIGEST has 32 bytes, and a RAW message 1 to 4096");
        let message = STANDARD.decode(input["Message"].as_str().unwrap_or_default()).map_err(|_| invalid)?;
        let digest = match (input["MessageType"].as_str(), message.len()) {
            (Some("DIGEST"), 32) => message,
            (Some("RAW") | None, 1..=MAX_RAW_BYTES) => Digest::of(message).0.to_vec(),
            _ => return Err(invalid),
        };
        let signature: Signature = key.sign_prehash(&digest).map_err(|_| invalid)?;
        Ok(STANDARD.encode(signature.to_der()))
    }
}
