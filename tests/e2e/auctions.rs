//! Auctions and delegation, among real peers.

use futures::future::join_all;
use postern_tests::{Answer, App, Backend, Caller, Cli, Script, Upstream, http, proxy_event};
use serde_json::{Value, json};

use crate::EXAMPLES;
use crate::backend::snapshot;

const AUCTION: &str = "/api/a2a/auction";

fn tender(more: Value) -> Value {
    let mut tender = json!({
        "title": "Documentation access review", "description": "Find missing least-privilege controls in a made-up policy.",
        "requiredCapability": "security_audit", "priority": "normal", "inputData": {"policy": "Example text"},
        "biddingWindowMs": 15000,
    });
    tender.as_object_mut().unwrap().extend(serde_json::from_value::<serde_json::Map<_, _>>(more).unwrap());
    tender
}

fn card(tag: &str) -> Value {
    json!({"supportedInterfaces": [{"url": "/rpc", "protocolBinding": "JSONRPC"}], "skills": [{"id": "s", "tags": [tag]}]})
}

fn message(part: &Value) -> Value {
    json!({"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [part]}})
}

/// A peer that answers a request to bid, or anything else, with `part`, and an award with "Done".
pub async fn peer(tag: &str, part: Option<Value>) -> Upstream {
    let (peer, card) = (Upstream::start().await, card(tag).to_string());
    peer.script(move |call| {
        let answer = |part: &Value| Script::Reply(200, json!({"result": message(part)}).to_string());
        match &part {
            _ if call.line.starts_with("GET") => Script::Reply(200, card.clone()),
            _ if call.body.contains(r#""award""#) => answer(&json!({"text": "Done"})),
            Some(part) => answer(part),
            None => Script::Hang,
        }
    });
    peer
}

fn bid(price: u32) -> Value {
    json!({"data": {"bid": {"price": price, "confidence": 0.9, "etaMs": 60_000}}})
}

async fn bidder(price: u32) -> Upstream {
    peer("Security Audit", Some(bid(price))).await
}

/// Each is a name, a URL and more TOML.
pub async fn set_peers(cli: &Cli, peers: &[(&str, &str, &str)]) -> Value {
    let tables = peers.iter().map(|(name, url, more)| format!("[[peers]]\nname = '{name}'\nurl = '{url}'\n{more}"));
    cli.write("config/peers.toml", tables.collect::<Vec<_>>().join("\n"));
    cli.json("apply config").await
}

fn posts(peer: &Upstream) -> Vec<String> {
    peer.take_calls().into_iter().filter(|call| call.line.starts_with("POST")).map(|call| call.body).collect()
}

fn ranking(auction: &Value) -> Vec<&str> {
    auction["allBids"].as_array().unwrap().iter().map(|bid| bid["agentName"].as_str().unwrap()).collect()
}

async fn submit(person: &Caller, key: &str, body: &Value) -> Answer {
    let request = http().post(format!("{}{AUCTION}", person.url)).bearer_auth(&person.key);
    Answer::to(request.header("idempotency-key", key).json(body)).await
}

#[tokio::test]
async fn the_best_score_wins_at_the_second_price_and_only_the_winner_sees_the_input() {
    let (app, cheap, dear) = (App::start(None).await, bidder(31).await, bidder(47).await);
    let other = peer("translation", Some(bid(1))).await;
    set_peers(&app, &[("dear", &dear.url, ""), ("cheap", &cheap.url, ""), ("other", &other.url, "")]).await;
    let person = app.person("ada");

    let ranked = person.post_json(AUCTION, tender(json!({"executeWinner": false}))).await;
    let auction = &ranked["auction"];
    assert_eq!((&ranked["success"], &auction["status"]), (&json!(true), &json!("AWARDED_NOT_EXECUTED")));
    assert_eq!((ranking(auction), &auction["clearingPrice"]), (vec!["cheap", "dear"], &json!(47)));
    assert_eq!((&auction["winningBid"]["score"], &auction["rejectionReasons"]), (&json!(69), &json!({})));
    assert_eq!((app.jobs().await, posts(&cheap).len(), posts(&dear).len()), (0, 1, 1));

    let run = app.with_worker(person.post_json(AUCTION, tender(json!({"maxPrice": 40})))).await;
    let auction = &run["auction"];
    assert_eq!(
        (&auction["status"], &auction["executionResponse"]["text"]),
        (&json!("AWARDED_AND_EXECUTED"), &json!("Done"))
    );
    assert_eq!((&auction["clearingPrice"], auction["admittedBids"].as_array().unwrap().len()), (&json!(31), 1));
    let saw_input = |peer| posts(peer).iter().map(|body| body.contains("Example text")).collect::<Vec<_>>();
    assert_eq!([saw_input(&cheap), saw_input(&dear), saw_input(&other)], [vec![false, true], vec![false], vec![]]);

    let task = auction["taskId"].as_str().unwrap();
    assert_eq!(person.get(&format!("{AUCTION}/{task}")).await.body, run.body);
    assert_eq!(app.person("eve").get(&format!("{AUCTION}/{task}")).await.gist(), "403 FORBIDDEN");
    app.chain(task).await;
    let again = app.json(&format!("auction recount {task} ledger.jsonl --jwks jwks.json")).await;
    assert_eq!(again, json!({"success": true, "bids": 2, "winner": "cheap", "clearingPrice": 31}));
}

#[tokio::test]
async fn a_doubtful_request_starts_nothing() {
    let app = App::start(None).await;
    let before = app.stored().await;
    for (field, value) in [
        ("executeWinner", json!("false")),
        ("executeWinner", Value::Null),
        ("execute_winner", json!(false)),
        ("executeWiner", json!(false)),
        ("dryRun", json!(true)),
        ("biddingWindowMs", json!(0)),
        ("biddingWindowMs", json!(60_001)),
        ("title", json!(" ")),
        ("maxPrice", json!(-1)),
    ] {
        let refused = app.person("ada").post_json(AUCTION, tender(json!({field: value}))).await;
        assert_eq!((refused.gist().as_str(), &refused["field"]), ("400 VALIDATION_ERROR", &json!(field)));
    }
    assert_eq!(app.stored().await, before);
    let empty =
        app.person("ada").post_json(AUCTION, tender(json!({"priority": "asap", "biddingWindowMs": 15000.0}))).await;
    assert_eq!(
        (&empty["auction"]["priority"], &empty["auction"]["status"]),
        (&json!("normal"), &json!("NO_ELIGIBLE_BIDS"))
    );
}

#[tokio::test]
async fn bidders_without_a_good_bid_are_listed_with_why() {
    let app = App::start(None).await;
    let in_words = json!({"text": r#"Gladly: {"bid": {"price": "40", "confidence": 1, "etaMs": 5}}"#});
    let (good, late) = (peer("security_audit", Some(in_words)).await, peer("security_audit", None).await);
    let (junk, unsigned) = (peer("security_audit", Some(json!({"text": "Cheap!"}))).await, bidder(1).await);
    let jwks = format!("jwks = '{}/a2a/.well-known/jwks.json'", app.url);
    let gone = format!("{}/nothing", app.url);
    let peers = [
        ("good", &*good.url, ""),
        ("late", &late.url, ""),
        ("junk", &junk.url, ""),
        ("forged", &unsigned.url, &jwks),
        ("gone", &gone, ""),
    ];
    set_peers(&app, &peers).await;

    let answer =
        app.person("ada").post_json(AUCTION, tender(json!({"biddingWindowMs": 4000, "executeWinner": false}))).await;
    let reasons = answer["auction"]["rejectionReasons"].as_object().unwrap().iter();
    let reasons: Vec<_> =
        reasons.map(|(name, why)| format!("{name} {}", why.as_str().unwrap().split(':').next().unwrap())).collect();
    assert_eq!(reasons, ["forged unsigned", "gone unreachable", "junk malformed", "late late"]);
    assert_eq!((ranking(&answer["auction"]), &answer["auction"]["clearingPrice"]), (vec!["good"], &json!(40)));
    assert_eq!(posts(&unsigned), [""; 0]);
}

#[tokio::test]
async fn before_the_close_a_bid_is_stored_nowhere_and_a_resubmission_joins_the_same_auction() {
    let (app, quick, slow) =
        (App::start(None).await, bidder(7_654_321).await, Backend::with_card(card("security_audit")).await);
    set_peers(&app, &[("quick", &quick.url, ""), ("slow", &slow.url, "")]).await;
    let (person, body) = (app.person("ada"), tender(json!({"biddingWindowMs": 60_000})));

    let twins = app.with_worker(join_all([(); 3].map(|()| submit(&person, "k", &body))));
    let (answers, ()) = tokio::join!(twins, async {
        let call = slow.expect("SendMessage").await;
        let path =
            format!("{AUCTION}/{}", call.params["message"]["parts"][1]["data"]["rfp"]["taskId"].as_str().unwrap());
        while person.get(&path).await["auction"]["sealedBids"]["quick"].is_null() {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        assert!(
            !format!("{:?} {} {}", app.stored().await, person.get(&path).await.body, call.params).contains("7654321")
        );
        call.answer(message(&bid(9_000_000)));
    });
    assert!(
        answers
            .iter()
            .all(|answer| answer["auction"]["status"] == "AWARDED_AND_EXECUTED" && answer.body == answers[0].body)
    );
    assert_eq!((posts(&quick).len(), slow.is_idle().await), (2, true));
    assert_eq!(submit(&person, "k", &tender(json!({}))).await.gist(), "409 CONFLICT");
}

#[tokio::test]
async fn long_work_is_read_later_and_a_worker_that_dies_does_not_send_it_again() {
    let (app, peer) = (App::start(None).await, Backend::with_card(card("security_audit")).await);
    set_peers(&app, &[("slow", &peer.url, "")]).await;
    let (mut door, worker) = (app.process("auction").await, app.process("worker").await);
    door.timeout = std::time::Duration::from_secs(1);
    let person = app.person("ada");
    let body = json!({"capability": "security_audit", "input": {"prompt": "Audit it"}});
    let pending = door.proxy(proxy_event("POST", "", "/api/a2a/tasks", &person.key, Some(body))).await.json().await;
    assert_eq!(pending["status"], "PENDING");

    worker.begin(app.deliveries().remove(0));
    let sent = peer.expect("SendMessage").await;
    worker.stop().await;
    app.clock.advance_seconds(600);
    tokio::join!(app.run_jobs(), async {
        let task = json!({"id": "b-1", "contextId": pending["taskId"], "history": [sent.params["message"]]});
        peer.expect("ListTasks").await.answer(json!({"tasks": [task]}));
        peer.expect("GetTask").await.answer(snapshot("COMPLETED", &["No faults"]));
    });
    let done = person.get(&format!("/api/a2a/tasks/{}", pending["taskId"].as_str().unwrap())).await;
    assert_eq!(
        (&done["status"], &done["result"]["text"], app.jobs().await),
        (&json!("COMPLETED"), &json!("No faults"), 0)
    );
}

#[tokio::test]
async fn an_auction_whose_function_dies_is_closed_with_no_winner() {
    let (app, peer) = (App::start(None).await, Backend::with_card(card("security_audit")).await);
    set_peers(&app, &[("slow", &peer.url, "")]).await;
    let door = app.process("auction").await;
    door.begin(proxy_event("POST", "", AUCTION, &app.person("ada").key, Some(tender(json!({})))));
    let asked = peer.expect("SendMessage").await;
    door.stop().await;
    app.clock.advance_seconds(600);
    app.run_jobs().await;
    let task = asked.params["message"]["parts"][1]["data"]["rfp"]["taskId"].as_str().unwrap();
    assert_eq!(app.person("ada").get(&format!("{AUCTION}/{task}")).await["auction"]["status"], "NO_ELIGIBLE_BIDS");
}

#[tokio::test]
async fn of_thirty_calls_at_once_across_two_processes_ten_are_admitted() {
    let app = App::start(None).await;
    let processes = [app.process("auction").await, app.process("auction").await];
    let person = &app.person("ada");
    let answers = join_all(processes.map(async |mut process| {
        let event = || proxy_event("POST", "", AUCTION, &person.key, Some(tender(json!({}))));
        (0..15).for_each(|_| process.begin(event()));
        let mut answers = Vec::new();
        for _ in 0..15 {
            let answer = process.response().await;
            answers.push((answer.status, answer.head["headers"]["retry-after"].is_string()));
        }
        answers
    }));
    let mut answers = answers.await.concat();
    answers.sort_unstable();
    assert_eq!(answers, [vec![(200, false); 10], vec![(429, true); 20]].concat());

    // Here all thirty are in flight together.
    let (second, other) = (app.second_instance().await, app.person("bo"));
    let callers = [other.at(&second), other];
    let answers = join_all(callers.iter().cycle().take(30).map(|one| one.post_json(AUCTION, tender(json!({}))))).await;
    assert_eq!([200, 429].map(|status| answers.iter().filter(|answer| answer.status == status).count()), [10, 20]);
}

#[tokio::test]
async fn the_example_bidders_trade_from_their_rate_cards_with_live_progress() {
    let mut cli = Cli::alone();
    let _dev = cli.dev(&format!("--offline --config {}", EXAMPLES.replace(' ', "~"))).await;
    cli.token = cli.json("token ada").await["token"].as_str().unwrap().to_owned();
    cli.write("input.json", r#"{"policy": "read docs/a\nwrite *", "unused": 1}"#);
    let run = cli.run("auction run Review --capability security_audit --input @input.json").await;
    assert!(run.stderr.contains("scanner has sealed a bid") && run.stderr.contains("auditor has won"), "{run:?}");
    assert!(run.stdout.contains("AWARDED_AND_EXECUTED") && run.stdout.contains("grants by wildcard"), "{run:?}");
    assert!(cli.refusal("delegate Hello --peer nobody").await.contains("use one of `auditor`"));
}

#[tokio::test]
async fn peers_are_checked_at_their_line_and_removed_only_when_pruned() {
    let app = App::start(None).await;
    set_peers(&app, &[("a", "https://a.example", "")]).await;
    assert_eq!(set_peers(&app, &[("b", "https://b.example", "")]).await[0]["fields"], json!(["b", "a (kept)"]));
    assert_eq!(app.json("apply config --prune").await[0]["fields"], json!(["a (removed)"]));
    assert_eq!(app.json("apply config").await[0]["change"], "none");
    app.write("config/peers.toml", "[[peers]]\r\nname = 'a'\r\nurl = 'a.example'\r\n");
    assert!(app.refusal("check config").await.contains("peers.toml:3"));
}

#[tokio::test]
async fn an_award_that_was_not_taken_is_sent_again_and_a_failure_has_a_reason() {
    let (app, peer) = (App::start(None).await, Upstream::start().await);
    let tries = std::sync::atomic::AtomicU8::new(0);
    peer.script(move |call| match call.line.as_str() {
        "POST /rpc" if tries.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 0 => {
            Script::Reply(429, String::new())
        }
        "POST /rpc" => Script::Reply(200, json!({"result": {"task": snapshot("FAILED", &[])}}).to_string()),
        _ => Script::Reply(200, card("").to_string()),
    });
    set_peers(&app, &[("busy", &peer.url, "")]).await;
    let token = [("POSTERN_TOKEN", &*app.person("ada").key)];
    let (run, ()) = tokio::join!(app.run_with("delegate Work --peer busy", &token), async {
        while posts(&peer).is_empty() {
            app.run_jobs().await;
        }
        app.clock.advance_seconds(2);
        app.run_jobs().await;
    });
    assert!(run.code == 1 && run.stdout.contains("TASK_STATE_FAILED"), "{run:?}");
}
