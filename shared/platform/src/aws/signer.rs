//! Signs with a KMS key. The private half never leaves KMS.

use aws_sdk_kms::primitives::Blob;
use aws_sdk_kms::types::{MessageType, SigningAlgorithmSpec};
use aws_types::SdkConfig;
use postern_domain::base::jws::{self, Jwks, Jws, Purpose, Unsigned};
use tokio::sync::OnceCell;

use crate::Outage;

pub struct Signer {
    kms: aws_sdk_kms::Client,
    key: String,
    others: Vec<String>,
    jwks: OnceCell<Jwks>,
}

impl Signer {
    pub fn new(aws: &SdkConfig, key: String, mut others: Vec<String>) -> Self {
        others.retain(|other| kid_of(other) != kid_of(&key));
        Self { kms: aws_sdk_kms::Client::new(aws), key, others, jwks: OnceCell::new() }
    }

    pub fn kid(&self) -> &str {
        kid_of(&self.key)
    }

    pub async fn sign(&self, purpose: Purpose, payload: &str) -> Result<Jws, Outage> {
        const DOING: &str = "signing with KMS";
        let unsigned = Unsigned::new(purpose, self.kid(), payload);
        let output = self
            .kms
            .sign()
            .key_id(&self.key)
            .signing_algorithm(SigningAlgorithmSpec::EcdsaSha256)
            // Send the digest, because KMS limits a raw message to 4,096 bytes.
            .message_type(MessageType::Digest)
            .message(Blob::new(unsigned.digest().0))
            .send()
            .await
            .map_err(|error| Outage::caused_by(DOING, &error))?;
        let der = output.signature.unwrap_or_default();
        unsigned.with_der_signature(der.as_ref()).map_err(|error| Outage::new(DOING, error))
    }

    /// Returns the deployment's public keys. They come only from KMS and the settings, because anyone who can alter the
    /// ledger could also add a key to a table.
    pub async fn jwks(&self) -> Result<&Jwks, Outage> {
        let keys =
            || futures::future::try_join_all(std::iter::once(&self.key).chain(&self.others).map(|key| self.jwk(key)));
        self.jwks.get_or_try_init(async || Ok(Jwks { keys: keys().await? })).await
    }

    async fn jwk(&self, key: &str) -> Result<serde_json::Value, Outage> {
        const DOING: &str = "reading a public key from KMS";
        let output =
            self.kms.get_public_key().key_id(key).send().await.map_err(|error| Outage::caused_by(DOING, &error))?;
        jws::jwk(kid_of(key), output.public_key.unwrap_or_default().as_ref())
            .ok_or_else(|| Outage::new(DOING, "it is not an ECC_NIST_P256 key"))
    }
}

/// The key's id without the rest of its ARN, which would publish the account number.
fn kid_of(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}
