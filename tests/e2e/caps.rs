//! Everything that a contact can pile up has a cap, and one who reaches it costs the others nothing.

use futures::future::join_all;
use postern_tests::{Answer, App, Caller, Events, Upstream, gist, http};
use serde_json::{Value, json};

use crate::shop::{Shop, id};
use crate::{ACCEPTED, ADA, COUNTERED, ESCALATED, ada_with, booking, standing};

const AT_THE_LIMIT: &str = "429 LIMIT_REACHED";
const INBOX: &str = "/api/owner/v1/agents/ada/inbox";

/// A proposal with a term that the bar does not list, which always goes to the owner.
async fn escalate(caller: &Caller, rider: &str) -> Answer {
    caller.propose("booking", json!({"fee": 5000, "date": "2027-05-08", "city": "Porto", "rider": rider})).await
}

/// Opens a stream of the task, or returns the refusal's text.
async fn subscribe(caller: &Caller, task: &Value) -> Result<Events, String> {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "SubscribeToTask", "params": {"id": task["id"]}});
    let response =
        http().post(format!("{}/a2a/p/ada", caller.url)).bearer_auth(&caller.key).json(&call).send().await.unwrap();
    if response.status() == 429 { Err(response.text().await.unwrap()) } else { Ok(Events::of(response)) }
}

#[tokio::test]
async fn a_full_inbox_refuses_more_from_that_contact_and_shows_nothing_of_the_floor() {
    let app = App::with(&ada_with("limits.waiting_items = 2")).await;
    let (caller, other) = (app.caller("N").await, app.caller("O").await);
    let first = escalate(&caller, "1").await;
    escalate(&caller, "2").await;
    let before = app.stored().await;
    assert_eq!(escalate(&caller, "3").await.gist(), AT_THE_LIMIT);
    assert_eq!(caller.message(None, json!({"text": "Hello"})).await.status, 429);
    for fee in [4500, 3700, 1000] {
        assert_eq!(caller.book(fee, "2027-05-09").await.gist(), AT_THE_LIMIT, "{fee}");
    }
    assert_eq!(app.stored().await, before);

    assert_eq!(caller.book(5000, "2027-05-09").await.gist(), ACCEPTED);
    assert_eq!(escalate(&other, "1").await.gist(), ESCALATED);
    caller.then(&first, json!({"withdraw": true})).await;
    assert_eq!(caller.book(1000, "2027-05-10").await.gist(), COUNTERED);
}

#[tokio::test]
async fn waiting_bytes_and_a_tasks_messages_are_capped() {
    let app = App::with(&ada_with("limits = { waiting_bytes = 500000, messages_per_task = 3 }")).await;
    let (large, chatty) = (app.caller("Large").await, app.caller("Chatty").await);
    let task = large.say(None, &"x ".repeat(300_000)).await;
    for task in [Some(&task), None] {
        let refused = large.message(task, json!({"text": "More"})).await;
        assert!(refused.status == 429 && refused["error"]["message"].as_str().unwrap().contains("500000 bytes"));
    }

    let task = chatty.say(None, "One").await;
    for words in ["Two", "Three"] {
        assert_eq!(standing(&chatty.say(Some(&task), words).await), "INPUT_REQUIRED owner");
    }
    let refused = chatty.message(Some(&task), json!({"text": "Four"})).await;
    assert!(refused["error"]["message"].as_str().unwrap().contains("has had its 3 messages"));
}

