//! How Postern signs in to an upstream, and tells it who a call is for.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures::future::join_all;
use postern_tests::{Call, Script, Upstream};
use serde_json::{Value, json};

use crate::shop::{NO_CALLS, Shop, id};
use crate::standing;

const DONE: &str = "COMPLETED autonomous";

async fn signing_in_with(credential: &str, more: &str) -> Shop {
    let shop = Shop::open("", None).await;
    shop.set_secret("word", "pa55 word&").await;
    let config = shop.config(more).replace("{ header = 'Authorization', secret = 'orders-token' }", credential);
    shop.apply("ada", &config).await;
    shop
}

fn client_of(issuer: &Upstream) -> String {
    format!("{{ token_url = '{}/token', client_id = 'postern', secret = 'word', scopes = ['orders'] }}", issuer.url)
}

fn header<'a>(call: &'a Call, name: &str) -> &'a str {
    call.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

#[tokio::test]
async fn a_query_key_basic_and_sigv4_are_sent_as_configured() {
    for (credential, line, authorization) in [
        ("{ query = 'api_key', secret = 'word' }", "GET /orders/7?api_key=pa55", ""),
        ("{ username = 'svc', secret = 'word' }", "GET /orders/7", "Basic c3ZjOnBhNTUgd29yZCY="),
        ("{ aws = 'execute-api' }", "GET /orders/7", "AWS4-HMAC-SHA256 Credential="),
    ] {
        let shop = signing_in_with(credential, "").await;
        let task = shop.trusted().await.call("getOrder", json!({"id": 7})).await;
        let call = shop.api.next_call().await;
        assert!(call.line.starts_with(line) && header(&call, "authorization").starts_with(authorization), "{call:?}");
        assert!(!task.to_string().contains("pa55"), "the API's echo reached the caller: {task}");
    }
}

#[tokio::test]
async fn one_token_serves_all_calls_and_its_renewal_repeats_a_read_but_no_write() {
    let (issuer, issued) = (Upstream::start().await, AtomicUsize::new(1));
    issuer.script(move |_| {
        let token = format!("token-{}", issued.fetch_add(1, Ordering::Relaxed));
        Script::Reply(200, json!({"access_token": token, "expires_in": 3600}).to_string())
    });
    let shop = signing_in_with(&client_of(&issuer), "").await;
    let caller = shop.trusted().await;
    let read = async || standing(&caller.call("getOrder", json!({"id": 7})).await);
    let tokens =
        || shop.api.take_calls().iter().map(|call| header(call, "authorization").to_owned()).collect::<Vec<_>>();
    assert_eq!(join_all((0..5).map(|_| read())).await, [DONE; 5]);
    assert_eq!(tokens(), ["Bearer token-1"; 5]);
    assert!(issuer.next_call().await.body.contains("grant_type=client_credentials"));

    shop.clock.advance_seconds(3550);
    shop.api.script(|call| {
        Script::Reply(if header(call, "authorization").ends_with('2') { 401 } else { 200 }, "{}".into())
    });
    assert_eq!(read().await, DONE);
    assert_eq!(tokens(), ["Bearer token-2", "Bearer token-3"]);

    shop.api.script(|_| Script::Reply(401, String::new()));
    let task = caller.call("refundOrder", json!({"id": 7, "amount": 5})).await;
    shop.answer(id(&task), "confirm").await;
    assert_eq!(shop.api.take_lines(), ["POST /orders/7/refund"]);
}

#[tokio::test]
async fn a_credential_that_fails_tells_the_owner_once() {
    let (issuer, receiver) = (Upstream::start().await, Upstream::start().await);
    issuer.script(|_| Script::Reply(401, json!({"error": "invalid_client"}).to_string()));
    let notify = format!("notify.webhook = {{ url = '{}', secret = 'word' }}", receiver.url);
    let shop = signing_in_with(&client_of(&issuer), &notify).await;
    let caller = shop.trusted().await;
    for _ in 0..3 {
        assert_eq!(standing(&caller.call("getOrder", json!({"id": 7})).await), "FAILED autonomous");
        shop.run_jobs().await;
    }
    let notices: Vec<_> = receiver.take_calls().iter().map(|call| call.json()["type"].take()).collect();
    assert_eq!(notices, ["credential.failed"]);
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn an_upstream_is_told_who_calls_and_the_signature_is_reused() {
    let shop = Shop::open("", None).await;
    let config = shop.config("contacts.acme = { tier = 'trusted', attributes = { customer_id = 'C-1' } }");
    shop.apply("ada", &format!("{config}identify = true\nheaders = {{ X-Customer = 'contact.customer_id' }}")).await;
    let acme = shop.caller("acme").await;
    shop.clock.set("2099-01-01T00:00:00Z".parse().unwrap());
    for _ in 0..2 {
        acme.call("getOrder", json!({"id": 7})).await;
        shop.clock.advance_seconds(5);
    }
    let calls = shop.api.take_calls();
    let token = header(&calls[0], "postern-caller");
    assert_eq!([header(&calls[1], "postern-caller"), header(&calls[1], "x-customer")], [token, "C-1"]);
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap()).unwrap()).unwrap();
    assert_eq!(
        [&claims["aud"], &claims["sub"], &claims["attributes"]["customer_id"]],
        [&shop.api.url, &acme.contact, "C-1"]
    );

    let lacking = shop.trusted().await.call("getOrder", json!({"id": 7})).await;
    assert_eq!((standing(&lacking).as_str(), shop.api.take_calls().len()), ("REJECTED autonomous", 0));
}
