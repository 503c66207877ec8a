//! Warns of query parameters that a route does not take, so that a misspelt filter is not silently ignored.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use postern_domain::base::text::{excerpt, listed};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
use url::form_urlencoded::byte_serialize;

use crate::request::query;

const MAX_NAMED: usize = 10;
/// The header that names the unknown parameters when the answer is a bare list, and so cannot have a `warnings` field.
const HEADER: HeaderName = HeaderName::from_static("postern-unknown-parameters");

/// The query parameters that the route takes. The route's `Query` extractor, if it has one, fills this in.
#[derive(Clone, Default)]
struct Known(Arc<OnceLock<Vec<String>>>);

pub(crate) fn note_known<T: JsonSchema>(head: &Parts) {
    if let Some(Known(known)) = head.extensions.get() {
        let schema = T::json_schema(&mut SchemaGenerator::default()).to_value();
        known.get_or_init(|| schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect());
    }
}

/// Middleware that adds a warning to a successful answer for each unknown query parameter, up to `MAX_NAMED`.
pub(crate) async fn add(mut request: Request, next: Next) -> Response {
    let (sent, known): (BTreeSet<_>, _) = (query(request.uri()).map(|(name, _)| name).collect(), Known::default());
    if sent.is_empty() {
        return next.run(request).await;
    }
    request.extensions_mut().insert(known.clone());
    let response = next.run(request).await;
    let known = known.0.get().map_or(&[][..], Vec::as_slice);
    let unknown: Vec<_> =
        sent.iter().filter(|name| !known.contains(name)).take(MAX_NAMED).map(|name| excerpt(name, 100)).collect();
    if unknown.is_empty() || !response.status().is_success() {
        return response;
    }

    let (mut head, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let Ok(mut fields) = serde_json::from_slice::<Map<String, Value>>(&bytes) else {
        let names: Vec<String> = unknown.iter().map(|name| byte_serialize(name.as_bytes()).collect()).collect();
        head.headers.extend(HeaderValue::try_from(names.join(", ")).map(|names| (HEADER, names)));
        return Response::from_parts(head, Body::from(bytes));
    };
    let remedy = if known.is_empty() { "it takes none".to_owned() } else { format!("it takes {}", listed(known)) };
    let warning = |name| format!("`{name}` is not a query parameter of this route, and was ignored; {remedy}").into();
    if let Value::Array(warnings) = fields.entry("warnings").or_insert_with(|| json!([])) {
        warnings.extend(unknown.iter().map(warning));
    }
    head.headers.remove(CONTENT_LENGTH);
    Response::from_parts(head, Body::from(Value::from(fields).to_string()))
}
