//! Counts the dates that a contact holds, for a kind that has `dates.per_contact`.

use std::num::NonZeroU16;

use postern_domain::base::dates::today;
use postern_domain::base::ids::ContactId;
use postern_domain::represent::{Hold, Kind};
use postern_platform::Outage;
use postern_platform::store::records::HeldDates;
use postern_platform::store::{Commit, Etag, layout};

use crate::App;

pub(super) struct Tally {
    kind: Kind,
    pub holds: Vec<Hold>,
    read: Option<Etag>,
}

impl Tally {
    pub async fn read(app: &App, contact: &ContactId, kind: Kind, limit: NonZeroU16) -> Result<Self, Outage> {
        let (read, held) = app.store.get_to_replace(&layout::held_dates(contact, kind)).await?;
        let HeldDates(mut holds) = held.unwrap_or_default();
        holds.retain(|hold| hold.date >= today(app.clock.now()));
        // A release does not touch this record, so look for released dates once they would make a difference.
        if holds.len() >= limit.get().into() {
            let places: Vec<_> = holds.iter().map(|hold| layout::hold(&contact.agent(), hold)).collect();
            let standing = futures::future::try_join_all(places.iter().map(|place| app.store.get(place))).await?;
            holds.retain(|hold| standing.iter().flatten().any(|stored| stored.value == *hold));
        }
        Ok(Self { kind, holds, read })
    }

    /// Writes the record back, with any date that was `taken`. Turns that race for the last date cannot both commit.
    pub fn add_to(&self, commit: &mut Commit<'_>, contact: &ContactId, taken: Option<&Hold>) {
        let held = HeldDates(self.holds.iter().chain(taken).cloned().collect());
        commit.put(layout::held_dates(contact, self.kind), &held, self.read.as_ref());
    }
}
