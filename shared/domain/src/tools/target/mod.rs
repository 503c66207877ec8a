//! A tool's target: what runs when the tool is called. Each kind of upstream has a file, and is registered here.

pub mod http;
mod upload;

use serde::{Deserialize, Serialize};

use self::http::Operation;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Operation", into = "Operation")]
pub enum Target {
    Http(Operation),
    /// A tool of an MCP server. Its arguments are built as the JSON body of this operation.
    Mcp(Operation),
    /// The agent's own flow that has the same id as the tool.
    Flow,
}

impl Target {
    pub fn operation(&self) -> Option<&Operation> {
        match self {
            Self::Http(operation) | Self::Mcp(operation) => Some(operation),
            Self::Flow => None,
        }
    }
}

/// A compiled catalog stores a flow as an operation with no URL, and an MCP server's tool as one with a name.
impl From<Operation> for Target {
    fn from(stored: Operation) -> Self {
        if stored.url.is_empty() {
            Self::Flow
        } else if stored.mcp_name.is_some() {
            Self::Mcp(stored)
        } else {
            Self::Http(stored)
        }
    }
}

impl From<Target> for Operation {
    fn from(target: Target) -> Self {
        match target {
            Target::Http(operation) | Target::Mcp(operation) => operation,
            Target::Flow => Self::default(),
        }
    }
}
