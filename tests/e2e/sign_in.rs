//! Who counts as a signed-in person, and what they may reach.

use postern_domain::access::Issuer;
use postern_platform::runtime::clock::Clock;
use postern_tests::{Answer, App, Cli, RsaKey, Script, Upstream, claims, http, unsigned};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{ADA, ada_with};

/// A signed-in person gets 404 here.
const PROBE: &str = "/api/a2a/debates/none";

async fn with_issuer() -> (App, Upstream, RsaKey) {
    let (issuer, key) = (Upstream::start().await, RsaKey::new("one"));
    key.publish_at(&issuer);
    let ours = Issuer::new(&issuer.url, "client-1, https://app.example");
    (App::configured(|settings| settings.issuer = Some(ours)).await, issuer, key)
}

#[tokio::test]
async fn clerks_and_cognitos_tokens_pass_and_all_else_gets_401() {
    let (app, issuer, key) = with_issuer().await;
    let now = app.clock.now().as_second();
    for (shape, expected) in [
        (json!({"azp": "https://app.example", "sid": "sess_1", "nbf": now - 10, "v": 2, "sts": "active"}), 404),
        (json!({"sid": "sess_1", "nbf": now - 10}), 404),
        (json!({"client_id": "client-1", "token_use": "access", "scope": "openid", "username": "u"}), 404),
        (json!({"aud": "client-1", "token_use": "id", "email": "a@b.example", "email_verified": true}), 404),
        (json!({"azp": "https://app.example", "sid": "sess_1", "sts": "pending"}), 401),
        (json!({"azp": "https://evil.example", "sid": "sess_1"}), 401),
        (json!({"client_id": "client-2", "token_use": "access"}), 401),
        (json!({}), 401),
        (json!({"aud": "client-1", "exp": now - 6}), 401),
        (json!({"aud": "client-1", "exp": null}), 401),
        (json!({"aud": "client-1", "nbf": now + 60}), 401),
        (json!({"aud": "client-1", "iss": "https://other.example"}), 401),
    ] {
        let token = key.sign(&claims(&app, &issuer, shape.clone()));
        assert_eq!(app.holder_of(&token).get(PROBE).await.status, expected, "{shape}");
    }
    assert_eq!(issuer.take_calls().len(), 2, "the keys are cached");

    app.apply("ada", ADA).await;
    let good = claims(&app, &issuer, json!({"aud": "client-1"}));
    for token in [
        format!("{}.", unsigned(&json!({"alg": "none"}), &good)),
        format!("{}.AAAA", unsigned(&json!({"alg": "HS256", "kid": "one"}), &good)),
        RsaKey::new("one").sign(&good),
        app.person("local").key,
        app.caller("N").await.key,
        app.token.clone(),
        String::new(),
    ] {
        for path in ["auction", "tasks", "messages", "debates"] {
            let refused = app.holder_of(&token).post_json(&format!("/api/a2a/{path}"), json!({})).await;
            assert_eq!(refused.gist(), "401 UNAUTHENTICATED", "{path} {token}");
        }
    }
    for (origin, expected) in [("https://app.example", 404), ("https://evil.example", 401)] {
        let request =
            http().get(format!("{}{PROBE}", app.url)).header("cookie", format!("a=b; __session={}", key.sign(&good)));
        assert_eq!(Answer::to(request.header("origin", origin)).await.status, expected);
    }
}

#[tokio::test]
async fn a_new_key_is_taken_at_once_and_an_outage_of_the_issuer_locks_nobody_out() {
    let (app, issuer, old) = with_issuer().await;
    let status = async |key: &RsaKey| {
        app.holder_of(&key.sign(&claims(&app, &issuer, json!({"aud": "client-1"})))).get(PROBE).await.status
    };
    let new = RsaKey::new("two");
    assert_eq!(status(&old).await, 404);
    new.publish_at(&issuer);
    assert_eq!([status(&new).await, status(&old).await, status(&old).await], [404, 401, 401]);
    assert_eq!(issuer.take_calls().len(), 4, "an unknown key does not cause a fetch each time");

    issuer.script(|_| Script::Reply(500, String::new()));
    app.clock.advance_seconds(3600);
    assert_eq!(status(&new).await, 404);
    app.clock.advance_days(1);
    assert_eq!(status(&new).await, 503);
}

