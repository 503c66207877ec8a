//! Prefetching saves round trips. For a key that this instance has admitted before, a proposal's reads and the rate
//! count are sent together with the gates' own reads. The gates still decide on fresh data.

use std::sync::Mutex;

use jiff::civil::Date;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{ContactId, SessionId};
use postern_domain::represent::{Calendar, Proposal};
use postern_platform::locked;
use postern_platform::store::PrefetchedItems;
use postern_platform::store::layout::{self, Address};

use crate::app::known_keys::KnownKey;

/// What a proposal will need to read.
pub struct Prefetch {
    session: Option<SessionId>,
    replay: Option<Digest>,
    pub(crate) date: Option<Date>,
}

/// The prefetched data, which serves only a request's first attempt.
#[derive(Debug, Default)]
pub(crate) struct Prefetched {
    pub items: PrefetchedItems,
    calendar: Mutex<Option<Calendar>>,
}

impl Prefetch {
    pub fn of(proposal: &Proposal, replay: Option<Digest>) -> Self {
        Self { session: proposal.session.clone(), replay, date: proposal.stated_date() }
    }

    pub(crate) fn addresses(&self, contact: &ContactId, known: &KnownKey) -> Vec<Address> {
        let windows = known.kinds.iter().map(|kind| layout::window(contact, *kind).address().clone());
        let session = self.session.as_ref().map(|id| layout::session(id).address().clone());
        windows.chain(session).chain(self.replay.map(|key| layout::replay(contact, key).address().clone())).collect()
    }
}

impl Prefetched {
    pub fn new(items: PrefetchedItems, calendar: Option<Calendar>) -> Self {
        Self { items, calendar: Mutex::new(calendar) }
    }

    pub fn calendar_of(&self, date: Date) -> Option<Calendar> {
        locked(&self.calendar).take().filter(|calendar| calendar.read == Some(date..=date))
    }

    pub fn clear(&self) {
        self.items.clear();
        locked(&self.calendar).take();
    }
}
