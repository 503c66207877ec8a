//! What an owner can do. Reading takes an [`Admin`](crate::gates::Admin), changing an [`Owner`].

pub mod access;
mod admin_keys;
mod apply;
mod contacts;
mod dates;
mod dead_letters;

mod feed;
mod inbox;
mod invitations;
mod peers;
mod secrets;
pub mod trial;
mod views;
pub mod wire;

use postern_domain::agent::AgentRecord;
use postern_domain::base::audit::{Draft, Event};
use postern_domain::base::ids::AgentId;
use postern_ledger::{Chain, Entry, Head};
use postern_platform::random;
use postern_platform::store::{Stored, layout};
use serde_json::Value;

use crate::gates::Owner;
use crate::{Error, Service};

impl Service {
    /// Enabled or not: an owner prepares an agent before opening it.
    async fn applied_agent(&self, id: &AgentId) -> Result<Stored<AgentRecord>, Error> {
        let stored = self.store.get(&layout::agent(id)).await?.filter(|stored| !stored.value.is_removed());
        stored.ok_or_else(|| Error::NotFound(format!("no agent `{id}`; add it with `postern apply`")))
    }

    fn append(
        &self,
        head: &mut Head,
        chain: Chain,
        agent: Option<&AgentId>,
        owner: &Owner,
        event: Event,
        payload: Value,
    ) -> Entry {
        let draft = Draft { chain, agent: agent.cloned(), actor: owner.actor.clone(), event, payload };
        head.append(draft, self.clock.now(), random())
    }
}
