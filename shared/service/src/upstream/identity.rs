//! The headers that tell an upstream who a call is for: the config's own, and the signed `Postern-Caller`.

use postern_domain::access::Contact;
use postern_domain::base::digest::Digest;
use postern_domain::base::jws::Purpose;
use postern_domain::base::text::as_words;
use postern_domain::tools::{CALLER_HEADER, Headers};
use postern_platform::Outage;
use serde_json::json;

use crate::{Agent, App};

const CALLER: Purpose = Purpose("postern-caller+jwt");
/// One token serves all calls in a period of this length, so that KMS is not paid for each.
const PERIOD_SECONDS: i64 = 480;
/// It lasts this long from the period's start, so it always has two minutes left when it is sent.
const LIFE_SECONDS: i64 = 600;

pub(crate) struct Identity<'a> {
    /// The upstream's URL, which is the token's audience.
    pub url: &'a str,
    pub is_signed: bool,
    pub headers: &'a Headers,
}

impl Identity<'_> {
    /// The headers for a call on behalf of `contact`, or why the call must be refused.
    pub async fn of(
        &self,
        app: &App,
        agent: &Agent,
        contact: &Contact,
    ) -> Result<Result<Vec<(String, String)>, String>, Outage> {
        let mut headers = Vec::new();
        for (name, expression) in self.headers {
            let value = expression.evaluate(&[("contact", &agent.config.variable_for(contact))]).and_then(|value| {
                let is_usable =
                    |text: &String| !value.is_null() && !text.trim().is_empty() && !text.contains(char::is_control);
                Some(as_words(&value)).filter(is_usable).ok_or_else(|| "it is empty, or not one line".to_owned())
            });
            match value {
                Ok(value) => headers.push((name.clone(), value)),
                Err(why) => return Ok(Err(format!("The header `{name}` could not be set: {why}."))),
            }
        }
        if self.is_signed {
            headers.push((CALLER_HEADER.to_owned(), Box::pin(self.token(app, agent, contact)).await?));
        }
        Ok(Ok(headers))
    }

    async fn token(&self, app: &App, agent: &Agent, contact: &Contact) -> Result<String, Outage> {
        let mut claims = json!({
            "iss": app.settings.public_url.to_string(),
            "aud": self.url.trim(),
            "sub": contact.id,
            "name": agent.config.given_name(contact).unwrap_or(contact.id.as_str()),
            "tier": contact.tier,
            "attributes": agent.config.attributes_of(contact),
        });
        let (key, period) =
            ((contact.id.clone(), Digest::of_json(claims.clone())), app.clock.now().as_second() / PERIOD_SECONDS);
        (claims["iat"], claims["exp"]) =
            (json!(period * PERIOD_SECONDS), json!(period * PERIOD_SECONDS + LIFE_SECONDS));
        let sign = async { Ok::<_, Outage>(app.signer.sign(CALLER, &claims.to_string()).await?.compact()) };
        Ok(app.identities.get_or_load(key, period.unsigned_abs(), sign).await?.to_string())
    }
}
