//! Who gets in, and what a refusal looks like.

use postern_tests::{Answer, App, http};
use serde_json::{Value, json};

use crate::{ADA, COUNTERED};

fn booking(term: &str, value: Value) -> String {
    let mut body = json!({"kind": "booking", "terms": {"fee": 3000, "date": "2027-05-08", "city": "Porto"}});
    body["terms"][term] = value;
    body.to_string()
}

#[tokio::test]
async fn callers_who_may_not_enter_get_the_same_error_at_both_doors_and_change_nothing() {
    let app = App::with(ADA).await;
    let (caller, revoked) = (app.caller("N").await, app.caller("N").await);
    assert_eq!(revoked.book(1, "2027-05-08").await.gist(), COUNTERED);
    app.json(&format!("key revoke {}", revoked.key_id)).await;
    let blocked = app.caller_with("--agent ada --name B --tier blocked").await;
    let unscoped = app.caller_with("--agent ada --name N --scope confirm").await;
    let before = app.stored().await;

    for (who, expected) in [
        (caller.with_key(""), "401 UNAUTHENTICATED"),
        (caller.with_key(&format!("{}0", caller.key)), "401 UNAUTHENTICATED"),
        (caller.with_key(&app.token), "401 UNAUTHENTICATED"),
        (caller.with_key(&caller.key.replace("_ada.", "_nobody.")), "401 UNAUTHENTICATED"),
        (revoked, "401 UNAUTHENTICATED"),
        (blocked, "403 FORBIDDEN"),
        (unscoped, "403 FORBIDDEN"),
    ] {
        let (plain, a2a) = (who.book(5000, "2027-05-08").await, who.message(None, json!({"text": "booking"})).await);
        assert_eq!((plain.gist().as_str(), &plain["success"]), (expected, &json!(false)));
        assert_eq!(
            (a2a.status, &a2a["id"], &a2a["error"]["data"][0]["reason"]),
            (plain.status, &json!(7), &plain["code"])
        );
        assert!(plain["error"].as_str().unwrap().contains("owner"), "it says whom to ask");
    }
    assert_eq!(app.stored().await, before);
    assert_eq!(caller.book(1, "2027-05-08").await.gist(), COUNTERED, "the contact's other key still works");
}

#[tokio::test]
async fn a_key_opens_only_its_own_agent_and_a_contact_only_its_own_sessions() {
    let app = App::with(ADA).await;
    app.apply("bob", ADA).await;
    let session = app.caller("N").await.book(3000, "2027-05-08").await;
    let (bobs, neighbour) = (app.caller_with("--agent bob --name N").await, app.caller("Other").await);
    let before = app.stored().await;

    assert_eq!(bobs.message(None, json!({"text": "booking"})).await.status, 401);
    assert_eq!(bobs.get("/a2a/p/ada/.well-known/agent-card.json").await.gist(), "401 UNAUTHENTICATED");
    for other in [&bobs, &neighbour] {
        assert_eq!(other.outcome(&session).await.gist(), "404 NOT_FOUND");
        assert_eq!(other.then(&session, json!({"withdraw": true})).await.gist(), "404 NOT_FOUND");
    }
    assert_eq!(neighbour.rpc("GetTask", json!({"id": session.session()})).await["error"]["code"], -32001);
    assert_eq!(app.stored().await, before);
}

#[tokio::test]
async fn an_agent_that_is_not_enabled_looks_like_one_that_does_not_exist() {
    let app = App::with(&ADA.replace("enabled = true", "card = 'public'")).await;
    let caller = app.caller("N").await;
    let before = app.stored().await;

    assert_eq!(caller.book(5000, "2027-05-08").await.gist(), "404 NOT_FOUND");
    for who in [caller.with_key(""), caller] {
        for path in ["/a2a/p/ada/.well-known/agent-card.json", "/api/a2a/v1/card/ada"] {
            let (disabled, absent) = (who.get(path).await, who.get(&path.replace("ada", "nobody")).await);
            assert_eq!((disabled.status, disabled.body), (404, absent.body));
        }
        let (disabled, absent) = (who.post("/a2a/p/ada", "{}").await, who.post("/a2a/p/nobody", "{}").await);
        assert_eq!((disabled.status, disabled.body), (404, absent.body));
    }
    assert_eq!(app.stored().await, before);
}

