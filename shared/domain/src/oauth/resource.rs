//! What a token opens: one agent, which a client names by the URL of its MCP or A2A endpoint.

use url::Url;

use super::{Parameters, Refusal};
use crate::access::Scope;
use crate::base::ids::AgentId;
use crate::base::public_url::PublicUrl;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    A2a,
    Mcp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    pub protocol: Protocol,
    pub agent: AgentId,
}

impl Resource {
    /// The resource that a path leads into, such as `/mcp/p/shop` or `/a2a/p/shop/message:send`.
    pub fn at(path: &str) -> Option<Self> {
        match path.split('/').collect::<Vec<_>>()[..] {
            ["", protocol, "p", agent, ..] => {
                Some(Self { protocol: protocol.parse().ok()?, agent: agent.parse().ok()? })
            }
            _ => None,
        }
    }

    /// The resource that a request names, if it names one.
    pub fn named_in(parameters: &Parameters, base: &PublicUrl) -> Result<Option<Self>, Refusal> {
        let read = |text: &str| {
            let url = Url::parse(text).ok().filter(|url| url.origin().ascii_serialization() == base.origin())?;
            Self::at(url.path().strip_prefix(base.path())?)
        };
        let named: Option<Vec<_>> = parameters.all("resource").map(read).collect();
        let named = named.filter(|all| all.iter().all(|resource| resource.agent == all[0].agent));
        named.map(|mut all| all.pop()).ok_or_else(|| Self::needed(base))
    }

    pub fn needed(base: &PublicUrl) -> Refusal {
        Refusal::new(
            "invalid_target",
            format!("`resource` must name one agent; give its URL, as in `{base}/mcp/p/AGENT`"),
        )
    }

    pub fn scope(&self) -> Scope {
        match self.protocol {
            Protocol::A2a => Scope::A2a,
            Protocol::Mcp => Scope::Mcp,
        }
    }

    pub fn path(&self) -> String {
        format!("/{}/p/{}", self.protocol, self.agent)
    }

    pub fn metadata_url(&self, base: &PublicUrl) -> String {
        format!("{base}/.well-known/oauth-protected-resource{}", self.path())
    }
}
