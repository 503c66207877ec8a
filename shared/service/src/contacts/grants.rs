//! Lists, changes and ends the grants under which OAuth clients call as an agent's contacts.

use postern_api::oauth::{GrantView, NewScopes};
use postern_domain::access::Grant;
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, ContactId, KeyId};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::page::Page;
use postern_ledger::Entry;
use postern_platform::random;
use postern_platform::store::{BATCH_ITEMS, Commit, Stored, layout};
use serde_json::{Value, json};

use crate::access::admins::{Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error, agent};

pub async fn list(
    app: &App,
    _: &Admin,
    (agent, contact): (&AgentId, Option<&ContactId>),
    after: Option<&str>,
) -> Result<Page<GrantView>, Error> {
    agent::applied(app, agent).await?;
    let page = app
        .store
        .short_page(&contact.map_or_else(|| layout::grants(agent), layout::grants_of), after, BATCH_ITEMS)
        .await?;
    let ids: std::collections::BTreeSet<_> = page.items.iter().filter_map(|grant| grant.key.as_ref()).collect();
    let keys = app.store.get_all(&ids.into_iter().map(layout::key).collect::<Vec<_>>()).await?.items;
    Ok(page.map(|grant| {
        let mut view = GrantView::from(grant);
        if let Some(key) = keys.iter().find(|key| Some(&key.id) == view.key.as_ref()) {
            view.ended_at = view.ended_at.or(key.hashed.revoked_at);
            view.expires_at = key.expires_at.map_or(view.expires_at, |at| at.min(view.expires_at));
        }
        view
    }))
}

async fn stored(app: &App, id: &KeyId) -> Result<Stored<Grant>, Error> {
    app.store.get(&layout::grant(id)).await?.ok_or_else(|| Error::NotFound(format!("no grant `{id}`")))
}

/// Sets a grant's scopes. They hold for the tokens that it has already issued too.
pub async fn set_scopes(app: &App, owner: &Owner, id: &KeyId, new: &NewScopes) -> Result<GrantView, Error> {
    if new.scopes.is_empty() {
        return Err(Invalid::new("scopes", "is empty", "give at least one, or end the grant").into());
    }
    until_committed(move || async move {
        let Stored { value: mut grant, etag } = stored(app, id).await?;
        if !grant.is_live(app.clock.now()) {
            return Err(Error::conflict("this grant has ended; its person must connect again"));
        }
        if let Some(key) = &grant.key
            && app.store.get(&layout::key(key)).await?.is_none_or(|key| !new.scopes.is_subset(&key.value.scopes))
        {
            return Err(
                Invalid::new("scopes", "is beyond the grant's key", "give its person a key that has them").into()
            );
        }
        grant.scopes.clone_from(&new.scopes);
        let entry = append(app, &mut grant, &owner.actor, Event::GrantChanged, json!(new));
        let mut commit = Commit::new(&entry);
        commit.put(layout::grant(id), &grant, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, grant.into()))
    })
    .await
}

pub async fn end(app: &App, owner: &Owner, id: &KeyId) -> Result<GrantView, Error> {
    end_as(app, &owner.actor, id, "owner").await
}

pub(crate) async fn end_as(app: &App, actor: &Actor, id: &KeyId, why: &str) -> Result<GrantView, Error> {
    until_committed(move || async move {
        let Stored { value: mut grant, etag } = stored(app, id).await?;
        if grant.ended_at.is_some() {
            return Ok(Attempt::Done(grant.into()));
        }
        let entry = append(app, &mut grant, actor, Event::GrantEnded, json!({"why": why}));
        grant.ended_at = Some(entry.header.at);
        let mut commit = Commit::new(&entry);
        commit.put(layout::grant(id), &grant, Some(&etag));
        Ok(Attempt::of(app.store.commit(commit).await?, grant.into()))
    })
    .await
}

pub(crate) fn append(app: &App, grant: &mut Grant, actor: &Actor, event: Event, payload: Value) -> Entry {
    let agent = Some(grant.id.contact().agent());
    let draft = Draft { chain: chains::grant(&grant.id), agent, actor: actor.clone(), event, payload };
    grant.head.append(draft, app.clock.now(), random())
}
