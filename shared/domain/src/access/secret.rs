//! A secret, as it is stored: sealed by KMS.

use jiff::Timestamp;
use postern_ledger::Head;

use crate::base::ids::SecretName;

/// KMS seals no more than this.
pub const MAX_SECRET_BYTES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SealedSecret {
    pub name: SecretName,
    /// The ciphertext, in base64.
    pub sealed: String,
    pub updated_at: Timestamp,
    pub head: Head,
}
