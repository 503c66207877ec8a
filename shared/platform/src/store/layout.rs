//! The key design of the `state` table. Every read is by key or by a range within one partition.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::Date;
use postern_domain::access::{
    AdminKey, Contact, Erasure, Grant, Invite, Key, Link, ListedInvite, SealedSecret, Token, UserId,
};
use postern_domain::agent::AgentRecord;
use postern_domain::agent::config::Channel;
use postern_domain::agent::feed::Feed;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, SessionId};
use postern_domain::base::text::fold;
use postern_domain::debate::{Debate, Decision};
use postern_domain::jobs::{DeadLetter, Lane, QueuedJob};
use postern_domain::oauth::Client;
use postern_domain::outgoing::Outgoing;
use postern_domain::peer_tasks::{PeerTask, PeersRecord};
use postern_domain::represent::imported::{BusyDates, CalendarSource};
use postern_domain::represent::{Hold, Holder, Kind, Window};
use postern_domain::rules::approvals::ApprovedDay;
use postern_domain::session::{InboxItem, Replay, Session};

use super::index;
use crate::store::records::{
    ArchivedSize, BarredSender, CardSignature, HeldDates, KnockPlace, LastCall, LastSweep, NamedContact, RetentionMark,
    SealingMarks, WaitingLetter, WaitingTask,
};

/// The prefix of a job's partition key. The table's stream wakes the worker for each new item with this prefix.
pub const JOB_PREFIX: &str = "job#";
pub(super) const CHUNK_PREFIX: &str = "chunk#";
const PEER_TASK_PREFIX: &str = "assignment#";
const SESSION_PREFIX: &str = "session#";

/// The key of one stored item, typed by the record `T` that it holds.
pub struct Place<T> {
    pub(super) address: Address,
    pub(super) expires: Option<Timestamp>,
    holds: PhantomData<fn() -> T>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    pub(super) partition: String,
    pub(super) sort: String,
}

/// A range of places in one partition.
pub struct KeyRange<T> {
    pub(super) partition: String,
    pub(super) sort: RangeInclusive<String>,
    holds: PhantomData<fn() -> T>,
}

impl<T> Place<T> {
    pub(super) fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        let address = Address { partition: partition.into(), sort: sort.into() };
        Self { address, expires: None, holds: PhantomData }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Sets the expiry of a record that has none of its own, because it lasts as long as some other record.
    pub fn until(mut self, expires: Timestamp) -> Self {
        self.expires = Some(expires);
        self
    }
}

impl<T> KeyRange<T> {
    /// Covers every sort key from the prefix `first` through the prefix `last`. No id has a character above `~`.
    pub(super) fn new(partition: impl Into<String>, first: &str, last: &str) -> Self {
        Self { partition: partition.into(), sort: first.to_owned()..=format!("{last}~"), holds: PhantomData }
    }

    pub(super) fn all(partition: impl Into<String>) -> Self {
        Self::new(partition, "!", "")
    }
}

pub fn agent(id: &AgentId) -> Place<AgentRecord> {
    Place::new("agents", id.as_str())
}

pub fn agents() -> KeyRange<AgentRecord> {
    KeyRange::all("agents")
}

pub fn admin_key(id: &AdminKeyId) -> Place<AdminKey> {
    Place::new("admin-keys", id.as_str())
}

pub fn admin_keys() -> KeyRange<AdminKey> {
    KeyRange::all("admin-keys")
}

pub fn contact(id: &ContactId) -> Place<Contact> {
    Place::new(format!("contacts#{}", id.agent()), id.as_str())
}

pub fn contacts(agent: &AgentId) -> KeyRange<Contact> {
    KeyRange::all(format!("contacts#{agent}"))
}

/// Leads from a contact's name, in any case, accents or spacing, to its id.
pub fn contact_named(agent: &AgentId, name: &str) -> Place<NamedContact> {
    Place::new(format!("names#{agent}"), Digest::of(fold(name)).to_string())
}

pub fn keys_of(contact: &ContactId) -> KeyRange<Key> {
    KeyRange::new(format!("keys#{}", contact.agent()), contact.as_str(), contact.as_str())
}

pub fn key(id: &KeyId) -> Place<Key> {
    Place::new(format!("keys#{}", id.contact().agent()), id.as_str())
}

