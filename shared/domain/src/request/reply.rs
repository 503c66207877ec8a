//! Builds the reply that the caller gets for a request. Drafts are for the owner only, and never appear here.

use a2a::TaskState;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Relayed, Request, State, Write};
use crate::a2a::schemas;
use crate::router::Decision;

/// Who decided a reply: the agent by itself, or a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attribution {
    Autonomous,
    UserResponse,
    EscalatedUserResponse,
    Dismissed,
    /// A rule that the owner wrote let a write run.
    StandingApproval,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitingFor {
    Caller,
    Owner,
    Confirmation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestReply {
    #[schemars(with = "schemas::TaskState")]
    pub state: TaskState,
    pub text: String,
    pub attribution: Attribution,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<WaitingFor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Write>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// The backend's status, if the request was relayed to it. `text` is then empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relayed: Option<Relayed>,
}

impl Request {
    pub fn reply(&self) -> RequestReply {
        let reply = |state, text: &str, attribution| RequestReply {
            state,
            text: text.to_owned(),
            attribution,
            waiting_for: self.state.waits_for(),
            decision: self.decision.clone(),
            write: None,
            result: None,
            relayed: None,
        };
        let waiting = |text: &str| reply(TaskState::InputRequired, text, Attribution::Autonomous);
        let canceled = |why: &str| {
            let text = self.what_stands(&self.state).map_or_else(|| why.to_owned(), |stands| format!("{why} {stands}"));
            reply(TaskState::Canceled, &text, Attribution::Autonomous)
        };
        match &self.state {
            State::Held | State::WithOwner { .. } => {
                RequestReply { decision: None, ..waiting("The owner will answer. Read this task again later.") }
            }
            State::Submitted { .. } => reply(TaskState::Submitted, "", Attribution::Autonomous),
            State::Flowing { .. } => reply(
                TaskState::Working,
                &self.run.as_ref().map(crate::flow::Run::progress).unwrap_or_default(),
                Attribution::Autonomous,
            ),
            State::Relayed { status, by, .. } => {
                RequestReply { relayed: Some(status.clone()), ..reply(status.state.clone(), "", *by) }
            }
            State::Canceled => canceled("This task was canceled."),
            State::Asked { question, .. } => waiting(question),
            State::Unconfirmed(write) => {
                let text = format!(
                    "`{}` makes a change: confirmation required. A person must give it. No message can confirm or alter it.",
                    write.skill
                );
                RequestReply { write: Some(write.clone()), ..waiting(&text) }
            }
            State::Approved(_) => reply(
                TaskState::Working,
                "Checking whether a standing approval covers the write.",
                Attribution::Autonomous,
            ),
            State::Running { .. } if self.is_approved => reply(
                TaskState::Working,
                "A standing approval covers the write, and it is running.",
                Attribution::StandingApproval,
            ),
            State::Running { .. } => reply(
                TaskState::Working,
                "A person has confirmed the write, and it is running.",
                Attribution::UserResponse,
            ),
            State::Completed(content, by) => {
                RequestReply { result: content.result.clone(), ..reply(TaskState::Completed, &content.text, *by) }
            }
            State::Rejected(why, by) => reply(TaskState::Rejected, why, *by),
            State::Failed(why, by) => reply(TaskState::Failed, why, *by),
            State::Expired => canceled("This task waited too long, and has expired."),
        }
    }
}
