//! The id types. Each id is checked when it is parsed, so it is safe in a table key, a URL and a log line.
//!
//! An id begins with the id of its parent, as a contact's does with its agent's, so its item is found without an index.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::invalid::Invalid;
use crate::base::text::{excerpt, fold};

/// Fresh bytes from the system's secure source.
pub type Random = [u8; 24];

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $what:literal, $remedy:literal, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                let is_valid: fn(&str) -> bool = $is_valid;
                let id = text.trim().to_ascii_lowercase();
                if is_valid(&id) {
                    Ok(Self(id))
                } else {
                    Err(Invalid::new("", format!("`{}` is not {}", excerpt(text, 80), $what), $remedy))
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = Invalid;

            fn try_from(text: String) -> Result<Self, Invalid> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

id!(
    /// An agent's id: the name of its config file, as in `ada`.
    AgentId, "an agent id", "use 1 to 64 letters, digits, `-` and `_`, starting with a letter or digit", is_agent
);
id!(
    /// A contact's id: its agent's id and a short hash, as in `ada.3f2a9c1b7d10`.
    ContactId, "a contact id", "copy one from `postern contact list`", is_contact
);
id!(
    /// A contact key's id: the contact's id and the start of the key's hash. The ids of grants and invitations have the same form.
    KeyId, "a key id", "copy one from `postern key list`, `grant list` or `invitation list`",
    |id| id.rsplit_once('.').is_some_and(|(contact, hash)| is_contact(contact) && is_short_hash(hash))
);
id!(
    /// An admin key's id: the start of the key's hash.
    AdminKeyId, "an admin key id", "copy one from `postern admin-key list`", is_short_hash
);
id!(
    /// A session's id: a random UUID. Over A2A it is the task's id.
    SessionId, "a session id", "use the `sessionId` of an earlier reply", is_session
);
id!(
    /// An inbox item's id: the session's id and the number of the ledger entry that raised the item. The number keeps a
    /// late answer from being applied to a later question.
    InboxId, "an inbox id", "copy one from `postern inbox list`",
    |id| id.split_once('.').is_some_and(|(session, seq)| is_session(session) && seq.parse::<u32>().is_ok())
);

id!(
    /// A secret's name, as in `orders-token`.
    SecretName, "a secret's name", "use 1 to 64 letters, digits, `-` and `_`, starting with a letter or digit", is_agent
);

id!(
    /// A dead letter's id: its agent's id and a short hash, as in `ada.3f2a9c1b7d10`.
    LetterId, "a dead letter's id", "copy one from `postern dead-letter list`", is_contact
);

id!(
    /// A hosted link's id: its session's id and the hash of its token.
    LinkId,
    "a link's id",
    "copy the `id` that came with the link",
    |id| id.split_once('.').is_some_and(|(session, hash)| is_session(session) && Digest::try_from(hash.to_owned()).is_ok())
);

fn is_agent(id: &str) -> bool {
    id.len() <= 64
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn is_short_hash(id: &str) -> bool {
    id.len() == 12 && id.chars().all(|c| c.is_ascii_hexdigit())
}

fn is_contact(id: &str) -> bool {
    id.split_once('.').is_some_and(|(agent, hash)| is_agent(agent) && is_short_hash(hash))
}

fn is_session(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok()
}

fn parent(id: &str) -> String {
    id.rsplit_once('.').map_or(id, |(parent, _)| parent).to_owned()
}

impl ContactId {
    /// The id that 0.1.0 gave a contact of this name. Anyone could guess it, so it is only looked for, and never given.
    pub fn derived_from_name(agent: &AgentId, name: &str) -> Self {
        Self(format!("{agent}.{}", Digest::of(fold(name)).short()))
    }

    /// Makes a random id, which tells nothing of whose it is.
    pub fn fresh(agent: &AgentId, random: Random) -> Self {
        Self(format!("{agent}.{}", Digest::of(random).short()))
    }

    pub fn agent(&self) -> AgentId {
        AgentId(parent(&self.0))
    }
}

impl LetterId {
    pub fn new(agent: &AgentId, random: Random) -> Self {
        Self(format!("{agent}.{}", Digest::of(random).short()))
    }

    pub fn agent(&self) -> AgentId {
        AgentId(parent(&self.0))
    }
}

/// A random UUID, for what needs only to be unique.
pub fn uuid(random: Random) -> String {
    uuid::Builder::from_random_bytes(std::array::from_fn(|index| random[index])).into_uuid().to_string()
}

/// The `contextId` to send to the backend. It is derived from the contact too, so that two contacts who choose the same
/// id do not share a conversation.
pub fn backend_context(contact: &ContactId, context: &str) -> String {
    let digest = Digest::of(format!("{contact} {context}"));
    uuid(std::array::from_fn(|index| digest.0[index]))
}

impl KeyId {
    pub fn new(contact: &ContactId, hash: &Digest) -> Self {
        Self(format!("{contact}.{}", hash.short()))
    }

    pub fn contact(&self) -> ContactId {
        ContactId(parent(&self.0))
    }
}

impl AdminKeyId {
    pub fn new(hash: &Digest) -> Self {
        Self(hash.short())
    }
}

impl SessionId {
    pub fn new(random: Random) -> Self {
        Self(uuid(random))
    }

    /// The id of the session that a message opens, given its digest. Two contacts who send the same one get two ids.
    pub fn opened_by(contact: &ContactId, message: Digest) -> Self {
        let digest = Digest::of(format!("session {contact} {message}"));
        Self(uuid(std::array::from_fn(|index| digest.0[index])))
    }
}

impl InboxId {
    pub fn new(session: &SessionId, seq: u64) -> Self {
        Self(format!("{session}.{seq}"))
    }

    pub fn session(&self) -> SessionId {
        SessionId(parent(&self.0))
    }
}

impl LinkId {
    pub fn new(session: &SessionId, token: Digest) -> Self {
        Self(format!("{session}.{token}"))
    }

    pub fn session(&self) -> SessionId {
        SessionId(parent(&self.0))
    }

    /// The hash of the link's token.
    pub fn token(&self) -> Option<Digest> {
        self.0.rsplit('.').next()?.to_owned().try_into().ok()
    }
}
