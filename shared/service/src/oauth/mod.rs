//! The authorization server: who its clients are, a person's consent, and the tokens that follow.

pub mod clients;
pub mod consent;
pub mod sign_in;
pub mod tokens;

use postern_domain::base::invalid::Invalid;
use postern_domain::oauth::Refusal;
use postern_platform::Outage;

use crate::Error;

/// Why an OAuth request failed: for a reason that the protocol names, or for one of Postern's own.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Other(#[from] Error),
}

impl From<Outage> for Failure {
    fn from(outage: Outage) -> Self {
        Self::Other(outage.into())
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self::Other(invalid.into())
    }
}
