//! A signed statement of the tree's size and root.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::FORMAT;
use super::tree::Tree;
use crate::digest::Digest;
use crate::jws::{Jwks, Jws, Purpose, Unverified};

pub const CHECKPOINT: Purpose = Purpose("postern-checkpoint+jwt");
/// An entry is dated before it is committed, but by less than any function lives.
const IN_FLIGHT: SignedDuration = SignedDuration::from_mins(15);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    pub format: u32,
    pub iss: String,
    pub at: Timestamp,
    pub size: u64,
    pub root: Digest,
    /// Every entry dated before this is in the tree, so one that is not has been slipped in.
    pub complete_to: Timestamp,
}

impl Checkpoint {
    /// `unsealed_since` is the date of the oldest entry that may still wait.
    pub fn of(tree: &Tree, iss: String, at: Timestamp, unsealed_since: Option<Timestamp>) -> Self {
        let complete_to = unsealed_since.unwrap_or(at).checked_sub(IN_FLIGHT).unwrap_or(Timestamp::MIN);
        Self { format: FORMAT, iss, at, size: tree.size, root: tree.root(), complete_to }
    }

    pub fn verified(compact: &str, jwks: &Jwks) -> Result<Self, Unverified> {
        Jws::from_compact(compact.trim())?.verify(CHECKPOINT, jwks)?;
        Self::unverified(compact).ok_or(Unverified::Malformed)
    }

    /// For the deployment itself, which vouches for nothing by reading its own.
    pub fn unverified(compact: &str) -> Option<Self> {
        let payload = URL_SAFE_NO_PAD.decode(Jws::from_compact(compact.trim()).ok()?.payload).ok()?;
        serde_json::from_slice(&payload).ok().filter(|checkpoint: &Self| checkpoint.format == FORMAT)
    }
}
