//! Erases what a contact sent and was told. One commit blocks the contact and drops its name, and a job does the rest.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use postern_domain::access::{Erasure, Origin};
use postern_domain::audit::{Line, SHEET_SPAN, Subject};
use postern_domain::base::audit::Event;
use postern_domain::base::dates::after;
use postern_domain::base::ids::{ContactId, SessionId};
use postern_domain::jobs::{Lane, NewJob, Push, QueuedJob, Work};
use postern_domain::request::State;
use postern_ledger::checkpoint::IN_FLIGHT;
use postern_platform::store::{Commit, PayloadWas, Stored, audit as places, layout};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::append_to_contact;
use crate::access::admins::{Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::inbox::channels;
use crate::jobs::lease::{self, Lease, Stop, TIME_TO_START};
use crate::jobs::{Context, Job};
use crate::ledger::indexing;
use crate::ledger::sealing::Effort;
use crate::{App, Error, access, agent};

const SHEETS_AT_A_TIME: u8 = 5;
const AT_ONCE: usize = 8;
/// How long to wait for the index, or for a confirmed write that is running, whose outcome belongs in the ledger.
const WAIT: SignedDuration = SignedDuration::from_secs(2);

/// Starts an erasure. Starting one again is harmless, and takes in payloads that have been migrated since.
pub async fn start(app: &App, owner: &Owner, id: &ContactId) -> Result<Erasure, Error> {
    let agent = &agent::find(app, &id.agent()).await?;
    until_committed(move || async move {
        let Stored { value: before, etag } = access::contact(app, id).await?;
        if agent.as_ref().is_some_and(|agent| agent.config.declaration_of(&before).is_some()) {
            return Err(Error::conflict("the config declares this contact; take it out, and apply that first"));
        }
        let mut contact = before.erased(app.clock.now());
        let entry = append_to_contact(app, &mut contact, owner, Event::ContactErased, json!({}));
        let erasure = Erasure::begin(id.clone(), entry.header.at);
        let work = Erase {
            erasure: erasure.clone(),
            pass: Pass::Whole,
            covers: entry.header.at,
            has_met_itself: false,
            after: None,
        };
        let mut commit = Commit::new(&entry);
        commit.put(layout::contact(id), &contact, Some(&etag)).overwrite(layout::erasure(id), &erasure);
        commit.enqueue(&NewJob::new(&work, Some(id.agent()), entry.header.seq, entry.header.at));
        // A stranger may bear the name of another contact, whom it then leads to.
        let name = layout::contact_named(&id.agent(), &before.name);
        if let Some(named) = app.store.get(&name).await?.filter(|named| named.value.0 == *id) {
            commit.delete_unchanged(name, &named.etag);
        }
        if let Origin::Keyless(Some(sender)) = before.origin {
            let barred = layout::barred(&id.agent(), sender);
            if app.store.get(&barred).await?.is_some_and(|barred| barred.value.0 == *id) {
                commit.delete(barred);
            }
        }
        Ok(Attempt::of(app.store.commit(commit).await?, erasure))
    })
    .await
}

pub async fn get(app: &App, _: &Admin, id: &ContactId) -> Result<Erasure, Error> {
    let stored = app.store.get(&layout::erasure(id)).await?;
    stored.map(|stored| stored.value).ok_or_else(|| Error::NotFound(format!("no erasure of `{id}`")))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Erase {
    erasure: Erasure,
    pass: Pass,
    /// The pass waits until the index has every entry up to this time.
    covers: Timestamp,
    /// Whether the index has shown the erasure's own entry. Until it does, it may lack the contact's latest too.
    has_met_itself: bool,
    /// The last sheet of the index that this pass has been through.
    after: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pass {
    Whole,
    /// For what was added to the contact's sessions before the first pass deleted them.
    Recent,
    /// For a request that was let in before the erasure began, and committed after it.
    Late,
}

impl Work for Erase {
    const NAME: &'static str = "erase";

    fn lane(&self, job: &QueuedJob) -> Lane {
        Lane(format!("{}.erase.{}", self.erasure.contact, job.seq))
    }
}

impl Job for Erase {
    async fn run(&self, context @ Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let mut work = self.clone();
        let outcome = work.go_on(context, lease).await;
        lease.job.work.update(&work);
        outcome?;
        (work.pass, work.after) = (if self.pass == Pass::Whole { Pass::Recent } else { Pass::Late }, None);
        let due = match self.pass {
            Pass::Whole => app.clock.now(),
            // An entry that has not shown by then was removed from the table, and never will.
            Pass::Recent if !work.has_met_itself && app.clock.now() < after(work.erasure.started_at, IN_FLIGHT) => {
                work.pass = Pass::Recent;
                after(app.clock.now(), WAIT)
            }
            Pass::Recent => {
                let ended = Erasure { ended_at: Some(app.clock.now()), ..work.erasure.clone() };
                report(app, &ended).await?;
                after(ended.started_at, IN_FLIGHT + SHEET_SPAN)
            }
            Pass::Late => return Ok(()),
        };
        lease.job.work.update(&Self { covers: due, ..work });
        Err(Stop::Until(due))
    }
}

/// Stores the outcome, unless another erasure has started since.
async fn report(app: &App, ended: &Erasure) -> Result<(), Error> {
    let place = layout::erasure(&ended.contact);
    if app.store.get(&place).await?.is_none_or(|stored| stored.value.started_at <= ended.started_at) {
        app.store.cache(&place, ended).await?;
    }
    Ok(())
}

impl Erase {
    /// Goes on with the present pass. Returns `Ok` at its end.
    async fn go_on(&mut self, Context { app, deadline, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let (contact, began) = (self.erasure.contact.clone(), self.erasure.started_at);
        // The later passes make up for an entry that the index shows late.
        let effort = if self.pass == Pass::Whole { Effort::Routine } else { Effort::Thorough };
        let indexing = indexing::bring_up_to(app, self.covers, effort, deadline.within(deadline.left() / 2));
        if !lease::holding(app, lease, indexing).await?? {
            return Err(Stop::Until(after(app.clock.now(), WAIT)));
        }
        let from = if self.pass == Pass::Whole { Timestamp::UNIX_EPOCH } else { after(began, -IN_FLIGHT - SHEET_SPAN) };
        let sheets = places::sheets(&Subject::Contact(contact.clone()), from, Timestamp::MAX);
        loop {
            let page = app.store.whole_page(&sheets, self.after.as_deref(), SHEETS_AT_A_TIME).await?;
            let mut lines: Vec<_> = page.items.into_iter().flat_map(|sheet| sheet.lines).collect();
            let erasures = lines.extract_if(.., |line| json!(Event::ContactErased) == line.event);
            self.has_met_itself |= erasures.filter(|line| line.seq == lease.job.seq).count() > 0;
            lease::holding(app, lease, self.erase_lines(app, lines)).await??;
            let Some(next) = page.next else { break };
            self.after = Some(next);
            if deadline.left() < TIME_TO_START {
                return Err(Stop::Until(app.clock.now()));
            }
        }
        Ok(lease::holding(app, lease, erase_the_rest(app, &contact)).await??)
    }

    /// Sessions go before their payloads, so that none is ever read without its history.
    async fn erase_lines(&mut self, app: &App, lines: Vec<Line>) -> Result<(), Stop> {
        let sessions: BTreeSet<_> = lines.iter().filter_map(Line::session).collect();
        let mut deleted = stream::iter(sessions).map(|id| delete_session(app, id)).buffer_unordered(AT_ONCE);
        let mut must_wait = false;
        while let Some(outcome) = deleted.try_next().await? {
            self.erasure.sessions += u64::from(outcome == Deletion::Done);
            must_wait |= outcome == Deletion::MustWait;
        }
        if must_wait {
            return Err(Stop::Until(after(app.clock.now(), WAIT)));
        }
        let letters = lines.iter().filter_map(Line::dead_letter);
        app.store.delete_all(letters.map(|id| layout::dead_letter(&id).address().clone()).collect()).await?;

        let erase = |line: Line| async move { app.store.erase_payload(&line.chain, line.seq).await };
        let outcomes: Vec<_> = stream::iter(lines).map(erase).buffer_unordered(AT_ONCE).try_collect().await?;
        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count() as u64;
        self.erasure.payloads += count(PayloadWas::Erased);
        if self.pass == Pass::Whole {
            self.erasure.payloads_left += count(PayloadWas::InFormatOne);
        }
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
enum Deletion {
    Done,
    AlreadyGone,
    MustWait,
}

/// Deletes a session with all that hangs on it. A date that it holds stays taken.
async fn delete_session(app: &App, id: SessionId) -> Result<Deletion, Error> {
    let id = &id;
    until_committed(move || async move {
        let Stored { value: session, etag } = match app.store.get(&layout::session(id)).await {
            Ok(Some(stored)) => stored,
            Ok(None) => return Ok(Attempt::Done(Deletion::AlreadyGone)),
            // An earlier pass may have deleted the chunks of a session that was committed late.
            Err(outage) if outage.why_unreadable().is_some() => {
                app.store.delete_all(vec![layout::session(id).address().clone()]).await?;
                return Ok(Attempt::Done(Deletion::Done));
            }
            Err(outage) => return Err(outage.into()),
        };
        let is_running = |state: &State| matches!(state, State::Running { until } if app.clock.now() < *until);
        if session.request().is_some_and(|request| is_running(&request.state)) {
            return Ok(Attempt::Done(Deletion::MustWait));
        }
        for push_config in &session.push_configs {
            app.store.discard_all(&layout::lane(&Push::lane_of(id, &push_config.id))).await?;
        }
        let mut others = vec![layout::waiting(&session).address().clone()];
        if let Some(question) = &session.question {
            others.push(layout::inbox_item(&session.contact, &question.id).address().clone());
            others.extend(question.knock.map(|place| layout::knock(&session.contact.agent(), place).address().clone()));
        }
        let committed = app.store.discard_with(layout::session(id), &etag, others).await?;
        Ok(Attempt::of(committed, Deletion::Done))
    })
    .await
}

/// Deletes what the index does not lead to.
async fn erase_the_rest(app: &App, contact: &ContactId) -> Result<(), Error> {
    let store = &app.store;
    store.discard_all(&layout::inbox_from(contact)).await?;
    store.delete_chunks_of(contact).await?;
    store.discard_all(&layout::keys_of(contact)).await?;
    store.discard_all(&layout::grants_of(contact)).await?;
    store.discard_all(&layout::invites_of(contact)).await?;
    if access::contact(app, contact).await?.value.origin == Origin::Issued {
        store.discard_where(&layout::subjects(&contact.agent()), |named| named.0 == *contact).await?;
    }
    channels::forget(app, contact).await
}
