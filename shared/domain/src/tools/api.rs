//! The `[[apis]]` and `[[mcp]]` tables of an agent's config: the servers whose operations become tools.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::credential::is_header_name;
use super::{Place, Tool, UpstreamCredential};
use crate::base::egress::web_url;
use crate::base::expression::Expression;
use crate::base::invalid::{Invalid, filled};
use crate::base::public_url::PublicUrl;
use crate::base::text::excerpt;

/// The longest timeout for an API call. Together with a model's time, it must fit in API Gateway's 29 seconds.
const MAX_UPSTREAM_MS: u32 = 15_000;
pub const CALLER_HEADER: &str = "postern-caller";
/// Headers that Postern or the HTTP client sets, and that neither a caller nor a config can.
const OWN_HEADERS: [&str; 9] = [
    "accept",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "cookie",
    "host",
    "transfer-encoding",
    CALLER_HEADER,
];

/// Each header's name, with an expression over `contact` for its value.
pub type Headers = BTreeMap<String, Expression>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Api {
    pub openapi: String,
    /// The URL that each operation's path is added to. It replaces the OpenAPI document's own servers and base path.
    pub base_url: String,
    pub credential: Option<UpstreamCredential>,
    #[serde(default = "everything")]
    pub include: Vec<String>,
    #[serde(default)]
    pub read: Vec<String>,
    #[serde(default)]
    pub act: Vec<String>,
    #[serde(default = "ten_seconds")]
    pub timeout_ms: u32,
    /// Whether each call says who it is for, in the signed header `Postern-Caller`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub identify: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: Headers,
    #[serde(default, skip_serializing_if = "Errors::are_hidden")]
    pub errors: Errors,
    /// Better ids and descriptions, by `operationId`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub overrides: BTreeMap<String, Override>,
}

/// An MCP server, over Streamable HTTP. Its settings mean what those of an API do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpSource {
    pub url: String,
    pub credential: Option<UpstreamCredential>,
    #[serde(default = "everything")]
    include: Vec<String>,
    /// The tools that change nothing. All others need a confirmation, whatever the server's hints say.
    #[serde(default)]
    read: Vec<String>,
    #[serde(default = "ten_seconds")]
    timeout_ms: u32,
    #[serde(default)]
    identify: bool,
    #[serde(default)]
    headers: Headers,
    #[serde(default)]
    errors: Errors,
    #[serde(default)]
    overrides: BTreeMap<String, Override>,
}

/// Whether the caller is given the body of a 4xx. The owner always is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Errors {
    #[default]
    Hide,
    Show,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    id: Option<String>,
    description: Option<String>,
}

fn everything() -> Vec<String> {
    vec!["*".to_owned()]
}

fn ten_seconds() -> u32 {
    10_000
}

impl Errors {
    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    fn are_hidden(&self) -> bool {
        *self == Self::Hide
    }
}

impl McpSource {
    /// The same settings as an API with no document, which is how the rest of Postern reads them.
    pub fn as_api(&self) -> Api {
        let Self { url, credential, include, read, timeout_ms, identify, headers, errors, overrides } = self.clone();
        Api {
            openapi: String::new(),
            base_url: url,
            credential,
            include,
            read,
            act: Vec::new(),
            timeout_ms,
            identify,
            headers,
            errors,
            overrides,
        }
    }

    pub fn faults(&self) -> Vec<Invalid> {
        web_url(&self.url)
            .err()
            .map(|fault| fault.under("url"))
            .into_iter()
            .chain(self.as_api().shared_faults())
            .collect()
    }
}

impl Api {
    pub(crate) fn faults(&self) -> Vec<Invalid> {
        let mut faults: Vec<_> =
            self.base_url.parse::<PublicUrl>().err().map(|fault| fault.under("base_url")).into_iter().collect();
        if self.base_url.contains(['@', '#', '{']) {
            faults.push(Invalid::new(
                "base_url",
                "holds `@`, `#` or `{`",
                "give a plain URL, and put any login in `credential`",
            ));
        }
        faults.extend(self.shared_faults());
        faults
    }

    fn shared_faults(&self) -> Vec<Invalid> {
        let mut faults = sign_in_faults(self.credential.as_ref(), &self.headers);
        if !(1..=MAX_UPSTREAM_MS).contains(&self.timeout_ms) {
            faults.push(Invalid::new("timeout_ms", "is out of range", format!("give 1 to {MAX_UPSTREAM_MS}")));
        }
        for (operation, Override { id, description }) in &self.overrides {
            let blank = [("id", id), ("description", description)]
                .into_iter()
                .filter_map(|(field, text)| filled(400, field, text.as_ref()?).err());
            faults.extend(blank.map(|fault| fault.under(&format!("overrides.{operation}"))));
        }
        faults
    }

    /// Whether Postern fills this part of a request, so that it is no caller's argument.
    pub(super) fn sets(&self, place: Place, name: &str) -> bool {
        let mut headers = OWN_HEADERS.into_iter().chain(self.headers.keys().map(String::as_str));
        (place == Place::Header && headers.any(|own| own.eq_ignore_ascii_case(name)))
            || self.credential.as_ref().is_some_and(|credential| credential.form().sets(place, name))
    }

    pub(super) fn overridden(&self, mut tool: Tool) -> Tool {
        let Some(Override { id, description }) = self.overrides.get(&tool.id) else { return tool };
        tool.id = id.as_ref().map_or(tool.id, |id| id.trim().to_owned());
        if let Some(description) = description {
            (tool.summary, tool.description) = (excerpt(description.trim(), 200), description.trim().to_owned());
        }
        tool
    }
}

/// The mistakes in how an upstream is signed in to, and told who calls.
pub fn sign_in_faults(credential: Option<&UpstreamCredential>, headers: &Headers) -> Vec<Invalid> {
    let of_credential =
        credential.iter().flat_map(|credential| credential.form().faults()).map(|fault| fault.under("credential"));
    let of_headers = headers.iter().filter_map(|(name, value)| {
        let is_taken = OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name))
            || credential.is_some_and(|it| it.form().sets(Place::Header, name));
        let fault = if is_taken || !is_header_name(name) {
            Invalid::new("", "is not a header that can be set here", "use a name of your own, as in \"X-Customer\"")
        } else {
            value.check(&["contact"]).err()?
        };
        Some(fault.under(&format!("headers.{name}")))
    });
    of_credential.chain(of_headers).collect()
}
