//! Puts a task's question, or its write, to the person as a form in their client, and takes their answer.

use a2a::Part;
use postern_domain::access::Scope;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::request::{RequestReply, WaitingFor};
use postern_domain::session::SessionReply;
use postern_domain::tools::Tool;
use postern_service::Error;
use postern_service::a2a::discovery;
use postern_service::request::writes;
use postern_service::session::snapshot::Snapshot;
use postern_service::session::{self, tasks};
use rmcp::model::{InputRequests, InputResponses};
use serde_json::{Map, Value, json};

use crate::calls::Calls;

/// The field of a form that takes the person's own words. No argument's name has a space.
const WORDS: &str = "your answer";

/// Names the question, so that a late or repeated answer never lands on the next one.
fn key(snapshot: &Snapshot) -> String {
    format!("step-{}", snapshot.status.seq)
}

/// What the client sends back with its answer. It opens nothing to anyone but the task's own contact.
pub fn state(snapshot: &Snapshot) -> String {
    format!("{}.{}", snapshot.session.id, snapshot.status.seq)
}

pub fn task_in(state: &str) -> Option<SessionId> {
    state.rsplit_once('.').filter(|(_, step)| step.parse::<u64>().is_ok())?.0.parse().ok()
}

/// The form for what the task waits for from this caller's person, if a form can hold it.
pub async fn form(calls: &Calls, snapshot: &Snapshot, reply: &RequestReply) -> Result<Option<InputRequests>, Error> {
    let (message, fields) = match (&reply.write, reply.waiting_for, &snapshot.status.reply) {
        (Some(write), ..) => {
            let message = format!("Run `{}` with {}? It makes a change.", write.skill, json!(write.arguments));
            (message, json!({"confirm": {"type": "boolean", "title": "Yes, run it"}}))
        }
        (None, Some(WaitingFor::Caller), SessionReply::Request(_)) => match &reply.decision {
            Some(decision) if !decision.missing.is_empty() => {
                let offer = discovery::offer(&calls.app, &calls.caller).await?;
                let skill = offer.tools().find(|skill| Some(&skill.id) == decision.skill.as_ref());
                let fields = decision.missing.iter().map(|name| Some((name.clone(), field(skill?, name)?)));
                let Some(fields) = fields.collect::<Option<Map<_, _>>>() else { return Ok(None) };
                (format!("`{}` needs more from you.", decision.skill.as_deref().unwrap_or_default()), fields.into())
            }
            _ => (reply.text.clone(), json!({WORDS: {"type": "string", "title": "Your answer"}})),
        },
        _ => return Ok(None),
    };
    let required: Vec<_> = fields.as_object().into_iter().flat_map(Map::keys).collect();
    let schema = json!({"type": "object", "properties": fields, "required": required});
    let params = json!({"mode": "form", "message": message, "requestedSchema": schema});
    Ok(Some(json::read(&json!({key(snapshot): {"method": "elicitation/create", "params": params}}))?))
}

/// A form has only text, numbers, yes or no, and choices of text.
fn field(skill: &Tool, name: &str) -> Option<Value> {
    let declared = &skill.schema["properties"][name];
    let schema = skill.resolve(declared);
    let kind = schema["type"].as_str().filter(|kind| ["string", "integer", "number", "boolean"].contains(kind))?;
    let mut field = json!({"type": kind, "title": name});
    if let Some(description) = declared["description"].as_str() {
        field["description"] = description.into();
    }
    if let Some(choices) = schema["enum"].as_array().filter(|choices| choices.iter().all(Value::is_string)) {
        field["enum"] = choices.clone().into();
    }
    Some(field)
}

/// Applies the person's answer to the task. Returns the task, and whether they closed the form without answering.
pub async fn take_answer(calls: &Calls, task: &SessionId, answers: &InputResponses) -> Result<(Snapshot, bool), Error> {
    let Calls { app, caller, .. } = calls;
    caller.require(&[Scope::Mcp])?;
    let snapshot = session::latest(app, caller, task).await?;
    let (key, reply) = (key(&snapshot), snapshot.status.as_task());
    let is_theirs = matches!(reply.waiting_for, Some(WaitingFor::Caller | WaitingFor::Confirmation));
    let Some(answer) = answers.get(&key).filter(|_| is_theirs) else { return Ok((snapshot, false)) };
    let content = &answer["content"];
    let next = match (answer["action"].as_str(), reply.write) {
        (Some("cancel"), _) => return Ok((snapshot, true)),
        (Some("accept"), Some(write)) if content["confirm"] == true => {
            writes::relay_confirmation(app, caller, task, write.confirmation).await?
        }
        (Some("accept"), None) => {
            let part = content[WORDS].as_str().map_or_else(|| Part::data(json!({"arguments": content})), Part::text);
            calls.send(Some(format!("{task} {key}")), Some(task.clone()), vec![part]).await?
        }
        (Some("accept" | "decline"), _) => tasks::cancel(app, caller, task).await?,
        _ => {
            return Err(
                Invalid::new("inputResponses", "has no `action`", "give `accept`, `decline` or `cancel`").into()
            );
        }
    };
    Ok((next, false))
}
