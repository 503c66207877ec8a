//! A proxy in front of the local AWS. It records each call, checks it against its function's IAM role, and injects the
//! faults that the embedded DynamoDB never has.

use std::sync::{Arc, Mutex};

use crate::roles::{Grant, ROLES, needs};
use aws_sdk_dynamodb::config::{Credentials, SharedCredentialsProvider};
use aws_types::SdkConfig;
use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode};
use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Response};
use postern::local;
use serde_json::{Value, json};
use std::collections::BTreeSet;

use crate::http;

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// The call fails without reaching AWS.
    Down,
    /// The call takes effect, and is reported as failed.
    StoredButFailed,
    TransactionConflict,
    Throttled,
    /// A transaction's condition fails, as if it had lost a race.
    Overtaken,
    /// A write of one item meets a transaction that has that item.
    InATransaction,
    /// The call goes through, so that a later one can be made to fail.
    None,
    /// A batch read returns all its keys as unprocessed.
    Unprocessed,
}

#[derive(Default)]
struct State {
    calls: Vec<String>,
    reads: u64,
    used: BTreeSet<(String, Grant)>,
    denied: Vec<String>,
    faults: Vec<(&'static str, Fault)>,
}

pub struct Tap {
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

impl Tap {
    pub async fn before(aws: &local::LocalAws) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let (dynamodb, others, shared, client) = (aws.dynamodb.clone(), aws.endpoint.clone(), state.clone(), http());
        let relay = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            let action = action_of(&method, &headers, &body);
            shared.lock().unwrap().authorize(&headers, &action, &body);
            let fault = shared.lock().unwrap().take_fault(action);
            if let Some(response) = fault.and_then(|fault| instead_of_the_call(fault, &body)) {
                return response;
            }
            let is_dynamodb = headers.get("x-amz-target").is_some_and(|it| it.as_bytes().starts_with(b"DynamoDB"));
            let aws = if is_dynamodb { dynamodb } else { others };
            let response =
                client.request(method, format!("{aws}{uri}")).headers(headers).body(body).send().await.unwrap();
            if fault.is_some() {
                return StatusCode::INTERNAL_SERVER_ERROR.into_response();
            }
            let (head, body) = ((response.status(), response.headers().clone()), response.bytes().await.unwrap());
            shared.lock().unwrap().reads += items_read(&serde_json::from_slice(&body).unwrap_or_default());
            (head.0, head.1, body).into_response()
        };
        let (listener, endpoint) = local::listen(0).await.unwrap();
        tokio::spawn(local::serve(listener, Router::new().fallback(relay).layer(DefaultBodyLimit::disable())));
        Self { endpoint, state }
    }

    /// Makes the next call of `action` fail, including all of the SDK's retries.
    pub fn fail_one_call(&self, action: &'static str, fault: Fault) {
        self.fail(action, fault, postern_platform::aws::ATTEMPTS as usize);
    }

    pub fn fail(&self, action: &'static str, fault: Fault, times: usize) {
        self.state.lock().unwrap().faults.extend(std::iter::repeat_n((action, fault), times));
    }

    /// Forgets the faults that no call has met yet.
    pub fn clear_faults(&self) {
        self.state.lock().unwrap().faults.clear();
    }

    /// Returns the grants that calls have needed so far, each with the name of the function that called.
    pub fn used(&self) -> BTreeSet<(String, Grant)> {
        self.state.lock().unwrap().used.clone()
    }

    pub fn take_denied(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().denied)
    }

    /// Returns an AWS config whose calls go through the tap, and are checked against the role of `function`.
    pub fn as_function(&self, function: &str) -> SdkConfig {
        let credentials = SharedCredentialsProvider::new(Credentials::new(function, "test", None, None, "test"));
        postern_platform::aws::at_endpoint(&self.endpoint).into_builder().credentials_provider(credentials).build()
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

impl Drop for Tap {
    fn drop(&mut self) {
        let denied = self.take_denied();
        assert!(denied.is_empty() || std::thread::panicking(), "the template's roles do not allow {denied:#?}");
    }
}

fn action_of(method: &Method, headers: &HeaderMap, body: &[u8]) -> String {
    match headers.get("x-amz-target") {
        Some(target) => target.to_str().unwrap().rsplit('.').next().unwrap().to_owned(),
        None if method == Method::PUT => "PutObject".to_owned(),
        // SNS names the action in the form body instead of a header.
        None => {
            String::from_utf8_lossy(body).split('&').find_map(|field| field.strip_prefix("Action=")).unwrap().to_owned()
        }
    }
}

impl State {
    /// Records the grants that a call needs, and any that its role lacks. The access key id names the calling function.
    fn authorize(&mut self, headers: &HeaderMap, action: &str, body: &[u8]) {
        let scope: Vec<_> =
            headers["authorization"].to_str().unwrap().split_once("Credential=").unwrap().1.split('/').collect();
        let (function, service) = (scope[0], scope[3]);
        for (grant, keys) in needs(service, action, &serde_json::from_slice(body).unwrap_or_default()) {
            if !ROLES[function].iter().any(|statement| statement.allows(&grant, &keys)) {
                self.denied.push(format!("{function}: {grant:?} on {keys:?}"));
            }
            self.used.insert((function.to_owned(), grant));
        }
    }

    fn take_fault(&mut self, action: String) -> Option<Fault> {
        let index = self.faults.iter().position(|(failing, _)| *failing == action);
        self.calls.push(action);
        index.map(|index| self.faults.remove(index).1).filter(|fault| !matches!(fault, Fault::None))
    }
}

fn instead_of_the_call(fault: Fault, request: &[u8]) -> Option<Response> {
    let (status, body) = match fault {
        Fault::StoredButFailed | Fault::None => return None,
        Fault::InATransaction => (StatusCode::BAD_REQUEST, json!({"__type": "TransactionConflictException"})),
        Fault::Throttled => cancelled("ThrottlingError"),
        Fault::Down => (StatusCode::INTERNAL_SERVER_ERROR, json!({})),
        Fault::TransactionConflict => cancelled("TransactionConflict"),
        Fault::Overtaken => cancelled("ConditionalCheckFailed"),
        Fault::Unprocessed => {
            let request: Value = serde_json::from_slice(request).unwrap();
            (StatusCode::OK, json!({"Responses": {}, "UnprocessedKeys": request["RequestItems"]}))
        }
    };
    Some((status, body.to_string()).into_response())
}

fn cancelled(reason: &str) -> (StatusCode, Value) {
    let reasons = json!([{"Code": "None"}, {"Code": reason}]);
    (StatusCode::BAD_REQUEST, json!({"__type": "TransactionCanceledException", "CancellationReasons": reasons}))
}

fn items_read(output: &Value) -> u64 {
    let batches = output["Responses"].as_object().into_iter().flatten().filter_map(|(_, items)| items.as_array());
    let scanned = output["ScannedCount"].as_u64().unwrap_or_default();
    scanned + batches.map(|items| items.len() as u64).sum::<u64>() + u64::from(output["Item"].is_object())
}
