//! Tells an owner of an inbox item or an acceptance, and reminds them of an item until it is answered.

use postern_domain::agent::config::{Channel, Notify};
use postern_domain::jobs::notice::{Notice, signed_headers};
use postern_domain::jobs::{Job, Work};
use postern_domain::session::Session;
use postern_platform::outbound::{Source, post};
use postern_platform::store::layout;
use serde_json::json;

use super::{Stop, Worker};
use crate::Error;

impl Worker {
    /// As the config is now, which may no longer be as it was when the job was written.
    async fn settings_of(&self, job: &Job) -> Result<Option<Notify>, Error> {
        let Some(agent) = &job.agent else { return Ok(None) };
        Ok(self.service.agent_if_any(agent).await?.and_then(|agent| agent.notify().cloned()))
    }

    pub(super) async fn subscribe(&self, job: &Job) -> Result<(), Stop> {
        if let Some(address) = self.settings_of(job).await?.and_then(|notify| notify.address()) {
            self.mailer.is_confirmed(&address).await?;
        }
        Ok(())
    }

    pub(super) async fn notify(&self, job: &Job) -> Result<(), Stop> {
        let Work::Notify { session, item, channel, reminder } = &job.work else { return Ok(()) };
        let (service, now) = (&self.service, self.service.clock.now());
        let session = service.store.get(&layout::session(session)).await?.map(|stored| stored.value);
        let is_unanswered = |session: &Session| session.question.as_ref().map(|question| &question.id) == item.as_ref();
        let Some((session, notify)) = session.filter(is_unanswered).zip(self.settings_of(job).await?) else {
            return Ok(());
        };
        if let Some(until) =
            session.question.as_ref().and_then(|question| question.deferred_until).filter(|until| *until > now)
        {
            return Err(Stop::Until(until));
        }
        let contact = service.contact(&session.contact).await?.value;
        let notice = Notice::new(&session, &contact, *reminder, &service.settings.public_url);
        match (channel, notify.address(), &notify.webhook) {
            (Channel::Email, Some(address), _) => {
                if !self.mailer.is_confirmed(&address).await? {
                    return Err(Stop::Failed("the address has not confirmed its subscription".to_owned()));
                }
                self.mailer.send(&address, &notice.subject(), &notice.mail()).await?;
            }
            (Channel::Webhook, _, Some(webhook)) => {
                let not_set = || Stop::Failed(format!("needs `postern secret set {}`", webhook.secret));
                let (secret, body) =
                    (service.secret(&webhook.secret).await?.ok_or_else(not_set)?, json!(notice).to_string());
                let headers = signed_headers(&notice.id, &body, &secret, now);
                let mut call = post(webhook.url.trim(), "application/json", body);
                call.headers.extend(headers);
                service.deliver(call, Source::Config).await?;
            }
            _ => return Ok(()),
        }
        Ok(self.remind_later(job).await?)
    }

    pub(super) async fn remind_later(&self, job: &Job) -> Result<(), Error> {
        let hours = self.settings_of(job).await?.map_or(0, |notify| notify.remind_hours);
        if let Some(next) = job.next_reminder(hours, self.service.clock.now()) {
            // If it is there already, so much the better.
            self.service.store.put_job(&next, None).await?;
        }
        Ok(())
    }
}
