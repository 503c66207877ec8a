//! Codes and tokens: what they open, and how they end.

use postern_tests::{Answer, App, Assistant, Caller, post_form};
use serde_json::json;

use super::{grants, refusal, status_with};
use crate::ADA;
use crate::shop::Shop;

const DEAD: &str = "400 invalid_grant";

async fn with_assistant() -> (App, Assistant, Caller) {
    let app = App::with(ADA).await;
    let (assistant, caller) = (Assistant::new(&app).await, app.caller("N").await);
    (app, assistant, caller)
}

async fn by_credentials(app: &App, id: &str, secret: &str, more: &[(&str, &str)]) -> Answer {
    let fields = [&[("grant_type", "client_credentials")], more].concat();
    Answer::to(post_form(&format!("{}/oauth/token", app.url), &fields).basic_auth(id, Some(secret))).await
}

#[tokio::test]
async fn a_client_finds_its_way_from_a_401_to_a_typed_call_and_only_hashes_are_stored() {
    let shop = Shop::open("", None).await;
    let (caller, nobody) = (shop.trusted().await, shop.holder_of(""));
    let challenge = nobody.mcp_rpc("tools/list", json!({})).await.headers["www-authenticate"].clone();
    let (_, metadata) = challenge.to_str().unwrap().split_once(&format!("resource_metadata=\"{}", shop.url)).unwrap();
    let resource = nobody.get(metadata.split('"').next().unwrap()).await;
    assert_eq!(resource["authorization_servers"], json!([shop.url]));
    assert_eq!(nobody.get("/.well-known/oauth-authorization-server").await["issuer"], shop.url);

    let assistant = Assistant { resource: resource.text("resource").to_owned(), ..Assistant::new(&shop).await };
    let consented = assistant.enter(&caller.key).await;
    assert_eq!((consented.sent("state"), consented.sent("iss")), ("s&1".to_owned(), shop.url.clone()));
    let tokens = assistant.finish(&consented).await;
    assert_eq!((tokens.text("scope"), &tokens.headers["cache-control"]), ("mcp:*", &"no-store".parse().unwrap()));
    let read = shop.holder_of(tokens.text("access_token")).mcp("getOrder", json!({"id": 7})).await;
    assert_eq!(read["result"], json!({"served": "GET /orders/7"}));

    let stored = format!("{:?}", shop.stored().await);
    for secret in [&consented.sent("code"), tokens.text("access_token"), tokens.text("refresh_token")] {
        assert!(!stored.contains(secret.rsplit('.').next().unwrap()), "{secret}");
    }
}

#[tokio::test]
async fn a_code_needs_its_verifier_redirect_and_client_and_a_replay_ends_the_grant() {
    let (app, assistant, caller) = with_assistant().await;
    let other = Assistant::new(&app).await;
    let consented = assistant.enter(&caller.key).await;
    let code = consented.sent("code");
    for (wrong, expected) in [
        (("code_verifier", "another-verifier-of-at-least-forty-three-characters"), DEAD),
        (("code_verifier", ""), "400 invalid_request"),
        (("redirect_uri", "https://assistant.example/other"), DEAD),
        (("client_id", &other.id), DEAD),
        (("client_id", "nobody"), "401 invalid_client"),
        (("grant_type", "password"), "400 unsupported_grant_type"),
    ] {
        assert_eq!(refusal(&assistant.token(&[("code", &code), wrong]).await), expected, "{wrong:?}");
    }
    assert_eq!(app.holder_of(&code).mcp_rpc("tools/list", json!({})).await.status, 401);
    let tokens = assistant.finish(&consented).await;
    assert_eq!(status_with(&app, &tokens).await, 200);

    assert_eq!(refusal(&assistant.token(&[("code", &code)]).await), DEAD);

    assert_eq!(status_with(&app, &tokens).await, 401);
    assert_eq!(refusal(&assistant.refresh(&tokens).await), DEAD);
}

#[tokio::test]
async fn a_code_a_token_and_an_idle_grant_each_expire() {
    let (app, assistant, caller) = with_assistant().await;
    let late = assistant.enter(&caller.key).await.sent("code");
    let mut tokens = assistant.connect(&caller.key).await;
    app.clock.advance_seconds(301);
    assert_eq!(refusal(&assistant.token(&[("code", &late)]).await), DEAD);
    assert_eq!(status_with(&app, &tokens).await, 200);
    app.clock.advance_seconds(3300);
    assert_eq!(status_with(&app, &tokens).await, 401);
    for _ in 0..3 {
        app.clock.advance_days(89);
        tokens = assistant.refresh(&tokens).await;
        assert_eq!(status_with(&app, &tokens).await, 200);
    }
    app.clock.advance_days(90);
    assert_eq!(refusal(&assistant.refresh(&tokens).await), DEAD);
}

#[tokio::test]
async fn refreshes_at_once_keep_the_person_connected_and_a_later_reuse_ends_the_grant() {
    let (app, assistant, caller) = with_assistant().await;
    for kept in 0..2 {
        let first = assistant.connect(&caller.key).await;
        let raced = futures::future::join_all([(); 2].map(|()| assistant.refresh(&first))).await;
        for tokens in &raced {
            assert_eq!(status_with(&app, tokens).await, 200);
        }
        app.clock.advance_seconds(600);
        let last = assistant.refresh(&raced[kept]).await;
        assert_eq!(status_with(&app, &last).await, 200);
        app.clock.advance_seconds(61);

        assert_eq!(refusal(&assistant.refresh(&raced[kept]).await), DEAD);

        assert_eq!(status_with(&app, &last).await, 401);
    }
}

