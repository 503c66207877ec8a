//! Confirmed writes. This is the only place where an `act` runs, and it runs at most once.
//!
//! The confirmation is committed first, with a `review` item for the owner. Only the request that
//! wins that commit makes the call, and a known outcome takes the item away again. So if the
//! function dies in between, the owner is told, and nothing is retried.

use postern_domain::access::{Contact, Mode, Scope};
use postern_domain::base::audit::Actor;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::base::text::matches_any;
use postern_domain::inbox::{Advice, ItemKind, Recommendation};
use postern_domain::request::{Attribution, Request, State};
use postern_domain::session::Cause;
use postern_platform::store::layout;

use crate::changes::SessionEdit;
use crate::gates::Caller;
use crate::retry::{Attempt, until_committed};
use crate::sessions::Snapshot;
use crate::{Agent, Error, Service};

impl Service {
    /// A person at the caller's end has confirmed, and a key with the `confirm` scope relays it.
    pub async fn relay_confirmation(
        &self,
        caller: &Caller,
        id: &SessionId,
        confirmation: Digest,
    ) -> Result<Snapshot, Error> {
        caller.require(&[Scope::Confirm])?;
        self.confirm(caller, id, confirmation, &Actor::Contact(caller.contact.id.clone())).await
    }

    pub(crate) async fn confirm(
        &self,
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
            let Attempt::Done(editing) = self.own_session(caller, id).await? else {
                return Ok(Attempt::Overtaken);
            };
            match editing.session.request() {
                Some(Request { state: State::Unconfirmed(write), .. }) if write.confirmation == confirmation => {}
                Some(request) if request.confirmed == Some(confirmation) => {
                    return self.latest(caller, id).await.map(Attempt::Done);
                }
                Some(Request { state: State::Unconfirmed(_), .. }) => {
                    return Err(Error::conflict(
                        "this is not the task's `confirmation`; copy it from the reply that asked for it",
                    ));
                }
                _ => return Err(Error::conflict("this task is not waiting for a confirmation")),
            }
            self.try_write(&caller.agent, &caller.contact, editing, person.clone()).await
        })
        .await
    }

    pub(crate) async fn try_write(
        &self,
        agent: &Agent,
        contact: &Contact,
        mut editing: SessionEdit,
        person: Actor,
    ) -> Result<Attempt<Snapshot>, Error> {
        let now = self.clock.now();
        let nothing_to_confirm = || Error::conflict("this item holds no write to confirm");
        let request = editing.session.request_mut().ok_or_else(nothing_to_confirm)?;
        let write = request.state.write().ok_or_else(nothing_to_confirm)?.clone();
        if write.expires_at <= now {
            return Err(Error::conflict("this write has expired; the caller must ask again"));
        }
        let library = self.library(agent).await?;
        let rules = agent.config.tiers.of(contact.tier);
        let is_open = request.run.iter().all(|run| matches_any(&rules.tools, &run.flow.id));
        let tool = library
            .tools_for(&rules)
            .find(|tool| agent.record.enabled && is_open && tool.id == write.skill && write.is_still(tool));
        let tool = tool.ok_or_else(|| {
            Error::conflict(
                "the tool or the contact's tier has changed since this was asked; the caller must ask again",
            )
        })?;
        let call = self.prepare_call(agent, tool, &write.arguments).await?;
        if let Some(name) = call.missing_secret() {
            return Err(Error::conflict(format!(
                "the owner has yet to run `postern secret set {name}`; confirm again after that"
            )));
        }

        (request.state, request.confirmed) = (State::running(now), Some(write.confirmation));
        let hidden_until = request.state.deadline();
        let why = format!(
            "`{}` was confirmed and sent, but its outcome is not known. Check the API; it is not retried.",
            write.skill
        );
        editing.session.ask_owner(ItemKind::Review, Recommendation::new(Advice::Review, why), now).deferred_until =
            hidden_until;
        let change = self.record(editing, person, Cause::Confirmation(write.confirmation));
        if let Attempt::Overtaken = self.finish(&change, change.commit(contact, agent.notify())).await? {
            return Ok(Attempt::Overtaken);
        }

        let (state, is_uncertain) = match self.call(call).await {
            Ok(content) => (State::Completed(content, Attribution::UserResponse), false),
            Err(failure) if failure.is_uncertain => (State::outcome_unknown(), true),
            Err(failure) => (State::Failed(failure.told, Attribution::UserResponse), false),
        };
        let (id, state) = (&change.editing.session.id, &state);
        let ended = until_committed(move || async move {
            let mut editing = SessionEdit::from(self.store.get(&layout::session(id)).await?.ok_or(Error::NoSession)?);
            if let Some(request) = editing.session.request_mut() {
                match state {
                    State::Completed(content, _) if request.run.is_some() => {
                        request.finish_step(Some(content.result.clone().unwrap_or_default()), self.clock.now());
                    }
                    _ => request.state = state.clone(),
                }
            }
            editing.session.question.take_if(|_| !is_uncertain);
            editing.session.question.iter_mut().for_each(|review| review.deferred_until = None);
            let change = self.record(editing, Actor::Postern, Cause::WriteOf(write.confirmation));
            self.finish(&change, change.commit(contact, agent.notify())).await
        });
        ended.await.map(Attempt::Done)
    }
}
