//! Flows: steps joined into one skill, which stop for a person and survive a crash.

use postern_tests::{Caller, Script, Upstream};
use serde_json::{Value, json};

use crate::auctions::{peer, set_peers};
use crate::backend::snapshot;
use crate::shop::{NO_CALLS, Shop, id, result, said};
use crate::{saying, standing};

/// A read, a question, a write, and a read again.
pub const GOODWILL: &str = r#"
[[flows]]
id = "goodwill"
description = "Grant a goodwill gesture"
inputs = { id = "integer" }
reply = "Done, as you said {{why}}."
steps = [
  { id = "order", tools = ["getOrder"], arguments = { id = "{{input.id}}" } },
  { id = "why", ask = "caller", prompt = "What went wrong with {{order.served}}?", choices = ["Late", "Broken"] },
  { id = "refund", tools = ["refundOrder"], arguments = { id = "{{input.id}}", amount = 5 }, when = { why = "broken" } },
  { id = "check", tools = ["getSalesReport", "getStockReport"], prompt = "Get the stock report" },
]
"#;

fn flow(steps: &str) -> String {
    format!("[[flows]]\nid = 'f'\ndescription = 'Do it'\nsteps = [{steps}]")
}

async fn after_jobs(shop: &Shop, caller: &Caller, task: &Value) -> Value {
    shop.run_jobs().await;
    caller.reread(task).await
}

#[tokio::test]
async fn a_flow_stops_for_an_answer_and_for_its_write_and_then_goes_on() {
    let shop = Shop::open(GOODWILL, None).await;
    let caller = shop.trusted().await;
    let task = caller.say(None, "Grant a goodwill gesture").await;
    assert_eq!(task["metadata"]["decision"]["missing"], json!(["id"]));
    let task = caller.say(Some(&task), "7").await;
    assert_eq!(said(&task), "What went wrong with GET /orders/7? Answer one of `Late`, `Broken`.");
    assert_eq!(standing(&caller.say(Some(&task), "Dunno").await), "INPUT_REQUIRED caller");
    assert_eq!(standing(&caller.say(Some(&task), " broken. ").await), "INPUT_REQUIRED confirmation");
    assert_eq!(standing(&caller.say(Some(&task), "yes").await), "INPUT_REQUIRED confirmation");
    assert_eq!(shop.api.take_lines(), ["GET /orders/7"]);

    shop.answer(id(&task), "confirm").await;
    let done = after_jobs(&shop, &caller, &task).await;
    assert_eq!(done["artifacts"][0]["parts"][1]["data"]["served"], "GET /stock/report");
    assert_eq!(result(&done)["text"], "Done, as you said Broken.");
    assert_eq!(shop.api.take_lines(), ["POST /orders/7/refund", "GET /stock/report"]);

    let late = caller.say(Some(&caller.call("goodwill", json!({"id": 8})).await), "Late").await;
    let admin = shop.holder_of(&shop.token);
    let run = admin.get(&format!("/api/owner/v1/sessions/{}", id(&late))).await.body["run"].take();
    let statuses: Vec<_> = run["steps"].as_array().unwrap().iter().map(|step| &step["status"]).collect();
    assert_eq!(statuses, ["done", "done", "skipped", "done"]);
    assert_eq!(run["flow"]["steps"][2]["uses"], json!(["input", "why"]));
    caller.say(None, "Get order 9").await;
    assert_eq!(
        admin.get("/api/owner/v1/agents/ada/sessions?flow=goodwill").await["items"].as_array().unwrap().len(),
        2
    );
}

