//! Amplifier's wire, as its client speaks it.

use postern_tests::{Answer, http};
use serde_json::json;

use crate::shop::{NO_CALLS, Shop};

async fn send(base: &str, key: Option<&str>, text: &str) -> Answer {
    let body = json!({"message": {"role": "user", "parts": [{"text": text}]}, "sender_url": "http://ben.local:8222", "sender_name": "Ben"});
    let request = http().post(format!("{base}/a2a/v1/message:send")).json(&body);
    Answer::to(key.into_iter().fold(request, |request, key| request.basic_auth("", Some(key)))).await
}

#[tokio::test]
async fn a_keyless_message_is_held_and_its_sender_polls_the_owners_reply() {
    let shop = Shop::open("knock = true\ncard = 'public'", None).await;
    let card = shop.get("/.well-known/agent.json").await;
    assert_eq!(
        (&card["url"], &card["capabilities"]["realtimeResponse"]),
        (&json!(format!("{}/a2a/p/ada", shop.url)), &json!(false))
    );
    shop.json(&format!("card verify {}/.well-known/agent.json", shop.url)).await;

    let sent = send(&shop.url, None, "Get order 7").await;
    let task = sent["id"].as_str().unwrap();
    assert_eq!((&sent["status"], &shop.item_for(task).await["contactName"]), (&json!("INPUT_REQUIRED"), &json!("Ben")));
    shop.answer(task, "respond It~has~shipped.").await;

    let polled = shop.get(&format!("/a2a/p/ada/a2a/v1/tasks/{task}")).await;
    assert_eq!((&polled["status"], &polled["attribution"]), (&json!("COMPLETED"), &json!("user_response")));
    assert_eq!(polled["artifacts"], json!([{"parts": [{"text": "It has shipped."}]}]));
    assert_eq!(polled["history"], json!([{"role": "user", "parts": [{"text": "Get order 7"}]}]));
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn a_senders_address_can_keep_it_blocked_but_never_lets_it_in() {
    let shop = Shop::open("knock = true", None).await;
    let first = send(&shop.url, None, "Hello").await;
    shop.answer(first["id"].as_str().unwrap(), "approve --tier trusted").await;

    let second = send(&shop.url, None, "Get order 7").await;
    assert_eq!((&second["status"], shop.api.take_lines().len()), (&json!("INPUT_REQUIRED"), 0));
    shop.answer(second["id"].as_str().unwrap(), "block").await;

    assert_eq!(shop.get(&format!("/a2a/v1/tasks/{}", second["id"].as_str().unwrap())).await["status"], "REJECTED");
    let third = send(&shop.url, None, "Hello again").await;
    assert_eq!((third.status, &third["status"]), (403, &json!("FAILED")));
}

#[tokio::test]
async fn with_a_key_results_come_as_text_and_the_task_needs_that_key() {
    let shop = Shop::open("", None).await;
    let (caller, base) = (shop.trusted().await, format!("{}/a2a/p/ada", shop.url));
    let refused = send(&base, None, "Get order 7").await;
    assert_eq!((refused.status, &refused["status"], refused["error"].is_string()), (401, &json!("FAILED"), true));

    let done = send(&base, Some(&caller.key), "Get order 7").await;

    assert_eq!(done["artifacts"][0]["parts"][1]["text"], r#"{"served":"GET /orders/7"}"#);
    let path = format!("/a2a/v1/tasks/{}", done["id"].as_str().unwrap());
    assert_eq!((caller.get(&path).await.body, shop.get(&path).await.status), (done.body, 404));
}
