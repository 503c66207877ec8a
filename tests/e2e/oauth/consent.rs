//! The consent page, and the ways past it.

use postern_tests::{App, Assistant, Page, post_form};
use serde_json::json;

use super::{grants, status_with};
use crate::ADA;
use crate::shop::Shop;

#[tokio::test]
async fn a_forged_post_makes_no_grant() {
    let app = App::with(ADA).await;
    let (assistant, caller) = (Assistant::new(&app).await, app.caller("N").await);
    let (page, forgers) = (assistant.open().await, assistant.open().await);
    let for_another_client = page.visit(Assistant::new(&app).await.open().await.url.as_str()).await;
    assert!(page.headers["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'"));
    let post =
        |ticket: &str| post_form(page.url.as_str(), &[("ticket", ticket), ("way", "enter"), ("secret", &caller.key)]);
    for (request, cookies) in [
        (post(""), &page.cookies[..]),
        (post(forgers.ticket()), &page.cookies),
        (post(for_another_client.ticket()), &page.cookies),
        (post(page.ticket()), &[]),
        (post(page.ticket()).header("origin", "https://evil.example"), &page.cookies),
    ] {
        assert!(Page::of(request, cookies).await.alert().starts_with("403 This form is too old"));
    }
    assert_eq!(grants(&app).await.len(), 0);
    assert_eq!(Page::of(post(page.ticket()).header("origin", &app.url), &page.cookies).await.status, 303);
}

#[tokio::test]
async fn a_request_without_s256_is_shown_as_a_fault_and_cancel_tells_the_client() {
    let app = App::with(ADA).await;
    let page = Assistant::new(&app).await.open().await;
    for (from, to, expected) in [
        ("=S256", "=plain", "400 `code_challenge` is not an S256 challenge"),
        ("&code_challenge=", "&x=", "400 `code_challenge` is missing"),
        ("response_type=code", "response_type=token", "400 `response_type` is not supported"),
        ("&state=", "&state=a&state=", "400 `state` is given twice"),
    ] {
        let alert = page.visit(&page.url.as_str().replace(from, to)).await.alert();
        assert!(alert.starts_with(expected), "{alert}");
    }
    assert_eq!(page.submit(&[("way", "cancel")]).await.sent("error"), "access_denied");
    assert!(!page.html.contains("Ask the owner"));
    assert!(page.submit(&[("way", "knock"), ("name", "N")]).await.alert().starts_with("40"));
}

#[tokio::test]
async fn one_who_knocks_is_connected_as_unknown_and_works_once_the_owner_approves() {
    let shop = Shop::open("knock = true", None).await;
    let assistant = Assistant::new(&shop).await;
    let page = assistant.open().await;
    let nameless = page.submit(&[("way", "knock"), ("name", " "), ("message", "<b>Orders</b>")]).await;
    assert!(nameless.status == 400 && nameless.html.contains("&lt;b&gt;Orders"), "{}", nameless.html);

    let fields = [("way", "knock"), ("name", "Northwind"), ("message", "refund order 8, amount 5")];
    let (_, knocked) = tokio::join!(nameless.submit(&fields), nameless.submit(&fields));
    let holder = shop.holder_of(assistant.finish(&knocked).await.text("access_token"));
    let inbox = shop.json("inbox list --agent ada").await;
    assert_eq!(inbox.as_array().unwrap().len(), 1, "a double tap knocks once");
    assert!(holder.mcp_rpc("tools/list", json!({})).await.body.to_string().contains("run_skill"));
    assert_eq!(holder.mcp("run_skill", json!({"skill": "getOrder"})).await["code"], "VALIDATION_ERROR");

    shop.answer(inbox[0]["sessionId"].as_str().unwrap(), "approve --tier trusted").await;
    assert_eq!(shop.json("inbox list --agent ada").await, json!([]), "the knock's words start no work");
    assert_eq!(holder.mcp("getOrder", json!({"id": 8})).await["result"]["served"], "GET /orders/8");
    assert_eq!(grants(&shop).await[0]["via"], "knock");
}

#[tokio::test]
async fn an_invitation_works_once_however_it_is_typed_and_only_the_owner_adds_confirm() {
    let shop = Shop::open("", None).await;
    let assistant = Assistant { scope: "mcp:* confirm".to_owned(), ..Assistant::new(&shop).await };
    let invite = async || shop.json("contact invite --agent ada --name Bo --tier trusted").await["code"].clone();
    let code = invite().await.as_str().unwrap().to_owned();
    let typed = [code.clone(), format!(" {} ", code.to_lowercase().replace('-', " "))];
    let mut pages = futures::future::join_all(typed.iter().map(|typed| assistant.enter(typed))).await;
    pages.sort_by_key(|page| page.status);
    assert!(pages[1].alert().starts_with("400 That code or key does not work here"));
    let tokens = assistant.finish(&pages[0]).await;
    assert_eq!(tokens["scope"], "mcp:*");

    let holder = shop.holder_of(tokens.text("access_token"));
    let write = holder.mcp("refundOrder", json!({"id": 7, "amount": 5})).await;
    let confirm =
        async || holder.mcp("confirm", json!({"taskId": write["taskId"], "confirmation": write["confirmation"]})).await;
    assert_eq!(confirm().await["code"], "FORBIDDEN");
    shop.json(&format!("grant scopes {} mcp:*,confirm", grants(&shop).await[0]["id"].as_str().unwrap())).await;
    confirm().await;
    assert_eq!(shop.api.take_lines(), ["POST /orders/7/refund"]);

    let code = invite().await.as_str().unwrap().to_lowercase().replace('-', " ");
    let (page, fields) = (assistant.open().await, [("way", "enter"), ("secret", &code)]);
    for tapped in futures::future::join_all([(); 2].map(|()| page.submit(&fields))).await {
        assert_eq!(status_with(&shop, &assistant.finish(&tapped).await).await, 200);
    }
    shop.clock.advance_seconds(300);
    assert_eq!(page.submit(&fields).await.status, 400);
    let stale = invite().await;
    shop.clock.advance_days(31);
    assert_eq!(assistant.enter(stale.as_str().unwrap()).await.status, 400);
}
