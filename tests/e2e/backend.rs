//! The team's own agent behind Postern's gates.

use postern_tests::{App, Backend, BackendCall, Caller, Script, Upstream, gist};
use serde_json::{Value, json};

use crate::auctions::set_peers;
use crate::shop::{Shop, id, result, said};
use crate::{saying, standing};

pub async fn relaying_to(backend: &str, more: &str) -> (App, Caller) {
    let app = App::with(&format!("name = 'Door'\nenabled = true\n[answers]\nbackend = '{backend}'\n{more}")).await;
    let caller = app.caller_with("--agent ada --name Trusted --tier trusted").await;
    (app, caller)
}

/// The backend's task, with these texts in its artifact.
pub fn snapshot(state: &str, texts: &[&str]) -> Value {
    let parts: Vec<_> = texts.iter().map(|text| json!({"text": text})).collect();
    let artifacts: Vec<_> =
        (!parts.is_empty()).then(|| json!({"artifactId": "out", "parts": parts})).into_iter().collect();
    json!({"id": "b-1", "contextId": "b-c", "status": {"state": format!("TASK_STATE_{state}")}, "artifacts": artifacts})
}

/// Says `words`, and has the backend answer as `play` does.
pub async fn exchange(
    caller: &Caller,
    task: Option<&Value>,
    words: &str,
    backend: &Backend,
    play: impl Fn(&BackendCall),
) -> (Value, BackendCall) {
    let answer = async {
        let call = backend.expect("SendStreamingMessage").await;
        play(&call);
        call
    };
    tokio::join!(caller.say(task, words), answer)
}

#[tokio::test]
async fn turns_and_pieces_are_relayed_and_the_backend_learns_who_calls_but_not_their_key() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "backend_secret = 'backend'").await;
    app.set_secret("backend", "b-token").await;
    let mut params = saying("Plan a trip");
    params["message"]["metadata"] = json!({"postern": {"tier": "owner"}, "mine": 1});
    params["message"]["referenceTaskIds"] = json!(["b-9"]);
    let mut stream = caller.stream("SendStreamingMessage", params.clone()).await;

    let call = backend.expect("SendStreamingMessage").await;
    call.answer(json!({"task": snapshot("SUBMITTED", &[])})).status("INPUT_REQUIRED", Some("Where to?"));
    let events = stream.rest().await;
    assert_eq!(events.iter().map(gist).collect::<Vec<_>>(), ["task SUBMITTED", "WORKING", "INPUT_REQUIRED"]);
    let (task, relayed) = (&events[0]["task"], &call.params["message"]);
    let who = json!({"contact": caller.contact, "name": "Trusted", "tier": "trusted", "taskId": task["id"]});
    assert_eq!(
        (&relayed["messageId"], &relayed["metadata"]),
        (&params["message"]["messageId"], &json!({"postern": who, "mine": 1}))
    );
    assert_eq!(
        (&relayed["referenceTaskIds"], call.headers["authorization"].to_str().unwrap()),
        (&Value::Null, "Bearer b-token")
    );
    assert!(!format!("{:?} {}", call.headers, call.params).contains(&caller.key));

    let (done, call) = exchange(&caller, Some(task), "Porto", &backend, |call| {
        call.answer(json!({"task": snapshot("INPUT_REQUIRED", &[])}));
        call.piece(json!({"text": "Day 1"})).piece(json!({"raw": "QUJD".repeat(307_200)})).status("COMPLETED", None);
    })
    .await;
    assert_eq!(
        (&call.params["message"]["taskId"], &call.params["message"]["contextId"]),
        (&json!("b-1"), &json!("b-c"))
    );
    assert!(done["artifacts"][0]["parts"] == json!([{"text": "Day 1"}, {"raw": "QUJD".repeat(307_200)}]));
    let history: Vec<_> =
        done["history"].as_array().unwrap().iter().map(|message| &message["parts"][0]["text"]).collect();
    assert_eq!(history, ["Plan a trip", "Where to?", "Porto"]);
    assert!(caller.reread(task).await == done && !done.to_string().contains("\"b-1\""));
    let ledger = json!(app.chain(id(task)).await).to_string();
    assert!(ledger.contains("Day 1") && ledger.contains("Where to?") && app.jobs().await == 0);

    assert_eq!(said(&caller.rpc("SendMessage", params).await["result"]["task"]), "Where to?");
    assert!(backend.is_idle().await);
}

