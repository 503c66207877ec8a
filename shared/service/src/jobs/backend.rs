//! Finds an agent's backend, and tends the tasks that a relay has left open there.

use std::time::Duration;

use a2a::TaskState;
use postern_domain::base::ids::SessionId;
use postern_domain::request::Request;
use postern_domain::session::Cause;
use postern_platform::remote::{Client, RemoteError};

use super::{Lease, Stop};
use crate::remotes::Unready;
use crate::{Agent, Service};

pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(20);

impl Service {
    pub(super) async fn backend<'a>(&'a self, agent: Option<&Agent>, timeout: Duration) -> Result<Client<'a>, Unready> {
        let answers = agent.and_then(|agent| agent.config.answers.as_ref());
        let (answers, url) =
            answers.and_then(|answers| Some((answers, answers.backend.as_ref()?))).ok_or(Unready::Gone)?;
        self.remote(url, answers.backend_secret.as_ref(), timeout).await
    }

    pub(super) async fn watch_backend(&self, lease: &mut Lease, id: &SessionId) -> Result<(), Stop> {
        let running = self.running(lease, id).await?.filter(|running| running.is_in(Request::awaits_authorization));
        let Some((task, mut running)) = running.and_then(|running| Some((running.relay_state().task?, running))) else {
            return Ok(());
        };
        let has_moved = match self.backend(running.agent.as_ref(), CALL_TIMEOUT).await {
            Ok(client) => client
                .get(&task)
                .await
                .map_or_else(|error| !error.is_passing(), |task| task.status.state != TaskState::AuthRequired),
            Err(_) => false,
        };
        let now = self.clock.now();
        if !has_moved {
            return Err(Stop::Until(running.lease.value.next_look(now)));
        }
        running
            .commit(|editing| {
                if let Some(request) = editing.session.request_mut().filter(|request| request.awaits_authorization()) {
                    request.resume(now);
                }
                Cause::Backend(Some(task.clone()))
            })
            .await
    }

    pub(super) async fn cancel_backend(&self, lease: &mut Lease, id: &SessionId) -> Result<(), Stop> {
        let Some(mut running) = self.running(lease, id).await? else { return Ok(()) };
        let Some(task) = running.session().request().and_then(Request::left_open).map(str::to_owned) else {
            return Ok(());
        };
        let backend = self.backend(running.agent.as_ref(), CALL_TIMEOUT).await;
        match backend.map_err(|unready| Stop::Failed(format!("the backend {unready}")))?.cancel(&task).await {
            // It has ended there too, or cannot be stopped.
            Ok(())
            | Err(RemoteError::Refused(
                a2a::error_code::TASK_NOT_CANCELABLE
                | a2a::error_code::TASK_NOT_FOUND
                | a2a::error_code::UNSUPPORTED_OPERATION,
            )) => {}
            Err(error) => return Err(Stop::Failed(format!("the backend {error}"))),
        }
        running
            .commit(|editing| {
                editing
                    .session
                    .request_mut()
                    .and_then(|request| request.relay.as_mut())
                    .into_iter()
                    .for_each(|relay| relay.is_open = false);
                Cause::BackendCanceled(task.clone())
            })
            .await
    }
}
