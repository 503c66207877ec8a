//! Tells an owner of an inbox item or an acceptance, and reminds them of an item until it is answered.

use postern_domain::agent::config::{Channel, Notify};
use postern_domain::jobs::notice::{Notice, signed_headers};
use postern_domain::jobs::{NewJob, QueuedJob, SendNotice};
use postern_domain::session::Session;
use postern_platform::store::layout;
use postern_platform::upstream::http::{Source, post};
use serde_json::json;

use crate::jobs::lease::{Lease, Stop};
use crate::jobs::{Context, Job, webhooks};
use crate::{App, Error, access, agent, upstream};

impl Job for SendNotice {
    async fn run(&self, Context { app, mailer, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let (Self { session, item, channel, reminder }, job, now) = (self, &lease.job, app.clock.now());
        let session = app.store.get(&layout::session(session)).await?.map(|stored| stored.value);
        let is_unanswered = |session: &Session| session.question.as_ref().map(|question| &question.id) == item.as_ref();
        let Some((session, notify)) = session.filter(is_unanswered).zip(settings_of(app, job).await?) else {
            return Ok(());
        };
        if let Some(until) =
            session.question.as_ref().and_then(|question| question.deferred_until).filter(|until| *until > now)
        {
            return Err(Stop::Until(until));
        }
        let contact = access::contact(app, &session.contact).await?.value;
        let notice = Notice::new(&session, &contact, *reminder, &app.settings.public_url);
        match (channel, notify.address(), &notify.webhook) {
            (Channel::Email, Some(address), _) => {
                if !mailer.is_confirmed(&address).await? {
                    return Err(Stop::Failed("the address has not confirmed its subscription".to_owned()));
                }
                mailer.send(&address, &notice.subject(), &notice.mail()).await?;
            }
            (Channel::Webhook, _, Some(webhook)) => {
                let not_set = || Stop::Failed(format!("needs `postern secret set {}`", webhook.secret));
                let (secret, body) =
                    (upstream::secret(app, &webhook.secret).await?.ok_or_else(not_set)?, json!(notice).to_string());
                let headers = signed_headers(&notice.id, &body, &secret, now);
                let mut call = post(webhook.url.trim(), "application/json", body);
                call.headers.extend(headers);
                webhooks::deliver(app, call, Source::Config).await?;
            }
            _ => return Ok(()),
        }
        remind_later(app, self, job).await
    }

    /// Queues the next reminder even though this notice failed, because the item is still waiting.
    async fn give_up(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        remind_later(app, self, &lease.job).await
    }
}

async fn remind_later(app: &App, notice: &SendNotice, job: &QueuedJob) -> Result<(), Stop> {
    let hours = settings_of(app, job).await?.map_or(0, |notify| notify.remind_hours);
    if let Some(NewJob { lane, job }) = notice.next_reminder(job, hours, app.clock.now()) {
        // An earlier run of this job may have queued the reminder already, and then this changes nothing.
        app.store.put_job(&lane, &job, None).await?;
    }
    Ok(())
}

/// Returns the agent's current `[notify]` settings, which may have changed since the job was queued.
pub(crate) async fn settings_of(app: &App, job: &QueuedJob) -> Result<Option<Notify>, Error> {
    let Some(agent) = &job.agent else { return Ok(None) };
    Ok(agent::find(app, agent).await?.and_then(|agent| agent.notify().cloned()))
}
