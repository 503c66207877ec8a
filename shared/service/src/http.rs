//! What every function's HTTP side shares: credentials, bodies and the plain error wire.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts, Path};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, middleware};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use postern_domain::invalid::{Invalid, filled};
use postern_domain::json::{self, MAX_BODY_BYTES};
use postern_domain::keys::Credential;
use postern_platform::deadline::Deadline;
use postern_platform::logs;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::gates::{Admin, Owner};
use crate::owner::access::Principal;
use crate::{Error, Routes, Service};

pub fn app(routes: Routes, service: Arc<Service>) -> Router {
    routes
        .fallback(async || Error::NotFound("no such route".to_owned()))
        .method_not_allowed_fallback(async |method: Method| {
            let error = format!("this route does not take {method}; see the `Allow` header");
            (
                StatusCode::METHOD_NOT_ALLOWED,
                Json(json!({"success": false, "error": error, "code": "VALIDATION_ERROR"})),
            )
        })
        .layer(middleware::map_response(private_by_default))
        .layer(middleware::from_fn(logs::record))
        .with_state(service)
}

async fn private_by_default(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// From `Authorization: Bearer`, a Basic password or `X-API-Key`.
pub fn credential(headers: &HeaderMap) -> Option<Credential> {
    let authorization = || {
        let (scheme, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
        if scheme.eq_ignore_ascii_case("basic") {
            let pair = String::from_utf8(STANDARD.decode(value.trim()).ok()?).ok()?;
            return Some(Credential::presented(pair.split_once(':')?.1));
        }
        scheme.eq_ignore_ascii_case("bearer").then(|| Credential::presented(value))
    };
    authorization().or_else(|| Some(Credential::presented(headers.get("x-api-key")?.to_str().ok()?)))
}

pub fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Invalid> {
    let key = headers
        .get("idempotency-key")
        .map(|key| String::from_utf8_lossy(key.as_bytes()).trim_matches([' ', '"']).to_owned());
    key.as_deref().map_or(Ok(()), |key| filled(256, "Idempotency-Key", key)).map(|()| key)
}

pub async fn read_bytes(body: Body) -> Result<Bytes, Error> {
    match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(Error::TooLarge),
        Err(_) => Err(Invalid::new("", "the body broke off", "send it again").into()),
    }
}

pub async fn read_json(body: Body) -> Result<Value, Error> {
    Ok(json::parse(&read_bytes(body).await?)?)
}

pub async fn read_as<T: DeserializeOwned>(body: Body) -> Result<T, Error> {
    Ok(json::read(&read_json(body).await?)?)
}

/// A route's one path parameter, or `None` if it could not be an id of this type.
pub struct PathId<T>(pub Option<T>);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathId<T> {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Self::Rejection> {
        Ok(Self(Path::from_request_parts(parts, state).await.ok().map(|Path(id)| id)))
    }
}

/// The function's own deadline, or the usual one where nothing would stop it.
pub struct Until(pub Deadline);

impl<S: Send + Sync> FromRequestParts<S> for Until {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Ok(Self(parts.extensions.get().copied().unwrap_or_default()))
    }
}

impl FromRequestParts<Arc<Service>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Error> {
        match service.admit_principal(&parts.headers).await? {
            Principal::Admin(admin) => Ok(admin),
            Principal::User(_) => {
                Err(Error::Forbidden("this is for the whole deployment, so it needs an admin key; set POSTERN_TOKEN to one, or run `postern logout` to use the local stack's".to_owned()))
            }
        }
    }
}

impl FromRequestParts<Arc<Service>> for Owner {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Error> {
        Admin::from_request_parts(parts, service).await?.writing()
    }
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
