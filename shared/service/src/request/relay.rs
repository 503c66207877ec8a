//! Relays a task to the backend, and records what comes back.
//!
//! A message is sent at most once, because the intent to send it is committed first. An instance that takes the job
//! over after that sends nothing, and only asks the backend for the state of its task.

use std::time::Duration;

use a2a::{Message, SendMessageConfiguration, SendMessageRequest, StreamResponse, TaskStatusUpdateEvent};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use jiff::SignedDuration;
use postern_domain::a2a::is_settled;
use postern_domain::access::Mode;
use postern_domain::base::dates::after;
use postern_domain::base::ids::backend_context;
use postern_domain::base::json::{self, MAX_BODY_BYTES};
use postern_domain::request::{Event, METADATA_KEY, Relay, RelayOptions, Request};
use postern_domain::session::Cause;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::layout;
use postern_platform::upstream::a2a::{Client, Events, RemoteError};
use postern_platform::upstream::http::Unanswered;
use serde_json::json;
use tokio::time::{Instant, interval_at, sleep, sleep_until};

use crate::jobs::lease::{self, Stop};
use crate::request::backend::CALL_TIMEOUT;
use crate::session;
use crate::session::leased::{LeasedSession, SHUT_OUT};
use crate::upstream::a2a_client::Unready;

/// How often a relay checks whether its task has been canceled.
const TICK: Duration = Duration::from_secs(1);
/// How long the job keeps polling a working backend. After that it reschedules itself,
/// so that no function sits waiting.
const CLOSE_WATCH: SignedDuration = SignedDuration::from_secs(60);
/// How long to keep trying to send a message that has not reached the backend.
const RESEND_LIMIT: SignedDuration = SignedDuration::from_secs(30);
const EVENTS_A_COMMIT: usize = 64;
const MAX_REFERENCES: usize = 10;

