//! The wire of Amplifier's A2A bundle: text in, and a bare task out whose `status` is a word.

use std::sync::Arc;

use a2a::Part;
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use postern_domain::access::{Origin, Scope};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::text::{as_words, fold};
use postern_domain::request::RequestReply;
use postern_domain::session::{Cause, Recorded, Session};
use postern_service::http::{PathId, Until, credential, read_as};
use postern_service::sessions::{Snapshot, user_message};
use postern_service::{Error, Service};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Route {
    agent: Option<AgentId>,
    task: Option<String>,
}

#[derive(Deserialize)]
struct Sent {
    message: SentMessage,
    sender_url: Option<String>,
    sender_name: Option<String>,
}

#[derive(Deserialize)]
struct SentMessage {
    parts: Vec<SentPart>,
}

#[derive(Deserialize)]
struct SentPart {
    text: String,
}

impl Sent {
    fn message(&self) -> a2a::Message {
        user_message(None, None, self.message.parts.iter().map(|part| Part::text(&part.text)).collect())
    }
}

pub async fn send(
    State(service): State<Arc<Service>>,
    PathId(route): PathId<Route>,
    Until(deadline): Until,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let sent = async {
        let agent = service.agent_or_default(route.ok_or(Error::NoAgent)?.agent)?;
        if let Some(key) = credential(&headers) {
            let caller = service.admit(Some(&agent), Some(&key), &[Scope::A2a]).await?;
            return service.send_and_wait(&caller, read_as::<Sent>(body).await?.message(), deadline).await;
        }
        let doorstep = service.admit_stranger(&agent).await?;
        let sent: Sent = read_as(body).await?;
        let sender = sent.sender_url.as_deref().map(|url| Digest::of(fold(url).trim_end_matches('/')));
        let name = sent.sender_name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or("A stranger");
        Ok(service.knock(&doorstep, name, Origin::Keyless(sender), sent.message()).await?.moment)
    };
    respond(&service, Box::pin(sent).await).await
}

pub async fn get(State(service): State<Arc<Service>>, PathId(route): PathId<Route>, headers: HeaderMap) -> Response {
    let read = async {
        let route = route.ok_or(Error::NoAgent)?;
        let agent = service.agent_or_default(route.agent)?;
        let id = route.task.unwrap_or_default().parse().map_err(|_| Error::NoSession)?;
        match credential(&headers) {
            Some(key) => service.latest(&service.admit(Some(&agent), Some(&key), &[Scope::A2a]).await?, &id).await,
            None => service.keyless_task(&agent, &id).await,
        }
    };
    respond(&service, Box::pin(read).await).await
}

async fn respond(service: &Service, moment: Result<Snapshot, Error>) -> Response {
    let task = async {
        let moment = moment?;
        // The client sends one message for each task, so the first step holds all that it said.
        let first = match moment.step.clone().filter(|step| step.seq == 1) {
            Some(first) => first,
            None => service.step(&moment.session, 1).await?,
        };
        Ok::<_, Error>(bare_task(&moment.session, service.in_words(&moment).await?, &first))
    };
    match Box::pin(task).await {
        Ok(task) => Json(task).into_response(),
        // The client takes a 4xx body for a task, so it must be one that has failed.
        Err(error) => {
            let (status, code) = error.status_and_code();
            let task = json!({"id": null, "status": "FAILED", "history": [], "artifacts": [], "error": error.to_string(), "code": code, "success": false});
            error.respond(status, task)
        }
    }
}

fn bare_task(session: &Session, reply: RequestReply, first: &Recorded) -> Value {
    let RequestReply { state, text, attribution, result, waiting_for, .. } = reply;
    let status =
        json!(state).as_str().unwrap_or_default().trim_start_matches("TASK_STATE_").replace("CANCELED", "REJECTED");
    let mut task = json!({"id": session.id, "status": status, "history": [], "artifacts": [], "attribution": attribution, "waitingFor": waiting_for});
    if let Cause::Message(message) = &first.step.cause {
        task["history"] = json!([{"role": "user", "parts": message.parts}]);
    }
    if matches!(status.as_str(), "FAILED" | "REJECTED") {
        task["error"] = text.into();
    } else {
        // It reads only text, and only in artifacts.
        let result = result.as_ref().map(as_words);
        let parts: Vec<_> = std::iter::once(text)
            .chain(result)
            .filter(|text| !text.is_empty())
            .map(|text| json!({"text": text}))
            .collect();
        if state.is_terminal() {
            task["artifacts"] = json!([{"parts": parts}]);
        } else if let Some(history) = task["history"].as_array_mut() {
            history.push(json!({"role": "agent", "parts": parts}));
        }
    }
    task
}
