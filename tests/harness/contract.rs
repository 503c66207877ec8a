//! Checks every JSON answer in every test against its schema in `/openapi.json`.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use jsonschema::Validator;
use serde_json::{Value, json};

static DOCUMENT: LazyLock<Value> = LazyLock::new(postern::local::openapi);
static VALIDATORS: LazyLock<Mutex<HashMap<String, Arc<Validator>>>> = LazyLock::new(Mutex::default);

fn fits(template: &str, path: &str) -> bool {
    let fits = |(pattern, segment): (&str, &str)| match pattern.split_once('}') {
        Some((_, verb)) => segment.ends_with(verb) && segment.contains(':') == verb.contains(':'),
        None => pattern == segment,
    };
    template.split('/').count() == path.split('/').count() && template.split('/').zip(path.split('/')).all(fits)
}

fn validator(method: &str, path: &str, status: u16) -> Option<Arc<Validator>> {
    let (_, operations) = DOCUMENT["paths"].as_object()?.iter().find(|(template, _)| fits(template, path))?;
    let responses = &operations[method.to_lowercase()]["responses"];
    let response = responses.get(status.to_string()).unwrap_or(&responses["default"]);
    let schema = response["content"]["application/json"].get("schema")?;
    let compile = || {
        Arc::new(
            jsonschema::draft202012::new(&json!({"allOf": [schema], "components": DOCUMENT["components"]})).unwrap(),
        )
    };
    Some(VALIDATORS.lock().unwrap().entry(schema.to_string()).or_insert_with(compile).clone())
}

/// Middleware that panics if an answer does not match its schema. That drops the connection, which fails the test.
pub(crate) async fn check(request: Request, next: Next) -> Response {
    let (method, path) = (request.method().to_string(), request.uri().path().to_owned());
    let (head, body) = next.run(request).await.into_parts();
    let is_json = head.headers.get("content-type").is_some_and(|kind| kind.as_bytes().ends_with(b"json"));
    let Some(validator) = is_json.then(|| validator(&method, &path, head.status.as_u16())).flatten() else {
        return Response::from_parts(head, body);
    };
    let bytes = to_bytes(body, usize::MAX).await.unwrap();
    if let Err(error) = validator.validate(&serde_json::from_slice(&bytes).unwrap()) {
        panic!("{method} {path} does not answer as documented, at `{}`: {}", error.instance_path(), error.masked());
    }
    Response::from_parts(head, Body::from(bytes))
}
