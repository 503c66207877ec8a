//! A proxy that records AWS calls and injects the faults that the embedded DynamoDB never has.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use postern::local;
use serde_json::{Value, json};

use crate::http;

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// The call fails without reaching AWS.
    Down,
    /// The call takes effect, and is reported as failed.
    StoredButFailed,
    TransactionConflict,
    /// A batch read hands all its keys back.
    Unprocessed,
}

#[derive(Default)]
struct State {
    calls: Vec<String>,
    reads: u64,
    faults: Vec<(&'static str, Fault)>,
}

pub struct Tap {
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

impl Tap {
    pub async fn before(aws: &str) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let (aws, shared, client) = (aws.to_owned(), state.clone(), http());
        let relay = async move |headers: HeaderMap, body: Bytes| {
            // SNS names its action in the body.
            let target = headers.get("x-amz-target").map_or("Sns", |target| target.to_str().unwrap());
            let action = target.rsplit('.').next().unwrap().to_owned();
            let fault = shared.lock().unwrap().take_fault(action);
            if let Some(response) = fault.and_then(|fault| instead_of_the_call(fault, &body)) {
                return response;
            }
            let response = client.post(aws).headers(headers).body(body).send().await.unwrap();
            if fault.is_some() {
                return StatusCode::INTERNAL_SERVER_ERROR.into_response();
            }
            let (head, body) = ((response.status(), response.headers().clone()), response.bytes().await.unwrap());
            shared.lock().unwrap().reads += items_read(&serde_json::from_slice(&body).unwrap_or_default());
            (head.0, head.1, body).into_response()
        };
        let (listener, endpoint) = local::listen(0).await.unwrap();
        tokio::spawn(local::serve(listener, Router::new().route("/", post(relay)).layer(DefaultBodyLimit::disable())));
        Self { endpoint, state }
    }

    /// Fails one call, through all of the SDK's attempts.
    pub fn fail_one_call(&self, action: &'static str, fault: Fault) {
        self.fail(action, fault, postern_platform::aws::ATTEMPTS as usize);
    }

    pub fn fail(&self, action: &'static str, fault: Fault, times: usize) {
        self.state.lock().unwrap().faults.extend(std::iter::repeat_n((action, fault), times));
    }

    /// How many items have been read since the last time this was asked.
    pub fn take_reads(&self) -> u64 {
        std::mem::take(&mut self.state.lock().unwrap().reads)
    }

    /// The actions called since the last time this was asked.
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().calls)
    }
}

impl State {
    fn take_fault(&mut self, action: String) -> Option<Fault> {
        let index = self.faults.iter().position(|(failing, _)| *failing == action);
        self.calls.push(action);
        index.map(|index| self.faults.remove(index).1)
    }
}

fn instead_of_the_call(fault: Fault, request: &[u8]) -> Option<Response> {
    let (status, body) = match fault {
        Fault::StoredButFailed => return None,
        Fault::Down => (StatusCode::INTERNAL_SERVER_ERROR, json!({})),
        Fault::TransactionConflict => {
            let reasons = json!([{"Code": "None"}, {"Code": "TransactionConflict"}]);
            (StatusCode::BAD_REQUEST, json!({"__type": "TransactionCanceledException", "CancellationReasons": reasons}))
        }
        Fault::Unprocessed => {
            let request: Value = serde_json::from_slice(request).unwrap();
            (StatusCode::OK, json!({"Responses": {}, "UnprocessedKeys": request["RequestItems"]}))
        }
    };
    Some((status, body.to_string()).into_response())
}

fn items_read(output: &Value) -> u64 {
    let batches = output["Responses"].as_object().into_iter().flatten().filter_map(|(_, items)| items.as_array());
    let scanned = output["ScannedCount"].as_u64().unwrap_or_default();
    scanned + batches.map(|items| items.len() as u64).sum::<u64>() + u64::from(output["Item"].is_object())
}
