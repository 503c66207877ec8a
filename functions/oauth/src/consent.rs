//! The routes that a person's browser visits. Nothing is stored until they consent: the request stays in the page's
//! address, and a sign-in that is under way stays in a cookie.

use axum::extract::Request;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, ORIGIN, REFERRER_POLICY, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use postern_domain::access::Credential;
use postern_domain::base::digest::Digest;
use postern_domain::base::invalid::Invalid;
use postern_domain::oauth::Parameters;
use postern_http::error::status_of;
use postern_http::extract::Shared;
use postern_http::request::cookie;
use postern_http::routes::Router;
use postern_platform::random;
use postern_service::oauth::Failure;
use postern_service::oauth::consent::{self, Asked};
use postern_service::oauth::sign_in::SignIn;
use postern_service::{App, Error};
use url::form_urlencoded;

use crate::{endpoints, page};

// There is no `form-action`, as browsers apply it to the redirect that follows, which may be to any client.
const POLICY: &str = "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";
/// Holds a random value that ties a form to the browser that was shown it.
const BROWSER_COOKIE: &str = "postern_consent";
const SIGN_IN_COOKIE: &str = "postern_consent_sign_in";
const COOKIE_SECONDS: u32 = 3600;

pub fn router() -> Router {
    Router::new()
        .route("/oauth/authorize", get(show).post(decide))
        .route("/oauth/callback", get(come_back))
        .route("/oauth/consent.css", get(([(CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("consent.css"))))
        .layer(map_response(async |response: Response| {
            ([(CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, "same-origin")], response)
        }))
}

/// One browser's visit, about one request for consent.
struct Visit<'a> {
    app: &'a App,
    asked: Asked,
    query: String,
    browser: String,
}

impl<'a> Visit<'a> {
    async fn new(app: &'a App, headers: &HeaderMap, query: Option<&str>) -> Result<Self, Response> {
        let query = query.unwrap_or_default().to_owned();
        let asked = async { consent::read(app, &Parameters::parse(query.as_bytes())?).await };
        let asked = Box::pin(asked).await.map_err(|failure| dead_end(app, &failure))?;
        let browser = read_cookie(app, headers, BROWSER_COOKIE).map_or_else(secret, str::to_owned);
        Ok(Self { app, asked, query, browser })
    }

    /// What the form must send back. Another site can neither read it nor work it out.
    fn ticket(&self) -> String {
        let request = &self.asked.request;
        Digest::of(format!("{} {} {} {}", self.browser, request.client.id, request.agent, request.proof().challenge))
            .to_string()
    }

    fn page(&self, failure: Option<&Failure>, typed: &Parameters) -> Response {
        let url = &self.app.settings().public_url;
        let form = page::Form {
            action: format!("{}/oauth/authorize?{}", url.path(), self.query),
            ticket: self.ticket(),
            typed,
        };
        let html = page::consent(url, &self.asked, &form, failure);
        (failure.map_or(StatusCode::OK, status), [set_cookie(self.app, BROWSER_COOKIE, &self.browser)], Html(html))
            .into_response()
    }

    fn send_back(&self, name: &str, value: &str) -> Response {
        Redirect::to(self.asked.request.answer(&self.app.settings().public_url, name, value).as_str()).into_response()
    }

    async fn decide(&self, form: &Parameters, is_own_origin: bool) -> Result<Response, Failure> {
        if !is_own_origin || form.get("ticket") != Some(&self.ticket()) {
            let why = "this form is too old, or came from another site; check who is asking, and try again";
            return Err(Error::Forbidden(why.to_owned()).into());
        }
        let (app, asked, field) = (self.app, &self.asked, |name| form.get(name).unwrap_or_default());
        let code = match field("way") {
            "enter" => consent::enter(app, asked, field("ticket"), &Credential::presented(field("secret"))).await?,
            "knock" => consent::knock(app, asked, field("ticket"), field("name"), field("message")).await?,
            "sign-in" => {
                let verifier = secret();
                let url = SignIn::at(app, asked, field("issuer"), &verifier)?.begin(app).await?;
                let kept = [("query", self.query.as_str()), ("issuer", field("issuer")), ("verifier", &verifier)];
                let kept = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish();
                return Ok(([set_cookie(app, SIGN_IN_COOKIE, &kept)], Redirect::to(&url)).into_response());
            }
            "cancel" => return Ok(self.send_back("error", "access_denied")),
            _ => return Err(Invalid::new("way", "is not one of the page's", "use one of its buttons").into()),
        };
        Ok(self.send_back("code", code.reveal()))
    }
}

async fn show(app: Shared, uri: Uri, headers: HeaderMap) -> Result<Response, Response> {
    Ok(Visit::new(&app, &headers, uri.query()).await?.page(None, &Parameters::default()))
}

async fn decide(app: Shared, uri: Uri, headers: HeaderMap, request: Request) -> Result<Response, Response> {
    let visit = Visit::new(&app, &headers, uri.query()).await?;
    let form = endpoints::form(request).await.map_err(|failure| dead_end(&app, &failure))?;
    let is_own_origin = headers.get(ORIGIN).is_none_or(|origin| origin == app.settings().public_url.origin());
    Box::pin(visit.decide(&form, is_own_origin)).await.map_err(|failure| visit.page(Some(&failure), &form))
}

async fn come_back(app: Shared, uri: Uri, headers: HeaderMap) -> Result<impl IntoResponse, Response> {
    let unbegun =
        Failure::from(Error::Unauthenticated("this sign-in did not begin here, or took too long; connect again"));
    let kept = read_cookie(&app, &headers, SIGN_IN_COOKIE).and_then(|kept| Parameters::parse(kept.as_bytes()).ok());
    let kept = kept.ok_or_else(|| dead_end(&app, &unbegun))?;
    let visit = Visit::new(&app, &headers, kept.get("query")).await?;
    let code = async {
        let answer = Parameters::parse(uri.query().unwrap_or_default().as_bytes())?;
        let sign_in = SignIn::at(&app, &visit.asked, kept.require("issuer")?, kept.require("verifier")?)?;
        sign_in.finish(&app, answer.get("code"), answer.get("state")).await
    };
    let code = Box::pin(code).await.map_err(|failure| visit.page(Some(&failure), &Parameters::default()))?;
    Ok(([set_cookie(&app, SIGN_IN_COOKIE, "")], visit.send_back("code", code.reveal())))
}

fn dead_end(app: &App, failure: &Failure) -> Response {
    (status(failure), Html(page::dead_end(&app.settings().public_url, failure))).into_response()
}

fn status(failure: &Failure) -> StatusCode {
    match failure {
        Failure::Refused(_) => StatusCode::BAD_REQUEST,
        Failure::Other(error) => {
            error.log();
            status_of(error)
        }
    }
}

fn secret() -> String {
    Digest::of(random()).to_string()
}

/// Under HTTPS, the prefix keeps a neighbouring subdomain from setting the cookie.
fn cookie_form(app: &App, name: &str) -> (String, &'static str) {
    if app.settings().public_url.origin().starts_with("https:") {
        (format!("__Host-{name}"), "; Secure")
    } else {
        (name.to_owned(), "")
    }
}

fn read_cookie<'a>(app: &App, headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    cookie(headers, &cookie_form(app, name).0).filter(|value| !value.is_empty())
}

/// An empty `value` clears the cookie.
fn set_cookie(app: &App, name: &str, value: &str) -> (HeaderName, String) {
    let ((name, secure), seconds) = (cookie_form(app, name), if value.is_empty() { 0 } else { COOKIE_SECONDS });
    (SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))
}