pub fn keys(agent: &AgentId) -> KeyRange<Key> {
    KeyRange::all(format!("keys#{agent}"))
}

/// Leads from a digest of an issuer and a subject to its contact.
pub fn subject(agent: &AgentId, subject: Digest) -> Place<NamedContact> {
    Place::new(format!("subjects#{agent}"), subject.to_string())
}

pub fn subjects(agent: &AgentId) -> KeyRange<NamedContact> {
    KeyRange::all(format!("subjects#{agent}"))
}

pub fn erasure(contact: &ContactId) -> Place<Erasure> {
    Place::new(format!("contact#{contact}"), "erasure")
}

pub fn grant(id: &KeyId) -> Place<Grant> {
    Place::new(format!("grants#{}", id.contact().agent()), id.as_str())
}

pub fn grants(agent: &AgentId) -> KeyRange<Grant> {
    KeyRange::all(format!("grants#{agent}"))
}

pub fn grants_of(contact: &ContactId) -> KeyRange<Grant> {
    KeyRange::new(format!("grants#{}", contact.agent()), contact.as_str(), contact.as_str())
}

pub fn token(hash: Digest) -> Place<Token> {
    Place::new(format!("token#{hash}"), "token")
}

pub fn invite(hash: Digest) -> Place<Invite> {
    Place::new(format!("invite#{hash}"), "invite")
}

pub fn listed_invite(id: &KeyId) -> Place<ListedInvite> {
    Place::new(format!("invites#{}", id.contact().agent()), id.as_str())
}

pub fn invites(agent: &AgentId) -> KeyRange<ListedInvite> {
    KeyRange::all(format!("invites#{agent}"))
}

pub fn invites_of(contact: &ContactId) -> KeyRange<ListedInvite> {
    KeyRange::new(format!("invites#{}", contact.agent()), contact.as_str(), contact.as_str())
}

pub fn client(id: &str) -> Place<Client> {
    Place::new(format!("client#{}", Digest::of(id)), "client")
}

/// Counts the deployment's new OAuth clients of one kind. No agent's id begins with `-`.
pub fn client_rate(kind: &str) -> Address {
    Address { partition: "contact#-clients".to_owned(), sort: kind.to_owned() }
}

pub fn session(id: &SessionId) -> Place<Session> {
    Place::new(format!("{SESSION_PREFIX}{id}"), "session")
}

pub fn waiting(session: &Session) -> Place<WaitingTask> {
    Place::new(waiting_in(&session.contact, &session.context_id).partition, session.id.as_str())
}

pub fn waiting_in(contact: &ContactId, context: &str) -> KeyRange<WaitingTask> {
    KeyRange::all(format!("waiting#{}", index::in_context(contact, context)))
}

pub fn job(in_lane: &Lane, job: &QueuedJob) -> Place<QueuedJob> {
    Place::new(lane(in_lane).partition, format!("{:010}", job.seq))
}

pub fn lane(Lane(lane): &Lane) -> KeyRange<QueuedJob> {
    KeyRange::all(format!("{JOB_PREFIX}{lane}"))
}

pub fn dead_letter(id: &LetterId) -> Place<DeadLetter> {
    Place::new(format!("dead#{}", id.agent()), id.as_str())
}

pub fn dead_letters(agent: &AgentId) -> KeyRange<DeadLetter> {
    KeyRange::all(format!("dead#{agent}"))
}

pub fn link(token: Digest) -> Place<Link> {
    Place::new(format!("link#{token}"), "link")
}

pub fn page_rate(session: &SessionId) -> Address {
    Address { partition: format!("page#{session}"), sort: "rate".to_owned() }
}

pub fn feed(agent: &AgentId) -> Place<Feed> {
    Place::new(format!("feed#{agent}"), "feed")
}

pub fn archived() -> Place<ArchivedSize> {
    Place::new("worker", "archived")
}

pub fn sealing_marks() -> Place<SealingMarks> {
    Place::new("worker", "sealed")
}

pub fn retention_mark(agent: &AgentId) -> Place<RetentionMark> {
    Place::new("worker", format!("retention#{agent}"))
}

pub fn retention_marks() -> KeyRange<RetentionMark> {
    KeyRange::new("worker", "retention#", "retention#")
}

pub fn swept() -> Place<LastSweep> {
    Place::new("worker", "swept")
}

