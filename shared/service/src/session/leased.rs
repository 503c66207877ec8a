//! A session that a job is working on. Each commit also renews the job's lease, so only the lease's holder can commit.

use postern_domain::access::{Contact, Tier};
use postern_domain::base::audit::Actor;
use postern_domain::base::dates::after;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::{LEASE, QueuedJob};
use postern_domain::request::{Event, Facts, Relay, Request};
use postern_domain::session::{Cause, Session};
use postern_platform::store::{Etag, Stored, layout};

use crate::app::retry::{ATTEMPTS, Attempt, back_off};
use crate::jobs::lease::{self, Lease, Stop};
use crate::session::changes::{self, SessionEdit};
use crate::{Agent, App, Error, access, agent};

pub(crate) const SHUT_OUT: &str = "This agent no longer takes this request. Nothing was done.";

pub(crate) struct LeasedSession<'a> {
    pub app: &'a App,
    pub lease: &'a mut Lease,
    /// The session's agent, or `None` if the agent has been removed.
    pub agent: Option<Agent>,
    pub contact: Contact,
    stored: Stored<Session>,
}

pub(crate) async fn load<'a>(
    app: &'a App,
    lease: &'a mut Lease,
    id: &SessionId,
) -> Result<Option<LeasedSession<'a>>, Error> {
    let Some(stored) = app.store.get(&layout::session(id)).await? else { return Ok(None) };
    let (contact, agent) = (&stored.value.contact, stored.value.contact.agent());
    let (Stored { value: contact, .. }, agent) =
        futures::try_join!(access::contact(app, contact), agent::find(app, &agent))?;
    Ok(Some(LeasedSession { app, lease, agent, contact, stored }))
}

impl LeasedSession<'_> {
    pub fn session(&self) -> &Session {
        &self.stored.value
    }

    pub fn is_in(&self, state: impl Fn(&Request) -> bool) -> bool {
        self.session().request().is_some_and(state)
    }

    /// Returns the agent, unless it has been disabled or removed, or the contact blocked, since the message came.
    pub fn open_agent(&self) -> Option<Agent> {
        self.agent.clone().filter(|agent| agent.record.enabled && self.contact.tier != Tier::Blocked)
    }

    /// Fails the task. `why` is shown to the task's caller.
    pub async fn fail(&mut self, why: &str) -> Result<(), Stop> {
        self.apply(Event::GivenUp(why), Cause::Backend(self.relay_state().task)).await
    }

    pub fn relay_state(&self) -> Relay {
        self.session().request().and_then(|request| request.relay.clone()).unwrap_or_default()
    }

    pub fn edit(&self) -> SessionEdit {
        self.stored.clone().into()
    }

    /// Commits `event`, unless the request has moved on meanwhile, as when its caller has canceled it.
    pub async fn apply(&mut self, event: Event<'_>, cause: Cause) -> Result<(), Stop> {
        self.commit(|edit, facts| {
            _ = edit.apply(event.clone(), facts);
            cause.clone()
        })
        .await
    }

    /// Commits what `change` makes of the session. Stops with [`Stop::Finished`] if that leaves no more to do.
    pub async fn commit(&mut self, mut change: impl FnMut(&mut SessionEdit, &Facts) -> Cause) -> Result<(), Stop> {
        let app = self.app;
        for round in 1..=ATTEMPTS {
            let mut edit = SessionEdit::from(self.stored.clone());
            let now = app.clock.now();
            let facts = self
                .agent
                .as_ref()
                .map_or(edit.session.facts(now), |agent| agent.facts(self.contact.tier, &edit.session, now));
            let cause = change(&mut edit, &facts);
            if !edit.is_changed() {
                return Ok(());
            }
            let change = changes::record(app, edit, Actor::Postern, cause);
            let mut commit = change.commit(&self.contact, self.agent.as_ref().and_then(Agent::notify));
            let goes_on = change.edit.session.request().is_some_and(Request::needs_a_job);
            let Lease { lane, job, etag } = &*self.lease;
            let renewed = QueuedJob { due: after(app.clock.now(), LEASE), attempts: 1, ..job.clone() };
            if goes_on {
                commit.put(layout::job(lane, &renewed), &renewed, Some(etag));
            } else {
                commit.delete_unchanged(layout::job(lane, job), etag);
            }
            if let Attempt::Done(snapshot) = Box::pin(changes::finish(app, &change, commit)).await? {
                self.stored = Stored { value: snapshot.session, etag: Etag::after(Some(&self.stored.etag)) };
                (self.lease.job, self.lease.etag) = (renewed, Etag::after(Some(&self.lease.etag)));
                return if goes_on { Ok(()) } else { Err(Stop::Finished) };
            }
            lease::renew(app, self.lease).await?;
            back_off(round).await;
            self.reload().await?;
        }
        Err(Stop::Failed("was overtaken at every commit".to_owned()))
    }

    pub async fn reload_all(&mut self) -> Result<(), Stop> {
        let (id, app) = (self.session().id.clone(), self.app);
        let LeasedSession { agent, contact, stored, .. } = load(app, self.lease, &id).await?.ok_or(Error::NoSession)?;
        (self.agent, self.contact, self.stored) = (agent, contact, stored);
        Ok(())
    }

    pub async fn reload(&mut self) -> Result<(), Stop> {
        self.stored = self.app.store.get(&layout::session(&self.session().id)).await?.ok_or(Error::NoSession)?;
        Ok(())
    }
}
