//! Owners change the bar and the flows through the owner API, where the agent's file allows it.

use postern_tests::{Answer, App, Caller};
use serde_json::{Value, json};

use crate::flows::GOODWILL;
use crate::shop::{Shop, id};
use crate::{ACCEPTED, COUNTERED, ada_with, standing};

pub const BAR: &str = "/api/owner/v1/agents/ada/bar";
pub const FLOWS: &str = "/api/owner/v1/agents/ada/flows";
const OWNERS: &str = "owners = ['ada', 'bo']";

/// The edit that sets these values, by their JSON pointers.
pub fn edit(was: &Value, values: &[(&str, Value)]) -> Value {
    let mut now = was.clone();
    for (pointer, value) in values {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        now.pointer_mut(parent).unwrap()[name] = value.clone();
    }
    json!({"was": was, "now": now})
}

pub async fn bar(owner: &Caller) -> Value {
    owner.get(BAR).await.body["bar"].take()
}

#[tokio::test]
async fn an_owner_rehearses_a_new_floor_and_saves_it_as_a_revision() {
    let app = App::with(&ada_with(&format!("{OWNERS}\neditable = ['represent']"))).await;
    let owner = app.person("ada");
    assert_eq!(app.caller("N").await.book(3000, "2027-05-08").await.gist(), COUNTERED);
    let values = [("/kinds/booking/price/floor", json!(" 2,500 ")), ("/kinds/booking/allow/city", json!([" Lisbon"]))];
    let (lower, before) = (edit(&bar(&owner).await, &values), app.stored().await);
    let rehearsed = owner.post_json(&format!("{BAR}/check"), lower.clone()).await.body["proposals"][0].take();
    assert_eq!([&rehearsed["before"]["outcome"], &rehearsed["after"]["outcome"]], ["countered", "accepted"]);
    assert_eq!(app.stored().await, before);

    for _ in 0..2 {
        assert_eq!(owner.post_json(BAR, lower.clone()).await["revision"], 2);
    }
    assert_eq!(app.caller("O").await.book(3000, "2027-05-08").await.gist(), ACCEPTED);
    let revision = owner.get("/api/owner/v1/agents/ada/revisions").await.body["items"][0].take();
    assert_eq!(
        revision["edited"],
        json!(["represent.kinds.booking.allow.city", "represent.kinds.booking.price.floor"])
    );
    assert_eq!(
        (&revision["actor"]["type"], &app.json("history --agent ada").await[0]["change"]),
        (&json!("user"), &json!("console"))
    );
    assert!(!json!(app.export().await).to_string().contains(":2500"));

    for (pointer, value, field) in [
        ("/kinds/booking/price/floor", json!(9000), "now.kinds.booking.price.floor"),
        ("/kinds/booking/price/ask", json!("5.000"), "now.kinds.booking.price.ask"),
        ("/kinds/booking/allow/city", json!(["${CITY}"]), "now.kinds.booking.allow.city.0"),
        ("/calendars", json!([{"url": "https://example.com/a.ics"}]), "now.calendars"),
    ] {
        let bad = edit(&bar(&owner).await, &[(pointer, value)]);
        assert_eq!(owner.post_json(&format!("{BAR}/check"), bad.clone()).await["faults"][0]["field"], field);
        assert_eq!(owner.post_json(BAR, bad).await["field"], field);
    }
}

#[tokio::test]
async fn two_owners_who_edit_at_once_lose_nothing() {
    let app = App::with(&ada_with(&format!("{OWNERS}\neditable = ['represent']"))).await;
    let (ada, bo) = (app.person("ada"), app.person("bo"));
    let was = bar(&ada).await;
    let price = |name: &str, value: u32| edit(&was, &[(&format!("/kinds/booking/price/{name}"), json!(value))]);
    let statuses = |answers: [Answer; 2]| answers.map(|answer| answer.status);
    let apart = tokio::join!(ada.post_json(BAR, price("floor", 3000)), bo.post_json(BAR, price("ask", 6000)));
    assert_eq!(statuses(apart.into()), [200, 200]);
    let mut same =
        statuses(tokio::join!(ada.post_json(BAR, price("margin", 1)), bo.post_json(BAR, price("margin", 2))).into());
    same.sort_unstable();
    assert_eq!(same, [200, 409]);

    let checked = bo.post_json(&format!("{BAR}/check"), price("floor", 3100)).await;
    assert_eq!(checked["conflicts"], json!([{"field": "kinds.booking.price.floor", "theirs": 3000, "yours": 3100}]));
    let saved = bo.post_json(BAR, checked["rebased"].clone()).await.body["bar"]["kinds"]["booking"]["price"].take();
    assert_eq!([&saved["floor"], &saved["ask"]], [3100, 6000]);
}

