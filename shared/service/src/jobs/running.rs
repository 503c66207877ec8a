//! A session in the hands of a job. Each commit also renews the job's lease, so only its holder can commit.

use postern_domain::access::{Contact, Tier};
use postern_domain::base::audit::Actor;
use postern_domain::base::dates::after;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::{Job, LEASE};
use postern_domain::request::{Attribution, Request, State};
use postern_domain::session::{Cause, Session};
use postern_platform::store::{Stored, Version, layout};

use super::{Lease, Stop};
use crate::changes::SessionEdit;
use crate::retry::{ATTEMPTS, Attempt, back_off};
use crate::{Agent, Error, Service};

pub(super) const SHUT_OUT: &str = "This agent no longer takes this request. Nothing was done.";

pub(super) struct Running<'a> {
    pub service: &'a Service,
    pub lease: &'a mut Lease,
    /// None if it has been removed.
    pub agent: Option<Agent>,
    pub contact: Contact,
    stored: Stored<Session>,
}

impl Service {
    pub(super) async fn running<'a>(
        &'a self,
        lease: &'a mut Lease,
        id: &SessionId,
    ) -> Result<Option<Running<'a>>, Error> {
        let Some(stored) = self.store.get(&layout::session(id)).await? else { return Ok(None) };
        let (contact, agent) = (&stored.value.contact, stored.value.contact.agent());
        let (Stored { value: contact, .. }, agent) =
            futures::try_join!(self.contact(contact), self.agent_if_any(&agent))?;
        Ok(Some(Running { service: self, lease, agent, contact, stored }))
    }
}

impl Running<'_> {
    pub fn session(&self) -> &Session {
        &self.stored.value
    }

    pub fn is_in(&self, state: impl Fn(&Request) -> bool) -> bool {
        self.session().request().is_some_and(state)
    }

    /// The agent, unless it or the contact has been shut out since the message came.
    pub fn open_agent(&self) -> Option<Agent> {
        self.agent.clone().filter(|agent| agent.record.enabled && self.contact.tier != Tier::Blocked)
    }

    pub async fn fail(&mut self, why: &str) -> Result<(), Stop> {
        self.commit(|editing| Self::failing(&mut editing.session, why)).await
    }

    pub fn failing(session: &mut Session, why: &str) -> Cause {
        let Some(request) = session.request_mut() else { return Cause::Backend(None) };
        if request.state.is_working() {
            request.state = State::Failed(why.to_owned(), Attribution::Autonomous);
        }
        let relay = request.relay.as_mut();
        Cause::Backend(relay.and_then(|relay| {
            relay.is_open &= relay.task.is_some();
            relay.task.clone()
        }))
    }

    /// Commits what `edit` makes of the session. Stops with [`Stop::Finished`] if that leaves no more to do.
    pub async fn commit(&mut self, mut edit: impl FnMut(&mut SessionEdit) -> Cause) -> Result<(), Stop> {
        let service = self.service;
        for round in 1..=ATTEMPTS {
            let mut editing = SessionEdit::from(self.stored.clone());
            let cause = edit(&mut editing);
            if !editing.is_changed() {
                return Ok(());
            }
            let change = service.record(editing, Actor::Postern, cause);
            let mut commit = change.commit(&self.contact, self.agent.as_ref().and_then(Agent::notify));
            let goes_on = change.editing.session.request().is_some_and(Request::needs_a_job);
            let job = Job { due: after(service.clock.now(), LEASE), attempts: 1, ..self.lease.value.clone() };
            if goes_on {
                commit.put(layout::job(&job), &job, Some(self.lease.version));
            } else {
                commit.delete_unchanged(layout::job(&job), self.lease.version);
            }
            if let Attempt::Done(moment) = Box::pin(service.finish(&change, commit)).await? {
                self.stored = Stored { value: moment.session, version: Version::after(Some(self.stored.version)) };
                *self.lease = Stored { value: job, version: Version::after(Some(self.lease.version)) };
                return if goes_on { Ok(()) } else { Err(Stop::Finished) };
            }
            service.renew(self.lease).await?;
            back_off(round).await;
            self.reload().await?;
        }
        Err(Stop::Failed("was overtaken at every commit".to_owned()))
    }

    pub async fn reload_all(&mut self) -> Result<(), Stop> {
        let (id, service) = (self.session().id.clone(), self.service);
        let Running { agent, contact, stored, .. } = service.running(self.lease, &id).await?.ok_or(Error::NoSession)?;
        (self.agent, self.contact, self.stored) = (agent, contact, stored);
        Ok(())
    }

    pub async fn reload(&mut self) -> Result<(), Stop> {
        self.stored = self.service.store.get(&layout::session(&self.session().id)).await?.ok_or(Error::NoSession)?;
        Ok(())
    }
}
