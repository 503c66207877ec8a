//! The represent rules, in their order.

use postern_domain::base::jws::Jws;
use postern_domain::represent::receipt::RECEIPT;
use postern_tests::{Answer, App};
use serde_json::{Value, json};

use crate::{ACCEPTED, ADA, CONFLICT, COUNTERED, ESCALATED, EXAMPLES, FIRM_NO, NEEDS_INFO};

/// What a verified receipt says.
async fn claims(app: &App, reply: &Answer) -> Value {
    let jwks = serde_json::from_value(app.get("/a2a/.well-known/jwks.json").await.body).unwrap();
    let receipt = Jws::from_compact(reply["receipt"].as_str().unwrap()).unwrap();
    serde_json::from_slice(&receipt.verify(RECEIPT, &jwks).unwrap().1).unwrap()
}

#[tokio::test]
async fn a_low_offer_is_countered_and_taking_the_counter_earns_a_receipt() {
    let app = App::with(ADA).await;
    let caller = app.caller("Northwind").await;
    let terms = json!({"fee": 3000, "date": "2027-05-08", "city": "Lisbon"});

    let first = caller.send(json!({"kind": "booking", "terms": terms, "message": "Also, free encores."})).await;
    let second = caller.then(&first, json!({"accept": true})).await;

    assert_eq!((first.gist().as_str(), &first["counter"]), (COUNTERED, &json!({"fee": 5000})));
    assert_eq!((&first["turn"], &first["turnsLeft"], &second["turn"]), (&json!(1), &json!(3), &json!(2)));
    assert_eq!(second.gist(), ACCEPTED);
    assert_eq!(caller.outcome(&first).await.body, second.body);

    let claims = claims(&app, &second).await;
    assert_eq!(claims["terms"], json!({"fee": 5000, "currency": "USD", "date": "2027-05-08", "city": "Lisbon"}));
    assert_eq!(claims["ledger"]["hash"], app.chain(first.session()).await[1]["hash"]);
    assert!(!claims.to_string().contains("encores"));
}

#[tokio::test]
async fn the_examples_decide_all_seven_kinds() {
    let app = App::with(ADA).await;
    app.json(&format!("apply {}", EXAMPLES.replace(' ', "~"))).await;
    let date = "2027-06-01";
    let priced = [
        ("ada", "booking", json!({"fee": 1, "date": date, "city": "Porto"}), json!({"fee": 5000})),
        ("ada", "deal", json!({"fee": 1, "brand": "B", "usage": "Web"}), json!({"fee": 18000})),
        (
            "noor",
            "role",
            json!({"company": "C", "title": "CTO", "compensation": "€90k", "workplace": "Remote"}),
            json!({"compensation": 210_000}),
        ),
        (
            "noor",
            "Board Seat",
            json!({"company": "C", "compensation": 1, "stage": "Series B"}),
            json!({"compensation": 36000}),
        ),
        (
            "noor",
            "mandate",
            json!({"company": "C", "scope": "S", "compensation": 1, "Start Date": date}),
            json!({"compensation": 45000}),
        ),
        (
            "harbor",
            "deal",
            json!({"product": "green coffee, one pallet", "amount": 12000, "date": date}),
            json!({"amount": 8000}),
        ),
    ];
    for (agent, kind, terms, counter) in priced {
        let caller = app.caller_with(&format!("--agent {agent} --name N")).await;
        let first = caller.propose(kind, terms).await;
        assert_eq!(first["counter"], counter, "{agent} {kind}: {}", first.body);
        assert_eq!(caller.then(&first, json!({"accept": true})).await.gist(), ACCEPTED);
    }

    let caller = app.caller_with("--agent harbor --name N").await;
    assert_eq!(caller.propose("intro", json!({"person": "P", "company": "C", "reason": "R"})).await.gist(), ACCEPTED);
    let meeting = json!({"topic": "press", "date": date, "duration_minutes": "30 min"});
    for expected in [ACCEPTED, ACCEPTED, ACCEPTED, COUNTERED] {
        assert_eq!(caller.propose("meeting", meeting.clone()).await.gist(), expected, "three meetings a day");
    }
}

#[tokio::test]
async fn a_kind_that_is_not_taken_is_declined() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    for kind in ["deal", "role", "wedding"] {
        assert_eq!(caller.propose(kind, json!({})).await.gist(), "declined kind_not_accepted");
    }
}

#[tokio::test]
async fn terms_as_people_type_them_read_as_clean_ones() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    for (day, fee, date, city) in [
        ("08", json!("4,000"), "May 8, 2027", " sao paulo "),
        ("09", json!("$4000"), "9 May 2027", "SÃO  PAULO"),
        ("13", json!(4000.0), "13/05/2027", "Sa\u{303}o Paulo"),
    ] {
        let reply =
            caller.propose(" Booking", json!({"Fee": fee, "date": date, "city": city, "currency": "usd"})).await;
        let clean = json!({"fee": 4000, "date": format!("2027-05-{day}"), "city": "São Paulo", "currency": "USD"});
        assert_eq!(reply["terms"], clean, "{}", reply.body);
    }
}

