//! Lists an agent's contacts, sets their tiers, and creates and revokes their keys.

pub(crate) mod declared;
pub mod erasure;
pub mod grants;
pub mod invites;

use postern_api::access::{ContactView, IssuedKey, KeyView, NewAttributes, NewKey};
use postern_domain::access::attributes::check_attributes;
use postern_domain::access::{Contact, Credential, DEFAULT_SCOPES, HashedKey, Key, Origin, Tier};
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, ContactId, KeyId};
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::base::page::Page;
use postern_domain::base::search::Search;
use postern_ledger::Entry;
use postern_platform::random;
use postern_platform::store::records::NamedContact;
use postern_platform::store::{Commit, Etag, Stored, layout};
use serde_json::{Value, json};

use crate::access::admins::{self, Admin, Owner};
use crate::access::{self, put_contact};
use crate::app::retry::{Attempt, until_committed};
use crate::inbox::settle;
use crate::{Agent, App, Error, agent};

/// A search's page may be empty and still have a `next`.
pub async fn list(
    app: &App,
    _: &Admin,
    agent: &AgentId,
    search: &Search,
    after: Option<&str>,
) -> Result<Page<ContactView>, Error> {
    agent::applied(app, agent).await?;
    let owner = readable(app, agent).await?;
    let mut page = app.store.page(&layout::contacts(agent), after).await?;
    page.items.retain(|contact| search.finds(|| json!(contact.name)));
    Ok(page.map(|contact| view(owner.as_ref().map(|it| &*it.config), contact)))
}

pub async fn get(app: &App, _: &Admin, id: &ContactId) -> Result<ContactView, Error> {
    let owner = readable(app, &id.agent()).await?;
    Ok(view(owner.as_ref().map(|it| &*it.config), access::contact(app, id).await?.value))
}

fn view(config: Option<&AgentConfig>, contact: Contact) -> ContactView {
    let declared =
        config.and_then(|config| config.declaration_of(&contact)).map(|(_, declared)| declared.attributes.clone());
    ContactView {
        is_declared: declared.is_some(),
        attributes: declared.unwrap_or_else(|| contact.attributes.clone()),
        ..contact.into()
    }
}

/// The agent, unless it is removed or this version cannot read it. Its contacts can be listed and blocked either way.
async fn readable(app: &App, id: &AgentId) -> Result<Option<Agent>, Error> {
    agent::find(app, id).await.or_else(|error| if error.why_unreadable().is_some() { Ok(None) } else { Err(error) })
}

pub async fn set_attributes(
    app: &App,
    owner: &Owner,
    id: &ContactId,
    new: &NewAttributes,
) -> Result<ContactView, Error> {
    let agent = &readable(app, &id.agent()).await?;
    until_committed(move || async move {
        let Stored { value: mut contact, etag } = access::contact(app, id).await?;
        if agent.as_ref().is_some_and(|agent| agent.config.declaration_of(&contact).is_some()) {
            return Err(Error::conflict("the config declares this contact; set its attributes there, and apply that"));
        }
        access::check_not_erased(&contact)?;
        contact.attributes.extend(new.attributes.clone());
        contact.attributes.retain(|_, value| !value.is_null());
        check_attributes(&contact.attributes)?;
        let entry = append_to_contact(app, &mut contact, owner, Event::AttributesChanged, json!(new));
        let mut commit = Commit::new(&entry);
        commit.put(layout::contact(id), &contact, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, contact.into()))
    })
    .await
}

pub async fn keys(
    app: &App,
    _: &Admin,
    (agent, contact): (&AgentId, Option<&ContactId>),
    after: Option<&str>,
) -> Result<Page<KeyView>, Error> {
    agent::applied(app, agent).await?;
    Ok(app.store.page(&contact.map_or_else(|| layout::keys(agent), layout::keys_of), after).await?.map(Into::into))
}

