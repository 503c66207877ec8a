//! Everyday wording against a small API, with no model.

#![allow(clippy::unwrap_used, reason = "a panic fails the test")]

use postern_domain::access::{Tier, Tiers};
use postern_domain::agent::Catalog;
use postern_domain::request::{Ask, Request};
use postern_domain::router::Route;
use postern_domain::tools::Api;
use postern_domain::tools::openapi::Document;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn catalog() -> Catalog {
    let operation = |id: &str, required: &[(&str, &str)], optional: Value| {
        let parameters = required
            .iter()
            .map(|(name, kind)| json!({"name": name, "in": "query", "required": true, "schema": {"type": kind}}));
        json!({"operationId": id, "parameters": parameters.chain(Some(optional).filter(Value::is_object)).collect::<Value>()})
    };
    let status = json!({"name": "status", "in": "query", "schema": {"type": "string", "enum": ["open", "cancelled"]}});
    let mode =
        json!({"name": "mode", "in": "query", "required": true, "schema": {"type": "string", "enum": ["run", "stop"]}});
    let order = ("orderId", "integer");
    let root = json!({"openapi": "3.1.0", "paths": {
        "/a": {"get": operation("getOrder", &[order], Value::Null), "post": operation("cancelOrder", &[order], Value::Null)},
        "/b": {"get": operation("listOrders", &[], status), "post": operation("refundOrder", &[order, ("amount", "number")], Value::Null)},
        "/c": {"get": operation("getWeather", &[("city", "string")], Value::Null), "post": operation("createTicket", &[("subject", "string")], Value::Null)},
        "/e": {"get": operation("listInvoices", &[("archived", "boolean")], Value::Null), "put": operation("setPump", &[], mode)},
        "/f": {"get": operation("getReadings", &[], json!({"name": "metrics", "in": "query", "schema": {"type": "array", "items": {"type": "string"}, "enum": ["noise", "humidity"]}}))},
        "/d": {"delete": operation("deleteCustomer", &[("id", "integer")], Value::Null)},
    }});
    let api: Api = serde_json::from_value(json!({"openapi": "", "base_url": "http://127.0.0.1"})).unwrap();
    let document = Document::new(&root).unwrap();
    let tools =
        document.operations(&api).into_iter().map(|operation| document.tool(&operation.unwrap(), &api, 0).unwrap());
    Catalog::new(tools.collect(), Vec::new())
}

/// What comes of a task's messages, which are separated by ` | `.
fn outcome(catalog: &Catalog, messages: &str) -> String {
    let toolbox = catalog.toolbox(&Tiers::default().of(Tier::Trusted));
    let mut request = Request::default();
    for words in messages.split(" | ") {
        let ask = Ask { words: words.to_owned(), ..Ask::default() };
        request.words = format!("{}\n{words}", request.words).trim_start_matches('\n').into();
        request.decision =
            Some(match request.route_without_words(&ask, &toolbox).unwrap_or_else(|| toolbox.route(words)) {
                Route::NoFit => return "nothing".to_owned(),
                Route::Ask(_, decision) => decision,
                Route::Ready(tool, decision) => {
                    let length = request.words.chars().count();
                    assert!(decision.evidence.iter().all(|at| at.start < at.end && at.end <= length));
                    return format!("{} {}", tool.id, json!(decision.arguments));
                }
            });
    }
    format!("asks about {}", request.decision.and_then(|decision| decision.skill).unwrap_or_default())
}

#[test]
fn everyday_requests_run_rightly_or_are_asked_about() {
    let catalog = catalog();
    let cases = [
        ("Could you cancel order 7?", r#"cancelOrder {"orderId":7}"#),
        ("Is order 7 cancelled?", r#"getOrder {"orderId":7}"#),
        ("Was customer 7 deleted?", "nothing"),
        ("Delete order 7", "asks about cancelOrder"),
        ("list cancelled orders", r#"listOrders {"status":"cancelled"}"#),
        ("Hi Ada, what's the weather? Thanks, Maria", "asks about getWeather"),
        ("Hi Ada, what's the weather in New York?", r#"getWeather {"city":"New York"}"#),
        ("What's the weather in March?", "asks about getWeather"),
        ("what's the weather in paris", r#"getWeather {"city":"paris"}"#),
        ("get my order | it's #7", r#"getOrder {"orderId":7}"#),
        ("get my order | I placed it 3 days ago", "asks about getOrder"),
        ("get my order | my customer id is 12", "asks about getOrder"),
        ("get order 7 for Alice | yes, go ahead", r#"getOrder {"orderId":7}"#),
        ("get order 7 for Alice | no thank you", "nothing"),
        ("refund order 7 | sorry, I meant order 8 | $20", r#"refundOrder {"amount":20,"orderId":8}"#),
        ("get the weather | in new york please", r#"getWeather {"city":"new york"}"#),
        ("list the invoices | No", r#"listInvoices {"archived":false}"#),
        ("list the invoices | yes please", r#"listInvoices {"archived":true}"#),
        ("list the invoices | never mind", "nothing"),
        ("list the invoices | No, cancel", "nothing"),
        ("set the pump | Stop.", r#"setPump {"mode":"stop"}"#),
        ("set the pump | cancel", "nothing"),
        ("get the weather | forget it", "nothing"),
        ("get the weather | Actually, get order 7 instead", r#"getOrder {"orderId":7}"#),
        ("get my order | dunno", "asks about getOrder"),
        ("create a ticket | Please cancel order 7", r#"createTicket {"subject":"Please cancel order 7"}"#),
        ("get the noise and humidity readings", r#"getReadings {"metrics":["noise","humidity"]}"#),
        ("Don't cancel order 7", "nothing"),
        ("Don't cancel order 7, just show it to me", r#"getOrder {"orderId":7}"#),
        ("Refund $1,250.50 on order 7 because it came broken. Thanks!", r#"refundOrder {"amount":1250.5,"orderId":7}"#),
        ("create a ticket | My Blue mug has not arrived", r#"createTicket {"subject":"My Blue mug has not arrived"}"#),
    ];
    let wrong: Vec<_> = cases
        .iter()
        .map(|(messages, right)| (messages, outcome(&catalog, messages), right))
        .filter(|(_, got, right)| got != *right)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_a_question_about_the_agents_skills_gets_their_list() {
    let catalog = catalog();
    let toolbox = catalog.toolbox(&Tiers::default().of(Tier::Trusted));
    for words in ["What can you do?", "Hi! How can you help me? Thanks", "help", "list your skills", "WHAT DO YOU DO"] {
        assert_eq!(toolbox.overview(words, &[]).unwrap().1["skills"][0]["id"], "getOrder", "{words}");
    }
    for words in ["What can you do about order 7?", "help me cancel", "what do you have?", "list the orders", "hello"] {
        assert_eq!(toolbox.overview(words, &[]), None, "{words}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_wording_without_the_verb_comes_to_a_cancellation(words in "((get|order|my|weather|in|for|ticket|yes|\\|) |[-$€#.,'\"“%/é😀0-9A-Ze]{1,6} ?){1,14}") {
        prop_assert!(!outcome(&catalog(), &words).starts_with("cancelOrder"));
    }
}