#[tokio::test]
async fn a_flow_killed_at_any_step_resumes_and_repeats_no_write() {
    let steps = "{ id = 'a', tools = ['getSalesReport'] }, { id = 'b', tools = ['refundOrder'], arguments = { id = 7, amount = 5 } },
        { id = 'c', tools = ['getStockReport'] }, { id = 'd', tools = ['getOrder'], arguments = { id = 7 } }";
    let shop = Shop::open(&flow(steps), None).await;
    let caller = shop.trusted().await;
    let mut params = saying(r#"{"skill": "f"}"#);
    params["configuration"] = json!({"returnImmediately": true});
    let mut worker = shop.process("worker").await;
    let task = caller.rpc("SendMessage", params).await.body["result"]["task"].take();

    let mut calls = Vec::new();
    for hangs_at in ["GET /sales/report", "GET /stock/report", "GET /orders/7"] {
        shop.api
            .script(move |call| if call.line == hangs_at { Script::Hang } else { Script::Reply(200, "{}".to_owned()) });
        worker.begin(json!({"Records": [{"body": json!({"dynamodb": {"Keys": {"pk": {"S": format!("job#{}.advance", id(&task))}}}}).to_string()}]}));
        while calls.last().is_none_or(|last| last != hangs_at) {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            calls.extend(shop.api.take_lines());
        }
        worker.stop().await;
        worker = shop.process("worker").await;
        shop.lapse_leases().await;
        if calls.len() == 1 {
            shop.api.script(|_| Script::Reply(200, "{}".to_owned()));
            shop.run_jobs().await;
            shop.answer(id(&task), "confirm").await;
        }
    }
    shop.api.script(|_| Script::Reply(200, "{}".to_owned()));
    assert_eq!(standing(&after_jobs(&shop, &caller, &task).await), "COMPLETED autonomous");
    calls.extend(shop.api.take_lines());
    let (sales, stock, order) = ("GET /sales/report", "GET /stock/report", "GET /orders/7");
    assert_eq!(calls, [sales, sales, "POST /orders/7/refund", stock, stock, order, order]);
}

#[tokio::test]
async fn tiers_hold_at_every_step() {
    let tiers = "tiers.known.tools = ['goodwill', 'get*']";
    let shop = Shop::open(&format!("{tiers}\n{GOODWILL}"), None).await;
    let known = shop.caller("Known").await;
    for (why, expected, calls) in [
        ("Broken", "FAILED autonomous", &["GET /orders/7"][..]),
        ("Late", "INPUT_REQUIRED owner", &["GET /orders/7", "GET /stock/report"]),
    ] {
        let task = known.call("goodwill", json!({"id": 7})).await;
        shop.run_jobs().await;
        assert_eq!((standing(&task).as_str(), shop.api.take_lines().len()), ("INPUT_REQUIRED owner", 0));
        shop.answer(id(&task), "approve").await;
        shop.run_jobs().await;
        assert_eq!(standing(&known.say(Some(&task), why).await), expected);
        assert_eq!(shop.api.take_lines(), calls);
    }
    assert_eq!(shop.inbox().await[0]["draft"]["text"], "Done, as you said Late.");
}

#[tokio::test]
async fn a_peer_and_the_owner_can_be_asked_and_an_answer_cannot_change_what_the_flow_fixes() {
    let steps = "{ id = 'view', peer = 'expert', prompt = 'Refund it?' },
        { id = 'ok', ask = 'owner', prompt = 'The expert says: {{view.text}}', choices = ['Yes', 'No'] },
        { id = 'pay', tools = ['refundOrder'], arguments = { id = 7 }, when = { ok = 'yes' } }";
    let (shop, expert) = (Shop::open(&flow(steps), None).await, peer("", Some(json!({"text": "Do {{ok}}"}))).await);
    set_peers(&shop, &[("expert", &expert.url, "")]).await;
    let caller = shop.trusted().await;
    let task = caller.call("f", json!({})).await;
    let item = shop.item_for(id(&task)).await;
    assert_eq!(
        (&item["recommendation"]["why"], &item["choices"]),
        (&json!("The expert says: Do {{ok}}"), &json!(["Yes", "No"]))
    );
    caller.say(Some(&task), "Yes").await;
    assert!(shop.refusal(&shop.answering(id(&task), "respond Maybe").await).await.contains("answer `Yes`, `No`"));

    shop.answer(id(&task), "respond yes").await;
    assert_eq!(after_jobs(&shop, &caller, &task).await["metadata"]["decision"]["missing"], json!(["amount"]));
    let task = caller.task(Some(&task), json!({"data": {"amount": 3, "id": 99}})).await;
    assert_eq!(shop.item_for(id(&task)).await["write"]["arguments"], json!({"amount": 3, "id": 7}));
    assert!(!task.to_string().contains("The expert says"));
    caller.rpc("CancelTask", json!({"id": task["id"]})).await;
    shop.run_jobs().await;
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn a_peer_that_is_down_for_a_while_is_asked_once_and_its_answer_is_found() {
    let (shop, expert) =
        (Shop::open(&flow("{ id = 'view', peer = 'expert', prompt = 'Well?' }"), None).await, Upstream::start().await);
    set_peers(&shop, &[("expert", &expert.url, "")]).await;
    let answering = |card: u16, rpc: u16| {
        expert.script(move |call| {
            if call.line.starts_with("GET") {
                let interface = json!({"url": "/", "protocolBinding": "JSONRPC"});
                return Script::Reply(card, json!({"supportedInterfaces": [interface]}).to_string());
            }
            let (context, mut task) = (call.json()["params"]["contextId"].take(), snapshot("COMPLETED", &["Fine"]));
            if context.is_string() {
                task = json!({"tasks": [{"id": "b-1", "contextId": context, "history": [{"messageId": context}]}]});
            }
            Script::Reply(rpc, json!({"result": task}).to_string())
        });
    };
    let (caller, mut params) = (shop.trusted().await, saying(r#"{"skill": "f"}"#));
    params["configuration"] = json!({"returnImmediately": true});
    let task = caller.rpc("SendMessage", params).await.body["result"]["task"].take();

    let mut heard = Vec::new();
    for (card, rpc) in [(503, 0), (200, 429), (200, 502), (200, 503), (200, 200)] {
        answering(card, rpc);
        shop.run_jobs().await;
        shop.clock.advance_seconds(5);
        let posts = expert.take_calls().into_iter().filter(|call| call.line.starts_with("POST"));
        heard.extend(posts.map(|call| format!("{} {rpc}", call.json()["method"].as_str().unwrap())));
    }
    assert_eq!(heard, ["SendMessage 429", "SendMessage 502", "ListTasks 503", "ListTasks 200", "GetTask 200"]);
    assert_eq!(standing(&caller.reread(&task).await), "COMPLETED autonomous");
}

#[tokio::test]
async fn a_flow_that_could_not_run_is_refused_at_its_field() {
    let shop = Shop::open("", None).await;
    shop.write("config/peers.toml", "");
    for (steps, field) in [
        ("{ id = 'a', peer = 'typo', prompt = 'A' }", "steps.0.peer"),
        ("{ id = 'a', ask = 'owner', prompt = '{{input' }", "steps.0.prompt"),
        (
            "{ id = 'a', ask = 'owner', prompt = 'A', choices = ['Yes, do'] }, { id = 'b', tools = ['getOrder'], when = { a = 'yes' } }",
            "steps.1.when",
        ),
        ("{ id = 'a', tools = ['getOder'] }", "steps.0.tools"),
        ("{ id = 'a', tools = ['f'] }", "steps.0.tools"),
        ("{ id = 'a', tools = ['getOrder'], arguments = { order = 1 } }", "steps.0.arguments.order"),
        ("{ id = 'a', ask = 'caller', prompt = '{{b}}' }, { id = 'b', ask = 'owner', prompt = 'B' }", "steps.0.prompt"),
        ("{ id = 'a', ask = 'caller', prompt = '{{input.id}}' }", "steps.0.prompt"),
        ("{ id = 'a', ask = 'caller', peer = 'p', prompt = 'A' }", "steps.0`"),
        ("{ id = 'a', peer = 'p' }", "steps.0.prompt"),
        ("", "steps`"),
    ] {
        shop.write("config/agents/ada.toml", shop.config(&flow(steps)));
        let refusal = shop.refusal("check config").await;
        assert!(refusal.contains(&format!("`flows.0.{field}")), "{refusal}");
    }
}

#[tokio::test]
async fn a_demotion_takes_a_waiting_write_from_the_caller_and_stops_the_run() {
    let shop = Shop::open(&format!("tiers.known.tools = ['*Order']\n{GOODWILL}"), None).await;
    let caller =
        shop.caller_with("--agent ada --name T --tier trusted --scope a2a --scope mcp:* --scope confirm").await;
    let asked = caller.call("goodwill", json!({"id": 7})).await;
    let write = caller.say(Some(&caller.call("goodwill", json!({"id": 8})).await), "Broken").await;
    let confirmation = caller.mcp("answer", json!({"taskId": write["id"]})).await["confirmation"].take();
    shop.json(&format!("contact trust {} known", caller.contact)).await;
    shop.api.take_lines();

    assert_eq!(said(&caller.say(Some(&asked), "Late").await), "This flow is no longer open to you.");
    assert_eq!(
        caller.mcp("confirm", json!({"taskId": write["id"], "confirmation": confirmation})).await["code"],
        "CONFLICT"
    );
    assert!(shop.refusal(&shop.answering(id(&write), "confirm").await).await.contains("tier has changed"));
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn a_typed_answer_is_checked_and_a_run_that_stops_after_a_write_says_so() {
    let steps = "{ id = 'sum', ask = 'owner', prompt = 'How much?', type = 'number' },
        { id = 'pay', tools = ['refundOrder'], arguments = { id = 7, amount = '{{sum}}' }, when = { sum = 5 } },
        { id = 'note', ask = 'owner', prompt = 'Why?', when = { 'pay.misspelt' = 1 } }";
    let shop = Shop::open(&flow(steps), None).await;
    let caller = shop.trusted().await;
    let task = caller.call("f", json!({})).await;
    assert!(shop.refusal(&shop.answering(id(&task), "respond 5~dollars").await).await.contains("a number alone"));
    for answer in ["respond 5.0", "confirm"] {
        shop.answer(id(&task), answer).await;
        shop.run_jobs().await;
    }
    let told = "This flow needs `pay.misspelt`, which has no value. 2 of 3 steps are done. They made a change, which is not undone. These writes stand: `pay`.";
    assert_eq!((said(&caller.reread(&task).await), &shop.item_for(id(&task)).await["kind"]), (told, &json!("review")));

    let private = caller.call("f", json!({})).await;
    shop.answer(id(&private), "respond 987654321").await;
    let done = after_jobs(&shop, &caller, &private).await;
    assert!(standing(&done) == "COMPLETED autonomous" && !done.to_string().contains("987654321"));
}

#[tokio::test]
async fn however_a_run_stops_after_a_write_the_caller_and_the_owner_learn_that_it_stands() {
    let steps = "{ id = 'charge', tools = ['refundOrder'], arguments = { id = 7, amount = 5 } },
        { id = 'why', ask = 'caller', prompt = 'Why?' },
        { id = 'ship', tools = ['refundOrder'], arguments = { id = 8, amount = 5 } }";
    let shop = Shop::open(&flow(steps), None).await;
    shop.api.script(|call| Script::Reply(if call.line.contains("/8/") { 409 } else { 200 }, "{}".to_owned()));
    let caller = shop.trusted().await;
    for (way, state) in [
        ("confirm", "FAILED"),
        ("dismiss", "REJECTED"),
        ("lapse", "CANCELED"),
        ("CancelTask", "CANCELED"),
        (" Cancel. ", "CANCELED"),
    ] {
        let task = caller.call("f", json!({})).await;
        shop.answer(id(&task), "confirm").await;
        shop.run_jobs().await;
        caller.say(Some(&task), if way == " Cancel. " { way } else { "I cancel too often" }).await;
        match way {
            "confirm" | "dismiss" => _ = shop.run(&shop.answering(id(&task), way).await).await,
            "CancelTask" => _ = caller.rpc(way, json!({"id": task["id"]})).await,
            "lapse" => shop.clock.advance_days(2),
            _ => {}
        }

        let ended = after_jobs(&shop, &caller, &task).await;
        assert!(standing(&ended).starts_with(state), "{way}: {ended}");
        assert!(said(&ended).ends_with("which is not undone. These writes stand: `charge`."), "{way}: {ended}");
        let item = shop.item_for(id(&task)).await;
        assert_eq!((&item["kind"], &item["recommendation"]["why"]), (&json!("review"), &json!(said(&ended))), "{way}");
    }
}

#[tokio::test]
async fn a_condition_that_can_never_match_is_refused() {
    let shop = Shop::open("", None).await;
    shop.write("config/peers.toml", "[[peers]]\nname = 'p'\nurl = 'http://127.0.0.1:9'");
    let never = [
        "'input.amount' = '>= 50'",
        "'input.amount' = 'fifty'",
        "'input.count' = 1.5",
        "'input.rush' = 'yes'",
        "'input.note' = '!= x'",
        "'order.total' = ' > 50'",
        "'order.total' = '{{input.amount}}'",
        "sum = 'ten'",
        "view = 'yes'",
        "'view.answer' = 'yes'",
        "input = 1",
    ];
    let sometimes = [
        "'input.amount' = '50'",
        "'input.count' = 2.0",
        "'input.rush' = 'True'",
        "'order.status' = 'open'",
        "sum = ''",
        "age = '<18'",
        "'view.data.ok' = true",
    ];
    for when in never.iter().chain(&sometimes) {
        let steps = format!(
            "{{ id = 'order', tools = ['getSalesReport'] }}, {{ id = 'sum', ask = 'caller', prompt = 'Sum?', type = 'number' }},
            {{ id = 'age', ask = 'caller', prompt = 'Age?', choices = ['<18', '18+'] }}, {{ id = 'view', peer = 'p', prompt = 'Well?' }},
            {{ id = 'ok', ask = 'owner', prompt = 'May I?', when = {{ {when} }} }}"
        );
        let inputs = "inputs = { amount = 'number', count = 'integer', rush = 'boolean', note = 'string' }";
        shop.write("config/agents/ada.toml", shop.config(&format!("{}\n{inputs}", flow(&steps))));
        let run = shop.run("check config").await;
        let is_refused = run.stderr.contains("`flows.0.steps.4.when`");
        assert_eq!(
            (run.code == 0, is_refused),
            (sometimes.contains(when), never.contains(when)),
            "{when}: {}",
            run.stderr
        );
    }
}
