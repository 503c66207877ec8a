//! Adds A2UI controls to a task's status, for a client that has asked for them.

pub mod pages;

use std::sync::Arc;

use a2a::TaskStatus;
use postern_domain::a2a::extensions::A2UI_EXTENSION;
use postern_domain::agent::Catalog;
use postern_domain::agent::config::AgentConfig;
use postern_domain::controls::{self, Room, Surface, a2ui};
use postern_domain::session::{Session, Status};

use crate::access::gates::Caller;
use crate::{App, Error, agent};

pub struct Controls {
    config: Arc<AgentConfig>,
    catalog: Arc<Catalog>,
}

pub async fn load(app: &App, caller: &Caller) -> Result<Controls, Error> {
    Ok(Controls { config: caller.agent.config.clone(), catalog: agent::catalog(app, &caller.agent).await? })
}

impl Controls {
    /// Adds the controls to `shown`. A relayed reply gets none: the backend is told of the extension and makes its own.
    pub fn add_to(&self, shown: &mut TaskStatus, session: &Session, status: &Status) {
        let (reply, controls) = (status.as_task(), controls::of(session, status, &self.catalog.tools, Room::CHAT));
        if let Some(message) = shown.message.as_mut().filter(|_| reply.relayed.is_none() && !controls.is_empty()) {
            let surface = Surface { session: session.id.clone(), seq: status.seq };
            message.parts.push(a2ui::part(&surface, &self.config, &controls::caption(status), &controls));
            message.extensions = Some(vec![A2UI_EXTENSION.to_owned()]);
        }
    }
}
