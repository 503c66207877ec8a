//! Strangers at the door.

use postern_tests::{Answer, http};
use serde_json::json;

use crate::shop::{NO_CALLS, Shop, id, result};
use crate::standing;

async fn knock(shop: &Shop, name: &str, message: &str) -> Answer {
    Answer::to(http().post(format!("{}/a2a/p/ada/knock", shop.url)).json(&json!({"name": name, "message": message})))
        .await
}

#[tokio::test]
async fn a_knock_is_held_until_the_owner_approves_and_is_then_handled() {
    let shop = Shop::open("", None).await;
    let insider = shop.trusted().await;
    assert_eq!(knock(&shop, "S", "Hello").await.gist(), "401 UNAUTHENTICATED");
    shop.apply("ada", &shop.config("knock = true")).await;
    assert!(
        insider.with_key("").post("/a2a/p/ada", "{}").await["error"]["message"].as_str().unwrap().contains("/knock")
    );

    let knocked = knock(&shop, "Trusted", "Get order 7").await;
    let stranger = insider.with_key(knocked["key"].as_str().unwrap());
    let second = stranger.call("getOrder", json!({"id": 8})).await;
    assert_eq!(standing(&second), "INPUT_REQUIRED owner", "a name earns nothing");
    assert_eq!(shop.api.take_lines(), NO_CALLS);

    shop.answer(id(&second), "approve --tier trusted").await;

    let first = stranger.reread(&json!({"id": knocked["taskId"]})).await;
    assert_eq!(
        (standing(&first).as_str(), &result(&first)["data"]["served"]),
        ("COMPLETED autonomous", &json!("GET /orders/7"))
    );
    assert_eq!(shop.api.take_lines(), ["GET /orders/8", "GET /orders/7"]);
    assert!(shop.inbox().await.is_empty());
}

#[tokio::test]
async fn approval_at_the_default_tier_turns_the_knock_into_a_message() {
    let shop = Shop::open("knock = true", None).await;
    let task = knock(&shop, "S", "Get order 7").await["taskId"].as_str().unwrap().to_owned();
    shop.answer(&task, "approve").await;
    assert_eq!(shop.item_for(&task).await["kind"], "message");
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn knocks_are_limited_in_size_rate_and_number() {
    let shop = Shop::open("knock = true", None).await;
    for (name, message, field) in [("", "Hello", "name"), ("S", " ", "message"), ("S", &"é".repeat(4001), "message")] {
        assert_eq!(knock(&shop, name, message).await["field"], field);
    }
    let mut last = None;
    for _ in 0..10 {
        shop.clock.advance_seconds(60);
        for _ in 0..10 {
            last = Some(knock(&shop, "S", "Hello").await);
        }
        assert_eq!(knock(&shop, "S", "Hello").await.headers["retry-after"], "60");
    }
    shop.clock.advance_seconds(60);
    assert_eq!(knock(&shop, "S", "Hello").await.gist(), "429 RATE_LIMITED", "a hundred are waiting");

    let last = last.unwrap();
    let stranger = shop.trusted().await.with_key(last["key"].as_str().unwrap());
    for expected in [200, 200, 200, 200, 429] {
        assert_eq!(stranger.message(None, json!({"text": "Hello?"})).await.status, expected);
    }
    shop.answer(last["taskId"].as_str().unwrap(), "block").await;
    assert_eq!(knock(&shop, "S", "Hello").await.status, 200, "an answer frees a place");
    assert_eq!(shop.inbox().await.len(), 100);
}
