//! Lists and searches an agent's inbox.

use jiff::{SignedDuration, Timestamp};
use postern_domain::audit::Period;
use postern_domain::base::dates::after;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::page::Page;
use postern_domain::base::search::Search;
use postern_domain::inbox::ItemKind;
use postern_domain::session::InboxItem;
use postern_platform::store::layout;

use super::cautions;
use crate::access::admins::Admin;
use crate::{App, Error, agent};

/// Allows for the clock of the function that stored an item.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

/// Which part of an inbox to list, and how.
pub struct Listing<'a> {
    pub after: Option<&'a str>,
    pub limit: u8,
    pub includes_deferred: bool,
    pub is_summary: bool,
    pub is_oldest_first: bool,
    pub contact: Option<ContactId>,
    pub search: Search,
    pub kind: Option<ItemKind>,
    pub period: Period,
}

impl Listing<'_> {
    /// Whether items have to be read to see if they are wanted.
    fn sifts(&self) -> bool {
        !self.search.is_empty() || self.kind.is_some() || self.period != Period::ALWAYS
    }

    fn wants(&self, item: &InboxItem, now: Timestamp) -> bool {
        (self.includes_deferred || item.is_due(now))
            && self.kind.is_none_or(|kind| kind == item.question.kind)
            && self.period.contains(item.question.created_at)
            && self.search.finds(|| item.searched())
    }
}

/// A search reads up to a megabyte for each page, so a page may be empty and still have a `next`.
pub async fn list(app: &App, _: &Admin, agent: &AgentId, listing: &Listing<'_>) -> Result<Page<InboxItem>, Error> {
    agent::applied(app, agent).await?;
    let range = listing.contact.as_ref().map_or_else(|| layout::inbox(agent), layout::inbox_from);
    let mut page = match (listing.is_oldest_first, listing.sifts()) {
        (true, sifts) if sifts || listing.contact.is_some() => {
            return Err(Invalid::new("order", "cannot go with a filter", "leave it out").into());
        }
        (true, _) => oldest_first(app, agent, listing).await?,
        (false, true) => app.store.page(&range, listing.after).await?,
        (false, false) => app.store.short_page(&range, listing.after, listing.limit).await?,
    };
    page.items.retain(|item| listing.wants(item, app.clock.now()));
    if page.items.len() > listing.limit.into() {
        page.items.truncate(listing.limit.into());
        page.next = page.items.last().map(layout::after_inbox_item);
    }
    cautions::add(app, &mut page.items).await?;
    page.items.iter_mut().filter(|_| listing.is_summary).for_each(InboxItem::summarise);
    Ok(page)
}

async fn oldest_first(app: &App, agent: &AgentId, listing: &Listing<'_>) -> Result<Page<InboxItem>, Error> {
    // The index lags, and lacks 0.1.0's items until the worker's upkeep. So an inbox of one page is read without it.
    if listing.after.is_none() {
        let mut whole = app.store.short_page(&layout::inbox(agent), None, listing.limit).await?;
        if whole.next.is_none() {
            whole.items.sort_by_key(|item| item.question.deferred_until.unwrap_or(item.question.created_at));
            return Ok(whole);
        }
    }
    let shown_by = if listing.includes_deferred { Timestamp::MAX } else { after(app.clock.now(), CLOCK_SKEW) };
    Ok(app.store.inbox_by_age(agent, shown_by, listing.after, listing.limit).await?)
}
