//! What guards a deal and its date: the owner's counters, blocks, how many dates one contact gets, and retention.

use futures::future::join_all;
use postern_tests::App;
use serde_json::json;

use crate::{ACCEPTED, ADA, ESCALATED};

#[tokio::test]
async fn a_counter_is_read_by_the_server_shown_before_it_goes_and_keeps_its_required_terms() {
    let app = App::with(ADA).await;
    let (caller, owner) = (app.caller("N").await, app.holder_of(&app.token));
    let escalated =
        caller.propose("booking", json!({"fee": 3700, "date": "2027-05-08", "city": "Porto", "venue": "Casa"})).await;
    let path = format!("/api/owner/v1/inbox/{}", app.item_for(escalated.session()).await["id"].as_str().unwrap());
    let (preview, before) = (format!("{path}/counter-preview"), app.stored().await);
    for (term, typed) in [("fee", json!("6.000")), ("fee", json!("")), ("fee", json!(null)), ("date", json!(" "))] {
        assert_eq!(owner.post_json(&preview, json!({"terms": {term: typed}})).await["field"], format!("terms.{term}"));
        assert_eq!(owner.post_json(&path, json!({"action": "counter", "terms": {term: typed}})).await.status, 400);
    }
    let terms = json!({"fee": "$4,500", "venue": ""});
    let shown = owner.post_json(&preview, json!({"terms": terms})).await;
    assert_eq!(shown["terms"], json!({"fee": 4500, "date": "2027-05-08", "city": "Porto", "currency": "USD"}));
    assert_eq!(app.stored().await, before);

    owner.post_json(&path, json!({"action": "counter", "terms": terms})).await;
    let link = app.json(&format!("link {}", escalated.session())).await;
    let page = app.holder_of(link["url"].as_str().unwrap().split_once('#').unwrap().1).get("/api/a2a/v1/page").await;
    let values: Vec<_> =
        page["controls"][0]["fields"].as_array().unwrap().iter().map(|field| &field["value"]).collect();
    assert_eq!(values, ["Porto", "USD", "2027-05-08", "4500 (was 3700)", "Removed (was Casa)"]);
    assert_eq!(caller.then(&escalated, json!({"accept": true})).await["terms"], shown["terms"]);
}

#[tokio::test]
async fn blocking_a_booked_date_warns_and_a_repeated_release_of_the_block_leaves_the_booking() {
    let app = App::with(ADA).await;
    app.caller("N").await.book(5000, "2027-05-08").await;
    let warnings = app.run("dates block --agent ada 2027-05-07..2027-05-09").await.stderr;
    assert!(warnings.contains("2027-05-08 is booked") && warnings.lines().count() == 1, "{warnings}");
    for lifted in [1, 0] {
        assert_eq!(
            app.json("dates release --agent ada 2027-05-08 --only-blocks").await.as_array().unwrap().len(),
            lifted
        );
    }
    assert_eq!(app.caller("O").await.book(5000, "2027-05-08").await["outcome"], "countered");
}

#[tokio::test]
async fn a_contacts_dates_are_limited_in_number_even_in_a_race_and_in_how_far_ahead() {
    let app = App::with(&ADA.replace("to = \"2030-12-31\"", "per_contact = 2, days_ahead = 365")).await;
    let caller = app.caller("N").await;
    assert_eq!(caller.book(5000, "9999-12-31").await.gist(), ESCALATED);
    let days = ["2027-05-01", "2027-05-02", "2027-05-03", "2027-05-04", "2027-05-05", "2027-05-06"];
    let answers = join_all(days.map(|day| caller.book(5000, day))).await;
    let (accepted, others): (Vec<_>, Vec<_>) = answers.iter().partition(|answer| answer.gist() == ACCEPTED);
    assert_eq!((accepted.len(), others[0].gist().as_str()), (2, ESCALATED));
    assert!(
        app.item_for(others[0].session()).await["recommendation"]["why"]
            .as_str()
            .unwrap()
            .contains("holds 2 of your dates")
    );
    assert_eq!(app.caller("O").await.book(5000, "2028-01-04").await.gist(), ACCEPTED);

    app.json(&format!("dates release --agent ada {}", accepted[0]["terms"]["date"].as_str().unwrap())).await;
    assert_eq!(caller.book(5000, "2027-07-01").await.gist(), ACCEPTED);
    assert_eq!(app.answer(others[0].session(), "decide accept").await["outcome"], "accepted");
    app.clock.advance_days(150);
    assert_eq!(
        [caller.book(5000, "2027-07-02").await.gist(), caller.book(5000, "2027-07-03").await.gist()],
        [ACCEPTED, ESCALATED]
    );
}

#[tokio::test]
async fn a_deal_is_kept_until_after_its_date_even_if_an_earlier_release_stored_it() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let deal = caller.book(5000, "2028-05-08").await;
    caller.book(3700, "2027-05-08").await;
    let state = async || {
        let mut rows = app.stored().await;
        rows.retain(|row| row.contains_key("listed"));
        rows.sort_by_key(|row| row["pk"].as_s().unwrap().clone());
        rows
    };
    let current = state().await;
    for mut row in current.clone() {
        row.entry("expires".to_owned())
            .and_modify(|expires| *expires = aws_sdk_dynamodb::types::AttributeValue::N("1806829200".to_owned()));
        if row["pk"].as_s().unwrap().starts_with("inbox#") {
            row.retain(|name, _| !["by_agent", "listed"].contains(&name.as_str()));
        }
        app.put_row(&app.settings.tables.state, row).await;
    }
    assert_ne!(state().await, current);
    app.deliver(&json!({"measure": true})).await;
    assert_eq!(state().await, current);

    app.clock.set("2028-08-06T23:00:00Z".parse().unwrap());
    assert_eq!(caller.outcome(&deal).await.gist(), ACCEPTED);
    app.clock.advance_days(1);
    assert_eq!(caller.outcome(&deal).await.status, 404);
}
