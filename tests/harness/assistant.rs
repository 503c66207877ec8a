//! An OAuth client, and the browser in which its person consents.

use postern_domain::access::oidc::challenge;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, LOCATION, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Url};
use serde_json::json;

use crate::{Answer, App};

const VERIFIER: &str = "a-verifier-of-at-least-forty-three-characters";

pub type Fields<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone)]
pub struct Assistant {
    pub url: String,
    pub id: String,
    pub redirect: String,
    pub resource: String,
    pub scope: String,
}

/// What a browser has after one request. It follows no redirect.
pub struct Page {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
    pub cookies: Vec<String>,
}

fn browser() -> Client {
    Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().unwrap()
}

pub fn form_text(fields: Fields<'_>) -> String {
    Url::parse_with_params("http://form", fields).unwrap().query().unwrap().to_owned()
}

pub fn post_form(url: &str, fields: Fields<'_>) -> RequestBuilder {
    browser().post(url).header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form_text(fields))
}

impl Assistant {
    /// Registers a client for `ada`'s MCP endpoint.
    pub async fn new(app: &App) -> Self {
        Self::with_redirects(app, &["https://assistant.example/back"]).await
    }

    pub async fn with_redirects(app: &App, redirects: &[&str]) -> Self {
        let metadata = json!({"client_name": "Helper", "redirect_uris": redirects});
        let registered = Answer::to(browser().post(format!("{}/oauth/register", app.url)).json(&metadata)).await;
        assert_eq!(registered.status, 201, "{}", registered.body);
        Self::known_as(app, registered["client_id"].as_str().unwrap(), redirects[0])
    }

    pub fn known_as(app: &App, id: &str, redirect: &str) -> Self {
        let (url, resource) = (app.url.clone(), format!("{}/mcp/p/ada", app.url));
        Self { url, id: id.to_owned(), redirect: redirect.to_owned(), resource, scope: String::new() }
    }

    /// Opens the consent page in a new browser.
    pub async fn open(&self) -> Page {
        let query = form_text(&[
            ("client_id", &self.id),
            ("redirect_uri", &self.redirect),
            ("response_type", "code"),
            ("code_challenge", &challenge(VERIFIER)),
            ("code_challenge_method", "S256"),
            ("resource", &self.resource),
            ("scope", &self.scope),
            ("state", "s&1"),
        ]);
        Page::of(browser().get(format!("{}/oauth/authorize?{query}", self.url)), &[]).await
    }

    /// Enters a key or an invitation's code on the consent page.
    pub async fn enter(&self, secret: &str) -> Page {
        self.open().await.submit(&[("way", "enter"), ("secret", secret)]).await
    }

    /// Calls the token endpoint. A field in `fields` takes the place of the client's own.
    pub async fn token(&self, fields: Fields<'_>) -> Answer {
        let own = [
            ("grant_type", "authorization_code"),
            ("client_id", self.id.as_str()),
            ("resource", &self.resource),
            ("redirect_uri", &self.redirect),
            ("code_verifier", VERIFIER),
        ];
        let own = own.into_iter().filter(|(name, _)| fields.iter().all(|(given, _)| given != name));
        let fields: Vec<_> = own.chain(fields.iter().copied()).collect();
        Answer::to(post_form(&format!("{}/oauth/token", self.url), &fields)).await
    }

    /// Trades the code that `consented` sends back for tokens.
    pub async fn finish(&self, consented: &Page) -> Answer {
        let tokens = self.token(&[("code", &consented.sent("code"))]).await;
        assert_eq!(tokens.status, 200, "{}", tokens.body);
        tokens
    }

    pub async fn connect(&self, secret: &str) -> Answer {
        self.finish(&self.enter(secret).await).await
    }

    pub async fn refresh(&self, tokens: &Answer) -> Answer {
        self.token(&[("grant_type", "refresh_token"), ("refresh_token", tokens.text("refresh_token"))]).await
    }

    pub async fn revoke(&self, token: &str) -> Answer {
        Answer::to(post_form(&format!("{}/oauth/revoke", self.url), &[("token", token)])).await
    }
}

impl Page {
    pub async fn of(request: RequestBuilder, cookies: &[String]) -> Self {
        let response = request.header(COOKIE, cookies.join("; ")).send().await.unwrap();
        let (url, status, headers) = (response.url().clone(), response.status().as_u16(), response.headers().clone());
        let set = headers.get_all(SET_COOKIE).iter().map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap());
        let cookies = set.map(str::to_owned).chain(cookies.iter().cloned()).collect();
        Self { url, status, headers, html: response.text().await.unwrap(), cookies }
    }

    fn between(&self, start: &str, end: char) -> &str {
        let (_, rest) = self.html.split_once(start).unwrap_or_else(|| panic!("no {start} in {}", self.html));
        rest.split(end).next().unwrap()
    }

    pub fn ticket(&self) -> &str {
        self.between(r#"name="ticket" value=""#, '"')
    }

    /// The status, and what the page says went wrong.
    pub fn alert(&self) -> String {
        assert!(!self.headers.contains_key(LOCATION), "sent on to {}", self.location());
        format!("{} {}", self.status, self.between(r#"role="alert">"#, '<'))
    }

    pub async fn submit(&self, fields: Fields<'_>) -> Self {
        let fields = [fields, &[("ticket", self.ticket())]].concat();
        Self::of(post_form(self.url.as_str(), &fields), &self.cookies).await
    }

    /// Opens another address in the same browser.
    pub async fn visit(&self, url: &str) -> Self {
        Self::of(browser().get(url), &self.cookies).await
    }

    pub fn location(&self) -> Url {
        let location = self.headers.get(LOCATION).unwrap_or_else(|| panic!("no redirect: {}", self.html));
        location.to_str().unwrap().parse().unwrap()
    }

    /// A parameter of the address to which the browser is sent.
    pub fn sent(&self, name: &str) -> String {
        let location = self.location();
        let value = location.query_pairs().find(|(own, _)| own == name);
        value.unwrap_or_else(|| panic!("no `{name}` in {location}")).1.into_owned()
    }
}
