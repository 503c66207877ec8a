//! What A2A does with a session beside sending to it: read it as a task, list it, follow it and cancel it.

mod controls;
mod follow;
mod hooks;
mod list;

use a2a::Task;
use postern_domain::a2a::artifacts::as_text;
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::SessionId;
use postern_domain::base::text::excerpt;
use postern_domain::request::{Relay, RequestReply};
use postern_domain::session::{Cause, Recorded, Session, task};

use crate::gates::Caller;
use crate::retry::{Attempt, until_committed};
use crate::sessions::Snapshot;
use crate::{Error, Service};

pub use controls::Controls;
pub use follow::Follower;
pub use list::TaskPage;

/// A buffered function's response may have 6 MB, and MCP's holds the result twice.
const MAX_TEXT_CHARS: usize = 200_000;

/// How much of a task is wanted.
#[derive(Debug, Clone, Copy)]
pub struct View {
    /// The most messages. None for all.
    pub history: Option<usize>,
    pub artifacts: bool,
}

impl View {
    pub const WHOLE: Self = Self { history: None, artifacts: true };
}

impl Service {
    pub async fn task(&self, moment: &Snapshot, view: View) -> Result<Task, Error> {
        let mut task =
            task::render(&moment.session, &moment.status, &self.steps_for(moment, view).await?, view.history);
        task.artifacts.take_if(|_| !view.artifacts);
        Ok(task)
    }

    /// Reads back from `moment` until it has enough: not every step holds a message.
    async fn steps_for(
        &self,
        Snapshot { session, step, earlier_steps, .. }: &Snapshot,
        view: View,
    ) -> Result<Vec<Recorded>, Error> {
        let has_pieces = session.request().and_then(|request| request.relay.as_ref()).is_some_and(Relay::has_artifacts);
        let wanted = view.history.filter(|_| !(view.artifacts && has_pieces)).unwrap_or(usize::MAX);
        let mut steps: Vec<_> = earlier_steps.iter().chain(step).cloned().collect();
        let mut last = steps.first().map_or(session.head.seq, |step| step.seq - 1);
        let mut span = wanted as u64;
        while last > 0 && steps.iter().flat_map(|step| task::messages(session, step)).count() < wanted {
            let first = last.saturating_sub(span) + 1;
            steps.splice(..0, self.steps(session, first..=last).await?);
            (last, span) = (first - 1, span.saturating_mul(4));
        }
        Ok(steps)
    }

    /// For the wires that have no artifacts. A backend's become the result, as text.
    pub async fn in_words(&self, moment: &Snapshot) -> Result<RequestReply, Error> {
        let mut reply = moment.status.as_task();
        if let Some(relayed) = reply.relayed.take() {
            let task = self.task(moment, View { history: Some(0), artifacts: !relayed.is_direct }).await?;
            let texts: Vec<_> = task.artifacts.iter().flatten().map(|artifact| as_text(&artifact.parts)).collect();
            reply.text = excerpt(&relayed.text(), MAX_TEXT_CHARS);
            reply.result = (!texts.is_empty()).then(|| excerpt(&texts.join("\n\n"), MAX_TEXT_CHARS).into());
        }
        Ok(reply)
    }

    /// A conflict says why the task cannot be canceled.
    pub async fn cancel(&self, caller: &Caller, id: &SessionId) -> Result<Snapshot, Error> {
        self.change_own(caller, id, |session| {
            let state = session.status().state();
            session.cancel().map(|()| Cause::Canceled(state)).map_err(Error::conflict)
        })
        .await
    }

    /// A caller's change that is no turn. One that changes nothing is not recorded.
    async fn change_own(
        &self,
        caller: &Caller,
        id: &SessionId,
        edit: impl Fn(&mut Session) -> Result<Cause, Error>,
    ) -> Result<Snapshot, Error> {
        let edit = &edit;
        until_committed(move || {
            Box::pin(async move {
                let Attempt::Done(mut editing) = self.own_session(caller, id).await? else {
                    return Ok(Attempt::Overtaken);
                };
                let cause = edit(&mut editing.session)?;
                if !editing.is_changed() {
                    return Ok(Attempt::Done(editing.session.into()));
                }
                let change = self.record(editing, Actor::Contact(caller.contact.id.clone()), cause);
                self.finish(&change, change.commit(&caller.contact, caller.agent.notify())).await
            })
        })
        .await
    }
}
