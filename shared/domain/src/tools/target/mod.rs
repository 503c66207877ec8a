//! A tool's target: what runs when the tool is called. Each kind of upstream has a file, and is registered here.

pub mod http;

use serde::{Deserialize, Serialize};

use self::http::Operation;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Operation", into = "Operation")]
pub enum Target {
    Http(Operation),
    /// The agent's own flow that has the same id as the tool.
    Flow,
}

impl Target {
    pub fn as_http(&self) -> Option<&Operation> {
        match self {
            Self::Http(operation) => Some(operation),
            Self::Flow => None,
        }
    }
}

/// A compiled catalog stores a flow as an operation with no URL.
impl From<Operation> for Target {
    fn from(stored: Operation) -> Self {
        if stored.url.is_empty() { Self::Flow } else { Self::Http(stored) }
    }
}

impl From<Target> for Operation {
    fn from(target: Target) -> Self {
        match target {
            Target::Http(operation) => operation,
            Target::Flow => Self::default(),
        }
    }
}
