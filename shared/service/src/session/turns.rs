//! A caller's turn: it is committed once, and gets the same answer if it is sent again.

use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_platform::store::Stored;

use crate::access::gates::Caller;
use crate::app::retry::{Attempt, until_committed};
use crate::session::changes::SessionEdit;
use crate::session::incoming::Incoming;
use crate::session::limits;
use crate::session::snapshot::Snapshot;
use crate::{App, Error, session};

/// Runs `attempt` on the caller's session (`None` for a new one) until it commits.
/// A replayed request gets its first answer instead.
pub(crate) async fn take_turn<F>(
    app: &App,
    caller: &Caller,
    session: Option<&SessionId>,
    incoming: &Incoming,
    attempt: impl Fn(Option<SessionEdit>) -> F,
) -> Result<Snapshot, Error>
where
    F: Future<Output = Result<Attempt<Snapshot>, Error>>,
{
    let attempt = &attempt;
    let once = move || async move {
        // Read the session before the replay record. In the other order, a duplicate request that committed in between
        // would show as an ended session with no answer to replay.
        let mut earlier = match session {
            Some(id) => match session::edit_own(app, caller, id).await? {
                Attempt::Done(edit) => Some(edit),
                Attempt::Overtaken => return Ok(Attempt::Overtaken),
            },
            None => None,
        };
        if let Some(snapshot) = replayed(app, caller, incoming).await? {
            return Ok(Attempt::Done(snapshot));
        }
        match (&earlier, incoming.context_id()) {
            (Some(edit), Some(context)) if edit.session.context_id != context => {
                return Err(
                    Invalid::new("message.contextId", "is not this task's", "leave it out, or use the task's").into()
                );
            }
            (Some(edit), _) => limits::check_turns(caller, &edit.session)?,
            (None, _) => limits::check_stranger(app, &caller.contact).await?,
        }
        if let Some((edit, push_config)) = earlier.as_mut().zip(incoming.push_config.clone()) {
            edit.session.set_push_config(push_config)?;
        }
        Box::pin(attempt(earlier)).await
    };
    until_committed(|| async {
        let outcome = Box::pin(once()).await;
        caller.prefetched.clear();
        match outcome {
            // Prefetched items are read in no fixed order, so this conflict may come from a duplicate request that has
            // just committed. Look for its answer again.
            Err(Error::Conflict(why)) if session.is_some() => {
                replayed(app, caller, incoming).await?.map(Attempt::Done).ok_or(Error::Conflict(why))
            }
            outcome => outcome,
        }
    })
    .await
}

/// Returns the answer that this request got the first time, if it is a replay.
pub(crate) async fn replayed(app: &App, caller: &Caller, incoming: &Incoming) -> Result<Option<Snapshot>, Error> {
    let Some((place, body)) = incoming.replay_place(caller) else {
        return Ok(None);
    };
    let Some(Stored { value: replay, .. }) = app.store.get_from(&caller.prefetched.items, &place).await? else {
        return Ok(None);
    };
    let session = match session::get(app, caller, &replay.session).await {
        // The session has expired, but DynamoDB has yet to remove its replay record.
        Err(Error::NoSession) => return Ok(app.store.discard_expired(&place, app.clock.now()).await.map(|()| None)?),
        session => session?,
    };
    if replay.body != body {
        return Err(Error::reused("requestId"));
    }
    Ok(Some(Snapshot::after(session::step(app, &session, replay.seq).await?, session)))
}
