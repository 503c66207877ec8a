//! `contact erase`: the contact's text leaves both tables, and the ledger still verifies.

use postern_platform::runtime::clock::Clock;
use postern_tests::{Answer, App, Assistant, Caller, Fault, Script, Upstream, http};
use serde_json::{Value, json};

use crate::shop::{Shop, id};
use crate::{ACCEPTED, ADA, CONFLICT, COUNTERED, ada_with, saying, standing};

/// It stands in all that the contact sends and is told, and in its name.
const MARK: &str = "Quokka";
const NOWHERE: [&str; 0] = [];

pub async fn erase(app: &App, contact: &str) -> Value {
    app.with_worker(app.json(&format!("contact erase {contact} --yes"))).await
}

async fn after(app: &App, seconds: i64) {
    app.clock.advance_seconds(seconds);
    app.run_jobs().await;
}

fn with_push(url: &str) -> Value {
    let mut params = saying(r#"{"skill": "searchOrders", "arguments": {"q": "Quokka"}}"#);
    params["configuration"] = json!({"taskPushNotificationConfig": {"id": MARK, "url": format!("{url}/{MARK}")}});
    params
}

async fn leave_text_everywhere(shop: &Shop, caller: &Caller) {
    let hook = Upstream::start().await;
    hook.script(|_| Script::Reply(500, String::new()));
    caller.rpc("SendMessage", with_push(&hook.url)).await;
    for _ in 0..8 {
        after(shop, 3600).await;
    }
    assert_eq!(shop.json("dead-letter list").await.as_array().unwrap().len(), 1);

    shop.json(&format!("contact set {} --attribute team={MARK}", caller.contact)).await;
    Assistant::new(shop).await.connect(&caller.key).await;
    let write = caller.call("refundOrder", json!({"id": 7, "amount": 5})).await;
    caller.post_json("/api/a2a/v1/links", json!({"taskId": id(&write)})).await;
    let mut question = saying("Refund order 7, says Quokka");
    question["message"]["contextId"] = json!(MARK);
    caller.rpc("SendMessage", question).await;
    for (fee, day) in [(5000, 1), (3700, 2), (3700, 3), (3700, 4), (3700, 5), (3700, 6), (3700, 7)] {
        shop.clock.advance_days(i64::from(day == 2));
        let terms = json!({"fee": fee, "date": format!("2027-05-0{day}"), "city": "Porto", "venue": MARK});
        caller.propose("booking", terms).await;
    }
    let large = caller.propose("booking", json!({"venue": MARK.repeat(70_000)})).await;
    caller.then(&large, json!({"terms": {"venue": MARK.repeat(80_000)}})).await;
    shop.tap.fail_one_call("TransactWriteItems", Fault::Down);
    assert_eq!(caller.propose("booking", json!({"venue": MARK.repeat(90_000)})).await.status, 503);
    caller.rpc("SendMessage", with_push(&hook.url)).await;
    for _ in 0..7 {
        caller.call("refundOrder", json!({"id": 8, "amount": 5})).await;
    }
    shop.run_jobs().await;
}

#[tokio::test]
async fn an_erasure_leaves_none_of_the_contacts_text_and_the_ledger_verifies() {
    let shop = Shop::open("", None).await;
    let bar = ADA.split_once("[represent]").unwrap().1;
    shop.apply("ada", &shop.config(&format!("notify.email = 'ada@example.com'\n[represent]{bar}"))).await;
    let caller = shop.caller_with(&format!("--agent ada --name {MARK} --tier trusted")).await;
    let bystander = shop.trusted().await;
    let theirs = bystander.call("refundOrder", json!({"id": 9, "amount": 5})).await;
    Box::pin(leave_text_everywhere(&shop, &caller)).await;
    shop.write("older.jws", shop.run("ledger seal").await.stdout);
    let (usage, found) = (shop.json("usage").await, shop.rows_with(MARK).await.join(" "));
    for place in
        ["contacts#", "contact:", "session#", "inbox#", "chunk#", "dead#", "dead-letter:", ".push.", "-outbox-"]
    {
        assert!(found.contains(place), "{place} is not among {found}");
    }

    assert_eq!(shop.run(&format!("contact erase {}", caller.contact)).await.code, 2);
    let erasure = erase(&shop, &caller.contact).await;
    assert_eq!(shop.rows_with(MARK).await, NOWHERE);
    assert_eq!((&erasure["sessions"], &erasure["payloadsLeft"]), (&json!(19), &json!(0)));

    let events = shop.chain(&format!("contact:{}", caller.contact)).await;
    assert_eq!(events.last().unwrap()["event"], "contact_erased");
    let verified = shop.json("ledger verify ledger.jsonl --jwks jwks.json --since older.jws").await;
    assert_eq!(verified["withheld"], erasure["payloads"]);
    shop.write("since.jsonl", shop.run("ledger export --since older.jws").await.stdout);
    shop.json("ledger verify since.jsonl --jwks jwks.json --since older.jws").await;
    assert_eq!(shop.json("usage").await.to_string(), usage.to_string().replace(MARK, "(erased)"));
    shop.json(&format!("ledger query --contact {}", caller.contact)).await;

    assert_eq!(caller.book(5000, "2027-06-01").await.gist(), "401 UNAUTHENTICATED");
    assert_eq!(bystander.book(5000, "2027-05-01").await.gist(), COUNTERED, "its date stays taken");
    assert_eq!(shop.chain(id(&theirs)).await[0]["payload"]["reply"]["write"]["arguments"]["id"], 9);
    assert_eq!(shop.inbox().await.len(), 0, "only the bystander's write waited, and that has expired");
    after(&shop, 2 * 86_400).await;
    after(&shop, 60).await;
    assert_eq!((shop.jobs().await, shop.rows_with(MARK).await), (0, vec![]));
    assert!(shop.with_worker(shop.run("doctor")).await.stdout.contains("ok    ledger"));
}

#[tokio::test]
async fn an_erased_contact_stays_out_and_its_name_is_free() {
    let app = App::with(&ada_with("knock = true")).await;
    let caller = app.caller(MARK).await;
    let knock = http().post(format!("{}/a2a/p/ada/knock", app.url)).json(&json!({"name": MARK, "message": "Hello"}));
    let knocked = Answer::to(knock).await;
    erase(&app, app.item_for(knocked.text("taskId")).await["contact"].as_str().unwrap()).await;
    assert_eq!((app.rows_with("knocks#").await, app.rows_with("Hello").await), (vec![], vec![]));
    assert_eq!(app.caller(MARK).await.contact, caller.contact, "a stranger's name is not theirs to free");

    erase(&app, &caller.contact).await;
    for change in ["trust ID trusted", "set ID --attribute a=b"] {
        assert!(app.refusal(&format!("contact {}", change.replace("ID", &caller.contact))).await.contains("erased"));
    }
    let namesake = app.caller(MARK).await;
    assert_ne!(namesake.contact, caller.contact);
    assert_eq!(erase(&app, &caller.contact).await["payloads"], 0);
    assert_eq!(namesake.book(5000, "2027-05-08").await.gist(), ACCEPTED);
}

#[tokio::test]
async fn a_declared_contact_a_reader_and_another_agents_owner_are_refused() {
    let app = App::with(&format!("{ADA}\n[contacts.Partner]\ntier = 'known'")).await;
    let (partner, other) = (app.caller("Partner").await, app.caller("Other").await);
    let path = |caller: &Caller| format!("/api/owner/v1/contacts/{}/erasure", caller.contact);
    let (admin, reader) = (app.holder_of(&app.token), app.json("admin-key create --read-only").await);
    assert_eq!(admin.post(&path(&partner), "").await.gist(), CONFLICT);
    assert_eq!(app.holder_of(reader["key"].as_str().unwrap()).post(&path(&other), "").await.status, 403);
    assert_eq!(
        [app.person("eve").post(&path(&other), "").await.status, admin.get(&path(&other)).await.status],
        [404; 2]
    );
    assert_eq!(other.book(5000, "2027-05-08").await.gist(), ACCEPTED);
}

#[tokio::test]
async fn a_request_that_was_let_in_before_the_erasure_is_erased_after_it() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    let gate = std::sync::Arc::new(tokio::sync::Notify::new());
    let held = gate.clone();
    shop.api.script(move |_| Script::Held(held.clone(), "{}"));
    let (task, ()) = tokio::join!(caller.call("searchOrders", json!({"q": MARK})), async {
        shop.api.next_call().await;
        erase(&shop, &caller.contact).await;
        gate.notify_one();
    });
    assert_eq!((standing(&task).as_str(), shop.rows_with(MARK).await.len()), ("COMPLETED autonomous", 2));
    after(&shop, 16 * 60).await;
    assert_eq!((shop.rows_with(MARK).await, shop.jobs().await), (vec![], 0));
}

