//! Adds to inbox items what has to be worked out as they are read, so that revoking a key or taking a date need not
//! rewrite any.

use std::collections::HashSet;

use postern_domain::represent::answers::free_slot;
use postern_domain::represent::rules::Facts;
use postern_domain::session::InboxItem;
use postern_platform::store::layout;

use crate::represent::imported;
use crate::request::writes;
use crate::{App, Error, agent};

/// The items are all one agent's.
pub(crate) async fn add(app: &App, items: &mut [InboxItem]) -> Result<(), Error> {
    warn_of_keys(app, items).await?;
    mark_self_named(app, items).await?;
    match Box::pin(mark_closed_dates(app, items)).await {
        // An owner must still see the inbox of an agent whose config this version cannot read.
        Err(error) if error.why_unreadable().is_some() => Ok(()),
        marked => marked,
    }
}

async fn warn_of_keys(app: &App, items: &mut [InboxItem]) -> Result<(), Error> {
    let mut with_writes: Vec<_> = items.iter_mut().filter(|item| item.write.is_some()).collect();
    let alike = with_writes.chunk_by_mut(|one, next| (&one.contact, &one.keys) == (&next.contact, &next.keys));
    let warn = alike.map(|items| async move {
        let warning = match writes::warning(app, &items[0].contact, &items[0].keys).await {
            Err(error) if error.why_unreadable().is_some() => {
                Some("This version cannot read the key that asked for this write.".to_owned())
            }
            warning => warning?,
        };
        for item in items {
            item.warning.clone_from(&warning);
        }
        Ok(())
    });
    futures::future::try_join_all(warn.collect::<Vec<_>>()).await.map(drop)
}

async fn mark_self_named(app: &App, items: &mut [InboxItem]) -> Result<(), Error> {
    let ids: HashSet<_> = items.iter().map(|item| &item.contact).collect();
    let contacts = app.store.get_all(&ids.into_iter().map(layout::contact).collect::<Vec<_>>()).await?.items;
    for item in items {
        item.is_self_named = contacts.iter().any(|contact| contact.id == item.contact && contact.is_self_named());
    }
    Ok(())
}

async fn mark_closed_dates(app: &App, items: &mut [InboxItem]) -> Result<(), Error> {
    let date_of = |item: &InboxItem| item.proposal.as_ref()?.date();
    let dates = || items.iter().filter_map(date_of).map(|(_, date)| date);
    let Some((first, last)) = dates().min().zip(dates().max()) else { return Ok(()) };
    let Some(agent) = agent::find(app, &items[0].agent).await? else { return Ok(()) };
    let (calendar, imported) =
        futures::try_join!(app.store.calendar(&agent.record.id, first..=last), imported::load(app, &agent))?;
    let facts = Facts::without_history(app.clock.now(), agent.config.represent.as_ref(), &calendar, &imported);
    for item in items {
        item.is_date_closed = date_of(item).is_some_and(|(kind, date)| free_slot(kind, date, &facts) == Ok(None));
    }
    Ok(())
}
