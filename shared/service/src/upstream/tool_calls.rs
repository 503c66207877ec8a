//! Calls the owner's APIs for tools. The result never reveals the API's secret, or the body of an error response.

use std::time::Duration;

use postern_domain::base::ids::{AgentId, SecretName};
use postern_domain::base::json;
use postern_domain::request::Content;
use postern_domain::tools::{Arguments, Auth, HttpCall, Target, Tool};
use postern_platform::Outage;
use postern_platform::upstream::http::{Response, Source};
use serde_json::Value;

use crate::upstream::{self, Unset};
use crate::{Agent, App, Error};

/// A call that is ready to send. Whatever can fail on Postern's side is done first,
/// so that such a failure does not use up a write's only attempt.
pub(crate) struct PreparedCall {
    agent: AgentId,
    base_url: String,
    skill: String,
    call: HttpCall,
    auth: Result<Option<Auth>, Unset>,
    timeout: Duration,
}

pub(crate) struct Failure {
    pub reply: String,
    /// Whether the API may have carried out the call despite the failure.
    pub is_uncertain: bool,
}

impl PreparedCall {
    /// Makes the call only to see how the API answers. Returns its status, or why there was none.
    pub async fn probe(self, app: &App, timeout: Duration) -> Result<u16, String> {
        let auth = self.auth.map_err(|Unset(name)| format!("needs `postern secret set {name}`"))?;
        let response = app.outbound.open(self.call.with_auth(auth.as_ref()), Source::Config, timeout).await;
        response.map(|response| response.status().as_u16()).map_err(|unanswered| unanswered.to_string())
    }

    pub fn missing_secret(&self) -> Option<&SecretName> {
        self.auth.as_ref().err().map(|Unset(name)| name)
    }
}

pub(crate) async fn prepare(
    app: &App,
    agent: &Agent,
    tool: &Tool,
    arguments: &Arguments,
) -> Result<PreparedCall, Error> {
    const DOING: &str = "preparing a tool's call";
    let operation = match &tool.target {
        Target::Http(operation) => operation,
        Target::Flow => return Err(Outage::new(DOING, "a flow has no upstream").into()),
    };
    let api = agent.config.apis.get(operation.api).ok_or_else(|| Outage::new(DOING, "its API is not in the config"))?;
    let mut call = operation.call(tool, arguments).map_err(|fault| Outage::new(DOING, fault.argument))?;
    // Added here, so that it is no part of what a person confirms.
    call.headers.push(("accept".to_owned(), operation.accept_header()));
    Ok(PreparedCall {
        agent: agent.record.id.clone(),
        base_url: api.base_url.clone(),
        skill: tool.id.clone(),
        call,
        auth: upstream::open(app, api.credential.as_ref()).await?,
        timeout: Duration::from_millis(api.timeout_ms.into()),
    })
}

pub(crate) async fn call(
    app: &App,
    PreparedCall { agent, base_url, skill, call, auth, timeout }: PreparedCall,
) -> Result<Content, Failure> {
    let failure = |what: String, is_uncertain| {
        tracing::warn!(skill, what, "a tool failed");
        Failure { reply: format!("The API behind `{skill}` {what}."), is_uncertain }
    };
    let auth = auth.map_err(|_| failure("is not set up yet".to_owned(), false))?;
    let answer = app.outbound.send(call.with_auth(auth.as_ref()), timeout).await;
    // These faults are the API's as a whole. Any other may be down to one call's arguments.
    let fault = match &answer {
        Ok(Response { status: status @ (401 | 502..=504), .. }) => Some(format!("it answered {status}")),
        Err(unanswered) if !unanswered.was_sent() => Some(format!("it {unanswered}")),
        _ => None,
    };
    if fault.is_some() {
        Box::pin(upstream::note_call(app, &agent, &base_url, fault.as_deref())).await;
    }
    match answer {
        Ok(response @ Response { status: 200..300, .. }) => {
            let text =
                response.text().ok_or_else(|| failure("answered with something that is not text".to_owned(), true))?;
            let parsed =
                json::parse_answer(text.as_bytes()).map_err(|excess| failure(format!("sent {excess}"), true))?;
            let mut result = parsed.unwrap_or_else(|| text.into());
            if let Some(Auth { secret, .. }) = auth {
                redact(&mut result, secret.reveal());
            }
            Ok(Content { text: format!("`{skill}` has run."), result: Some(result).filter(|result| result != "") })
        }
        // Only a 4xx is sure to have had no effect. Even a redirect often follows a write that worked.
        Ok(Response { status, .. }) => Err(failure(format!("answered {status}"), !(400..500).contains(&status))),
        Err(unanswered) => Err(failure(unanswered.to_string(), unanswered.was_sent())),
    }
}

/// Removes the secret from an API's answer, because some APIs echo a request's headers, whole or in part.
fn redact(value: &mut Value, secret: &str) {
    let long_pieces = secret.split([' ', ',', ';', '=', '"']).filter(|piece| piece.len() >= 8);
    // The token itself (the part after a scheme such as `Bearer`) is redacted however short it is.
    let pieces =
        || secret.split_once(' ').map(|(_, token)| token).or(Some(secret)).into_iter().chain(long_pieces.clone());
    let hide = |text: &str| pieces().fold(text.to_owned(), |text, piece| text.replace(piece, "[redacted]"));
    match value {
        Value::String(text) => *text = hide(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, secret)),
        Value::Object(fields) => {
            *fields = std::mem::take(fields).into_iter().map(|(name, field)| (hide(&name), field)).collect();
            fields.values_mut().for_each(|field| redact(field, secret));
        }
        _ => {}
    }
}
