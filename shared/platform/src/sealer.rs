//! Seals secrets with a symmetric KMS key. A ciphertext opens only under the name that it was sealed for.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use aws_sdk_kms::primitives::Blob;
use aws_types::SdkConfig;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use postern_domain::ids::SecretName;
use postern_domain::keys::Credential;
use postern_domain::secret::SealedSecret;

use crate::Outage;

const CONTEXT: &str = "postern:secret";

pub struct Sealer {
    kms: aws_sdk_kms::Client,
    key: String,
    /// Each secret's latest ciphertext, and what it opened to.
    opened: Mutex<HashMap<SecretName, (String, Credential)>>,
}

impl Sealer {
    pub fn new(aws: &SdkConfig, key: String) -> Self {
        Self { kms: aws_sdk_kms::Client::new(aws), key, opened: Mutex::default() }
    }

    pub async fn seal(&self, name: &SecretName, secret: &Credential) -> Result<String, Outage> {
        let request = self.kms.encrypt().key_id(&self.key).encryption_context(CONTEXT, name.as_str());
        let output = request.plaintext(Blob::new(secret.reveal())).send().await;
        Ok(STANDARD.encode(
            output.map_err(|error| Outage::caused_by("sealing a secret", &error))?.ciphertext_blob.unwrap_or_default(),
        ))
    }

    pub async fn open(&self, SealedSecret { name, sealed, .. }: &SealedSecret) -> Result<Credential, Outage> {
        const DOING: &str = "opening a secret";
        let opened = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, secret)) = opened().get(name).filter(|(known, _)| known == sealed) {
            return Ok(secret.clone());
        }
        let ciphertext = STANDARD.decode(sealed).map_err(|error| Outage::new(DOING, error))?;
        let request = self.kms.decrypt().key_id(&self.key).encryption_context(CONTEXT, name.as_str());
        let output = request
            .ciphertext_blob(Blob::new(ciphertext))
            .send()
            .await
            .map_err(|error| Outage::caused_by(DOING, &error))?;
        let secret = Credential::presented(&String::from_utf8_lossy(output.plaintext.unwrap_or_default().as_ref()));
        opened().insert(name.clone(), (sealed.clone(), secret.clone()));
        Ok(secret)
    }
}
