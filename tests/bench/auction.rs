//! How long an auction takes with 200 bidders that each need a second, and one that never answers.

#![allow(clippy::unwrap_used, reason = "a panic fails the benchmark")]

use std::time::{Duration, Instant};

use axum::extract::Path;
use axum::routing::{get, post};
use axum::{Json, Router};
use postern::local;
use postern_tests::Cli;
use serde_json::{Value, json};

const BIDDERS: usize = 200;
const WINDOW: Duration = Duration::from_secs(3);
const ALLOWED: Duration = Duration::from_millis(500);

async fn card(Path(number): Path<usize>) -> Json<Value> {
    let interface = json!({"url": format!("/{number}/rpc"), "protocolBinding": "JSONRPC"});
    Json(json!({"supportedInterfaces": [interface], "skills": [{"id": "work"}]}))
}

async fn bid(Path(number): Path<usize>) -> Json<Value> {
    tokio::time::sleep(if number == BIDDERS { Duration::from_hours(1) } else { Duration::from_secs(1) }).await;
    let bid = json!({"bid": {"price": number + 1, "confidence": 0.9, "etaMs": 1000}});
    Json(json!({"result": {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"data": bid}]}}}))
}

#[tokio::main]
async fn main() {
    let (listener, url) = local::listen(0).await.unwrap();
    let bidders =
        Router::new().route("/{number}/.well-known/agent-card.json", get(card)).route("/{number}/rpc", post(bid));
    tokio::spawn(local::serve(listener, bidders));
    let mut cli = Cli::alone();
    let peers: Vec<_> =
        (0..=BIDDERS).map(|number| format!("[[peers]]\nname = '{number}'\nurl = '{url}/{number}'")).collect();
    cli.write("config/peers.toml", peers.join("\n"));
    let _dev = cli.dev("--offline --config config").await;
    let person = cli.holder_of(cli.json("token bench").await["token"].as_str().unwrap());

    let tender = json!({
        "title": "Work", "description": "Work", "requiredCapability": "work",
        "biddingWindowMs": WINDOW.as_millis(), "executeWinner": false,
    });
    for run in 1..=5 {
        let started = Instant::now();
        let answer = person.post_json("/api/a2a/auction", tender.clone()).await;
        let (over, bids) =
            (started.elapsed().saturating_sub(WINDOW), answer["auction"]["allBids"].as_array().unwrap().len());
        println!("run {run}: {bids} bids, {} ms after the window", over.as_millis());
        assert!(bids == BIDDERS && over <= ALLOWED);
    }
}
