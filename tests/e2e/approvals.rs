//! Standing approvals: a write runs with no person, once, and never past its cap.

use futures::future::join_all;
use postern_tests::{Caller, Upstream};
use serde_json::{Value, json};

use crate::partners::{Partners, RULES};
use crate::shop::{NO_CALLS, id, said};
use crate::standing;

const BY_ITSELF: &str = "COMPLETED standing_approval";
const WAITING: &str = "INPUT_REQUIRED confirmation";

async fn refund(caller: &Caller, order: u8, amount: u8) -> Value {
    caller.call("refundOrder", json!({"id": order, "amount": amount})).await
}

#[tokio::test]
async fn twenty_racing_refunds_under_a_cap_of_ten_make_ten_calls() {
    let partners @ Partners { shop, acme, globex } = &Partners::open(RULES).await;
    let callers = [acme.clone(), acme.at(&shop.second_instance().await)];
    let tasks = shop.with_worker(join_all(callers.iter().cycle().take(20).map(|caller| refund(caller, 1, 5)))).await;

    assert_eq!(partners.take_writes(), ["POST /orders/1/refund"; 10]);
    let count = |wanted: &str| tasks.iter().filter(|task| standing(task) == wanted).count();
    assert_eq!([count(BY_ITSELF), count(WAITING), shop.inbox().await.len()], [10; 3]);
    assert_eq!(shop.json("approvals").await.as_array().unwrap().len(), 10);

    shop.apply("ada", &shop.config(&RULES.replace("[\"refundOrder\"]\nlookup", "['refund*']\nlookup"))).await;
    assert_eq!(standing(&refund(acme, 1, 5).await), WAITING, "editing the rule began a new count");
    assert_eq!(standing(&refund(globex, 2, 5).await), BY_ITSELF);
    shop.clock.advance_days(1);
    assert_eq!(standing(&refund(acme, 1, 5).await), BY_ITSELF);
}

#[tokio::test]
async fn the_ledger_names_the_rule_and_the_owner_gets_one_digest() {
    let (Partners { shop, acme, .. }, receiver) = (Partners::open(RULES).await, Upstream::start().await);
    shop.set_secret("hook", "s3cret").await;
    let notify = format!("notify.webhook = {{ url = '{}', secret = 'hook' }}", receiver.url);
    shop.apply("ada", &shop.config(&format!("{notify}{RULES}"))).await;
    let task = refund(&acme, 1, 5).await;
    refund(&acme, 3, 5).await;

    let chain = shop.chain(id(&task)).await;
    let approved = chain.iter().find(|entry| entry["event"] == "write_confirmed").unwrap().to_string();
    assert!(approved.contains(r#""rules":[4]"#) && approved.contains(r#""revision":3"#), "{approved}");
    shop.clock.advance_days(1);
    shop.lapse_leases().await;
    shop.run_jobs().await;
    let digests: Vec<_> = receiver.take_calls().iter().map(|call| call.json()["writes"][0]["count"].take()).collect();
    assert_eq!(digests, [2]);
}

#[tokio::test]
async fn words_need_a_yes_and_a_repeat_with_no_request_id_needs_a_person() {
    let partners @ Partners { shop, acme, .. } = &Partners::open(RULES).await;
    let asked = acme.say(None, "Refund order 1, amount 5").await;
    assert!(said(&asked).starts_with("Shall I run `refundOrder`"), "{asked}");
    acme.say(Some(&acme.say(None, "Refund order 3, amount 5").await), "No").await;
    assert_eq!(standing(&refund(acme, 1, 51).await), WAITING);
    assert_eq!(partners.take_writes(), NO_CALLS);
    assert_eq!(standing(&acme.say(Some(&asked), " Yes. ").await), BY_ITSELF);

    for _ in 0..2 {
        shop.with_worker(acme.mcp("ask", json!({"skill": "refundOrder", "arguments": {"id": 5, "amount": 5}}))).await;
    }
    for attempt in 0..2 {
        let part = json!({"data": {"skill": "refundOrder", "arguments": {"id": 3, "amount": 5}}});
        let message = json!({"messageId": "m", "role": "ROLE_USER", "parts": [part], "metadata": {"attempt": attempt}});
        acme.rpc("SendMessage", json!({"message": message})).await;
    }
    assert_eq!(partners.take_writes(), [1, 5, 3].map(|order| format!("POST /orders/{order}/refund")));
    assert!(json!(shop.inbox().await).to_string().contains("it may be a retry"));
}

#[tokio::test]
async fn only_a_named_approver_confirms() {
    let rules = RULES.replace("approve_per_day = 10", "approve_per_day = 10\napprovers = ['finance']");
    let partners @ Partners { shop, acme, .. } = &Partners::open(&rules).await;
    let task = refund(acme, 1, 80).await;
    let item = shop.item_for(id(&task)).await;
    let confirm = async |who: Caller| {
        who.post(&format!("/api/owner/v1/inbox/{}", id(&item)), r#"{"action": "confirm"}"#).await.status
    };
    acme.mcp("confirm", json!({"taskId": task["id"], "confirmation": item["write"]["confirmation"]})).await;
    assert_eq!([confirm(shop.person("ada")).await, confirm(shop.holder_of(&shop.token)).await], [403; 2]);
    assert_eq!(partners.take_writes(), NO_CALLS);
    assert_eq!(confirm(shop.person("finance")).await, 200);
    assert_eq!(partners.take_writes(), ["POST /orders/1/refund"]);
}
