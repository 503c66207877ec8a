//! Translates JSON-RPC payloads between A2A 0.3 and 1.0. In the names here, `up` is towards 1.0 and `down` towards 0.3.
//!
//! Nothing is checked here: what cannot be translated is left as it is, for the 1.0 reader to refuse.

use heck::{ToKebabCase, ToShoutySnakeCase};
use serde_json::{Map, Value, json};

use super::Operation;

/// The metadata key that marks a wrapped data part. In 0.3 a part's data must be an object, so the official SDKs wrap
/// any other value as `{"value": ...}` and set this key.
const WRAPPED: &str = "data_part_compat";
const KINDS: [(&str, &str); 4] = [
    ("task", "task"),
    ("message", "message"),
    ("statusUpdate", "status-update"),
    ("artifactUpdate", "artifact-update"),
];

pub type Fields = Map<String, Value>;

/// Calls `change` on every object that the protocol defines, with the name of the field that holds it. The contents of
/// `data` and `metadata` belong to the sender, and are skipped.
pub fn walk(value: &mut Value, holder: &str, change: &impl Fn(&str, &mut Fields)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| walk(item, holder, change)),
        Value::Object(fields) => {
            change(holder, fields);
            for (name, field) in fields.iter_mut().filter(|(name, _)| !matches!(name.as_str(), "data" | "metadata")) {
                walk(field, name, change);
            }
        }
        _ => {}
    }
}

pub fn rename(fields: &mut Fields, old: &str, new: &str) {
    if let Some(value) = fields.remove(old) {
        fields.insert(new.to_owned(), value);
    }
}

fn respell(fields: &mut Fields, name: &str, spell: impl Fn(&str) -> String) {
    if let Some(Value::String(word)) = fields.get_mut(name) {
        *word = spell(word);
    }
}

/// Moves the fields of a 0.3 part's `file` object into the part itself. `names` are 0.3's names for `raw` and `url`.
pub fn up_file(part: &mut Fields, names: [&str; 2]) {
    if let Some(Value::Object(mut file)) = part.remove("file") {
        for (old, new) in [(names[0], "raw"), (names[1], "url"), ("name", "filename"), ("mimeType", "mediaType")] {
            part.extend(file.remove(old).map(|value| (new.to_owned(), value)));
        }
    }
}

/// Rewrites a part's content in 0.3's shape, and returns the part's `kind`. `names` are as for [`up_file`].
pub fn down_content(part: &mut Fields, names: [&str; 2]) -> &'static str {
    let moved = [("raw", names[0]), ("url", names[1]), ("filename", "name"), ("mediaType", "mimeType")];
    let file: Fields = moved.into_iter().filter_map(|(new, old)| Some((old.to_owned(), part.remove(new)?))).collect();
    match part.get_mut("data") {
        Some(Value::Object(_)) => "data",
        Some(data) => {
            *data = json!({"value": data.take()});
            part.entry("metadata").or_insert_with(|| json!({}))[WRAPPED] = true.into();
            "data"
        }
        None if names.iter().any(|name| file.contains_key(*name)) => {
            part.insert("file".to_owned(), file.into());
            "file"
        }
        None => "text",
    }
}

pub fn up_authentication(fields: &mut Fields) {
    if let Some(schemes) = fields.remove("schemes") {
        fields.insert("scheme".to_owned(), schemes[0].clone());
    }
}

pub fn down_authentication(fields: &mut Fields) {
    if let Some(scheme) = fields.remove("scheme") {
        fields.insert("schemes".to_owned(), json!([scheme]));
    }
}

fn up(holder: &str, fields: &mut Fields) {
    fields.remove("kind");
    respell(fields, "role", |role| format!("ROLE_{}", role.to_shouty_snake_case()));
    respell(fields, "state", |state| {
        format!("TASK_STATE_{}", state.replace("unknown", "unspecified").to_shouty_snake_case())
    });
    match holder {
        "parts" => {
            up_file(fields, ["bytes", "uri"]);
            let mark = fields.get_mut("metadata").and_then(|metadata| metadata.as_object_mut()?.remove(WRAPPED));
            if let (Some(Value::Bool(true)), Some(data)) = (mark, fields.get_mut("data")) {
                *data = data["value"].clone();
            }
        }
        "configuration" => {
            rename(fields, "pushNotificationConfig", "taskPushNotificationConfig");
            if let Some(blocking) = fields.remove("blocking") {
                fields.insert("returnImmediately".to_owned(), blocking.as_bool().map_or(blocking, |is| (!is).into()));
            }
        }
        "authentication" => up_authentication(fields),
        _ => {}
    }
}

