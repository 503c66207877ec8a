//! Names the query parameters that a route does not have, so that a misspelt one cannot pass for a filter.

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
/// For the few answers that are a bare list, and so have no place for a field.
const HEADER: HeaderName = HeaderName::from_static("postern-unknown-parameters");

/// The parameters that the route has. Its `Query` extractor fills this in, if it has one.
#[derive(Clone, Default)]
struct Known(Arc<OnceLock<Vec<String>>>);

pub(crate) fn note_known<T: JsonSchema>(head: &Parts) {
    if let Some(Known(known)) = head.extensions.get() {
        let schema = T::json_schema(&mut SchemaGenerator::default()).to_value();
        known.get_or_init(|| schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect());
    }
}

/// Middleware.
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
