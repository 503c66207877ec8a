//! A fake A2A agent that the test controls: the test receives each call, and chooses when and how to answer it.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::StreamExt;
use postern::local;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};

pub struct Backend {
    pub url: String,
    calls: Mutex<mpsc::UnboundedReceiver<BackendCall>>,
}

/// One call that the fake agent has received. A streamed response stays open until this is dropped.
pub struct BackendCall {
    pub method: String,
    pub params: Value,
    pub headers: HeaderMap,
    answers: mpsc::UnboundedSender<Value>,
}

impl Backend {
    /// Starts an agent whose card offers A2A 1.0 with streaming.
    pub async fn start() -> Self {
        let interface = json!({"url": "/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
        Self::with_card(json!({"supportedInterfaces": [interface], "capabilities": {"streaming": true}})).await
    }

    pub async fn with_card(card: Value) -> Self {
        let (heard, calls) = mpsc::unbounded_channel();
        let serve = async move |headers: HeaderMap, Json(mut call): Json<Value>| {
            let (answers, mut answered) = mpsc::unbounded_channel::<Value>();
            let is_stream = headers["accept"] == "text/event-stream";
            let method = call["method"].as_str().unwrap().to_owned();
            _ = heard.send(BackendCall { method, params: call["params"].take(), headers, answers });
            if !is_stream {
                return Json(answered.recv().await).into_response();
            }
            let frames = futures::stream::poll_fn(move |context| answered.poll_recv(context));
            let frames = frames.map(|answer| Ok::<_, Infallible>(format!(": hello\r\ndata: {answer}\r\n\r\n")));
            ([("content-type", "text/event-stream")], Body::from_stream(frames)).into_response()
        };
        let routes = Router::new().route("/.well-known/agent-card.json", get(Json(card))).route("/rpc", post(serve));
        let (listener, url) = local::listen(0).await.unwrap();
        tokio::spawn(local::serve(listener, routes));
        Self { url, calls: Mutex::new(calls) }
    }

    pub async fn expect(&self, method: &str) -> BackendCall {
        let call = tokio::time::timeout(Duration::from_mins(1), self.calls.lock().await.recv()).await;
        let call = call.unwrap_or_else(|_| panic!("no `{method}` came")).unwrap();
        assert_eq!(call.method, method, "{}", call.params);
        call
    }

    pub async fn is_idle(&self) -> bool {
        self.calls.lock().await.is_empty()
    }
}

impl BackendCall {
    pub fn answer(&self, result: Value) -> &Self {
        _ = self.answers.send(Value::from_iter([("jsonrpc", json!("2.0")), ("id", json!(1)), ("result", result)]));
        self
    }

    pub fn refuse(&self, code: i32) {
        _ = self
            .answers
            .send(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": "a secret of the backend's"}}));
    }

    /// Sends a status update for the backend's task `b-1`.
    pub fn status(&self, state: &str, words: Option<&str>) -> &Self {
        let message = words.map(
            |words| json!({"messageId": words, "role": "ROLE_AGENT", "taskId": "b-1", "parts": [{"text": words}]}),
        );
        let status = json!({"state": format!("TASK_STATE_{state}"), "message": message});
        self.answer(json!({"statusUpdate": {"taskId": "b-1", "contextId": "b-c", "status": status}}))
    }

    /// Sends an update that appends `part` to the task's artifact `out`.
    pub fn piece(&self, part: Value) -> &Self {
        let artifact = Value::from_iter([("artifactId", json!("out")), ("parts", Value::Array(vec![part]))]);
        self.answer(
            json!({"artifactUpdate": {"taskId": "b-1", "contextId": "b-c", "artifact": artifact, "append": true}}),
        )
    }
}
