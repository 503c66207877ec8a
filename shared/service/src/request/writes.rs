//! Confirmed and approved writes. This is the only place where an `act` runs, and it runs at most once.
//!
//! The confirmation is committed first, with a `review` item for the owner. Only the request that
//! wins that commit makes the call, and a known outcome takes the item away again. So if the
//! function dies in between, the owner is told, and nothing is retried.

use std::collections::BTreeSet;

use postern_domain::access::{self as people, Mode, Scope};
use postern_domain::agent::Catalog;
use postern_domain::base::audit::Actor;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{ContactId, KeyId, SessionId};
use postern_domain::base::text::listed;
use postern_domain::request::{Effect, Event, Facts, Request, State, Write, WriteOutcome};
use postern_domain::rules::{Refused, Trace};
use postern_domain::session::{Cause, Session};
use postern_platform::Outage;
use postern_platform::store::layout;

use crate::access::gates::Caller;
use crate::app::retry::{Attempt, until_committed};
use crate::session::changes::{self, SessionEdit};
use crate::session::snapshot::Snapshot;
use crate::session::{self};
use crate::tools::approvals::Counted;
use crate::tools::{Admitted, Unserved, User};
use crate::{App, Error, access, agent};

const CHANGED: &str = "the tool or the contact's tier has changed since this was asked; the caller must ask again";

/// What lets a write run.
pub(crate) enum Permission<'a> {
    /// A person's confirmation, with who they are if they are signed in.
    Person(Actor, Option<&'a people::User>),
    Standing,
}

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

/// Whether a confirmation from this caller would count, so that its person is not asked in vain.
pub async fn may_confirm(app: &App, caller: &Caller, write: &Write) -> Result<bool, Error> {
    let Caller { agent, contact, .. } = caller;
    if caller.require(&[Scope::Confirm]).is_err() {
        return Ok(false);
    }
    let catalog = agent::catalog(app, agent).await?;
    let mut reserved =
        agent.config.rules.iter().filter(|rule| !rule.approvers.is_empty() && rule.is_for(agent.config.who(contact)));
    Ok(catalog.tool(&write.skill).is_some_and(|tool| !reserved.any(|rule| rule.covers(tool))))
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
        Box::pin(try_write(
            User { app, agent: &caller.agent, contact: &caller.contact },
            edit,
            Permission::Person(person.clone(), None),
        ))
        .await
    })
    .await
}

/// What the owner must know before confirming a write that these keys asked for.
pub(crate) async fn warning(app: &App, contact: &ContactId, keys: &BTreeSet<KeyId>) -> Result<Option<String>, Error> {
    let is_revoked = access::is_revoked(app, contact, &keys.iter().collect::<Vec<_>>()).await?;
    Ok(is_revoked.then(|| "The key that asked for this write has been revoked, or has expired.".to_owned()))
}

/// Checks the write again, commits its permission and, if that commit wins, calls the tool and commits the outcome.
pub(crate) async fn try_write(
    user @ User { app, agent, contact }: User<'_>,
    mut edit: SessionEdit,
    permission: Permission<'_>,
) -> Result<Attempt<Snapshot>, Error> {
    let facts = edit.session.facts(app.clock.now());
    let (event, actor) = match &permission {
        Permission::Person(actor, _) => (Event::Confirmed, actor.clone()),
        Permission::Standing => (Event::Approved, Actor::Postern),
    };
    let write = waiting_write(&edit.session, event.clone(), &facts)?;
    let catalog = agent::catalog(app, agent).await?;
    check_is_offered(user, &catalog, &edit.session, &write)?;
    let (mut trace, refusal) = (Trace::default(), Refused.reply(&write.skill));
    let admitted = match user.admit(&catalog, &write.skill, write.arguments.clone(), &mut trace).await? {
        Ok(admitted) => admitted,
        Err(Unserved::Refused) => {
            return hold_back(user, SessionEdit::traced(edit, trace), Event::Refused(&refusal), &write).await;
        }
        Err(Unserved::Failed(why) | Unserved::Uncertain(why)) => {
            return Err(Error::UpstreamFailed(format!("{why} Confirm it again.")));
        }
    };
    if !write.is_still(admitted.tool, &admitted.arguments) {
        return Err(Error::conflict(CHANGED));
    }
    let (cause, counted) = match permission {
        Permission::Person(_, person) => {
            if let Some(approvers) = admitted.screening.approvers_other_than(person) {
                let named = if matches!(actor, Actor::Contact(_)) {
                    "the owner".to_owned()
                } else {
                    format!("{}, signed in,", listed(approvers))
                };
                return Err(Error::Forbidden(format!("only {named} can confirm this write")));
            }
            (Cause::Confirmation(write.confirmation), None)
        }
        Permission::Standing => match approve(user, &admitted, &edit.session, &write, &mut trace).await? {
            Ok((cause, counted)) => (cause, Some(counted)),
            Err(why) => return hold_back(user, edit, Event::NotApproved(&why), &write).await,
        },
    };
    let ready = match admitted.prepare(&mut trace).await? {
        Ok(ready) => ready,
        Err(Unserved::Refused) => {
            return hold_back(user, SessionEdit::traced(edit, trace), Event::Refused(&refusal), &write).await;
        }
        Err(Unserved::Failed(why) | Unserved::Uncertain(why)) if counted.is_some() => {
            return hold_back(user, edit, Event::NotApproved(&why), &write).await;
        }
        Err(Unserved::Failed(why) | Unserved::Uncertain(why)) => {
            return Err(Error::conflict(format!("{why} Nothing was sent; confirm again after that.")));
        }
    };
    edit.apply(event, &facts)?;
    let change = changes::record(app, edit, actor, cause);
    let mut commit = change.commit(contact, agent.notify());
    if let Some(counted) = &counted {
        counted.add_to(&mut commit);
    }
    if let Attempt::Overtaken = changes::finish(app, &change, commit).await? {
        return Ok(Attempt::Overtaken);
    }
    let outcome = match ready.call(&mut trace).await {
        Ok(content) => WriteOutcome::Done(content),
        Err(Unserved::Refused) => WriteOutcome::Refused(refusal),
        Err(Unserved::Failed(reply)) => WriteOutcome::Failed(reply),
        Err(Unserved::Uncertain(_)) => WriteOutcome::Unknown,
    };
    end(user, &change.edit.session.id, &write, &outcome, &trace).await.map(Attempt::Done)
}

