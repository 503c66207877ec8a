//! The right to hold a stream open. Each one keeps a Lambda function busy, so they are counted.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use postern_domain::access::Tier;
use postern_domain::base::dates::after;
use postern_domain::base::ids::{ContactId, KeyId};
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::HeldSlot;
use postern_platform::store::layout::{self, StreamsOf};

use crate::access::gates::Caller;
use crate::session::limits::is_stranger;
use crate::{App, Error, access};

/// Anyone can knock and so get a key, so all strangers together get only a tenth of the deployment's streams.
const STRANGERS_SHARE: u32 = 10;

pub struct StreamPermit {
    app: Arc<App>,
    contact: ContactId,
    key: Option<KeyId>,
    idle: SignedDuration,
    slots: Vec<HeldSlot>,
}

impl StreamPermit {
    /// Permits the stream of a message that is about to be sent. Only a backend or a flow can keep that open.
    pub async fn for_turn(app: &Arc<App>, caller: &Caller, deadline: Deadline) -> Result<Self, Error> {
        let config = &caller.agent.config;
        if config.backend().is_none() && config.flows.is_empty() {
            return Ok(Self::uncounted(app, caller));
        }
        Self::counted(app, caller, deadline).await
    }

    /// Takes one of the contact's slots and then one of the deployment's, so that a contact at its limit uses no other.
    pub async fn counted(app: &Arc<App>, caller: &Caller, deadline: Deadline) -> Result<Self, Error> {
        let (mut permit, now) = (Self::uncounted(app, caller), app.clock.now());
        let ends = after(now, deadline.left().try_into().unwrap_or(SignedDuration::MAX));
        let own = if is_stranger(&caller.contact) {
            (
                StreamsOf::Strangers,
                app.settings.max_streams.div_ceil(STRANGERS_SHARE),
                "callers who wait to be let in have",
            )
        } else {
            (StreamsOf::Contact(&caller.contact.id), caller.agent.config.limits.streams.get(), "you have")
        };
        for (contact, limit, who) in [own, (StreamsOf::Everyone, app.settings.max_streams, "this deployment has")] {
            let Some(slot) = app.store.take_slot(layout::streams(contact), limit, now, ends).await? else {
                permit.release().await;
                let remedy = "poll with `GetTask`, use push notifications, or try again later";
                return Err(Error::LimitReached(format!("{who} {limit} streams open, which is the limit; {remedy}")));
            };
            permit.slots.push(slot);
        }
        Ok(permit)
    }

    fn uncounted(app: &Arc<App>, caller: &Caller) -> Self {
        let idle = SignedDuration::from_secs(caller.agent.config.limits.idle_stream_seconds.get().into());
        Self { app: app.clone(), contact: caller.contact.id.clone(), key: caller.key.clone(), idle, slots: Vec::new() }
    }

    /// When the stream ends, if its task waits for someone from now on.
    pub(super) fn idle_until(&self) -> Timestamp {
        after(self.app.clock.now(), self.idle)
    }

    /// Fails if the key has been revoked, or the contact blocked, since the stream opened.
    pub(super) async fn check(&self) -> Result<(), Error> {
        let key = self.key.as_ref();
        let (contact, is_revoked) = futures::try_join!(
            access::contact(&self.app, &self.contact),
            access::is_revoked(&self.app, &self.contact, key.as_slice())
        )?;
        if is_revoked {
            return Err(Error::Unauthenticated("this key has been revoked; ask the owner for another"));
        }
        if contact.value.tier == Tier::Blocked {
            return Err(Error::Forbidden("the owner has blocked this contact".to_owned()));
        }
        Ok(())
    }

    /// Frees the slots. Await this before the response ends, since Lambda then freezes the function.
    pub async fn release(&mut self) {
        release(self.app.clone(), std::mem::take(&mut self.slots)).await;
    }
}

impl Drop for StreamPermit {
    /// Frees the slots of a stream whose client has hung up.
    fn drop(&mut self) {
        if !self.slots.is_empty()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(release(self.app.clone(), std::mem::take(&mut self.slots)));
        }
    }
}

async fn release(app: Arc<App>, slots: Vec<HeldSlot>) {
    // A slot that cannot be freed lapses by itself.
    let released = futures::future::join_all(slots.into_iter().map(|slot| app.store.release_slot(slot))).await;
    released.into_iter().filter_map(Result::err).for_each(|outage| Error::from(outage).log());
}
