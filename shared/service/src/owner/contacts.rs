//! Contacts, their tiers and their keys.

use postern_domain::access::{Contact, Credential, DEFAULT_SCOPES, HashedKey, Key, Origin, Tier};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, ContactId, KeyId};
use postern_domain::base::invalid::filled;
use postern_ledger::Entry;
use postern_platform::random;
use postern_platform::store::{Commit, Page, Stored, Version, layout};
use serde_json::{Value, json};

use super::wire::{ContactView, IssuedKey, KeyView, NewKey};
use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    pub async fn contacts(&self, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<ContactView>, Error> {
        self.applied_agent(agent).await?;
        Ok(self.store.page(&layout::contacts(agent), after).await?.map(Into::into))
    }

    pub async fn keys(&self, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<KeyView>, Error> {
        self.applied_agent(agent).await?;
        Ok(self.store.page(&layout::keys(agent), after).await?.map(Into::into))
    }

    pub async fn create_key(&self, owner: &Owner, agent: &AgentId, new: &NewKey) -> Result<IssuedKey, Error> {
        filled(200, "name", &new.name)?;
        self.applied_agent(agent).await?;
        let id = &ContactId::named(agent, &new.name);
        let issued = until_committed(move || async move {
            let now = self.clock.now();
            let (read, contact) = self.store.get_to_replace(&layout::contact(id)).await?;
            let mut contact =
                contact.unwrap_or_else(|| Contact::new(id.clone(), &new.name, Tier::Known, Origin::Invited, now));
            contact.tier = new.tier.unwrap_or(contact.tier);

            let credential = Credential::for_contact(id, random());
            let scopes =
                new.scopes.clone().filter(|scopes| !scopes.is_empty()).unwrap_or_else(|| DEFAULT_SCOPES.into());
            let key = Key { id: KeyId::new(id, &credential.hash()), scopes, lock: HashedKey::new(&credential, now) };
            let payload = json!({"key": key.id, "scopes": key.scopes, "name": contact.name, "tier": contact.tier});
            let entry = self.append_to_contact(&mut contact, owner, Event::KeyCreated, payload);
            let mut commit = Commit::new(&entry);
            commit.put(layout::contact(id), &contact, read).put(layout::key(&key.id), &key, None);
            let issued =
                IssuedKey { key: credential, contact: contact.id, id: key.id, tier: contact.tier, scopes: key.scopes };
            Ok(Attempt::of(self.store.commit(commit).await?, issued))
        })
        .await?;
        if let Some(tier) = new.tier {
            self.settle_waiting(owner, id, tier).await?;
        }
        Ok(issued)
    }

    pub async fn revoke_key(&self, owner: &Owner, id: &KeyId) -> Result<KeyView, Error> {
        until_committed(move || async move {
            let stored = self.store.get(&layout::key(id)).await?;
            let Stored { value: mut key, version } = stored.ok_or_else(|| Error::NotFound(format!("no key `{id}`")))?;
            if key.lock.revoked_at.is_some() {
                return Ok(Attempt::Done(key.into()));
            }
            let mut contact = self.contact(&id.contact()).await?;
            let entry = self.append_to_contact(&mut contact.value, owner, Event::KeyRevoked, json!({"key": id}));
            key.lock.revoked_at = Some(entry.header.at);
            let mut commit = Commit::new(&entry);
            commit.put(layout::contact(&id.contact()), &contact.value, Some(contact.version));
            commit.put(layout::key(id), &key, Some(version));
            Ok(Attempt::of(self.store.commit(commit).await?, key.into()))
        })
        .await
    }

    pub async fn set_tier(&self, owner: &Owner, id: &ContactId, tier: Tier) -> Result<ContactView, Error> {
        let contact = until_committed(move || async move {
            let Stored { value: mut contact, version } = self.contact(id).await?;
            if contact.tier == tier {
                return Ok(Attempt::Done(contact));
            }
            let payload = json!({"from": std::mem::replace(&mut contact.tier, tier), "to": tier});
            let entry = self.append_to_contact(&mut contact, owner, Event::TierChanged, payload);
            let mut commit = Commit::new(&entry);
            put_contact(&mut commit, &contact, Some(version));
            Ok(Attempt::of(self.store.commit(commit).await?, contact))
        })
        .await?;
        self.settle_waiting(owner, id, tier).await?;
        Ok(contact.into())
    }

    fn append_to_contact(&self, contact: &mut Contact, owner: &Owner, event: Event, payload: Value) -> Entry {
        self.append(&mut contact.head, chains::contact(&contact.id), Some(&contact.id.agent()), owner, event, payload)
    }
}

/// For a commit that may have changed the contact's tier.
pub(super) fn put_contact(commit: &mut Commit<'_>, contact: &Contact, read: Option<Version>) {
    commit.put(layout::contact(&contact.id), contact, read);
    if let (Tier::Blocked, Origin::Keyless(Some(sender))) = (contact.tier, contact.origin) {
        commit.overwrite(layout::barred(&contact.id.agent(), sender), &contact.id);
    }
}
