//! Blocking and releasing an agent's dates.

use std::collections::BTreeSet;

use jiff::civil::Date;
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::dates::{WrittenDate, today};
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::{Invalid, at_most};
use postern_domain::represent::{Hold, Holder};
use postern_platform::store::{Commit, Page, Stored, layout};
use serde_json::json;

use super::wire::{Block, MAX_DATES, Release};
use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    /// From today on.
    pub async fn dates(&self, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<Hold>, Error> {
        self.applied_agent(agent).await?;
        Ok(self.store.page(&layout::holds(agent, &(today(self.clock.now())..=Date::MAX)), after).await?)
    }

    /// Returns the dates that were not blocked already.
    pub async fn block_dates(&self, owner: &Owner, agent: &AgentId, block: &Block) -> Result<Vec<Hold>, Error> {
        block.note.as_deref().map_or(Ok(()), |note| at_most(500, "note", note))?;
        let choose = |held: Vec<Hold>| {
            let is_blocked =
                |date| held.iter().any(|hold| hold.date == date && matches!(hold.holder, Holder::Blocked { .. }));
            let open = block.dates.iter().filter(|date| !is_blocked(date.0));
            open.map(|date| Hold { date: date.0, holder: Holder::Blocked { note: block.note.clone() } }).collect()
        };
        self.change_dates(owner, agent, &block.dates, Event::DatesBlocked, &choose).await
    }

    /// Returns the holds that were lifted: a date's block if it has one, else its acceptances. A receipt already given stays valid.
    pub async fn release_dates(&self, owner: &Owner, agent: &AgentId, release: &Release) -> Result<Vec<Hold>, Error> {
        let choose = |mut held: Vec<Hold>| {
            let blocked: Vec<_> = held
                .iter()
                .filter(|hold| matches!(hold.holder, Holder::Blocked { .. }))
                .map(|hold| hold.date)
                .collect();
            held.retain(|hold| match (&release.session_id, &hold.holder) {
                (None, holder) => matches!(holder, Holder::Blocked { .. }) || !blocked.contains(&hold.date),
                (Some(wanted), holder) => matches!(holder, Holder::Accepted { session_id, .. } if session_id == wanted),
            });
            held
        };
        self.change_dates(owner, agent, &release.dates, Event::DatesReleased, &choose).await
    }

    /// `choose` is given the holds on `dates`, and returns those to add or to lift.
    async fn change_dates(
        &self,
        owner: &Owner,
        agent: &AgentId,
        dates: &BTreeSet<WrittenDate>,
        event: Event,
        choose: &(dyn Fn(Vec<Hold>) -> Vec<Hold> + Sync),
    ) -> Result<Vec<Hold>, Error> {
        let (first, last) =
            dates.first().zip(dates.last()).ok_or_else(|| Invalid::new("dates", "is empty", "name a date"))?;
        until_committed(move || async move {
            let Stored { value: mut record, version } = self.applied_agent(agent).await?;
            let mut held = self.store.all(&layout::holds(agent, &(first.0..=last.0))).await?;
            held.retain(|hold| dates.contains(&WrittenDate(hold.date)));
            let holds = choose(held);
            if holds.is_empty() {
                return Ok(Attempt::Done(holds));
            }
            if holds.len() > MAX_DATES {
                let remedy = format!("change at most {MAX_DATES} at a time");
                return Err(Invalid::new("dates", format!("covers {} holds", holds.len()), remedy).into());
            }
            let entry =
                self.append(&mut record.head, chains::agent(agent), Some(agent), owner, event, json!({"holds": holds}));
            let mut commit = Commit::new(&entry);
            commit.put(layout::agent(agent), &record, Some(version));
            for hold in &holds {
                match event {
                    Event::DatesBlocked => commit.put(layout::hold(agent, hold), hold, None),
                    _ => commit.delete(layout::hold(agent, hold)),
                };
            }
            Ok(Attempt::of(self.store.commit(commit).await?, holds))
        })
        .await
    }
}
