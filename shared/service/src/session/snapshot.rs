//! The view of a session from which a reply to its caller is rendered.

use postern_domain::session::{Recorded, Session, Status};

/// A session as it stood for its caller at one time.
#[derive(Debug)]
pub struct Snapshot {
    /// The session itself, which may be newer than `status`.
    pub session: Session,
    pub status: Status,
    /// The step that led to `status`, or `None` if the snapshot is simply the session's current state.
    pub step: Option<Recorded>,
    /// All the steps before `step` if they happen to have been read already, and otherwise empty.
    pub(crate) earlier_steps: Vec<Recorded>,
}

impl From<Session> for Snapshot {
    fn from(session: Session) -> Self {
        Self { status: session.status(), session, step: None, earlier_steps: Vec::new() }
    }
}

impl Snapshot {
    /// Rewinds the snapshot to the moment when the turn had been received but not yet answered.
    pub fn before_the_answer(mut self) -> Self {
        self.step.iter_mut().for_each(|turn| turn.step.reply = None);
        Self { status: self.status.submitted(), ..self }
    }

    pub(crate) fn after(recorded: Recorded, session: Session) -> Self {
        let recorded = recorded.with_receipt_from(&session);
        Self {
            status: recorded.status().unwrap_or_else(|| session.status()),
            session,
            step: Some(recorded),
            earlier_steps: Vec::new(),
        }
    }
}
