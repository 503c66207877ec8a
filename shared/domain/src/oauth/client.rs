//! OAuth clients: those that registered, and those whose id is the URL of a metadata document.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use url::{Host, Url};

use super::Refusal;
use crate::base::digest::Digest;
use crate::base::text::{excerpt, plain};

const MAX_REDIRECTS: usize = 20;
const MAX_URL_BYTES: usize = 1000;
/// Schemes whose address is itself run or read, where any other opens an app.
const UNSAFE_SCHEMES: [&str; 9] = ["about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss"];

/// What a client says about itself (RFC 7591). Other fields are ignored, as that RFC requires.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ClientMetadata {
    /// In a metadata document, that document's own URL.
    pub client_id: Option<String>,
    pub client_name: Option<String>,
    #[serde(default)]
    pub redirect_uris: Vec<String>,
    pub token_endpoint_auth_method: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Client {
    pub id: String,
    /// The client chose this, so it proves nothing.
    pub name: String,
    pub redirects: Vec<String>,
    /// The hash of its secret, if it asked for one.
    pub secret: Option<Digest>,
    pub expires_at: Timestamp,
}

impl ClientMetadata {
    pub fn wants_secret(&self) -> bool {
        matches!(self.token_endpoint_auth_method.as_deref(), Some("client_secret_basic" | "client_secret_post"))
    }
}

impl Client {
    pub fn new(id: String, metadata: &ClientMetadata, expires_at: Timestamp) -> Result<Self, Refusal> {
        let redirects = &metadata.redirect_uris;
        let refusal = |why: String| Err(Refusal::new("invalid_redirect_uri", why));
        if !(1..=MAX_REDIRECTS).contains(&redirects.len()) {
            return refusal(format!("`redirect_uris` has {} entries; give 1 to {MAX_REDIRECTS}", redirects.len()));
        }
        if let Some(index) = redirects.iter().position(|redirect| !is_safe(redirect)) {
            return refusal(format!(
                "`redirect_uris.{index}` cannot be used; give an HTTPS or loopback address, or an app's own scheme, with no fragment and at most {MAX_URL_BYTES} bytes"
            ));
        }
        // Characters that turn the direction of text could make a name read as another.
        let is_shown = |c: &char| !c.is_control() && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let name: String =
            plain(metadata.client_name.as_deref().unwrap_or_default()).chars().filter(is_shown).collect();
        let name = if name.is_empty() { "An unnamed app".to_owned() } else { excerpt(&name, 60) };
        Ok(Self { id, name, redirects: redirects.clone(), secret: None, expires_at })
    }

    /// The URL of the metadata document, if `id` is one. Plain HTTP is for loopback, which only a local stack may call.
    pub fn document_url(id: &str) -> Option<Url> {
        let url = Url::parse(id).ok().filter(|url| url.as_str() == id && url.path() != "/" && is_safe(id))?;
        matches!(url.scheme(), "http" | "https").then_some(url)
    }

    /// The address to send the person back to. It must match exactly, but a native app picks its port when it runs.
    pub fn redirect(&self, asked: Option<&str>) -> Option<Url> {
        let only = || self.redirects.first().filter(|_| self.redirects.len() == 1).map(String::as_str);
        let asked = asked.or_else(only)?;
        let portless = |text: &str| {
            let mut url = Url::parse(text).ok().filter(is_loopback)?;
            url.set_port(None).ok().map(|()| url)
        };
        let matches = |own: &String| own == asked || portless(own).is_some_and(|own| Some(own) == portless(asked));
        Url::parse(asked).ok().filter(|_| self.redirects.iter().any(matches))
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http"
        && match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
}

fn is_safe(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| {
        let is_bare = url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
        let is_private = url.scheme() != "http" || is_loopback(&url);
        text.len() <= MAX_URL_BYTES && is_bare && is_private && !UNSAFE_SCHEMES.contains(&url.scheme())
    })
}
