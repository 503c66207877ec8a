//! Handles requests, which are words or skill calls. The domain's state machine decides each transition, and this
//! module gathers the facts for it and performs its effects.

pub mod advance;
mod approved;
pub mod backend;
pub mod relay;
pub mod writes;

use postern_domain::access::Contact;
use postern_domain::request::{Effect, Event, Facts};

use crate::session::changes::SessionEdit;
use crate::tools::User;
use crate::{Agent, App, Error, router};

/// Applies `event` to the session's request, and routes the request if that is what follows.
pub(crate) async fn handle(
    app: &App,
    agent: &Agent,
    contact: &Contact,
    edit: &mut SessionEdit,
    event: Event<'_>,
) -> Result<(), Error> {
    let facts = agent.facts(contact.tier, &edit.session, app.clock.now());
    if edit.apply(event, &facts)?.contains(&Effect::Route)
        && let Some(request) = edit.session.request()
    {
        let routing = router::route(User { app, agent, contact }, request, &mut edit.trace).await?;
        edit.apply(Event::Routed(routing), &Facts { now: app.clock.now(), ..facts })?;
    }
    Ok(())
}
