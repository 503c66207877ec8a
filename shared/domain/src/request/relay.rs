//! Tracks a request that is relayed to the backend, the team's own A2A agent, and reads the backend's events.

use std::collections::{BTreeMap, HashMap};

use a2a::{Artifact, Message, Part, Role, StreamResponse, TaskState, TaskStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Content, Draft, Request, State};
use crate::a2a::artifacts::{Piece, as_text, joined};
use crate::a2a::{frameworks, is_settled, schemas};
use crate::base::digest::Digest;
use crate::base::json;

/// The key in `metadata` under which Postern and the backend speak to each other. Callers never see or set it.
pub const METADATA_KEY: &str = "postern";

pub type Metadata = HashMap<String, Value>;

/// The options that the caller sent with its message, which are passed on to the backend.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RelayOptions {
    pub output_modes: Option<Vec<String>>,
    pub extensions: Vec<String>,
    pub metadata: Option<Metadata>,
}

/// What Postern knows about the task that the backend runs for this request.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Relay {
    /// The backend's own id for the task. `context` is likewise the backend's own context id.
    pub task: Option<String>,
    pub context: Option<String>,
    /// Whether the task may still be unfinished at the backend.
    pub is_open: bool,
    /// The id of the last message that was sent.
    pub message_id: String,
    /// A digest of the parts received so far, by artifact id, so that a snapshot of the task does not repeat them.
    pub fingerprints: BTreeMap<String, Option<Digest>>,
    /// The artifacts that are kept from the caller for the owner's review. `Some` once the backend asks for a review.
    pub held: Option<Vec<Piece>>,
    /// The status in which the backend last waited for the caller.
    pub asked: Option<BackendQuestion>,
    /// Whether an answer to `asked` has been sent, and the backend has shown no sign of receiving it.
    pub is_unacknowledged: bool,
}

/// Enough of a backend's status to recognise it when a later snapshot repeats it.
#[derive(Debug, Clone, PartialEq)]
pub struct BackendQuestion {
    pub state: TaskState,
    pub at: Value,
    pub message: Option<String>,
}

impl BackendQuestion {
    fn of(TaskStatus { state, message, timestamp }: &TaskStatus) -> Self {
        let message = message.as_ref().map(|message| message.message_id.clone());
        Self { state: state.clone(), at: json!(timestamp), message }
    }

    /// Whether `status` is still this question. A missing message counts as a match, because the A2A Python SDK moves a
    /// question into the history as soon as its answer arrives.
    fn is_still(&self, status: &TaskStatus) -> bool {
        let now = Self::of(status);
        (&now.state, &now.at) == (&self.state, &self.at) && (now.message.is_none() || now.message == self.message)
    }
}

/// The status that the agent's backend reported, without the backend's own task and context ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Relayed {
    #[schemars(with = "schemas::TaskState")]
    pub state: TaskState,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<schemas::Message>")]
    pub message: Option<Message>,
    #[serde(default, skip_serializing_if = "HashMap::is_empty")]
    pub metadata: Metadata,
    /// Whether the backend answered with a plain message and created no task.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_direct: bool,
}

impl Relayed {
    pub fn submitted() -> Self {
        Self { state: TaskState::Submitted, ..Self::default() }
    }

    pub fn working() -> Self {
        Self { state: TaskState::Working, ..Self::default() }
    }

    pub fn text(&self) -> String {
        self.message.as_ref().map(|message| as_text(&message.parts)).unwrap_or_default()
    }

    fn of(TaskStatus { state, message, .. }: TaskStatus, metadata: Option<Metadata>) -> Self {
        let message = message.map(frameworks::with_question_in_words);
        let message = message.filter(|message| !message.parts.is_empty()).map(|message| Message {
            role: Role::Agent,
            task_id: None,
            context_id: None,
            reference_task_ids: None,
            metadata: for_the_caller(message.metadata),
            ..message
        });
        let state = if is_settled(&state) { state } else { TaskState::Working };
        Self { state, message, metadata: for_the_caller(metadata).unwrap_or_default(), is_direct: false }
    }
}

