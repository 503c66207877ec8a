//! An HTTP client that calls Postern from outside, with a contact's key or another token.

use std::ops::Index;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::Events;

pub fn http() -> Client {
    Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Index<&str> for Answer {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.body[field]
    }
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: response.json().await.unwrap_or_default() }
    }

    /// Sums the answer up as its outcome and reason (`countered counter_offer`), or status and code (`409 CONFLICT`).
    pub fn gist(&self) -> String {
        match self.status {
            200 => format!("{} {}", self.text("outcome"), self.text("reason")),
            status => format!("{status} {}", self.text("code")),
        }
    }

    pub fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_else(|| panic!("no `{field}` in {}", self.body))
    }

    pub fn session(&self) -> &str {
        self.text("sessionId")
    }
}

#[derive(Clone)]
pub struct Caller {
    pub url: String,
    pub key: String,
    pub key_id: String,
    pub contact: String,
    pub(crate) http: Client,
}

impl Caller {
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.to_owned(), ..self.clone() }
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.http.get(format!("{}{path}", self.url)).bearer_auth(&self.key)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::to(self.http.delete(format!("{}{path}", self.url)).bearer_auth(&self.key)).await
    }

    pub async fn post(&self, path: &str, body: impl Into<reqwest::Body>) -> Answer {
        Answer::to(self.http.post(format!("{}{path}", self.url)).bearer_auth(&self.key).body(body)).await
    }

    pub async fn post_json(&self, path: &str, body: Value) -> Answer {
        self.post(path, body.to_string()).await
    }

    pub async fn send(&self, body: Value) -> Answer {
        self.post("/api/a2a/v1/represent", body.to_string()).await
    }

    pub async fn propose(&self, kind: &str, terms: Value) -> Answer {
        self.send(json!({"represents": {"name": "Northwind Live"}, "kind": kind, "terms": terms})).await
    }

    /// Proposes a booking in Lisbon.
    pub async fn book(&self, fee: impl Into<Value>, date: &str) -> Answer {
        self.propose("booking", json!({"fee": fee.into(), "date": date, "city": "Lisbon"})).await
    }

    /// Sends `body` as the next turn in the session of `earlier`.
    pub async fn then(&self, earlier: &Answer, mut body: Value) -> Answer {
        body["sessionId"] = earlier.session().into();
        self.send(body).await
    }

    pub async fn outcome(&self, of: &Answer) -> Answer {
        self.get(&format!("/api/a2a/v1/represent/{}", of.session())).await
    }

    /// Makes a JSON-RPC call to the agent `ada`.
    pub async fn rpc(&self, method: &str, params: Value) -> Answer {
        self.post("/a2a/p/ada", json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string())
            .await
    }

    /// Makes a JSON-RPC call to `ada` that opens a stream.
    pub async fn stream(&self, method: &str, params: Value) -> Events {
        let call = json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params});
        Events::of(
            self.http.post(format!("{}/a2a/p/ada", self.url)).bearer_auth(&self.key).json(&call).send().await.unwrap(),
        )
    }

    /// Sends one part, on `task` if there is one, and returns the whole JSON-RPC answer.
    pub async fn message(&self, task: Option<&Value>, part: Value) -> Answer {
        let id = postern_domain::base::ids::uuid(postern_platform::random());
        let message =
            json!({"messageId": id, "role": "ROLE_USER", "taskId": task.map(|task| &task["id"]), "parts": [part]});
        self.rpc("SendMessage", json!({"message": message})).await
    }

    /// Sends one part, and returns the task.
    pub async fn task(&self, task: Option<&Value>, part: Value) -> Value {
        let mut answer = self.message(task, part).await;
        assert!(answer["error"].is_null(), "{}", answer.body);
        answer.body["result"]["task"].take()
    }

    pub async fn say(&self, task: Option<&Value>, words: &str) -> Value {
        self.task(task, json!({"text": words})).await
    }

    pub async fn call(&self, skill: &str, arguments: Value) -> Value {
        self.task(None, json!({"data": {"skill": skill, "arguments": arguments}})).await
    }

    /// Makes a JSON-RPC call to `ada`'s MCP endpoint, as a client of protocol 2025-06-18.
    pub async fn mcp_rpc(&self, method: &str, params: Value) -> Answer {
        Answer::to(self.mcp_request(method, &params)).await
    }

    /// Makes a call as a client of protocol 2026-07-28, which states its capabilities each time. Returns the whole answer.
    pub async fn mcp_able(&self, capabilities: &Value, method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
        let mut request =
            self.mcp_request(method, &params).header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
        if let Some(name) = params["name"].as_str().or(params["taskId"].as_str()) {
            request = request.header("mcp-name", name);
        }
        Answer::to(request).await.body
    }

    fn mcp_request(&self, method: &str, params: &Value) -> RequestBuilder {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = self.http.post(format!("{}/mcp/p/ada", self.url)).bearer_auth(&self.key).json(&call);
        request.header("accept", "application/json, text/event-stream")
    }

    /// Calls an MCP tool, and returns its structured result.
    pub async fn mcp(&self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.mcp_rpc("tools/call", json!({"name": tool, "arguments": arguments})).await;
        assert_eq!(answer.status, 200, "{}", answer.body);
        answer.body["result"]["structuredContent"].take()
    }

    pub async fn reread(&self, task: &Value) -> Value {
        self.rpc("GetTask", json!({"id": task["id"]})).await.body["result"].take()
    }
}
