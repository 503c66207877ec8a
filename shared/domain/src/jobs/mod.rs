//! Work for later. A job is written in the commit that calls for it, so it cannot be lost or come early.
//!
//! The jobs of one lane run one at a time, in order. A job is leased by moving its `due` time ahead.

pub mod notice;

use jiff::{SignedDuration, Timestamp};
use postern_ledger::Head;
use serde::{Deserialize, Serialize};

use crate::agent::config::{Channel, Notify};
use crate::base::dates::after;
use crate::base::digest::Digest;
use crate::base::ids::{AgentId, InboxId, LetterId, SessionId};
use crate::request::Request;
use crate::session::{Session, Step};

/// Longer than any one call that a job makes without renewing it.
pub const LEASE: SignedDuration = SignedDuration::from_secs(45);
pub const MAX_ATTEMPTS: u8 = 10;
/// A push that queued behind failing ones does not start their whole back-off again.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(6);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lane(pub String);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// None for a person's own work.
    pub agent: Option<AgentId>,
    pub work: Work,
    /// Its place in the lane: the number of the ledger entry that called for it.
    pub seq: u64,
    pub created_at: Timestamp,
    pub due: Timestamp,
    pub attempts: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Work {
    /// Handles a deferred message, or relays one to the backend and follows the answer.
    Advance {
        session: SessionId,
    },
    CancelBackend {
        session: SessionId,
    },
    /// Looks now and then whether a backend that asked for authorization has gone on.
    WatchBackend {
        session: SessionId,
    },
    /// `delivered` counts those of the step's events that need not be sent again.
    Push {
        session: SessionId,
        hook: String,
        step: u64,
        delivered: usize,
    },
    /// With no item, of an acceptance. `reminder` counts from 0, for the first notice.
    Notify {
        session: SessionId,
        item: Option<InboxId>,
        channel: Channel,
        reminder: u32,
    },
    /// Has the owner's address confirmed before the first notice needs it.
    Subscribe,
    /// Does nothing. `postern doctor` waits for it to go.
    Probe {
        id: String,
    },
    /// Has a peer do an auction's or a delegation's job.
    Execute {
        assignment: SessionId,
    },
}

/// A job that was given up. It stays until an owner retries or drops it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeadLetter {
    pub id: LetterId,
    pub job: Job,
    pub why: String,
    pub at: Timestamp,
    pub head: Head,
}

impl Lane {
    pub fn advancing(session: &SessionId) -> Self {
        Self(format!("{session}.advance"))
    }

    pub fn is_for_pushes(&self) -> bool {
        self.0.contains(".push.")
    }
}

impl Job {
    pub fn new(agent: Option<AgentId>, work: Work, seq: u64, now: Timestamp) -> Self {
        Self { agent, work, seq, created_at: now, due: now, attempts: 0 }
    }

    /// The same work, from the start. A notice keeps its age, by which its reminders are numbered.
    pub fn again(&self, now: Timestamp) -> Self {
        let created_at = if matches!(self.work, Work::Notify { .. }) { self.created_at } else { now };
        Self { created_at, due: now, attempts: 0, ..self.clone() }
    }

    pub fn lane(&self) -> Lane {
        Lane(match &self.work {
            Work::Advance { session } => return Lane::advancing(session),
            Work::CancelBackend { session } => format!("{session}.cancel"),
            Work::WatchBackend { session } => format!("{session}.watch.{}", self.seq),
            Work::Push { session, hook, .. } => format!("{session}.push.{}", Digest::of(hook).short()),
            // Its own lane: it waits there between reminders.
            Work::Notify { session, channel, reminder, .. } => format!("{session}.{}.{channel}.{reminder}", self.seq),
            Work::Subscribe => format!("{}.subscribe", self.agent.as_ref().map_or("", AgentId::as_str)),
            Work::Probe { id } => format!("{id}.probe"),
            Work::Execute { assignment } => format!("{assignment}.execute"),
        })
    }

    /// When to try again after a failure: in 1 s, 4 s, 16 s and so on up to an hour. `None` to give up.
    pub fn retry_at(&self, now: Timestamp) -> Option<Timestamp> {
        let seconds = 4_i64.saturating_pow(self.attempts.saturating_sub(1).into()).min(3600);
        let is_stale = matches!(self.work, Work::Push { .. }) && now >= after(self.created_at, MAX_AGE);
        (self.attempts < MAX_ATTEMPTS && !is_stale).then(|| after(now, SignedDuration::from_secs(seconds)))
    }

    /// When to look again at something that another agent is slow with: less often as it ages.
    pub fn next_look(&self, now: Timestamp) -> Timestamp {
        let age = now.duration_since(self.created_at);
        after(now, (age / 10).clamp(SignedDuration::from_secs(2), SignedDuration::from_mins(15)))
    }

    /// Reminders are numbered by the time since the item came, so that a notice sent twice starts no second series.
    pub fn next_reminder(&self, hours: u16, now: Timestamp) -> Option<Self> {
        let Work::Notify { session, item: item @ Some(_), channel, reminder } = self.work.clone() else { return None };
        let waited = now.duration_since(self.created_at).as_hours();
        let reminder = u32::try_from(waited.checked_div(hours.into())?).ok()?.max(reminder) + 1;
        let due = after(self.created_at, SignedDuration::from_hours(i64::from(hours) * i64::from(reminder)))
            .min(after(now, SignedDuration::from_hours(hours.into())));
        Some(Self { work: Work::Notify { session, item, channel, reminder }, due, attempts: 0, ..self.clone() })
    }
}

/// The work that `step` calls for, which took a session from `before` to `session`.
pub fn called_for(before: Option<&Session>, session: &Session, step: &Step, notify: Option<&Notify>) -> Vec<Work> {
    let has_begun = |holds: fn(&Session) -> bool| holds(session) && !before.is_some_and(holds);
    let id = || session.id.clone();
    let mut work = Vec::new();
    if has_begun(|session| session.request().is_some_and(|request| request.state.is_working())) {
        work.push(Work::Advance { session: id() });
    }
    if has_begun(|session| session.request().and_then(Request::left_open).is_some()) {
        work.push(Work::CancelBackend { session: id() });
    }

    if has_begun(|session| session.request().is_some_and(Request::awaits_authorization)) {
        work.push(Work::WatchBackend { session: id() });
    }
    let is_news = step.reply.is_some() || !step.artifacts.is_empty();
    for hook in &session.hooks {
        // The task may have ended while its caller was still setting the hook.
        let is_late = session.has_ended() && before.is_none_or(|before| before.hook(&hook.id) != Some(hook));
        if is_news || is_late {
            let step = if is_news { session.head.seq } else { session.told_in };
            work.push(Work::Push { session: id(), hook: hook.id.clone(), step, delivered: 0 });
        }
    }

    let item_of = |session: &Session| session.question.as_ref().map(|question| question.id.clone());
    let item = item_of(session).filter(|item| before.and_then(item_of).as_ref() != Some(item));
    if item.is_some() || has_begun(Session::is_accepted) {
        let notice = |channel| Work::Notify { session: id(), item: item.clone(), channel, reminder: 0 };
        work.extend(notify.into_iter().flat_map(Notify::channels).map(notice));
    }
    work
}
