//! Confirmed writes. This is the only place where an `act` runs, and it runs at most once.
//!
//! The confirmation is committed first, with a `review` item for the owner. Only the request that
//! wins that commit makes the call, and a known outcome takes the item away again. So if the
//! function dies in between, the owner is told, and nothing is retried.

use std::collections::BTreeSet;

use postern_domain::access::{Contact, Mode, Scope};
use postern_domain::base::audit::Actor;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{ContactId, KeyId, SessionId};
use postern_domain::base::text::matches_any;
use postern_domain::request::{Effect, Event, Request, State, WriteOutcome};
use postern_domain::session::Cause;
use postern_platform::Outage;
use postern_platform::store::layout;

use crate::access::gates::Caller;
use crate::app::retry::{Attempt, until_committed};
use crate::session::changes::{self, SessionEdit};
use crate::session::snapshot::Snapshot;
use crate::session::{self};
use crate::upstream::tool_calls;
use crate::{Agent, App, Error, access, agent};

/// Runs a waiting write that a person at the caller's end has confirmed. The caller's key needs the `confirm` scope.
pub async fn relay_confirmation(
    app: &App,
    caller: &Caller,
    id: &SessionId,
    confirmation: Digest,
) -> Result<Snapshot, Error> {
    caller.require(&[Scope::Confirm])?;
    confirm(app, caller, id, confirmation, &Actor::Contact(caller.contact.id.clone())).await
}

pub(crate) async fn confirm(
    app: &App,
    caller: &Caller,
    id: &SessionId,
    confirmation: Digest,
    person: &Actor,
) -> Result<Snapshot, Error> {
    if matches!(person, Actor::Contact(_)) && caller.agent.config.tiers.of(caller.contact.tier).mode != Mode::Auto {
        return Err(Error::conflict(
            "this task is not waiting for a confirmation from you; only the owner can give one",
        ));
    }
    until_committed(move || async move {
        let Attempt::Done(edit) = session::edit_own(app, caller, id).await? else {
            return Ok(Attempt::Overtaken);
        };
        match edit.session.request() {
            Some(Request { state: State::Unconfirmed(write), .. }) if write.confirmation == confirmation => {}
            Some(request) if request.confirmed == Some(confirmation) => {
                return session::latest(app, caller, id).await.map(Attempt::Done);
            }
            Some(Request { state: State::Unconfirmed(_), .. }) => {
                return Err(Error::conflict(
                    "this is not the task's `confirmation`; copy it from the reply that asked for it",
                ));
            }
            _ => return Err(Error::conflict("this task is not waiting for a confirmation")),
        }
        // An owner's link shows no warning, so it must not run what the inbox would warn of.
        if !matches!(person, Actor::Contact(_)) && warning(app, &caller.contact.id, &edit.session.keys).await?.is_some()
        {
            return Err(Error::conflict(
                "the key that asked for this write has been revoked; the owner can confirm it in the inbox",
            ));
        }
        try_write(app, &caller.agent, &caller.contact, edit, person.clone()).await
    })
    .await
}

/// What the owner must know before confirming a write that these keys asked for.
pub(crate) async fn warning(app: &App, contact: &ContactId, keys: &BTreeSet<KeyId>) -> Result<Option<String>, Error> {
    let is_revoked = access::is_revoked(app, contact, &keys.iter().collect::<Vec<_>>()).await?;
    Ok(is_revoked.then(|| "The key that asked for this write has been revoked.".to_owned()))
}

/// Commits the confirmation and, if that commit wins, calls the tool and commits the outcome.
pub(crate) async fn try_write(
    app: &App,
    agent: &Agent,
    contact: &Contact,
    mut edit: SessionEdit,
    person: Actor,
) -> Result<Attempt<Snapshot>, Error> {
    let facts = edit.session.facts(app.clock.now());
    let Some(Effect::RunWrite(write)) = edit.apply(Event::Confirmed, &facts)?.pop() else {
        return Err(Outage::new("confirming a write", "no call followed").into());
    };
    let catalog = agent::catalog(app, agent).await?;
    let rules = agent.config.tiers.of(contact.tier);
    let is_open = edit
        .session
        .request()
        .and_then(|request| request.run.as_ref())
        .is_none_or(|run| matches_any(&rules.tools, &run.flow.id));
    let tool = catalog
        .tools_for(&rules)
        .find(|tool| agent.record.enabled && is_open && tool.id == write.skill && write.is_still(tool));
    let tool = tool.ok_or_else(|| {
        Error::conflict("the tool or the contact's tier has changed since this was asked; the caller must ask again")
    })?;
    let call = tool_calls::prepare(app, agent, tool, &write.arguments).await?;
    if let Some(name) = call.missing_secret() {
        return Err(Error::conflict(format!(
            "the owner has yet to run `postern secret set {name}`; confirm again after that"
        )));
    }

    let change = changes::record(app, edit, person, Cause::Confirmation(write.confirmation));
    if let Attempt::Overtaken = changes::finish(app, &change, change.commit(contact, agent.notify())).await? {
        return Ok(Attempt::Overtaken);
    }

    let outcome = &match tool_calls::call(app, call).await {
        Ok(content) => WriteOutcome::Done(content),
        Err(failure) if failure.is_uncertain => WriteOutcome::Unknown,
        Err(failure) => WriteOutcome::Failed(failure.reply),
    };
    let id = &change.edit.session.id;
    let ended = until_committed(move || async move {
        let mut edit = SessionEdit::from(app.store.get(&layout::session(id)).await?.ok_or(Error::NoSession)?);
        edit.apply(Event::WriteEnded(outcome.clone()), &edit.session.facts(app.clock.now()))?;
        let change = changes::record(app, edit, Actor::Postern, Cause::WriteOf(write.confirmation));
        changes::finish(app, &change, change.commit(contact, agent.notify())).await
    });
    ended.await.map(Attempt::Done)
}
