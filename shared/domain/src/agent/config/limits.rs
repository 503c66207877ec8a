//! The `[limits]` table: how much one contact can pile up.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most inbox items that a contact may have waiting.
    pub waiting_items: NonZeroU32,
    /// The size, in bytes, at which a contact's waiting items take no more.
    pub waiting_bytes: NonZeroU32,
    /// The most notices about a contact in an hour, on each channel. The rest are grouped into one.
    pub notices_per_hour: NonZeroU32,
    /// The most streams that a contact may have open.
    pub streams: NonZeroU32,
    /// For how long a stream stays open while its task waits for someone.
    pub idle_stream_seconds: NonZeroU32,
    /// The most messages that a contact may send on one task.
    pub messages_per_task: NonZeroU32,
}

impl Limits {
    const USUAL: Self = Self {
        waiting_items: NonZeroU32::new(100).unwrap(),
        waiting_bytes: NonZeroU32::new(8 * 1024 * 1024).unwrap(),
        notices_per_hour: NonZeroU32::new(20).unwrap(),
        streams: NonZeroU32::new(20).unwrap(),
        idle_stream_seconds: NonZeroU32::new(60).unwrap(),
        messages_per_task: NonZeroU32::new(500).unwrap(),
    };

    pub(super) fn are_usual(&self) -> bool {
        *self == Self::USUAL
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::USUAL
    }
}