#[tokio::test]
async fn notices_past_the_hours_limit_are_grouped_into_one() {
    let (app, receiver) = (App::start(None).await, Upstream::start().await);
    app.set_secret("hook", "s3cret").await;
    let notify =
        format!("notify = {{ email = 'a@example.com', webhook = {{ url = '{}', secret = 'hook' }} }}", receiver.url);
    app.apply("ada", &ada_with(&format!("{notify}\nknock = true\nlimits.notices_per_hour = 2"))).await;
    let (noisy, quiet) = (app.caller("Noisy").await, app.caller("Quiet").await);
    for number in 0..6 {
        escalate(&noisy, "more").await;
        noisy.with_key("").post_json("/a2a/p/ada/knock", json!({"name": number.to_string(), "message": "Hi"})).await;
    }
    escalate(&quiet, "one").await;
    noisy.book(5000, "2027-06-01").await;
    let sent = async || {
        app.run_jobs().await;
        let mut sent: Vec<_> = receiver
            .take_calls()
            .iter()
            .map(|call| format!("{} {}", call.json()["type"].as_str().unwrap(), call.json()["waiting"]))
            .collect();
        sent.sort();
        sent
    };
    assert_eq!(sent().await, [&["inbox.new null"; 5][..], &["proposal.accepted null"]].concat());
    app.clock.advance_seconds(3600);
    assert_eq!(sent().await, ["inbox.grouped 6"; 2]);
    assert_eq!(app.written("mail.jsonl").len(), 7);
}

#[tokio::test]
async fn streams_are_capped_for_a_contact_and_for_the_deployment_and_an_idle_one_ends() {
    let app = App::configured(|settings| settings.max_streams = 3).await;
    app.apply("ada", &ada_with("limits.streams = 2")).await;
    let (one, other) = (app.caller("One").await, app.caller("Other").await);
    let (first, second) = (one.task(None, booking(3000)).await, other.task(None, booking(3000)).await);
    let mut open = vec![subscribe(&one, &first).await.unwrap(), subscribe(&one, &first).await.unwrap()];
    assert!(subscribe(&one, &first).await.err().unwrap().contains("you have 2 streams open"));
    open.push(subscribe(&other, &second).await.unwrap());
    assert!(subscribe(&other, &second).await.err().unwrap().contains("this deployment has 3 streams open"));

    app.clock.advance_seconds(60);
    for stream in &mut open {
        assert_eq!(stream.gists().await, ["task INPUT_REQUIRED"]);
    }
    assert_eq!(gist(&subscribe(&one, &first).await.unwrap().next().await.unwrap()), "task INPUT_REQUIRED");
}

#[tokio::test]
async fn a_flood_costs_another_contact_and_the_owners_first_page_no_more_reads() {
    let (app, receiver) = (App::start(None).await, Upstream::start().await);
    app.set_secret("hook", "s3cret").await;
    let notify = format!("notify.webhook = {{ url = '{}', secret = 'hook' }}", receiver.url);
    app.apply("ada", &ada_with(&format!("{notify}\nrate_per_minute = 1000"))).await;
    let (flooder, usual, owner) = (app.caller("Flooder").await, app.caller("Usual").await, app.holder_of(&app.token));
    for _ in 0..50 {
        escalate(&usual, "a page's worth").await;
    }
    let cost = async |name: &str| {
        let partner = app.caller(name).await;
        app.tap.take_reads();
        assert_eq!(partner.book(3700, "2027-05-08").await.gist(), ESCALATED);
        let of_request = app.tap.take_reads();
        // In the default order, which contacts the page names depends on their random ids.
        assert_eq!(owner.get(&format!("{INBOX}?order=oldest")).await["items"].as_array().unwrap().len(), 50);
        let of_page = app.tap.take_reads();
        app.deliver(&json!({"measure": true})).await;
        (of_request, of_page, app.tap.take_reads())
    };
    // Measuring reads again what was sealed in the present minute.
    let work_in_the_next_minute = async || {
        app.clock.advance_seconds(59);
        app.run_jobs().await;
    };
    work_in_the_next_minute().await;
    cost("Warming").await;
    work_in_the_next_minute().await;
    let quiet = cost("Before").await;

    let task = flooder.task(None, booking(3000)).await;
    let mut refused = 0;
    for _ in 0..120 {
        refused += usize::from(escalate(&flooder, "flood").await.gist() == AT_THE_LIMIT);
    }
    let mut streams = Vec::new();
    for _ in 0..30 {
        streams.extend(subscribe(&flooder, &task).await);
    }
    receiver.take_calls();
    work_in_the_next_minute().await;
    let notices = receiver.take_calls().iter().filter(|call| call.json()["contact"] == flooder.contact).count();
    assert_eq!((refused, streams.len(), notices), (20, 20, 20));
    // An open stream polls its own task, which reads no item while nothing happens there.
    assert_eq!(cost("During").await, quiet);
}

