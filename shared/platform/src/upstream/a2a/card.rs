//! Fetches another agent's card, and picks from it the endpoint and binding to call.

use std::time::Duration;

use postern_domain::a2a::Version;
use postern_domain::base::json;
use postern_domain::tools::Auth;
use serde_json::Value;
use url::Url;

use super::{MAX_ANSWER_BYTES, RemoteError};
use crate::upstream::http::{Outbound, Response, Source, get};

const CARD_PATHS: [&str; 2] = ["/.well-known/agent-card.json", "/.well-known/agent.json"];
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    JsonRpc(Version),
    Rest,
}

/// Another A2A agent: its card, and the interface by which Postern calls it.
#[derive(Debug)]
pub struct Remote {
    pub card: Value,
    pub(super) endpoint: String,
    pub(super) source: Source,
    pub(super) binding: Binding,
    pub(super) tenant: Option<String>,
}

impl Remote {
    /// Fetches an agent's card. `url` is either the agent's base URL or the URL of the card itself.
    pub async fn discover(outbound: &Outbound, url: &str, auth: Option<&Auth>) -> Result<Self, RemoteError> {
        let url = Url::parse(url.trim()).map_err(|_| RemoteError::NoCard)?;
        let is_card = url.path().rsplit('.').next() == Some("json");
        for path in if is_card { &[""][..] } else { &CARD_PATHS } {
            let mut at = url.clone();
            at.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
            let call = get(at.as_str()).with_auth(auth);
            match Response::read(outbound.open(call, Source::Config, TIMEOUT).await?, MAX_ANSWER_BYTES).await? {
                Response { status: 200, body, .. } => {
                    return Self::from_card(json::parse(&body).map_err(|_| RemoteError::NoCard)?, url.as_str());
                }
                Response { status: 404 | 405, .. } => {}
                Response { status, .. } => return Err(RemoteError::Status(status)),
            }
        }
        Err(RemoteError::NoCard)
    }

    pub fn from_card(card: Value, configured: &str) -> Result<Self, RemoteError> {
        let configured = Url::parse(configured.trim()).map_err(|_| RemoteError::NoCard)?;
        let list = |name: &str| card[name].as_array().into_iter().flatten();
        let declared = list("supportedInterfaces").filter_map(|interface| {
            let version = interface["protocolVersion"].as_str().map_or(Some(Version::V1), Version::read)?;
            let binding = match (interface["protocolBinding"].as_str()?, version) {
                ("JSONRPC", _) => Binding::JsonRpc(version),
                ("HTTP+JSON", Version::V1) => Binding::Rest,
                _ => return None,
            };
            Some((interface, binding))
        });
        // An A2A 0.3 card describes one interface at its top level, and may list more.
        let is_json_rpc = |old: &&Value| {
            ["preferredTransport", "transport"].iter().all(|name| old[name].is_null() || old[name] == "JSONRPC")
        };
        let old = std::iter::once(&card).chain(list("additionalInterfaces")).filter(is_json_rpc);
        let all = declared.chain(old.map(|interface| (interface, Binding::JsonRpc(Version::V03))));
        let usable = all.filter_map(|(interface, binding)| {
            Some((configured.join(interface["url"].as_str()?).ok()?, interface, binding))
        });
        let (endpoint, interface, binding) = usable
            .min_by_key(|(.., binding)| *binding == Binding::JsonRpc(Version::V03))
            .ok_or(RemoteError::NoInterface)?;
        if configured.scheme() == "https" && endpoint.scheme() != "https" {
            return Err(RemoteError::Downgrade);
        }
        Ok(Self {
            // The configured origin is trusted. Any other was chosen by the card, so it must pass the egress check.
            source: if endpoint.origin() == configured.origin() { Source::Config } else { Source::Outsider },
            endpoint: endpoint.into(),
            tenant: interface["tenant"].as_str().filter(|tenant| !tenant.is_empty()).map(str::to_owned),
            binding,
            card,
        })
    }

    /// The origin of the endpoint, if it is neither the configured URL's nor one of `allowed`.
    pub fn foreign_origin(&self, allowed: &[String]) -> Option<String> {
        let origin =
            |url: &str| Url::parse(url.trim()).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let own = origin(&self.endpoint);
        (self.source == Source::Outsider && allowed.iter().all(|other| origin(other) != own)).then_some(own)
    }

    pub fn streams(&self) -> bool {
        self.card["capabilities"]["streaming"] == true
    }

    /// Whether a broken stream can be resumed. A 1.0 subscription opens with the whole task,
    /// whereas a 0.3 one could miss a piece of an artifact.
    pub fn resumes_streams(&self) -> bool {
        self.streams() && self.version() == Version::V1
    }

    pub(super) fn version(&self) -> Version {
        match self.binding {
            Binding::JsonRpc(version) => version,
            Binding::Rest => Version::V1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_cannot_move_a_secret_onto_plain_http() {
        let read =
            |url: &str| Remote::from_card(serde_json::json!({"url": url}), "https://a.example").map(|it| it.source);
        assert_eq!(read("http://a.example/rpc"), Err(RemoteError::Downgrade));
        assert_eq!([read("/rpc"), read("https://b.example")], [Ok(Source::Config), Ok(Source::Outsider)]);
    }
}
