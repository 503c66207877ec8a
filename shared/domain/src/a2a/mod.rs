//! The A2A protocol as data: its versions, its operations, and how its JSON is read and translated.

pub mod artifacts;
pub mod extensions;
pub mod frameworks;
pub mod protojson;
pub mod schemas;
pub mod v03;

use a2a::{Message, Part, Role};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Version {
    #[serde(rename = "1.0")]
    V1,
    #[serde(rename = "0.3")]
    V03,
}

impl Version {
    /// Parses a version such as `1.0` or `0.3.0`, ignoring any patch number.
    pub fn read(text: &str) -> Option<Self> {
        match text.trim().split('.').take(2).collect::<Vec<_>>()[..] {
            ["1"] | ["1", "0"] => Some(Self::V1),
            ["0", "3"] => Some(Self::V03),
            _ => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::V1 => "1.0",
            Self::V03 => "0.3",
        }
    }
}

/// An A2A operation. Each variant has the name of its JSON-RPC method in 1.0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
pub enum Operation {
    SendMessage,
    SendStreamingMessage,
    GetTask,
    ListTasks,
    CancelTask,
    SubscribeToTask,
    CreateTaskPushNotificationConfig,
    GetTaskPushNotificationConfig,
    ListTaskPushNotificationConfigs,
    DeleteTaskPushNotificationConfig,
    GetExtendedAgentCard,
}

impl Operation {
    /// Finds the operation for a JSON-RPC method. The name also tells the version, since 0.3 and 1.0 share none.
    pub fn named(method: &str) -> Option<(Self, Version)> {
        let all = Self::iter().flat_map(|operation| [(operation, Version::V1), (operation, Version::V03)]);
        all.into_iter().find(|(operation, version)| operation.method(*version) == Some(method))
    }

    pub fn streams(self) -> bool {
        matches!(self, Self::SendStreamingMessage | Self::SubscribeToTask)
    }

    pub fn method(self, version: Version) -> Option<&'static str> {
        Some(match (version, self) {
            (Version::V1, _) => self.into(),
            (_, Self::SendMessage) => "message/send",
            (_, Self::SendStreamingMessage) => "message/stream",
            (_, Self::GetTask) => "tasks/get",
            (_, Self::ListTasks) => return None,
            (_, Self::CancelTask) => "tasks/cancel",
            (_, Self::SubscribeToTask) => "tasks/resubscribe",
            (_, Self::CreateTaskPushNotificationConfig) => "tasks/pushNotificationConfig/set",
            (_, Self::GetTaskPushNotificationConfig) => "tasks/pushNotificationConfig/get",
            (_, Self::ListTaskPushNotificationConfigs) => "tasks/pushNotificationConfig/list",
            (_, Self::DeleteTaskPushNotificationConfig) => "tasks/pushNotificationConfig/delete",
            (_, Self::GetExtendedAgentCard) => "agent/getAuthenticatedExtendedCard",
        })
    }
}

/// Whether a task has ended or is waiting for someone, which is when a blocking or streaming send returns.
pub fn is_settled(state: &a2a::TaskState) -> bool {
    !matches!(state, a2a::TaskState::Unspecified | a2a::TaskState::Submitted | a2a::TaskState::Working)
}

/// A message with no context, task or metadata.
pub fn message(id: String, role: Role, parts: Vec<Part>) -> Message {
    Message {
        message_id: id,
        context_id: None,
        task_id: None,
        role,
        parts,
        metadata: None,
        extensions: None,
        reference_task_ids: None,
    }
}
