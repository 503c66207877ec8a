//! The job that moves a working task forward: it routes a deferred message, runs a flow, or relays to the backend.

use postern_domain::base::ids::SessionId;
use postern_domain::jobs::{Advance, Work};
use postern_domain::request::{Effect, Event, Request, State};
use postern_domain::rules::Trace;
use postern_domain::session::Cause;
use postern_platform::runtime::deadline::Deadline;

use crate::jobs::lease::{self, Lease, Stop, TIME_TO_START};
use crate::jobs::{COULD_NOT_FOLLOW, Context, Job, wake};
use crate::request::approved::is_approved;
use crate::session::leased::{self, LeasedSession, SHUT_OUT};
use crate::tools::User;
use crate::{App, Error, router};

impl Job for Advance {
    /// Giving this job up fails its task, so there is nothing for an owner to retry.
    const LEAVES_A_LETTER: bool = false;

    async fn run(&self, Context { app, deadline, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        advance(app, lease, &self.session, deadline).await
    }

    async fn give_up(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        match leased::load(app, lease, &self.session).await? {
            Some(mut running) => running.fail(COULD_NOT_FOLLOW).await,
            None => Ok(()),
        }
    }
}

async fn advance(app: &App, lease: &mut Lease, id: &SessionId, deadline: Deadline) -> Result<(), Stop> {
    let Some(mut running) = leased::load(app, lease, id).await? else { return Ok(()) };
    if running.is_in(|request| matches!(request.state, State::Submitted { .. })) {
        Box::pin(running.handle_deferred()).await?;
    }
    Box::pin(running.flow(deadline)).await?;
    while running.is_in(is_approved) {
        if deadline.left() < TIME_TO_START {
            return Err(Stop::Until(app.clock.now()));
        }
        Box::pin(running.run_approved()).await?;
        Box::pin(running.flow(deadline)).await?;
    }
    if running.is_in(Request::needs_a_job) { Box::pin(running.relay(deadline)).await } else { Ok(()) }
}

impl LeasedSession<'_> {
    async fn handle_deferred(&mut self) -> Result<(), Stop> {
        let (Some(agent), Some(request)) = (self.open_agent(), self.session().request()) else {
            return self.fail(SHUT_OUT).await;
        };
        // Routing is slow, so it is done once here, and not each time that the commit is overtaken.
        let (tier, turn) = (self.contact.tier, self.session().replied_in);
        let (dequeued, effects) =
            request.apply(Event::Dequeued, &agent.facts(tier, self.session(), self.app.clock.now()))?;
        let mut trace = Trace::default();
        let routing = if effects.contains(&Effect::Route) {
            Some(
                router::route(User { app: self.app, agent: &agent, contact: &self.contact }, &dequeued, &mut trace)
                    .await?,
            )
        } else {
            None
        };
        self.commit(|edit, facts| {
            // The event is refused if the caller has canceled the task meanwhile.
            if let (Ok(_), Some(routing)) = (edit.apply(Event::Dequeued, facts), &routing) {
                _ = edit.apply(Event::Routed(routing.clone()), facts);
                edit.trace = trace.clone();
            }
            Cause::Deferred(turn)
        })
        .await
    }
}

/// Runs a task's job within the caller's request, which saves the trip through the queue. Once an attempt has failed,
/// the job is left to the worker.
pub(crate) async fn help_with(app: &App, session: &SessionId, deadline: Deadline) -> Result<(), Error> {
    let Some(mut lease) = lease::take(app, &Advance::lane_of(session), 0).await? else { return Ok(()) };
    let outcome = advance(app, &mut lease, session, deadline).await;
    let is_put_off = outcome.as_ref().is_err_and(Stop::puts_off);
    lease::release(app, &mut lease, outcome, Advance::RETRY).await?;
    if is_put_off {
        wake::ask_for(app, &lease).await?;
    }
    Ok(())
}