#[tokio::test]
async fn many_waiting_items_are_settled_by_a_job() {
    let app = App::with(ADA).await;
    let (blocked, approved) = (app.caller("B").await, app.caller_with("--agent ada --name A --tier unknown").await);
    let mut held = Vec::new();
    for day in 10..22 {
        escalate(&blocked, "more").await;
        held.push(approved.book(5000, &format!("2027-06-{day}")).await);
    }
    app.json(&format!("contact trust {} blocked", blocked.contact)).await;
    app.answer(held[0].session(), "approve").await;
    assert_eq!((app.inbox().await.len(), app.jobs().await), (23, 2));
    app.run_jobs().await;
    assert_eq!(app.inbox().await.len(), 0);
    let outcomes = join_all(held.iter().map(|reply| approved.outcome(reply))).await;
    assert_eq!(outcomes.iter().map(Answer::gist).collect::<Vec<_>>(), [ACCEPTED; 12]);
    assert_eq!(app.chain(held[11].session()).await[1]["actor"]["type"], "admin");
}

#[tokio::test]
async fn the_inbox_comes_in_small_pages_of_summaries() {
    let shop = Shop::open("", None).await;
    let (caller, owner) = (shop.caller("N").await, shop.holder_of(&shop.token));
    let long = caller.say(None, &"Zzz ".repeat(200_000)).await;
    let item = shop.item_for(id(&long)).await;
    let path = format!("/api/owner/v1/inbox/{}", item["id"].as_str().unwrap());
    assert_eq!(owner.get(&path).await.body, item);
    let summary = owner.get(&format!("{INBOX}?view=summary")).await;
    assert!(summary["items"][0]["isCut"] == true && summary.body.to_string().len() < 3000);
    let listed = shop.run("inbox list").await.stdout;
    assert!(listed.len() < 3000 && listed.contains("postern inbox show"));
    assert!(shop.run(&format!("inbox show {}", item["id"].as_str().unwrap())).await.stdout.len() > 700_000);

    shop.answer(id(&long), "dismiss").await;
    assert_eq!(owner.get(&path).await.status, 404);
    for _ in 0..3 {
        caller.say(None, "Zzz").await;
    }
    let page = owner.get(&format!("{INBOX}?view=summary&limit=2")).await;
    assert_eq!((page["items"].as_array().unwrap().len(), &page["items"][0]["isCut"]), (2, &Value::Null));
    assert_eq!(
        owner.get(&format!("{INBOX}?after={}", page["next"].as_str().unwrap().replace('#', "%23"))).await["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    for (query, field) in [("limit=0", "limit"), ("limit=lots", "limit"), ("view=brief", "view")] {
        assert_eq!(owner.get(&format!("{INBOX}?{query}")).await["field"], field);
    }
}

#[tokio::test]
async fn strangers_share_a_few_streams() {
    let app = App::configured(|settings| settings.max_streams = 20).await;
    app.apply("ada", &ada_with("knock = true")).await;
    let mut opened = Vec::new();
    for _ in 0..3 {
        let knocked = app.holder_of("").post_json("/a2a/p/ada/knock", json!({"name": "S", "message": "Hi"})).await;
        opened
            .push(subscribe(&app.holder_of(knocked["key"].as_str().unwrap()), &json!({"id": knocked["taskId"]})).await);
    }
    assert_eq!(opened.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, true, false]);
}

#[tokio::test]
async fn an_items_weight_is_the_same_on_either_side_of_the_floor() {
    let app = App::with(ADA).await;
    for (name, fee) in [("Over", 3750), ("Under", 3650)] {
        assert_eq!(app.caller(name).await.book(fee, "2027-05-08").await.gist(), ESCALATED);
    }
    let weights: Vec<_> = app.stored().await.into_iter().filter_map(|mut row| row.remove("weight")).collect();
    assert_eq!((weights.len(), &weights[0]), (2, &weights[1]));
}
