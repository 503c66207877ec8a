//! A session as its caller saw it at one time.

use postern_domain::session::{Recorded, Session, Status};

/// A session as it stood for its caller at one time.
#[derive(Debug)]
pub struct Snapshot {
    /// This may have moved on since.
    pub session: Session,
    pub status: Status,
    /// The step that led there, unless the moment is now.
    pub step: Option<Recorded>,
    /// All those before it, if they happen to have been read.
    pub(crate) earlier_steps: Vec<Recorded>,
}

impl From<Session> for Snapshot {
    fn from(session: Session) -> Self {
        Self { status: session.status(), session, step: None, earlier_steps: Vec::new() }
    }
}

impl Snapshot {
    /// The turn has been heard, but not yet answered.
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