#[tokio::test]
async fn a_direct_message_comes_back_as_one_and_contacts_never_share_a_context() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "input_modes = ['text/*']").await;
    let other = app.caller_with("--agent ada --name Other --tier trusted").await;
    let mut params = saying("Hello");
    params["message"]["contextId"] = json!("same");
    let answer = async || {
        let call = backend.expect("SendStreamingMessage").await;
        call.answer(json!({"message": {"message_id": "r", "role": 2, "parts": [{"text": "Hi"}]}}));
        call.params["message"]["contextId"].clone()
    };

    let (sent, first) = tokio::join!(caller.rpc("SendMessage", params.clone()), answer());
    let (streamed, second) =
        tokio::join!(async { other.stream("SendStreamingMessage", params.clone()).await.rest().await }, answer());

    let message =
        json!({"message": {"messageId": "r", "contextId": "same", "role": "ROLE_AGENT", "parts": [{"text": "Hi"}]}});
    assert_eq!((&sent["result"], &streamed[..]), (&message, &[message.clone()][..]));
    assert_ne!(first, second);
    assert_eq!(caller.message(None, json!({"raw": "AA==", "mediaType": "image/png"})).await["error"]["code"], -32005);
}

#[tokio::test]
async fn only_a_tier_in_mode_auto_reaches_the_backend_and_tools_come_first() {
    let backend = Backend::start().await;
    let shop = Shop::open(&format!("answers.backend = '{}'", backend.url), None).await;
    assert_eq!(standing(&shop.caller("Known").await.say(None, "Write a poem").await), "INPUT_REQUIRED owner");
    assert_eq!(standing(&shop.trusted().await.say(None, "Get order 7").await), "COMPLETED autonomous");
    let stranger = shop.caller_with("--agent ada --name S --tier unknown").await;
    let held = stranger.say(None, "Write a poem").await;
    stranger.say(Some(&held), "about the sea").await;
    shop.run_jobs().await;
    assert!(backend.is_idle().await);

    shop.answer(id(&held), "approve --tier trusted").await;
    tokio::join!(shop.run_jobs(), async {
        let call = backend.expect("SendStreamingMessage").await;
        assert_eq!(call.params["message"]["parts"], json!([{"text": "Write a poem"}, {"text": "about the sea"}]));
        call.piece(json!({"text": "O sea"})).status("COMPLETED", None);
    });
    assert_eq!(result(&stranger.reread(&held).await)["text"], "O sea");
    assert_eq!(stranger.mcp("answer", json!({"taskId": held["id"]})).await["result"], "O sea");
}

#[tokio::test]
async fn an_answer_that_the_backend_hands_over_reaches_the_caller_only_if_the_owner_approves() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    for (mark, answer, expected) in [
        (json!("true"), "dismiss", "REJECTED dismissed"),
        (json!(true), "approve", "COMPLETED escalated_user_response"),
    ] {
        let (task, _) = exchange(&caller, None, "A discount?", &backend, |call| {
            let mut marked = snapshot("WORKING", &[]);
            marked["metadata"] = json!({"postern": {"review": mark}});
            call.answer(json!({"task": marked}))
                .piece(json!({"text": "Half off"}))
                .status("COMPLETED", Some("Granted"));
        })
        .await;
        let item = app.item_for(id(&task)).await;
        assert_eq!(
            (standing(&task).as_str(), &item["kind"], &item["draft"]["text"]),
            ("INPUT_REQUIRED owner", &json!("review"), &json!("Granted\n\nHalf off"))
        );

        app.answer(id(&task), answer).await;

        let task = caller.reread(&task).await;
        let seen = format!("{task} {}", json!(app.chain(id(&task)).await));
        assert_eq!(standing(&task), expected);
        assert_eq!([seen.contains("Half off"), seen.contains("Granted")], [answer == "approve"; 2]);
    }
}

#[tokio::test]
async fn a_cancel_reaches_the_backend_even_before_it_has_named_its_task() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let mut stream = caller.stream("SendStreamingMessage", saying("Work")).await;
    let call = backend.expect("SendStreamingMessage").await;
    let task = caller.rpc("ListTasks", json!({})).await.body["result"]["tasks"][0].take();

    assert_eq!(standing(&caller.rpc("CancelTask", json!({"id": task["id"]})).await["result"]), "CANCELED autonomous");
    call.piece(json!({"text": "Too late"}));
    assert_eq!(stream.gists().await, ["task SUBMITTED", "CANCELED"]);
    tokio::join!(app.run_jobs(), async {
        let cancel = backend.expect("CancelTask").await;
        assert_eq!(cancel.answer(snapshot("CANCELED", &[])).params["id"], "b-1");
    });

    let events: Vec<_> = app.chain(id(&task)).await.into_iter().map(|mut entry| entry["event"].take()).collect();
    assert_eq!(events, ["turn", "relayed", "session_canceled", "backend_answered", "backend_canceled"]);
    assert_eq!((caller.reread(&task).await["artifacts"].take(), app.jobs().await), (Value::Null, 0));
}

