//! Many requests at once, spread over two instances.

use futures::future::join_all;
use postern_tests::{Answer, App, Caller};
use serde_json::json;

use crate::{ACCEPTED, ADA, CONFLICT, COUNTERED, ESCALATED, NEEDS_INFO, ada_with};

async fn twenty_of(app: &App, caller: &Caller) -> Vec<Caller> {
    [caller.clone(), caller.at(&app.second_instance().await)].into_iter().cycle().take(20).collect()
}

fn count(replies: &[Answer], gist: &str) -> usize {
    replies.iter().filter(|reply| reply.gist() == gist).count()
}

#[tokio::test]
async fn bisecting_across_sessions_and_keys_gets_one_comparison() {
    let app = App::with(ADA).await;
    let (mut low, high) = (0, 5000);
    while high - low > 1 {
        low = i32::midpoint(low, high);
        let reply = app.caller("Bisector").await.book(low, "2027-05-08").await;
        assert_eq!((reply.gist().as_str(), &reply["counter"]), (COUNTERED, &json!({"fee": 5000})), "{low}");
    }
}

#[tokio::test]
async fn twenty_offers_at_once_get_one_comparison() {
    let app = App::with(ADA).await;
    // Whichever arrives first decides, so try with each band at the front.
    for (month, rotation) in [(5, 0), (6, 7), (7, 14)] {
        let callers = twenty_of(&app, &app.caller(&format!("N{month}")).await).await;
        let mut fees: Vec<_> = (0..20).map(|step| 3000 + 100 * step).collect();
        fees.rotate_left(rotation);
        let offers = callers.iter().zip(&fees).zip(1..);
        let replies = join_all(
            offers.map(async |((caller, fee), day)| caller.book(*fee, &format!("2027-0{month}-{day:02}")).await),
        )
        .await;

        let gists: Vec<_> = replies.iter().map(Answer::gist).collect();
        let if_first = |first: i32| -> Vec<_> {
            let follow = |fee: &i32| match first {
                ..3600 => COUNTERED,
                3801.. if *fee >= first => ACCEPTED,
                _ => ESCALATED,
            };
            fees.iter().map(follow).collect()
        };
        assert!(
            fees.iter().any(|first| gists == if_first(*first)),
            "no one comparison explains {gists:?} for {fees:?}"
        );
    }
}

#[tokio::test]
async fn twenty_turns_on_one_session_never_pass_the_cap_or_fork_the_chain() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let first = caller.propose("booking", json!({})).await;

    let callers = twenty_of(&app, &caller).await;
    let replies = join_all(callers.iter().map(|caller| caller.then(&first, json!({"terms": {"city": "Porto"}})))).await;

    assert_eq!([NEEDS_INFO, ESCALATED, CONFLICT].map(|gist| count(&replies, gist)), [2, 1, 17]);
    let chain = app.chain(first.session()).await;
    assert_eq!(chain.iter().map(|entry| entry["payload"]["reply"]["turn"].clone()).collect::<Vec<_>>(), [1, 2, 3, 4]);
}

#[tokio::test]
async fn twenty_callers_racing_for_one_date_get_one_receipt() {
    let app = App::with(ADA).await;
    let other = app.second_instance().await;
    let mut callers = Vec::new();
    for n in 0..20 {
        callers.push(app.caller(&format!("N{n}")).await.at(if n % 2 == 0 { &app.url } else { &other }));
    }

    let replies = join_all(callers.iter().map(|caller| caller.book(5000, "2027-05-08"))).await;

    assert_eq!(replies.iter().filter(|reply| reply["receipt"].is_string()).count(), 1);
    assert_eq!(replies.iter().filter(|reply| reply["counter"] == json!({"date": "2027-05-09"})).count(), 19);
}

#[tokio::test]
async fn one_request_sent_twenty_times_at_once_is_one_turn() {
    let app = App::with(ADA).await;
    let callers = twenty_of(&app, &app.caller("N").await).await;
    let open =
        json!({"requestId": "r-1", "kind": "booking", "terms": {"fee": 1, "date": "2027-05-08", "city": "Porto"}});

    let opened = join_all(callers.iter().map(|caller| caller.send(open.clone()))).await;
    let accept = json!({"requestId": "r-2", "accept": true});
    let accepted = join_all(callers.iter().map(|caller| caller.then(&opened[0], accept.clone()))).await;

    assert!(opened.iter().all(|reply| reply.body == opened[0].body));
    assert!(accepted.iter().all(|reply| reply.gist() == ACCEPTED && reply.body == accepted[0].body));
    assert_eq!(app.chain(opened[0].session()).await.len(), 2);
}

#[tokio::test]
async fn of_racing_answers_one_wins() {
    let app = App::with(ADA).await;
    let reply = app.caller("N").await.book(3700, "2027-05-08").await;
    let path = format!("/api/owner/v1/inbox/{}", app.item_for(reply.session()).await["id"].as_str().unwrap());
    let owners = twenty_of(&app, &app.caller("N").await.with_key(&app.token)).await;

    let actions = ["accept", "decline"].into_iter().cycle();
    let answers = join_all(
        owners.iter().zip(actions).map(|(owner, action)| owner.post(&path, json!({"action": action}).to_string())),
    )
    .await;

    assert_eq!(count(&answers, CONFLICT), 19);
    assert_eq!(app.chain(reply.session()).await.len(), 2);
}

#[tokio::test]
async fn the_rate_limit_holds_across_instances_for_each_contact() {
    let app = App::with(&ada_with("rate_per_minute = 7")).await;
    let callers = twenty_of(&app, &app.caller("N").await).await;
    let burst = async || join_all(callers.iter().map(|caller| caller.propose("booking", json!({})))).await;

    assert_eq!(count(&burst().await, "429 RATE_LIMITED"), 13);
    app.clock.advance_seconds(45);
    assert_eq!(callers[0].book(1, "2027-05-08").await.headers["retry-after"], "15");
    assert_eq!(app.caller("Other").await.book(1, "2027-05-08").await.gist(), COUNTERED);
    app.clock.advance_seconds(15);
    assert_eq!(count(&burst().await, NEEDS_INFO), 7);
}