#[tokio::test]
async fn a_token_opens_one_agent_and_no_route_of_an_owners() {
    let (app, assistant, caller) = with_assistant().await;
    app.apply("bo", ADA).await;
    let for_bo = Assistant { resource: format!("{}/mcp/p/bo", app.url), ..assistant.clone() };
    assert!(for_bo.enter(&caller.key).await.alert().starts_with("400 That code or key does not work here"));
    let code = assistant.enter(&caller.key).await.sent("code");
    assert_eq!(refusal(&for_bo.token(&[("code", &code)]).await), "400 invalid_target");
    let foreign = Assistant { resource: "https://elsewhere.example/mcp/p/ada".to_owned(), ..assistant.clone() };
    assert!(foreign.open().await.alert().starts_with("400 `resource` must name one agent"));

    let tokens = Assistant { scope: "a2a mcp:*".to_owned(), ..assistant }.connect(&caller.key).await;
    let holder = app.holder_of(tokens.text("access_token"));
    for (path, expected) in [
        ("/a2a/p/ada/tasks", 200),
        ("/a2a/p/bo/tasks", 401),
        ("/api/owner/v1/agents", 401),
        ("/api/a2a/debates/none", 401),
    ] {
        assert_eq!(holder.get(path).await.status, expected, "{path}");
    }
    assert_eq!(holder.post_json("/mcp/p/bo", json!({})).await.status, 401);
    assert_eq!(holder.with_key(tokens.text("refresh_token")).get("/a2a/p/ada/tasks").await.status, 401);
}

#[tokio::test]
async fn a_token_has_no_scope_beyond_its_keys() {
    let (app, assistant, caller) = with_assistant().await;
    let narrow = app.caller_with("--agent ada --name Narrow --scope a2a").await;
    assert!(assistant.enter(&narrow.key).await.alert().starts_with("400 The scope `mcp:*` is beyond"));
    for scope in ["mcp:*", "a2a confirm", "a2a:read"] {
        let answer = by_credentials(&app, &narrow.contact, &narrow.key, &[("scope", scope)]).await;
        assert_eq!(refusal(&answer), "400 invalid_scope");
    }
    let greedy = Assistant { scope: "mcp:* confirm offline_access".to_owned(), ..assistant };
    let tokens = greedy.connect(&caller.key).await;
    assert_eq!(tokens["scope"], "mcp:*");
    assert_eq!(app.holder_of(tokens.text("access_token")).get("/a2a/p/ada/tasks").await.status, 403);
    let grant = grants(&app).await[0]["id"].as_str().unwrap().to_owned();
    assert!(app.refusal(&format!("grant scopes {grant} mcp:*,confirm")).await.contains("beyond the grant's key"));
}

#[tokio::test]
async fn client_credentials_are_a_contact_and_its_key() {
    let (app, _, caller) = with_assistant().await;
    let other = app.caller("Other").await;
    for (id, secret) in [(&other.contact, &caller.key), (&caller.contact, &format!("{}0", caller.key))] {
        assert_eq!(refusal(&by_credentials(&app, id, secret, &[]).await), "401 invalid_client");
    }
    let tokens = by_credentials(&app, &caller.contact, &caller.key, &[("scope", "a2a")]).await;
    assert_eq!((tokens.text("scope"), tokens.body.get("refresh_token")), ("a2a", None));
    let booked = app.holder_of(tokens.text("access_token")).task(None, crate::booking(5000)).await;
    assert_eq!(crate::standing(&caller.reread(&booked).await), "COMPLETED autonomous");
    let encoded = |text: &str| text.replace('_', "%5F").replace('.', "%2E");
    assert_eq!(by_credentials(&app, &encoded(&caller.contact), &encoded(&caller.key), &[]).await.status, 200);
    let card = caller.get("/a2a/p/ada/.well-known/agent-card.json").await;
    assert!(card["securitySchemes"].to_string().contains(&format!("{}/oauth/token", app.url)), "{}", card.body);
}

#[tokio::test]
async fn tokens_end_with_their_key_their_grant_or_their_contact() {
    let (app, assistant, _) = with_assistant().await;
    for way in ["key", "contact", "owner", "client"] {
        let caller = app.caller(way).await;
        let (tokens, machine) =
            (assistant.connect(&caller.key).await, by_credentials(&app, &caller.contact, &caller.key, &[]).await);
        let grant = grants(&app).await.into_iter().find(|grant| grant["contact"] == caller.contact).unwrap();
        assert_eq!((&grant["client"], &grant["via"]), (&json!("Helper"), &json!("key")));
        match way {
            "key" => drop(app.json(&format!("key revoke {}", caller.key_id)).await),
            "contact" => drop(app.json(&format!("contact trust {} blocked", caller.contact)).await),
            "owner" => drop(app.json(&format!("grant end {}", grant["id"].as_str().unwrap())).await),
            _ => assert_eq!(assistant.revoke(tokens.text("refresh_token")).await.status, 200),
        }
        assert_ne!(status_with(&app, &tokens).await, 200, "{way}");
        assert_eq!(refusal(&assistant.refresh(&tokens).await), DEAD, "{way}");
        assert_eq!(status_with(&app, &machine).await == 200, ["owner", "client"].contains(&way), "{way}");
    }
}

#[tokio::test]
async fn revoking_an_access_token_leaves_its_grant_and_an_unknown_one_is_no_error() {
    let (app, assistant, caller) = with_assistant().await;
    let tokens = assistant.connect(&caller.key).await;
    for token in [tokens.text("access_token"), "unknown", &caller.key] {
        assert_eq!(assistant.revoke(token).await.status, 200);
    }
    assert_eq!(status_with(&app, &tokens).await, 401);
    assert_eq!(status_with(&app, &assistant.refresh(&tokens).await).await, 200);
}
