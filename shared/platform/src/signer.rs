//! Signs with a KMS key. The private half never leaves KMS.

use aws_sdk_kms::primitives::Blob;
use aws_sdk_kms::types::{MessageType, SigningAlgorithmSpec};
use aws_types::SdkConfig;
use postern_domain::jws::{self, Jwks, Jws, Purpose, Unsigned};
use tokio::sync::OnceCell;

use crate::Outage;

pub struct Signer {
    kms: aws_sdk_kms::Client,
    key: String,
    jwks: OnceCell<Jwks>,
}

impl Signer {
    pub fn new(aws: &SdkConfig, key: String) -> Self {
        Self { kms: aws_sdk_kms::Client::new(aws), key, jwks: OnceCell::new() }
    }

    /// The key's id without the rest of its ARN, which would publish the account number.
    pub fn kid(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or(&self.key)
    }

    pub async fn sign(&self, purpose: Purpose, payload: &str) -> Result<Jws, Outage> {
        const DOING: &str = "signing with KMS";
        let unsigned = Unsigned::new(purpose, self.kid(), payload);
        let output = self
            .kms
            .sign()
            .key_id(&self.key)
            .signing_algorithm(SigningAlgorithmSpec::EcdsaSha256)
            // A raw message may have only 4,096 bytes.
            .message_type(MessageType::Digest)
            .message(Blob::new(unsigned.digest().0))
            .send()
            .await
            .map_err(|error| Outage::caused_by(DOING, &error))?;
        let der = output.signature.unwrap_or_default();
        unsigned.with_der_signature(der.as_ref()).map_err(|error| Outage::new(DOING, error))
    }

    pub async fn jwks(&self) -> Result<&Jwks, Outage> {
        const DOING: &str = "reading the public key from KMS";
        self.jwks
            .get_or_try_init(async || {
                let request = self.kms.get_public_key().key_id(&self.key);
                let output = request.send().await.map_err(|error| Outage::caused_by(DOING, &error))?;
                let jwk = jws::jwk(self.kid(), output.public_key.unwrap_or_default().as_ref());
                Ok(Jwks { keys: vec![jwk.ok_or_else(|| Outage::new(DOING, "it is not an ECC_NIST_P256 key"))?] })
            })
            .await
    }
}