#[tokio::test]
async fn without_editable_no_route_of_an_owner_shows_or_changes_a_floor() {
    let app = App::with(&ada_with(OWNERS).replace("3700", "3779.5")).await;
    let (owner, caller) = (app.person("ada"), app.caller("N").await);
    let session = caller.book(3750, "2027-05-08").await.session().to_owned();
    let item = app.item_for(&session).await;
    let ids = [
        ("{agent}", "ada"),
        ("{session}", &session),
        ("{contact}", &caller.contact),
        ("{item}", item["id"].as_str().unwrap()),
    ];
    let paths = app.get("/openapi.json").await.body["paths"].take();
    let mut answered = 0;
    for (path, _) in
        paths.as_object().unwrap().iter().filter(|(path, it)| path.starts_with("/api/owner") && it["get"].is_object())
    {
        let digest = owner.get("/api/owner/v1/agents").await.body["items"][0]["config"][0].take();
        let path = ids
            .iter()
            .fold(path.replace("{digest}", digest.as_str().unwrap()), |path, (name, id)| path.replace(name, id));
        let answer = owner.get(&path).await;
        assert!(!answer.body.to_string().contains("3779.5") && answer["base64"].is_null(), "{path}");
        answered += usize::from(answer.status == 200);
    }
    assert!(answered > 15, "{answered}");
    let guess = json!({"archetype": "talent", "kinds": {}});
    for path in [BAR, &format!("{BAR}/check")] {
        assert_eq!(owner.post_json(path, json!({"was": guess, "now": guess})).await.status, 403);
    }
    let offer = json!({"kind": "booking", "terms": {"fee": 3750, "date": "2027-05-08", "city": "Porto"}});
    let trial = owner.post_json("/api/owner/v1/agents/ada/try", json!({"tier": "known", "proposal": offer})).await;
    assert!(trial.status == 200 && !trial.body.to_string().contains("3779.5"));
}

pub fn look_up() -> Value {
    json!({"id": "lookUp", "description": "Look an order up", "inputs": {"id": "integer"}, "reply": "It is {{order.served}}.",
        "steps": [{"id": "order", "tools": ["getOrder"], "arguments": {"id": "{{input.id}}"}}]})
}

#[tokio::test]
async fn a_flow_is_checked_and_tried_with_no_write_and_runs_once_it_is_saved() {
    let shop = Shop::open(&format!("{OWNERS}\neditable = ['flows']\n{GOODWILL}"), None).await;
    let (owner, caller) = (shop.person("ada"), shop.trusted().await);
    let (goodwill, before) = (owner.get(FLOWS).await.body["flows"][0].take(), shop.stored().await);
    let trial = async |input: Value, answers: Value| {
        let edit = edit(&goodwill, &[("/steps/2/arguments/amount", json!(9))]);
        owner
            .post_json(
                &format!("{FLOWS}/try"),
                json!({"edit": edit, "tier": "trusted", "input": input, "answers": answers}),
            )
            .await
    };
    assert_eq!(trial(json!({"id": "seven-ish"}), json!({})).await["field"], "input.id");
    assert_eq!(trial(json!({"id": "7"}), json!({})).await["question"]["prompt"], "What went wrong with GET /orders/7?");
    assert_eq!(trial(json!({"id": 7}), json!({"why": "Dunno"})).await["field"], "answers.why");
    let done = trial(json!({"id": 7}), json!({"why": "broken"})).await;
    assert_eq!(
        done["writes"],
        json!([{"step": "refund", "skill": "refundOrder", "arguments": {"id": 7, "amount": 9}}])
    );
    assert_eq!(done["reply"]["text"], "Done, as you said Broken.");
    assert!(shop.api.take_lines().iter().all(|line| line.starts_with("GET")) && shop.stored().await == before);

    for (pointer, value, field) in [
        ("/steps/0/tools", json!(["getOrders"]), "now.steps.0.tools"),
        ("/steps/0/arguments/id", json!("{{later.id}}"), "now.steps.0.arguments"),
        ("/steps/0/arguments/id", Value::Null, "now.steps.0.arguments.id"),
        ("/id", json!("getOrder"), "now.id"),
        ("/wraps", json!(["getOrder"]), "now.wraps"),
    ] {
        let new = json!({"now": edit(&look_up(), &[(pointer, value)])["now"]});
        assert_eq!(owner.post_json(&format!("{FLOWS}/check"), new.clone()).await["faults"][0]["field"], field);
        assert_eq!(owner.post_json(FLOWS, new).await.status, 400);
    }
    assert_eq!(owner.post_json(FLOWS, json!({"now": look_up()})).await["revision"], 2);
    let task = caller.call("lookUp", json!({"id": 8})).await;
    assert_eq!(
        (standing(&task), crate::shop::said(&task)),
        ("COMPLETED autonomous".to_owned(), "It is GET /orders/8.")
    );
    let run = owner.get("/api/owner/v1/agents/ada/sessions?kind=flow").await.body["items"][0].take();
    assert_eq!((&run["sessionId"], &run["details"]), (&json!(id(&task)), &json!({"id": 8})));

    // A new order, and changes to two steps, all stand. A removal does not discard them.
    let steps = &goodwill["steps"];
    let reordered = json!([steps[0], steps[3], steps[1], steps[2]]);
    for change in [("/steps/1/prompt", json!("Why?")), ("/steps", reordered), ("/steps/2/arguments/amount", json!(6))] {
        assert_eq!(shop.person("bo").post_json(FLOWS, edit(&goodwill, &[change])).await.status, 200);
    }
    for removal in [json!({"was": goodwill, "now": null}), edit(&goodwill, &[("/steps", json!([steps[0], steps[1]]))])]
    {
        assert_eq!(owner.post_json(FLOWS, removal).await.status, 409);
    }
    let steps = owner.get(FLOWS).await.body["flows"][0]["steps"].take();
    assert_eq!((&steps[2]["prompt"], &steps[3]["arguments"]["amount"]), (&json!("Why?"), &json!(6)));
    assert_eq!(owner.post_json(FLOWS, edit(&look_up(), &[("/id", json!("find"))])).await["field"], "now.id");
}

