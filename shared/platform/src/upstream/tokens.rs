//! Keeps the OAuth tokens that upstreams take. Each is shared by concurrent calls, and renewed before it expires.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use postern_domain::access::Credential;
use postern_domain::base::dates::after;
use postern_domain::base::digest::Digest;
use postern_domain::base::json;
use postern_domain::base::text::as_words;
use postern_domain::tools::{HttpCall, OAuth};

use super::http::{Response, Unanswered};
use crate::locked;

/// How long a token is taken to last if its issuer does not say.
const USUAL_SECONDS: i64 = 300;
const EARLY_SECONDS: i64 = 60;

struct Token {
    value: Credential,
    renew_at: Timestamp,
}

#[derive(Default)]
struct Slot {
    token: Option<Token>,
    /// When the latest request for a token failed, and why.
    failure: Option<(Instant, Unanswered)>,
}

/// Each slot is locked while its token is fetched, so that calls which come meanwhile wait for that one.
#[derive(Default)]
pub(super) struct Tokens(Mutex<HashMap<Digest, Arc<tokio::sync::Mutex<Slot>>>>);

impl Tokens {
    /// A token other than the one that an upstream has `refused`. `ask` sends the request for a new one.
    pub async fn get<F>(
        &self,
        (client, secret): (&OAuth, &Credential),
        refused: Option<&Credential>,
        now: Timestamp,
        ask: impl FnOnce(HttpCall) -> F,
    ) -> Result<Credential, Unanswered>
    where
        F: Future<Output = Result<Response, Unanswered>>,
    {
        // The secret is part of the key, so a new secret gets a new token at once.
        let key = Digest::of(json::write(&(client, secret)));
        let slot = locked(&self.0).entry(key).or_default().clone();
        let came = Instant::now();
        let mut slot = slot.lock().await;
        slot.token.take_if(|token| {
            token.renew_at <= now || refused.is_some_and(|refused| refused.reveal() == token.value.reveal())
        });
        if let Some(token) = &slot.token {
            return Ok(token.value.clone());
        }
        // Those who waited for a request share its failure, and do not each wait for one of their own.
        if let Some((_, failure)) = slot.failure.filter(|(at, _)| *at > came) {
            return Err(failure);
        }
        let response = ask(client.token_request(secret)).await.map_err(|_| Unanswered::NoToken);
        let token = response
            .and_then(|response| read(&response, now))
            .inspect_err(|failure| slot.failure = Some((Instant::now(), *failure)))?;
        Ok(slot.token.insert(token).value.clone())
    }
}

fn read(response: &Response, now: Timestamp) -> Result<Token, Unanswered> {
    let body = json::parse(&response.body).unwrap_or_default();
    match (response.status, body["access_token"].as_str()) {
        (200, Some(token)) if !token.is_empty() => {
            // Some issuers write the number as text.
            let seconds =
                as_words(&body["expires_in"]).parse().ok().filter(|seconds| *seconds > 0).unwrap_or(USUAL_SECONDS);
            let usable = SignedDuration::from_secs(seconds - EARLY_SECONDS.min(seconds / 2));
            Ok(Token { value: Credential::presented(token), renew_at: after(now, usable) })
        }
        (400 | 401 | 403, _) => Err(Unanswered::CredentialRefused),
        _ => Err(Unanswered::NoToken),
    }
}
