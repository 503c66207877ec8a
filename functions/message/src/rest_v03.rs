//! Converts A2A 0.3's HTTP+JSON bodies up to 1.0, and back down. They follow 0.3's proto file, and so differ from its
//! JSON-RPC bodies.

use postern_domain::a2a::Operation;
use postern_domain::a2a::v03::{Fields, down_authentication, down_content, rename, up_authentication, up_file, walk};
use serde_json::{Value, json};

const FILE_CONTENTS: [&str; 2] = ["fileWithBytes", "fileWithUri"];

pub fn up_params(params: Fields) -> Fields {
    let mut params = Value::from(params);
    walk(&mut params, "", &|holder, fields| match holder {
        "message" => rename(fields, "content", "parts"),
        "parts" => {
            up_file(fields, FILE_CONTENTS);
            if let Some(data) = fields.get_mut("data") {
                *data = data["data"].clone();
            }
        }
        "configuration" => {
            rename(fields, "pushNotification", "taskPushNotificationConfig");
            // ProtoJSON leaves out a field that is `false`, so a missing `blocking` means not blocking.
            let is_blocking = fields.remove("blocking") == Some(true.into());
            fields.insert("returnImmediately".to_owned(), (!is_blocking).into());
        }
        "authentication" => up_authentication(fields),
        _ => {}
    });
    // The proto file makes the body just the request's `config`, but the official client sends the whole request.
    let config = params.get("config").unwrap_or(&params).get("pushNotificationConfig");
    config.unwrap_or(&params).as_object().cloned().unwrap_or_default()
}

fn down(holder: &str, fields: &mut Fields) {
    match holder {
        "message" | "history" => {
            rename(fields, "parts", "content");
            fields.remove("referenceTaskIds");
        }
        "parts" | "content" => {
            if down_content(fields, FILE_CONTENTS) == "data" {
                fields["data"] = json!({"data": fields["data"].take()});
            }
            // A 0.3 part has no `metadata` on this binding, and clients refuse a field that they do not know.
            fields.remove("metadata");
        }
        "status" if fields["state"] == "TASK_STATE_CANCELED" => fields["state"] = "TASK_STATE_CANCELLED".into(),
        "authentication" => down_authentication(fields),
        _ => {}
    }
}

pub fn down_event(mut event: Value, is_final: bool) -> Value {
    walk(&mut event, "", &down);
    if let Some(update) = event.get_mut("statusUpdate") {
        update["final"] = is_final.into();
    }
    event
}

pub fn down_result(operation: Operation, mut result: Value) -> Value {
    let named = |config: &mut Value| {
        let task = config.as_object_mut().and_then(|config| config.remove("taskId")).unwrap_or_default();
        let [task, id] = [&task, &config["id"]].map(|id| id.as_str().unwrap_or_default());
        *config =
            json!({"name": format!("tasks/{task}/pushNotificationConfigs/{id}"), "pushNotificationConfig": config});
    };
    match operation {
        Operation::GetExtendedAgentCard => return result,
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => named(&mut result),
        Operation::ListTaskPushNotificationConfigs => {
            result["configs"].as_array_mut().into_iter().flatten().for_each(named);
        }
        _ => {}
    }
    down_event(result, true)
}