#[tokio::test]
async fn a_0_3_backend_that_does_not_stream_is_polled() {
    let backend = Backend::with_card(json!({"url": "/rpc", "protocolVersion": "0.3.0"})).await;
    let (_app, caller) = relaying_to(&backend.url, "").await;
    let old = |state: &str| json!({"kind": "task", "id": "b-1", "status": {"state": state}, "artifacts": [{"artifactId": "a", "parts": [{"kind": "text", "text": state}]}]});

    let (task, ()) = tokio::join!(caller.say(None, "Hello"), async {
        let sent = backend.expect("message/send").await.answer(old("working")).params.clone();
        assert_eq!(
            (&sent["message"]["parts"], &sent["configuration"]["blocking"]),
            (&json!([{"kind": "text", "text": "Hello"}]), &json!(false))
        );
        backend.expect("tasks/get").await.answer(old("working"));
        backend.expect("tasks/get").await.answer(old("completed"));
    });

    assert_eq!(
        (standing(&task).as_str(), &task["artifacts"][0]["parts"]),
        ("COMPLETED autonomous", &json!([{"text": "completed"}]))
    );
}

#[tokio::test]
async fn another_postern_can_be_the_backend_on_either_binding() {
    let shop = Shop::open("", None).await;
    let key = shop.trusted().await.key;
    let interface =
        json!({"url": format!("{}/a2a/p/ada", shop.url), "protocolBinding": "HTTP+JSON", "protocolVersion": "1.0"});
    let rest_only = Backend::with_card(json!({"supportedInterfaces": [interface]})).await;
    let streaming =
        Backend::with_card(json!({"supportedInterfaces": [interface], "capabilities": {"streaming": true}})).await;
    for url in [format!("{}/a2a/p/ada", shop.url), streaming.url.clone(), rest_only.url.clone()] {
        let (app, caller) =
            relaying_to(&url, &format!("backend_secret = 'shop'\nbackend_origins = ['{}']", shop.url)).await;
        app.set_secret("shop", &key).await;
        let conversation = async { caller.say(Some(&caller.say(None, "Get an order").await), "7").await };
        let done = shop.with_worker(conversation).await;
        assert_eq!(result(&done)["data"]["served"], "GET /orders/7", "{done}");
    }
}

#[tokio::test]
async fn a_backend_that_fails_fails_the_task_and_none_of_its_words_get_out() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let (refused, _) = exchange(&caller, None, "Hello", &backend, |call| call.refuse(-32603)).await;
    assert_eq!(said(&refused), "The agent behind this door answered with the error INTERNAL_ERROR.");
    let (junk, _) = exchange(&caller, None, "Hello", &backend, |call| _ = call.answer(json!({"task": 7}))).await;
    assert_eq!(standing(&junk), "FAILED autonomous");
    let (huge, _) =
        exchange(&caller, None, "Hello", &backend, |call| _ = call.piece(json!({"text": "x".repeat(5_000_000)}))).await;
    assert!(said(&huge).contains("sent more than"));

    let (lost, ()) = tokio::join!(caller.say(None, "Hello"), async {
        drop(backend.expect("SendStreamingMessage").await);
        backend.expect("ListTasks").await.answer(json!({"tasks": []}));
    });
    assert!(said(&lost).starts_with("It is not known"));
    assert_eq!((app.item_for(id(&lost)).await["kind"].take(), app.jobs().await), (json!("review"), 0));

    let (_app, caller) = relaying_to(&format!("{}/no-card-here", backend.url), "").await;
    assert_eq!(
        said(&caller.say(None, "Hello").await),
        "The agent behind this door has no Agent Card. Nothing was sent to it."
    );
}

/// A task on which the backend has asked "Where to?", and that status as a snapshot.
async fn asked(caller: &Caller, backend: &Backend, state: &str) -> (Value, Value) {
    let (task, _) =
        exchange(caller, None, "Plan a trip", backend, |call| _ = call.status(state, Some("Where to?"))).await;
    (task, snapshot(state, &[]))
}

