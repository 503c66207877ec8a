//! Reads an owner's own calendars, and keeps their busy dates at hand for the rules.

use std::time::Duration;

use futures::future::try_join_all;
use postern_api::agents::CalendarView;
use postern_domain::base::dates::{after, today};
use postern_domain::base::ids::{AgentId, SecretName};
use postern_domain::jobs::{Lane, NewJob, QueuedJob, Work};
use postern_domain::represent::Imported;
use postern_domain::represent::imported::{BusyDates, CalendarSource, REFRESH};
use postern_platform::Outage;
use postern_platform::store::layout;
use postern_platform::upstream::http::{Response, Source, get};
use serde::{Deserialize, Serialize};

use crate::access::admins::Admin;
use crate::jobs::lease::{self, Lease, Stop};
use crate::jobs::{Context, Job};
use crate::{Agent, App, Error, agent, upstream};

/// Google's feeds hold a calendar's whole history, and a large one takes a while to begin.
const TIMEOUT: Duration = Duration::from_secs(45);
const MAX_BYTES: usize = 24 * 1024 * 1024;
const MAX_REDIRECTS: usize = 3;
/// Outlook has turned away clients that do not begin as a browser does.
const USER_AGENT: &str = concat!("Mozilla/5.0 (compatible; postern/", env!("CARGO_PKG_VERSION"), ")");

/// Reads one feed. Each has its own job, so that a slow one holds up no other.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadCalendar {
    agent: AgentId,
    /// The feed's place in `calendars`.
    index: usize,
    /// The job repeats for as long as the agent's config is at this revision. With none, it reads the feed once.
    revision: Option<u64>,
}

impl Work for ReadCalendar {
    const NAME: &'static str = "read_calendar";

    fn lane(&self, job: &QueuedJob) -> Lane {
        let when =
            self.revision.map_or_else(|| format!("once-{}", job.created_at.as_millisecond()), |it| it.to_string());
        Lane(format!("{}.calendar.{}.{when}", self.agent, self.index))
    }
}

impl Job for ReadCalendar {
    const LEAVES_A_LETTER: bool = false;

    async fn run(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let is_current = |agent: &Agent| self.revision.is_none_or(|revision| revision == agent.record.revision);
        let agent = agent::find(app, &self.agent).await?.filter(is_current);
        let Some(source) = agent.as_ref().and_then(|agent| agent.config.calendars().nth(self.index)) else {
            return Ok(());
        };
        let (place, feed) =
            (layout::busy_dates(&self.agent, source), lease::holding(app, lease, fetch(app, source)).await??);
        let now = app.clock.now();
        let (busy, next) = match feed.and_then(|feed| source.read(&feed, now)) {
            Ok(busy) => (busy, after(now, REFRESH)),
            Err(fault) => {
                tracing::warn!(agent = %self.agent, calendar = %source, fault, "a calendar was not read");
                let last = app.store.get(&place).await?.map(|stored| stored.value).unwrap_or_default();
                (BusyDates { fault: Some(fault), ..last }, lease.job.next_look(now).min(after(now, REFRESH / 3)))
            }
        };
        app.store.cache(&place, &busy).await?;
        self.revision.map_or(Ok(()), |_| Err(Stop::Until(next)))
    }

    /// An outage must not end the series, or the feed would stay stale until the next `apply`.
    async fn give_up(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let mut next = NewJob::new(self, Some(self.agent.clone()), lease.job.seq + 1, app.clock.now());
        next.job.due = after(app.clock.now(), REFRESH);
        if self.revision.is_some() {
            app.store.enqueue(&next).await?;
        }
        Ok(())
    }
}

