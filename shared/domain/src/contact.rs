//! Who is calling.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::ids::ContactId;
use crate::ledger::Head;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Tier {
    Unknown,
    Known,
    Trusted,
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contact {
    pub id: ContactId,
    pub name: String,
    pub tier: Tier,
    pub created_at: Timestamp,
    pub head: Head,
}
