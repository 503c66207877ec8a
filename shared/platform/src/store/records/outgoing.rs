//! The stored shape of a proposal that a person has sent out.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use postern_domain::access::UserId;
use postern_domain::base::dates::days_after;
use postern_domain::base::ids::{AgentId, SessionId};
use postern_domain::outgoing::{Attempt, Limit, Outgoing, Stage};
use postern_domain::peer_tasks::RETENTION_DAYS;
use postern_domain::represent::Terms;
use postern_ledger::Head;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::index::{self, Attributes};
use crate::store::record::{Record, shapes};

impl Record for Outgoing {
    const NAME: &'static str = "outgoing proposal";
    type Shape = StoredOutgoing;

    fn expires(&self) -> Option<Timestamp> {
        // A deal is kept until after its date.
        let date = self.attempt().terms.date("date").filter(|_| self.stage == Stage::Accepted);
        let date = date.and_then(|date| TimeZone::UTC.to_timestamp(date.into()).ok());
        self.stage.has_ended().then(|| days_after(self.updated_at.max(date.unwrap_or_default()), RETENTION_DAYS))
    }

    fn indexed(&self) -> Attributes {
        index::Own::Proposals.listing(self.user, self.created_at, &self.id)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outgoing", rename_all = "camelCase")]
pub struct StoredOutgoing {
    id: SessionId,
    user: UserId,
    email: Option<String>,
    notify: Option<AgentId>,
    kind: String,
    represents: Option<Value>,
    message: Option<String>,
    terms: Terms,
    limit: Option<Limit>,
    untried: Vec<String>,
    attempts: Vec<Attempt>,
    stage: Stage,
    is_called_off: bool,
    job: u64,
    created_at: Timestamp,
    updated_at: Timestamp,
    head: Head,
}

shapes!(StoredOutgoing => Outgoing);