/// The write that `event` would start, or why it would start none.
fn waiting_write(session: &Session, event: Event<'_>, facts: &Facts) -> Result<Write, Error> {
    match session.clone().apply(event, facts)?.pop() {
        Some(Effect::RunWrite(write)) => Ok(write),
        _ => Err(Outage::new("confirming a write", "no call followed").into()),
    }
}

/// Fails unless the contact may still use the tool, or the flow that wraps it.
fn check_is_offered(
    User { agent, contact, .. }: User<'_>,
    catalog: &Catalog,
    session: &Session,
    write: &Write,
) -> Result<(), Error> {
    let allows = agent.config.allows(agent.config.who(contact));
    let flow = session.request().and_then(|request| request.run.as_ref()).map(|run| &run.flow.id);
    let is_wrapped = agent.config.flows.iter().any(|own| Some(&own.id) == flow && own.wraps.contains(&write.skill));
    let is_offered = flow.is_none_or(|flow| allows(flow)) && (is_wrapped || allows(&write.skill));
    (agent.record.enabled && is_offered && catalog.tool(&write.skill).is_some())
        .then_some(())
        .ok_or_else(|| Error::conflict(CHANGED))
}

/// Counts the write under its standing approvals, or says why it needs a person after all.
async fn approve(
    user: User<'_>,
    admitted: &Admitted<'_>,
    session: &Session,
    write: &Write,
    trace: &mut Trace,
) -> Result<Result<(Cause, Counted), String>, Error> {
    let User { app, agent, contact } = user;
    let approvals = admitted.screening.approvals(trace);
    if approvals.is_empty() || agent.config.tiers.of(contact.tier).mode != Mode::Auto {
        return Ok(Err("No standing approval covers this write any longer.".to_owned()));
    }
    if let Some(warning) = warning(app, &contact.id, &session.keys).await? {
        return Ok(Err(warning));
    }
    let rules = approvals.iter().map(|approval| approval.rule).collect();
    let cause = Cause::StandingApproval { confirmation: write.confirmation, rules, revision: agent.record.revision };
    Ok(user.count(session, write, &approvals).await?.map(|counted| (cause, counted)))
}

/// Commits that the write does not run.
async fn hold_back(
    User { app, agent, contact }: User<'_>,
    mut edit: SessionEdit,
    event: Event<'_>,
    write: &Write,
) -> Result<Attempt<Snapshot>, Error> {
    edit.apply(event, &edit.session.facts(app.clock.now()))?;
    let change = changes::record(app, edit, Actor::Postern, Cause::Rechecked(write.confirmation));
    changes::finish(app, &change, change.commit(contact, agent.notify())).await
}

async fn end(
    User { app, agent, contact }: User<'_>,
    id: &SessionId,
    write: &Write,
    outcome: &WriteOutcome,
    trace: &Trace,
) -> Result<Snapshot, Error> {
    until_committed(move || async move {
        let stored = app.store.get(&layout::session(id)).await?.ok_or(Error::NoSession)?;
        let mut edit = SessionEdit::from(stored).traced(trace.clone());
        edit.apply(Event::WriteEnded(outcome.clone()), &edit.session.facts(app.clock.now()))?;
        let change = changes::record(app, edit, Actor::Postern, Cause::WriteOf(write.confirmation));
        changes::finish(app, &change, change.commit(contact, agent.notify())).await
    })
    .await
}
