//! The CLI's client for a deployment's API. It also works out which deployment and credential to use.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use postern_domain::access::Credential;
use postern_domain::agent::AgentRecord;
use postern_domain::base::ids::AgentId;
use postern_domain::base::page::Page;
use postern_domain::base::public_url::PublicUrl;
use postern_platform::runtime::clock::SystemClock;
use postern_platform::runtime::env::optional;
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::http::{Refused, http_client, send};
use crate::local::{DEFAULT_DATA_DIR, DevFile, LOCAL_OWNER, LocalIssuer};
use crate::login::Login;
use crate::output::inert;

pub struct Client {
    http: reqwest::Client,
    url: PublicUrl,
    token: Credential,
}

impl Client {
    pub fn new(url: PublicUrl, token: Credential) -> Result<Self> {
        Ok(Self { http: http_client(&url.to_string())?, url, token })
    }

    pub async fn from_env() -> Result<Self> {
        Self::find(|local| Ok(local.admin_key.clone())).await
    }

    /// Makes a client for the routes that need a signed-in person. On the local stack, it signs in as `LOCAL_OWNER`.
    pub async fn for_person() -> Result<Self> {
        let token = |local: &DevFile| {
            let issuer = LocalIssuer::open(Path::new(DEFAULT_DATA_DIR), &local.url, Arc::new(SystemClock))?;
            Ok(Credential::presented(&issuer.token(LOCAL_OWNER)?))
        };
        Self::find(token).await
    }

    async fn find(local_token: impl Fn(&DevFile) -> Result<Credential>) -> Result<Self> {
        let url: Option<PublicUrl> =
            optional("POSTERN_URL").map(|url| url.parse()).transpose().context("POSTERN_URL")?;
        let token = optional("POSTERN_TOKEN").map(|token| Credential::presented(&token));
        if let (Some(url), Some(token)) = (&url, &token) {
            return Self::new(url.clone(), token.clone());
        }
        // Use the saved login only if `POSTERN_TOKEN` is unset and `POSTERN_URL` is unset or matches it. A token with
        // no URL must never go to wherever the last login happened to be.
        let is_meant = |login: &Login| token.is_none() && url.as_ref().is_none_or(|url| url.to_string() == login.url);
        if let Some(login) = Login::read()?.filter(is_meant) {
            return Self::new(login.url.parse()?, login.token().await?);
        }
        ensure!(
            url.is_none(),
            "POSTERN_URL is set without POSTERN_TOKEN; set that to an admin key, or run `postern login URL`"
        );
        let local = DevFile::read(Path::new(DEFAULT_DATA_DIR)).context(
            "no deployment to talk to; run `postern dev` here, run `postern login URL`, or set POSTERN_URL and POSTERN_TOKEN",
        )?;
        Self::new(local.url.parse()?, token.map_or_else(|| local_token(&local), Ok)?)
    }

    pub fn url(&self) -> &PublicUrl {
        &self.url
    }

    pub fn authorized(&self, request: RequestBuilder) -> RequestBuilder {
        request.bearer_auth(self.token.reveal())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.authorized(self.http.request(method, format!("{}/api/owner/v1/{path}", self.url)))
    }

    /// Builds a request under `/api/a2a/`. Its time-out is long, as the answer may wait for bids or for a model.
    pub fn door(&self, method: Method, segments: &[&str]) -> Result<RequestBuilder> {
        let mut url: url::Url = format!("{}/api/a2a", self.url).parse()?;
        url.path_segments_mut().map_err(|()| anyhow!("not a web URL"))?.extend(segments);
        Ok(self.http.request(method, url).bearer_auth(self.token.reveal()).timeout(Duration::from_mins(3)))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        send(self.request(Method::GET, path)).await
    }

    /// Like [`Self::get`], but returns `None` if the server answers 404.
    pub async fn get_if_any<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.get(path).await {
            Err(error) if error.downcast_ref().is_some_and(|Refused(_, status)| *status == 404) => Ok(None),
            read => read.map(Some),
        }
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        send(self.request(Method::POST, path).json(body)).await
    }

    pub async fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        send(self.request(Method::PUT, path).json(body)).await
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        send(self.request(Method::DELETE, path)).await
    }

    pub async fn for_each<T: DeserializeOwned>(&self, path: &str, visit: impl FnMut(T) -> Result<()>) -> Result<()> {
        each_item(|| Ok(self.request(Method::GET, path)), visit).await
    }

    /// Lists the signed-in person's own, at a [door](Self::door).
    pub async fn list_own(&self, segments: &[&str]) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let keep = |item| {
            items.push(item);
            Ok(())
        };
        each_item(|| self.door(Method::GET, segments), keep).await.map(|()| items)
    }

    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each(path, |item| {
            items.push(item);
            Ok(())
        })
        .await?;
        Ok(items)
    }

    /// Lists `collection` for the agent `only`, or else for every agent. Each item gets an `agent` field.
    pub async fn list_by_agent(&self, only: Option<AgentId>, collection: &str) -> Result<Vec<Value>> {
        let agents = match only {
            Some(agent) => vec![agent],
            None => self.list::<AgentRecord>("agents").await?.into_iter().map(|agent| agent.id).collect(),
        };
        let mut items = Vec::new();
        for agent in agents {
            for mut item in self.list::<serde_json::Map<_, _>>(&format!("agents/{agent}/{collection}")).await? {
                item.insert("agent".to_owned(), agent.as_str().into());
                items.push(item.into());
            }
        }
        Ok(items)
    }
}

async fn each_item<T: DeserializeOwned>(
    request: impl Fn() -> Result<RequestBuilder>,
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut after = None;
    loop {
        let page: Page<T> = send(request()?.query(&[("after", after)])).await?;
        for warning in &page.warnings {
            eprintln!("warning: {}", inert(warning));
        }
        page.items.into_iter().try_for_each(&mut visit)?;
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}
