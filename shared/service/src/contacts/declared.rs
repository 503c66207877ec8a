//! Brings the stored contacts into line with those that a config declares.

use futures::{StreamExt, TryStreamExt, stream};
use postern_domain::access::{Contact, Origin, Tier};
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::audit::Event;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_platform::random;
use postern_platform::store::Commit;
use serde_json::json;

use super::{append_to_contact, find_by_name, put_named};
use crate::access::admins::Owner;
use crate::app::retry::{Attempt, until_committed};
use crate::inbox::settle;
use crate::{App, Error, access};

const AT_ONCE: usize = 16;

/// Makes strangers of the contacts that `new` no longer declares. Do this before `new` is in force: such a contact
/// loses its own limits, and would otherwise have all of its tier's tools.
pub(crate) async fn retire(
    app: &App,
    owner: &Owner,
    agent: &AgentId,
    old: &AgentConfig,
    new: Option<&AgentConfig>,
) -> Result<(), Error> {
    let gone = old.contacts.keys().filter(|name| new.is_none_or(|new| new.declared_as(name).is_none()));
    set_tiers(app, owner, agent, gone.map(|name| (name.as_str(), Tier::Unknown)).collect()).await
}

/// Makes or adopts each declared contact. Do this once the config is in force, so that no tier comes before its rules.
pub(crate) async fn admit(app: &App, owner: &Owner, agent: &AgentId, config: &AgentConfig) -> Result<(), Error> {
    set_tiers(
        app,
        owner,
        agent,
        config.contacts.iter().map(|(name, declared)| (name.as_str(), declared.tier)).collect(),
    )
    .await
}

async fn set_tiers(app: &App, owner: &Owner, agent: &AgentId, wanted: Vec<(&str, Tier)>) -> Result<(), Error> {
    let each: Vec<_> =
        wanted.into_iter().map(|(name, tier)| Box::pin(set_tier(app, owner, agent, name, tier))).collect();
    stream::iter(each).buffer_unordered(AT_ONCE).try_collect().await
}

async fn set_tier(app: &App, owner: &Owner, agent: &AgentId, name: &str, tier: Tier) -> Result<(), Error> {
    let changed = until_committed(move || async move {
        let (read, mut contact) = match find_by_name(app, agent, name).await? {
            Some(id) => access::contact(app, &id).await.map(|stored| (Some(stored.etag), stored.value))?,
            None => (
                None,
                Contact::new(ContactId::fresh(agent, random()), name, Tier::Unknown, Origin::Invited, app.clock.now()),
            ),
        };
        if read.is_some() && [Tier::Blocked, tier].contains(&contact.tier) {
            return Ok(Attempt::Done(None));
        }
        let payload = json!({"from": std::mem::replace(&mut contact.tier, tier), "to": tier, "name": contact.name});
        let entry = append_to_contact(app, &mut contact, owner, Event::TierChanged, payload);
        let mut commit = Commit::new(&entry);
        put_named(&mut commit, &contact, read.as_ref());
        Ok(Attempt::of(app.store.commit(commit).await?, read.map(|_| contact.id)))
    });
    match changed.await? {
        Some(id) => Box::pin(settle::after_change_of_tier(app, owner, &id)).await,
        None => Ok(()),
    }
}
