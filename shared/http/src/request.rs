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