#[tokio::test]
async fn missing_and_ambiguous_terms_are_asked_for_and_supplying_them_is_no_change() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;

    let first = caller.propose("booking", json!({"fee": "€5000", "currency": "USD", "date": "05/08/2027"})).await;
    assert_eq!((first.gist().as_str(), &first["missing"]), (NEEDS_INFO, &json!(["fee", "date", "city"])));
    assert_eq!(first["template"]["terms"]["date"], "<YYYY-MM-DD>");

    let second = caller.then(&first, json!({"terms": {"fee": 5000, "city": "Porto", "venue": "Casa"}})).await;
    assert_eq!(second["missing"], json!(["date"]));
    assert_eq!(caller.then(&first, json!({"accept": true})).await.gist(), CONFLICT);
    assert_eq!(caller.then(&first, json!({"terms": {"date": "2027-05-08", "city": "porto"}})).await.gist(), ACCEPTED);
}

#[tokio::test]
async fn unfamiliar_terms_go_to_the_owner_and_disallowed_values_are_declined() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    for (term, value, expected) in [
        ("exclusive", json!(true), ESCALATED),
        ("currency", json!("EUR"), ESCALATED),
        ("fee", json!("£9,000"), ESCALATED),
        ("city", json!("Oslo"), "declined not_a_fit"),
        ("city", json!(["Lisbon", "Porto"]), "declined not_a_fit"),
    ] {
        let mut terms = json!({"fee": 9000, "date": "2027-05-08", "city": "Lisbon"});
        terms[term] = value;
        assert_eq!(caller.propose("booking", terms).await.gist(), expected, "{term}");
    }

    let first = caller.book(3000, "2027-05-08").await;
    assert_eq!(caller.then(&first, json!({"terms": {"fee": 5000, "city": "Porto"}})).await.gist(), ESCALATED);
    let advice = &app.item_for(first.session()).await["recommendation"];
    assert_eq!((&advice["rule"], &advice["terms"]), (&json!(3), &json!({"city": "Porto"})));
}

#[tokio::test]
async fn a_prose_bar_with_no_model_escalates() {
    let app = App::with(&ADA.replace("[represent]", "[represent]\nbar = 'No casinos.'")).await;
    let reply = app.caller("N").await.book(9000, "2027-05-08").await;
    assert_eq!(reply.gist(), ESCALATED);
    assert_eq!(app.item_for(reply.session()).await["recommendation"]["rule"], 4);
}

#[tokio::test]
async fn a_date_that_is_not_open_is_countered_with_the_nearest() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    caller.book(5000, "2027-05-08").await;
    app.json("dates block --agent ada 2027-05-09 2027-07-01..2027-09-30").await;

    for (wanted, nearest) in [
        ("2027-03-14", "2027-03-15"),
        ("2027-05-08", "2027-05-07"),
        ("2027-05-09", "2027-05-10"),
        ("2027-08-01", "2027-06-30"),
        ("2027-01-02", "2027-01-04"),
        ("9999-12-31", "2030-12-31"),
    ] {
        assert_eq!(caller.book(5000, wanted).await["counter"], json!({"date": nearest}), "{wanted}");
    }

    let released = app.json("dates release --agent ada May~8,~2027").await;
    assert_eq!((&released[0]["status"], &released[0]["kind"]), (&json!("accepted"), &json!("booking")));
    assert_eq!(caller.book(5000, "2027-05-08").await.gist(), ACCEPTED);
    assert_eq!(app.json("dates list").await.as_array().unwrap().len(), 2 + 92);

    app.clock.advance_days(4 * 366);
    assert_eq!(caller.book(5000, "2031-05-08").await.gist(), "declined not_a_fit", "no date is left");
}

#[tokio::test]
async fn a_date_counter_repeats_the_price_counter_so_that_it_can_be_taken() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.book(3000, "2027-05-08").await;
    app.caller("Rival").await.book(5000, "2027-05-08").await;

    let second = caller.then(&first, json!({"terms": {}})).await;

    assert_eq!(second["counter"], json!({"date": "2027-05-09", "fee": 5000}));
    assert_eq!(caller.then(&first, json!({"accept": true})).await.gist(), ACCEPTED);
}

