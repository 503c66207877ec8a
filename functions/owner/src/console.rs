//! Serves the static files of the console and the hosted page, and the calendar feed.

use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, REFERRER_POLICY};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use postern_domain::base::digest::Digest;
use postern_http::error::ApiError;
use postern_http::extract::{PathId, Shared};
use postern_http::request::is_current;
use postern_http::routes::Router;
use postern_service::represent::feed;
use postern_service::{App, Error};

use crate::sign_in;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https: data:; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

#[derive(rust_embed::Embed)]
#[folder = "web"]
struct Web;

pub fn router() -> Router {
    Router::new().nest("/dashboard/a2a", pages()).route("/dashboard/a2a/", get(async || Redirect::permanent("../a2a")))
}

fn pages() -> Router {
    Router::new()
        .route("/", get(async |app: Shared| html(&app, "console.html")))
        .route("/task", get(async |app: Shared| html(&app, "task.html")))
        .route("/assets/{*file}", get(asset))
        .route("/calendar/{file}", get(calendar))
        .merge(sign_in::router())
        .layer(map_response(async |response: Response| {
            ([(CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, "same-origin")], response)
        }))
}

fn file(name: &str) -> Result<rust_embed::EmbeddedFile, ApiError> {
    Web::get(name).ok_or_else(|| Error::NotFound("no such file".to_owned()).into())
}

fn html(app: &App, name: &str) -> Result<Html<String>, ApiError> {
    let page =
        String::from_utf8_lossy(&file(name)?.data).replace("/a2a/assets/", &format!("/a2a/assets/{}/", edition()));
    Ok(Html(page.replace("{{base}}", app.settings().public_url.path())))
}

/// A digest of all the files. It goes in their URLs, so that a browser can keep them until a release changes any.
fn edition() -> String {
    let hashes = Web::iter().filter_map(|name| Web::get(&name)).flat_map(|file| file.metadata.sha256_hash());
    Digest::of(hashes.collect::<Vec<_>>()).short()
}

async fn asset(PathId(name): PathId<String>, headers: HeaderMap) -> Result<Response, ApiError> {
    let path = name.unwrap_or_default();
    let is_edition = |step: &str| step.len() == 12 && step.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (asked_for, name) = path.split_once('/').filter(|(first, _)| is_edition(first)).unwrap_or(("", &path));
    // During a deploy, a page may ask one release for another's files. Those must not be kept.
    let lifetime = if asked_for == edition() { "public, max-age=31536000, immutable" } else { "no-cache" };
    let media_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let file = file(name)?;
    let tag = format!("\"{}\"", Digest(file.metadata.sha256_hash()).short());
    let caching = [(ETAG, tag.as_str()), (CACHE_CONTROL, lifetime)];
    if is_current(&headers, &tag) {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    Ok((caching, [(CONTENT_TYPE, media_type)], file.data).into_response())
}

async fn calendar(app: Shared, PathId(name): PathId<String>) -> impl IntoResponse {
    feed::render(&app, &name.unwrap_or_default())
        .await
        .map(|feed| ([(CONTENT_TYPE, "text/calendar; charset=utf-8")], feed))
        .map_err(ApiError)
}
