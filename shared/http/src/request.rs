//! Reads a request's credentials, cookies, query and body. The body's size is limited.

use axum::body::{Body, Bytes};
use axum::http::header::{AUTHORIZATION, COOKIE, IF_NONE_MATCH, ORIGIN};
use axum::http::{HeaderMap, Uri};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use postern_domain::access::Credential;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json::{self, MAX_BODY_BYTES};
use postern_service::Error;
use postern_service::access::sign_in::Presented;
use serde_json::Value;

/// The cookie that holds a sign-in token. Clerk uses this name, so its sessions work just as the console's own do.
pub const SESSION_COOKIE: &str = "__session";

/// Reads the credential from `Authorization` (a Bearer token or a Basic password), or else from `X-API-Key`.
pub fn credential(headers: &HeaderMap) -> Option<Credential> {
    let bearer = || authorization(headers, "bearer").map(Credential::presented);
    let api_key = || headers.get("x-api-key")?.to_str().ok().map(Credential::presented);
    basic(headers).map(|(_, password)| password).or_else(bearer).or_else(api_key)
}

fn authorization<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (own, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    own.eq_ignore_ascii_case(scheme).then_some(value.trim())
}

/// The user name and the password of `Authorization: Basic`.
pub fn basic(headers: &HeaderMap) -> Option<(String, Credential)> {
    let pair = String::from_utf8(STANDARD.decode(authorization(headers, "basic")?).ok()?).ok()?;
    pair.rsplit_once(':').map(|(user, password)| (user.to_owned(), Credential::presented(password)))
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    pairs.filter_map(|pair| pair.trim().split_once('=')).find(|(other, _)| *other == name).map(|(_, value)| value)
}

pub fn query(uri: &Uri) -> impl Iterator<Item = (String, String)> {
    url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned()
}

/// Whether `If-None-Match` shows that the client already has the body with this `ETag`. A `W/` prefix is ignored,
/// because a proxy that compresses the body adds one.
pub fn is_current(headers: &HeaderMap, tag: &str) -> bool {
    let lines = headers.get_all(IF_NONE_MATCH).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|known| [tag, "*"].contains(&known.trim().trim_start_matches("W/")))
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

pub fn presented(headers: &HeaderMap) -> Presented {
    Presented {
        credential: credential(headers),
        cookie: cookie(headers, SESSION_COOKIE).map(Credential::presented),
        origin: headers.get(ORIGIN).map(|origin| String::from_utf8_lossy(origin.as_bytes()).into_owned()),
    }
}
