//! What partners would send to an order API whose ids are generated, routed with no model.
//!
//! Models wrote and labelled the requests, the held-out ones without sight of the router. A line is `{text, tool, arguments, free}`,
//! where `tool` is null if nothing should run, and `free` names the arguments that are free text.

#![allow(clippy::unwrap_used, reason = "a panic fails the test")]

use postern_domain::access::{Tier, Tiers};
use postern_domain::agent::Catalog;
use postern_domain::router::Route;
use postern_domain::tools::Api;
use postern_domain::tools::openapi::Document;
use serde_json::{Value, json};

fn catalog() -> Catalog {
    let root: Value = serde_json::from_str(include_str!("everyday/orders.json")).unwrap();
    let api: Api = serde_json::from_value(json!({"openapi": "", "base_url": "http://127.0.0.1"})).unwrap();
    let document = Document::new(&root).unwrap();
    let tools =
        document.operations(&api).into_iter().map(|operation| document.tool(&operation.unwrap(), &api, 0).unwrap());
    Catalog::new(tools.collect(), Vec::new())
}

/// Text is compared without case, or the marks at its ends. The labels give the fields of a `body` as arguments.
fn bare(arguments: &Value) -> Value {
    let bare = |value: &Value| match value {
        Value::String(text) => text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase().into(),
        Value::Number(number) => json!(number.as_f64()),
        other => other.clone(),
    };
    let flat = arguments.as_object().unwrap().iter().chain(arguments["body"].as_object().into_iter().flatten());
    flat.filter(|(name, _)| *name != "body").map(|(name, value)| (name.clone(), bare(value))).collect()
}

/// Free text may be cut differently from its label, so long as one of the two holds the other.
fn has_right_arguments(case: &Value, mut given: Value) -> bool {
    let right = bare(&case["arguments"]);
    for name in case["free"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let texts = given[name].as_str().zip(right[name].as_str());
        if texts.is_some_and(|(given, right)| name != "q" && (given.contains(right) || right.contains(given))) {
            given[name] = right[name].clone();
        }
    }
    given == right
}

/// The requests that were not solved in one turn, and those among them that ran a wrong call.
fn misses(cases: &str) -> (Vec<String>, Vec<String>) {
    let catalog = catalog();
    let toolbox = catalog.toolbox(&Tiers::default().of(Tier::Trusted));
    let (mut unsolved, mut wrong) = (Vec::new(), Vec::new());
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (is_solved, has_run, outcome) = match toolbox.route(case["text"].as_str().unwrap()) {
            Route::Ready(tool, decision) => {
                let arguments = json!(decision.arguments);
                let is_right = case["tool"] == tool.id && has_right_arguments(&case, bare(&arguments));
                (is_right, true, format!("{} {arguments}", tool.id))
            }
            Route::Ask(question, _) => (false, false, question),
            Route::NoFit => (case["tool"].is_null(), false, "nothing fits".to_owned()),
        };
        if !is_solved {
            unsolved.push(format!("{} => {outcome}", case["text"]));
            wrong.extend(unsolved.last().filter(|_| has_run).cloned());
        }
    }
    println!("{} unsolved, {} wrong, of {}", unsolved.len(), wrong.len(), cases.lines().count());
    (unsolved, wrong)
}

#[test]
fn nearly_all_that_the_rules_were_tuned_on_are_solved_and_none_wrongly() {
    let (unsolved, wrong) = misses(include_str!("everyday/tuned-on.jsonl"));
    assert!(unsolved.len() <= 10 && wrong.is_empty(), "{}", unsolved.join("\n"));
}

/// Never tune on these. Once they have been read, move them to the other file and have new ones written.
#[test]
fn four_in_five_held_out_requests_are_solved_and_none_wrongly() {
    let cases = include_str!("everyday/held-out.jsonl");
    let (unsolved, wrong) = misses(cases);
    assert_eq!((unsolved.len() * 5 <= cases.lines().count(), wrong.len()), (true, 0));
}
