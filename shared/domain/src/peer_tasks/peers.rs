//! `peers.toml`: the other agents that a signed-in person can ask to bid, work or argue.

use postern_ledger::Head;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::egress::{origin_faults, web_url};
use crate::base::ids::SecretName;
use crate::base::invalid::{Invalid, filled};
use crate::base::public_url::PublicUrl;
use crate::base::text::{excerpt, fold, identifier, listed};

use crate::tools::{Headers, UpstreamCredential, sign_in_faults};

/// Each peer needs its own connection during an auction, and a Lambda function may have only 1,024 files open.
const MAX_PEERS: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peer {
    pub name: String,
    /// The peer's base URL, or the URL of its card.
    pub url: String,
    /// The name of the secret that is sent to the peer as a bearer token.
    pub secret: Option<SecretName>,
    /// How to sign in to the peer, in place of `secret`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<UpstreamCredential>,
    /// Origins besides that of `url` which may be sent the secret, if the peer's card names an endpoint on one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<String>,
    /// The URL of a JSON Web Key Set. If this is set, the peer's card must be signed by one of its keys.
    pub jwks: Option<String>,
    /// The thumbprints (RFC 7638) of the only keys in `jwks` that are trusted. `postern peer add` prints them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peers {
    #[serde(default)]
    pub peers: Vec<Peer>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PeersRecord {
    pub peers: Peers,
    pub head: Head,
}

/// Whether `text` is a SHA-256 digest in base64url.
fn is_thumbprint(text: &str) -> bool {
    text.len() == 43 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

impl Peer {
    /// Where the keys that sign its receipts are: `jwks`, or else those of the deployment in `url`.
    pub fn receipt_keys(&self) -> Option<String> {
        self.jwks.clone().or_else(|| Some(PublicUrl::behind(&self.url)?.jwks()))
    }

    pub fn sign_in(&self) -> Option<UpstreamCredential> {
        self.credential.clone().or_else(|| self.secret.as_ref().map(UpstreamCredential::bearer))
    }
}

impl Peers {
    pub fn find(&self, name: &str) -> Option<&Peer> {
        let name = fold(name);
        self.peers.iter().find(|peer| fold(&peer.name) == name)
    }

    /// Like [`Self::find`], but an unknown name is an error in `field`.
    pub fn named(&self, field: &str, name: &str) -> Result<&Peer, Invalid> {
        self.find(name).ok_or_else(|| {
            let remedy = match &self.peers[..] {
                [] => "add it to `peers.toml`, and run `postern apply`".to_owned(),
                peers => format!("use one of {}", excerpt(&listed(peers.iter().map(|peer| &peer.name)), 500)),
            };
            Invalid::new(field, format!("`{}` is not a peer", excerpt(name, 100)), remedy)
        })
    }

    pub fn faults(&self) -> Vec<Invalid> {
        if self.peers.len() > MAX_PEERS {
            return vec![Invalid::new("peers", "has too many", format!("keep it to {MAX_PEERS}"))];
        }
        let mut faults = Vec::new();
        for (index, peer) in self.peers.iter().enumerate() {
            let is_repeated = self.find(&peer.name).is_some_and(|first| !std::ptr::eq(first, peer));
            let found = [
                filled(100, "name", &peer.name).err(),
                is_repeated.then(|| Invalid::new("name", "is another peer's too", "give each its own")),
                (peer.secret.is_some() && peer.credential.is_some())
                    .then(|| Invalid::new("credential", "cannot be used with `secret`", "keep one of them")),
                sign_in_faults(peer.credential.as_ref(), &Headers::new()).pop(),
                (!peer.keys.is_empty() && peer.jwks.is_none())
                    .then(|| Invalid::new("keys", "has no key set to apply to", "add `jwks`")),
                peer.keys.iter().position(|key| !is_thumbprint(key)).map(|index| {
                    Invalid::new(
                        format!("keys.{index}"),
                        "is not a key's thumbprint",
                        "copy it from `postern peer add`",
                    )
                }),
                web_url(&peer.url).err().map(|fault| fault.under("url")),
                peer.jwks.as_deref().and_then(|jwks| web_url(jwks).err()).map(|fault| fault.under("jwks")),
            ];
            let of_origins = origin_faults("origins", &peer.origins, ("secret", peer.sign_in().is_some()));
            faults.extend(
                found.into_iter().flatten().chain(of_origins).map(|fault| fault.under(&format!("peers.{index}"))),
            );
        }
        faults
    }
}

/// Whether a card has a skill with this id or tag, however either is spelled.
pub fn offers(card: &Value, capability: &str) -> bool {
    let wanted = identifier(capability);
    capabilities(card).any(|name| name == capability || (!wanted.is_empty() && identifier(name) == wanted))
}

/// The ids and tags of a card's skills.
pub fn capabilities(card: &Value) -> impl Iterator<Item = &str> {
    let skills = card["skills"].as_array().into_iter().flatten();
    let names =
        skills.flat_map(|skill| std::iter::once(&skill["id"]).chain(skill["tags"].as_array().into_iter().flatten()));
    names.filter_map(Value::as_str)
}
