//! What the worker does unasked: deferred tasks, expiry, and the owner's notices.

use postern_tests::{App, Script, Upstream};
use serde_json::{Value, json};

use crate::shop::{NO_CALLS, Shop, id, result};
use crate::{ADA, ada_with, booking, saying, standing};

#[tokio::test]
async fn a_deferred_task_is_finished_by_the_worker_once_unless_it_is_canceled_first() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    let defer = async |words: &str| {
        let mut params = saying(words);
        params["configuration"] = json!({"returnImmediately": true});
        caller.rpc("SendMessage", params).await.body["result"]["task"].take()
    };
    let (read, canceled, write) =
        (defer("Get order 7").await, defer("Get order 8").await, defer("Refund order 7, amount 5").await);
    assert_eq!(standing(&read), "SUBMITTED autonomous");
    assert_eq!(caller.message(Some(&read), json!({"text": "More"})).await["error"]["code"], -32004);
    caller.rpc("CancelTask", json!({"id": canceled["id"]})).await;
    assert_eq!(shop.api.take_lines(), NO_CALLS);

    let deliveries = shop.deliveries();
    futures::future::join_all(deliveries.iter().cycle().take(9).map(|delivery| shop.deliver(delivery))).await;

    assert_eq!(shop.api.take_lines(), ["GET /orders/7"]);
    assert_eq!(result(&caller.reread(&read).await)["data"]["served"], "GET /orders/7");
    assert_eq!(standing(&caller.reread(&canceled).await), "CANCELED autonomous");
    assert_eq!(shop.item_for(id(&write)).await["kind"], "confirmation");
    assert_eq!((shop.chain(id(&read)).await.len(), shop.jobs().await), (2, 0));
}

#[tokio::test]
async fn an_abandoned_session_is_closed_unasked_and_then_has_an_expiry() {
    let (app, receiver) = (App::with(ADA).await, Upstream::start().await);
    let caller = app.caller("N").await;
    let task = caller.task(None, booking(3000)).await;
    caller.rpc("CreateTaskPushNotificationConfig", json!({"taskId": task["id"], "url": receiver.url})).await;
    let has_expiry =
        async || app.stored().await.iter().any(|row| row.contains_key("listed") && row.contains_key("expires"));

    app.clock.advance_days(13);
    app.run_jobs().await;
    assert!(!has_expiry().await);
    app.clock.advance_days(1);
    app.run_jobs().await;

    assert_eq!(receiver.take_calls()[1].json()["statusUpdate"]["status"]["state"], "TASK_STATE_CANCELED");
    assert!(has_expiry().await);

    let (owner, path) = (app.holder_of(&app.token), format!("/api/owner/v1/sessions/{}", id(&task)));
    assert_eq!(owner.get(&path).await.status, 200);
    app.clock.advance_days(400);
    assert_eq!(owner.get(&path).await.gist(), "404 NOT_FOUND");
}

#[tokio::test]
async fn the_owner_hears_of_items_and_acceptances_and_is_reminded_until_they_answer() {
    let (app, receiver) = (App::start(None).await, Upstream::start().await);
    app.set_secret("hook-key", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").await;
    let notify = format!(
        "notify = {{ email = ' Ada@Example.com', webhook = {{ url = '{}', secret = 'hook-key' }}, remind_hours = 2 }}",
        receiver.url
    );
    app.apply("ada", &ada_with(&notify)).await;
    let caller = app.caller("N").await;
    let after_hours = async |hours: i64| {
        app.clock.advance_seconds(hours * 3600);
        app.run_jobs().await;
        receiver.take_calls()
    };
    let types =
        async |hours| after_hours(hours).await.iter().map(|call| call.json()["type"].clone()).collect::<Vec<_>>();

    let task = caller.task(None, booking(3700)).await;
    let [notice] = &after_hours(0).await[..] else { panic!("one notice") };
    let header = |name: &str| notice.headers[name].to_str().unwrap();
    let key = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
    let now = jiff::Timestamp::from_second(header("webhook-timestamp").parse().unwrap()).unwrap();
    let expected = postern_domain::jobs::notice::signed_headers(
        header("webhook-id"),
        &notice.body,
        &postern_domain::access::Credential::presented(key),
        now,
    );
    assert_eq!(header("webhook-signature"), expected[2].1);
    let link = format!("{}/dashboard/a2a#/sessions/{}", app.url, id(&task));
    assert_eq!((&notice.json()["link"], &notice.json()["item"]), (&json!(link), &app.item_for(id(&task)).await["id"]));

    assert_eq!(types(1).await, [""; 0]);
    assert_eq!(types(1).await, ["inbox.reminder"]);
    app.answer(id(&task), "defer").await;
    assert_eq!(types(23).await, [""; 0]);
    assert_eq!(types(1).await, ["inbox.reminder"]);
    app.answer(id(&task), "decide accept").await;
    assert_eq!(types(2).await, ["proposal.accepted"]);
    assert_eq!((types(48).await.len(), app.jobs().await), (0, 0));

    let mail = app.written("mail.jsonl");
    assert_eq!(mail.iter().map(|mail| &mail["to"]).collect::<Vec<_>>(), ["ada@example.com"; 4]);
    assert!(mail[0]["text"].as_str().unwrap().contains(&link));
    assert!(
        !format!("{} {}", json!(mail), notice.body)
            .replace(id(&task), "")
            .replace(&caller.contact, "")
            .replace(&app.url, "")
            .contains("3700")
    );
}

#[tokio::test]
async fn a_notice_that_is_given_up_does_not_end_the_reminders() {
    let (app, receiver) = (App::start(None).await, Upstream::start().await);
    app.apply("ada", &ada_with(&format!("notify.webhook = {{ url = '{}', secret = 'unset' }}", receiver.url))).await;
    receiver.script(|_| Script::Reply(200, String::new()));
    app.caller("N").await.say(None, "Hello").await;
    for _ in 0..10 {
        app.run_jobs().await;
        app.clock.advance_seconds(3600);
    }
    assert_eq!(app.json("dead-letter list").await[0]["why"], "needs `postern secret set unset`");

    app.set_secret("unset", "now-set").await;
    app.clock.advance_seconds(14 * 3600);
    app.run_jobs().await;
    assert_eq!(
        receiver.take_calls().iter().map(|call| call.json()["type"].take()).collect::<Value>(),
        json!(["inbox.reminder"])
    );

    let letter = app.json("dead-letter list").await[0]["id"].take();
    app.json(&format!("dead-letter retry {}", letter.as_str().unwrap())).await;
    app.run_jobs().await;
    assert_eq!((receiver.take_calls().len(), app.jobs().await), (1, 1), "a retry starts no second series");
}

#[tokio::test]
async fn a_message_sent_again_after_its_task_has_expired_is_a_new_one() {
    let shop = Shop::open("", None).await;
    let (caller, params) = (shop.trusted().await, saying("Get order 7"));
    let first = caller.rpc("SendMessage", params.clone()).await.body["result"]["task"].take();
    shop.clock.advance_days(91);
    let second = caller.rpc("SendMessage", params).await.body["result"]["task"].take();
    assert_eq!(standing(&second), "COMPLETED autonomous");
    assert_ne!(first["id"], second["id"]);
}
