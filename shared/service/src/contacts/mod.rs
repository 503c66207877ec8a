//! Lists an agent's contacts, sets their tiers, and creates and revokes their keys.

use postern_api::access::{ContactView, IssuedKey, KeyView, NewKey};
use postern_domain::access::{Contact, Credential, DEFAULT_SCOPES, HashedKey, Key, Origin, Tier};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, ContactId, KeyId};
use postern_domain::base::invalid::filled;
use postern_domain::base::page::Page;
use postern_ledger::Entry;
use postern_platform::random;
use postern_platform::store::records::NamedContact;
use postern_platform::store::{Commit, Stored, layout};
use serde_json::{Value, json};

use crate::access::admins::{self, Admin, Owner};
use crate::access::{self, put_contact};
use crate::app::retry::{Attempt, until_committed};
use crate::inbox::settle;
use crate::{App, Error, agent};

pub async fn list(app: &App, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<ContactView>, Error> {
    agent::applied(app, agent).await?;
    Ok(app.store.page(&layout::contacts(agent), after).await?.map(Into::into))
}

pub async fn keys(app: &App, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<KeyView>, Error> {
    agent::applied(app, agent).await?;
    Ok(app.store.page(&layout::keys(agent), after).await?.map(Into::into))
}

pub async fn create_key(app: &App, owner: &Owner, agent: &AgentId, new: &NewKey) -> Result<IssuedKey, Error> {
    filled(200, "name", &new.name)?;
    agent::applied(app, agent).await?;
    let issued = until_committed(move || async move {
        let now = app.clock.now();
        let known = find_by_name(app, agent, &new.name).await?;
        let id = &known.clone().unwrap_or_else(|| ContactId::fresh(agent, random()));
        let (read, contact) = app.store.get_to_replace(&layout::contact(id)).await?;
        let mut contact =
            contact.unwrap_or_else(|| Contact::new(id.clone(), &new.name, Tier::Known, Origin::Invited, now));
        contact.tier = new.tier.unwrap_or(contact.tier);

        let credential = Credential::for_contact(id, random());
        let scopes = new.scopes.clone().filter(|scopes| !scopes.is_empty()).unwrap_or_else(|| DEFAULT_SCOPES.into());
        let key = Key { id: KeyId::new(id, &credential.hash()), scopes, hashed: HashedKey::new(&credential, now) };
        let payload = json!({"key": key.id, "scopes": key.scopes, "name": contact.name, "tier": contact.tier});
        let entry = append_to_contact(app, &mut contact, owner, Event::KeyCreated, payload);
        let mut commit = Commit::new(&entry);
        commit.put(layout::contact(id), &contact, read.as_ref()).put(layout::key(&key.id), &key, None);
        if known.is_none() {
            commit.put(layout::contact_named(agent, &new.name), &NamedContact(id.clone()), None);
        }
        let issued =
            IssuedKey { key: credential, contact: contact.id, id: key.id, tier: contact.tier, scopes: key.scopes };
        Ok(Attempt::of(app.store.commit(commit).await?, issued))
    })
    .await?;
    if new.tier.is_some() {
        settle::after_change_of_tier(app, owner, &issued.contact).await?;
    }
    Ok(issued)
}

/// Finds the contact that an owner gave this name. A stranger's name is unproven, so it never leads to them.
async fn find_by_name(app: &App, agent: &AgentId, name: &str) -> Result<Option<ContactId>, Error> {
    if let Some(named) = app.store.get(&layout::contact_named(agent, name)).await? {
        return Ok(Some(named.value.0));
    }
    Ok(app.store.get(&layout::contact(&ContactId::derived_from_name(agent, name))).await?.map(|stored| stored.value.id))
}

pub async fn revoke_key(app: &App, owner: &Owner, id: &KeyId) -> Result<KeyView, Error> {
    until_committed(move || async move {
        let stored = app.store.get(&layout::key(id)).await?;
        let Stored { value: mut key, etag } = stored.ok_or_else(|| Error::NotFound(format!("no key `{id}`")))?;
        if key.hashed.revoked_at.is_some() {
            return Ok(Attempt::Done(key.into()));
        }
        let mut contact = access::contact(app, &id.contact()).await?;
        let entry = append_to_contact(app, &mut contact.value, owner, Event::KeyRevoked, json!({"key": id}));
        key.hashed.revoked_at = Some(entry.header.at);
        let mut commit = Commit::new(&entry);
        commit.put(layout::contact(&id.contact()), &contact.value, Some(&contact.etag));
        commit.put(layout::key(id), &key, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, key.into()))
    })
    .await
}

pub async fn set_tier(app: &App, owner: &Owner, id: &ContactId, tier: Tier) -> Result<ContactView, Error> {
    let contact = until_committed(move || async move {
        let Stored { value: mut contact, etag } = access::contact(app, id).await?;
        if contact.tier == tier {
            return Ok(Attempt::Done(contact));
        }
        let payload = json!({"from": std::mem::replace(&mut contact.tier, tier), "to": tier});
        let entry = append_to_contact(app, &mut contact, owner, Event::TierChanged, payload);
        let mut commit = Commit::new(&entry);
        put_contact(&mut commit, &contact, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, contact))
    })
    .await?;
    settle::after_change_of_tier(app, owner, id).await?;
    Ok(contact.into())
}

fn append_to_contact(app: &App, contact: &mut Contact, owner: &Owner, event: Event, payload: Value) -> Entry {
    admins::append(
        app,
        &mut contact.head,
        chains::contact(&contact.id),
        Some(&contact.id.agent()),
        owner,
        event,
        payload,
    )
}