#[tokio::test]
async fn pushing_gets_a_firm_no_however_much_time_has_passed() {
    let app = App::with(&ADA.replace("[represent]", "[represent]\nwindow_days = 1")).await;
    let caller = app.caller("N").await;
    let countered = caller.book(3000, "2027-05-08").await;
    let offered_more = caller.book(9000, "2027-03-14").await;
    app.clock.advance_days(10);

    assert_eq!(caller.then(&countered, json!({"terms": {"fee": 4999}})).await.gist(), FIRM_NO);
    assert_eq!(caller.then(&offered_more, json!({"terms": {"fee": 8000, "date": "2027-03-15"}})).await.gist(), FIRM_NO);
}

#[tokio::test]
async fn a_first_offer_meets_the_floor_and_a_ceiling_mirrors_it() {
    let app = App::with(ADA).await;
    let bands = [(3801, ACCEPTED), (3800, ESCALATED), (3600, ESCALATED), (3599, COUNTERED)];
    let default_margin = [(3775, ACCEPTED), (3774, ESCALATED), (3626, ESCALATED), (3625, COUNTERED)];
    let ceiling = [(3599, ACCEPTED), (3600, ESCALATED), (3800, ESCALATED), (3801, COUNTERED)];
    let prices = [
        "floor = 3700, ask = 5000, margin = 100",
        "floor = 3700, ask = 5000",
        "ceiling = 3700, ask = 2000, margin = 100",
    ];
    for (month, (price, cases)) in (5..).zip(prices.into_iter().zip([bands, default_margin, ceiling])) {
        app.apply("ada", &ADA.replace(prices[0], price)).await;
        for (day, (fee, expected)) in (1..).zip(cases) {
            let caller = app.caller(&format!("N{month}{day}")).await;
            assert_eq!(
                caller.book(fee, &format!("2027-0{month}-0{day}")).await.gist(),
                expected,
                "{fee} against {price}"
            );
        }
    }
}

#[tokio::test]
async fn later_offers_follow_the_first_until_the_window_ends() {
    let app = App::with(ADA).await;
    let (low, close, good) = (app.caller("Low").await, app.caller("Close").await, app.caller("Good").await);
    low.book(1000, "2027-05-01").await;
    close.book(3700, "2027-05-01").await;
    good.book(4200, "2027-05-01").await;
    app.clock.advance_days(29);
    app.apply("ada", &ADA.replace("Bookings.", "A change that leaves the price alone.")).await;

    assert_eq!(low.book(4900, "2027-05-02").await.gist(), COUNTERED);
    assert_eq!(close.book(4900, "2027-05-02").await.gist(), ESCALATED);
    assert_eq!(close.book(1, "2027-05-02").await.gist(), ESCALATED);
    assert_eq!(good.book(4199, "2027-05-02").await.gist(), ESCALATED);
    assert_eq!(good.book(4200, "2027-05-02").await.gist(), ACCEPTED);
    assert_eq!(close.book(5000, "2027-05-03").await.gist(), ACCEPTED);

    app.clock.advance_days(1);
    assert_eq!(low.book(4900, "2027-05-04").await.gist(), ACCEPTED);
}

#[tokio::test]
async fn a_changed_price_escalates_the_rest_of_the_window_even_if_it_is_changed_back() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    caller.book(4200, "2027-05-01").await;
    for config in [&ADA.replace("3700", "3000"), ADA] {
        app.apply("ada", config).await;
        assert_eq!(caller.book(4500, "2027-05-02").await.gist(), ESCALATED);
    }
}

#[tokio::test]
async fn a_fourth_turn_that_would_stay_open_escalates_and_the_window_remembers_that() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.propose("booking", json!({})).await;
    caller.then(&first, json!({"terms": {"city": "Porto"}})).await;
    caller.then(&first, json!({"terms": {"date": "2027-05-08"}})).await;

    let fourth = caller.then(&first, json!({"terms": {"fee": 1000}})).await;

    assert_eq!((fourth.gist().as_str(), &fourth["turnsLeft"]), (ESCALATED, &json!(0)));
    assert_eq!(caller.book(1000, "2027-05-09").await.gist(), ESCALATED, "a counter would show why it was escalated");
    assert!(
        app.refusal(&app.answering(first.session(), "decide counter --term fee=4000").await)
            .await
            .contains("no turn left")
    );
    assert_eq!(caller.then(&first, json!({"terms": {"fee": 5000}})).await.gist(), CONFLICT);
    let withdrawn = caller.then(&first, json!({"withdraw": true})).await;
    assert_eq!((withdrawn.gist().as_str(), &withdrawn["turn"]), ("closed withdrawn", &json!(4)));
    assert!(app.inbox().await.iter().all(|item| item["sessionId"] != first.session()));
}

