//! Who may do what: the gates for contacts, admins and signed-in people.

pub mod admin_keys;
pub mod admins;
pub mod gates;
pub mod invitations;
pub(crate) mod issuers;
pub mod owners;
pub mod prefetch;
pub(crate) mod rates;
pub mod sign_in;
pub(crate) mod tokens;

use postern_domain::access::{Contact, Grant, Origin, Tier};
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::ids::{ContactId, KeyId};
use postern_platform::store::records::BarredSender;
use postern_platform::store::{Commit, Etag, Stored, layout};

use crate::{App, Error};

pub(crate) async fn contact(app: &App, id: &ContactId) -> Result<Stored<Contact>, Error> {
    app.store.get(&layout::contact(id)).await?.ok_or_else(|| Error::NotFound(format!("no contact `{id}`")))
}

/// Whether any of the keys or grants that began some work has been revoked since, or has expired. 0.1.0 did not note them, so
/// work with no keys counts as revoked once all of its contact's keys are.
pub(crate) async fn is_revoked(app: &App, contact: &ContactId, keys: &[&KeyId]) -> Result<bool, Error> {
    if keys.is_empty() {
        let all = app.store.all(&layout::keys_of(contact)).await?;
        return Ok(!all.is_empty() && all.iter().all(|key| !key.is_live(app.clock.now())));
    }
    for id in keys {
        if !is_live(app, id).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the key or the grant with this id still works.
pub(crate) async fn is_live(app: &App, id: &KeyId) -> Result<bool, Error> {
    let now = app.clock.now();
    if let Some(key) = app.store.get(&layout::key(id)).await? {
        return Ok(key.value.is_live(now));
    }
    match app.store.get(&layout::grant(id)).await?.map(|stored| stored.value).filter(|grant| grant.is_live(now)) {
        Some(Grant { key: Some(key), .. }) => {
            Ok(app.store.get(&layout::key(&key)).await?.is_some_and(|key| key.value.is_live(now)))
        }
        Some(Grant { issuer: Some(url), .. }) => Ok(Box::pin(crate::agent::find(app, &id.contact().agent()))
            .await?
            .is_some_and(|it| it.config.has_issuer(&url))),
        grant => Ok(grant.is_some()),
    }
}

/// Refuses to change a contact that has been erased, which would store its name again or let it back in.
pub(crate) fn check_not_erased(contact: &Contact) -> Result<(), Error> {
    contact.erased_at.map_or(Ok(()), |_| Err(Error::conflict("this contact has been erased; make a new one")))
}

/// Refuses a tier that the next `apply` would undo. A block is the exception, as it outlasts any.
pub(crate) fn check_tier(config: &AgentConfig, contact: &Contact) -> Result<(), Error> {
    match config.declaration_of(contact) {
        Some((_, declared)) if ![Tier::Blocked, declared.tier].contains(&contact.tier) => Err(Error::conflict(
            format!("the config declares this contact as `{}`; change it there, and apply that", declared.tier),
        )),
        _ => Ok(()),
    }
}

/// Adds a contact whose tier may have changed to the commit. Blocking a keyless contact also bars their address.
pub(crate) fn put_contact(commit: &mut Commit<'_>, contact: &Contact, read: Option<&Etag>) {
    commit.put(layout::contact(&contact.id), contact, read);
    if let (Tier::Blocked, Origin::Keyless(Some(sender))) = (contact.tier, contact.origin) {
        commit.overwrite(layout::barred(&contact.id.agent(), sender), &BarredSender(contact.id.clone()));
    }
}
