//! Counts the writes that standing approvals let through, for one contact and one UTC day.

use std::num::NonZeroU16;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Rule;
use crate::base::digest::Digest;
use crate::base::ids::{ContactId, SessionId};

/// For how long the same write, sent with no request id, may be a retry and not a new wish.
pub const RETRY_WINDOW: SignedDuration = SignedDuration::from_mins(10);

/// One rule's `approve`, which holds for a write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    pub rule: usize,
    /// What the rule's writes are counted under. Moving the rule, or changing its condition, keeps the day's count.
    counter: String,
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
    /// The caps that this write counts towards.
    pub counters: Vec<String>,
}

impl Approval {
    pub(super) fn new(number: usize, rule: &Rule, per_day: NonZeroU16) -> Self {
        Self { rule: number, counter: Digest::of_json(json!(rule.tools)).short(), per_day }
    }

    pub fn counter(&self) -> String {
        self.counter.clone()
    }
}

impl ApprovedDay {
    /// One of `approvals` that has let through all that it may today.
    pub fn exhausted<'a>(&self, approvals: &'a [Approval]) -> Option<&'a Approval> {
        let used =
            |approval: &Approval| self.writes.iter().filter(|write| write.counters.contains(&approval.counter)).count();
        approvals.iter().find(|approval| used(approval) >= approval.per_day.get().into())
    }

    pub fn has_just_run(&self, call: &str, now: Timestamp) -> bool {
        self.writes.iter().any(|write| write.call == call && now.duration_since(write.at) < RETRY_WINDOW)
    }
}
