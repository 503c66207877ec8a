//! The JSON Schemas of A2A 1.0's objects, since the official crate's types have none. Every end-to-end test checks
//! Postern's answers against these schemas.

use std::borrow::Cow;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value};

use crate::base::schemas::inline_schema;
use crate::object_schemas;

type Fields = Map<String, Value>;

pub struct TaskState;

impl JsonSchema for TaskState {
    fn schema_name() -> Cow<'static, str> {
        "TaskState".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": super::protojson::STATES})
    }
}

pub struct Role;

inline_schema!(Role => |_| json_schema!({"type": "string", "enum": super::protojson::ROLES}));

object_schemas! {
    /// One piece of a message or an artifact. A part has exactly one of `text`, `raw`, `url` and `data`.
    Part { ; "text": String, "raw": String, "url": String, "data": Value, "filename": String, "mediaType": String, "metadata": Fields }
    Message {
        "messageId": String, "role": Role, "parts": Vec<Part>;
        "contextId": String, "taskId": String, "metadata": Fields, "extensions": Vec<String>, "referenceTaskIds": Vec<String>
    }
    Artifact {
        "artifactId": String, "parts": Vec<Part>;
        "name": String, "description": String, "metadata": Fields, "extensions": Vec<String>
    }
    TaskStatus { "state": TaskState; "message": Message, "timestamp": Timestamp }
    Task {
        "id": String, "contextId": String, "status": TaskStatus;
        "artifacts": Vec<Artifact>, "history": Vec<Message>, "metadata": Fields
    }
    AuthenticationInfo { "scheme": String; "credentials": String }
    TaskPushNotificationConfig { "url": String; "id": String, "taskId": String, "token": String, "authentication": AuthenticationInfo }
    SendMessageConfiguration {
        ; "acceptedOutputModes": Vec<String>, "historyLength": u32, "returnImmediately": bool,
        "taskPushNotificationConfig": TaskPushNotificationConfig
    }
    SendMessageRequest { "message": Message; "configuration": SendMessageConfiguration, "metadata": Fields }
    /// The answer to a message: a task, or a message if the agent's backend answered with one.
    SendMessageResponse { ; "task": Task, "message": Message }
    TaskQuery { ; "historyLength": u32 }
    ListTasksQuery {
        ; "contextId": String, "status": TaskState, "pageSize": u8, "pageToken": String, "historyLength": u32,
        "statusTimestampAfter": Timestamp, "includeArtifacts": bool
    }
    ListTasksResponse { "tasks": Vec<Task>, "nextPageToken": String, "pageSize": u8, "totalSize": u16; }
    ListConfigsQuery { ; "pageSize": u8, "pageToken": String }
    ListConfigsResponse { "configs": Vec<TaskPushNotificationConfig>, "nextPageToken": String; }
    AgentInterface { "url": String, "protocolBinding": String, "protocolVersion": String; }
    AgentExtension { "uri": String; "description": String, "params": Fields }
    AgentCapabilities { "streaming": bool, "pushNotifications": bool, "extendedAgentCard": bool; "extensions": Vec<AgentExtension> }
    AgentSkill { "id": String, "name": String, "description": String, "tags": Vec<String>; "examples": Vec<String> }
    AgentCardSignature { "protected": String, "signature": String; }
    /// An agent's description of itself. Unless `strict_card` is set, the card also has A2A 0.3's fields.
    AgentCard {
        "name": String, "description": String, "version": String, "supportedInterfaces": Vec<AgentInterface>,
        "capabilities": AgentCapabilities, "defaultInputModes": Vec<String>, "defaultOutputModes": Vec<String>,
        "skills": Vec<AgentSkill>, "securitySchemes": Fields, "securityRequirements": Vec<Fields>;
        "signatures": Vec<AgentCardSignature>, "url": String
    }
    /// The details of an A2A error, in the form of a `google.rpc.Status`.
    A2aStatus { "code": u16, "status": String, "message": String, "details": Vec<Fields>; }
    A2aError { "error": A2aStatus; }
}
