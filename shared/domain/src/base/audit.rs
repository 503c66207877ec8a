//! What Postern says in each ledger entry: which agent it concerns, who acted, and what happened.

use postern_ledger::{Chain, Entry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ids::{AdminKeyId, AgentId, ContactId};
use super::invalid::Invalid;
use super::text::identifier;

/// Who caused a ledger entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", content = "id", rename_all = "snake_case")]
pub enum Actor {
    Contact(ContactId),
    Admin(AdminKeyId),
    /// A signed-in person, identified by their token's subject.
    User(String),
    /// Someone with direct access to the tables.
    Bootstrap,
    Postern,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Turn,
    OwnerAnswered,
    WriteConfirmed,
    WriteEnded,
    SessionExpired,
    SessionCanceled,
    PushConfigChanged,
    DeferredHandled,
    FlowStep,
    LinkIssued,
    FeedChanged,
    Relayed,
    BackendAnswered,
    BackendCanceled,
    JobAbandoned,
    JobRetried,
    JobDropped,
    AuctionOpened,
    BidsSealed,
    AuctionClosed,
    Delegated,
    ExecutionStarted,
    PeerAnswered,
    ProposalMade,
    ProposalSent,
    ProposalAnswered,
    ReceiptIssued,
    DebateOpened,
    DebateTurn,
    DecisionRecorded,
    PeersApplied,
    UserInvited,
    SecretSet,
    ConfigApplied,
    EditsAdopted,
    AgentRemoved,
    KeyCreated,
    KeyRevoked,
    ContactInvited,
    InvitationWithdrawn,
    SubjectSeen,
    GrantCreated,
    GrantChanged,
    GrantEnded,
    TierChanged,
    AttributesChanged,
    ContactErased,
    DatesBlocked,
    DatesReleased,
}

/// A ledger entry that has not yet been appended to its chain.
#[derive(Debug, Clone)]
pub struct Draft {
    pub chain: Chain,
    pub agent: Option<AgentId>,
    pub actor: Actor,
    pub event: Event,
    pub payload: Value,
}

impl From<Draft> for postern_ledger::Draft {
    fn from(Draft { chain, agent, actor, event, payload }: Draft) -> Self {
        let labels = [("agent", json!(agent)), ("actor", json!(actor)), ("event", json!(event))];
        Self { chain, labels: Map::from_iter(labels.map(|(name, value)| (name.to_owned(), value))), payload }
    }
}

impl Actor {
    /// Reads who caused `entry`. Returns `None` for a kind of actor that a later version added.
    pub fn of(entry: &Entry) -> Option<Self> {
        Self::deserialize(entry.header.labels.get("actor")?).ok()
    }
}

impl Event {
    /// Reads which event `entry` records. Returns `None` for an event that a later version added.
    pub fn of(entry: &Entry) -> Option<Self> {
        Self::deserialize(entry.header.labels.get("event")?).ok()
    }
}

impl std::str::FromStr for Event {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        let names = <Self as strum::VariantNames>::VARIANTS;
        Self::deserialize(json!(identifier(name)))
            .map_err(|_| Invalid::new("", "is not an event", format!("use one of {}", names.join(", "))))
    }
}
