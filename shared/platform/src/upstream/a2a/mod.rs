//! The A2A client. It speaks 1.0 over JSON-RPC or HTTP+JSON, and 0.3 over JSON-RPC, and always returns 1.0's types.

mod card;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a2a::{SendMessageRequest, StreamResponse, Task};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use postern_domain::a2a::{Operation, Version, protojson, v03};
use postern_domain::base::json;
use postern_domain::tools::{Auth, HttpCall};
use serde_json::{Value, json};
use sse_stream::SseStream;
use url::Url;

use self::card::Binding;
use crate::upstream::http::{Outbound, Response, Unanswered, get, post};

pub use card::Remote;

/// The size limit for one answer or one streamed event. It leaves room for a file of 3 MB.
pub const MAX_ANSWER_BYTES: usize = 4 * 1024 * 1024;

pub type Events = BoxStream<'static, Result<StreamResponse, RemoteError>>;

/// Why a call to another agent failed. No variant holds any text that the other agent wrote.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RemoteError {
    #[error(transparent)]
    Unanswered(#[from] Unanswered),
    #[error("has no Agent Card")]
    NoCard,
    #[error("has no JSON-RPC or HTTP+JSON interface on its card")]
    NoInterface,
    #[error("is set up for HTTPS, but names a plain HTTP endpoint on its card")]
    Downgrade,
    #[error("answered with status {0}")]
    Status(u16),
    /// The agent answered with an A2A error, which has this JSON-RPC code.
    #[error("answered with the error {}", a2a::error_reason(*.0))]
    Refused(i32),
    #[error("answered with something that is not A2A")]
    Malformed,
}

impl RemoteError {
    /// Whether the call is known to have had no effect.
    pub fn was_not_taken(self) -> bool {
        matches!(self, Self::Unanswered(lost) if !lost.was_sent()) || self == Self::Status(429)
    }

    /// Whether the failure is transient, so that the same call may well work later.
    pub fn is_transient(self) -> bool {
        matches!(
            self,
            Self::Unanswered(Unanswered::NotSent | Unanswered::TimedOut | Unanswered::BrokeOff)
                | Self::Status(408 | 429 | 500..)
                | Self::Refused(a2a::error_code::INTERNAL_ERROR)
        )
    }
}

pub struct Client<'a> {
    pub outbound: &'a Outbound,
    pub remote: Arc<Remote>,
    pub auth: Option<Auth>,
    /// Extra headers for every call, besides those of the protocol and the credential.
    pub headers: Vec<(String, String)>,
    /// The time limit for each call, including the whole of its stream.
    pub timeout: Duration,
}

