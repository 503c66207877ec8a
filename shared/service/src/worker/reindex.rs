//! Brings what 0.1.0 stored beside an item up to date: an inbox item's place in its index, and a deal's expiry.
//!
//! It runs daily and not just once, because a rollback can store more such items at any time.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::civil::Date;
use postern_domain::base::dates::{days_after, today};
use postern_domain::base::ids::AgentId;
use postern_domain::represent::Holder;
use postern_platform::Outage;
use postern_platform::store::Record;
use postern_platform::store::layout::{self, KeyRange, Place};
use postern_platform::store::records::LastSweep;

use crate::{App, Error};

const TIME_LIMIT: Duration = Duration::from_secs(200);
const AT_ONCE: usize = 16;

pub(super) async fn if_due(app: &App) -> Result<(), Error> {
    let now = app.clock.now();
    if app.store.get(&layout::reindexed()).await?.is_some_and(|last| now < days_after(last.value.0, 1)) {
        return Ok(());
    }
    let every_agent = async {
        for agent in app.store.list(&layout::agents()).await?.items {
            reindex_agent(app, &agent.id).await?;
        }
        app.store.cache(&layout::reindexed(), &LastSweep(now)).await
    };
    Ok(tokio::time::timeout(TIME_LIMIT, every_agent)
        .await
        .map_err(|_| Outage::new("reindexing", "it took too long"))??)
}

async fn reindex_agent(app: &App, agent: &AgentId) -> Result<(), Outage> {
    reindex(app, &layout::inbox(agent), |item| Some(layout::inbox_item(&item.contact, &item.question.id))).await?;
    reindex(app, &layout::holds(agent, &(today(app.clock.now())..=Date::MAX)), |hold| match hold.holder {
        Holder::Accepted { session_id, .. } => Some(layout::session(&session_id)),
        Holder::Blocked { .. } => None,
    })
    .await
}

/// Reindexes the item that each one in `range` leads to.
async fn reindex<T: Record, U: Record>(
    app: &App,
    range: &KeyRange<T>,
    place_of: fn(T) -> Option<Place<U>>,
) -> Result<(), Outage> {
    let mut after = None;
    loop {
        let page = app.store.page(range, after.as_deref()).await?;
        let places: Vec<_> = page.items.into_iter().filter_map(place_of).collect();
        stream::iter(places)
            .map(Ok)
            .try_for_each_concurrent(AT_ONCE, |place| async move { app.store.reindex(&place).await })
            .await?;
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}
