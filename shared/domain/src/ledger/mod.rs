//! The ledger: one hash chain for each session, and for each other thing that changes.

pub mod checkpoint;
pub mod proof;
pub mod tree;
pub mod verify;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::digest::Digest;
use crate::ids::{AdminKeyId, AgentId, ContactId, LetterId, Random, SecretName, SessionId};

pub const FORMAT: u32 = 1;

/// What a chain is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Chain(String);

impl Chain {
    pub fn session(id: &SessionId) -> Self {
        Self(id.to_string())
    }

    pub fn agent(id: &AgentId) -> Self {
        Self(format!("agent:{id}"))
    }

    pub fn contact(id: &ContactId) -> Self {
        Self(format!("contact:{id}"))
    }

    pub fn admin_key(id: &AdminKeyId) -> Self {
        Self(format!("admin-key:{id}"))
    }

    pub fn secret(name: &SecretName) -> Self {
        Self(format!("secret:{name}"))
    }

    pub fn letter(id: &LetterId) -> Self {
        Self(format!("dead-letter:{id}"))
    }

    pub fn link(token: Digest) -> Self {
        Self(format!("link:{token}"))
    }

    pub fn feed(agent: &AgentId) -> Self {
        Self(format!("feed:{agent}"))
    }

    pub fn peers() -> Self {
        Self("peers".to_owned())
    }

    pub fn invitation(id: &str) -> Self {
        Self(format!("invitation:{id}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Who caused an entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", content = "id", rename_all = "snake_case")]
pub enum Actor {
    Contact(ContactId),
    Admin(AdminKeyId),
    /// A signed-in person, by their subject.
    User(String),
    /// Someone with direct access to the tables.
    Bootstrap,
    Postern,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
    DebateOpened,
    DebateTurn,
    DecisionRecorded,
    PeersApplied,
    UserInvited,
    SecretSet,
    ConfigApplied,
    AgentRemoved,
    KeyCreated,
    KeyRevoked,
    TierChanged,
    DatesBlocked,
    DatesReleased,
}

/// The end of a chain. It is kept in the item that the chain is about, and the two move together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub seq: u64,
    pub hash: Option<Digest>,
}

/// What happened, before it has a place in its chain.
#[derive(Debug, Clone)]
pub struct Draft {
    pub chain: Chain,
    pub agent: Option<AgentId>,
    pub actor: Actor,
    pub event: Event,
    pub payload: Value,
}

/// The fields that an entry's hash covers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format: u32,
    pub chain: Chain,
    pub seq: u64,
    pub at: Timestamp,
    pub agent: Option<AgentId>,
    pub actor: Actor,
    pub event: Event,
    pub prev: Option<Digest>,
    pub payload_digest: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub header: Header,
    pub hash: Digest,
    pub salt: String,
    pub payload: Value,
}

impl Head {
    /// Makes the next entry, and moves to it.
    pub fn append(&mut self, draft: Draft, at: Timestamp, salt: Random) -> Entry {
        let Draft { chain, agent, actor, event, payload } = draft;
        let salt = hex::encode(salt);
        let header = Header {
            format: FORMAT,
            chain,
            seq: self.seq + 1,
            at,
            agent,
            actor,
            event,
            prev: self.hash,
            payload_digest: payload_digest(&salt, &payload),
        };
        let hash = Digest::of_json(json!(header));
        *self = Self { seq: header.seq, hash: Some(hash) };
        Entry { header, hash, salt, payload }
    }
    /// Whether `entries` are a whole chain that ends here. The error is the number of the first that is wrong.
    pub fn check(self, entries: &[Entry]) -> Result<(), u64> {
        let mut reached = Self::default();
        for Entry { header, hash, salt, payload } in entries {
            let is_intact =
                header.payload_digest == payload_digest(salt, payload) && *hash == Digest::of_json(json!(header));
            if !is_intact || (header.seq, header.prev) != (reached.seq + 1, reached.hash) {
                return Err(reached.seq + 1);
            }
            reached = Self { seq: header.seq, hash: Some(*hash) };
        }
        (reached == self).then_some(()).ok_or(self.seq.min(reached.seq + 1))
    }
}

/// The salt keeps a withheld payload from being guessed from its digest.
fn payload_digest(salt: &str, payload: &Value) -> Digest {
    Digest::of_json(json!({"payload": payload, "salt": salt}))
}