impl LeasedSession<'_> {
    pub async fn relay(&mut self, deadline: Deadline) -> Result<(), Stop> {
        let must_send = self.is_in(Request::must_be_relayed);
        let is_let_in =
            self.open_agent().is_some_and(|agent| agent.config.tiers.of(self.contact.tier).mode == Mode::Auto);
        if must_send && !is_let_in {
            return self.fail(SHUT_OUT).await;
        }
        let mut client = match self.backend(deadline.left() + CALL_TIMEOUT).await {
            Ok(client) => client,
            Err(Unready::Outage(outage)) => return Err(outage.into()),
            Err(Unready::Remote(error)) if must_send && error.is_transient() => return self.not_sent(error).await,
            Err(unready) if must_send => return self.fail_because(&unready, " Nothing was sent to it.").await,
            Err(unready) => return Err(Stop::Failed(format!("the backend {unready}"))),
        };
        if must_send {
            self.send(&mut client, deadline).await?;
        }
        self.catch_up(&client, deadline).await
    }

    async fn fail_because(&mut self, error: &(dyn std::fmt::Display + Sync), more: &str) -> Result<(), Stop> {
        tracing::warn!(%error, "the backend failed");
        self.fail(&format!("The agent behind this door {error}.{more}")).await.and(Err(Stop::Finished))
    }

    async fn not_sent(&mut self, error: RemoteError) -> Result<(), Stop> {
        lease::try_later_if(self.app, error.is_transient(), self.lease, RESEND_LIMIT)?;
        self.fail_because(&error, " Nothing was sent to it.").await
    }

    async fn send(&mut self, client: &mut Client<'_>, deadline: Deadline) -> Result<(), Stop> {
        let unsent = self.session().request().cloned().unwrap_or_default();
        let (message, RelayOptions { output_modes, extensions, mut metadata }) = self.outgoing().await?;
        let (id, is_follow_up) = (message.message_id.clone(), message.task_id.is_some());
        metadata.as_mut().and_then(|metadata| metadata.remove(METADATA_KEY));
        let configuration = SendMessageConfiguration {
            accepted_output_modes: output_modes,
            task_push_notification_config: None,
            history_length: Some(0),
            // Ask for an immediate answer, to learn the backend's task id at once. On a follow-up, an immediate answer
            // would only repeat the status that the message replies to.
            return_immediately: Some(!is_follow_up && !client.remote.streams()),
        };
        let request = &SendMessageRequest { message, configuration: Some(configuration), metadata, tenant: None };
        let headers = [
            ("postern-contact", self.contact.id.to_string()),
            ("postern-tier", self.contact.tier.to_string()),
            ("a2a-extensions", extensions.join(",")),
        ];
        client.headers.extend(
            headers.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.to_owned(), value)),
        );

        self.apply(Event::Relaying(&id), Cause::Relaying(id.clone())).await?;
        if !self.is_in(|request| request.state.is_working() || request.is_unanswered()) {
            return Ok(());
        }
        let client = &*client;
        // A follow-up's stream may open with the task's old status, so skip that. If nothing else comes,
        // `catch_up` reads the task again.
        let is_stale = move |event: &StreamResponse| matches!(event, StreamResponse::Task(task) if is_follow_up && client.remote.streams() && is_settled(&task.status.state) && !task.status.state.is_terminal());
        let events = stream::once(open(client, request))
            .try_flatten()
            .try_skip_while(move |event| std::future::ready(Ok(is_stale(event))));
        let followed = self.follow(events.boxed(), deadline).await?;
        if let Some(error) = followed.1 {
            self.report_if_credential(error).await;
        }
        match followed {
            (0, Some(error)) if error.was_not_taken() => {
                self.apply(Event::NotRelayed(&unsent), Cause::NotRelayed(id.clone())).await?;
                self.not_sent(error).await
            }
            (0, Some(error @ (RemoteError::Refused(_) | RemoteError::Status(..500)))) => {
                tracing::warn!(%error, "the backend refused a message");
                let why = format!("The agent behind this door {error}.");
                self.apply(Event::RelayRefused(&why), Cause::Backend(self.relay_state().task))
                    .await
                    .and(Err(Stop::Finished))
            }
            (_, Some(error @ (RemoteError::Malformed | RemoteError::Unanswered(Unanswered::TooLarge(_))))) => {
                self.fail_because(&error, "").await
            }
            _ => Ok(()),
        }
    }

    /// Merges the caller's unsent messages into one, with the backend's own ids and with metadata on who is calling.
    async fn outgoing(&self) -> Result<(Message, RelayOptions), Stop> {
        let (app, session, contact) = (self.app, self.session(), &self.contact);
        let Request { unsent, relay_options, .. } = session.request().cloned().unwrap_or_default();
        let steps = session::steps(app, session, unsent.first().copied().unwrap_or(1)..=session.head.seq).await?;
        let messages = steps.into_iter().filter_map(|recorded| match recorded.step.cause {
            Cause::Message(message) => Some(message),
            _ => None,
        });
        let merged =
            messages.reduce(|earlier, later| Message { parts: [earlier.parts, later.parts].concat(), ..later });
        let mut message = merged.ok_or_else(|| Stop::Hopeless("has no message to relay".to_owned()))?;

        // Keep only references to the caller's own tasks:
        // any other id could name another contact's task at the backend.
        let mut references = Vec::new();
        for id in message.reference_task_ids.iter().flatten().take(MAX_REFERENCES).filter_map(|id| id.parse().ok()) {
            let own = app.store.get(&layout::session(&id)).await?.filter(|other| other.value.contact == contact.id);
            references.extend(own.and_then(|own| own.value.request()?.relay.as_ref()?.task.clone()));
        }
        message.reference_task_ids = Some(references).filter(|references| !references.is_empty());
        message.task_id = self.relay_state().task;
        // For an existing task, use the context that the backend reported, which may differ from the one Postern sent.
        message.context_id = message.task_id.is_none().then(|| self.context()).or(self.relay_state().context);
        let who = json!({"contact": contact.id, "name": contact.name, "tier": contact.tier, "taskId": session.id});
        message.metadata.get_or_insert_default().insert(METADATA_KEY.to_owned(), who);
        Ok((message, relay_options))
    }

    fn context(&self) -> String {
        backend_context(&self.contact.id, &self.session().context_id)
    }

    /// Polls the backend until its task settles. This is needed after a stream that ended early, for a backend that
    /// does not stream, and after a worker died.
    async fn catch_up(&mut self, client: &Client<'_>, deadline: Deadline) -> Result<(), Stop> {
        let mut pause = Duration::from_millis(50);
        while self.is_in(Request::needs_a_job) {
            let Relay { task, message_id, .. } = self.relay_state();
            let context = self.context();
            let read = async move {
                let task = match task {
                    Some(task) => task,
                    None => client
                        .find(&context, &message_id)
                        .await?
                        .ok_or(RemoteError::Refused(a2a::error_code::TASK_NOT_FOUND))?,
                };
                client.get(&task).await.map(StreamResponse::Task)
            };
            match (self.follow(stream::once(read).boxed(), deadline).await?.1, self.relay_state().task) {
                (Some(error), Some(_)) if error.is_transient() => {
                    return Err(Stop::Failed(format!("the backend {error}")));
                }
                (Some(error), Some(_)) => return self.fail_because(&error, "").await,
                (Some(error), None) => {
                    lease::try_later_if(self.app, error.is_transient(), self.lease, RESEND_LIMIT)?;
                    return self.outcome_unknown().await;
                }
                (None, Some(task)) if client.remote.resumes_streams() && !self.relay_state().is_unacknowledged => {
                    self.follow(stream::once(client.subscribe(&task)).try_flatten().boxed(), deadline).await?;
                }
                (None, _) => {}
            }
            let now = self.app.clock.now();
            if now > after(self.lease.job.created_at, CLOSE_WATCH) {
                if self.relay_state().is_unacknowledged {
                    return self.outcome_unknown().await;
                }
                return Err(Stop::Until(after(now, CLOSE_WATCH / 6)));
            }
            sleep(pause.min(deadline.left())).await;
            pause = (pause * 3 / 2).min(TICK * 2);
            self.keep_up().await?;
        }
        Ok(())
    }

    async fn outcome_unknown(&mut self) -> Result<(), Stop> {
        self.apply(Event::RelayLost, Cause::Backend(self.relay_state().task)).await
    }

    /// Records events until they end. Returns how many came, and the error that they ended with.
    async fn follow(
        &mut self,
        events: BoxStream<'_, Result<StreamResponse, RemoteError>>,
        deadline: Deadline,
    ) -> Result<(usize, Option<RemoteError>), Stop> {
        let (mut batches, mut count) = (events.ready_chunks(EVENTS_A_COMMIT), 0);
        let mut ticks = interval_at(Instant::now() + TICK, TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        while self.is_in(Request::needs_a_job) {
            tokio::select! {
                biased;
                () = sleep_until(deadline.0) => return Err(Stop::Until(self.app.clock.now())),
                _ = ticks.tick() => self.keep_up().await?,
                batch = batches.next() => {
                    let Some(batch) = batch else { break };
                    let error = batch.iter().find_map(|event| event.as_ref().err().copied());
                    let events: Vec<_> = batch.into_iter().map_while(Result::ok).collect();
                    count += events.len();
                    self.record(&events).await?;
                    if error.is_some() {
                        return Ok((count, error));
                    }
                }
            }
        }
        Ok((count, None))
    }

    async fn keep_up(&mut self) -> Result<(), Stop> {
        lease::renew_if_due(self.app, self.lease).await?;
        self.reload().await
    }

    /// Commits the backend's events. Artifact pieces that came together share a commit, and each new status ends one.
    async fn record(&mut self, mut events: &[StreamResponse]) -> Result<(), Stop> {
        while !events.is_empty() {
            let mut taken = events.len();
            self.commit(|edit, facts| {
                let (before, mut bytes) = (edit.session.request().map(|request| request.state.clone()), 0);
                let ends_the_commit = |event: &StreamResponse| {
                    _ = edit.apply(Event::BackendSaid(event), facts);
                    bytes += json::write(event).len();
                    edit.session.request().map(|request| &request.state) != before.as_ref() || bytes > MAX_BODY_BYTES
                };
                taken = events.iter().position(ends_the_commit).map_or(events.len(), |last| last + 1);
                Cause::Backend(edit.session.request().and_then(|request| request.relay.as_ref()?.task.clone()))
            })
            .await?;
            events = &events[taken..];
        }
        Ok(())
    }
}

async fn open(client: &Client<'_>, request: &SendMessageRequest) -> Result<Events, RemoteError> {
    if client.remote.streams() {
        return client.send_streaming(request).await;
    }
    let answer = client.send(request).await?;
    // Also emit the status as an update. An update counts as new even if it repeats the last question, whereas a
    // snapshot of the task would not.
    let news = match &answer {
        StreamResponse::Task(task) => Some(StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
            task_id: task.id.clone(),
            context_id: task.context_id.clone(),
            status: task.status.clone(),
            metadata: task.metadata.clone(),
        })),
        _ => None,
    };
    Ok(stream::iter(std::iter::once(answer).chain(news).map(Ok)).boxed())
}