impl Relay {
    /// What `approve` would send, for the owner to read.
    pub fn draft(&self, status: &Relayed) -> Content {
        let artifacts = joined(self.held.iter().flatten().cloned());
        let texts = artifacts.iter().filter(|_| !status.is_direct).map(|artifact| as_text(&artifact.parts));
        let texts: Vec<_> = std::iter::once(status.text()).chain(texts).filter(|text| !text.is_empty()).collect();
        let result = json!({"state": status.state, "message": status.message, "artifacts": artifacts});
        Content { text: texts.join("\n\n"), result: Some(result) }
    }

    pub fn has_artifacts(&self) -> bool {
        !self.fingerprints.is_empty()
    }

    /// The size of what is kept for the owner's review.
    pub(super) fn held_bytes(&self, state: &State) -> usize {
        let status = match state {
            State::Relayed { status, .. } | State::WithOwner { draft: Some(Draft::Relayed(status)), .. } => {
                Some(status)
            }
            _ => None,
        };
        self.held.as_ref().map_or(0, |held| json::write(&(held, status)).len())
    }

    /// Records one of the backend's events. Returns the new pieces of artifacts in it, and its status if it has one.
    pub(super) fn take_in(&mut self, mut event: StreamResponse, state: &State) -> (Vec<Piece>, Option<Relayed>) {
        if asks_for_review(&event) {
            self.held.get_or_insert_default();
        }
        frameworks::strip_inner_traffic(&mut event);
        let said = if let State::Relayed { status, .. } = state { status.message.as_ref() } else { None };
        let (mut pieces, status) = self.read(event, said);
        if let Some(status) = &status {
            self.is_open = !status.state.is_terminal();
        }
        pieces.retain(|piece| state.is_working() && (!piece.artifact.parts.is_empty() || piece.append));
        for piece in &mut pieces {
            let known = self.fingerprints.entry(piece.artifact.artifact_id.clone()).or_default();
            *known = fingerprint(known.filter(|_| piece.append), &piece.artifact.parts);
            piece.artifact.metadata = for_the_caller(piece.artifact.metadata.take());
        }
        (pieces, status)
    }

    fn learn(&mut self, task: String, context: String) {
        (self.task, self.context) = (Some(task), Some(context).filter(|context| !context.is_empty()));
    }

    fn note(&mut self, status: &TaskStatus) {
        (self.asked, self.is_unacknowledged) = (is_settled(&status.state).then(|| BackendQuestion::of(status)), false);
    }

    /// The parts of a snapshot's `artifact` that have not been received before, if there are any.
    fn news_in(&self, mut artifact: Artifact, is_last: bool) -> Option<Piece> {
        let known = self.fingerprints.get(&artifact.artifact_id).copied().flatten();
        let mut so_far = None;
        let last_known = artifact.parts.chunks(1).position(|part| {
            so_far = fingerprint(so_far, part);
            so_far == known
        });
        artifact.parts.drain(..last_known.map_or(0, |last| last + 1));
        (!artifact.parts.is_empty()).then_some(Piece { artifact, append: last_known.is_some(), is_last })
    }

