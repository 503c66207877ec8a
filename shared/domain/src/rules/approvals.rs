//! Counts the writes that standing approvals let through, for one contact and one UTC day.

use std::num::NonZeroU16;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rule;
use crate::base::ids::{ContactId, SessionId};
use crate::base::text::matches_any;

/// For how long the same write, sent with no request id, may be a retry and not a new wish.
pub const RETRY_WINDOW: SignedDuration = SignedDuration::from_mins(10);

/// One rule's `approve`, which holds for a write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    pub rule: usize,
    /// The day's writes of these tools count, whichever rule approved them. So editing a rule keeps the count.
    tools: Vec<String>,
    per_day: NonZeroU16,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovedDay {
    pub day: Date,
    pub contact: ContactId,
    pub writes: Vec<ApprovedWrite>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovedWrite {
    pub session_id: SessionId,
    pub skill: String,
    pub at: Timestamp,
    /// The start of a digest of the skill and its arguments.
    pub call: String,
    /// The start of a digest of the id that the caller gave the request, if any.
    pub request: Option<String>,
}

impl Approval {
    pub(super) fn new(number: usize, rule: &Rule, per_day: NonZeroU16) -> Self {
        Self { rule: number, tools: rule.tools.clone(), per_day }
    }
}

impl ApprovedDay {
    /// One of `approvals` that has let through all that it may today.
    pub fn exhausted<'a>(&self, approvals: &'a [Approval]) -> Option<&'a Approval> {
        let used =
            |approval: &Approval| self.writes.iter().filter(|write| matches_any(&approval.tools, &write.skill)).count();
        approvals.iter().find(|approval| used(approval) >= approval.per_day.get().into())
    }

    /// Whether this may be a retry: the same `call` has just run, and no new `request` id sets this one apart.
    pub fn has_just_run(&self, call: &str, request: Option<&str>, now: Timestamp) -> bool {
        self.writes.iter().any(|write| {
            write.call == call
                && request.is_none_or(|id| write.request.as_deref() == Some(id))
                && now.duration_since(write.at) < RETRY_WINDOW
        })
    }
}
