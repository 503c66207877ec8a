//! Connects to an agent's backend, and has the jobs that watch or cancel a task which a relay left open there.

use std::time::Duration;

use a2a::TaskState;
use postern_domain::jobs::{CancelBackend, WatchBackend};
use postern_domain::request::{Event, Request};
use postern_domain::session::Cause;
use postern_platform::upstream::a2a::{Client, RemoteError};
use postern_platform::upstream::http::Unanswered;

use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job};
use crate::session::leased::{self, LeasedSession};
use crate::upstream::a2a_client::{self, Unready};
use crate::upstream::{self, identity::Identity};

pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(20);

impl<'a> LeasedSession<'a> {
    /// A client for the backend, which says who the session's contact is.
    pub(super) async fn backend(&self, timeout: Duration) -> Result<Client<'a>, Unready> {
        let agent = self.agent.as_ref().ok_or(Unready::Gone)?;
        let (url, answers) = agent.config.backend().zip(agent.config.answers.as_ref()).ok_or(Unready::Gone)?;
        let identity = Identity { url, is_signed: answers.identify, headers: &answers.headers };
        let headers = identity.of(self.app, agent, &self.contact).await?;
        let headers =
            headers.inspect_err(|why| tracing::warn!(why, "a relay was refused")).map_err(|_| Unready::NoIdentity)?;
        let client = a2a_client::backend(self.app, answers, timeout).await;
        if let Err(Unready::Remote(error)) = &client {
            self.report_if_credential(*error).await;
        }
        Ok(Client { headers, ..client? })
    }

    pub(super) async fn report_if_credential(&self, error: RemoteError) {
        let is_refused =
            matches!(error, RemoteError::Status(401) | RemoteError::Unanswered(Unanswered::CredentialRefused));
        if let Some(agent) = self.agent.as_ref().filter(|_| is_refused)
            && let Some((url, answers)) = agent.config.backend().zip(agent.config.answers.as_ref())
        {
            upstream::report_credential(self.app, agent, url, answers.backend_credential().as_ref()).await;
        }
    }
}

impl Job for WatchBackend {
    async fn run(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let running = leased::load(app, lease, &self.session)
            .await?
            .filter(|running| running.is_in(Request::awaits_authorization));
        let Some((task, mut running)) = running.and_then(|running| Some((running.relay_state().task?, running))) else {
            return Ok(());
        };
        let has_moved = match running.backend(CALL_TIMEOUT).await {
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
        let backend = running.backend(CALL_TIMEOUT).await;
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
