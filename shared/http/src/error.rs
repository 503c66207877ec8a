//! Turns a service error into an HTTP response, for the routes whose protocol has no error format of its own.

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use postern_domain::base::invalid::Invalid;
use postern_service::Error;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// The error type of handlers. It wraps a service error so that axum can send it as a response.
#[derive(Debug)]
pub struct ApiError(pub Error);

/// An error, which says what was wrong and how to mend it.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct ErrorBody {
    success: bool,
    error: String,
    code: &'static str,
    /// The field of the request that is wrong, as a dotted path.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl<E: Into<Error>> From<E> for ApiError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        respond(&self.0, status_of(&self.0), body_of(&self.0))
    }
}

pub fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::Invalid(_) => StatusCode::BAD_REQUEST,
        Error::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
        Error::Forbidden(_) => StatusCode::FORBIDDEN,
        Error::NoAgent | Error::NoSession | Error::NotFound(_) => StatusCode::NOT_FOUND,
        Error::Conflict(_) => StatusCode::CONFLICT,
        Error::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Error::RateLimited { .. } | Error::LimitReached(_) => StatusCode::TOO_MANY_REQUESTS,
        Error::UpstreamFailed(_) => StatusCode::BAD_GATEWAY,
        Error::NoModel | Error::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
    }
}

pub fn body_of(error: &Error) -> Value {
    let field = if let Error::Invalid(invalid) = error { Some(invalid.field.clone()) } else { None };
    json!(ErrorBody {
        success: false,
        error: error.to_string(),
        code: error.code(),
        field: field.filter(|field| !field.is_empty())
    })
}

/// Logs `error`, and builds its response with any `WWW-Authenticate` or `Retry-After` header. The status and the body
/// are passed in because each protocol has its own.
pub fn respond(error: &Error, status: StatusCode, body: Value) -> Response {
    error.log();
    let mut response = (status, Json(body)).into_response();
    let headers = response.headers_mut();
    match error {
        Error::Unauthenticated(_) => drop(headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        Error::RateLimited { retry_after } => drop(headers.insert(RETRY_AFTER, (*retry_after).into())),
        Error::LimitReached(_) => drop(headers.insert(RETRY_AFTER, 60.into())),
        _ => {}
    }
    response
}

pub(crate) async fn wrong_method(method: Method) -> Response {
    let error = Error::from(Invalid::new("", format!("this route does not take {method}"), "see the `Allow` header"));
    respond(&error, StatusCode::METHOD_NOT_ALLOWED, body_of(&error))
}
