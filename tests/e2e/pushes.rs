//! Push notifications: in order, retried, guarded, and never silently lost.

use std::time::Duration;

use postern_domain::base::egress::Egress;
use postern_platform::upstream::http::{Outbound, Source, Unanswered, post};
use postern_tests::{App, Caller, Fault, Script, Upstream, gist};
use serde_json::{Value, json};

use crate::shop::{NO_CALLS, id};
use crate::{ADA, booking, saying};

async fn hooked(caller: &Caller, task: &Value, url: &str) -> Value {
    let config = json!({"taskId": task["id"], "url": url, "token": "the-token", "authentication": {"scheme": "Bearer", "credentials": "the-secret"}});
    caller.rpc("CreateTaskPushNotificationConfig", config).await.body
}

fn outbound(egress: Egress) -> Outbound {
    Outbound::new(
        true,
        egress,
        aws_types::SdkConfig::builder().build(),
        std::sync::Arc::new(postern_platform::runtime::clock::SystemClock),
    )
}

fn pushed(receiver: &Upstream) -> Vec<String> {
    receiver.take_calls().iter().map(|call| gist(&call.json())).collect()
}

/// A task that the owner has answered, with its push still to be delivered.
async fn answered() -> (App, Upstream) {
    let (app, receiver) = (App::with(ADA).await, Upstream::start().await);
    let caller = app.caller("N").await;
    let task = caller.say(None, "Hello").await;
    hooked(&caller, &task, &receiver.url).await;
    app.answer(id(&task), "respond Welcome").await;
    (app, receiver)
}

#[tokio::test]
async fn an_owners_answer_reaches_a_webhook_and_a_subscriber_alike_and_the_secrets_stay_sealed() {
    let (app, receiver) = (App::with(ADA).await, Upstream::start().await);
    let caller = app.caller("N").await;
    let task = caller.task(None, booking(3700)).await;
    let config = hooked(&caller, &task, &format!("{}/in?k=in-the-url", receiver.url)).await["result"].take();
    assert_eq!((&config["token"], &config["authentication"]), (&json!("the-token"), &json!({"scheme": "Bearer"})));
    let mut subscription = caller.stream("SubscribeToTask", json!({"id": task["id"]})).await;

    app.answer(id(&task), "decide accept").await;
    app.run_jobs().await;

    let calls = receiver.take_calls();
    assert_eq!(calls.iter().map(postern_tests::Call::json).collect::<Vec<_>>(), subscription.rest().await[1..]);
    for call in &calls {
        let headers = ["authorization", "x-a2a-notification-token", "content-type"].map(|name| &call.headers[name]);
        assert_eq!(headers, ["Bearer the-secret", "the-token", "application/a2a+json"]);
    }
    assert_eq!(calls.len(), 2);
    let stored = format!("{:?}", app.stored().await);
    assert!(!stored.contains("the-secret") && !stored.contains("the-token"));
    assert!(!json!(app.chain(id(&task)).await).to_string().contains("in-the-url"));
    assert_eq!(app.jobs().await, 0);
}

#[tokio::test]
async fn a_failed_push_is_retried_with_back_off_and_holds_up_those_behind_it() {
    let (app, receiver) = (App::with(ADA).await, Upstream::start().await);
    let caller = app.caller("N").await;
    let mut params = saying("Hello");
    params["configuration"] = json!({"taskPushNotificationConfig": {"url": receiver.url}});
    let task = caller.rpc("SendMessage", params).await.body["result"]["task"].take();
    app.answer(id(&task), "respond Welcome").await;
    receiver.script(|_| Script::Reply(302, String::new()));

    for (seconds, attempts) in [(0, 1), (1, 1), (3, 0), (1, 1)] {
        app.clock.advance_seconds(seconds);
        app.run_jobs().await;
        assert_eq!(pushed(&receiver), vec!["INPUT_REQUIRED"; attempts]);
    }
    receiver.script(|call| Script::Reply(if call.body.contains("COMPLETED") { 500 } else { 204 }, String::new()));
    app.clock.advance_seconds(16);
    app.run_jobs().await;
    assert_eq!(pushed(&receiver), ["INPUT_REQUIRED", "artifact result", "COMPLETED"]);

    receiver.script(|_| Script::Reply(200, String::new()));
    app.clock.advance_seconds(1);
    app.run_jobs().await;
    assert_eq!((pushed(&receiver), app.jobs().await), (vec!["COMPLETED".to_owned()], 0));
}