#[tokio::test]
async fn an_owner_answers_for_their_own_agents_and_no_others() {
    let app = App::with(&ada_with("owners = ['Ada@Example.com']")).await;
    app.apply("bo", &ada_with("owners = ['bo']")).await;
    let escalated = app.caller("N").await.book(3700, "2027-05-08").await;
    let (ada, bo) = (app.person("ada@example.com"), app.person("bo"));
    let item = format!("/api/owner/v1/inbox/{}", app.item_for(escalated.session()).await["id"].as_str().unwrap());

    assert_eq!(bo.get("/api/owner/v1/agents").await["items"].as_array().unwrap().len(), 1);
    for path in
        ["agents/ada/inbox", "agents/ada/keys", "agents/ada/invitations", &format!("sessions/{}", escalated.session())]
    {
        let path = format!("/api/owner/v1/{path}");
        assert_eq!([ada.get(&path).await.status, bo.get(&path).await.status], [200, 404]);
    }
    assert_eq!(bo.post_json(&item, json!({"action": "accept"})).await.status, 404);
    assert_eq!(ada.get("/api/owner/v1/ledger").await.status, 403);
    let accept = app.answering(escalated.session(), "decide accept").await;
    assert_eq!(app.run_with(&accept, &[("POSTERN_TOKEN", &ada.key)]).await.code, 0);
    assert_eq!(app.chain(escalated.session()).await[1]["actor"], json!({"type": "user", "id": "ada@example.com"}));
}

#[tokio::test]
async fn login_goes_through_the_browser_and_later_commands_use_it() {
    let mut cli = Cli::alone();
    cli.write("config/agents/ada.toml", ada_with("owners = ['ada@example.com']"));
    let _dev = cli.dev("--offline --config config").await;
    assert_eq!(cli.json("owner invite Ada@Example.com").await, json!({"email": "ada@example.com", "sent": true}));
    assert!(cli.refusal("owner invite mailto:ada@example.com").await.contains("is not one address"));

    let browser = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();
    let link = cli.json("token ada@example.com --link").await["link"].as_str().unwrap().to_owned();
    let entered = browser.get(&link).send().await.unwrap();
    let cookie = entered.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_eq!(browser.get(&link).send().await.unwrap().status(), 410);

    let mut login = cli.command(&format!("login {} --no-browser", cli.url));
    let mut login = login.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(login.stderr.take().unwrap()).lines();
    let mut address = String::new();
    while !address.contains("http") {
        address = lines.next_line().await.unwrap().unwrap();
    }
    assert_eq!(browser.get(address.trim()).send().await.unwrap().status(), 401);
    let granted = browser.get(address.trim()).header("cookie", cookie).send().await.unwrap();
    let callback = granted.headers()["location"].to_str().unwrap();
    assert_eq!(browser.get(format!("{callback}0")).send().await.unwrap().status(), 400);
    browser.get(callback).send().await.unwrap();
    assert!(
        String::from_utf8(login.wait_with_output().await.unwrap().stdout).unwrap().ends_with("as ada@example.com.\n")
    );

    // With its token gone stale, it must refresh.
    let file = cli.folder.path().join("postern/login.json");
    let mut saved: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    saved["tokens"]["id_token"] = json!("stale");
    std::fs::write(file, saved.to_string()).unwrap();
    (cli.url, cli.token) = Default::default();
    assert_eq!(cli.json("key create --agent ada --name N").await["tier"], "known");
    assert!(cli.refusal("secret list").await.contains("run `postern logout`"));
    cli.json("logout").await;
    assert_eq!(cli.json("secret list").await, json!([]));
}
