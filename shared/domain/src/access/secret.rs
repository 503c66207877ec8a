//! The stored form of a secret, which KMS has encrypted.

use jiff::Timestamp;
use postern_ledger::Head;

use crate::base::ids::SecretName;

/// The most that KMS will encrypt in one call.
pub const MAX_SECRET_BYTES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SealedSecret {
    pub name: SecretName,
    /// The ciphertext, in base64.
    pub sealed: String,
    pub updated_at: Timestamp,
    pub head: Head,
}