fn down(holder: &str, fields: &mut Fields) {
    respell(fields, "role", |role| role.trim_start_matches("ROLE_").to_kebab_case());
    respell(fields, "state", |state| state.trim_start_matches("TASK_STATE_").to_kebab_case());
    match holder {
        "message" | "history" => drop(fields.insert("kind".to_owned(), "message".into())),
        "parts" => {
            let kind = down_content(fields, ["bytes", "uri"]);
            fields.insert("kind".to_owned(), kind.into());
        }
        "configuration" => {
            let blocking = fields.remove("returnImmediately") != Some(true.into());
            fields.insert("blocking".to_owned(), blocking.into());
        }
        "authentication" => down_authentication(fields),
        _ => {}
    }
}

pub fn up_params(operation: Operation, mut params: Value) -> Value {
    walk(&mut params, "", &up);
    let Value::Object(fields) = &mut params else { return params };
    match operation {
        Operation::CreateTaskPushNotificationConfig => {
            if let Some(Value::Object(config)) = fields.remove("pushNotificationConfig") {
                fields.extend(config);
            }
        }
        Operation::GetTaskPushNotificationConfig
        | Operation::ListTaskPushNotificationConfigs
        | Operation::DeleteTaskPushNotificationConfig => {
            rename(fields, "id", "taskId");
            rename(fields, "pushNotificationConfigId", "id");
        }
        _ => {}
    }
    params
}

pub fn down_params(mut params: Value) -> Value {
    walk(&mut params, "", &down);
    params
}

/// Translates a 0.3 task, message or update, and wraps it in a field named for its kind, as 1.0 does.
pub fn up_event(mut event: Value) -> Value {
    let kind = KINDS.iter().find(|(_, kind)| event["kind"] == *kind);
    let name = kind.map_or(if event["role"].is_null() { "task" } else { "message" }, |(name, _)| name);
    walk(&mut event, name, &up);
    json!({name: event})
}

/// Translates a 1.0 task, message or update to 0.3. `is_final` says that the stream ends with this event.
pub fn down_event(mut event: Value, is_final: bool) -> Value {
    walk(&mut event, "", &down);
    let Some((name, kind)) = KINDS.into_iter().find(|(name, _)| event[name].is_object()) else { return event };
    let mut event = event[name].take();
    event["kind"] = kind.into();
    if name == "statusUpdate" {
        event["final"] = is_final.into();
    }
    event
}

pub fn down_result(operation: Operation, mut result: Value) -> Value {
    let push_config = |mut config: Value| {
        walk(&mut config, "", &down);
        let task = config.as_object_mut().and_then(|config| config.remove("taskId"));
        json!({"taskId": task, "pushNotificationConfig": config})
    };
    match operation {
        Operation::SendMessage => down_event(result, true),
        Operation::GetTask | Operation::CancelTask => down_event(json!({"task": result}), true),
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => push_config(result),
        Operation::ListTaskPushNotificationConfigs => {
            result["configs"].as_array_mut().into_iter().flatten().map(Value::take).map(push_config).collect()
        }
        Operation::DeleteTaskPushNotificationConfig => Value::Null,
        _ => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_part_survives_the_trip_down_and_up_and_the_senders_own_fields_are_left_alone() {
        let own = json!({"role": "ROLE_USER", "state": "x", "kind": "mine", "parts": [{"raw": "x"}]});
        let parts = json!([
            {"text": "a"}, {"raw": "AA==", "filename": "résumé.pdf", "mediaType": "application/pdf"},
            {"url": "https://example.com/a"}, {"data": own}, {"data": [1], "metadata": own},
        ]);
        let message = json!({"messageId": "m", "role": "ROLE_AGENT", "parts": parts, "metadata": own});
        let event = json!({"statusUpdate": {"status": {"state": "TASK_STATE_INPUT_REQUIRED", "message": message}}});

        let old = down_event(event.clone(), true);
        assert_eq!((&old["kind"], &old["final"]), (&json!("status-update"), &json!(true)));
        assert_eq!(old["status"]["state"], "input-required");
        assert_eq!(old["status"]["message"]["parts"][1]["file"]["name"], "résumé.pdf");
        assert_eq!(up_event(old)["statusUpdate"]["status"], event["statusUpdate"]["status"]);
    }
}
