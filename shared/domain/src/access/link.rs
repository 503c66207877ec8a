//! A link to one task's hosted page. Only its token's hash is stored.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::audit::Actor;
use crate::base::dates::after;
use crate::base::ids::{ContactId, KeyId, SessionId};
use crate::base::invalid::Invalid;

const MAX_HOURS: u16 = 30 * 24;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub session: SessionId,
    pub contact: ContactId,
    /// The contact key that asked for the link, if one did. Revoking that key ends the link too.
    pub key: Option<KeyId>,
    /// In whose name the link's holder may confirm a write. `None` if the link cannot confirm.
    pub confirms: Option<Actor>,
    pub expires_at: Timestamp,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewLink {
    /// The task to link to. It is required on the route whose URL does not name the task.
    pub task_id: Option<SessionId>,
    #[serde(default)]
    pub confirm: bool,
    pub hours: Option<u16>,
}

impl NewLink {
    pub fn expiry(&self, now: Timestamp) -> Result<Timestamp, Invalid> {
        match self.hours.unwrap_or(24) {
            hours @ 1..=MAX_HOURS => Ok(after(now, SignedDuration::from_hours(hours.into()))),
            _ => Err(Invalid::new("hours", "is out of range", format!("give 1 to {MAX_HOURS}"))),
        }
    }
}
