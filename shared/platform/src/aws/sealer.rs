//! Seals (encrypts) secrets with a symmetric KMS key.
//! A ciphertext decrypts only under the secret name or contact that it was sealed for.

use std::collections::HashMap;
use std::sync::Mutex;

use aws_sdk_kms::primitives::Blob;
use aws_types::SdkConfig;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use postern_domain::access::{Credential, SealedSecret};
use postern_domain::base::ids::{ContactId, SecretName};

use crate::{Outage, locked};

const SECRET: &str = "postern:secret";
const CONTACT: &str = "postern:contact";

pub struct Sealer {
    kms: aws_sdk_kms::Client,
    key: String,
    /// Caches each secret's latest ciphertext and its plaintext, to save calls to KMS.
    opened: Mutex<HashMap<SecretName, (String, Credential)>>,
}

impl Sealer {
    pub fn new(aws: &SdkConfig, key: String) -> Self {
        Self { kms: aws_sdk_kms::Client::new(aws), key, opened: Mutex::default() }
    }

    pub async fn seal(&self, name: &SecretName, secret: &Credential) -> Result<String, Outage> {
        self.encrypt((SECRET, name.as_str()), secret).await
    }

    pub async fn open(&self, SealedSecret { name, sealed, .. }: &SealedSecret) -> Result<Credential, Outage> {
        let opened = || locked(&self.opened);
        if let Some((_, secret)) = opened().get(name).filter(|(known, _)| known == sealed) {
            return Ok(secret.clone());
        }
        let secret = self.decrypt((SECRET, name.as_str()), sealed).await?;
        opened().insert(name.clone(), (sealed.clone(), secret.clone()));
        Ok(secret)
    }

    /// Seals a secret that a contact gives Postern to send back to them, such as a push config's token.
    pub async fn seal_for(&self, contact: &ContactId, secret: Option<&str>) -> Result<Option<String>, Outage> {
        let Some(secret) = secret else { return Ok(None) };
        self.encrypt((CONTACT, contact.as_str()), &Credential::presented(secret)).await.map(Some)
    }

    pub async fn open_for(&self, contact: &ContactId, sealed: Option<&str>) -> Result<Option<Credential>, Outage> {
        let Some(sealed) = sealed else { return Ok(None) };
        self.decrypt((CONTACT, contact.as_str()), sealed).await.map(Some)
    }

    async fn encrypt(&self, (kind, name): (&str, &str), secret: &Credential) -> Result<String, Outage> {
        let request = self.kms.encrypt().key_id(&self.key).encryption_context(kind, name);
        let output = request.plaintext(Blob::new(secret.reveal())).send().await;
        let output = output.map_err(|error| Outage::caused_by("sealing a secret", &error))?;
        Ok(STANDARD.encode(output.ciphertext_blob.unwrap_or_default()))
    }

    async fn decrypt(&self, (kind, name): (&str, &str), sealed: &str) -> Result<Credential, Outage> {
        const DOING: &str = "opening a secret";
        let ciphertext = STANDARD.decode(sealed).map_err(|error| Outage::new(DOING, error))?;
        let request = self.kms.decrypt().key_id(&self.key).encryption_context(kind, name);
        let output = request.ciphertext_blob(Blob::new(ciphertext)).send().await;
        let plaintext = output.map_err(|error| Outage::caused_by(DOING, &error))?.plaintext;
        Ok(Credential::presented(&String::from_utf8_lossy(plaintext.unwrap_or_default().as_ref())))
    }
}
