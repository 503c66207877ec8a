//! Reading ahead. For a key that this instance has admitted before, a proposal's reads and its count go out with
//! the gates' own reads. The gates still decide on what they read now.

use std::collections::HashMap;
use std::sync::Mutex;

use jiff::civil::Date;
use postern_domain::access::Credential;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{ContactId, SessionId};
use postern_domain::represent::{Calendar, Kind, Proposal};
use postern_platform::locked;
use postern_platform::store::Ahead;
use postern_platform::store::layout::{self, Address};

use crate::Agent;
use crate::sessions::Incoming;

const MAX_REGULARS: usize = 10_000;

/// What a proposal will need to read.
pub struct Prefetch {
    session: Option<SessionId>,
    replay: Option<Digest>,
    pub(crate) date: Option<Date>,
}

/// What has been read for a request's first attempt.
#[derive(Debug, Default)]
pub(crate) struct Prefetched {
    pub items: Ahead,
    calendar: Mutex<Option<Calendar>>,
}

/// A key's agent, as it was at the key's last request.
#[derive(Clone)]
pub(crate) struct KnownKey {
    pub per_minute: u32,
    kinds: Vec<Kind>,
}

/// By the whole key's hash, so that no stranger can have a contact's requests counted or their items read.
#[derive(Default)]
pub(crate) struct KnownKeys(Mutex<HashMap<Digest, KnownKey>>);

impl Prefetch {
    pub fn of(proposal: &Proposal, heard: &Incoming) -> Self {
        Self {
            session: proposal.session.clone(),
            replay: heard.replay.map(|(key, _)| key),
            date: proposal.stated_date(),
        }
    }

    pub(crate) fn addresses(&self, contact: &ContactId, regular: &KnownKey) -> Vec<Address> {
        let windows = regular.kinds.iter().map(|kind| layout::window(contact, *kind).address().clone());
        let session = self.session.as_ref().map(|id| layout::session(id).address().clone());
        windows.chain(session).chain(self.replay.map(|key| layout::replay(contact, key).address().clone())).collect()
    }
}

impl Prefetched {
    pub fn new(items: Ahead, calendar: Option<Calendar>) -> Self {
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

impl KnownKeys {
    pub fn find(&self, key: &Credential) -> Option<KnownKey> {
        locked(&self.0).get(&key.hash()).cloned()
    }

    /// With no agent, the key no longer opens.
    pub fn note(&self, key: &Credential, agent: Option<&Agent>) {
        let mut regulars = locked(&self.0);
        if regulars.len() >= MAX_REGULARS {
            regulars.clear();
        }
        match agent.map(|agent| &agent.config) {
            Some(config) => regulars.insert(
                key.hash(),
                KnownKey {
                    per_minute: config.rate_per_minute.get(),
                    kinds: config.kinds().map(|(kind, _)| kind).collect(),
                },
            ),
            None => regulars.remove(&key.hash()),
        };
    }
}
