//! `postern send`: one A2A message, as any client would send it.

use anyhow::{Result, bail, ensure};
use postern_domain::base::ids::uuid;
use serde_json::{Value, json};

use crate::http::{http_client, send};
use crate::output::{Output, inert};

#[derive(clap::Args)]
pub struct Args {
    /// The agent's URL, as in `https://agents.example.com/a2a/p/ada`
    url: String,
    /// Words, or a call as in '{"skill": "getOrder", "arguments": {"id": 7}}'. Leave it out to read `--task`
    #[arg(required_unless_present = "task")]
    text: Option<String>,
    /// A contact's key
    #[arg(long, env = "POSTERN_KEY", hide_env_values = true)]
    key: Option<String>,
    /// The task that this message answers
    #[arg(long, value_name = "ID")]
    task: Option<String>,
}

pub async fn run(Args { url, text, key, task }: Args, output: Output) -> Result<()> {
    let (method, params) = match text {
        Some(text) => {
            let id = uuid(postern_platform::random());
            (
                "SendMessage",
                json!({"message": {"messageId": id, "role": "ROLE_USER", "taskId": task, "parts": [{"text": text}]}}),
            )
        }
        None => ("GetTask", json!({"id": task})),
    };
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let request = http_client(&url)?.post(&url).header("A2A-Version", "1.0").json(&call);
    let answer: Value = send(key.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth)).await?;
    if let Some(message) = answer["error"]["message"].as_str() {
        bail!("{} ({})", inert(message), answer["error"]["code"]);
    }
    let task = answer["result"].get("task").unwrap_or(&answer["result"]);
    ensure!(task.is_object(), "`{url}` did not answer as an A2A agent");
    if output.json {
        return Ok(output.either(task, "")?);
    }
    // Another A2A server may answer with a bare message instead of a task.
    let said = task.get("message").unwrap_or(&task["status"]["message"])["parts"][0]["text"].clone();
    let parts = task["artifacts"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|artifact| artifact["parts"].as_array())
        .flatten();
    let result: Vec<_> = parts
        .filter(|part| said.is_null() || part["text"] != said)
        .filter(|part| part["metadata"]["textForm"] != true)
        .map(|part| match (part.get("data"), part.get("raw")) {
            (Some(data), _) => data.to_string().into(),
            (None, Some(_)) => {
                format!("A file of type {}. `--json` prints its bytes, in base64.", part["mediaType"]).into()
            }
            (None, None) => part["text"].clone(),
        })
        .collect();
    let state = task["status"]["state"].as_str().map(|state| state.trim_start_matches("TASK_STATE_"));
    let shown = json!({"task": task["id"], "state": state, "waits": task["metadata"]["waitingFor"], "said": said, "result": result});
    Ok(output.record(
        &shown,
        &[("task", "/task"), ("state", "/state"), ("waiting for", "/waits"), ("reply", "/said"), ("result", "/result")],
    )?)
}
