//! A request that the team's own agent, the backend, answers. This takes in what the backend says.

use std::collections::{BTreeMap, HashMap};

use a2a::{Message, Part, Role, StreamResponse, TaskState, TaskStatus};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Attribution, Content, Draft, Request, State};
use crate::digest::Digest;
use crate::protocol::artifacts::{Piece, as_text, joined};
use crate::protocol::is_settled;

/// The key in `metadata` under which Postern and the backend speak to each other. Callers never see or set it.
pub const METADATA_KEY: &str = "postern";

pub type Metadata = HashMap<String, Value>;

/// What the caller asked for beside its message, which the backend is told too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wishes {
    pub output_modes: Option<Vec<String>>,
    pub extensions: Vec<String>,
    pub metadata: Option<Metadata>,
}

/// Postern's side of the backend's task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Relay {
    /// The backend's own ids for it.
    pub task: Option<String>,
    pub context: Option<String>,
    /// Whether it has yet to end there.
    pub is_open: bool,
    /// The id of the last message that was sent.
    pub message_id: String,
    /// Of each artifact's parts so far, so that a snapshot of the task repeats nothing.
    fingerprints: BTreeMap<String, Option<Digest>>,
    /// From when the backend asks for a review: the artifacts that are kept from the caller.
    pub held: Option<Vec<Piece>>,
}

/// The backend's status, without its ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Relayed {
    pub state: TaskState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
    #[serde(default, skip_serializing_if = "HashMap::is_empty")]
    pub metadata: Metadata,
    /// It answered with a message, and made no task.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_direct: bool,
}

impl Relayed {
    pub fn submitted() -> Self {
        Self { state: TaskState::Submitted, ..Self::default() }
    }

    pub fn text(&self) -> String {
        self.message.as_ref().map(|message| as_text(&message.parts)).unwrap_or_default()
    }

    fn of(TaskStatus { state, message, .. }: TaskStatus, metadata: Option<Metadata>) -> Self {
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
    pub fn held_bytes(&self, state: &State) -> usize {
        self.held.as_ref().map_or(0, |held| json!([held, state]).to_string().len())
    }

    fn learn(&mut self, task: String, context: String) {
        (self.task, self.context) = (Some(task), Some(context).filter(|context| !context.is_empty()));
    }

    /// The event's artifacts and status, in this task's terms.
    fn read(&mut self, event: StreamResponse) -> (Vec<Piece>, Option<Relayed>) {
        match event {
            StreamResponse::Task(task) => {
                self.learn(task.id, task.context_id);
                let is_new = |piece: &Piece| {
                    self.fingerprints.get(&piece.artifact.artifact_id)
                        != Some(&fingerprint(None, &piece.artifact.parts))
                };
                let is_last = task.status.state.is_terminal();
                let pieces = task.artifacts.into_iter().flatten().map(|whole| Piece { is_last, ..Piece::whole(whole) });
                (pieces.filter(is_new).collect(), Some(Relayed::of(task.status, task.metadata)))
            }
            StreamResponse::StatusUpdate(update) => {
                self.learn(update.task_id, update.context_id);
                (Vec::new(), Some(Relayed::of(update.status, update.metadata)))
            }
            StreamResponse::ArtifactUpdate(update) => {
                self.learn(update.task_id, update.context_id);
                let append =
                    update.append == Some(true) && self.fingerprints.contains_key(&update.artifact.artifact_id);
                (vec![Piece { artifact: update.artifact, append, is_last: update.last_chunk == Some(true) }], None)
            }
            // On a task, a message is one more question. With none, it is the whole answer.
            StreamResponse::Message(message) => {
                let is_direct = self.task.is_none();
                let state = if is_direct { TaskState::Completed } else { TaskState::InputRequired };
                let pieces = is_direct.then(|| Piece::named("result", message.parts.clone())).into_iter().collect();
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

    pub fn mark_relayed(&mut self, message_id: &str) {
        if self.must_be_relayed() {
            self.unsent.clear();
            let relay = self.relay.get_or_insert_default();
            (relay.is_open, relay.message_id) = (true, message_id.to_owned());
        }
    }

    /// Sent, with no word yet of which task the backend made.
    pub fn is_unanswered(&self) -> bool {
        self.relay.as_ref().is_some_and(|relay| relay.is_open && relay.task.is_none())
    }

    pub fn needs_a_job(&self) -> bool {
        self.state.is_working() || self.is_unanswered()
    }

    /// Takes in one of the backend's events, and returns the artifacts that go to the caller.
    pub fn absorb(&mut self, event: StreamResponse, now: Timestamp) -> Vec<Piece> {
        let relay = self.relay.get_or_insert_default();
        if asks_for_review(&event) {
            relay.held.get_or_insert_default();
        }
        let (mut pieces, status) = relay.read(event);
        if let Some(status) = &status {
            relay.is_open = !status.state.is_terminal();
        }
        // Canceled or expired here. All that is still wanted is the id, to cancel it there.
        if !self.state.is_working() {
            return Vec::new();
        }
        pieces.retain(|piece| !piece.artifact.parts.is_empty() || piece.append);
        for piece in &mut pieces {
            let known = relay.fingerprints.entry(piece.artifact.artifact_id.clone()).or_default();
            *known = fingerprint(known.filter(|_| piece.append), &piece.artifact.parts);
            piece.artifact.metadata = for_the_caller(piece.artifact.metadata.take());
        }
        let is_held = relay.held.as_mut().map(|held| held.append(&mut pieces)).is_some();
        let status = match status {
            Some(status) if is_held && is_settled(&status.state) => {
                self.state = State::WithOwner { escalated: true, draft: Some(Draft::Relayed(status)) };
                return pieces;
            }
            Some(status) if !is_held => status,
            _ => match &self.state {
                State::Relayed { status, .. } if status.state == TaskState::Working => status.clone(),
                _ => Relayed { state: TaskState::Working, ..Relayed::default() },
            },
        };
        if !matches!(&self.state, State::Relayed { status: known, .. } if *known == status) {
            self.state = State::relayed(status, Attribution::Autonomous, now);
        }
        pieces
    }

    /// The backend's id for a task that has ended here and goes on there.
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
    Some(metadata).filter(|metadata| !metadata.is_empty())
}

fn asks_for_review(event: &StreamResponse) -> bool {
    let is_marked = |metadata: &Option<Metadata>| {
        metadata.as_ref().and_then(|metadata| metadata.get(METADATA_KEY)).is_some_and(|ours| ours["review"] == true)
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