pub async fn create_key(app: &App, owner: &Owner, agent: &AgentId, new: &NewKey) -> Result<IssuedKey, Error> {
    filled(200, "name", &new.name)?;
    agent::applied(app, agent).await?;
    if new.expires_at.is_some_and(|at| at <= app.clock.now()) {
        return Err(Invalid::new("expiresAt", "has passed", "give a later time").into());
    }
    let declaring = &readable(app, agent).await?;
    let issued = until_committed(move || async move {
        let now = app.clock.now();
        let (read, mut contact) = named(app, agent, declaring.as_ref(), &new.name, new.tier).await?;
        let id = &contact.id.clone();
        let credential = Credential::for_contact(id, random());
        let scopes = new.scopes.clone().filter(|scopes| !scopes.is_empty()).unwrap_or_else(|| DEFAULT_SCOPES.into());
        let key = Key {
            id: KeyId::new(id, &credential.hash()),
            scopes,
            hashed: HashedKey::new(&credential, now),
            expires_at: new.expires_at,
        };
        let mut payload = json!({"key": key.id, "scopes": key.scopes, "name": contact.name, "tier": contact.tier});
        if let Some(expires_at) = key.expires_at {
            payload["expiresAt"] = json!(expires_at);
        }
        let entry = append_to_contact(app, &mut contact, owner, Event::KeyCreated, payload);
        let mut commit = Commit::new(&entry);
        put_named(&mut commit, &contact, read.as_ref());
        commit.put(layout::key(&key.id), &key, None);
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

/// The contact of this name, or a new one that is not stored yet, with `tier` if one is given.
async fn named(
    app: &App,
    agent: &AgentId,
    declaring: Option<&Agent>,
    name: &str,
    tier: Option<Tier>,
) -> Result<(Option<Etag>, Contact), Error> {
    let (read, mut contact) = match find_by_name(app, agent, name).await? {
        Some(id) => access::contact(app, &id).await.map(|stored| (Some(stored.etag), stored.value))?,
        None => {
            (None, Contact::new(ContactId::fresh(agent, random()), name, Tier::Known, Origin::Invited, app.clock.now()))
        }
    };
    access::check_not_erased(&contact)?;
    contact.tier = tier.unwrap_or(contact.tier);
    declaring.iter().try_for_each(|agent| access::check_tier(&agent.config, &contact))?;
    Ok((read, contact))
}

/// Adds a contact that an owner has named to the commit, and its name if it is new.
fn put_named(commit: &mut Commit<'_>, contact: &Contact, read: Option<&Etag>) {
    commit.put(layout::contact(&contact.id), contact, read);
    if read.is_none() {
        commit.put(layout::contact_named(&contact.id.agent(), &contact.name), &NamedContact(contact.id.clone()), None);
    }
}

/// Finds the contact that an owner gave this name. A stranger's name is unproven, so it never leads to them.
async fn find_by_name(app: &App, agent: &AgentId, name: &str) -> Result<Option<ContactId>, Error> {
    if let Some(named) = app.store.get(&layout::contact_named(agent, name)).await? {
        return Ok(Some(named.value.0));
    }
    let derived = app.store.get(&layout::contact(&ContactId::derived_from_name(agent, name))).await?;
    Ok(derived.filter(|stored| stored.value.erased_at.is_none()).map(|stored| stored.value.id))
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
    let agent = &readable(app, &id.agent()).await?;
    let contact = until_committed(move || async move {
        let Stored { value: mut contact, etag } = access::contact(app, id).await?;
        if contact.tier == tier {
            return Ok(Attempt::Done(contact));
        }
        access::check_not_erased(&contact)?;
        let payload = json!({"from": std::mem::replace(&mut contact.tier, tier), "to": tier});
        agent.iter().try_for_each(|agent| access::check_tier(&agent.config, &contact))?;
        let entry = append_to_contact(app, &mut contact, owner, Event::TierChanged, payload);
        let mut commit = Commit::new(&entry);
        put_contact(&mut commit, &contact, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, contact))
    })
    .await?;
    settle::after_change_of_tier(app, owner, id).await?;
    Ok(view(agent.as_ref().map(|it| &*it.config), contact))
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
