//! Least privilege. The tap fails any test whose calls a role would deny; this shows that no role has more.

use std::collections::BTreeSet;

use postern_platform::store::records::ArchivedSize;
use postern_platform::store::{Store, layout};
use postern_tests::{App, Assistant, Fault, ROLES, Script, Upstream};
use serde_json::{Value, json};

use crate::auctions::{peer, set_peers};
use crate::models::{completion, with_model};
use crate::shop::{Shop, id};
use crate::{ACCEPTED, ADA, saying};

/// A commit that is overtaken reads the ledger, to see whether it was stored after all.
fn overtake(app: &App) {
    app.tap.fail("TransactWriteItems", Fault::Overtaken, 1);
}

fn offer(day: u8, fee: u16) -> Value {
    json!({"kind": "booking", "requestId": format!("r{day}"), "terms": {"fee": fee, "date": format!("2027-05-{day:02}"), "city": "Porto"}})
}

async fn through_every_door(shop: &Shop) {
    for (day, door) in [(1, "represent"), (3, "message"), (5, "mcp")] {
        let caller = shop.caller(door).await;
        let send = async |body: Value| match door {
            "represent" => caller.send(body).await.body,
            "message" => caller.call("represent", body).await["status"]["message"]["parts"][1]["data"].take(),
            _ => caller.mcp("ask", json!({"skill": "represent", "arguments": body})).await["result"].take(),
        };
        overtake(shop);
        for _ in 0..2 {
            assert_eq!(send(offer(day, 5000)).await["outcome"], "accepted", "{door}");
        }
        let escalated = send(offer(day + 1, 3700)).await;
        assert_eq!(send(json!({"sessionId": escalated["sessionId"], "withdraw": true})).await["outcome"], "closed");
    }
    let (caller, hook) = (shop.trusted().await, Upstream::start().await);
    let mut params = saying(r#"{"skill": "getOrder", "arguments": {"id": 7}}"#);
    params["configuration"] =
        json!({"returnImmediately": true, "taskPushNotificationConfig": {"url": hook.url, "token": "t"}});
    let task = caller.rpc("SendMessage", params).await.body["result"]["task"].take();
    overtake(shop);
    for delivery in shop.deliveries() {
        shop.deliver(&delivery).await;
    }
    shop.run_jobs().await;
    for filter in [json!({}), json!({"contextId": id(&task)}), json!({"status": "TASK_STATE_COMPLETED"})] {
        assert_eq!(caller.rpc("ListTasks", filter).await["result"]["tasks"][0]["id"], task["id"]);
    }
    caller.get(&format!("/api/a2a/v1/proofs/{}", id(&task))).await;

    // A card is signed by its own function only when `apply` has not signed that text.
    for row in shop.stored().await.into_iter().filter(|row| row["sk"].as_s().unwrap() == "signature") {
        let delete = shop.dynamodb().delete_item().table_name(&shop.settings.tables.state);
        delete.key("pk", row["pk"].clone()).key("sk", row["sk"].clone()).send().await.unwrap();
    }
    assert_eq!(caller.get("/a2a/p/ada/.well-known/agent-card.json").await.status, 200);
}

/// Has the worker settle many proposals, count their notices and measure the backlog.
async fn as_the_worker(shop: &Shop) {
    shop.apply("bo", &crate::ada_with("notify.email = 'bo@example.com'")).await;
    let caller = shop.caller_with("--agent bo --name U --tier unknown").await;
    for day in 10..22 {
        caller.send(offer(day, 5000)).await;
    }
    shop.json(&format!("contact trust {} known", caller.contact)).await;
    shop.run_jobs().await;
    shop.deliver(&json!({"measure": true})).await;
}

async fn as_an_assistant(shop: &Shop) {
    shop.apply("cy", &crate::ada_with("knock = true")).await;
    let assistant = Assistant { resource: format!("{}/mcp/p/cy", shop.url), ..Assistant::new(shop).await };
    overtake(shop);
    let knocked = assistant.open().await.submit(&[("way", "knock"), ("name", "N")]).await;
    assistant.revoke(assistant.finish(&knocked).await.text("access_token")).await;
}

async fn as_a_person_and_an_admin(shop: &Shop) {
    let bidder = peer("", Some(json!({"text": "No"}))).await;
    set_peers(shop, &[("p", &bidder.url, "secret = 'model-key'")]).await;
    for _ in 0..2 {
        let auction =
            postern_tests::http().post(format!("{}/api/a2a/auction", shop.url)).bearer_auth(shop.person("a").key);
        overtake(shop);
        auction.header("idempotency-key", "k").json(&json!({"title": "T", "description": "D"})).send().await.unwrap();
        shop.clock.advance_days(91);
    }
    let proposal = json!({"peers": ["p"], "kind": "meeting"});
    shop.with_worker(shop.person("a").post_json("/api/a2a/v1/proposals", proposal)).await;
    shop.with_worker(shop.person("a").post_json("/api/a2a/tasks", json!({"peer": "p", "input": {"prompt": "P"}})))
        .await;
    shop.get("/a2a/directory").await;
    overtake(shop);
    shop.person("a").post_json("/api/a2a/messages", json!({"sessionId": "s", "sender": "a", "content": "b"})).await;
    for list in ["v1/proposals", "tasks", "debates"] {
        shop.person("a").get(&format!("/api/a2a/{list}")).await;
    }

    let (admin, caller) = (shop.holder_of(&shop.token), shop.trusted().await);
    let write = caller.call("refundOrder", json!({"id": 7, "amount": 5})).await;
    overtake(shop);
    shop.answer(id(&write), "confirm").await;
    let escalated = caller.book(3700, "2028-05-08").await;
    assert_eq!(shop.answer(escalated.session(), "decide accept").await["outcome"], ACCEPTED[..8]);
    for query in ["", "?flow=f", &format!("?contact={}", caller.contact)] {
        admin.get(&format!("/api/owner/v1/agents/ada/sessions{query}")).await;
    }
    shop.json("ledger query").await;
    shop.with_worker(shop.run("doctor")).await;
    shop.export().await;
    crate::erasure::erase(shop, &caller.contact).await;
}

#[tokio::test]
async fn no_role_grants_a_dynamodb_or_kms_action_that_its_function_never_uses() {
    let (shop, model) = with_model().await;
    model.script(|_| completion(r#"{"verdict": "fits", "confidence": 1}"#));
    shop.api.script(|_| Script::Reply(200, "{}".to_owned()));
    Box::pin(through_every_door(&shop)).await;
    Box::pin(as_the_worker(&shop)).await;
    Box::pin(as_an_assistant(&shop)).await;
    Box::pin(as_a_person_and_an_admin(&shop)).await;

    let granted = ROLES.iter().flat_map(|(function, role)| {
        role.iter().flat_map(|statement| &statement.grants).map(|grant| (function.clone(), grant.clone()))
    });
    // The rest of a resource's `!If` names a condition, or a key that takes the stack's own key's place.
    let is_ours =
        |resource: &str| !resource.starts_with("Has") && !resource.contains("SigningKeyArn") && resource != ",";
    let granted: BTreeSet<_> = granted
        .filter(|(_, (action, resource))| {
            (action.starts_with("dynamodb:") || action.starts_with("kms:")) && is_ours(resource)
        })
        .collect();
    assert_eq!(granted.difference(&shop.tap.used()).collect::<Vec<_>>(), Vec::<&(String, _)>::new());
    assert_eq!(ROLES.len(), 9);
}

#[test]
fn no_role_may_delete_from_the_ledger_or_update_more_than_a_payload() {
    let may = |function: &str, action: &str, attribute: &str| {
        let grant = (format!("dynamodb:{action}"), "LedgerTable".to_owned());
        ROLES[function].iter().any(|statement| statement.allows(&grant, &[attribute.to_owned()]))
    };
    for function in ROLES.keys() {
        assert!(!may(function, "DeleteItem", "pk") && !may(function, "BatchWriteItem", "pk"));
        assert_eq!(may(function, "UpdateItem", "payload"), function == "worker");
        assert!(["json", "entry_hash", "chunks", "dated", "format"].iter().all(|it| !may(function, "UpdateItem", it)));
    }
}

#[tokio::test]
async fn a_call_outside_a_role_is_noticed() {
    let app = App::with(ADA).await;
    Store::new(&app.tap.as_function("card"), app.settings.tables.clone(), app.settings.storage_format)
        .cache(&layout::archived(), &ArchivedSize(1))
        .await
        .unwrap();
    assert_eq!(app.tap.take_denied(), [r#"card: ("dynamodb:PutItem", "StateTable") on ["worker"]"#]);
}
