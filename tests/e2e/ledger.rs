//! What is recorded, and what `ledger verify` catches.

use aws_sdk_dynamodb::types::AttributeValue::S;
use postern_domain::digest::Digest;
use postern_tests::App;
use serde_json::{Value, json};

use crate::ADA;

/// A session of three turns, and where it starts in the export.
async fn exported(app: &App) -> (String, Vec<Value>, usize) {
    let caller = app.caller("N").await;
    let first = caller.propose("booking", json!({"city": "Porto", "date": "2027-05-08"})).await;
    caller.then(&first, json!({"terms": {"fee": 3000}, "represents": null})).await;
    caller.then(&first, json!({"terms": {"fee": 5000, "id": 9_007_199_254_740_993_u64}})).await;
    let lines = app.export().await;
    let start = lines.iter().position(|line| line["chain"] == first.session()).unwrap();
    (first.session().to_owned(), lines, start)
}

/// What a careful forger would do after an edit.
fn rehash(entry: &mut Value) {
    entry["payloadDigest"] = json!(Digest::of_json(json!({"payload": entry["payload"], "salt": entry["salt"]})));
    let mut header = entry.as_object().unwrap().clone();
    header.retain(|name, _| !["hash", "salt", "payload"].contains(&name.as_str()));
    entry["hash"] = json!(Digest::of_json(header.into()));
}

#[tokio::test]
async fn verify_names_the_entry_that_was_edited_removed_or_reordered() {
    type Tamper = fn(&mut Vec<Value>, usize);
    let app = App::with(ADA).await;
    let (session, lines, start) = exported(&app).await;
    assert_eq!(app.verify(&lines).await.stdout, "Verified: 6 entries in 4 chains.\n");

    let cases: [(Tamper, u64, &str); 11] = [
        (|lines, at| lines[at + 1]["payload"]["request"]["terms"]["fee"] = json!(9000), 2, "was edited"),
        (
            |lines, at| lines[at + 2]["payload"]["request"]["terms"]["id"] = json!(9_007_199_254_740_992_u64),
            3,
            "was edited",
        ),
        (|lines, at| lines[at]["at"] = json!("2020-01-01T00:00:00Z"), 1, "was edited"),
        (|lines, at| lines[at]["note"] = json!("added"), 1, "was edited"),
        (|lines, at| drop(lines.remove(at + 1)), 2, "was removed"),
        (|lines, at| drop(lines.remove(at + 2)), 3, "was removed"),
        (|lines, at| drop(lines.drain(at..at + 3)), 1, "was removed"),
        (|lines, at| lines.swap(at + 1, at + 2), 2, "was removed or moved"),
        (|lines, at| lines.insert(at + 1, lines[at].clone()), 1, "is out of order or was added"),
        (
            |lines, at| {
                lines[at]["payload"] = json!({});
                rehash(&mut lines[at]);
            },
            1,
            "was rewritten",
        ),
        (
            |lines, at| {
                lines[at + 2]["payload"] = json!({});
                rehash(&mut lines[at + 2]);
            },
            3,
            "was rewritten",
        ),
    ];
    for (tamper, seq, said) in cases {
        let mut copy = lines.clone();
        tamper(&mut copy, start);
        let run = app.verify(&copy).await;
        assert!(run.code == 1 && run.stderr.contains(&format!("entry {seq} of `{session}` {said}")), "{said}: {run:?}");
    }
    let doubled =
        lines.iter().map(|line| line.to_string().replacen(r#""payload":"#, r#""payload":"forged","payload":"#, 1));
    app.write("ledger.jsonl", doubled.collect::<Vec<_>>().join("\n"));
    assert!(app.refusal("ledger verify ledger.jsonl --jwks jwks.json").await.contains("has a key twice"));
    for cut in [0, lines.len() - 1] {
        assert!(app.verify(&lines[..cut]).await.stderr.contains("stops before its last manifest"));
    }
    let other = App::with(ADA).await;
    other.export().await;
    assert!(other.verify(&lines).await.stderr.contains("the JWKS has no P-256 key"));
}

#[tokio::test]
async fn an_entry_removed_from_the_table_itself_is_named() {
    let app = App::with(ADA).await;
    let (session, ..) = exported(&app).await;
    let delete = app.dynamodb().delete_item().table_name(&app.settings.tables.ledger);
    delete.key("pk", S(session.clone())).key("sk", S("0000000002".to_owned())).send().await.unwrap();

    let run = app.verify(&app.export().await).await;

    assert!(run.stderr.contains(&format!("entry 2 of `{session}` was removed")), "{run:?}");
}

#[tokio::test]
async fn an_export_of_several_pages_verifies_only_whole() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    for _ in 0..3 {
        caller.propose("booking", json!({"venue": "v".repeat(700_000)})).await;
    }
    let lines = app.export().await;
    let first_page = lines.iter().position(|line| line["manifest"].is_string()).unwrap() + 1;

    assert!(first_page < lines.len());
    assert_eq!(app.verify(&lines).await.stdout, "Verified: 6 entries in 6 chains.\n");
    assert!(app.verify(&lines[..first_page]).await.stderr.contains("stops before its last manifest"));
    assert!(app.verify(&lines[first_page..]).await.stderr.contains("a page before this manifest was removed"));
}

#[tokio::test]
async fn every_owner_action_has_one_entry_and_none_holds_the_bar() {
    let app = App::with(&ADA.replace("3700", "3712.34")).await;
    let caller = app.caller("N").await;
    app.answer(caller.book(3750, "2027-05-08").await.session(), "dismiss").await;
    app.json(&format!("contact trust {} trusted", caller.contact)).await;
    app.json(&format!("key revoke {}", caller.key_id)).await;
    app.json("dates block --agent ada 2027-05-08..2027-05-09").await;
    app.json("dates release --agent ada 2027-05-08").await;

    let lines = app.export().await;

    let mut events: Vec<_> = lines.iter().filter_map(|line| line["event"].as_str()).collect();
    events.sort_unstable();
    assert_eq!(
        events.join(" "),
        "config_applied dates_blocked dates_released key_created key_created key_revoked owner_answered tier_changed turn"
    );
    assert!(!json!(lines).to_string().contains("3712.34"));
}
