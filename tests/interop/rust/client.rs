//! Every A2A operation through the official Rust client, on both bindings, with the scripted backend behind.

use std::sync::Arc;

use a2a::{Message, Part, Role, SendMessageResponse, StreamResponse, TaskState, error_code};
use a2a_client::agent_card::AgentCardResolver;
use a2a_client::auth::AuthInterceptor;
use a2a_client::{A2AClient, A2AClientFactory, Transport};
use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

fn typed<T: serde::de::DeserializeOwned>(request: Value) -> T {
    serde_json::from_value(request).unwrap()
}

fn saying(words: &str) -> Value {
    json!({"message": Message::new(Role::User, vec![Part::text(words)])})
}

async fn client(binding: &str) -> A2AClient<Box<dyn Transport>> {
    let [url, token] = ["POSTERN_URL", "POSTERN_TOKEN"].map(|name| std::env::var(name).expect("run `make interop`"));
    let new_key = reqwest::Client::new().post(format!("{url}/api/owner/v1/agents/relay/keys")).bearer_auth(token);
    let issued = new_key.json(&json!({"name": binding, "tier": "trusted"})).send().await.unwrap();
    let issued: Value = issued.json().await.unwrap();
    let card = AgentCardResolver::new(None).resolve(&format!("{url}/a2a/p/relay")).await.unwrap();
    let factory = A2AClientFactory::builder()
        .preferred_bindings(vec![binding.to_owned()])
        .with_interceptor(Arc::new(AuthInterceptor::bearer(issued["key"].as_str().unwrap())));
    let (client, interface) = factory.build().create_from_card_with_interface(&card).await.unwrap();
    assert_eq!(interface.protocol_binding, binding);
    client
}

async fn every_operation(binding: &str) {
    let client = client(binding).await;
    assert_eq!(client.get_extended_agent_card(&typed(json!({}))).await.unwrap().capabilities.streaming, Some(true));

    let direct = client.send_message(&typed(saying("direct"))).await.unwrap();
    assert!(matches!(direct, SendMessageResponse::Message(_)), "{direct:?}");

    let stream = client.send_streaming_message(&typed(saying("chunks"))).await.unwrap();
    let events: Vec<_> = stream.try_collect().await.unwrap();
    let [StreamResponse::Task(streamed), .., StreamResponse::StatusUpdate(last)] = &events[..] else {
        panic!("{events:?}");
    };
    assert_eq!(last.status.state, TaskState::Completed);
    assert_eq!(events.iter().filter(|event| matches!(event, StreamResponse::ArtifactUpdate(_))).count(), 3);
    let read = client.get_task(&typed(json!({"id": streamed.id}))).await.unwrap();
    assert_eq!(read.artifacts.unwrap()[0].parts.len(), 3);

    let SendMessageResponse::Task(asked) = client.send_message(&typed(saying("ask"))).await.unwrap() else {
        panic!("a message in place of a task");
    };
    let waiting = client.list_tasks(&typed(json!({"status": TaskState::InputRequired}))).await.unwrap();
    assert_eq!(waiting.tasks.iter().map(|task| &task.id).collect::<Vec<_>>(), [&asked.id]);

    let config = json!({"taskId": asked.id, "id": "mine", "url": "https://example.com/hook", "token": "t"});
    let created = client.create_push_config(&typed(config.clone())).await.unwrap();
    assert_eq!(client.get_push_config(&typed(config.clone())).await.unwrap(), created);
    assert_eq!(client.list_push_configs(&typed(config.clone())).await.unwrap().configs, [created]);
    client.delete_push_config(&typed(config.clone())).await.unwrap();
    assert_eq!(client.get_push_config(&typed(config)).await.unwrap_err().code, error_code::TASK_NOT_FOUND);

    let id = json!({"id": asked.id});
    let mut subscription = client.subscribe_to_task(&typed(id.clone())).await.unwrap();
    assert!(matches!(subscription.next().await, Some(Ok(StreamResponse::Task(_)))));
    // Long enough for a keep-alive comment.
    tokio::time::sleep(std::time::Duration::from_secs(4)).await;
    assert_eq!(client.cancel_task(&typed(id.clone())).await.unwrap().status.state, TaskState::Canceled);
    let rest: Vec<_> = subscription.try_collect().await.unwrap();
    assert!(matches!(&rest[..], [StreamResponse::StatusUpdate(update)] if update.status.state == TaskState::Canceled));

    assert_eq!(client.cancel_task(&typed(id.clone())).await.unwrap_err().code, error_code::TASK_NOT_CANCELABLE);
    let refused = async { client.subscribe_to_task(&typed(id)).await?.try_collect::<Vec<_>>().await };
    assert_eq!(refused.await.unwrap_err().code, error_code::UNSUPPORTED_OPERATION);

    let large = "x".repeat(100_000);
    let echo = client.send_streaming_message(&typed(saying(&large))).await.unwrap();
    let has_it = |event: &StreamResponse| matches!(event, StreamResponse::ArtifactUpdate(update) if json!(update).to_string().contains(&large));
    assert!(echo.try_collect::<Vec<_>>().await.unwrap().iter().any(has_it));
}

#[tokio::test]
async fn json_rpc() {
    every_operation("JSONRPC").await;
}

#[tokio::test]
async fn http_json() {
    every_operation("HTTP+JSON").await;
}
