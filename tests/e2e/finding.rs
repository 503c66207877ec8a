//! Searching and filtering an inbox and sessions, and a person's own lists.

use postern_tests::{Answer, App, Caller, http};
use serde_json::{Value, json};

use crate::auctions::{peer, set_peers};
use crate::{ADA, ESCALATED, ada_with};

const AGENT: &str = "/api/owner/v1/agents/ada";

/// A proposal that waits for the owner, since the bar does not know its `rider`.
async fn escalate(caller: &Caller, rider: &str) -> String {
    let answer =
        caller.propose("booking", json!({"fee": 5000, "date": "2027-05-08", "city": "Porto", "rider": rider})).await;
    assert_eq!(answer.gist(), ESCALATED);
    answer.session().to_owned()
}

/// The values of `field` on every page of a list, whose path has a query.
async fn all(reader: &Caller, path: &str, field: &str) -> Vec<String> {
    let (mut found, mut after) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = after {
        let page = reader.get(&format!("{path}&after={}", cursor.replace('#', "%23"))).await;
        let items = page["items"].as_array().unwrap_or_else(|| panic!("{}", page.body));
        found.extend(items.iter().map(|item| item[field].as_str().unwrap().to_owned()));
        after = page["next"].as_str().map(str::to_owned);
    }
    found
}

#[tokio::test]
async fn both_lists_find_by_contact_words_kind_and_day_on_pages_of_any_size() {
    let app = App::with(&ada_with("owners = ['ada']")).await;
    let (tejo, porto) = (app.caller("Téjo~Live").await, app.caller("Norte").await);
    let mut sent = Vec::new();
    for (caller, rider) in [(&tejo, "towels"), (&porto, "towels"), (&tejo, "piano"), (&porto, "fruit"), (&tejo, "tea")]
    {
        sent.push(escalate(caller, rider).await);
        app.clock.advance_days(1);
    }
    let owner = app.person("ada");
    for (query, expected) in [
        (format!("contact={}", tejo.contact), vec![0, 2, 4]),
        ("q=TEJO".to_owned(), vec![0, 2, 4]),
        ("q=towel+5,000".to_owned(), vec![0, 1]),
        (format!("q=towels&contact={}", porto.contact), vec![1]),
        ("since=2027-01-05&until=2027-01-06".to_owned(), vec![1, 2]),
        (format!("until=2027-01-06&contact={}", tejo.contact), vec![0, 2]),
        ("q=rider".to_owned(), vec![]),
    ] {
        let mut expected: Vec<_> = expected.iter().rev().map(|at: &usize| sent[*at].clone()).collect();
        assert_eq!(all(&owner, &format!("{AGENT}/sessions?limit=1&{query}"), "sessionId").await, expected, "{query}");
        let mut items = all(&owner, &format!("{AGENT}/inbox?limit=2&{query}"), "sessionId").await;
        items.sort();
        expected.sort();
        assert_eq!(items, expected, "{query}");
    }
    for (list, count) in [
        ("inbox?kind=Escalation", 5),
        ("inbox?kind=message", 0),
        ("sessions?kind=proposal", 5),
        ("sessions?kind=flow", 0),
    ] {
        assert_eq!(all(&owner, &format!("{AGENT}/{list}"), "sessionId").await.len(), count, "{list}");
    }
    for limit in [2, 50] {
        assert_eq!(all(&owner, &format!("{AGENT}/inbox?order=oldest&limit={limit}"), "sessionId").await, sent);
    }
    let row = owner.get(&format!("{AGENT}/sessions?limit=1")).await.body["items"][0].take();
    assert_eq!(
        (&row["details"]["fee"], &row["details"]["date"], &row["outcome"]),
        (&json!(5000), &json!("2027-05-08"), &json!("escalated"))
    );
    assert_eq!(all(&owner, &format!("{AGENT}/contacts?q=tejo"), "name").await, ["Téjo Live"]);
    assert_eq!(all(&owner, &format!("{AGENT}/keys?contact={}", porto.contact), "id").await, [porto.key_id.as_str()]);
    assert_eq!(app.json(&format!("inbox list --contact {} --search pia", tejo.contact)).await[0]["sessionId"], sent[2]);
}

#[tokio::test]
async fn a_filter_that_cannot_match_is_refused_and_none_reaches_another_agent() {
    let app = App::with(&ada_with("owners = ['ada']")).await;
    app.apply("bo", ADA).await;
    let (owner, other) = (app.person("ada"), app.caller_with("--agent bo --name B").await);
    escalate(&other, "towels").await;
    for list in ["inbox", "sessions", "keys", "grants"] {
        assert_eq!(owner.get(&format!("{AGENT}/{list}?contact={}", other.contact)).await["field"], "contact");
    }
    assert_eq!(owner.get(&format!("/api/owner/v1/contacts/{}", other.contact)).await.status, 404);
    for (query, field) in
        [("kind=deal", "kind"), ("limit=101", "limit"), ("since=1/2/2027", "since"), ("contact=B", "contact")]
    {
        for list in ["inbox", "sessions"] {
            assert_eq!(owner.get(&format!("{AGENT}/{list}?{query}")).await["field"], field, "{list}?{query}");
        }
    }
    assert_eq!(owner.get(&format!("{AGENT}/inbox?order=oldest&q=a")).await["field"], "order");
    for cursor in ["x", "9.", "999999999999999999.a", "%00"] {
        assert_eq!(owner.get(&format!("{AGENT}/inbox?order=oldest&after={cursor}")).await["items"], json!([]));
    }
}