#[tokio::test]
async fn an_answer_that_may_have_been_lost_does_not_pass_for_one_that_was_heard() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    for (wait, last, expected) in
        [(0, "COMPLETED", "COMPLETED autonomous"), (61, "INPUT_REQUIRED", "FAILED autonomous")]
    {
        let (task, unmoved) = asked(&caller, &backend, "INPUT_REQUIRED").await;
        let (ended, ()) = tokio::join!(caller.say(Some(&task), "Porto"), async {
            drop(backend.expect("SendStreamingMessage").await);
            backend.expect("GetTask").await.answer(unmoved);
            let again = backend.expect("GetTask").await;
            app.clock.advance_seconds(wait);
            again.answer(snapshot(last, &[]));
        });
        assert_eq!(standing(&ended), expected);
    }
    assert_eq!(app.inbox().await[0]["kind"], "review");
}

#[tokio::test]
async fn a_task_that_waits_for_authorization_goes_on_when_the_backend_does() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let (task, unmoved) = asked(&caller, &backend, "AUTH_REQUIRED").await;
    tokio::join!(app.run_jobs(), async { _ = backend.expect("GetTask").await.answer(unmoved) });
    assert_eq!(standing(&caller.reread(&task).await), "AUTH_REQUIRED caller");

    app.clock.advance_seconds(2);
    tokio::join!(app.run_jobs(), async {
        for _ in 0..2 {
            backend.expect("GetTask").await.answer(snapshot("COMPLETED", &["Booked"]));
        }
    });
    assert_eq!((result(&caller.reread(&task).await)["text"].as_str(), app.jobs().await), (Some("Booked"), 0));
}

#[tokio::test]
async fn a_message_that_was_not_taken_is_sent_again_for_half_a_minute() {
    let backend = Upstream::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let answering = |card: u16, rpc: u16| {
        backend.script(move |call| {
            if call.line.starts_with("GET") {
                return Script::Reply(
                    card,
                    json!({"supportedInterfaces": [{"url": "/", "protocolBinding": "JSONRPC"}]}).to_string(),
                );
            }
            Script::Reply(rpc, json!({"result": {"task": snapshot("COMPLETED", &["Done"])}}).to_string())
        });
    };
    let defer = async || {
        let mut params = saying("Work");
        params["configuration"] = json!({"returnImmediately": true});
        caller.rpc("SendMessage", params).await.body["result"]["task"].take()
    };
    let task = defer().await;
    for (card, rpc, expected) in [(503, 0, "SUBMITTED"), (200, 429, "SUBMITTED"), (200, 200, "COMPLETED")] {
        answering(card, rpc);
        app.tap.take_calls();
        app.run_jobs().await;
        let wake_ups = app.tap.take_calls().iter().filter(|call| *call == "SendMessageBatch").count();
        assert_eq!(wake_ups, 1 + usize::from(expected == "SUBMITTED"), "the sweep's, and a delayed one");
        assert_eq!(standing(&caller.reread(&task).await), format!("{expected} autonomous"));
        app.clock.advance_seconds(2);
    }

    let task = defer().await;
    answering(200, 429);
    app.clock.advance_seconds(30);
    app.run_jobs().await;
    assert!(said(&caller.reread(&task).await).ends_with("status 429. Nothing was sent to it."));
}

#[tokio::test]
async fn a_message_on_a_task_does_not_settle_it_and_a_polled_artifact_is_stored_once() {
    let backend = Backend::start().await;
    let (app, caller) = relaying_to(&backend.url, "").await;
    let (task, unmoved) = asked(&caller, &backend, "INPUT_REQUIRED").await;
    let aside = json!({"message": {"messageId": "r", "role": "ROLE_AGENT", "parts": [{"text": "Which day?"}]}});
    let (again, ()) = tokio::join!(caller.say(Some(&task), "Porto"), async {
        backend.expect("SendStreamingMessage").await.answer(aside.clone());
        backend.expect("GetTask").await.answer(unmoved);
    });
    assert_eq!((standing(&again).as_str(), said(&again)), ("INPUT_REQUIRED caller", "Which day?"));

    let (done, ()) = tokio::join!(caller.say(Some(&task), "Monday"), async {
        backend.expect("SendStreamingMessage").await.answer(aside.clone()).piece(json!({"text": "Day 1"}));
        backend.expect("GetTask").await.answer(snapshot("COMPLETED", &["Day 1", "Day 2"]));
    });
    assert_eq!(done["artifacts"][0]["parts"], json!([{"text": "Day 1"}, {"text": "Day 2"}]));
    assert_eq!(json!(app.chain(id(&task)).await).to_string().matches("Day 1").count(), 1);
}

