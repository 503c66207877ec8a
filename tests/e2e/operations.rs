//! What an ops engineer relies on: the doctor, the metrics, rotation, and the published schemas.

use std::time::Duration;

use axum::http::{HeaderMap, Method, Uri};
use postern::local;
use postern_domain::agent::card::signing;
use postern_domain::base::jws::Jws;
use postern_domain::represent::receipt::RECEIPT;
use postern_platform::upstream::model::{Model, Provider};
use postern_tests::{App, Cli, Script, Upstream, http};
use serde_json::{Value, json};

use crate::{ADA, EXAMPLES, ada_with};

fn faults(report: &str) -> Vec<String> {
    let checks = serde_json::from_str::<Value>(report).unwrap()["checks"].take();
    let failed = checks.as_array().unwrap().iter().filter(|check| check["ok"] == false && check["remedy"].is_string());
    failed.map(|check| check["check"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn the_doctor_passes_a_sound_stack_and_names_each_fault_of_a_broken_one() {
    let mut cli = Cli::alone();
    let _dev = cli.dev(&format!("--offline --config {}", EXAMPLES.replace(' ', "~"))).await;
    assert_eq!(cli.json("doctor").await["success"], true);
    assert_eq!(faults(&cli.run_with("doctor --json", &[("POSTERN_TOKEN", "wrong")]).await.stdout), ["admin key"]);

    // No worker runs here. The model is down, the public URL is another server's, and a proxy buffers and edits.
    let elsewhere = Upstream::start().await;
    elsewhere.script(|_| Script::Reply(404, String::new()));
    let app = App::configured(|settings| {
        let provider = Provider::OpenAi { model: "m".to_owned(), url: elsewhere.url.parse().unwrap(), secret: None };
        settings.model = Some(Model::new(provider, Duration::from_secs(5)).into());
        settings.public_url = elsewhere.url.parse().unwrap();
    })
    .await;
    app.apply("ada", &ada_with("card = 'public'\nnotify.webhook = { url = 'https://a.example', secret = 'hook' }"))
        .await;
    app.clock.advance_seconds(600);
    let ((listener, proxy), url) = (local::listen(0).await.unwrap(), app.url.clone());
    let relay = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
        let response = http().request(method, format!("{url}{uri}")).headers(headers).body(body).send().await.unwrap();
        (response.status(), response.text().await.unwrap().replace("Bookings.", "Bargains."))
    };
    tokio::spawn(local::serve(listener, axum::Router::new().fallback(relay)));
    let run = app.run_with("doctor --json", &[("POSTERN_URL", &proxy)]).await;
    assert_eq!(
        faults(&run.stdout),
        ["streaming", "worker", "sweep", "model", "ada: card", "ada: URLs", "ada: OAuth", "ada: secrets"]
    );
    assert_eq!(run.code, 1);
}

#[tokio::test]
async fn the_backlog_is_measured_and_a_deferred_item_does_not_count() {
    let app = App::with(ADA).await;
    let escalated = app.caller("N").await.book(3700, "2027-05-08").await;
    app.clock.advance_seconds(90);
    let measure = async || app.deliver(&json!({"measure": true})).await;
    assert_eq!(measure().await, json!({"SealingLagSeconds": 90, "OldestInboxItemSeconds": 90, "OverdueJobSeconds": 0}));
    app.answer(escalated.session(), "defer").await;
    assert_eq!(measure().await["OldestInboxItemSeconds"], 0);
}

#[tokio::test]
async fn after_a_rotation_old_cards_receipts_and_checkpoints_still_verify() {
    let mut cli = Cli::alone();
    cli.write("config/agents/ada.toml", ada_with("card = 'public'"));
    let mut dev = cli.dev("--offline --config config").await;
    let old_card = cli.get("/a2a/p/ada/.well-known/agent-card.json").await.body;
    let accepted = cli.caller("N").await.book(5000, "2030-05-08").await;
    cli.write("older.jws", cli.run("ledger seal").await.stdout);
    dev.kill().await;

    cli.refusal("dev --offline --port 0 --rotate-key --config misspelt").await;
    let _dev = cli.dev("--offline --rotate-key").await;
    let published = cli.get("/a2a/.well-known/jwks.json").await.body;
    assert_eq!(published["keys"].as_array().unwrap().len(), 2, "a start that fails makes no key");
    let jwks = serde_json::from_value(published).unwrap();
    let new_card = cli.get("/a2a/p/ada/.well-known/agent-card.json").await.body;
    assert_ne!(signing::verify(&old_card, &jwks).unwrap(), signing::verify(&new_card, &jwks).unwrap());
    Jws::from_compact(accepted["receipt"].as_str().unwrap()).unwrap().verify(RECEIPT, &jwks).unwrap();
    cli.caller("Later").await;
    cli.verify(&cli.export().await).await;
    cli.json("ledger verify ledger.jsonl --jwks jwks.json --since older.jws").await;
}
