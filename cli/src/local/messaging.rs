//! Stand-ins for the SQS, SNS and Cognito calls that Postern makes. Mail and dead letters go to files.

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use postern_platform::settings::WorkerSettings;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

const TOPIC: &str = "arn:aws:sns:us-east-1:000000000000:postern-local-notices";

pub struct Messaging {
    data: PathBuf,
    jobs: UnboundedSender<String>,
}

pub fn settings(endpoint: &str) -> WorkerSettings {
    let queue = |name| format!("{endpoint}/000000000000/{name}");
    WorkerSettings {
        job_queue: queue("jobs"),
        dead_letter_queue: queue("dead-letters"),
        notice_topic: TOPIC.to_owned(),
        archive_bucket: Some("archive".to_owned()),
    }
}

impl Messaging {
    pub fn new(data: &Path, jobs: UnboundedSender<String>) -> Self {
        Self { data: data.to_owned(), jobs }
    }

    pub fn sqs(&self, action: &str, body: &[u8]) -> Response {
        let input: Value = serde_json::from_slice(body).unwrap_or_default();
        let Some(entries) =
            input["Entries"].as_array().filter(|entries| action == "SendMessageBatch" && entries.len() <= 10)
        else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        // Delayed messages are dropped. The local sweep runs every second, so it finds their jobs just as soon.
        for body in entries
            .iter()
            .filter(|entry| entry["DelaySeconds"].as_u64().unwrap_or(0) == 0)
            .filter_map(|entry| entry["MessageBody"].as_str())
        {
            if input["QueueUrl"].as_str().is_some_and(|url| url.ends_with("/jobs")) {
                _ = self.jobs.send(body.to_owned());
            } else if self.append("dead-letters.jsonl", body).is_err() {
                return StatusCode::INTERNAL_SERVER_ERROR.into_response();
            }
        }
        let sent =
            entries.iter().map(|entry| json!({"Id": entry["Id"], "MessageId": entry["Id"], "MD5OfMessageBody": ""}));
        let output = json!({"Successful": sent.collect::<Vec<_>>(), "Failed": []});
        ([(CONTENT_TYPE, "application/x-amz-json-1.0")], output.to_string()).into_response()
    }

    /// Answers an SNS call. Subscriptions are confirmed at once, and published messages go to `mail.jsonl`.
    pub fn sns(&self, body: &[u8]) -> Response {
        let form: HashMap<_, _> = url::form_urlencoded::parse(body).collect();
        let field = |name: &str| form.get(name).map_or("", AsRef::as_ref);
        let action = field("Action");
        let result = match action {
            "ListSubscriptionsByTopic" => "<Subscriptions/>".to_owned(),
            "Subscribe" => format!("<SubscriptionArn>{TOPIC}:confirmed</SubscriptionArn>"),
            "Publish" if field("Subject").len() < 100 && !field("Subject").contains(char::is_control) => {
                let to = field("MessageAttributes.entry.1.Value.StringValue");
                let mail = json!({"to": to, "subject": field("Subject"), "text": field("Message")});
                if self.append("mail.jsonl", &mail.to_string()).is_err() {
                    return StatusCode::INTERNAL_SERVER_ERROR.into_response();
                }
                "<MessageId>local</MessageId>".to_owned()
            }
            _ => return StatusCode::BAD_REQUEST.into_response(),
        };
        let xml = format!("<{action}Response><{action}Result>{result}</{action}Result></{action}Response>");
        ([(CONTENT_TYPE, "text/xml")], xml).into_response()
    }

    /// Answers Cognito's `AdminCreateUser`. The local issuer has no accounts, so this only writes the mail.
    pub fn cognito(&self, action: &str, body: &[u8]) -> Response {
        let input: Value = serde_json::from_slice(body).unwrap_or_default();
        let Some(email) = input["Username"].as_str().filter(|_| action == "AdminCreateUser") else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        let mail = json!({"to": email, "subject": "Your invitation", "text": format!("Run `postern token {email}`.")});
        self.append("mail.jsonl", &mail.to_string())
            .map(|()| "{}")
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
            .into_response()
    }

    fn append(&self, file: &str, line: &str) -> std::io::Result<()> {
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.data.join(file))?
            .write_all(format!("{line}\n").as_bytes())
    }
}
