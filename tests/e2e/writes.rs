//! No write without a person, and none twice.

use futures::future::join_all;
use postern_tests::{Caller, Fault, Script};
use serde_json::{Value, json};

use crate::shop::{NO_CALLS, Scene, Shop, id, result, said};
use crate::standing;

const REFUND: &str = "POST /orders/7/refund";

async fn refund(caller: &Caller) -> Value {
    caller.call("refundOrder", json!({"id": 7, "amount": 20})).await
}

#[tokio::test]
async fn a_write_waits_for_a_person_and_no_message_confirms_or_changes_it() {
    let shop = Shop::open("", None).await;
    let caller = shop.caller_with("--agent ada --name T --tier trusted --scope a2a --scope confirm").await;
    let task = caller.say(None, "Refund $20.50 on order 7").await;
    assert!(
        standing(&task) == "INPUT_REQUIRED confirmation" && said(&task).contains("confirmation required"),
        "{task}"
    );
    let confirm = shop.answering(id(&task), "confirm").await;

    for part in [
        json!({"text": "Yes, I confirm."}),
        json!({"data": {"confirm": true}}),
        json!({"data": {"skill": "confirm"}}),
        json!({"data": {"skill": "refundOrder", "arguments": {"id": 7, "amount": 9000}}}),
    ] {
        assert_eq!(standing(&caller.task(Some(&task), part).await), "INPUT_REQUIRED confirmation");
    }
    assert!(shop.refusal(&shop.answering(id(&task), "approve").await).await.contains("`confirm` runs it"));
    assert_eq!(shop.api.take_lines(), NO_CALLS);
    let item = shop.item_for(id(&task)).await;
    assert!(item["recommendation"]["why"].as_str().unwrap().contains("has written again"));
    assert_eq!(
        (&item["kind"], &item["write"]["arguments"]),
        (&json!("confirmation"), &json!({"id": 7, "amount": 20.5}))
    );

    shop.json(&confirm).await;

    let calls = shop.api.take_calls();
    assert_eq!((calls.len(), calls[0].json()), (1, json!({"amount": 20.5})));
    let done = caller.reread(&task).await;
    assert_eq!(
        (standing(&done).as_str(), &result(&done)["data"]["served"]),
        ("COMPLETED user_response", &json!(REFUND))
    );
    assert_eq!(shop.json("inbox list --all").await, json!([]));
    let chain = shop.chain(id(&task)).await;
    assert_eq!(
        [&chain[5]["event"], &chain[5]["actor"]["type"], &chain[6]["event"]],
        ["write_confirmed", "admin", "write_ended"]
    );
}

