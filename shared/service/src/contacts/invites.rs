//! Makes, lists and withdraws the one-time codes with which people connect their assistants.

use postern_api::oauth::{InviteStatus, InviteView, IssuedInvite, NewInvite};
use postern_domain::access::{Invite, ListedInvite};
use postern_domain::base::audit::Event;
use postern_domain::base::ids::{AgentId, ContactId, KeyId};
use postern_domain::base::invalid::filled;
use postern_domain::base::page::Page;
use postern_platform::random;
use postern_platform::store::{BATCH_ITEMS, Commit, Stored, layout};
use serde_json::json;

use super::{append_to_contact, named, put_named, readable};
use crate::access::admins::{Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::inbox::settle;
use crate::{App, Error, access, agent};

/// Makes a code for the consent page, and its contact if the name is new.
pub async fn create(app: &App, owner: &Owner, agent: &AgentId, new: &NewInvite) -> Result<IssuedInvite, Error> {
    filled(200, "name", &new.name)?;
    agent::applied(app, agent).await?;
    let declaring = &readable(app, agent).await?;
    let issued = until_committed(move || async move {
        let (read, mut contact) = named(app, agent, declaring.as_ref(), &new.name, new.tier).await?;
        let now = app.clock.now();
        let (code, invite) = (Invite::code(random()), Invite::new(contact.id.clone(), now));
        let (listed, expires_at) = (ListedInvite::new(&invite, Invite::hash(&code), now), invite.expires_at);
        let payload =
            json!({"invitation": listed.id, "name": contact.name, "tier": contact.tier, "expiresAt": expires_at});
        let entry = append_to_contact(app, &mut contact, owner, Event::ContactInvited, payload);
        let mut commit = Commit::new(&entry);
        put_named(&mut commit, &contact, read.as_ref());
        commit.put(layout::invite(listed.hash), &invite, None).put(layout::listed_invite(&listed.id), &listed, None);
        let url = app.settings.public_url.mcp(agent);
        let issued = IssuedInvite { code, url, id: listed.id, contact: contact.id, tier: contact.tier, expires_at };
        Ok(Attempt::of(app.store.commit(commit).await?, issued))
    })
    .await?;
    if new.tier.is_some() {
        settle::after_change_of_tier(app, owner, &issued.contact).await?;
    }
    Ok(issued)
}

/// Lists those that have not expired. A page may be empty and still have a `next`.
pub async fn list(
    app: &App,
    _: &Admin,
    (agent, contact): (&AgentId, Option<&ContactId>),
    after: Option<&str>,
) -> Result<Page<InviteView>, Error> {
    agent::applied(app, agent).await?;
    let range = contact.map_or_else(|| layout::invites(agent), layout::invites_of);
    let mut page = app.store.short_page(&range, after, BATCH_ITEMS).await?;
    page.items.retain(|listed| app.clock.now() < listed.expires_at);
    let codes: Vec<_> = page.items.iter().map(|listed| layout::invite(listed.hash)).collect();
    let unused = app.store.batch(&codes.iter().map(layout::Place::address).collect::<Vec<_>>()).await?;
    let is_unused = |listed: &ListedInvite| unused.has(&layout::invite(listed.hash));
    // A code that is gone may have been withdrawn since the page was read, so those are read again.
    let gone = page.items.iter().filter(|listed| !is_unused(listed));
    let gone =
        app.store.get_all(&gone.map(|listed| layout::listed_invite(&listed.id)).collect::<Vec<_>>()).await?.items;
    Ok(page.map(|listed| {
        let status = match gone.iter().find(|gone| gone.id == listed.id).and_then(|gone| gone.withdrawn_at) {
            Some(_) => InviteStatus::Withdrawn,
            None if is_unused(&listed) => InviteStatus::Open,
            None => InviteStatus::Used,
        };
        InviteView::new(listed, status)
    }))
}

/// Consent deletes the same item under the same condition, so a code is either used or withdrawn, and never both.
pub async fn withdraw(app: &App, owner: &Owner, id: &KeyId) -> Result<InviteView, Error> {
    until_committed(move || async move {
        let stored = app.store.get(&layout::listed_invite(id)).await?;
        let stored = stored.filter(|stored| app.clock.now() < stored.value.expires_at);
        let gone = || Error::NotFound(format!("no invitation `{id}`; it may have expired"));
        let Stored { value: mut listed, etag } = stored.ok_or_else(gone)?;
        if listed.withdrawn_at.is_some() {
            return Ok(Attempt::Done(InviteView::new(listed, InviteStatus::Withdrawn)));
        }
        let Some(invite) = app.store.get(&layout::invite(listed.hash)).await? else {
            // Another withdrawal may have come between the two reads.
            let again = app.store.get(&layout::listed_invite(id)).await?;
            if again.is_some_and(|again| again.value.withdrawn_at.is_none()) {
                return Err(Error::conflict("this invitation has been used; end the grant that it made"));
            }
            return Ok(Attempt::Overtaken);
        };
        let mut contact = access::contact(app, &id.contact()).await?;
        let payload = json!({"invitation": id});
        let entry = append_to_contact(app, &mut contact.value, owner, Event::InvitationWithdrawn, payload);
        listed.withdrawn_at = Some(entry.header.at);
        let mut commit = Commit::new(&entry);
        commit.put(layout::contact(&id.contact()), &contact.value, Some(&contact.etag));
        commit.put(layout::listed_invite(id), &listed, Some(&etag));
        commit.delete_unchanged(layout::invite(listed.hash), &invite.etag);
        Ok(Attempt::of(app.store.commit(commit).await?, InviteView::new(listed, InviteStatus::Withdrawn)))
    })
    .await
}
