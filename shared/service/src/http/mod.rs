//! What every function's HTTP side shares: the app around its routes, and how a request is read.

mod refusal;

use std::sync::Arc;

use aws_types::SdkConfig;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts, Path};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, COOKIE, IF_NONE_MATCH, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Uri};
use axum::response::Response;
use axum::{Router, middleware};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use postern_domain::access::Credential;
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::base::json::{self, MAX_BODY_BYTES};
use postern_platform::runtime::clock::SystemClock;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::runtime::{lambda, logs};
use postern_platform::settings::Settings;
use postern_platform::{Outage, aws};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::access::admins::{Admin, Owner};
use crate::access::owners::{self, Principal};
use crate::{App, Error};

pub fn app(routes: Routes, service: Arc<App>) -> Router {
    routes
        .fallback(async || Error::NotFound("no such route".to_owned()))
        .method_not_allowed_fallback(refusal::wrong_method)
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

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    pairs.filter_map(|pair| pair.trim().split_once('=')).find(|(other, _)| *other == name).map(|(_, value)| value)
}

pub fn query(uri: &Uri) -> impl Iterator<Item = (String, String)> {
    url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned()
}

/// Whether the client already has the body with this tag. A proxy that compresses makes a tag weak.
pub fn is_current(headers: &HeaderMap, tag: &str) -> bool {
    let lines = headers.get_all(IF_NONE_MATCH).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|known| [tag, "*"].contains(&known.trim().trim_start_matches("W/")))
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

impl FromRequestParts<Arc<App>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<App>) -> Result<Self, Error> {
        match owners::admit(&service, &parts.headers).await? {
            Principal::Admin(admin) => Ok(admin),
            Principal::User(_) => {
                Err(Error::Forbidden("this is for the whole deployment, so it needs an admin key; set POSTERN_TOKEN to one, or run `postern logout` to use the local stack's".to_owned()))
            }
        }
    }
}

impl FromRequestParts<Arc<App>> for Owner {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<App>) -> Result<Self, Error> {
        Admin::from_request_parts(parts, service).await?.writing()
    }
}
/// A function's routes.
pub type Routes = Router<Arc<App>>;

/// Starts the logs, and reads the environment that Lambda and the template give a function.
pub fn from_env() -> Result<(Arc<App>, SdkConfig), Outage> {
    logs::start(std::io::stdout);
    let aws = aws::from_env()?;
    Ok((App::new(Settings::from_env()?, &aws, Arc::new(SystemClock)), aws))
}

/// The whole of a buffered function's `main`.
pub async fn run_on_lambda(routes: Routes) -> Result<(), lambda::Error> {
    let (service, _) = from_env()?;
    lambda::serve(app(routes, service.clone()), service.settings.public_url.clone()).await
}

/// The same for a function whose responses are streamed.
pub async fn stream_on_lambda(routes: Routes) -> Result<(), lambda::Error> {
    let (service, _) = from_env()?;
    lambda::serve_streaming(app(routes, service.clone()), service.settings.public_url.clone()).await
}
