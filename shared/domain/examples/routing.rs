//! Measures the router, with no model, on labelled requests: `make bench-routing CASES=file.jsonl`.
//!
//! A line is `{id, request, tools: [{name, description, parameters}], expect}`. `expect` is null, or
//! `{tool, arguments}` with each argument's right values, where `""` means that it may be left out.

use std::error::Error;

use postern_domain::access::{Mode, TierRules};
use postern_domain::agent::Catalog;
use postern_domain::router::Route;
use postern_domain::tools::Api;
use postern_domain::tools::openapi::Document;
use serde_json::{Map, Value, json};

#[derive(Default)]
struct Rate {
    hits: u32,
    of: u32,
}

impl Rate {
    fn count(&mut self, applies: bool, is_hit: bool) {
        self.of += u32::from(applies);
        self.hits += u32::from(applies && is_hit);
    }

    fn percent(&self) -> f64 {
        100.0 * f64::from(self.hits) / f64::from(self.of.max(1))
    }
}

/// Through the real import, each tool as a POST that only reads.
fn catalog(tools: &[Value]) -> Result<Catalog, Box<dyn Error>> {
    let operation = |(index, tool): (usize, &Value)| {
        let body = json!({"content": {"application/json": {"schema": tool["parameters"]}}});
        (
            format!("/{index}"),
            json!({"post": {"operationId": tool["name"], "description": tool["description"], "requestBody": body}}),
        )
    };
    let root = json!({"openapi": "3.1.0", "paths": tools.iter().enumerate().map(operation).collect::<Map<_, _>>()});
    let api: Api = serde_json::from_value(json!({"openapi": "", "base_url": "http://127.0.0.1", "read": ["*"]}))?;
    let document = Document::new(&root)?;
    let tools =
        document.operations(&api).into_iter().filter_map(|operation| document.tool(&operation.ok()?, &api, 0).ok());
    Ok(Catalog::new(tools.collect(), Vec::new()))
}

/// Text is compared without case, spaces or punctuation, as the labels' authors do.
fn is_same(given: &Value, right: &Value) -> bool {
    let bare = |text: &str| text.to_lowercase().replace([' ', ',', '.', '/', '-', '_', '*', '^'], "");
    match (given, right) {
        (Value::String(given), Value::String(right)) => bare(given) == bare(right),
        (Value::Number(_), Value::Number(_)) => given.as_f64() == right.as_f64(),
        (Value::Array(given), Value::Array(right)) => {
            given.len() == right.len() && given.iter().zip(right).all(|(a, b)| is_same(a, b))
        }
        _ => given == right,
    }
}

fn has_right_arguments(given: &Map<String, Value>, right: &Value) -> bool {
    let is_right = |name: &String| {
        let value = given.get(name).cloned().unwrap_or_else(|| json!(""));
        right[name].as_array().is_some_and(|values| values.iter().any(|right| is_same(&value, right)))
    };
    given.keys().chain(right.as_object().into_iter().flat_map(Map::keys)).all(is_right)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("give the file of cases, and `--verbose` to see each miss")?;
    let is_verbose = std::env::args().any(|argument| argument == "--verbose");
    let [mut picked, mut right, mut wrong, mut needless] = <[Rate; 4]>::default();
    for line in std::fs::read_to_string(path)?.lines() {
        let case: Value = serde_json::from_str(line)?;
        let (id, expect) = (case["id"].as_str().ok_or("a case has no id")?, &case["expect"]);
        let catalog = catalog(case["tools"].as_array().ok_or("a case has no tools")?)?;
        let toolbox = catalog.toolbox(&TierRules { mode: Mode::Auto, tools: vec!["*".to_owned()] });
        let route = toolbox.route(case["request"].as_str().unwrap_or_default());
        let (has_run, decision) = match &route {
            Route::Ready(_, decision) => (true, Some(decision)),
            Route::Ask(_, decision) => (false, Some(decision)),
            Route::NoFit => (false, None),
        };
        let is_right_tool =
            decision.and_then(|decision| decision.skill.as_ref()).is_some_and(|skill| expect["tool"] == *skill);
        let is_right = has_run
            && is_right_tool
            && decision.is_some_and(|decision| has_right_arguments(&decision.arguments, &expect["arguments"]));
        picked.count(id.contains("multiple"), is_right_tool);
        right.count(!expect.is_null(), is_right);
        wrong.count(true, has_run && !is_right);
        needless.count(expect.is_null(), has_run);
        if is_verbose && !is_right && (has_run || !expect.is_null()) {
            let verdict = if has_run {
                "WRONG"
            } else if is_right_tool {
                "ASKED"
            } else {
                "MISSED"
            };
            let question = if let Route::Ask(question, _) = &route { question.as_str() } else { "" };
            println!(
                "{verdict} {id} {} => {} {question} WANTED {expect}",
                case["request"],
                json!(decision.map(|decision| &decision.arguments))
            );
        }
    }
    let rows = [
        ("right tool, run or asked about, of several", picked, 85.0..=100.0),
        ("run with wholly right arguments, of cases with a tool", right, 30.0..=100.0),
        ("run with a wrong tool or value, of all cases", wrong, 0.0..=3.0),
        ("any call, of cases with no tool", needless, 0.0..=5.0),
    ];
    for (name, rate, bounds) in &rows {
        println!("{name:55} {:3}/{:3} {:5.1}%  bounds {bounds:?}", rate.hits, rate.of, rate.percent());
    }
    if rows.iter().all(|(_, rate, bounds)| bounds.contains(&rate.percent())) {
        Ok(())
    } else {
        Err("a rate is outside its bounds".into())
    }
}