    /// Extracts an event's new artifacts and its status. `said` is the status message that the caller was last given.
    fn read(&mut self, event: StreamResponse, said: Option<&Message>) -> (Vec<Piece>, Option<Relayed>) {
        match event {
            StreamResponse::Task(mut task) => {
                self.learn(task.id, task.context_id);
                let is_last = task.status.state.is_terminal();
                let artifacts = task.artifacts.into_iter().flatten();
                let pieces = artifacts.filter_map(|artifact| self.news_in(artifact, is_last)).collect();
                let is_unmoved = self.asked.as_ref().is_some_and(|asked| asked.is_still(&task.status));
                if is_unmoved && self.is_unacknowledged {
                    return (pieces, None);
                }
                self.note(&task.status);
                // If the status is unchanged, the backend answered in a separate message, so keep showing that one.
                task.status.message = said.filter(|_| is_unmoved).cloned().or(task.status.message);
                (pieces, Some(Relayed::of(task.status, task.metadata)))
            }
            StreamResponse::StatusUpdate(update) => {
                self.learn(update.task_id, update.context_id);
                self.note(&update.status);
                (Vec::new(), Some(Relayed::of(update.status, update.metadata)))
            }
            StreamResponse::ArtifactUpdate(update) => {
                self.learn(update.task_id, update.context_id);
                let append =
                    update.append == Some(true) && self.fingerprints.contains_key(&update.artifact.artifact_id);
                (vec![Piece { artifact: update.artifact, append, is_last: update.last_chunk == Some(true) }], None)
            }
            // If the backend made no task, a message is its whole answer. Otherwise the request stays working, because
            // only the task's own status can end it.
            StreamResponse::Message(message) => {
                let is_direct = self.task.is_none();
                self.is_unacknowledged = false;
                let (state, name) = if is_direct {
                    (TaskState::Completed, "result")
                } else {
                    (TaskState::Working, &*message.message_id)
                };
                let is_kept = is_direct || self.held.is_some();
                let pieces = is_kept.then(|| Piece::named(name, message.parts.clone())).into_iter().collect();
                let status = TaskStatus { state, message: Some(message), timestamp: None };
                (pieces, Some(Relayed { is_direct, ..Relayed::of(status, None) }))
            }
        }
    }
}

impl Request {
    pub fn must_be_relayed(&self) -> bool {
        matches!(self.state, State::Relayed { .. }) && self.state.is_working() && !self.unsent.is_empty()
    }

    /// Whether the backend is waiting for authorization. Such a task may resume with no message from its caller.
    pub fn awaits_authorization(&self) -> bool {
        matches!(&self.state, State::Relayed { status, .. } if status.state == TaskState::AuthRequired)
    }

    /// Whether a message was sent to the backend, which has not yet said which task it created.
    pub fn is_unanswered(&self) -> bool {
        self.relay.as_ref().is_some_and(|relay| relay.is_open && relay.task.is_none())
    }

    pub fn needs_a_job(&self) -> bool {
        self.state.is_working() || self.is_unanswered()
    }

    /// The backend's task id, if the request has ended in Postern but the task is still open at the backend.
    pub fn left_open(&self) -> Option<&str> {
        self.relay.as_ref().filter(|relay| relay.is_open && self.state.has_ended())?.task.as_deref()
    }
}

fn fingerprint(earlier: Option<Digest>, parts: &[Part]) -> Option<Digest> {
    parts.iter().fold(earlier, |earlier, part| Some(Digest::of_json(json!([earlier, part]))))
}

fn for_the_caller(metadata: Option<Metadata>) -> Option<Metadata> {
    let mut metadata = metadata?;
    metadata.remove(METADATA_KEY);
    // ADK reports each change to its agent's own state here.
    metadata.remove("adk_actions");
    Some(metadata).filter(|metadata| !metadata.is_empty())
}

fn asks_for_review(event: &StreamResponse) -> bool {
    let is_marked = |metadata: &Option<Metadata>| {
        // Any value but `null` or `false`, such as `"true"` or 1, asks for a review: holding is the safe choice.
        let ours = metadata.as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
        ours.is_some_and(|ours| !matches!(ours["review"], Value::Null | Value::Bool(false)))
    };
    let in_status = |status: &TaskStatus| status.message.iter().any(|message| is_marked(&message.metadata));
    match event {
        StreamResponse::Task(task) => {
            is_marked(&task.metadata)
                || in_status(&task.status)
                || task.artifacts.iter().flatten().any(|artifact| is_marked(&artifact.metadata))
        }
        StreamResponse::StatusUpdate(update) => is_marked(&update.metadata) || in_status(&update.status),
        StreamResponse::ArtifactUpdate(update) => is_marked(&update.metadata) || is_marked(&update.artifact.metadata),
        StreamResponse::Message(message) => is_marked(&message.metadata),
    }
}