#[tokio::test]
async fn a_push_that_never_arrives_becomes_a_dead_letter_that_the_owner_can_retry() {
    let (app, receiver) = answered().await;
    receiver.script(|_| Script::Reply(503, String::new()));
    for _ in 0..12 {
        app.run_jobs().await;
        app.clock.advance_seconds(1800);
    }
    app.run_jobs().await;
    assert_eq!((receiver.take_calls().len(), app.jobs().await), (10, 0));
    let letter = app.json("dead-letter list").await[0].take();
    assert_eq!(letter["why"], "the webhook answered 503");
    assert_eq!(app.written("dead-letters.jsonl")[0]["id"], letter["id"]);

    receiver.script(|_| Script::Reply(200, String::new()));
    app.json(&format!("dead-letter retry {}", id(&letter))).await;
    app.run_jobs().await;

    assert_eq!(pushed(&receiver), ["artifact result", "COMPLETED"]);
    assert!(app.refusal(&format!("dead-letter drop {}", id(&letter))).await.contains("no dead letter"));
    assert_eq!(app.chain(&format!("dead-letter:{}", id(&letter))).await.len(), 2);
}

#[tokio::test]
async fn a_job_that_is_delivered_many_times_pushes_once_and_one_that_cannot_be_finished_pushes_again() {
    let (app, receiver) = answered().await;
    let [delivery] = &app.deliveries()[..] else { panic!("one job") };
    futures::future::join_all((0..8).map(|_| app.deliver(delivery))).await;
    app.deliver(delivery).await;
    assert_eq!(pushed(&receiver), ["artifact result", "COMPLETED"]);

    let (app, receiver) = answered().await;
    app.tap.fail_one_call("DeleteItem", Fault::Down);
    assert_eq!(app.deliver(&app.deliveries()[0]).await["batchItemFailures"].as_array().unwrap().len(), 1);
    let first = receiver.take_calls().pop().unwrap();
    app.clock.advance_seconds(45);
    app.run_jobs().await;
    let [again] = &receiver.take_calls()[..] else { panic!("one push") };
    assert_eq!((&again.body, &again.headers["postern-delivery"]), (&first.body, &first.headers["postern-delivery"]));
}

#[tokio::test]
async fn a_deleted_config_gets_nothing_and_a_late_one_gets_the_outcome() {
    let (app, receiver) = (App::with(ADA).await, Upstream::start().await);
    let caller = app.caller("N").await;
    let task = caller.say(None, "Hello").await;
    let config = hooked(&caller, &task, &receiver.url).await["result"].take();
    app.answer(id(&task), "dismiss").await;
    for _ in 0..2 {
        assert_eq!(caller.rpc("DeleteTaskPushNotificationConfig", config.clone()).await["result"], json!({}));
    }
    app.run_jobs().await;
    assert_eq!(receiver.take_lines(), NO_CALLS);

    let old = json!({"taskId": task["id"], "pushNotificationConfig": {"url": receiver.url}});
    caller.rpc("tasks/pushNotificationConfig/set", old).await;
    app.run_jobs().await;
    let whole_task = receiver.take_calls()[0].json();
    assert_eq!((&whole_task["kind"], &whole_task["status"]["state"]), (&json!("task"), &json!("rejected")));
}

#[tokio::test]
async fn a_config_that_could_not_be_used_is_refused_by_its_field() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let task = caller.say(None, "Hello").await;
    for (mut config, field) in [
        (json!({"url": "http://10.0.0.8/hook"}), "url"),
        (json!({"url": "example.com"}), "url"),
        (json!({"url": "https://example.com", "token": "a\r\nX-Other: b"}), "token"),
        (json!({"url": "https://example.com", "authentication": {"scheme": "two words"}}), "authentication.scheme"),
    ] {
        config["taskId"] = task["id"].clone();
        let refusal = caller.rpc("CreateTaskPushNotificationConfig", config).await;
        assert_eq!(refusal["error"]["data"][1]["fieldViolations"][0]["field"], field);
    }
    for number in 0..=10 {
        assert_eq!(
            hooked(&caller, &task, &format!("https://example.com/{number}")).await["error"].is_null(),
            number < 10
        );
    }
    let list = async |token: &Value| {
        caller
            .rpc("ListTaskPushNotificationConfigs", json!({"taskId": task["id"], "pageSize": 7, "pageToken": token}))
            .await
    };
    let rest = list(&list(&Value::Null).await["result"]["nextPageToken"]).await;
    assert_eq!(
        (rest["result"]["configs"].as_array().unwrap().len(), &rest["result"]["nextPageToken"]),
        (3, &json!(""))
    );
}

#[tokio::test]
async fn the_guard_refuses_a_private_address_by_number_and_after_resolving_a_name() {
    let receiver = Upstream::start().await;
    for url in [receiver.url.clone(), receiver.url.replace("127.0.0.1", "localhost")] {
        let status = async |outbound: &Outbound, source| {
            let call = post(&url, "application/json", "{}".to_owned());
            outbound.open(call, source, Duration::from_secs(30)).await.map(|response| response.status().as_u16())
        };
        let guarded = outbound(Egress::default());
        assert_eq!(status(&guarded, Source::Config).await, Ok(200));
        assert_eq!(status(&guarded, Source::Outsider).await, Err(Unanswered::Forbidden));
        assert_eq!(status(&outbound(Egress::loopback()), Source::Outsider).await, Ok(200));
        assert_eq!(receiver.take_calls().len(), 2);
    }
}
