//! Moves a working task on, or fails it when its job is given up.

use postern_domain::base::ids::SessionId;
use postern_domain::jobs::Work;
use postern_domain::request::{Request, State};
use postern_domain::session::Cause;
use postern_platform::Outage;
use postern_platform::deadline::Deadline;
use postern_platform::store::layout;

use super::running::{Running, SHUT_OUT};
use super::{Lease, Stop};
use crate::changes::SessionEdit;
use crate::{Error, Service};

impl Service {
    pub(super) async fn advance(&self, lease: &mut Lease, id: &SessionId, deadline: Deadline) -> Result<(), Stop> {
        let Some(mut running) = self.running(lease, id).await? else { return Ok(()) };
        if running.is_in(|request| matches!(request.state, State::Submitted { .. })) {
            Box::pin(running.handle_deferred()).await?;
        }
        Box::pin(running.flow(deadline)).await?;
        if running.is_in(Request::needs_a_job) { Box::pin(running.relay(deadline)).await } else { Ok(()) }
    }

    /// Fails the task or the execution whose job has been given up.
    pub(super) async fn abandon(&self, lease: &mut Lease) -> Result<(), Error> {
        const WHY: &str = "Postern could not follow this task to its end.";
        let mut outcome = Ok(());
        match lease.value.work.clone() {
            Work::Advance { session } => {
                if let Some(mut running) = self.running(lease, &session).await? {
                    outcome = running.fail(WHY).await;
                }
            }
            Work::Execute { assignment } => {
                if let Some(mut stored) = self.store.get(&layout::assignment(&assignment)).await? {
                    self.fail_execution(&mut stored, WHY).await?;
                }
            }
            _ => {}
        }
        match outcome {
            Ok(()) => Ok(self.store.delete_job(lease).await?),
            Err(Stop::Failed(why)) => Err(Outage::new("failing a task", why).into()),
            Err(_) => Ok(()),
        }
    }
}

impl Running<'_> {
    async fn handle_deferred(&mut self) -> Result<(), Stop> {
        let (Some(agent), Some(request)) = (self.open_agent(), self.session().request().cloned()) else {
            return self.fail(SHUT_OUT).await;
        };
        let (mut handled, turn) = (self.session().clone(), self.session().told_in);
        self.service.handle(&agent, self.contact.tier, &mut handled, request).await?;
        self.commit(|SessionEdit { session, .. }| {
            // Unless it was canceled meanwhile.
            if session.told_in == turn {
                session.subject = handled.subject.clone();
                if let Some(question) = handled.question.clone() {
                    session.ask_owner(question.kind, question.recommendation, question.created_at);
                }
            }
            Cause::Deferred(turn)
        })
        .await
    }
}