#[tokio::test]
async fn bad_bodies_name_the_field_and_change_nothing() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let nested =
        |depth: usize| format!(r#"{{"kind":"booking","terms":{{"x":{}{}}}}}"#, "[".repeat(depth), "]".repeat(depth));
    let before = app.stored().await;

    for (body, field, said) in [
        (r#"{"kind": "booking","#.to_owned(), None, "this is not JSON"),
        (String::new(), None, "this is not JSON"),
        ("[]".to_owned(), None, "send a JSON object"),
        (nested(63), None, "more than 64 levels"),
        (nested(100_000), None, "more than 64 levels"),
        (booking("fee", json!(-1)), Some("terms.fee"), "is negative"),
        (booking("fee", json!("-$4,000")), Some("terms.fee"), "is negative"),
        (booking("fee", json!(1e300)), Some("terms.fee"), "not a plausible amount"),
        (booking("duration_minutes", json!(-30)), Some("terms.duration_minutes"), "not a plausible length"),
        (booking("Fee", json!(9000)), Some("terms.fee"), "given twice"),
        (json!({"terms": {}}).to_string(), Some("kind"), "is missing"),
        (json!({"kind": "booking", "terms": []}).to_string(), Some("terms"), "named fields"),
        (json!({"kind": "booking", "acept": true}).to_string(), Some("acept"), "`accept`"),
        (json!({"kind": "booking", "accept": "yes"}).to_string(), Some("accept"), "`true` or `false`"),
        (json!({"accept": true}).to_string(), Some("sessionId"), "is missing"),
        (json!({"kind": "booking", "message": "é".repeat(4001)}).to_string(), Some("message"), "shorten it to 4000"),
    ] {
        let reply = caller.post("/api/a2a/v1/represent", body).await;
        assert_eq!((reply.gist().as_str(), reply["field"].as_str()), ("400 VALIDATION_ERROR", field), "{}", reply.body);
        assert!(reply["error"].as_str().unwrap().contains(said), "{}", reply.body);
    }
    let oversized = " ".repeat(1024 * 1024 + 1);
    assert_eq!(caller.post("/api/a2a/v1/represent", oversized.clone()).await.gist(), "413 TOO_LARGE");
    assert_eq!(caller.post("/a2a/p/ada", oversized).await.status, 413);
    assert_eq!(caller.get("/api/a2a/v1/represent/%FF").await.gist(), "404 NOT_FOUND");
    assert_eq!(caller.get("/nowhere").await.gist(), "404 NOT_FOUND");
    assert_eq!(app.stored().await, before);
}

#[tokio::test]
async fn a_key_comes_three_ways_and_is_stored_only_as_a_hash() {
    let app = App::with(ADA).await;
    let key = app.caller("N").await.key;
    let post = || {
        http().post(format!("{}/api/a2a/v1/represent", app.url)).body(format!("\u{feff}{}", booking("fee", json!(1))))
    };

    for request in [
        post().header("authorization", format!("bearer  {key}")),
        post().header("x-api-key", &key),
        post().basic_auth("any", Some(&key)),
    ] {
        assert_eq!(Answer::to(request).await.gist(), COUNTERED);
    }
    let stored = format!("{:?}{}", app.stored().await, app.json("key list").await);
    for secret in [&key, &app.token] {
        assert!(!stored.contains(&secret[secret.len() - 48..]));
    }
}

#[tokio::test]
async fn the_owner_api_takes_admin_keys_only_and_a_read_only_one_changes_nothing() {
    let app = App::with(ADA).await;
    let contact = app.caller("N").await;
    let reader = app.json("admin-key create --read-only").await;
    let as_reader = [("POSTERN_TOKEN", reader["key"].as_str().unwrap())];
    app.write("config/agents/ada.toml", ADA.replace("3700", "3800"));
    app.json("ledger seal").await;
    app.caller("Unsealed").await;
    let before = app.stored().await;

    assert_eq!(contact.get("/api/owner/v1/agents").await.gist(), "401 UNAUTHENTICATED");
    for line in ["inbox list", "key list", "admin-key list", "ledger export", "apply config --dry-run"] {
        assert_eq!(app.run_with(line, &as_reader).await.code, 0, "{line}");
    }
    let (revoke, trust) =
        (format!("key revoke {}", contact.key_id), format!("contact trust {} blocked", contact.contact));
    for line in [
        "apply config",
        "admin-key create",
        "key create --agent ada --name X",
        "dates block --agent ada 2027-05-08",
        &revoke,
        &trust,
    ] {
        assert!(app.run_with(line, &as_reader).await.stderr.contains("read-only"), "{line}");
    }
    assert_eq!(app.stored().await, before);

    app.json(&format!("admin-key revoke {}", reader["id"].as_str().unwrap())).await;
    assert!(app.run_with("inbox list", &as_reader).await.stderr.contains("401"));
}

#[tokio::test]
async fn a_regulars_turn_reads_all_that_it_can_with_the_gates() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    caller.book(3000, "2027-05-07").await;
    caller.task(None, crate::booking(3000)).await;
    let calls = || {
        let mut calls = app.tap.take_calls();
        calls[..2].sort();
        calls
    };
    app.tap.take_calls();

    let first = caller.book(3000, "2027-05-08").await;
    let mut opening = app.tap.take_calls();
    opening[..3].sort();
    assert_eq!(opening, ["BatchGetItem", "Query", "UpdateItem", "TransactWriteItems"]);
    caller.then(&first, json!({"terms": {"fee": 5000}})).await;
    assert_eq!(calls(), ["BatchGetItem", "UpdateItem", "Query", "Sign", "TransactWriteItems"]);

    let task = caller
        .call("represent", json!({"kind": "booking", "terms": {"fee": 3000, "date": "2027-05-09", "city": "Porto"}}))
        .await;
    assert_eq!(app.tap.take_calls().len(), 4);
    assert_eq!(
        caller.task(Some(&task), json!({"data": {"accept": true}})).await["history"].as_array().unwrap().len(),
        4
    );
    assert_eq!(calls(), ["BatchGetItem", "UpdateItem", "Query", "Query", "Sign", "TransactWriteItems"]);
}
