//! Controls, over A2A and on the hosted page: an action does only what was offered, once.

use postern_domain::a2a::extensions::A2UI_EXTENSION;
use postern_tests::{Answer, App, Caller, Events, http};
use serde_json::{Value, json};

use crate::shop::{NO_CALLS, Shop, id, result};
use crate::{ADA, booking, saying, standing};

pub const PAGE: &str = "/api/a2a/v1/page";

fn asking_for_controls(caller: &Caller, method: &str, params: &Value) -> reqwest::RequestBuilder {
    let request = http()
        .post(format!("{}/a2a/p/ada", caller.url))
        .bearer_auth(&caller.key)
        .header("a2a-extensions", A2UI_EXTENSION);
    request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

/// The surface's id, and its components.
pub async fn controls(caller: &Caller, task: &Value) -> (Value, String) {
    let read = Answer::to(asking_for_controls(caller, "GetTask", &json!({"id": task["id"]}))).await;
    assert_eq!(read.headers["a2a-extensions"], A2UI_EXTENSION);
    let update = &read["result"]["status"]["message"]["parts"].as_array().unwrap().last().unwrap()["data"][2]["updateComponents"];
    (update["surfaceId"].clone(), update["components"].to_string())
}

pub fn event(name: &str, surface: &Value, context: &Value) -> Value {
    let action = json!({"name": name, "surfaceId": surface, "sourceComponentId": "c", "timestamp": "2027-01-04T09:00:00Z", "context": context});
    json!({"version": "v0.9", "action": action})
}

pub async fn act(caller: &Caller, name: &str, surface: &Value, context: Value) -> Answer {
    caller.message(None, json!({"data": [event(name, surface, &context)]})).await
}

pub fn visitor(app: &App, link: &Value) -> Caller {
    app.holder_of(link["url"].as_str().unwrap().split_once('#').unwrap().1)
}

#[tokio::test]
async fn a_tie_and_a_form_resume_their_task_and_a_replayed_or_forged_action_changes_nothing() {
    let shop = Shop::open("", None).await;
    let (caller, other) = (shop.trusted().await, shop.caller_with("--agent ada --name O --tier trusted").await);
    let tie = caller.say(None, "Get the report").await;
    assert!(!tie.to_string().contains("a2ui"));
    let (surface, shown) = controls(&caller, &tie).await;
    assert!(shown.contains("Get the stock report"));

    let (before, stock) = (shop.stored().await, json!({"value": "getStockReport"}));
    assert_eq!(act(&caller, "choose", &surface, json!({"value": "refundOrder"})).await["error"]["code"], -32602);
    assert_eq!(act(&caller, "submit", &surface, json!({})).await["error"]["code"], -32602);
    assert_eq!(act(&other, "choose", &surface, stock.clone()).await["error"]["code"], -32001);
    assert_eq!(shop.stored().await, before);
    let done = act(&caller, "choose", &surface, stock.clone()).await.body["result"]["task"].take();
    assert_eq!((id(&done), &result(&done)["data"]["served"]), (id(&tie), &json!("GET /stock/report")));

    let form = caller.say(None, "Refund order 7").await;
    let (second, _) = controls(&caller, &form).await;
    assert!(act(&caller, "submit", &second, json!({"amount": "5", "id": "9"})).await["error"].is_object());
    let twins =
        futures::future::join_all(["0", "0"].map(|amount| act(&caller, "submit", &second, json!({"amount": amount}))))
            .await;
    assert_eq!(twins.iter().filter(|answer| answer["error"].is_null()).count(), 1);

    let (third, before) = (controls(&caller, &form).await.0, shop.stored().await);
    assert_eq!(act(&caller, "choose", &surface, stock).await["error"]["code"], -32004);
    assert_eq!(shop.stored().await, before);
    shop.clock.advance_days(15);
    assert_eq!(act(&caller, "submit", &third, json!({"amount": "5"})).await["error"]["code"], -32004);
    assert_eq!(shop.api.take_lines(), ["GET /stock/report"]);
}

#[tokio::test]
async fn over_a2a_a_confirmation_only_displays() {
    let shop = Shop::open("", None).await;
    let caller = shop.caller_with("--agent ada --name T --tier trusted --scope a2a --scope confirm").await;
    let stream = asking_for_controls(&caller, "SendStreamingMessage", &saying("Refund order 7, amount 5"));
    let events = Events::of(stream.send().await.unwrap()).rest().await;
    let (surface, shown) = controls(&caller, &events[0]["task"]).await;
    assert!(
        events[1].to_string().contains(&shown) && shown.contains("amount is from “5”") && !shown.contains("Button")
    );
    assert_eq!(act(&caller, "confirm", &surface, json!({})).await["error"]["code"], -32602);
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn a_counter_can_be_taken_from_its_page_until_the_link_ends() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let task = caller.task(None, booking(3000)).await;
    let link = async |hours: u16| {
        caller.post_json("/api/a2a/v1/links", json!({"taskId": task["id"], "hours": hours})).await.body
    };
    let (brief, lasting) = (visitor(&app, &link(1).await), visitor(&app, &link(2).await));
    assert_eq!(link(0).await["field"], "hours");
    let page = brief.get(PAGE).await;
    assert_eq!(page["controls"][0]["fields"][3], json!({"label": "fee", "value": "5000 (was 3000)"}));

    app.clock.advance_seconds(3600);
    let accept = event("choose", &page["surfaceId"], &json!({"value": "accept"}));
    assert_eq!(brief.post_json(PAGE, accept.clone()).await.status, 401);
    let agreed = lasting.post_json(PAGE, accept.clone()).await;
    assert_eq!(agreed["receipt"], caller.get(&format!("/api/a2a/v1/represent/{}", id(&task))).await.text("receipt"));
    assert_eq!(lasting.post_json(PAGE, accept).await.status, 409);
    app.json(&format!("key revoke {}", caller.key_id)).await;
    assert_eq!(lasting.get(PAGE).await.status, 401);
}

#[tokio::test]
async fn only_the_owner_or_a_confirm_key_gets_a_link_that_confirms() {
    let shop = Shop::open("", None).await;
    let (caller, relay) = (shop.trusted().await, shop.caller_with("--agent ada --name Trusted --scope confirm").await);
    let link = async |who: &Caller, task: &Value, confirm: bool| {
        who.post_json("/api/a2a/v1/links", json!({"taskId": task["id"], "confirm": confirm})).await
    };
    let (task, other) =
        (caller.say(None, "Refund order 7, amount 5").await, caller.say(None, "Refund order 8, amount 5").await);
    assert_eq!(link(&caller, &task, true).await.status, 403);
    assert_eq!(link(&shop.caller("Stranger").await, &task, false).await.status, 404);

    let plain = visitor(&shop, &link(&caller, &task, false).await.body);
    let confirm = event("confirm", &plain.get(PAGE).await["surfaceId"], &json!({}));
    let of_other = visitor(&shop, &shop.json(&format!("link {} --confirm", id(&other))).await);
    assert_eq!(
        [plain.post_json(PAGE, confirm.clone()).await.status, of_other.post_json(PAGE, confirm.clone()).await.status],
        [403; 2]
    );
    assert_eq!(shop.api.take_lines(), NO_CALLS);

    let confirming = visitor(&shop, &link(&relay, &task, true).await.body);
    futures::future::join_all([(); 4].map(|()| confirming.post_json(PAGE, confirm.clone()))).await;
    of_other.post_json(PAGE, event("confirm", &of_other.get(PAGE).await["surfaceId"], &json!({}))).await;
    assert_eq!(shop.api.take_lines(), ["POST /orders/7/refund", "POST /orders/8/refund"]);
    assert_eq!(standing(&caller.reread(&task).await), "COMPLETED user_response");
    assert_eq!(shop.chain(id(&other)).await[1]["actor"]["type"], "admin");
}

#[tokio::test]
async fn a_person_can_say_no_on_the_page_and_is_told_of_a_failure_in_plain_words() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    let page_of = async |task: &Value| visitor(&shop, &shop.json(&format!("link {}", id(task))).await);
    for words in ["Refund order 7, amount 5", "Refund order 7"] {
        let task = caller.say(None, words).await;
        let visitor = page_of(&task).await;
        let page = visitor.get(PAGE).await;
        assert_eq!((&page["declines"], &page["asked"]), (&json!(true), &json!(words)));
        let no = event("decline", &page["surfaceId"], &json!({}));
        assert_eq!(visitor.post_json(PAGE, no.clone()).await["state"], "TASK_STATE_CANCELED");
        assert_eq!(visitor.post_json(PAGE, no).await.status, 409);
    }
    assert_eq!((shop.api.take_lines().len(), shop.inbox().await.len()), (0, 0));

    shop.api.script(|_| postern_tests::Script::Reply(409, String::new()));
    let failed = caller.say(None, "Get order 7").await;
    assert_eq!(page_of(&failed).await.get(PAGE).await["text"], "This could not be done.");
}
