//! The MCP gateway.

use postern_tests::{Answer, http};
use serde_json::json;

use crate::shop::{NO_CALLS, Shop};

#[tokio::test]
async fn only_the_contacts_own_key_with_the_confirm_scope_and_the_right_token_confirms() {
    let shop = Shop::open("", None).await;
    let assistant = shop.trusted().await;
    let relay = shop.caller_with("--agent ada --name Trusted --scope confirm").await;
    let neighbour = shop.caller_with("--agent ada --name Other --tier trusted --scope confirm").await;

    let asked = assistant.mcp("ask", json!({"message": "Refund order 7"})).await;
    assert_eq!((&asked["waitingFor"], &asked["decision"]["missing"]), (&json!("caller"), &json!(["amount"])));
    let task = &asked["taskId"];
    let ready = assistant.mcp("answer", json!({"taskId": task, "message": "$20"})).await;
    let other = assistant.mcp("ask", json!({"skill": "refundOrder", "arguments": {"id": 7, "amount": 21}})).await;
    let confirmation = json!({"taskId": task, "confirmation": ready["confirmation"]});

    assert_eq!(assistant.mcp("confirm", confirmation.clone()).await["code"], "FORBIDDEN");
    assert_eq!(neighbour.mcp("confirm", confirmation.clone()).await["code"], "NOT_FOUND");
    assert_eq!(
        relay.mcp("confirm", json!({"taskId": task, "confirmation": other["confirmation"]})).await["code"],
        "CONFLICT"
    );
    assert_eq!(relay.mcp("ask", json!({"message": "Get order 7"})).await["code"], "FORBIDDEN");
    assert_eq!(shop.api.take_lines(), NO_CALLS);

    assert_eq!(relay.mcp("confirm", confirmation).await["result"]["served"], "POST /orders/7/refund");
    assert_eq!(assistant.mcp("answer", json!({"taskId": task})).await["state"], "TASK_STATE_COMPLETED");
}

#[tokio::test]
async fn the_gateway_has_the_same_gates_and_replay() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    let ask = json!({"message": "Get order 7", "requestId": "r-1"});

    assert_eq!(caller.with_key("").post("/mcp/p/ada", "{}").await.gist(), "401 UNAUTHENTICATED");
    assert_eq!(
        shop.caller_with("--agent ada --name A --scope a2a").await.post("/mcp/p/ada", "{}").await.gist(),
        "403 FORBIDDEN"
    );
    assert_eq!(caller.mcp("ask", json!({"mesage": "Hello"})).await["field"], "mesage");
    assert_eq!(caller.mcp("ask", ask.clone()).await, caller.mcp("ask", ask).await);
    assert_eq!(shop.api.take_lines(), ["GET /orders/7"]);
}

#[tokio::test]
async fn any_client_that_reads_json_is_served_unless_another_site_sent_it() {
    let shop = Shop::open("", None).await;
    let key = shop.trusted().await.key;
    let both = ("accept", "application/json, text/event-stream");
    for (headers, status) in [
        (vec![("accept", "application/json")], 200),
        (vec![("accept", "*/*"), ("content-type", "application/x-www-form-urlencoded")], 200),
        (vec![("accept", "Application/JSON; charset=utf-8")], 200),
        (vec![("accept", "text/html")], 406),
        (vec![both, ("origin", &shop.url)], 200),
        (vec![both, ("origin", "https://elsewhere.example")], 403),
        (vec![both, ("origin", "null")], 403),
    ] {
        let request = http().post(format!("{}/mcp/p/ada", shop.url)).bearer_auth(&key);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let answer = Answer::to(request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}))).await;
        assert_eq!((answer.status, answer["result"]["tools"].is_array()), (status, status == 200), "{headers:?}");
    }
}
