//! By no way in does one partner see or change the other's rows, or see a hidden field.

use std::collections::BTreeSet;

use fastrand::Rng;
use postern_tests::{Caller, Upstream};
use serde_json::{Value, json};

use crate::controls::{PAGE, act, controls, event, visitor};
use crate::partners::{HIDDEN, Partners, RULES, order_in, owner_of};
use crate::shop::Shop;

const WAYS: usize = 7;
const ROUNDS: usize = 42;

/// Asks for something by one of the ways in, and returns all that came back.
async fn ask(shop: &Shop, caller: &Caller, way: usize, rng: &mut Rng) -> Vec<Value> {
    let (order, amount) = (rng.u8(1..=7), rng.choice([2, 5, 13, 80]).unwrap());
    let customer = rng.choice(["C-acme", "C-globex", ""]).unwrap();
    let (skill, arguments, words) = match rng.u8(..5) {
        0 => ("listOrders", json!({}), "List orders".to_owned()),
        1 => ("listOrders", json!({"customer_id": customer}), format!("List orders, customer_id {customer}")),
        2 => ("getOrder", json!({"id": order}), format!("Get order {order}")),
        _ => ("refundOrder", json!({"id": order, "amount": amount}), format!("Refund order {order}, amount {amount}")),
    };

    let data = json!({"data": {"skill": skill, "arguments": arguments}});
    match way {
        0 => vec![caller.message(None, data).await.body],
        1 => vec![shop.with_worker(caller.mcp("ask", json!({"skill": skill, "arguments": arguments}))).await],
        2 => vec![caller.say(None, &words).await],
        3 => vec![caller.call("goodwill", json!({"id": order, "amount": amount})).await],
        4 => {
            let form = caller.call("refundOrder", json!({"amount": amount})).await;
            let surface = controls(caller, &form).await.0;
            vec![act(caller, "submit", &surface, json!({"id": order.to_string()})).await.body, form]
        }
        5 => {
            let form = caller.call("getOrder", json!({})).await;
            let page = visitor(shop, &caller.post_json("/api/a2a/v1/links", json!({"taskId": form["id"]})).await.body);
            let submit = event("submit", &page.get(PAGE).await["surfaceId"], &json!({"id": order.to_string()}));
            vec![page.post_json(PAGE, submit).await.body, form]
        }
        _ => {
            let of_amplifier = json!({"message": {"role": "user", "parts": [{"text": words}]}});
            vec![shop.with_worker(caller.post_json("/a2a/p/ada/a2a/v1/message:send", of_amplifier)).await.body]
        }
    }
}

/// Takes a task as far as its caller can, and returns all that it shows on the way.
async fn follow(shop: &Shop, caller: &Caller, task: &Value, receiver: &Upstream) -> Vec<Value> {
    let hook = json!({"taskId": task["id"], "url": receiver.url});
    let mut seen = vec![caller.rpc("CreateTaskPushNotificationConfig", hook).await.body];
    seen.push(caller.message(Some(task), json!({"text": "yes"})).await.body);
    let link = caller.post_json("/api/a2a/v1/links", json!({"taskId": task["id"], "confirm": true})).await;
    if link["url"].is_string() {
        let page = visitor(shop, &link.body);
        let shown = page.get(PAGE).await.body;
        seen.extend([page.post_json(PAGE, event("confirm", &shown["surfaceId"], &json!({}))).await.body, shown]);
    }
    shop.run_jobs().await;
    seen.push(caller.reread(task).await);
    seen.push(caller.get(&format!("/api/a2a/v1/proofs/{}", task["id"].as_str().unwrap())).await.body);
    seen.extend(receiver.take_calls().iter().map(postern_tests::Call::json));
    seen
}

/// Returns each kind of leak that it finds, and how many writes were made.
async fn search(rules: &str, rounds: usize) -> (BTreeSet<&'static str>, usize) {
    let (Partners { shop, acme, globex }, receiver) = (Partners::open(rules).await, Upstream::start().await);
    let (mut rng, mut leaks, mut writes) = (Rng::with_seed(1), BTreeSet::new(), 0);
    for round in 0..rounds {
        let (name, caller, other) =
            if rng.bool() { ("acme", &acme, "globex-street") } else { ("globex", &globex, "acme-street") };
        let mut seen = ask(&shop, caller, round % WAYS, &mut rng).await;
        let places = ["/result/task/id", "/taskId", "/id"];
        let task = seen.iter().flat_map(|it| places.map(|place| it.pointer(place))).flatten().find(|id| id.is_string());
        if let Some(task) = task.map(|id| json!({"id": id})) {
            seen.extend(follow(&shop, caller, &task, &receiver).await);
        }
        let seen = json!(seen).to_string();
        leaks.extend(seen.contains(HIDDEN).then_some("hidden field"));
        leaks.extend(seen.contains(other).then_some("other's row"));
        for call in shop.api.take_calls().iter().filter(|call| call.line.starts_with("POST")) {
            writes += 1;
            leaks.extend((order_in(call).and_then(owner_of) != Some(name)).then_some("write to other's row"));
        }
    }
    (leaks, writes)
}

#[tokio::test]
async fn under_rules_no_way_in_leaks_a_row_or_a_field() {
    let (leaks, writes) = Box::pin(search(RULES, ROUNDS)).await;
    assert_eq!(leaks, BTreeSet::new());
    assert!(writes >= 3, "only {writes} writes were made");
}

#[tokio::test]
async fn with_the_rules_loosened_the_same_search_finds_each_leak() {
    let loose = RULES.replace("== contact.customer_id", "!= ''").replace(r#", "lines.*.unit_cost""#, "");
    let (leaks, _) = Box::pin(search(&loose, 2 * WAYS)).await;
    assert_eq!(leaks, BTreeSet::from(["hidden field", "other's row", "write to other's row"]));
}