/// The feed's text, or why there is none. The reason never holds the feed's URL.
async fn fetch(app: &App, source: &CalendarSource) -> Result<Result<String, String>, Outage> {
    let written = match &source.secret {
        Some(name) => upstream::secret(app, name).await?.map(|secret| secret.reveal().to_owned()),
        None => source.url.clone(),
    };
    let fetched = async {
        let written = written.ok_or_else(|| format!("needs `postern secret set {source}`"))?;
        let mut url = CalendarSource::address(&written).map_err(|_| "has a secret that is not a feed's URL")?;
        // Only the first address is the owner's own choice.
        for chosen_by in std::iter::once(Source::Config).chain([Source::Outsider; MAX_REDIRECTS]) {
            let mut call = get(&url);
            call.headers.push(("user-agent".to_owned(), USER_AGENT.to_owned()));
            let response = app.outbound.open(call, chosen_by, TIMEOUT).await.map_err(|why| why.to_string())?;
            let moved = response.headers().get("location").and_then(|to| response.url().join(to.to_str().ok()?).ok());
            match (response.status().as_u16(), moved) {
                (200, _) => {
                    return Ok(Response::read(response, MAX_BYTES).await.map_err(|why| why.to_string())?.lossy_text());
                }
                (301..=308, Some(to)) if to.scheme() == "https" || to.scheme() == response.url().scheme() => {
                    url = to.into();
                }
                (status, _) => return Err(format!("answered {status}")),
            }
        }
        Err("redirects too often".to_owned())
    };
    Ok(fetched.await)
}

/// The jobs that read an agent's feeds: for as long as `revision` lasts, or once. `sources` says of each whether to.
pub(crate) fn jobs(
    app: &App,
    (agent, revision): (&AgentId, Option<u64>),
    sources: impl Iterator<Item = bool>,
) -> impl Iterator<Item = NewJob> {
    let job = move |index| {
        NewJob::new(&ReadCalendar { agent: agent.clone(), index, revision }, Some(agent.clone()), 0, app.clock.now())
    };
    sources.enumerate().filter(|(_, is_wanted)| *is_wanted).map(move |(index, _)| job(index))
}

/// Reads anew each feed whose address is in the secret `name`.
pub(crate) async fn after_secret_set(app: &App, name: &SecretName) -> Result<(), Error> {
    for record in app.store.list(&layout::agents()).await?.items.into_iter().filter(|record| !record.is_removed()) {
        let Ok(agent) = agent::with_config(app, record).await else { continue };
        let uses_it = agent.config.calendars().map(|source| source.secret.as_ref() == Some(name));
        for job in jobs(app, (&agent.record.id, None), uses_it).collect::<Vec<_>>() {
            app.store.enqueue(&job).await?;
        }
    }
    Ok(())
}

pub(crate) async fn load(app: &App, agent: &Agent) -> Result<Imported, Outage> {
    let places: Vec<_> = agent.config.calendars().map(|source| layout::busy_dates(&agent.record.id, source)).collect();
    let stored = try_join_all(places.iter().map(|place| app.store.get(place))).await?;
    Ok(Imported(stored.into_iter().map(|stored| stored.map(|stored| stored.value).unwrap_or_default()).collect()))
}

pub async fn list(app: &App, _: &Admin, id: &AgentId) -> Result<Vec<CalendarView>, Error> {
    match agent::loaded(app, id).await {
        // Such an agent serves nobody, and must not hide the dates of the others.
        Err(error) if error.why_unreadable().is_some() => Ok(Vec::new()),
        agent => views(app, &agent?).await,
    }
}

pub(crate) async fn views(app: &App, agent: &Agent) -> Result<Vec<CalendarView>, Error> {
    let (Imported(feeds), now) = (load(app, agent).await?, app.clock.now());
    let view = |(source, feed): (&CalendarSource, BusyDates)| CalendarView {
        name: source.to_string(),
        is_fresh: feed.is_fresh(now),
        busy: feed.dates.range(today(now)..).copied().collect(),
        read_at: feed.read_at,
        fault: feed.fault,
    };
    Ok(agent.config.calendars().zip(feeds).map(view).collect())
}