#[tokio::test]
async fn an_erasure_ends_whole_whichever_of_its_writes_fails() {
    for seed in 0..6 {
        let (app, mut random) = (App::with(ADA).await, fastrand::Rng::with_seed(seed));
        let caller = app.caller(MARK).await;
        for fee in [3000, 3700, 5000] {
            caller.propose("booking", json!({"fee": fee, "date": "2027-05-08", "city": "Porto", "venue": MARK})).await;
        }
        let (admin, path) = (app.holder_of(&app.token), format!("/api/owner/v1/contacts/{}/erasure", caller.contact));
        admin.post(&path, "").await;
        for action in ["UpdateItem", "TransactWriteItems", "DeleteItem", "PutItem"] {
            app.tap.fail(action, Fault::None, random.usize(..3));
            app.tap.fail_one_call(action, [Fault::Down, Fault::StoredButFailed][random.usize(..2)]);
        }
        let began = app.clock.now();
        while admin.get(&path).await["endedAt"].is_null() {
            assert!(app.clock.now().duration_since(began).as_mins() < 15, "seed {seed}");
            app.run_jobs_through_faults().await;
            app.clock.advance_seconds(50);
        }
        app.tap.clear_faults();
        assert_eq!((app.rows_with(MARK).await, app.verify(&app.export().await).await.code), (vec![], 0), "seed {seed}");
    }
}

