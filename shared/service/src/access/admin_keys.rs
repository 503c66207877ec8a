//! Lists, creates and revokes admin keys.

use postern_api::access::{AdminKeyView, IssuedAdminKey, NewAdminKey};
use postern_domain::access::{AdminKey, Credential, HashedKey};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::AdminKeyId;
use postern_domain::base::invalid::filled;
use postern_domain::base::page::Page;
use postern_ledger::Head;
use postern_platform::random;
use postern_platform::store::{Commit, Stored, layout};
use serde_json::json;

use crate::access::admins::{self, Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error};

pub async fn list(app: &App, _: &Admin, after: Option<&str>) -> Result<Page<AdminKeyView>, Error> {
    Ok(app.store.page(&layout::admin_keys(), after).await?.map(Into::into))
}

pub async fn create(app: &App, owner: &Owner, new: &NewAdminKey) -> Result<IssuedAdminKey, Error> {
    filled(200, "name", &new.name)?;
    until_committed(move || async move {
        let credential = Credential::for_admin(random());
        let id = AdminKeyId::new(&credential.hash());
        let mut head = Head::default();
        let entry = admins::append(app, &mut head, chains::admin_key(&id), None, owner, Event::KeyCreated, json!(new));
        let hashed = HashedKey::new(&credential, entry.header.at);
        let key = AdminKey { id: id.clone(), name: new.name.trim().to_owned(), read_only: new.read_only, hashed, head };
        let mut commit = Commit::new(&entry);
        commit.put(layout::admin_key(&id), &key, None);
        let issued = IssuedAdminKey { key: credential, id, read_only: new.read_only };
        Ok(Attempt::of(app.store.commit(commit).await?, issued))
    })
    .await
}

pub async fn revoke(app: &App, owner: &Owner, id: &AdminKeyId) -> Result<AdminKeyView, Error> {
    until_committed(move || async move {
        let stored = app.store.get(&layout::admin_key(id)).await?;
        let Stored { value: mut key, etag } = stored.ok_or_else(|| Error::NotFound(format!("no admin key `{id}`")))?;
        if key.hashed.revoked_at.is_some() {
            return Ok(Attempt::Done(key.into()));
        }
        let entry =
            admins::append(app, &mut key.head, chains::admin_key(id), None, owner, Event::KeyRevoked, json!({}));
        key.hashed.revoked_at = Some(entry.header.at);
        let mut commit = Commit::new(&entry);
        commit.put(layout::admin_key(id), &key, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, key.into()))
    })
    .await
}
