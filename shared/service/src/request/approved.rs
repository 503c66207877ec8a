//! The part of a task's job that runs a write under a standing approval.

use postern_domain::request::{Request, State};

use super::writes::{self, Permission};
use crate::Error;
use crate::app::retry::{ATTEMPTS, Attempt, back_off};
use crate::jobs::lease::{self, Stop};
use crate::session::leased::{LeasedSession, SHUT_OUT};
use crate::tools::User;

pub(super) fn is_approved(request: &Request) -> bool {
    matches!(request.state, State::Approved(_))
}

impl LeasedSession<'_> {
    /// The session's version guards the write, as it guards a confirmed one, so a second worker cannot repeat it.
    pub(super) async fn run_approved(&mut self) -> Result<(), Stop> {
        for round in 1..=ATTEMPTS {
            if !self.is_in(is_approved) {
                return Ok(());
            }
            let Some(agent) = self.open_agent() else { return self.fail(SHUT_OUT).await };
            let write = writes::try_write(
                User { app: self.app, agent: &agent, contact: &self.contact },
                self.edit(),
                Permission::Standing,
            );
            match lease::holding(self.app, self.lease, Box::pin(write)).await? {
                Ok(Attempt::Done(_)) => {}
                Ok(Attempt::Overtaken) => back_off(round).await,
                Err(Error::Conflict(why)) => return self.fail(&format!("Nothing was done: {why}.")).await,
                Err(error) => return Err(error.into()),
            }
            self.reload_all().await?;
        }
        Err(Stop::Failed("was overtaken at every commit".to_owned()))
    }
}