pub fn reindexed() -> Place<LastSweep> {
    Place::new("worker", "reindexed")
}

pub fn peers() -> Place<PeersRecord> {
    Place::new("peers", "peers")
}

pub fn peer_task(id: &SessionId) -> Place<PeerTask> {
    Place::new(format!("{PEER_TASK_PREFIX}{id}"), "assignment")
}

pub fn outgoing(id: &SessionId) -> Place<Outgoing> {
    Place::new(format!("{PEER_TASK_PREFIX}{id}"), "proposal")
}

pub fn proposal_replay(UserId(user): UserId, key: &str) -> Place<Replay> {
    Place::new(format!("replay#{user}#{}", Digest::of(key)), "proposal")
}

/// A debate is keyed by its `sessionId`, which the person who started it may have chosen.
pub fn debate(id: &str) -> Place<Debate> {
    Place::new(format!("debate#{}", Digest::of(id)), "debate")
}

pub fn decision(chain: &SessionId) -> Place<Decision> {
    Place::new(format!("decision#{chain}"), "decision")
}

pub fn user_rate(UserId(user): UserId, of: &str) -> Address {
    Address { partition: format!("user#{user}#{of}"), sort: "rate".to_owned() }
}

pub fn user_replay(UserId(user): UserId, key: &str) -> Place<Replay> {
    Place::new(format!("replay#{user}#{}", Digest::of(key)), "replay")
}

/// The kinds of item that the worker is woken for.
pub enum Due {
    Lane(Lane),
    Session(SessionId),
    Auction(SessionId),
    Chunk(Digest),
}

impl Due {
    pub fn at(partition: &str) -> Option<Self> {
        let lane = partition.strip_prefix(JOB_PREFIX).map(|lane| Self::Lane(Lane(lane.to_owned())));
        let id = |prefix| partition.strip_prefix(prefix)?.parse().ok();
        let chunk = || partition.strip_prefix(CHUNK_PREFIX)?.to_owned().try_into().ok().map(Self::Chunk);
        lane.or_else(|| id(SESSION_PREFIX).map(Self::Session))
            .or_else(|| id(PEER_TASK_PREFIX).map(Self::Auction))
            .or_else(chunk)
    }
}

pub fn window(contact: &ContactId, kind: Kind) -> Place<Window> {
    Place::new(format!("contact#{contact}"), format!("window#{kind}"))
}

pub fn held_dates(contact: &ContactId, kind: Kind) -> Place<HeldDates> {
    Place::new(format!("contact#{contact}"), format!("dates#{kind}"))
}

/// Whose open streams a counter holds.
#[derive(Clone, Copy)]
pub enum StreamsOf<'a> {
    Contact(&'a ContactId),
    Strangers,
    Everyone,
}

pub fn streams(of: StreamsOf<'_>) -> Address {
    // No agent's id begins with `-`.
    let whose = match of {
        StreamsOf::Contact(id) => id.as_str(),
        StreamsOf::Strangers => "-strangers",
        StreamsOf::Everyone => "-everyone",
    };
    Address { partition: format!("contact#{whose}"), sort: "streams".to_owned() }
}

/// Counts the notices about a contact, or with `None` about all of an agent's strangers.
pub fn notice_rate(agent: &AgentId, contact: Option<&ContactId>, channel: Channel) -> Address {
    Address {
        partition: format!("contact#{}", contact.map_or(agent.as_str(), ContactId::as_str)),
        sort: format!("notices#{channel}"),
    }
}

/// Counts the messages to one address or Slack webhook, which is named by its digest.
pub fn outbox_rate(destination: Digest) -> Address {
    Address { partition: waiting_letters(destination).partition, sort: "rate".to_owned() }
}

pub fn waiting_letter(destination: Digest, id: &str) -> Place<WaitingLetter> {
    Place::new(waiting_letters(destination).partition, format!("letter#{id}"))
}

pub fn waiting_letters(destination: Digest) -> KeyRange<WaitingLetter> {
    KeyRange::new(format!("contact#-outbox-{destination}"), "letter#", "letter#")
}

/// Counts a contact's requests in a UTC day.
pub fn daily_rate(contact: &ContactId) -> Address {
    Address { partition: format!("contact#{contact}"), sort: "daily".to_owned() }
}

