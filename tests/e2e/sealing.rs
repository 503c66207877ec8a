//! Sealing from the ledger's timeline: in bulk, and once for each entry, however late it shows.

use std::collections::BTreeMap;

use aws_sdk_dynamodb::types::{AttributeValue, PutRequest, WriteRequest};
use postern_domain::base::digest::Digest;
use postern_platform::runtime::clock::Clock;
use postern_platform::store::layout;
use postern_tests::{App, Fault};
use serde_json::{Value, json};

use crate::ADA;

type Row = BTreeMap<String, AttributeValue>;

async fn entry_row(app: &App, chain: &str, seq: u8) -> Row {
    let is_it = |row: &Row| row["pk"].as_s().unwrap() == chain && *row["sk"].as_s().unwrap() == format!("{seq:010}");
    app.stored().await.into_iter().find(is_it).unwrap()
}

/// Takes an entry off the timeline, as a lagging index would, and returns the row that puts it back.
async fn hide(app: &App, chain: &str, seq: u8) -> Row {
    let row = entry_row(app, chain, seq).await;
    app.put_row(&app.settings.tables.ledger, row.clone().into_iter().filter(|(name, _)| name != "by_time").collect())
        .await;
    row
}

async fn sweep_after(app: &App, seconds: i64) -> u64 {
    app.clock.advance_seconds(seconds);
    app.deliver(&json!({})).await;
    app.store().batch_at(None).await.unwrap().unwrap().indexes().end
}

#[tokio::test]
async fn an_entry_that_the_index_shows_late_is_sealed_once() {
    for (hidden_for, found_within) in [(5, 1), (50, 6 * 60), (10 * 60, 11 * 60), (3 * 3600, 24 * 3600)] {
        let app = App::with(ADA).await;
        let caller = app.caller("N").await;
        let late = caller.book(3000, "2027-05-08").await;
        caller.book(3000, "2027-05-09").await;
        let row = hide(&app, late.session(), 1).await;
        assert_eq!([sweep_after(&app, 0).await, sweep_after(&app, hidden_for).await], [4, 4]);

        app.put_row(&app.settings.tables.ledger, row).await;
        assert_eq!(sweep_after(&app, found_within).await, 5, "{hidden_for}");
        assert_eq!(sweep_after(&app, 2 * 86_400).await, 5, "{hidden_for}");
        assert_eq!(app.chain(late.session()).await.len(), 1);
    }
}

#[tokio::test]
async fn a_commit_that_takes_fourteen_minutes_is_sealed_before_any_checkpoint_rules_it_out() {
    let app = App::with(ADA).await;
    let (caller, began) = (app.caller("N").await, app.clock.now());
    for _ in 0..14 {
        caller.book(3000, "2027-05-08").await;
        sweep_after(&app, 60).await;
    }
    app.write("older.jws", app.run("ledger seal").await.stdout);
    let now = app.clock.now();
    app.clock.set(began);
    let slow = caller.book(3000, "2027-05-08").await;
    app.clock.set(now);
    for _ in 0..7 {
        caller.book(3000, "2027-05-08").await;
        sweep_after(&app, 60).await;
        assert_eq!(app.verify(&app.export().await).await.code, 0);
    }
    app.json("ledger verify ledger.jsonl --jwks jwks.json --since older.jws").await;
    app.json(&format!("ledger prove {} {} --key {}", app.url, slow.session(), caller.key)).await;
}

#[tokio::test]
async fn an_export_verifies_while_a_chains_later_entry_is_sealed_and_its_first_is_not() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    // So large that the two entries are on different pages.
    let first = caller.propose("booking", json!({"venue": "v".repeat(700_000)})).await;
    caller.then(&first, json!({"terms": {"venue": "w".repeat(700_000)}})).await;
    hide(&app, first.session(), 1).await;
    assert_eq!(app.chain(first.session()).await.len(), 2);
}

/// Copies a real entry into chains of their own, a millisecond apart.
async fn plant(app: &App, like: &Row, count: i64) {
    let copy = |number: i64| {
        let (mut row, chain) = (like.clone(), format!("00000000-0000-4000-8000-{number:012}"));
        let at = app.clock.now() + jiff::SignedDuration::from_millis(number);
        let mut header: Value = serde_json::from_str(row["json"].as_s().unwrap()).unwrap();
        (header["chain"], header["at"]) = (json!(chain), json!(at));
        let texts = [
            ("pk", chain),
            ("json", header.to_string()),
            ("entry_hash", Digest::of_json(header).to_string()),
            ("dated", format!("{:015}", at.as_millisecond())),
            // One shard has most, so that it is read in several pages.
            ("by_time", if number % 3 == 0 { number % 16 } else { 0 }.to_string()),
        ];
        row.extend(texts.map(|(name, text)| (name.to_owned(), AttributeValue::S(text))));
        let put = PutRequest::builder().set_item(Some(row.into_iter().collect())).build().unwrap();
        WriteRequest::builder().put_request(put).build()
    };
    for numbers in (0..count).collect::<Vec<_>>().chunks(25) {
        let rows = numbers.iter().copied().map(copy).collect();
        app.dynamodb().batch_write_item().request_items(&app.settings.tables.ledger, rows).send().await.unwrap();
    }
}

