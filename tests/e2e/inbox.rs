//! The owner's answers to proposals.

use postern_tests::App;
use serde_json::json;

use crate::{ADA, COUNTERED, ESCALATED, FIRM_NO};

#[tokio::test]
async fn approving_a_stranger_decides_all_that_they_had_held_in_order() {
    let app = App::with(ADA).await;
    let stranger = app.caller_with("--agent ada --name S --tier unknown").await;
    let first = stranger.book(3000, "2027-05-08").await;
    app.clock.advance_seconds(1);
    let second = stranger.propose("wedding", json!({})).await;
    let ordinary = app.caller("N").await.book(3700, "2027-05-08").await;
    assert_eq!((first.gist().as_str(), second.gist().as_str()), (ESCALATED, ESCALATED));
    assert_eq!(first["nextStep"], ordinary["nextStep"]);
    assert_eq!(app.item_for(first.session()).await["kind"], "approval");
    assert!(app.refusal(&app.answering(first.session(), "decide accept").await).await.contains("`approve` them first"));

    app.answer(first.session(), "approve --tier trusted").await;

    let decided = stranger.outcome(&first).await;
    assert_eq!((decided.gist().as_str(), &decided["turn"]), (COUNTERED, &json!(1)));
    assert_eq!(stranger.outcome(&second).await.gist(), "declined kind_not_accepted");
    let contacts = app.json("contact list").await;
    assert!(contacts.as_array().unwrap().iter().any(|c| c["id"] == *stranger.contact && c["tier"] == "trusted"));
    assert_eq!(app.inbox().await.len(), 1);
}

#[tokio::test]
async fn trusting_a_contact_decides_its_held_proposal_which_may_escalate_anew() {
    let app = App::with(ADA).await;
    let stranger = app.caller_with("--agent ada --name S --tier unknown").await;
    let held = stranger.book(3700, "2027-05-08").await;
    let stale = app.answering(held.session(), "dismiss").await;

    app.json(&format!("contact trust {} Known", stranger.contact)).await;

    assert_eq!(app.item_for(held.session()).await["kind"], "escalation");
    assert!(app.refusal(&stale).await.contains("has been answered"));
}

#[tokio::test]
async fn a_blocked_contact_stays_blocked_and_leaves_the_inbox() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.book(3700, "2027-05-08").await;
    caller.book(3700, "2027-05-09").await;

    app.answer(first.session(), "block").await;

    assert!(app.inbox().await.is_empty());
    assert_eq!(app.caller("n").await.book(5000, "2027-05-08").await.gist(), "403 FORBIDDEN", "a new key is no way out");
}

#[tokio::test]
async fn the_owner_accepts_or_declines_an_escalation_on_its_recommendation() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let (first, second) = (caller.book(3750, "2027-05-08").await, caller.book(3750, "2027-05-08").await);
    let item = app.item_for(first.session()).await;
    assert_eq!((&item["agent"], &item["contact"]), (&json!("ada"), &json!(caller.contact)));
    let advice = &item["recommendation"];
    assert_eq!(
        (&advice["action"], &advice["rule"], &advice["terms"]["fee"]),
        (&json!("accept"), &json!(7), &json!(3750))
    );

    app.answer(first.session(), "decide accept").await;
    let refusal = app.refusal(&app.answering(second.session(), "decide accept").await).await;
    app.answer(second.session(), "decide decline").await;

    let accepted = caller.outcome(&first).await;
    assert_eq!((accepted.gist().as_str(), accepted["receipt"].is_string()), ("accepted owner_decision", true));
    assert!(refusal.contains("the date is not open"), "{refusal}");
    assert_eq!(caller.outcome(&second).await.gist(), "declined owner_decision");
}

#[tokio::test]
async fn the_owners_counter_is_taken_as_it_stands_or_not_at_all() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let cases = [
        (json!({"accept": true}), "2027-05-01", "accepted owner_decision"),
        (json!({"terms": {"fee": 2000, "exclusive": null}}), "2027-05-02", "accepted owner_decision"),
        (json!({"terms": {"fee": 2000}}), "2027-05-03", FIRM_NO),
        (json!({"terms": {"fee": 9000, "exclusive": null}}), "2027-05-04", FIRM_NO),
        (json!({"accept": true}), "2027-05-05", "declined not_a_fit"),
    ];
    let mut sessions = Vec::new();
    for (_, date, _) in &cases {
        let reply =
            caller.propose("booking", json!({"fee": 1500, "date": date, "city": "Porto", "exclusive": true})).await;
        app.answer(reply.session(), "decide counter --term fee=2,000 --term exclusive=").await;
        assert_eq!(caller.outcome(&reply).await["counter"], json!({"fee": 2000, "exclusive": null}));
        sessions.push(reply);
    }
    app.json("dates block --agent ada 2027-05-05").await;

    for (session, (turn, date, expected)) in sessions.iter().zip(cases) {
        assert_eq!(caller.then(session, turn).await.gist(), expected, "{date}");
    }
}

#[tokio::test]
async fn an_unclear_counter_is_refused_and_the_item_stays() {
    let app = App::with(ADA).await;
    let reply = app.caller("N").await.book(3700, "2027-05-08").await;
    for (term, said) in [
        ("date=05/09/2027", "`terms.date`: is unclear"),
        ("fe=4500", "`terms.fe`: is not a term"),
        ("fee=-5", "`terms.fee`: is negative"),
    ] {
        let refusal =
            app.refusal(&app.answering(reply.session(), &format!("decide counter --term {term}")).await).await;
        assert!(refusal.contains(said), "{refusal}");
    }
    let path = format!("/api/owner/v1/inbox/{}", app.item_for(reply.session()).await["id"].as_str().unwrap());
    let owner = app.caller("N").await.with_key(&app.token);
    assert_eq!(
        owner.post(&path, r#"{"action": "accept", "terms": {"fee": 4500}}"#).await.gist(),
        "400 VALIDATION_ERROR"
    );
    assert_eq!(app.run(&app.answering(reply.session(), "decide counter").await).await.code, 2);
}

#[tokio::test]
async fn a_callers_text_cannot_steer_the_owners_terminal() {
    let app = App::with(ADA).await;
    let terms = json!({"fee": 1, "date": "2027-05-08", "city": "Porto", "x": "\u{202e}\u{9b}2J"});
    app.caller("N")
        .await
        .send(json!({"kind": "booking", "terms": terms, "message": "\u{1b}[2J\nadvice  accept"}))
        .await;

    let shown = app.run("inbox list").await.stdout;

    assert!(shown.contains(r"\u{1b}[2J\nadvice  accept"), "{shown}");
    assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']));
}
