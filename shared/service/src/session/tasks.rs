//! Treats a session as an A2A task: renders it, with its history and artifacts,
//! and lets its caller change or cancel it.

use a2a::Task;
use postern_domain::a2a::artifacts::as_text;
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::SessionId;
use postern_domain::base::text::excerpt;
use postern_domain::request::{Relay, RequestReply};
use postern_domain::session::{Cause, Recorded, Session, task};

use crate::access::gates::Caller;
use crate::app::retry::{Attempt, until_committed};
use crate::session::snapshot::Snapshot;
use crate::session::{self, changes};
use crate::{App, Error};

/// The cap on a relayed reply's text. A buffered Lambda response may have 6 MB, and MCP's holds the result twice.
const MAX_TEXT_CHARS: usize = 200_000;

/// How much of a task is wanted.
#[derive(Debug, Clone, Copy)]
pub struct View {
    /// The most messages of history to include, or `None` for all of them.
    pub history: Option<usize>,
    pub artifacts: bool,
}

impl View {
    pub const WHOLE: Self = Self { history: None, artifacts: true };
}

pub async fn render(app: &App, snapshot: &Snapshot, view: View) -> Result<Task, Error> {
    let mut task =
        task::render(&snapshot.session, &snapshot.status, &steps_for(app, snapshot, view).await?, view.history);
    task.artifacts.take_if(|_| !view.artifacts);
    Ok(task)
}

/// Reads steps backward from the snapshot until it has enough for `view`, since not every step holds a message.
async fn steps_for(
    app: &App,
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
        steps.splice(..0, session::steps(app, session, first..=last).await?);
        (last, span) = (first - 1, span.saturating_mul(4));
    }
    Ok(steps)
}

/// Renders a reply for the protocols that have no artifacts. A backend's artifacts become the result, as text.
pub async fn in_words(app: &App, snapshot: &Snapshot) -> Result<RequestReply, Error> {
    let mut reply = snapshot.status.as_task();
    if let Some(relayed) = reply.relayed.take() {
        let task = render(app, snapshot, View { history: Some(0), artifacts: !relayed.is_direct }).await?;
        let texts: Vec<_> = task.artifacts.iter().flatten().map(|artifact| as_text(&artifact.parts)).collect();
        reply.text = excerpt(&relayed.text(), MAX_TEXT_CHARS);
        reply.result = (!texts.is_empty()).then(|| excerpt(&texts.join("\n\n"), MAX_TEXT_CHARS).into());
    }
    Ok(reply)
}

/// Cancels the caller's task, or returns a conflict that says why it cannot be canceled.
pub async fn cancel(app: &App, caller: &Caller, id: &SessionId) -> Result<Snapshot, Error> {
    change_own(app, caller, id, |session| cancel_now(app, session)).await
}

pub(crate) fn cancel_now(app: &App, session: &mut Session) -> Result<Cause, Error> {
    let state = session.status().state();
    Ok(session.cancel(app.clock.now()).map(|()| Cause::Canceled(state))?)
}

/// Commits a caller's change that is not a turn, such as a cancellation. If nothing changes, nothing is recorded.
pub(crate) async fn change_own(
    app: &App,
    caller: &Caller,
    id: &SessionId,
    change: impl Fn(&mut Session) -> Result<Cause, Error>,
) -> Result<Snapshot, Error> {
    let change = &change;
    until_committed(move || {
        Box::pin(async move {
            let Attempt::Done(mut edit) = session::edit_own(app, caller, id).await? else {
                return Ok(Attempt::Overtaken);
            };
            let cause = change(&mut edit.session)?;
            if !edit.is_changed() {
                return Ok(Attempt::Done(edit.session.into()));
            }
            let change = changes::record(app, edit, Actor::Contact(caller.contact.id.clone()), cause);
            changes::finish(app, &change, change.commit(&caller.contact, caller.agent.notify())).await
        })
    })
    .await
}
