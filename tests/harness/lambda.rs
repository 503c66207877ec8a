//! A function's real binary, behind a stand-in for the Lambda Runtime API.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use postern::local;
use serde_json::Value;
use tokio::process::Child;
use tokio::sync::{Mutex, mpsc};

use crate::binary;
use crate::cli::isolated;

pub struct Lambda {
    events: mpsc::UnboundedSender<Value>,
    results: mpsc::UnboundedReceiver<Bytes>,
    child: Child,
}

/// `make test-package` points this at the `bootstrap` files that go into the zips.
fn program(function: &str) -> PathBuf {
    let name = format!("postern-{function}");
    std::env::var_os("POSTERN_TEST_LAMBDA_DIR")
        .map_or_else(|| binary(&name), |dir| PathBuf::from(dir).join(&name).join("bootstrap"))
}

impl Lambda {
    pub async fn start(function: &str, env: &[(String, String)]) -> Self {
        let (events, queue) = mpsc::unbounded_channel::<Value>();
        let (report, results) = mpsc::unbounded_channel();
        let queue = Arc::new(Mutex::new(queue));
        let next = async move || {
            let headers =
                [("lambda-runtime-aws-request-id", "invocation"), ("lambda-runtime-deadline-ms", "9999999999999")];
            (headers, Json(queue.lock().await.recv().await))
        };
        let finish = async move |result: Bytes| {
            report.send(result).unwrap();
            StatusCode::ACCEPTED
        };
        let api = Router::new()
            .route("/2018-06-01/runtime/invocation/next", get(next))
            .route("/2018-06-01/runtime/invocation/{id}/{outcome}", post(finish));
        let (listener, url) = local::listen(0).await.unwrap();
        tokio::spawn(local::serve(listener, api));

        let mut command = isolated(&program(function));
        command
            .env("AWS_LAMBDA_RUNTIME_API", url.trim_start_matches("http://"))
            .env("AWS_LAMBDA_FUNCTION_NAME", function);
        command.env("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256").env("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST");
        Self { events, results, child: command.envs(env.iter().cloned()).stdout(Stdio::piped()).spawn().unwrap() }
    }

    pub async fn invoke(&mut self, event: Value) -> Value {
        self.events.send(event).unwrap();
        let result =
            tokio::time::timeout(Duration::from_mins(1), self.results.recv()).await.expect("the function answers");
        serde_json::from_slice(&result.unwrap()).unwrap()
    }

    /// Stops the function, and returns its log.
    pub async fn stop(mut self) -> String {
        self.child.start_kill().unwrap();
        String::from_utf8(self.child.wait_with_output().await.unwrap().stdout).unwrap()
    }
}