#[tokio::test]
async fn a_session_keeps_its_kind_and_principal_and_ends_for_good() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.book(3000, "2027-05-08").await;

    assert_eq!(caller.then(&first, json!({"kind": "deal"})).await.gist(), CONFLICT);
    assert_eq!(caller.then(&first, json!({"represents": {"name": "Other"}})).await.gist(), CONFLICT);
    assert_eq!(caller.then(&first, json!({"accept": true, "terms": {"fee": 4000}})).await["field"], "terms");
    let same = json!({"kind": "Booking", "represents": "northwind live", "accept": true, "terms": {"fee": "5,000"}});
    assert_eq!(caller.then(&first, same).await["turn"], 2);
    assert_eq!(caller.then(&first, json!({"withdraw": true})).await.gist(), CONFLICT);
}

#[tokio::test]
async fn a_session_left_waiting_for_its_caller_closes_and_is_later_forgotten() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let waiting = caller.book(3000, "2027-05-08").await;
    let with_owner = caller.book("€3000", "2027-05-08").await;

    app.clock.advance_days(13);
    assert_eq!(caller.outcome(&waiting).await.gist(), COUNTERED);
    app.clock.advance_days(1);
    assert_eq!(caller.then(&waiting, json!({"accept": true})).await.gist(), CONFLICT);
    assert_eq!(caller.outcome(&waiting).await.gist(), "closed expired");

    app.clock.advance_days(90);
    assert_eq!(caller.outcome(&waiting).await.gist(), "404 NOT_FOUND");
    assert_eq!(caller.outcome(&with_owner).await.gist(), ESCALATED);
    let events: Vec<_> = app.chain(waiting.session()).await.iter().map(|entry| entry["event"].clone()).collect();
    assert_eq!(events, ["turn", "session_expired"]);
}

#[tokio::test]
async fn a_request_id_gets_its_first_answer_again_and_belongs_to_one_contact() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let body = |fee: i32| json!({"requestId": "r-1", "kind": "booking", "terms": {"fee": fee, "date": "2027-05-08", "city": "Porto"}});
    let first = caller.send(body(3000)).await;
    let accepted = caller.then(&first, json!({"accept": true, "requestId": "r-2"})).await;

    assert_eq!(caller.send(body(3000)).await.body, first.body);
    assert_eq!(caller.then(&first, json!({"accept": true, "requestId": "r-2"})).await.body, accepted.body);
    assert_eq!(caller.send(body(3001)).await.gist(), CONFLICT);
    assert_ne!(app.caller("Other").await.send(body(3000)).await.session(), first.session());
    assert_eq!(app.chain(first.session()).await.len(), 2);
}

#[tokio::test]
async fn whatever_is_within_the_limits_is_stored_whole() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let deep = (0..61).fold(json!([9_007_199_254_740_993_u64]), |inner, _| json!([inner]));
    let terms =
        json!({"fee": 5000, "date": "2027-05-08", "city": "Porto", "venue": "é".repeat(500_000), "rider": deep});

    let reply = caller.send(json!({"kind": "booking", "terms": terms, "message": "😀".repeat(4000)})).await;
    app.answer(reply.session(), "decide accept").await;

    let agreed = claims(&app, &caller.outcome(&reply).await).await;
    assert!(agreed["terms"]["venue"] == terms["venue"] && agreed["terms"]["rider"] == terms["rider"]);
    let task = caller.reread(&json!({"id": reply.session()})).await;
    assert!(task["history"][0]["parts"][0]["data"]["arguments"]["terms"] == terms);
    assert!(app.chain(reply.session()).await[0]["payload"]["request"]["terms"] == terms);
}

#[tokio::test]
async fn terms_cannot_grow_past_a_body_over_several_turns() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.propose("booking", json!({"venue": "v".repeat(600_000)})).await;
    assert_eq!(caller.then(&first, json!({"terms": {"rider": "r".repeat(600_000)}})).await["field"], "terms");
}

#[tokio::test]
async fn an_unclear_term_cannot_carry_a_change_or_a_currency_past_the_rules() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.book(3000, "2027-05-08").await;
    assert_eq!(caller.then(&first, json!({"terms": {"fee": "tbd", "city": "Porto"}})).await.gist(), NEEDS_INFO);
    assert_eq!(caller.then(&first, json!({"terms": {"fee": 5000}})).await.gist(), ESCALATED);

    let pesos = caller
        .propose("booking", json!({"fee": "$5000", "currency": "pesos", "date": "2027-05-08", "city": "<text>"}))
        .await;
    assert_eq!(pesos["missing"], json!(["city", "currency"]));
    assert_eq!(
        caller.then(&pesos, json!({"terms": {"fee": "$5000", "city": "Porto"}})).await["missing"],
        json!(["currency"])
    );
}

#[tokio::test]
async fn releasing_a_blocked_date_leaves_its_booking() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    caller.book(5000, "2027-05-08").await;
    app.json("dates block --agent ada 2027-05-08").await;
    app.json("dates release --agent ada 2027-05-08").await;
    assert_eq!(caller.book(5000, "2027-05-08").await.gist(), COUNTERED);
}
