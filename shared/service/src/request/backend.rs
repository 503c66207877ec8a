//! Connects to an agent's backend, and has the jobs that watch or cancel a task which a relay left open there.

use std::time::Duration;

use a2a::TaskState;
use postern_domain::jobs::{CancelBackend, WatchBackend};
use postern_domain::request::{Event, Request};
use postern_domain::session::Cause;
use postern_platform::upstream::a2a::{Client, RemoteError};

use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job};
use crate::session::leased;
use crate::upstream::a2a_client::{self, Unready};
use crate::{Agent, App};

pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) async fn backend<'a>(app: &'a App, agent: Option<&Agent>, timeout: Duration) -> Result<Client<'a>, Unready> {
    let answers = agent.and_then(|agent| agent.config.answers.as_ref());
    a2a_client::backend(app, answers.ok_or(Unready::Gone)?, timeout).await
}

impl Job for WatchBackend {
    async fn run(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let running = leased::load(app, lease, &self.session)
            .await?
            .filter(|running| running.is_in(Request::awaits_authorization));
        let Some((task, mut running)) = running.and_then(|running| Some((running.relay_state().task?, running))) else {
            return Ok(());
        };
        let has_moved = match backend(app, running.agent.as_ref(), CALL_TIMEOUT).await {
            Ok(client) => client
                .get(&task)
                .await
                .map_or_else(|error| !error.is_transient(), |task| task.status.state != TaskState::AuthRequired),
            Err(_) => false,
        };
        let now = app.clock.now();
        if !has_moved {
            return Err(Stop::Until(running.lease.job.next_look(now)));
        }
        running.apply(Event::BackendResumed, Cause::Backend(Some(task))).await
    }
}

impl Job for CancelBackend {
    async fn run(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let Some(mut running) = leased::load(app, lease, &self.session).await? else { return Ok(()) };
        let Some(task) = running.session().request().and_then(Request::left_open).map(str::to_owned) else {
            return Ok(());
        };
        let backend = backend(app, running.agent.as_ref(), CALL_TIMEOUT).await;
        match backend.map_err(|unready| Stop::Failed(format!("the backend {unready}")))?.cancel(&task).await {
            // These refusals mean that the backend's task has already ended, or cannot be stopped.
            Ok(())
            | Err(RemoteError::Refused(
                a2a::error_code::TASK_NOT_CANCELABLE
                | a2a::error_code::TASK_NOT_FOUND
                | a2a::error_code::UNSUPPORTED_OPERATION,
            )) => {}
            Err(error) => return Err(Stop::Failed(format!("the backend {error}"))),
        }
        running.apply(Event::BackendCanceled, Cause::BackendCanceled(task)).await
    }
}
