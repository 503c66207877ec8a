//! The one client for calls out: each has a time limit and a size limit, and none is redirected or repeated.

use std::sync::OnceLock;
use std::time::Duration;

use postern_domain::tools::HttpCall;
use reqwest::{Client, Method, redirect};
use url::{Host, Url};

pub const MAX_REPLY_BYTES: usize = 1024 * 1024;

pub struct Outbound {
    offline: bool,
    /// Built on first use, and the one for HTTPS apart, since loading root certificates is slow.
    clients: [OnceLock<Option<Client>>; 2],
}

pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
}

/// None of these holds the URL or anything that the other side said.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unanswered {
    /// The request never left, so it had no effect.
    #[error("could not be reached")]
    NotSent,
    #[error("did not answer in time")]
    TimedOut,
    #[error("broke off")]
    BrokeOff,
    #[error("sent more than {MAX_REPLY_BYTES} bytes")]
    TooLarge { status: u16 },
}

/// Decided from the text alone, so nothing is resolved.
pub fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    })
}

impl Outbound {
    /// `offline` refuses everything outside loopback.
    pub fn new(offline: bool) -> Self {
        Self { offline, clients: Default::default() }
    }

    fn client(&self, uses_tls: bool) -> Option<&Client> {
        let build = || {
            let client = Client::builder()
                .redirect(redirect::Policy::none())
                .retry(reqwest::retry::never())
                .no_proxy()
                .user_agent(concat!("postern/", env!("CARGO_PKG_VERSION")))
                // A connection that died while the function was frozen would leave a write's outcome unknown.
                .pool_idle_timeout(Duration::from_secs(2));
            if uses_tls { client } else { client.tls_certs_only([]) }.build().ok()
        };
        self.clients[usize::from(uses_tls)].get_or_init(build).as_ref()
    }

    /// For URLs that the owner's config names, which may be private.
    pub async fn send(&self, call: HttpCall, timeout: Duration) -> Result<Response, Unanswered> {
        let client = self.client(!call.url.starts_with("http:")).filter(|_| !self.offline || is_loopback(&call.url));
        let (client, method) = client.zip(call.method.parse::<Method>().ok()).ok_or(Unanswered::NotSent)?;
        let request = client.request(method, &call.url).timeout(timeout);
        let request = call.headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = call.body.into_iter().fold(request, reqwest::RequestBuilder::body);

        let mut response = request.send().await?;
        let (status, mut body) = (response.status().as_u16(), Vec::new());
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Unanswered::TooLarge { status });
            }
            body.extend(chunk);
        }
        Ok(Response { status, body })
    }
}

impl From<reqwest::Error> for Unanswered {
    fn from(error: reqwest::Error) -> Self {
        if error.is_builder() || error.is_connect() {
            Self::NotSent
        } else if error.is_timeout() {
            Self::TimedOut
        } else {
            Self::BrokeOff
        }
    }
}