pub fn approved(contact: &ContactId, day: Date) -> Place<ApprovedDay> {
    Place::new(format!("contact#{}", contact.agent()), format!("approved#{day}#{contact}"))
}

pub fn approved_on(agent: &AgentId, day: Date) -> KeyRange<ApprovedDay> {
    KeyRange::new(format!("contact#{agent}"), &format!("approved#{day}#"), &format!("approved#{day}#"))
}

/// When the owner was last told that the upstream at `url` refuses its credential.
pub fn credential_report(agent: &AgentId, url: &str) -> Place<LastCall> {
    Place::new(format!("contact#{agent}"), format!("credential#{}", Digest::of(url)))
}

/// How the latest call that is worth noting went, for an agent's upstream at `url`.
pub fn last_call(agent: &AgentId, url: &str) -> Place<LastCall> {
    Place::new(format!("contact#{agent}"), format!("upstream#{}", Digest::of(url)))
}

pub fn replay(contact: &ContactId, request: Digest) -> Place<Replay> {
    Place::new(format!("replay#{contact}#{request}"), "replay")
}

pub fn rate(contact: &ContactId) -> Address {
    Address { partition: format!("contact#{contact}"), sort: "rate".to_owned() }
}

/// The sort key starts with the contact's id, so that approving a contact can find all of their waiting items.
pub fn inbox_item(contact: &ContactId, id: &InboxId) -> Place<InboxItem> {
    Place::new(format!("inbox#{}", contact.agent()), format!("{contact}#{id}"))
}

pub fn inbox(agent: &AgentId) -> KeyRange<InboxItem> {
    KeyRange::all(format!("inbox#{agent}"))
}

/// The cursor with which a list of an inbox goes on after `item`.
pub fn after_inbox_item(item: &InboxItem) -> String {
    inbox_item(&item.contact, &item.question.id).address.sort
}

pub fn inbox_from(contact: &ContactId) -> KeyRange<InboxItem> {
    KeyRange::new(format!("inbox#{}", contact.agent()), contact.as_str(), contact.as_str())
}

pub fn hold(agent: &AgentId, hold: &Hold) -> Place<Hold> {
    let holder = match &hold.holder {
        Holder::Blocked { .. } => "blocked".to_owned(),
        Holder::Accepted { kind, place: Some(place), .. } => format!("{kind}#{place}"),
        Holder::Accepted { kind, place: None, session_id } => format!("{kind}#{session_id}"),
    };
    Place::new(format!("dates#{agent}"), format!("{}#{holder}", hold.date))
}

pub fn block(agent: &AgentId, date: Date) -> Place<Hold> {
    hold(agent, &Hold { date, holder: Holder::Blocked { note: None } })
}

pub fn holds(agent: &AgentId, dates: &RangeInclusive<Date>) -> KeyRange<Hold> {
    KeyRange::new(format!("dates#{agent}"), &dates.start().to_string(), &dates.end().to_string())
}

/// It sorts after every date, and so is in no range of [`holds`].
pub fn busy_dates(agent: &AgentId, source: &CalendarSource) -> Place<BusyDates> {
    Place::new(format!("dates#{agent}"), format!("feed#{}", source.key()))
}

/// A card's signature is keyed by the digest of the signing key's id and the signed text.
pub fn card_signature(signed: Digest) -> Place<CardSignature> {
    Place::new(format!("signature#{signed}"), "signature")
}

pub fn secret(name: &SecretName) -> Place<SealedSecret> {
    Place::new("secrets", name.as_str())
}

pub fn secrets() -> KeyRange<SealedSecret> {
    KeyRange::all("secrets")
}

pub fn knock(agent: &AgentId, place: u16) -> Place<KnockPlace> {
    Place::new(format!("knocks#{agent}"), place.to_string())
}

pub fn knocks(agent: &AgentId) -> KeyRange<KnockPlace> {
    KeyRange::all(format!("knocks#{agent}"))
}

/// The rate counter for knocks. All strangers who knock at one agent share it.
pub fn knock_rate(agent: &AgentId) -> Address {
    Address { partition: format!("contact#{agent}"), sort: "rate".to_owned() }
}

pub fn barred(agent: &AgentId, sender: Digest) -> Place<BarredSender> {
    Place::new(format!("barred#{agent}"), sender.to_string())
}
