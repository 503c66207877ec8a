//! Streams a task's events to the client as Server-Sent Events.

use std::convert::Infallible;
use std::time::Duration;

use a2a::{StreamResponse, TaskState};
use axum::body::Body;
use axum::http::HeaderName;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use postern_domain::a2a::is_settled;
use postern_domain::session::{Recorded, task};
use postern_http::error::ErrorBody;
use postern_http::extract::ReadingAdmin;
use postern_http::openapi::{Errors, EventStream, Raw};
use postern_platform::runtime::deadline::Deadline;
use postern_service::Error;
use postern_service::a2a::follow::Follower;
use postern_service::controls::Controls;
use serde_json::{Value, json};

use crate::failure::Failure;

/// How often a quiet stream sends a keep-alive. By default the official Python client times out after five seconds.
const HEARTBEAT: Duration = Duration::from_secs(3);
const EVENT_STREAM: [(HeaderName, &str); 1] = [(CONTENT_TYPE, "text/event-stream")];

pub struct Stream {
    follower: Follower,
    /// The task that opens the stream. It is `None` once it has been sent.
    opening: Option<a2a::Task>,
    /// A step that was read before the stream began, whose events come before any from `follower`.
    first: Option<Recorded>,
    /// Tells whether a task state ends the stream.
    ends_at: fn(&TaskState) -> bool,
    /// Whether to hold `opening` back, because a backend may still answer with a bare message instead of a task.
    may_be_direct: bool,
    has_ended: bool,
    deadline: Deadline,
    controls: Option<Controls>,
}

impl Stream {
    /// Makes the stream for a message just sent. It runs from `turn` until the task ends or waits for someone.
    pub fn of_turn(follower: Follower, submitted: a2a::Task, turn: Option<Recorded>, deadline: Deadline) -> Self {
        // A turn that is still under way needs no event of its own, because the opening task already says so.
        let first = turn.filter(|turn| turn.status().is_some_and(|status| is_settled(&status.state())));
        Self { first, ends_at: is_settled, may_be_direct: true, ..Self::subscription(follower, submitted, deadline) }
    }

    /// Makes the stream for `SubscribeToTask`, which runs until the task ends.
    pub fn subscription(follower: Follower, task: a2a::Task, deadline: Deadline) -> Self {
        let ends_at = TaskState::is_terminal;
        Self {
            follower,
            opening: Some(task),
            first: None,
            ends_at,
            may_be_direct: false,
            has_ended: false,
            deadline,
            controls: None,
        }
    }

    pub fn with(self, controls: Option<Controls>) -> Self {
        Self { controls, ..self }
    }

    /// Waits for the next step that has events, and returns them. Returns no events once the stream has ended.
    async fn next(&mut self) -> Result<Vec<StreamResponse>, Error> {
        let mut events = Vec::new();
        while events.is_empty() && !self.has_ended {
            if self.opening.is_some() && !self.may_be_direct {
                break;
            }
            let recorded = match self.first.take() {
                Some(first) => Some(first),
                None => self.follower.next().await?,
            };
            let status = recorded.as_ref().and_then(Recorded::status);
            self.has_ended =
                recorded.is_none() || status.as_ref().is_some_and(|status| (self.ends_at)(&status.state()));
            let session = &self.follower.session;
            if let Some(message) = status
                .as_ref()
                .filter(|_| self.opening.is_some())
                .and_then(|status| task::direct_message(session, status))
            {
                self.opening = None;
                return Ok(vec![StreamResponse::Message(message)]);
            }
            events.extend(recorded.iter().flat_map(|recorded| task::events(session, recorded)));
            if let (Some(controls), Some(status), Some(StreamResponse::StatusUpdate(update))) =
                (&self.controls, &status, events.last_mut())
            {
                controls.add_to(&mut update.status, session, status);
            }
        }
        Ok(self.opening.take().map(StreamResponse::Task).into_iter().chain(events).collect())
    }

    /// Turns the stream into a response, with keep-alives. `wrap` puts each item into the binding's envelope: either an
    /// event with whether it is the last, or a failure.
    pub fn into_response(
        self,
        wrap: impl Fn(Result<(Value, bool), Failure>) -> Value + Send + Sync + 'static,
    ) -> Response {
        let heartbeat = HEARTBEAT.min(self.deadline.left() / 2).max(Duration::from_millis(100));
        let frames = stream::unfold((self, wrap), async |(mut stream, wrap)| {
            let data = match Box::pin(stream.next()).await {
                Ok(events) if events.is_empty() => {
                    stream.follower.finish().await;
                    return None;
                }
                Ok(events) => {
                    let is_last = |index| stream.has_ended && index + 1 == events.len();
                    events.iter().enumerate().map(|(index, event)| wrap(Ok((json!(event), is_last(index))))).collect()
                }
                Err(error) => {
                    error.log();
                    (stream.has_ended, stream.opening) = (true, None);
                    vec![wrap(Err(error.into()))]
                }
            };
            Some((data.iter().map(frame).collect::<String>(), (stream, wrap)))
        });
        let beating = stream::unfold(frames.boxed(), move |mut frames| async move {
            let frame = tokio::time::timeout(heartbeat, frames.next()).await;
            frame.unwrap_or_else(|_| Some(": keep-alive\n\n".to_owned())).map(|frame| (frame, frames))
        });
        (EVENT_STREAM, Body::from_stream(beating.map(Ok::<_, Infallible>))).into_response()
    }
}

/// Sends two events a second apart, so that `postern doctor` can tell whether a proxy on the way buffers streams.
pub async fn check_streaming(_: ReadingAdmin) -> Raw<(EventStream, Errors<ErrorBody>)> {
    let frames = stream::iter([0, 1]).then(async |second| {
        tokio::time::sleep(Duration::from_secs(second)).await;
        Ok::<_, Infallible>(frame(&json!({"second": second})))
    });
    Raw::new((EVENT_STREAM, Body::from_stream(frames)))
}

pub fn only_event(data: &Value) -> Response {
    (EVENT_STREAM, frame(data)).into_response()
}

fn frame(data: &Value) -> String {
    format!("data: {data}\n\n")
}