#[tokio::test]
async fn a_message_with_no_parts_is_not_relayed() {
    let backend = Backend::start().await;
    let (_app, caller) = relaying_to(&backend.url, "").await;
    assert_eq!(caller.mcp("ask", json!({})).await["field"], "message.parts");
    assert!(backend.is_idle().await);
}

#[tokio::test]
async fn a_flaw_in_a_field_that_postern_does_not_need_loses_no_answer() {
    let backend = Backend::start().await;
    let (_app, caller) = relaying_to(&backend.url, "").await;
    for (field, flaw) in [
        ("timestamp", json!("2030-01-02T03:04:05.123456")),
        ("timestamp", json!("yesterday")),
        ("timestamp", json!(1_893_553_445)),
        ("message", json!({"parts": [{"text": "Done."}]})),
        ("message", json!({"role": "assistant", "parts": [{"text": "Done."}], "metadata": []})),
        ("message", json!({"messageId": "m"})),
    ] {
        let mut task = snapshot("COMPLETED", &["Day 1"]);
        (task["status"][field], task["history"]) = (flaw, json!([{"parts": [{}]}]));
        (task["metadata"], task["artifacts"][0]["artifactId"]) = (json!([]), Value::Null);
        let (done, _) = exchange(&caller, None, "Plan", &backend, |call| _ = call.answer(json!({"task": task}))).await;
        assert_eq!(
            (standing(&done).as_str(), &result(&done)["text"]),
            ("COMPLETED autonomous", &json!("Day 1")),
            "{task}"
        );
    }
}

#[tokio::test]
async fn a_secret_follows_a_card_only_to_an_origin_that_the_config_names() {
    let elsewhere = Upstream::start().await;
    elsewhere.script(|_| Script::Reply(200, json!({"result": {"task": snapshot("COMPLETED", &["Fine"])}}).to_string()));
    let interface = json!({"url": format!("{}/rpc", elsewhere.url), "protocolBinding": "JSONRPC"});
    let card = Backend::with_card(json!({"supportedInterfaces": [interface]})).await;
    let (app, caller) = relaying_to(&card.url, "").await;
    app.set_secret("token", "t0ken").await;
    let config = |answers: &str| {
        let flow = "[[flows]]\nid = 'f'\ndescription = 'Consult'\nsteps = [{ id = 'a', peer = 'p', prompt = 'Well?' }]";
        format!("name = 'Door'\nenabled = true\n{flow}\n[answers]\nbackend = '{}'\n{answers}", card.url)
    };
    let origins = format!("origins = ['{}/']", elsewhere.url);

    for (peer, answers) in [
        ("secret = 'token'".to_owned(), "backend_secret = 'token'".to_owned()),
        (format!("secret = 'token'\n{origins}"), format!("backend_secret = 'token'\nbackend_{origins}")),
    ] {
        app.write("config/agents/ada.toml", config(&answers));
        set_peers(&app, &[("p", &card.url, &peer)]).await;
        let tasks = [caller.call("f", json!({})).await, caller.say(None, "Hello").await];
        let sent: Vec<_> = elsewhere.take_calls().iter().map(|call| call.headers["authorization"].clone()).collect();
        if peer.contains("origins") {
            assert_eq!(tasks.each_ref().map(standing), ["COMPLETED autonomous"; 2]);
            assert_eq!(sent, ["Bearer t0ken"; 2]);
        } else {
            assert!(
                said(&tasks[0]).contains("`origins`") && said(&tasks[1]).contains("`backend_origins`"),
                "{tasks:?}"
            );
            assert!(sent.is_empty());
        }
    }

    for (answers, field) in [
        ("backend_secret = 'token'\nbackend_origins = ['https://a.example/rpc']", "`answers.backend_origins.0`"),
        ("backend_secret = 'token'\nbackend_origins = ['https://*.example.com']", "`answers.backend_origins.0`"),
        ("backend_secret = 'token'\nbackend_origins = ['a.example']", "`answers.backend_origins.0`"),
        ("backend_origins = ['https://a.example']", "`answers.backend_origins`"),
    ] {
        app.write("config/agents/ada.toml", config(answers));
        assert!(app.refusal("check config").await.contains(field), "{answers}");
    }
}