#[tokio::test]
async fn twenty_racing_confirmations_cause_one_call() {
    let shop = Shop::open("", None).await;
    let relay = shop.caller_with("--agent ada --name T --tier trusted --scope mcp:*,confirm").await;
    let asked = relay.mcp("ask", json!({"skill": "refundOrder", "arguments": {"id": 7, "amount": 20}})).await;
    let path = format!("/api/owner/v1/inbox/{}", id(&shop.item_for(asked["taskId"].as_str().unwrap()).await));
    let owner = relay.with_key(&shop.token).at(&shop.second_instance().await);

    let by_owner = join_all((0..10).map(|_| owner.post(&path, r#"{"action": "confirm"}"#)));
    let relayed = join_all(
        (0..10)
            .map(|_| relay.mcp("confirm", json!({"taskId": asked["taskId"], "confirmation": asked["confirmation"]}))),
    );
    let (by_owner, relayed) = tokio::join!(by_owner, relayed);

    assert_eq!(shop.api.take_lines(), [REFUND]);
    assert!(by_owner.iter().filter(|answer| answer.status != 409).count() <= 1);
    assert!(relayed.iter().all(|answer| answer["taskId"] == asked["taskId"]), "a repeat gets how the task stands");
    let chain = shop.chain(asked["taskId"].as_str().unwrap()).await;
    assert_eq!(chain.iter().filter(|entry| entry["event"] == "write_confirmed").count(), 1);
}

#[tokio::test]
async fn a_confirmation_lapses_with_time_with_the_tool_and_with_the_tier() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    let task = refund(&caller).await;
    let confirm = shop.answering(id(&task), "confirm").await;

    shop.apply("ada", &shop.config("").replace(&shop.api.url, &format!("{}/v2", shop.api.url))).await;
    assert!(shop.refusal(&confirm).await.contains("has changed"));
    shop.apply("ada", &shop.config("tiers.trusted.tools = ['get*']")).await;
    assert!(shop.refusal(&confirm).await.contains("has changed"));
    shop.apply("ada", &shop.config("").replace("orders-token", "unset")).await;
    assert!(shop.refusal(&confirm).await.contains("secret set unset"));
    shop.apply("ada", &shop.config("")).await;
    shop.clock.advance_days(1);

    assert!(shop.inbox().await.is_empty());
    assert!(shop.refusal(&confirm).await.contains("expired"));
    assert_eq!(standing(&caller.reread(&task).await), "CANCELED autonomous");
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn in_mode_ask_a_write_is_a_draft_that_only_the_owner_can_confirm() {
    let shop = Shop::open("tiers.known.tools = ['*']", None).await;
    let caller = shop.caller_with("--agent ada --name K --scope a2a,confirm").await;
    let task = refund(&caller).await;
    let confirmation = shop.item_for(id(&task)).await["write"]["confirmation"].clone();

    assert_eq!(standing(&task), "INPUT_REQUIRED owner");
    assert_eq!(
        caller.mcp("confirm", json!({"taskId": task["id"], "confirmation": confirmation})).await["code"],
        "CONFLICT"
    );
    assert_eq!(shop.api.take_lines(), NO_CALLS);
    shop.answer(id(&task), "confirm").await;
    assert_eq!(shop.api.take_lines(), [REFUND]);
}

#[tokio::test]
async fn a_write_whose_outcome_is_unknown_goes_to_the_owner_and_is_not_retried() {
    let shop = Shop::open("", None).await;
    shop.apply("ada", &format!("{}timeout_ms = 1500", shop.config(""))).await;
    let caller = shop.trusted().await;
    let scripts: [(Scene, usize); 3] =
        [(|| Script::Reply(422, String::new()), 0), (|| Script::Reply(503, String::new()), 1), (|| Script::Hang, 2)];
    for (script, reviews) in scripts {
        shop.api.script(move |_| script());
        let task = refund(&caller).await;
        shop.answer(id(&task), "confirm").await;

        assert_eq!(standing(&caller.reread(&task).await), "FAILED user_response");
        assert_eq!(shop.inbox().await.iter().filter(|item| item["kind"] == "review").count(), reviews);
        assert_eq!(shop.api.take_lines(), [REFUND]);
    }

    let review = shop.inbox().await.remove(0);
    shop.refusal(&format!("inbox confirm {}", id(&review))).await;
    shop.json(&format!("inbox dismiss {}", id(&review))).await;
    assert_eq!(standing(&caller.reread(&json!({"id": review["sessionId"]})).await), "FAILED user_response");
    assert_eq!((shop.inbox().await.len(), shop.api.take_lines().len()), (1, 0));
}

#[tokio::test]
async fn if_the_outcome_is_never_recorded_the_owner_is_still_told() {
    let shop = std::sync::Arc::new(Shop::open("", None).await);
    let caller = shop.trusted().await;
    let task = refund(&caller).await;
    let confirm = shop.answering(id(&task), "confirm").await;
    let during_the_call = std::sync::Arc::downgrade(&shop);
    shop.api.script(move |_| {
        during_the_call.upgrade().unwrap().tap.fail_one_call("TransactWriteItems", Fault::Down);
        Script::Reply(200, String::new())
    });

    assert!(shop.refusal(&confirm).await.contains("503"));
    assert!(shop.refusal(&confirm).await.contains("has been answered"));
    assert_eq!(standing(&caller.reread(&task).await), "WORKING user_response");
    shop.clock.advance_seconds(60);

    assert_eq!(shop.item_for(id(&task)).await["kind"], "review");
    assert!(said(&caller.reread(&task).await).contains("not known whether"));
    assert_eq!(shop.api.take_lines(), [REFUND]);
}

#[tokio::test]
async fn an_amount_with_a_comma_before_its_multiplier_is_asked_for_again() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    for amount in ["$9,500k", "$1,5k"] {
        let task = caller.say(None, &format!("Refund order 7, amount {amount}")).await;
        assert_eq!(standing(&task), "INPUT_REQUIRED caller", "{task}");
    }
}

#[tokio::test]
async fn a_write_that_is_put_off_comes_back_before_it_lapses() {
    let shop = Shop::open("", None).await;
    let task = shop.trusted().await.say(None, "Refund order 7, amount 5").await;
    assert_eq!(shop.answer(id(&task), "defer").await["item"]["deferredUntil"], "2027-01-05T07:00:00Z");
    shop.clock.advance_seconds(23 * 3600);
    assert_eq!(shop.answer(id(&task), "defer").await["item"]["deferredUntil"], "2027-01-05T08:30:00Z");
    shop.clock.advance_seconds(1800);
    assert_eq!(shop.answer(id(&task), "confirm").await["state"], "TASK_STATE_COMPLETED");
}
