//! Signed-in people, and the checks that a token's claims must pass to identify one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::base::invalid::Invalid;

/// The allowance for clocks that disagree. It is small because Clerk's tokens last only a minute.
const LEEWAY_SECONDS: f64 = 5.0;

/// A digest of the issuer and the subject, so that after a change of issuer no new user inherits an old user's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UserId(pub Digest);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct User {
    pub id: UserId,
    pub subject: String,
    /// The person's address, present only if the issuer has verified it.
    pub email: Option<String>,
}

/// The OIDC issuer whose tokens a deployment accepts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Issuer {
    pub url: String,
    /// The client ids, audiences or origins that a token may be meant for. `postern login` uses the first.
    pub parties: Vec<String>,
}

impl Issuer {
    pub fn new(url: &str, parties: &str) -> Self {
        let parties = parties.split([',', ' ']).filter(|party| !party.is_empty()).map(str::to_owned).collect();
        Self { url: url.trim_end_matches('/').to_owned(), parties }
    }

    fn has_issued(&self, claims: &Value) -> bool {
        claims["iss"].as_str().is_some_and(|issuer| issuer.trim_end_matches('/') == self.url)
    }

    pub fn is_for(&self, party: &str) -> bool {
        self.parties.iter().any(|known| known.trim_end_matches('/') == party.trim_end_matches('/'))
    }

    /// Checks a token's claims, and returns the person that they identify. The caller must also verify the
    /// signature. The error tells the person what to do.
    pub fn user(&self, claims: &Value, now: Timestamp) -> Result<User, &'static str> {
        let now = now.as_duration().as_secs_f64();
        let listed = claims["aud"].as_array().into_iter().flatten();
        let named = ["aud", "azp", "client_id"].iter().map(|name| &claims[name]).chain(listed);
        let parties: Vec<_> = named.filter_map(Value::as_str).collect();
        // A Clerk session token names no audience or client if it was requested without an `Origin` header.
        let is_bare_session = parties.is_empty() && claims["sid"].is_string();
        let subject = claims["sub"].as_str().filter(|subject| !subject.is_empty());
        let Some(subject) = subject.filter(|_| self.has_issued(claims)) else {
            return Err("this token is not from this deployment's issuer; sign in with `postern login`");
        };
        if claims["exp"].as_f64().is_none_or(|expires| expires + LEEWAY_SECONDS <= now) {
            return Err("this token has expired; sign in again");
        }
        if claims["nbf"].as_f64().is_some_and(|starts| starts - LEEWAY_SECONDS > now) {
            return Err("this token is not valid yet; check your clock");
        }
        if !is_bare_session && !parties.iter().any(|party| self.is_for(party)) {
            return Err("this token is for another application; sign in with `postern login`");
        }
        if claims["sts"] == "pending" || !matches!(claims["token_use"].as_str(), None | Some("access" | "id")) {
            return Err("this token is not a finished sign-in; complete it, and send the new token");
        }
        let is_verified = claims["email_verified"] == true || claims["email_verified"] == "true";
        Ok(User {
            id: UserId(Digest::of_json(json!([self.url, subject]))),
            subject: subject.to_owned(),
            email: claims["email"].as_str().filter(|_| is_verified).map(str::to_owned),
        })
    }
}

impl User {
    /// Whether `owners` lists this person, by subject or by verified address. An entry with an `@` matches only an
    /// address, so that a subject cannot pass for one.
    pub fn is_among(&self, owners: &[String]) -> bool {
        owners.iter().map(|owner| owner.trim()).any(|owner| {
            if owner.contains('@') {
                self.email.as_ref().is_some_and(|email| email.eq_ignore_ascii_case(owner))
            } else {
                owner == self.subject
            }
        })
    }
}

/// Checks an email address, and returns it trimmed and in lower case, the form in which it is stored and used.
pub fn email_address(text: &str) -> Result<String, Invalid> {
    let address = text.trim().to_lowercase();
    let is_plain = address.len() <= 254 && address.bytes().all(|b| b.is_ascii_graphic() && !b",:;<>\"".contains(&b));
    match address.split('@').collect::<Vec<_>>()[..] {
        [name, host] if is_plain && !name.is_empty() && host.contains('.') && !host.split('.').any(str::is_empty) => {
            Ok(address)
        }
        _ => Err(Invalid::new("email", "is not one address", "write it as in \"ada@example.com\"")),
    }
}