#[tokio::test]
async fn a_large_turn_whose_chunks_an_erasure_took_first_stops_nothing() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let late = caller.propose("booking", json!({"venue": MARK.repeat(70_000)})).await;
    app.store().delete_chunks_of(&caller.contact.parse().unwrap()).await.unwrap();
    assert_eq!(app.chain(late.session()).await[0].get("payload"), None);
    assert_eq!((erase(&app, &caller.contact).await["sessions"].take(), app.rows_with(MARK).await), (json!(1), vec![]));
}

#[tokio::test]
async fn an_erasure_does_not_end_while_the_index_lags_behind_it() {
    let app = App::with(ADA).await;
    let caller = app.caller(MARK).await;
    caller.propose("booking", json!({"venue": MARK})).await;
    let (admin, path) = (app.holder_of(&app.token), format!("/api/owner/v1/contacts/{}/erasure", caller.contact));
    admin.post(&path, "").await;
    let rows: Vec<_> = app.stored().await.into_iter().filter(|row| row.contains_key("by_time")).collect();
    for is_shown in [false, true] {
        for mut row in rows.clone() {
            row.retain(|name, _| is_shown || name != "by_time");
            app.put_row(&app.settings.tables.ledger, row).await;
        }
        after(&app, 5).await;
        assert_eq!(
            [admin.get(&path).await["endedAt"].is_string(), app.rows_with(MARK).await.is_empty()],
            [is_shown; 2]
        );
    }
}

#[tokio::test]
async fn an_erasure_whose_own_entry_never_shows_stops_waiting_for_it() {
    let app = App::with(ADA).await;
    let caller = app.caller(MARK).await;
    caller.propose("booking", json!({"venue": MARK})).await;
    let (admin, path) = (app.holder_of(&app.token), format!("/api/owner/v1/contacts/{}/erasure", caller.contact));
    admin.post(&path, "").await;
    let is_its_entry = |row: &std::collections::BTreeMap<String, _>| {
        row.contains_key("by_time") && format!("{row:?}").contains("contact_erased")
    };
    let mut row = app.stored().await.into_iter().find(is_its_entry).unwrap();
    row.remove("by_time");
    app.put_row(&app.settings.tables.ledger, row).await;
    for (seconds, has_ended) in [(5, false), (16 * 60, true)] {
        after(&app, seconds).await;
        assert_eq!(admin.get(&path).await["endedAt"].is_string(), has_ended);
    }
    assert_eq!(app.rows_with(MARK).await, [""; 0]);
}
