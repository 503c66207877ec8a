//! Authenticates admin keys. A use case that reads takes an [`Admin`], and one that changes things takes an [`Owner`].

use postern_domain::access::{Credential, User};
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::ids::AgentId;
use postern_ledger::{Chain, Entry, Head};
use postern_platform::random;
use postern_platform::store::layout;
use serde_json::Value;

use crate::{App, Error};

/// Proof of read access: the holder of an admin key, or a signed-in person acting on an agent that they own.
#[derive(Debug)]
pub struct Admin {
    actor: Actor,
    user: Option<User>,
    pub(crate) read_only: bool,
}

/// Proof of write access: an [`Admin`] who is not read-only.
#[derive(Debug)]
pub struct Owner {
    pub(crate) actor: Actor,
    /// Set if this is a signed-in person, and not a key.
    pub(crate) user: Option<User>,
}

impl Admin {
    /// Makes an `Admin` of a person. Use it only for one agent's routes, after checking that the person owns the agent.
    pub(crate) fn owning(user: &User) -> Self {
        Self { actor: Actor::User(user.subject.clone()), user: Some(user.clone()), read_only: false }
    }

    pub fn writing(self) -> Result<Owner, Error> {
        if self.read_only {
            return Err(Error::Forbidden("this admin key is read-only; use one that may write".to_owned()));
        }
        Ok(Owner { actor: self.actor, user: self.user })
    }
}

impl Owner {
    /// Makes an `Owner` for someone who holds AWS credentials to the tables, and so needs no key.
    pub fn bootstrapping() -> Self {
        Self { actor: Actor::Bootstrap, user: None }
    }
}

pub async fn admit(app: &App, credential: Option<&Credential>) -> Result<Admin, Error> {
    let refusal = || Error::Unauthenticated("this needs a valid admin key; `postern bootstrap` makes the first");
    let (credential, id) = credential.and_then(|key| Some((key, key.admin_key_id()?))).ok_or_else(refusal)?;
    let stored = app.store.get(&layout::admin_key(&id)).await?;
    let key = stored.map(|stored| stored.value).filter(|key| key.hashed.accepts(credential)).ok_or_else(refusal)?;
    tracing::Span::current().record("caller", format!("admin:{id}"));
    Ok(Admin { actor: Actor::Admin(id), user: None, read_only: key.read_only })
}

/// Makes the ledger entry for an owner's change and advances `head`. The entry must still be committed.
pub(crate) fn append(
    app: &App,
    head: &mut Head,
    chain: Chain,
    agent: Option<&AgentId>,
    owner: &Owner,
    event: Event,
    payload: Value,
) -> Entry {
    let draft = Draft { chain, agent: agent.cloned(), actor: owner.actor.clone(), event, payload };
    head.append(draft, app.clock.now(), random())
}
