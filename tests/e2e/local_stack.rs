//! `postern dev`, as its own process.

use postern::local::{DevFile, STACK};
use postern_tests::{Answer, Cli, http};
use serde_json::{Value, json};

use crate::{COUNTERED, EXAMPLES, ada_with};

#[tokio::test]
async fn the_printed_curl_line_gets_a_decision_and_the_log_holds_no_secret() {
    let mut cli = Cli::alone();
    let dev = cli.dev(&format!("--config {} --try ada", EXAMPLES.replace(' ', "~"))).await;
    let printed = dev.printed();
    let line = printed.lines().find_map(|line| line.trim().strip_prefix("curl ")).unwrap();
    let [url, header, _, body, _] = line.split('\'').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let (name, value) = header.split_once(": ").unwrap();

    let reply = Answer::to(http().post(url.trim_end_matches(" -H ")).header(name, value).body(body.to_owned())).await;

    assert_eq!(reply.gist(), COUNTERED);
    let lines: Vec<Value> = dev.logged().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let logged =
        lines.iter().find(|line| line["span"]["request_id"] == reply.headers["x-request-id"].to_str().unwrap());
    assert_eq!(logged.unwrap()["span"]["route"], "/api/a2a/v1/represent");
    for private in [&value[value.len() - 48..], &cli.token, "floor", "Lisbon"] {
        assert!(!dev.logged().contains(private), "{private}");
    }
    let by_dev_file = cli.run_with("contact list", &[("POSTERN_URL", ""), ("POSTERN_TOKEN", "")]).await;
    assert!(by_dev_file.stdout.contains("Guest"), "{by_dev_file:?}");
    assert!(cli.refusal("dev --port 0").await.contains("another `postern dev` is using"));
}

#[tokio::test]
async fn after_kill_9_every_answered_turn_is_there() {
    let mut cli = Cli::alone();
    cli.write("config/agents/ada.toml", ada_with("rate_per_minute = 10000\ncard = 'public'"));
    let mut dev = cli.dev("--config config").await;
    let caller = cli.caller("N").await;
    let jwks = cli.get("/a2a/.well-known/jwks.json").await.body;
    let (answered, mut answers) = tokio::sync::mpsc::unbounded_channel::<Value>();
    for _ in 0..4 {
        let (caller, answered) = (caller.clone(), answered.clone());
        tokio::spawn(async move {
            let request = http().post(format!("{}/api/a2a/v1/represent", caller.url)).bearer_auth(&caller.key);
            let request = request.json(&json!({"kind": "booking"}));
            while let Ok(reply) = async { request.try_clone().unwrap().send().await?.json().await }.await {
                answered.send(reply).unwrap();
            }
        });
    }
    drop(answered);
    let mut replies = Vec::new();
    while let Some(reply) = answers.recv().await {
        replies.push(reply);
        if replies.len() == 30 {
            dev.kill().await;
        }
    }

    let _restarted = cli.dev("--offline").await;

    let lines = cli.export().await;
    assert_eq!(cli.verify(&lines).await.code, 0);
    for reply in replies {
        let path = format!("/api/a2a/v1/represent/{}", reply["sessionId"].as_str().unwrap());
        assert_eq!(caller.at(&cli.url).get(&path).await.body, reply);
        assert!(lines.iter().any(|line| line["payload"]["reply"] == reply));
    }
    assert_eq!(cli.get("/a2a/.well-known/jwks.json").await.body, jwks);
    cli.json(&format!("card verify {}/a2a/p/ada", cli.url)).await;
}

#[tokio::test]
async fn bootstrap_makes_an_admin_key_from_aws_credentials_alone() {
    let mut cli = Cli::alone();
    let _dev = cli.dev("--offline").await;
    let endpoint = DevFile::read(&cli.folder.path().join(".postern")).unwrap().aws_endpoint;
    let aws = [("AWS_ENDPOINT_URL", endpoint.as_str()), ("POSTERN_URL", ""), ("POSTERN_TOKEN", "")];

    let made: Value =
        serde_json::from_str(&cli.run_with(&format!("bootstrap --stack {STACK} --json"), &aws).await.stdout).unwrap();

    assert_eq!(made["url"], cli.url);
    assert_eq!(cli.run_with("admin-key create", &[("POSTERN_TOKEN", made["key"].as_str().unwrap())]).await.code, 0);
    assert!(cli.run_with("bootstrap --stack other", &aws).await.stderr.contains("cannot find the table `other-state`"));
}

#[tokio::test]
async fn the_challenge_header_can_be_renamed_as_api_gateway_does() {
    let mut cli = Cli::alone();
    let _dev = cli.dev("--offline --remap-headers").await;
    let headers = cli.get("/api/owner/v1/agents").await.headers;
    assert!(headers["x-amzn-remapped-www-authenticate"] == "Bearer" && !headers.contains_key("www-authenticate"));
}
