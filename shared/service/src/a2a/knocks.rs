//! Handles knocks: strangers' requests to be let in. A knock calls no tool or model, and only so many can wait.

use a2a::{Message, Part};
use postern_domain::access::{Contact, Credential, DEFAULT_SCOPES, HashedKey, Key, Origin, Tier};
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::{AgentId, ContactId, KeyId, SessionId};
use postern_domain::base::invalid::{at_most, filled};
use postern_domain::request::{Ask, Event, RelayOptions, Request, Turn};
use postern_platform::random;
use postern_platform::store::layout;
use postern_platform::store::records::KnockPlace;

use crate::access::gates::{self, ASK_FOR_A_KEY, Caller};
use crate::access::{self};
use crate::app::retry::until_committed;
use crate::session::incoming::Incoming;
use crate::session::limits::QUEUE_IS_FULL;
use crate::session::snapshot::Snapshot;
use crate::session::{self, changes};
use crate::{Agent, App, Error, agent, request};

const KNOCKS_PER_MINUTE: u32 = 10;
const QUEUE: u16 = 100;
pub const MAX_KNOCK_CHARS: usize = 4000;

/// Proof that an agent accepts knocks, and that this knock is within its rate limit.
pub struct KnockPermit(Agent);

pub struct Knocked {
    /// The stranger's new key, or `None` for a keyless sender, who gets only the task's id.
    pub key: Option<Credential>,
    pub snapshot: Snapshot,
}

pub async fn admit_stranger(app: &App, agent: &AgentId) -> Result<KnockPermit, Error> {
    let agent = agent::enabled(app, agent).await?;
    if !agent.config.knock {
        return Err(Error::Unauthenticated(ASK_FOR_A_KEY));
    }
    gates::count(app, &layout::knock_rate(&agent.record.id), KNOCKS_PER_MINUTE).await?;
    Ok(KnockPermit(agent))
}

pub async fn knock(
    app: &App,
    permit: &KnockPermit,
    name: &str,
    origin: Origin,
    message: Message,
) -> Result<Knocked, Error> {
    queue(app, permit, name, (origin, origin == Origin::Knocked), message).await
}

/// Knocks for a person on the consent page. Their client gets a grant, so no key is made.
pub(crate) async fn knock_for_grant(
    app: &App,
    permit: &KnockPermit,
    name: &str,
    message: Message,
) -> Result<ContactId, Error> {
    Ok(queue(app, permit, name, (Origin::Knocked, false), message).await?.snapshot.session.contact)
}

async fn queue(
    app: &App,
    KnockPermit(agent): &KnockPermit,
    name: &str,
    (origin, gets_key): (Origin, bool),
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
        && let Some(barred) = app.store.get(&layout::barred(id, sender)).await?
        && access::contact(app, &barred.value.0).await?.value.tier == Tier::Blocked
    {
        return Err(Error::Forbidden("the owner has blocked this sender".to_owned()));
    }

    let now = app.clock.now();
    let contact = &Contact::new(ContactId::fresh(id, random()), name, Tier::Unknown, origin, now);
    let key = &gets_key.then(|| Credential::for_contact(&contact.id, random()));
    let incoming = &Incoming::message(message, None);
    let snapshot = until_committed(move || async move {
        let taken = app.store.all(&layout::knocks(id)).await?;
        let place =
            fastrand::choice((0..QUEUE).filter(|place| !taken.contains(&KnockPlace(*place))).collect::<Vec<_>>())
                .ok_or(QUEUE_IS_FULL)?;
        let mut edit = changes::new_session(app, agent, contact, incoming, Request::default().into());
        let turn = Turn { ask, for_backend: Some((1, RelayOptions::default())), is_deferred: false };
        request::handle(app, agent, contact, &mut edit, Event::Opened(turn)).await?;
        edit.session.question.iter_mut().for_each(|question| question.knock = Some(place));

        let change = changes::record(app, edit, Actor::Contact(contact.id.clone()), incoming.cause.clone());
        let mut commit = change.commit(contact, agent.notify());
        commit.put(layout::contact(&contact.id), contact, None).put(layout::knock(id, place), &KnockPlace(place), None);
        if let Some(credential) = key {
            let key = Key {
                id: KeyId::new(&contact.id, &credential.hash()),
                scopes: DEFAULT_SCOPES.into(),
                hashed: HashedKey::new(credential, now),
                expires_at: None,
            };
            commit.put(layout::key(&key.id), &key, None);
        }
        changes::finish(app, &change, commit).await
    });
    Ok(Knocked { snapshot: Box::pin(snapshot).await?, key: key.clone() })
}

/// Reads the task of a message that came with no key. Knowing the task's unguessable id is the only credential.
pub async fn keyless_task(app: &App, agent: &AgentId, id: &SessionId) -> Result<Snapshot, Error> {
    let agent = agent::enabled(app, agent).await?;
    let stored =
        app.store.get(&layout::session(id)).await?.filter(|stored| stored.value.contact.agent() == agent.record.id);
    let contact = access::contact(app, &stored.ok_or(Error::NoSession)?.value.contact).await?.value;
    if !matches!(contact.origin, Origin::Keyless(_)) {
        return Err(Error::NoSession);
    }
    gates::count(app, &layout::rate(&contact.id), agent.config.rate_per_minute.get()).await?;
    session::latest(app, &Caller::without_scopes(agent, contact), id).await
}
