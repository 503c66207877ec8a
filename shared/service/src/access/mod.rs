//! Who may do what: the gates for contacts, admins and signed-in people.

pub mod admin_keys;
pub mod admins;
pub mod gates;
pub mod invitations;
pub mod owners;
pub mod prefetch;
pub mod sign_in;

use postern_domain::access::{Contact, Origin, Tier};
use postern_domain::base::ids::ContactId;
use postern_platform::store::records::BarredSender;
use postern_platform::store::{Commit, Etag, Stored, layout};

use crate::{App, Error};

pub(crate) async fn contact(app: &App, id: &ContactId) -> Result<Stored<Contact>, Error> {
    app.store.get(&layout::contact(id)).await?.ok_or_else(|| Error::NotFound(format!("no contact `{id}`")))
}

/// Adds a contact whose tier may have changed to the commit. Blocking a keyless contact also bars their address.
pub(crate) fn put_contact(commit: &mut Commit<'_>, contact: &Contact, read: Option<&Etag>) {
    commit.put(layout::contact(&contact.id), contact, read);
    if let (Tier::Blocked, Origin::Keyless(Some(sender))) = (contact.tier, contact.origin) {
        commit.overwrite(layout::barred(&contact.id.agent(), sender), &BarredSender(contact.id.clone()));
    }
}
