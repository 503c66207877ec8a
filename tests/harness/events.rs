//! A stream of Server-Sent Events, read one at a time.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use serde_json::Value;

pub struct Events {
    chunks: BoxStream<'static, Vec<u8>>,
    unread: Vec<u8>,
    pub heartbeats: usize,
}

impl Events {
    pub(crate) fn new(chunks: BoxStream<'static, Vec<u8>>) -> Self {
        Self { chunks, unread: Vec::new(), heartbeats: 0 }
    }

    pub fn of(response: reqwest::Response) -> Self {
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let next = async |mut response: reqwest::Response| Some((response.chunk().await.unwrap()?.to_vec(), response));
        Self::new(futures::stream::unfold(response, next).boxed())
    }

    /// Returns the next event, without any JSON-RPC envelope, or `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") else {
                let chunk =
                    tokio::time::timeout(Duration::from_mins(1), self.chunks.next()).await.expect("the stream goes on");
                assert!(chunk.is_some() || self.unread.is_empty(), "the stream broke off in an event");
                self.unread.extend(chunk?);
                continue;
            };
            let frame: Vec<_> = self.unread.drain(..end + 2).collect();
            let Some(data) = frame.strip_prefix(b"data: ") else {
                self.heartbeats += 1;
                assert!(self.heartbeats < 20, "the stream has had no event for a minute");
                continue;
            };
            let mut event: Value = serde_json::from_slice(data).unwrap();
            return Some(event.get_mut("result").map(Value::take).unwrap_or(event));
        }
    }

    pub async fn rest(&mut self) -> Vec<Value> {
        let mut events = Vec::new();
        while let Some(event) = self.next().await {
            events.push(event);
        }
        events
    }

    /// Reads the stream to its end, and returns the [`gist`] of each event.
    pub async fn gists(&mut self) -> Vec<String> {
        self.rest().await.iter().map(gist).collect()
    }
}

/// Sums an event up in a word or two, such as `task SUBMITTED`, `WORKING`, `artifact result` or `message`.
pub fn gist(event: &Value) -> String {
    let (kind, content) = event.as_object().unwrap().iter().next().unwrap();
    let state = || content["status"]["state"].as_str().unwrap().trim_start_matches("TASK_STATE_");
    match kind.as_str() {
        "task" => format!("task {}", state()),
        "statusUpdate" => state().to_owned(),
        "artifactUpdate" => format!("artifact {}", content["artifact"]["artifactId"].as_str().unwrap()),
        "message" => "message".to_owned(),
        _ => panic!("not an event: {event}"),
    }
}
