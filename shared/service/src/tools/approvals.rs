//! Counts a write against its standing approvals, in the same commit that starts it.

use jiff::civil::Date;
use postern_domain::agent::config::Notify;
use postern_domain::base::dates::{after, next_midnight, today};
use postern_domain::base::ids::AgentId;
use postern_domain::base::page::Page;
use postern_domain::jobs::NewJob;
use postern_domain::jobs::alerts::ReportApprovals;
use postern_domain::request::Write;
use postern_domain::rules::approvals::{Approval, ApprovedDay, ApprovedWrite, RETRY_WINDOW};
use postern_domain::session::Session;
use postern_platform::store::{Commit, Etag, layout};

use super::User;
use crate::access::admins::Admin;
use crate::{App, Error, agent};

/// The contact's day with one more write in it. Writes that race for the last place cannot both commit it.
pub(crate) struct Counted {
    day: ApprovedDay,
    read: Option<Etag>,
}

impl Counted {
    pub fn add_to(&self, commit: &mut Commit<'_>) {
        commit.put(layout::approved(&self.day.contact, self.day.day), &self.day, self.read.as_ref());
    }
}

impl User<'_> {
    /// Counts `write`, or says for the owner why it needs a person.
    pub async fn count(
        self,
        session: &Session,
        write: &Write,
        approvals: &[Approval],
    ) -> Result<Result<Counted, String>, Error> {
        let Self { app, agent, contact } = self;
        let (now, call) = (app.clock.now(), write.call().short());
        let (read, day) = app.store.get_to_replace(&layout::approved(&contact.id, today(now))).await?;
        let mut day =
            day.unwrap_or_else(|| ApprovedDay { day: today(now), contact: contact.id.clone(), writes: Vec::new() });
        if let Some(Approval { rule, .. }) = day.exhausted(approvals) {
            return Ok(Err(format!("Rule {rule} has approved as many of this contact's writes today as it may.")));
        }
        let (request, window_began) = (session.request_id.clone(), today(after(now, -RETRY_WINDOW)));
        let earlier = if window_began == day.day {
            None
        } else {
            app.store.get(&layout::approved(&contact.id, window_began)).await?
        };
        if earlier
            .iter()
            .map(|stored| &stored.value)
            .chain([&day])
            .any(|day| day.has_just_run(&call, request.as_deref(), now))
        {
            return Ok(Err(
                "The same write ran minutes ago, and this one has no new request id, so it may be a retry.".to_owned(),
            ));
        }
        // This comes before the commit, so that no write can run and be left out of the day's report.
        for channel in agent.notify().into_iter().flat_map(Notify::channels).filter(|_| day.writes.is_empty()) {
            let mut report = NewJob::new(
                &ReportApprovals { agent: agent.record.id.clone(), day: day.day, channel },
                Some(agent.record.id.clone()),
                0,
                now,
            );
            report.job.due = next_midnight(now);
            app.store.enqueue(&report).await?;
        }

        day.writes.push(ApprovedWrite {
            session_id: session.id.clone(),
            skill: write.skill.clone(),
            at: now,
            call,
            request,
        });
        Ok(Ok(Counted { day, read }))
    }
}

/// The writes that ran with no person on a UTC day, which is today unless it is given.
pub async fn list(
    app: &App,
    _: &Admin,
    agent: &AgentId,
    day: Option<Date>,
    after: Option<&str>,
) -> Result<Page<ApprovedDay>, Error> {
    agent::applied(app, agent).await?;
    Ok(app.store.page(&layout::approved_on(agent, day.unwrap_or_else(|| today(app.clock.now()))), after).await?)
}