#[tokio::test]
async fn a_first_page_costs_the_same_reads_with_ten_times_the_items() {
    let app = App::with(&ada_with("rate_per_minute = 1000\nlimits.waiting_items = 1000")).await;
    let (admin, partner, other) = (app.holder_of(&app.token), app.caller("P").await, app.caller("O").await);
    escalate(&partner, "towels").await;
    let cost_after = async |more: usize| {
        for _ in 0..more {
            app.clock.advance_seconds(1);
            escalate(&other, "tea").await;
        }
        let mut reads = Vec::new();
        for list in ["inbox", "sessions"] {
            let order = if list == "inbox" { "order=oldest" } else { "" };
            for query in [order, &format!("contact={}", partner.contact)] {
                app.tap.take_reads();
                let shown =
                    admin.get(&format!("{AGENT}/{list}?limit=5&{query}")).await["items"].as_array().unwrap().len();
                reads.push((shown, app.tap.take_reads()));
            }
        }
        reads
    };
    let few = cost_after(9).await;
    assert_eq!(few.iter().map(|(shown, _)| *shown).collect::<Vec<_>>(), [5, 1, 5, 1]);
    assert_eq!(cost_after(90).await, few);
}

#[tokio::test]
async fn an_item_says_when_its_date_has_gone_and_when_its_contact_named_itself() {
    let app = App::with(&ada_with("knock = true")).await;
    let partner = app.caller("Acme").await;
    let session = escalate(&partner, "towels").await;
    assert_eq!(app.item_for(&session).await["isDateClosed"], Value::Null);
    partner.book(5000, "2027-05-08").await;
    let item = app.item_for(&session).await;
    assert_eq!((&item["isDateClosed"], &item["isSelfNamed"]), (&json!(true), &Value::Null));

    let knock = http().post(format!("{}/a2a/p/ada/knock", app.url)).json(&json!({"name": "Acme", "message": "Hi"}));
    assert_eq!(app.item_for(Answer::to(knock).await.text("taskId")).await["isSelfNamed"], true);
}

#[tokio::test]
async fn a_person_finds_their_own_work_again_and_nobody_elses() {
    let app = App::with(ADA).await;
    let bidder = peer("audit", Some(json!({"text": "No"}))).await;
    set_peers(&app, &[("p", &bidder.url, "")]).await;
    let (ada, eve) = (app.person("ada"), app.person("eve"));
    let titles: Vec<_> = (0..27).map(|number| format!("Job {number}")).collect();
    for title in &titles {
        app.clock.advance_seconds(1);
        ada.post_json("/api/a2a/debates", json!({"topic": title, "participants": ["p"]})).await;
    }
    for title in &titles[..2] {
        app.clock.advance_seconds(1);
        ada.post_json("/api/a2a/auction", json!({"title": title, "description": "D", "inputData": {"a": 1}})).await;
        app.with_worker(ada.post_json("/api/a2a/tasks", json!({"peer": "p", "input": {"prompt": title}}))).await;
    }
    for (list, field, count) in [("debates", "topic", 27), ("auction", "taskTitle", 2), ("tasks", "prompt", 2)] {
        let (path, newest_first): (_, Vec<_>) =
            (format!("/api/a2a/{list}?"), titles[..count].iter().rev().cloned().collect());
        assert_eq!(all(&ada, &path, field).await, newest_first);
        assert!(all(&eve, &path, field).await.is_empty());
        assert_eq!(app.holder_of(&app.token).get(&path).await.status, 401);
    }
    let listed = app.run_with("auction list --json", &[("POSTERN_TOKEN", &ada.key)]).await.stdout;
    let id = serde_json::from_str::<Value>(&listed).unwrap()[0]["taskId"].take();
    assert_eq!(
        ada.get(&format!("/api/a2a/auction/{}?input=true", id.as_str().unwrap())).await["auction"]["inputData"],
        json!({"a": 1})
    );
    for line in ["debate list", "delegate --list"] {
        assert!(app.run_with(line, &[("POSTERN_TOKEN", &ada.key)]).await.stdout.contains("Job 1"));
    }
    assert!(ada.get("/api/owner/v1/capabilities").await["items"][0]["capabilities"].to_string().contains("audit"));

    app.clock.advance_days(91);
    for list in ["debates", "auction", "tasks"] {
        assert!(all(&app.person("ada"), &format!("/api/a2a/{list}?"), "topic").await.is_empty());
    }
}
