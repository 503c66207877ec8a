//! A client's request for a person's consent, once it has been checked.

use std::collections::BTreeSet;

use url::Url;

use super::client::is_loopback;
use super::{Client, Parameters, Refusal, Resource, check_within};
use crate::access::{CodeProof, DEFAULT_SCOPES, Key, Scope};
use crate::base::ids::AgentId;
use crate::base::public_url::PublicUrl;

/// The length of a SHA-256 digest in base64.
const CHALLENGE_CHARS: usize = 43;

#[derive(Debug, Clone)]
pub struct Authorization {
    pub client: Client,
    pub agent: AgentId,
    pub redirect: Url,
    challenge: String,
    state: Option<String>,
    scopes: BTreeSet<Scope>,
}

impl Authorization {
    /// Checks the request. Its faults are shown to the person, and never sent to the client's redirect: anyone can
    /// register one, so that would let a link to Postern lead anywhere with no click.
    pub fn read(
        parameters: &Parameters,
        client: Client,
        base: &PublicUrl,
        default_agent: Option<&AgentId>,
    ) -> Result<Self, Refusal> {
        let invalid = |why: &str| Refusal::new("invalid_request", why);
        let redirect = client.redirect(parameters.get("redirect_uri"));
        let redirect = redirect
            .ok_or_else(|| invalid("`redirect_uri` is not one of this client's; use one that it registered"))?;
        if parameters.require("response_type")? != "code" {
            return Err(Refusal::new("unsupported_response_type", "`response_type` is not supported; use `code`"));
        }
        let challenge = parameters.require("code_challenge")?;
        if parameters.get("code_challenge_method") != Some("S256") || challenge.len() != CHALLENGE_CHARS {
            return Err(invalid(
                "`code_challenge` is not an S256 challenge; send one, with `code_challenge_method=S256`",
            ));
        }
        let resource = Resource::named_in(parameters, base)?;
        let agent = resource.as_ref().map(|resource| &resource.agent).or(default_agent);
        let mut scopes = parameters.scopes();
        if scopes.iter().all(|scope| *scope == Scope::Confirm) {
            scopes.extend(resource.as_ref().map_or(DEFAULT_SCOPES.into(), |resource| vec![resource.scope()]));
        }
        Ok(Self {
            agent: agent.ok_or_else(|| Resource::needed(base))?.clone(),
            challenge: challenge.to_owned(),
            state: parameters.get("state").map(str::to_owned),
            client,
            redirect,
            scopes,
        })
    }

    /// The scopes to grant. `confirm` comes only from a key that has it, whether or not the client knows to ask.
    pub fn scopes(&self, key: Option<&Key>) -> Result<BTreeSet<Scope>, Refusal> {
        let mut scopes = self.scopes.clone();
        scopes.remove(&Scope::Confirm);
        if let Some(key) = key {
            check_within(&scopes, &key.scopes)?;
            scopes.extend(key.scopes.get(&Scope::Confirm));
        }
        Ok(scopes)
    }

    pub fn proof(&self) -> CodeProof {
        CodeProof { challenge: self.challenge.clone(), redirect: self.redirect.to_string() }
    }

    /// Whether the person is sent back to a program on their own device, whose identity nothing vouches for.
    pub fn is_to_device(&self) -> bool {
        is_loopback(&self.redirect) || self.redirect.scheme() != "https"
    }

    /// The client's redirect, with a `code` or an `error`. `iss` tells a client of many servers which one answered.
    pub fn answer(&self, base: &PublicUrl, name: &str, value: &str) -> Url {
        let mut url = self.redirect.clone();
        let state = self.state.as_deref().map(|state| ("state", state));
        url.query_pairs_mut().append_pair(name, value).extend_pairs(state).append_pair("iss", &base.to_string());
        url
    }
}
