//! The plain error wire.

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use postern_domain::base::invalid::Invalid;
use serde_json::{Value, json};

use crate::Error;

pub(crate) async fn wrong_method(method: Method) -> Response {
    let error = Error::from(Invalid::new("", format!("this route does not take {method}"), "see the `Allow` header"));
    error.respond(StatusCode::METHOD_NOT_ALLOWED, error.body())
}

impl Error {
    pub fn status_and_code(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, "VALIDATION_ERROR"),
            Self::Unauthenticated(_) => (StatusCode::UNAUTHORIZED, "UNAUTHENTICATED"),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, "FORBIDDEN"),
            Self::NoAgent | Self::NoSession | Self::NotFound(_) => (StatusCode::NOT_FOUND, "NOT_FOUND"),
            Self::Conflict(_) => (StatusCode::CONFLICT, "CONFLICT"),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE"),
            Self::RateLimited { .. } => (StatusCode::TOO_MANY_REQUESTS, "RATE_LIMITED"),
            Self::UpstreamFailed(_) => (StatusCode::BAD_GATEWAY, "UPSTREAM_FAILED"),
            Self::NoModel => (StatusCode::SERVICE_UNAVAILABLE, "MODEL_NOT_CONFIGURED"),
            Self::Unavailable(_) => (StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE"),
        }
    }

    /// In the format of every route that has no protocol of its own.
    pub fn body(&self) -> Value {
        let mut body = json!({"success": false, "error": self.to_string(), "code": self.status_and_code().1});
        if let Self::Invalid(invalid) = self
            && !invalid.field.is_empty()
        {
            body["field"] = json!(invalid.field);
        }
        body
    }

    pub fn log(&self) {
        if let Self::Unavailable(outage) = self {
            tracing::error!(%outage, "unavailable");
        } else {
            // The code alone: the message may quote what was sent.
            tracing::info!(code = self.status_and_code().1, "refused");
        }
    }

    /// Logs the refusal, and sends it with its headers. Each wire brings its own status and body.
    pub fn respond(&self, status: StatusCode, body: Value) -> Response {
        self.log();
        let mut response = (status, Json(body)).into_response();
        let headers = response.headers_mut();
        match self {
            Self::Unauthenticated(_) => drop(headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            Self::RateLimited { retry_after } => drop(headers.insert(RETRY_AFTER, (*retry_after).into())),
            _ => {}
        }
        response
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        self.respond(self.status_and_code().0, self.body())
    }
}
