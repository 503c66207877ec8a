//! Separate processes on one database: the real binaries, as Lambda runs them.

use std::time::Duration;

use postern_tests::{App, Backend, Fault, Lambda, Script, Upstream, gist};
use serde_json::json;

use crate::backend::{relaying_to, snapshot};
use crate::shop::{Shop, id};
use crate::{ADA, saying, standing};

async fn two_doors(app: &App) -> (Lambda, Lambda) {
    tokio::join!(app.process("message"), app.process("message"))
}

#[tokio::test]
async fn every_subscriber_hears_of_an_update_and_a_cancel_on_another_instance() {
    let app = App::with(ADA).await;
    let (caller, (mut one, mut other)) = (app.caller("N").await, two_doors(&app).await);
    let task = caller.say(None, "Hello").await;
    let path = format!("tasks/{}", id(&task));
    let mut subscribers = [
        one.post(&caller, &format!("{path}:subscribe"), json!({})).await.events(),
        caller.stream("SubscribeToTask", json!({"id": task["id"]})).await,
    ];

    let mut more = saying("Anyone there?");
    more["message"]["taskId"] = task["id"].clone();
    other.post(&caller, "message:send", more).await.json().await;
    other.post(&caller, &format!("{path}:cancel"), json!({})).await.json().await;

    for subscriber in &mut subscribers {
        assert_eq!(subscriber.gists().await, ["task INPUT_REQUIRED", "INPUT_REQUIRED", "CANCELED"]);
    }
}

#[tokio::test]
async fn a_stream_sends_heartbeats_and_ends_cleanly_before_the_deadline() {
    let app = App::with(ADA).await;
    let (caller, mut door) = (app.caller("N").await, app.process("message").await);
    let task = door.post(&caller, "message:send", saying("Hello")).await.json().await["task"].take();

    door.timeout = Duration::from_secs(9);
    let mut subscription = door.post(&caller, &format!("tasks/{}:subscribe", id(&task)), json!({})).await.events();

    assert_eq!(subscription.gists().await, ["task INPUT_REQUIRED"]);
    assert_ne!(subscription.heartbeats, 0);
}

#[tokio::test]
async fn the_same_first_message_at_two_instances_makes_one_task_and_one_relay() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let ((mut one, mut other), message) = (two_doors(&app).await, saying("Hello"));
    let send = async |door: &mut Lambda| door.post(&caller, "message:send", message.clone()).await.json().await;

    let (first, second, ()) = tokio::join!(send(&mut one), send(&mut other), async {
        backend.expect("SendStreamingMessage").await.status("COMPLETED", Some("Hi"));
    });

    assert_eq!((standing(&first["task"]).as_str(), &first), ("COMPLETED autonomous", &second));
    assert_eq!(caller.rpc("ListTasks", json!({})).await["result"]["totalSize"], 1);
    assert!(backend.is_idle().await);
}

#[tokio::test]
async fn two_confirmations_at_two_instances_make_one_call() {
    let shop = Shop::open("", None).await;
    let (mut one, mut other) = tokio::join!(shop.process("owner"), shop.process("owner"));
    let task = shop.trusted().await.call("refundOrder", json!({"id": 7, "amount": 5})).await;
    let path = format!("/api/owner/v1/inbox/{}.1", id(&task));
    let confirm = postern_tests::proxy_event("POST", "", &path, &shop.token, Some(json!({"action": "confirm"})));

    let (first, second) = tokio::join!(one.proxy(confirm.clone()), other.proxy(confirm));

    assert_eq!((first.status.min(second.status), first.status.max(second.status)), (200, 409));
    assert_eq!(shop.api.take_lines(), ["POST /orders/7/refund"]);
}

#[tokio::test]
async fn a_relay_whose_worker_is_killed_goes_on_with_nothing_sent_or_recorded_twice() {
    for has_named_its_task in [true, false] {
        let backend = Backend::start().await;
        let (app, caller) = relaying_to(&backend.url, "").await;
        let (worker, mut params) = (app.process("worker").await, saying("Work"));
        params["configuration"] = json!({"returnImmediately": true});
        let task = caller.rpc("SendMessage", params).await.body["result"]["task"].take();
        let mut subscription = caller.stream("SubscribeToTask", json!({"id": task["id"]})).await;
        let delivery = app.deliveries().remove(0);
        worker.begin(delivery.clone());
        let call = backend.expect("SendStreamingMessage").await;
        let mut seen = Vec::new();
        if has_named_its_task {
            call.piece(json!({"text": "one"}));
            while seen.last().is_none_or(|event| gist(event) != "WORKING") {
                seen.push(subscription.next().await.unwrap());
            }
        }
        worker.stop().await;

        app.deliver(&delivery).await;
        assert!(backend.is_idle().await, "the lease holds");
        app.clock.advance_seconds(110);
        // So that the fault meets the relay, and not the sweep's sealing.
        app.json("ledger seal").await;
        app.tap.fail_one_call("TransactWriteItems", Fault::StoredButFailed);
        tokio::join!(app.run_jobs(), async {
            if !has_named_its_task {
                let sent = &call.params["message"];
                backend
                    .expect("ListTasks")
                    .await
                    .answer(json!({"tasks": [{"id": "b-1", "contextId": sent["contextId"], "history": [sent]}]}));
            }
            backend.expect("GetTask").await.answer(snapshot("WORKING", &["one"]));
            let resumed = backend.expect("SubscribeToTask").await;
            resumed
                .answer(json!({"task": snapshot("WORKING", &["one"])}))
                .piece(json!({"text": "two"}))
                .status("COMPLETED", None);
        });

        seen.extend(subscription.rest().await);
        assert_eq!(
            seen.iter().map(gist).collect::<Vec<_>>(),
            ["task SUBMITTED", "artifact out", "WORKING", "artifact out", "COMPLETED"]
        );
        assert_eq!(caller.reread(&task).await["artifacts"][0]["parts"], json!([{"text": "one"}, {"text": "two"}]));
        assert_eq!(app.jobs().await, 0);
    }
}

#[tokio::test]
async fn a_door_that_runs_out_of_time_answers_working_and_the_worker_finishes() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let mut door = app.process("message").await;
    door.timeout = Duration::from_secs(12);

    let (task, _open) = tokio::join!(
        async { door.post(&caller, "message:send", saying("Work")).await.json().await["task"].take() },
        async {
            let call = backend.expect("SendStreamingMessage").await;
            call.status("WORKING", None);
            call
        }
    );
    assert_eq!(standing(&task), "WORKING autonomous");
    app.clock.set(jiff::Timestamp::now());
    tokio::join!(app.run_jobs(), async {
        _ = backend.expect("GetTask").await.answer(snapshot("COMPLETED", &["done"]));
    });

    assert_eq!(standing(&caller.reread(&task).await), "COMPLETED autonomous");
}

#[tokio::test]
async fn a_push_whose_worker_is_killed_arrives_again() {
    let (app, receiver) = (App::with(ADA).await, Upstream::start().await);
    let (worker, mut params) = (app.process("worker").await, saying("Hello"));
    params["configuration"] = json!({"taskPushNotificationConfig": {"url": receiver.url}});
    app.caller("N").await.rpc("SendMessage", params).await;
    receiver.script(|_| Script::Hang);
    worker.begin(app.deliveries().remove(0));
    let first = receiver.next_call().await;
    worker.stop().await;

    receiver.script(|_| Script::Reply(200, String::new()));
    app.clock.advance_seconds(110);
    app.run_jobs().await;

    assert_eq!((receiver.next_call().await.body, app.jobs().await), (first.body, 0));
}