impl Client<'_> {
    /// Sends a message. The answer is either a task or a message.
    pub async fn send(&self, request: &SendMessageRequest) -> Result<StreamResponse, RemoteError> {
        self.event(self.call(Operation::SendMessage, json!(request)).await?)
    }

    pub async fn send_streaming(&self, request: &SendMessageRequest) -> Result<Events, RemoteError> {
        self.events(Operation::SendStreamingMessage, json!(request)).await
    }

    pub async fn subscribe(&self, task: &str) -> Result<Events, RemoteError> {
        self.events(Operation::SubscribeToTask, json!({"id": task})).await
    }

    pub async fn get(&self, task: &str) -> Result<Task, RemoteError> {
        let task = self.call(Operation::GetTask, json!({"id": task, "historyLength": 0})).await?;
        match self.event(if self.remote.version() == Version::V1 { json!({"task": task}) } else { task })? {
            StreamResponse::Task(task) => Ok(task),
            _ => Err(RemoteError::Malformed),
        }
    }

    pub async fn cancel(&self, task: &str) -> Result<(), RemoteError> {
        self.call(Operation::CancelTask, json!({"id": task})).await.map(drop)
    }

    /// Returns the id of the latest task in `context` whose history has this message. Only ten tasks are searched.
    pub async fn find(&self, context: &str, message_id: &str) -> Result<Option<String>, RemoteError> {
        let params = json!({"contextId": context, "pageSize": 10, "historyLength": 100});
        let page = self.call(Operation::ListTasks, params).await?;
        let has_it = |task: &&Value| {
            task["history"].as_array().into_iter().flatten().any(|sent| sent["messageId"] == message_id)
        };
        let mut tasks = page["tasks"].as_array().into_iter().flatten().filter(|task| task["contextId"] == context);
        Ok(tasks.find(has_it).and_then(|task| task["id"].as_str()).map(str::to_owned))
    }

    fn event(&self, result: Value) -> Result<StreamResponse, RemoteError> {
        event(self.remote.binding, result)
    }

    async fn call(&self, operation: Operation, params: Value) -> Result<Value, RemoteError> {
        self.whole(self.open(operation, params, "application/json").await?).await
    }

    async fn whole(&self, response: reqwest::Response) -> Result<Value, RemoteError> {
        let Response { status, body, .. } = Response::read(response, MAX_ANSWER_BYTES).await?;
        match result(self.remote.binding, &body) {
            Ok(_) | Err(RemoteError::Malformed) if status != 200 => Err(RemoteError::Status(status)),
            answer => answer,
        }
    }

    async fn events(&self, operation: Operation, params: Value) -> Result<Events, RemoteError> {
        let response = self.open(operation, params, "text/event-stream").await?;
        let media_type = response.headers().get("content-type").map(reqwest::header::HeaderValue::as_bytes);
        if response.status() != 200
            || !media_type.is_some_and(|media_type| media_type.starts_with(b"text/event-stream"))
        {
            return Ok(stream::iter([Ok(self.event(self.whole(response).await?)?)]).boxed());
        }
        let pending = Arc::new(AtomicUsize::new(0));
        let chunks = stream::try_unfold((response, pending.clone()), async |(mut response, pending)| {
            let Some(chunk) = response.chunk().await? else { return Ok(None) };
            if pending.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_ANSWER_BYTES {
                return Err(Unanswered::TooLarge(json::Excess { limit: MAX_ANSWER_BYTES, of: "bytes" }));
            }
            Ok(Some((chunk, (response, pending))))
        });
        let binding = self.remote.binding;
        let events = SseStream::from_bytes_stream(chunks).map_err(|error| match error {
            sse_stream::Error::Body(cause) => cause.downcast_ref().copied().unwrap_or(Unanswered::BrokeOff).into(),
            _ => RemoteError::Malformed,
        });
        let events = events.try_filter_map(move |sse| {
            pending.store(0, Ordering::Relaxed);
            let data = sse.data.filter(|data| !data.trim().is_empty());
            std::future::ready(data.map(|data| event(binding, result(binding, data.as_bytes())?)).transpose())
        });
        Ok(events.boxed())
    }

    async fn open(
        &self,
        operation: Operation,
        mut params: Value,
        accept: &str,
    ) -> Result<reqwest::Response, RemoteError> {
        let remote = &self.remote;
        let mut call = match remote.binding {
            Binding::Rest => rest_call(remote, operation, &params).ok_or(RemoteError::NoInterface)?,
            Binding::JsonRpc(version) => {
                let method =
                    operation.method(version).ok_or(RemoteError::Refused(a2a::error_code::METHOD_NOT_FOUND))?;
                if let Some(tenant) = &remote.tenant {
                    params["tenant"] = json!(tenant);
                }
                let params = if version == Version::V03 { v03::down_params(params) } else { params };
                let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
                post(&remote.endpoint, "application/json", body.to_string())
            }
        };
        // A server that compresses a stream holds its events back.
        let own = [("accept", accept), ("accept-encoding", "identity"), ("a2a-version", remote.version().as_str())];
        call.headers.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        call.headers.extend(self.headers.iter().cloned());
        call.is_repeatable = !matches!(operation, Operation::SendMessage | Operation::SendStreamingMessage);
        let call = call.with_auth(self.auth.as_ref());
        Ok(self.outbound.open(call, remote.source, self.timeout).await?)
    }
}

fn rest_call(remote: &Remote, operation: Operation, params: &Value) -> Option<HttpCall> {
    let task = |verb: &str| vec!["tasks".to_owned(), format!("{}{verb}", params["id"].as_str().unwrap_or_default())];
    let (path, is_read) = match operation {
        Operation::SendMessage => (vec!["message:send".to_owned()], false),
        Operation::SendStreamingMessage => (vec!["message:stream".to_owned()], false),
        Operation::CancelTask => (task(":cancel"), false),
        Operation::SubscribeToTask => (task(":subscribe"), false),
        Operation::GetTask => (task(""), true),
        Operation::ListTasks => (vec!["tasks".to_owned()], true),
        _ => return None,
    };
    let mut url = Url::parse(&remote.endpoint).ok()?;
    url.path_segments_mut().ok()?.pop_if_empty().extend(&remote.tenant).extend(path);
    if !is_read {
        return Some(post(url.as_str(), "application/json", params.to_string()));
    }
    for (name, value) in params.as_object()?.iter().filter(|(name, _)| *name != "id") {
        url.query_pairs_mut().append_pair(name, &value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    Some(get(url.as_str()))
}

/// Takes a body or an event out of its binding's envelope.
fn result(binding: Binding, body: &[u8]) -> Result<Value, RemoteError> {
    let mut body = json::parse_answer(body)
        .map_err(Unanswered::TooLarge)?
        .filter(Value::is_object)
        .ok_or(RemoteError::Malformed)?;
    let Some(error) = body.get("error").filter(|error| !error.is_null()) else {
        return Ok(if binding == Binding::Rest { body } else { body["result"].take() });
    };
    let code = if binding == Binding::Rest {
        let mut details = error["details"].as_array().into_iter().flatten();
        details.find_map(|detail| a2a::reason_to_error_code(detail["reason"].as_str()?))
    } else {
        // -32000 is the generic server error, which says less than the HTTP status does, so it is ignored.
        error["code"].as_i64().and_then(|code| i32::try_from(code).ok()).filter(|code| *code != -32000)
    };
    Err(code.map_or(RemoteError::Malformed, RemoteError::Refused))
}

fn event(binding: Binding, result: Value) -> Result<StreamResponse, RemoteError> {
    let result = if binding == Binding::JsonRpc(Version::V03) { v03::up_event(result) } else { result };
    protojson::event(result).map_err(|_| RemoteError::Malformed)
}
