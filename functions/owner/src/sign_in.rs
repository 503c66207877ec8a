//! The console's sign-in. The tokens live in cookies that no script can read, and nothing is stored here.

use std::collections::HashMap;

use axum::http::header::{ACCEPT, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use postern_domain::access::Credential;
use postern_domain::access::oidc::{Attempt, Tokens, refresh_body};
use postern_http::error::ApiError;
use postern_http::extract::Shared;
use postern_http::request::{SESSION_COOKIE, cookie, presented, query};
use postern_http::routes::Router;
use postern_service::access::sign_in;
use postern_service::{App, Error};

const VERIFIER_COOKIE: &str = "postern_verifier";
const REFRESH_COOKIE: &str = "postern_refresh";
/// Tells the page where to go to end the issuer's own session, which would otherwise sign the person straight back in.
const END_SESSION: &str = "postern-end-session";
const MONTH_SECONDS: u32 = 30 * 24 * 3600;

type SetCookie = (HeaderName, String);

pub fn router() -> Router {
    Router::new()
        .route("/sign-in", get(async |app: Shared, headers: HeaderMap| or_back(&app, &headers, begin(&app).await)))
        .route(
            "/callback",
            get(async |app: Shared, uri: Uri, headers: HeaderMap| {
                or_back(&app, &headers, finish(&app, &uri, &headers).await)
            }),
        )
        .route("/refresh", post(refresh))
        .route("/sign-out", post(sign_out))
}

fn attempt(app: &App) -> Result<Attempt, ApiError> {
    let client = sign_in::issuer(app)?.parties.first();
    let client = client.ok_or(Error::Unauthenticated("this deployment names no OIDC client; set POSTERN_AUDIENCE"))?;
    Ok(Attempt::new(
        client.clone(),
        format!("{}/callback", app.settings().public_url.console()),
        postern_platform::random(),
    ))
}

fn set(app: &App, name: &str, value: &str, seconds: u32) -> SetCookie {
    let url = &app.settings().public_url;
    let path = if name == SESSION_COOKIE { "/" } else { "/dashboard/a2a" };
    let secure = if url.origin().starts_with("https:") { "; Secure" } else { "" };
    (
        SET_COOKIE,
        format!("{name}={value}; Path={}{path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", url.path()),
    )
}

fn keep(app: &App, tokens: &Tokens) -> Vec<SetCookie> {
    let both = [(SESSION_COOKIE, Some(&tokens.id_token)), (REFRESH_COOKIE, tokens.refresh_token.as_ref())];
    both.into_iter().filter_map(|(name, token)| Some(set(app, name, token?.reveal(), MONTH_SECONDS))).collect()
}

fn check_origin(app: &App, headers: &HeaderMap) -> Result<(), ApiError> {
    sign_in::is_first_party(app, &presented(headers))
        .then_some(())
        .ok_or_else(|| Error::Forbidden("another site cannot do this".to_owned()).into())
}

/// A browser is sent back to the console, which says in words that the sign-in failed. Any other client gets the error.
fn or_back(app: &App, headers: &HeaderMap, outcome: Result<Response, ApiError>) -> Response {
    let is_browser = headers.get(ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/html"));
    match outcome {
        Err(ApiError(error)) if is_browser => {
            error.log();
            let why =
                if matches!(error, Error::Unauthenticated(_) | Error::Forbidden(_)) { "refused" } else { "failed" };
            Redirect::to(&format!("{}#/sign-in/{why}", app.settings().public_url.console())).into_response()
        }
        outcome => outcome.into_response(),
    }
}

async fn begin(app: &App) -> Result<Response, ApiError> {
    let attempt = attempt(app)?;
    let issuer = attempt.url(&sign_in::issuers_endpoints(app).await?);
    Ok(([set(app, VERIFIER_COOKIE, &attempt.verifier, 1800)], Redirect::to(issuer.as_str())).into_response())
}

async fn finish(app: &App, uri: &Uri, headers: &HeaderMap) -> Result<Response, ApiError> {
    let query: HashMap<_, _> = query(uri).collect();
    let unbegun = || {
        Error::Unauthenticated("this sign-in was refused, or did not begin here; open the console, and sign in again")
    };
    let attempt =
        Attempt { verifier: cookie(headers, VERIFIER_COOKIE).ok_or_else(unbegun)?.to_owned(), ..attempt(app)? };
    let code = query.get("code").filter(|_| query.get("state") == Some(&attempt.state())).ok_or_else(unbegun)?;
    // Clear any old refresh token, so that an earlier person's cannot be used after this sign-in.
    let mut cookies = [VERIFIER_COOKIE, REFRESH_COOKIE].map(|name| set(app, name, "", 0)).to_vec();
    cookies.extend(keep(app, &sign_in::tokens(app, attempt.exchange_body(code)).await?));
    Ok((AppendHeaders(cookies), Redirect::to(&app.settings().public_url.console())).into_response())
}

async fn refresh(app: Shared, headers: HeaderMap) -> Result<impl IntoResponse, ApiError> {
    check_origin(&app, &headers)?;
    let token = cookie(&headers, REFRESH_COOKIE).ok_or(Error::Unauthenticated("you are signed out; sign in"))?;
    let tokens = sign_in::tokens(&app, refresh_body(&attempt(&app)?.client, &Credential::presented(token))).await?;
    Ok((StatusCode::NO_CONTENT, AppendHeaders(keep(&app, &tokens))))
}

async fn sign_out(app: Shared, headers: HeaderMap) -> Result<impl IntoResponse, ApiError> {
    check_origin(&app, &headers)?;
    let (client, refresh) = (attempt(&app)?.client, cookie(&headers, REFRESH_COOKIE).map(Credential::presented));
    // The cookies go even if the issuer cannot be reached.
    let end_session =
        sign_in::sign_out(&app, &client, refresh.as_ref()).await.inspect_err(Error::log).unwrap_or_default();
    let cookies = [SESSION_COOKIE, REFRESH_COOKIE].map(|name| set(&app, name, "", 0));
    Ok((StatusCode::NO_CONTENT, AppendHeaders(cookies), AppendHeaders(end_session.map(|url| (END_SESSION, url)))))
}
