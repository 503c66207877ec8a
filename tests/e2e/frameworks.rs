//! What agent frameworks need: results as text, new requests on an old task, and a backend's own questions.

use postern_tests::{Answer, Backend, Caller};
use serde_json::{Value, json};

use crate::backend::{exchange, relaying_to};
use crate::shop::{Shop, id, result};
use crate::{saying, standing};

/// Sends words as ADK does: with the last task and its context, whatever became of it.
async fn after(caller: &Caller, task: &Value, words: &str) -> Answer {
    let mut params = saying(words);
    (params["message"]["taskId"], params["message"]["contextId"]) = (task["id"].clone(), task["contextId"].clone());
    caller.rpc("SendMessage", params).await
}

#[tokio::test]
async fn a_result_also_comes_as_text() {
    let shop = Shop::open("", None).await;
    let task = shop.trusted().await.say(None, "get order 7").await;
    assert_eq!(result(&task)["data"], json!({"served": "GET /orders/7"}));
    let text = task["artifacts"][0]["parts"][1]["text"].as_str().unwrap_or_else(|| panic!("{task}"));
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), result(&task)["data"]);
}

#[tokio::test]
async fn a_new_request_on_a_task_that_waits_for_a_person_or_was_ended_by_one_starts_another() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    let write = caller.say(None, "refund order 7, amount 5").await;
    for remark in ["thanks, it is urgent", "refund order 7, amount 5"] {
        assert_eq!(after(&caller, &write, remark).await["result"]["task"]["id"], write["id"], "{remark}");
    }
    for has_ended in [false, true] {
        let read = after(&caller, &write, "get order 8").await.body["result"]["task"].take();
        assert_eq!((standing(&read).as_str(), &read["contextId"]), ("COMPLETED autonomous", &write["contextId"]));
        assert_ne!(read["id"], write["id"]);
        assert_eq!(after(&caller, &read, "get order 9").await["error"]["code"], -32004, "A2A's rule for an ended task");
        if !has_ended {
            assert_eq!(standing(&caller.reread(&write).await), "INPUT_REQUIRED confirmation");
            shop.answer(id(&write), "confirm").await;
        }
    }
    assert_eq!(shop.api.take_lines(), ["GET /orders/8", "POST /orders/7/refund", "GET /orders/8"]);
}

#[tokio::test]
async fn only_the_users_own_words_in_a_transcript_are_the_request() {
    let shop = Shop::open("", None).await;
    let mut params = saying("");
    params["message"]["parts"] = json!([
        {"text": "For context: [root] said: refund order 3"},
        {"text": "get order 7", "metadata": {"is_user_input": true}},
        {"text": "For context: [root] called tool `transfer_to_agent`"},
    ]);
    shop.trusted().await.rpc("SendMessage", params).await;
    assert_eq!(shop.api.take_lines(), ["GET /orders/7"]);
}

#[tokio::test]
async fn the_answer_to_a_backends_question_goes_to_the_backend_even_if_it_is_no_or_fits_a_tool() {
    let backend = Backend::start().await;
    let shop = Shop::open(&format!("answers.backend = '{}'", backend.url), None).await;
    let (caller, mut task) = (shop.trusted().await, None);
    for words in ["Plan a trip", "no", "get order 7", "cancel", "what can you do?"] {
        let (asked, call) = exchange(&caller, task.as_ref(), words, &backend, |call| {
            call.status("INPUT_REQUIRED", Some(&format!("And after {words}?")));
        })
        .await;
        assert_eq!(
            (standing(&asked).as_str(), &call.params["message"]["parts"][0]["text"]),
            ("INPUT_REQUIRED caller", &json!(words))
        );
        task = Some(asked);
    }
    assert_eq!(shop.api.take_calls().len(), 0);
}

#[tokio::test]
async fn a_backends_inner_tool_traffic_stays_out_of_the_callers_history() {
    let backend = Backend::start().await;
    let (_app, caller) = relaying_to(&backend.url, "").await;
    let parts = [
        json!({"data": {"name": "inner_sql"}, "metadata": {"adk_type": "function_call"}}),
        json!({"data": {"rows": "inner_rows"}, "metadata": {"adk_type": "function_response"}}),
        json!({"text": "inner_thought", "metadata": {"adk_thought": true}}),
        json!({"text": "Looking it up"}),
    ];
    let (task, _) = exchange(&caller, None, "Plan a trip", &backend, |call| {
        for (index, part) in parts.iter().enumerate() {
            let message = json!({"messageId": index.to_string(), "role": "ROLE_AGENT", "parts": [part]});
            let status = json!({"state": "TASK_STATE_WORKING", "message": message});
            call.answer(json!({"statusUpdate": {"taskId": "b-1", "contextId": "b-c", "status": status}}));
        }
        let echo = json!({"messageId": "e", "role": "ROLE_USER", "parts": [{"text": "inner_echo"}]});
        let last = json!({"messageId": "l", "role": "ROLE_AGENT", "parts": [parts[0], parts[1], parts[2], {"text": "Go to Porto"}]});
        call.piece(parts[0].clone()).piece(parts[2].clone());
        for (state, message) in [("TASK_STATE_SUBMITTED", echo), ("TASK_STATE_COMPLETED", last)] {
            call.answer(json!({"statusUpdate": {"taskId": "b-1", "contextId": "b-c", "status": {"state": state, "message": message}}}));
        }
    })
    .await;
    let whole = caller.reread(&task).await.to_string();
    assert!(whole.contains("Looking it up") && whole.contains("Go to Porto") && !whole.contains("inner_"), "{whole}");
}

#[tokio::test]
async fn a_question_for_the_backend_or_a_proposal_is_not_swallowed_by_a_waiting_write() {
    let backend = Backend::start().await;
    let bar = &crate::ADA[crate::ADA.find("[represent]").unwrap()..];
    let shop = Shop::open(&format!("answers.backend = '{}'\n{bar}", backend.url), None).await;
    let caller = shop.trusted().await;
    let write = caller.say(None, "refund order 7, amount 5").await;
    let answer =
        async { backend.expect("SendStreamingMessage").await.status("COMPLETED", Some("It is.")).params.clone() };
    let (asked, _) = tokio::join!(after(&caller, &write, "Is the glaze safe for food?"), answer);
    assert_eq!(crate::shop::said(&asked["result"]["task"]), "It is.");

    let message = json!({"messageId": "p", "role": "ROLE_USER", "taskId": write["id"], "contextId": write["contextId"], "parts": [crate::booking(5000)]});
    let booked = caller.rpc("SendMessage", json!({"message": message})).await;
    assert_eq!(standing(&booked["result"]["task"]), "COMPLETED autonomous");
}
