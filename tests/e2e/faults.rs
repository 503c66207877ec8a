//! When DynamoDB or KMS misbehaves.

use postern_tests::{App, Fault};
use serde_json::json;

use crate::{ACCEPTED, ADA, COUNTERED};

#[tokio::test]
async fn a_write_that_was_stored_but_reported_as_failed_makes_no_second_turn() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.propose("booking", json!({})).await;

    app.tap.fail_one_call("TransactWriteItems", Fault::StoredButFailed);
    let second = caller.then(&first, json!({"terms": {"city": "Porto"}})).await;

    assert_eq!(second["turn"], 2);
    assert_eq!(app.chain(first.session()).await.len(), 2);
}

#[tokio::test]
async fn transaction_conflicts_and_unprocessed_keys_are_retried() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    app.tap.fail("TransactWriteItems", Fault::TransactionConflict, 4);
    app.tap.fail("BatchGetItem", Fault::Unprocessed, 2);

    assert_eq!(caller.book(5000, "2027-05-08").await.gist(), ACCEPTED);
}

#[tokio::test]
async fn nothing_is_answered_that_was_not_recorded() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let before = app.stored().await;
    app.tap.fail_one_call("TransactWriteItems", Fault::Down);

    assert_eq!(caller.book(5000, "2027-05-08").await.gist(), "503 UNAVAILABLE");
    assert_eq!(app.stored().await, before);
}

#[tokio::test]
async fn a_kms_outage_does_not_show_which_side_of_the_floor_an_offer_is() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    for fee in [4500, 3700, 1000] {
        app.tap.fail_one_call("Sign", Fault::Down);
        assert_eq!(caller.book(fee, "2027-05-08").await.gist(), "503 UNAVAILABLE", "{fee}");
    }
    assert_eq!(caller.book(1000, "2027-05-08").await.gist(), COUNTERED);
}

#[tokio::test]
async fn an_item_in_a_newer_format_is_not_misread() {
    use aws_sdk_dynamodb::types::AttributeValue::{N, S};
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let reply = caller.book(3000, "2027-05-08").await;
    assert!(app.stored().await.iter().all(|item| item["format"] == N("1".to_owned())));

    let update = app.dynamodb().update_item().table_name(&app.settings.tables.state);
    let update = update.key("pk", S(format!("session#{}", reply.session()))).key("sk", S("session".to_owned()));
    let update = update.update_expression("SET #f = :f").expression_attribute_names("#f", "format");
    update.expression_attribute_values(":f", N("2".to_owned())).send().await.unwrap();

    assert_eq!(caller.outcome(&reply).await.gist(), "503 UNAVAILABLE");
}
