//! Consent by signing in at one of the agent's `[[issuers]]`.

use postern_domain::access::oidc::{Attempt, Endpoints, Tokens, discovery_url};
use postern_domain::access::{Credential, OutsideIssuer};
use postern_domain::base::invalid::Invalid;
use postern_domain::tools::FORM;
use postern_platform::upstream::http::{get, post};

use super::Failure;
use super::consent::{self, Asked, Shown};
use crate::access::issuers;
use crate::access::sign_in::ask_issuer;
use crate::{App, Error};

/// One person's sign-in at one issuer. Their browser keeps `verifier` until they come back.
pub struct SignIn<'a> {
    asked: &'a Asked,
    issuer: &'a OutsideIssuer,
    attempt: Attempt,
}

impl<'a> SignIn<'a> {
    pub fn at(app: &App, asked: &'a Asked, url: &str, verifier: &str) -> Result<Self, Error> {
        let issuer = asked.agent.config.issuers.iter().find(|issuer| issuer.id() == url);
        let found = issuer.and_then(|issuer| Some((issuer, issuer.client_id.as_ref()?.trim().to_owned())));
        let (issuer, client) =
            found.ok_or_else(|| Invalid::new("issuer", "is not this agent's", "choose one from the page"))?;
        let redirect = app.settings.public_url.oauth("callback");
        Ok(Self { asked, issuer, attempt: Attempt { client, redirect, verifier: verifier.to_owned() } })
    }

    async fn endpoints(&self, app: &App) -> Result<Endpoints, Error> {
        ask_issuer(app, get(&discovery_url(self.issuer.id()))).await
    }

    /// The issuer's page, for the person's browser to open.
    pub async fn begin(&self, app: &App) -> Result<String, Error> {
        Ok(self.attempt.url(&self.endpoints(app).await?).into())
    }

    /// Takes the issuer's `code` and `state`, and returns the code for the client.
    pub async fn finish(&self, app: &App, code: Option<&str>, state: Option<&str>) -> Result<Credential, Failure> {
        let code = code.filter(|_| state == Some(&self.attempt.state()));
        let code = code.ok_or(Error::Unauthenticated("this sign-in was refused, or did not begin here; try again"))?;
        let exchange = post(self.endpoints(app).await?.token_endpoint.as_str(), FORM, self.attempt.exchange_body(code));
        let Tokens { id_token, .. } = ask_issuer(app, exchange).await?;
        let only = std::slice::from_ref(self.issuer);
        let subject = issuers::verify(app, only, &id_token, |issuer| issuer.client_id.as_ref()).await?;
        let contact = issuers::contact(app, &self.asked.request.agent, &subject).await?;
        consent::grant(app, self.asked, &contact, &Shown::SignIn(self.issuer.id().to_owned())).await
    }
}
