//! Clients that register, and those that are known by a metadata document.

use postern_domain::base::egress::Egress;
use postern_tests::{Answer, App, Assistant, Script, Upstream, http};
use serde_json::{Value, json};

use super::{refusal, status_with};
use crate::ADA;

async fn register(app: &App, metadata: Value) -> Answer {
    Answer::to(http().post(format!("{}/oauth/register", app.url)).json(&metadata)).await
}

#[tokio::test]
async fn a_loopback_redirect_takes_any_port_and_every_other_matches_exactly() {
    let app = App::with(ADA).await;
    let key = app.caller("N").await.key;
    let own =
        ["http://localhost/callback", "http://127.0.0.1/callback", "https://a.example/back", "cursor://auth/back"];
    let assistant = Assistant::with_redirects(&app, &own).await;
    let to = |redirect: &str| Assistant { redirect: redirect.to_owned(), ..assistant.clone() };
    for redirect in ["http://localhost:53076/callback", "http://127.0.0.1:53076/callback", own[2], own[3]] {
        let consented = to(redirect).enter(&key).await;
        assert!(consented.location().as_str().starts_with(&format!("{redirect}?code=")));
        to(redirect).finish(&consented).await;
    }
    for redirect in [
        "http://localhost:53076/other",
        "http://localhost.evil.example/callback",
        "http://evil@localhost/callback",
        "https://a.example:8443/back",
        "https://a.example/back/",
        "https://a.example/back?next=1",
        "",
    ] {
        assert!(to(redirect).open().await.alert().starts_with("400 `redirect_uri` is not one"), "{redirect}");
    }
}

#[tokio::test]
async fn a_registration_with_an_unsafe_redirect_is_refused_and_a_clients_name_stays_text() {
    let app = App::with(ADA).await;
    for redirects in [&[][..], &["http://a.example/back"], &["javascript:alert(1)"], &["https://a.example/#x"]] {
        assert_eq!(refusal(&register(&app, json!({"redirect_uris": redirects})).await), "400 invalid_redirect_uri");
    }
    assert_eq!(refusal(&register(&app, json!({"redirect_uris": "x"})).await), "400 invalid_client_metadata");

    let redirect = "https://a.example/back";
    let client =
        register(&app, json!({"client_name": "<i>Bank\u{202e}", "redirect_uris": [redirect], "logo": 1})).await;
    let html = Assistant::known_as(&app, client.text("client_id"), redirect).open().await.html;
    assert!(html.contains("<bdi>&lt;i&gt;Bank</bdi>") && html.contains("<strong>https://a.example</strong>"), "{html}");
}

#[tokio::test]
async fn a_client_that_asked_for_a_secret_must_send_it() {
    let app = App::with(ADA).await;
    let redirect = "https://a.example/back";
    let client =
        register(&app, json!({"redirect_uris": [redirect], "token_endpoint_auth_method": "client_secret_post"})).await;
    let assistant = Assistant::known_as(&app, client.text("client_id"), redirect);
    let code = assistant.enter(&app.caller("N").await.key).await.sent("code");
    for (secret, expected) in [("", 401), ("wrong", 401), (client.text("client_secret"), 200)] {
        assert_eq!(assistant.token(&[("code", &code), ("client_secret", secret)]).await.status, expected);
    }
    assert!(!format!("{:?}", app.stored().await).contains(client.text("client_secret")));
}

#[tokio::test]
async fn registration_is_rate_limited_and_an_unused_one_expires() {
    let app = App::with(ADA).await;
    let (used, unused) = (Assistant::new(&app).await, Assistant::new(&app).await);
    used.connect(&app.caller("N").await.key).await;
    for _ in 2..60 {
        Assistant::new(&app).await;
    }
    let refused = register(&app, json!({"redirect_uris": ["https://a.example/back"]})).await;
    assert_eq!(refusal(&refused), "429 temporarily_unavailable");
    assert!(refused.headers.contains_key("retry-after"));

    app.clock.advance_days(1);
    assert!(unused.open().await.alert().starts_with("400 This client is not registered here"));
    assert_eq!(used.open().await.status, 200);
}

#[tokio::test]
async fn both_spellings_of_the_url_get_a_token() {
    let app = App::with(ADA).await;
    let (assistant, caller) = (Assistant::new(&app).await, app.caller("N").await);
    for path in ["/mcp/p/ada", "/mcp/p/ada/"] {
        let resource = format!("{}{path}", app.url);
        assert_eq!(caller.get(&format!("/.well-known/oauth-protected-resource{path}")).await["resource"], resource);
        let tokens = Assistant { resource: resource.clone(), ..assistant.clone() }.connect(&caller.key).await;
        let request = http().post(resource).bearer_auth(tokens.text("access_token"));
        let request = request.header("accept", "application/json, text/event-stream");
        assert_eq!(
            Answer::to(request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}))).await.status,
            200
        );
    }
    assert_eq!(caller.get("/.well-known/oauth-protected-resource/mcp/p/nobody").await.status, 404);
}

#[tokio::test]
async fn a_metadata_document_names_a_client_unless_it_is_anothers_huge_or_slow() {
    let (app, host) = (App::with(ADA).await, Upstream::start().await);
    let (url, redirect) = (host.url.clone(), "http://localhost/back");
    host.script(move |call| {
        let path = call.line.trim_start_matches("GET ");
        let mut document =
            json!({"client_id": format!("{url}{path}"), "client_name": "Doc", "redirect_uris": [redirect]});
        match path {
            "/slow" => return Script::Hang,
            "/moved" => return Script::Reply(302, document.to_string()),
            "/huge" => document["logo_uri"] = "x".repeat(17_000).into(),
            "/anothers" => document["client_id"] = format!("{url}/good").into(),
            _ => {}
        }
        Script::Reply(200, document.to_string())
    });
    let at = |path: &str| Assistant::known_as(&app, &format!("{}{path}", host.url), redirect);
    for path in ["/slow", "/moved", "/huge", "/anothers"] {
        assert!(at(path).open().await.alert().contains("metadata document"), "{path}");
    }
    assert_eq!(host.take_calls().len(), 4);

    assert!(at("/good").open().await.html.contains(&format!("described at <strong>{}", &host.url["http://".len()..])));
    assert_eq!(status_with(&app, &at("/good").connect(&app.caller("N").await.key).await).await, 200);
    assert_eq!(host.take_lines(), ["GET /good"]);
}

#[tokio::test]
async fn a_metadata_document_at_a_private_address_is_never_fetched() {
    let host = Upstream::start().await;
    let app = App::configured(|settings| settings.egress = Egress::default()).await;
    app.apply("ada", ADA).await;
    for url in [host.url.clone(), host.url.replace("http://127.0.0.1", "https://localhost")] {
        let alert = Assistant::known_as(&app, &format!("{url}/client"), "http://localhost/back").open().await.alert();
        assert!(alert.contains("metadata document") && alert.contains("may not be called"), "{alert}");
    }
    assert_eq!(host.take_calls().len(), 0);
}
