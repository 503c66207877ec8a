//! Blocking and releasing an agent's dates.

use std::collections::BTreeSet;

use jiff::civil::Date;
use postern_api::agents::{Block, BlockedDate, MAX_DATES, Release};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::dates::{WrittenDate, today};
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::{Invalid, at_most};
use postern_domain::base::page::Page;
use postern_domain::represent::{Hold, Holder};
use postern_platform::store::{Commit, Stored, layout};
use serde_json::json;

use crate::access::admins::{self, Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error, agent};

/// Lists an agent's taken and blocked dates, from `first` on, or else from today in UTC.
pub async fn list(
    app: &App,
    _: &Admin,
    agent: &AgentId,
    first: Option<Date>,
    after: Option<&str>,
) -> Result<Page<Hold>, Error> {
    agent::applied(app, agent).await?;
    let first = first.unwrap_or_else(|| today(app.clock.now()));
    Ok(app.store.page(&layout::holds(agent, &(first..=Date::MAX)), after).await?)
}

/// Blocks the dates, and returns holds for those that were not blocked already, or that now have another note.
pub async fn block(app: &App, owner: &Owner, agent: &AgentId, block: &Block) -> Result<Vec<BlockedDate>, Error> {
    block.note.as_deref().map_or(Ok(()), |note| at_most(500, "note", note))?;
    let choose = |held: Vec<Hold>| {
        let stands = |hold: &Hold| matches!(&hold.holder, Holder::Blocked { note } if block.note.is_none() || *note == block.note);
        let open = block.dates.iter().filter(|date| !held.iter().any(|hold| hold.date == date.0 && stands(hold)));
        open.map(|date| Hold { date: date.0, holder: Holder::Blocked { note: block.note.clone() } }).collect()
    };
    let blocked = change_dates(app, owner, agent, &block.dates, Event::DatesBlocked, &choose).await?;
    let Some((first, last)) = blocked.first().zip(blocked.last()) else { return Ok(Vec::new()) };
    // Read after the commit, when no more can be accepted for these dates.
    let held = app.store.all(&layout::holds(agent, &(first.date..=last.date))).await?;
    let with_warning = |hold: Hold| {
        let is_booked =
            held.iter().any(|other| other.date == hold.date && matches!(other.holder, Holder::Accepted { .. }));
        let warning = is_booked.then(|| format!("{} is booked. Blocking it does not cancel the booking.", hold.date));
        BlockedDate { hold, warning }
    };
    Ok(blocked.into_iter().map(with_warning).collect())
}

/// Releases dates and returns the lifted holds: the named session's, or else each date's block if it has one and its
/// acceptances if not. A receipt that was already given stays valid.
pub async fn release(app: &App, owner: &Owner, agent: &AgentId, release: &Release) -> Result<Vec<Hold>, Error> {
    if release.only.is_some() && release.session_id.is_some() {
        return Err(Invalid::new("only", "cannot go with `sessionId`", "give one of them").into());
    }
    let choose = |mut held: Vec<Hold>| {
        let blocked: Vec<_> =
            held.iter().filter(|hold| matches!(hold.holder, Holder::Blocked { .. })).map(|hold| hold.date).collect();
        held.retain(|hold| match (&release.session_id, &hold.holder) {
            (None, holder) => {
                matches!(holder, Holder::Blocked { .. }) || (release.only.is_none() && !blocked.contains(&hold.date))
            }
            (Some(wanted), holder) => matches!(holder, Holder::Accepted { session_id, .. } if session_id == wanted),
        });
        held
    };
    change_dates(app, owner, agent, &release.dates, Event::DatesReleased, &choose).await
}

/// Blocks or releases dates in one commit. `choose` is given the holds on `dates`, and returns those to add or lift.
async fn change_dates(
    app: &App,
    owner: &Owner,
    agent: &AgentId,
    dates: &BTreeSet<WrittenDate>,
    event: Event,
    choose: &(dyn Fn(Vec<Hold>) -> Vec<Hold> + Sync),
) -> Result<Vec<Hold>, Error> {
    let (first, last) =
        dates.first().zip(dates.last()).ok_or_else(|| Invalid::new("dates", "is empty", "name a date"))?;
    until_committed(move || async move {
        let Stored { value: mut record, etag } = agent::applied(app, agent).await?;
        let mut held = app.store.all(&layout::holds(agent, &(first.0..=last.0))).await?;
        held.retain(|hold| dates.contains(&WrittenDate(hold.date)));
        let holds = choose(held);
        if holds.is_empty() {
            return Ok(Attempt::Done(holds));
        }
        if holds.len() > MAX_DATES {
            let remedy = format!("change at most {MAX_DATES} at a time");
            return Err(Invalid::new("dates", format!("covers {} holds", holds.len()), remedy).into());
        }
        let entry = admins::append(
            app,
            &mut record.head,
            chains::agent(agent),
            Some(agent),
            owner,
            event,
            json!({"holds": holds}),
        );
        let mut commit = Commit::new(&entry);
        commit.put(layout::agent(agent), &record, Some(&etag));
        for hold in &holds {
            match event {
                Event::DatesBlocked => commit.overwrite(layout::hold(agent, hold), hold),
                _ => commit.delete(layout::hold(agent, hold)),
            };
        }
        Ok(Attempt::of(app.store.commit(commit).await?, holds))
    })
    .await
}