#[tokio::test]
async fn without_editable_a_flow_can_only_be_checked_and_copied() {
    let shop = Shop::open(OWNERS, None).await;
    let (owner, new) = (shop.person("ada"), json!({"now": look_up()}));
    assert_eq!(owner.post_json(FLOWS, new.clone()).await.status, 403);
    assert_eq!(owner.post_json(&format!("{FLOWS}/try"), json!({"edit": new, "tier": "trusted"})).await.status, 403);
    assert_eq!(shop.person("eve").post_json(&format!("{FLOWS}/check"), new.clone()).await.status, 404);
    let checked = owner.post_json(&format!("{FLOWS}/check"), new).await;
    shop.apply("ada", &(shop.config(OWNERS) + checked.text("toml"))).await;
    assert_eq!(standing(&shop.trusted().await.call("lookUp", json!({"id": 8})).await), "COMPLETED autonomous");
}

#[tokio::test]
async fn edits_cannot_grow_a_config_past_the_limit_but_can_shrink_a_file_that_is() {
    let settings = format!("{OWNERS}\neditable = ['flows']");
    let shop = Shop::open(&settings, None).await;
    let owner = shop.person("ada");
    let asking = |id: &str, prompt: &str, choices: usize| {
        let choices: Vec<_> = (0..choices).map(|number| number.to_string()).collect();
        let step = json!({"id": "ask", "ask": "caller", "prompt": prompt, "choices": choices});
        json!({"now": {"id": id, "description": "Asks", "steps": [step]}})
    };
    assert_eq!(owner.post_json(FLOWS, asking("first", "Which?", 6000)).await.status, 200);
    for too_much in [asking("second", "Which?", 6000), asking("second", &"Why? ".repeat(50_000), 0)] {
        let refused = owner.post_json(FLOWS, too_much).await;
        assert_eq!(refused["field"], "now");
        assert!(refused.body.to_string().contains("over 256 KiB or 10000 values"), "{}", refused.body);
    }

    let step = format!("{{ id = 'ask', ask = 'caller', prompt = '{}' }}", "Why? ".repeat(60_000));
    let large = format!("{settings}\n[[flows]]\nid = 'large'\ndescription = 'Asks why'\nsteps = [{step}]\n");
    let shop = Shop::open(&large, None).await;
    let owner = shop.person("ada");
    let was = owner.get(FLOWS).await.body["flows"][0].take();
    for (description, status) in [("Asks why, at length", 400), ("Asks", 200)] {
        assert_eq!(owner.post_json(FLOWS, edit(&was, &[("/description", json!(description))])).await.status, status);
    }
    let shop = Shop::open(&large.replace("editable = ['flows']", ""), None).await;
    let drawn = shop.person("ada").post_json(&format!("{FLOWS}/check"), asking("small", "Which?", 2)).await;
    assert!(drawn.text("toml").contains("Which?"));
}

#[tokio::test]
async fn an_owner_cannot_loosen_a_flow_that_wraps_a_tool() {
    let step = "{ id = 'order', tools = ['getOrder'], arguments = { id = 7 } }";
    let flow = format!("[[flows]]\nid = 'f'\ndescription = 'D'\nwraps = ['getOrder']\nsteps = [{step}]");
    let shop = Shop::open(&format!("{OWNERS}\neditable = ['flows']\n{flow}"), None).await;
    let owner = shop.person("ada");
    let was = owner.get(FLOWS).await.body["flows"][0].take();
    let loosened = edit(&was, &[("/steps/0/arguments/id", json!(9))]);
    assert_eq!(
        owner.post_json(&format!("{FLOWS}/try"), json!({"edit": loosened, "tier": "trusted"})).await["field"],
        "now.wraps"
    );
    assert_eq!(owner.post_json(FLOWS, loosened).await["field"], "now.wraps");
    assert_eq!(owner.post_json(FLOWS, edit(&was, &[("/description", json!("Order 7"))])).await.status, 200);
}
