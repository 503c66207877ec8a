//! Odd corners of OpenAPI documents.

#![allow(clippy::unwrap_used, reason = "a panic fails the test")]

use postern_domain::tools::openapi::{Document, parse};
use postern_domain::tools::{Api, Tool};
use serde_json::{Value, json};

fn tool(operation: &Value) -> Tool {
    let root = json!({"openapi": "3.1.0", "paths": {"/a": {"post": operation}}});
    let api: Api = serde_json::from_value(json!({"openapi": "", "base_url": "http://127.0.0.1"})).unwrap();
    let document = Document::new(&root).unwrap();
    document.tool(&document.operations(&api).remove(0).unwrap(), &api, 0).unwrap()
}

#[test]
fn a_name_that_each_item_would_repeat_cannot_swell_a_query_but_goes_in_a_json_body() {
    let mut arguments = json!({"filter": {"k".repeat(10_000): vec![0; 5000]}}).as_object().unwrap().clone();
    let open = json!({"type": "object"});
    let query =
        tool(&json!({"parameters": [{"name": "filter", "in": "query", "style": "deepObject", "schema": open}]}));
    assert_eq!(query.check(&mut arguments)[0].problem, "has too many items to send");

    let content = json!({"application/json": {"schema": {"type": "object", "properties": {"filter": open}}}});
    assert!(tool(&json!({"requestBody": {"content": content}})).check(&mut arguments).is_empty());
}

#[test]
fn a_body_of_any_text_type_is_labelled_as_text() {
    let content = json!({"text/*": {"schema": {"type": "string"}}});
    assert_eq!(
        tool(&json!({"requestBody": {"content": content}}))
            .target
            .operation()
            .unwrap()
            .body
            .as_ref()
            .unwrap()
            .media_type,
        "text/plain"
    );
}

#[test]
fn yaml_keeps_its_words_and_merges_but_cannot_swell() {
    let read = parse("a: &a {200: [yes, No, 2030-01-02, 1.5, '7', ~]}\nb: {<<: *a}").unwrap();
    assert_eq!(read["b"], json!({"200": ["yes", "No", "2030-01-02", 1.5, "7", null]}));
    let codes = json!(["007", "2020_01", "0XF", ".inf", "/9j/4AAQ"]);
    assert_eq!(parse("[007, 2020_01, 0XF, 12e45678, !!binary /9j/4AAQ]").unwrap(), codes);
    assert!(parse(&format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(100))).is_err());
}