#[tokio::test]
async fn a_backlog_is_sealed_with_a_few_writes_for_each_batch_and_none_for_a_leaf() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let real = caller.book(3000, "2027-05-08").await;
    app.clock.advance_seconds(59);
    plant(&app, &entry_row(&app, real.session(), 1).await, 2000).await;
    app.clock.advance_seconds(2);

    app.tap.take_calls();
    app.tap.fail_one_call("TransactWriteItems", Fault::StoredButFailed);
    app.run("ledger seal").await;
    assert_eq!(app.json("ledger seal").await["size"], 2004);
    let writes = app.tap.take_calls().iter().filter(|call| call.contains("Put") || call.contains("Write")).count();
    assert!(writes < 30, "{writes}");

    assert_eq!(sweep_after(&app, 2 * 86_400).await, 2004);
    app.verify(&app.export().await).await;
    assert_eq!(app.json("ledger verify ledger.jsonl --jwks jwks.json").await["entries"], 2004);
    app.json(&format!("ledger prove {} {} --key {}", app.url, real.session(), caller.key)).await;
}

#[tokio::test]
async fn an_idle_sweep_writes_only_that_it_ran() {
    let app = App::with(ADA).await;
    for _ in 0..2 {
        sweep_after(&app, 60).await;
    }
    app.tap.take_calls();
    sweep_after(&app, 60).await;
    let calls = app.tap.take_calls();
    assert_eq!(
        calls.iter().filter(|call| !["Query", "GetItem"].contains(&call.as_str())).collect::<Vec<_>>(),
        ["PutItem"]
    );
}

#[tokio::test]
async fn a_batch_that_shows_before_its_span_is_not_sealed_again() {
    let app = App::with(ADA).await;
    assert_eq!(sweep_after(&app, 0).await, 2);
    let marks = app.store().get(&layout::sealing_marks()).await.unwrap().unwrap().value;
    app.caller("N").await;
    assert_eq!(sweep_after(&app, 0).await, 3);

    // As another sealing would find the tables in the middle of that one's transaction.
    app.store().cache(&layout::sealing_marks(), &marks).await.unwrap();
    let span = app.stored().await.into_iter().rfind(|row| row["sk"].as_s().unwrap().starts_with("minute#")).unwrap();
    let delete = app.dynamodb().delete_item().table_name(&app.settings.tables.ledger);
    delete.key("pk", span["pk"].clone()).key("sk", span["sk"].clone()).send().await.unwrap();
    assert_eq!(sweep_after(&app, 0).await, 3);
}

#[tokio::test]
async fn a_late_entry_beside_a_busy_minute_does_not_have_that_minute_read_again() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let real = caller.book(3000, "2027-05-08").await;
    plant(&app, &entry_row(&app, real.session(), 1).await, 1100).await;
    app.clock.advance_seconds(60);
    let late = caller.book(3000, "2027-05-08").await;
    let row = hide(&app, late.session(), 1).await;
    assert_eq!(sweep_after(&app, 30).await, 1104);

    app.put_row(&app.settings.tables.ledger, row).await;
    app.tap.take_calls();
    assert_eq!(sweep_after(&app, 300).await, 1105);
    // The busy minute's batches are chunks, and each would take two.
    let reads = app.tap.take_calls().iter().filter(|call| *call == "GetItem").count();
    assert!(reads < 10, "{reads}");
}

#[tokio::test]
async fn sealings_that_overtake_each_other_seal_each_entry_once() {
    let app = App::with(ADA).await;
    let real = app.caller("N").await.book(3000, "2027-05-08").await;
    plant(&app, &entry_row(&app, real.session(), 1).await, 600).await;
    app.clock.advance_seconds(2);
    let admin = app.holder_of(&app.token);
    let sealings = [(); 4].map(|()| admin.post_json("/api/owner/v1/ledger/seal", json!({})));
    assert!(futures::future::join_all(sealings).await.iter().all(|sealed| sealed["size"] == 604));
    assert_eq!(app.verify(&app.export().await).await.code, 0);
}
