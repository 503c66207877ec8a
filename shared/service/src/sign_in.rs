//! The gate for people: a token from the deployment's OIDC issuer.

use axum::http::HeaderMap;
use axum::http::header::{COOKIE, ORIGIN};
use postern_domain::jws::Jws;
use postern_domain::keys::Credential;
use postern_domain::user::User;
use postern_platform::key_sets::{KeysOf, decoded};
use postern_platform::store::layout;

use crate::http::credential;
use crate::{Error, Service};

const SIGN_IN: &str =
    "this needs a signed-in person, not a key; send a token from `postern login` as `Authorization: Bearer TOKEN`";

/// What a person may do only so often. Each has its own counter.
#[derive(Debug, Clone, Copy)]
pub enum Allowance {
    Auctions,
    Delegations,
    DebateTurns,
    /// Everything else.
    Calls,
}

impl Service {
    pub async fn admit_user(&self, headers: &HeaderMap, allowance: Allowance) -> Result<User, Error> {
        let user = self.signed_in(headers).await?;
        let (name, per_minute) = match allowance {
            Allowance::Auctions => ("auctions", 10),
            Allowance::Delegations => ("delegations", 30),
            Allowance::DebateTurns => ("turns", 30),
            Allowance::Calls => ("calls", 300),
        };
        self.count(&layout::user_rate(user.id, name), per_minute).await.map(|()| user)
    }

    pub(crate) async fn signed_in(&self, headers: &HeaderMap) -> Result<User, Error> {
        let no_issuer = Error::Unauthenticated("nobody can sign in to this deployment; set POSTERN_ISSUER");
        let issuer = self.settings.issuer.as_ref().ok_or(no_issuer)?;
        // A browser sends a cookie with another site's request too, and then names that site.
        let is_ours = |origin: &str| origin == self.settings.public_url.origin() || issuer.is_for(origin);
        let is_first_party = headers.get(ORIGIN).is_none_or(|origin| origin.to_str().is_ok_and(is_ours));
        let token = credential(headers)
            .or_else(|| cookie(headers, "__session").filter(|_| is_first_party).map(Credential::presented));
        let jws = token.and_then(|token| Jws::from_compact(token.reveal()).ok());
        let (claims, jws) =
            jws.and_then(|jws| Some((decoded(&jws.payload)?, jws))).ok_or(Error::Unauthenticated(SIGN_IN))?;
        // The claims first, so that another issuer's token costs no fetch. Nothing rests on them yet.
        let now = self.clock.now();
        let user = issuer.user(&claims, now).map_err(Error::Unauthenticated)?;
        if !self.key_sets.verify(&self.outbound, (KeysOf::Issuer, &issuer.url), &jws, now).await? {
            return Err(Error::Unauthenticated("this token's signature does not hold; sign in again"));
        }
        tracing::Span::current().record("caller", format!("user:{}", user.id.0.short()));
        Ok(user)
    }
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    pairs.filter_map(|pair| pair.trim().split_once('=')).find(|(other, _)| *other == name).map(|(_, value)| value)
}
