//! Strangers asking to be let in. A knock calls no tool and no model, and only so many can wait.

use a2a::{Message, Part};
use postern_domain::access::{Contact, Credential, DEFAULT_SCOPES, HashedKey, Key, Origin, Tier};
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::{AgentId, ContactId, KeyId, SessionId};
use postern_domain::base::invalid::{at_most, filled};
use postern_domain::request::{Ask, Request};
use postern_platform::random;
use postern_platform::store::layout;

use crate::gates::{ASK_FOR_A_KEY, Caller};
use crate::retry::until_committed;
use crate::sessions::{Incoming, Snapshot};
use crate::{Agent, Error, Service};

const KNOCKS_PER_MINUTE: u32 = 10;
const QUEUE: u16 = 100;
/// How much one who has knocked may have waiting, the knock included.
const ITEMS_PER_STRANGER: usize = 5;
pub const MAX_KNOCK_CHARS: usize = 4000;
const QUEUE_IS_FULL: Error = Error::RateLimited { retry_after: 3600 };

/// An agent that takes knocks, and has room for one more this minute.
pub struct KnockPermit(Agent);

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Knock {
    pub name: String,
    pub message: String,
}

pub struct Knocked {
    /// None for a stranger who has only the task's id.
    pub key: Option<Credential>,
    pub moment: Snapshot,
}

impl Service {
    pub async fn admit_stranger(&self, agent: &AgentId) -> Result<KnockPermit, Error> {
        let agent = self.enabled_agent(agent).await?;
        if !agent.config.knock {
            return Err(Error::Unauthenticated(ASK_FOR_A_KEY));
        }
        self.count(&layout::knock_rate(&agent.record.id), KNOCKS_PER_MINUTE).await?;
        Ok(KnockPermit(agent))
    }

    pub async fn knock(
        &self,
        KnockPermit(agent): &KnockPermit,
        name: &str,
        origin: Origin,
        message: Message,
    ) -> Result<Knocked, Error> {
        let ask = &Ask::read(&message)?;
        filled(200, "name", name)?;
        at_most(
            MAX_KNOCK_CHARS,
            "message",
            &message.parts.iter().filter_map(Part::as_text).collect::<Vec<_>>().join("\n"),
        )?;
        let id = &agent.record.id;
        if let Origin::Keyless(Some(sender)) = origin
            && let Some(barred) = self.store.get(&layout::barred(id, sender)).await?
            && self.contact(&barred.value).await?.value.tier == Tier::Blocked
        {
            return Err(Error::Forbidden("the owner has blocked this sender".to_owned()));
        }

        let now = self.clock.now();
        let contact = &Contact::new(ContactId::fresh(id, random()), name, Tier::Unknown, origin, now);
        let key = &(origin == Origin::Knocked).then(|| Credential::for_contact(&contact.id, random()));
        let heard = &Incoming::message(message, None);
        let moment = until_committed(move || async move {
            let taken = self.store.all(&layout::knocks(id)).await?;
            let place = fastrand::choice((0..QUEUE).filter(|place| !taken.contains(place)).collect::<Vec<_>>())
                .ok_or(QUEUE_IS_FULL)?;
            let mut request = Request::default();
            request.hear(ask);
            request.unsent.push(1);
            let mut editing = self.new_session(agent, contact, heard, request.clone().into());
            self.handle(agent, contact.tier, &mut editing.session, request).await?;
            editing.session.question.iter_mut().for_each(|question| question.knock = Some(place));

            let change = self.record(editing, Actor::Contact(contact.id.clone()), heard.cause.clone());
            let mut commit = change.commit(contact, agent.notify());
            commit.put(layout::contact(&contact.id), contact, None).put(layout::knock(id, place), &place, None);
            if let Some(credential) = key {
                let key = Key {
                    id: KeyId::new(&contact.id, &credential.hash()),
                    scopes: DEFAULT_SCOPES.into(),
                    lock: HashedKey::new(credential, now),
                };
                commit.put(layout::key(&key.id), &key, None);
            }
            self.finish(&change, commit).await
        });
        Ok(Knocked { moment: Box::pin(moment).await?, key: key.clone() })
    }

    /// Keeps a stranger's new key from filling the inbox.
    pub(crate) async fn check_room_for(&self, contact: &Contact) -> Result<(), Error> {
        let is_stranger = contact.tier == Tier::Unknown && contact.origin != Origin::Invited;
        if is_stranger && self.store.all(&layout::inbox_from(&contact.id)).await?.len() >= ITEMS_PER_STRANGER {
            return Err(QUEUE_IS_FULL);
        }
        Ok(())
    }

    /// The task of a message that came with no key. Its unguessable id is its only handle.
    pub async fn keyless_task(&self, agent: &AgentId, id: &SessionId) -> Result<Snapshot, Error> {
        let agent = self.enabled_agent(agent).await?;
        let stored = self
            .store
            .get(&layout::session(id))
            .await?
            .filter(|stored| stored.value.contact.agent() == agent.record.id);
        let contact = self.contact(&stored.ok_or(Error::NoSession)?.value.contact).await?.value;
        if !matches!(contact.origin, Origin::Keyless(_)) {
            return Err(Error::NoSession);
        }
        self.count(&layout::rate(&contact.id), agent.config.rate_per_minute.get()).await?;
        self.latest(&Caller::without_scopes(agent, contact), id).await
    }
}
