//! Issues and revokes tokens. Only their hashes are stored, and only a change to a grant goes on the ledger.

use postern_api::oauth::IssuedTokens;
use postern_domain::access::oidc::challenge;
use postern_domain::access::{Claim, Credential, Exchange, Grant, Token, TokenKind};
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::ContactId;
use postern_domain::oauth::{Parameters, Refusal, Resource, check_within, scope_text};
use postern_platform::store::{Stored, layout};
use postern_platform::{Outage, random};

use super::{Failure, clients};
use crate::access::tokens::{Claimed, Proven};
use crate::access::{self, gates};
use crate::app::retry::{ATTEMPTS, back_off};
use crate::contacts::grants;
use crate::{Agent, App, Error, agent};

/// The client that a request says it is from, by `Authorization: Basic` or in its form.
pub struct Sender {
    pub id: Option<String>,
    pub secret: Option<Credential>,
}

pub async fn issue(app: &App, sender: &Sender, form: &Parameters) -> Result<IssuedTokens, Failure> {
    match form.require("grant_type")? {
        "authorization_code" => Box::pin(exchange(app, sender, form, TokenKind::Code, form.require("code")?)).await,
        "refresh_token" => {
            Box::pin(exchange(app, sender, form, TokenKind::Refresh, form.require("refresh_token")?)).await
        }
        "client_credentials" => Box::pin(for_key(app, sender, form)).await,
        _ => Err(Refusal::new(
            "unsupported_grant_type",
            "`grant_type` is not supported; use `authorization_code`, `refresh_token` or `client_credentials`",
        )
        .into()),
    }
}

/// Checks that the contact may still call its agent, and that the request is for no other.
async fn admit(app: &App, contact: &ContactId, form: &Parameters) -> Result<Agent, Failure> {
    if Resource::named_in(form, &app.settings.public_url)?.is_some_and(|resource| resource.agent != contact.agent()) {
        return Err(
            Refusal::new("invalid_target", "`resource` is another agent's; connect to that one by itself").into()
        );
    }
    let agent = agent::enabled(app, &contact.agent()).await?;
    gates::check_contact(app, &agent, &access::contact(app, contact).await?.value).await?;
    Ok(agent)
}

async fn for_key(app: &App, sender: &Sender, form: &Parameters) -> Result<IssuedTokens, Failure> {
    let wrong = || {
        Refusal::new(
            "invalid_client",
            "this needs a contact's id as `client_id`, and one of its keys as `client_secret`",
        )
    };
    let id = sender.id.as_deref().and_then(|id| id.parse::<ContactId>().ok());
    let claimed = sender.secret.as_ref().and_then(Claimed::key).filter(|it| Some(&it.claim.contact) == id.as_ref());
    let claimed = claimed.ok_or_else(wrong)?;
    let held = claimed.read(app).await?.ok_or_else(wrong)?.scopes;
    admit(app, &claimed.claim.contact, form).await?;
    let wanted = form.scopes();
    // Asking for a scope that is misspelt must not give all that the key has.
    if wanted.is_empty() && form.get("scope").is_some() {
        let why = format!("`scope` names none of Postern's; ask for `{}`", scope_text(&held));
        return Err(Refusal::new("invalid_scope", why).into());
    }
    check_within(&wanted, &held)?;
    let scopes = if wanted.is_empty() { held } else { wanted };
    let token = Token { scopes, ..Token::new(TokenKind::Access, 0, app.clock.now()) };
    Ok(issued(store(app, &claimed.claim, TokenKind::Access, &token).await?, None, scope_text(&token.scopes)))
}

/// Trades a code or a refresh token for new tokens. One that was used before ends its grant.
async fn exchange(
    app: &App,
    sender: &Sender,
    form: &Parameters,
    kind: TokenKind,
    text: &str,
) -> Result<IssuedTokens, Failure> {
    let dead =
        || Refusal::new("invalid_grant", "this code or token is unknown, used, expired or revoked; connect again");
    let client_id = sender.id.as_deref().map_or_else(|| form.require("client_id"), Ok)?;
    let client = clients::authenticate(app, client_id, sender.secret.as_ref()).await?;
    let credential = Credential::presented(text);
    let claimed = Claimed::token(kind, &credential).ok_or_else(dead)?;
    for round in 1..=ATTEMPTS {
        let proven = claimed.read(app).await?.ok_or_else(dead)?;
        let agent = admit(app, &claimed.claim.contact, form).await?;
        let stands = proven.stands_under(&agent.config);
        let Proven { grant: Some(Stored { value: grant, etag }), token: Some(token), scopes, .. } = proven else {
            return Err(dead().into());
        };
        if !stands || grant.client_id != client_id {
            return Err(dead().into());
        }
        match &token.value.proof {
            Some(proof) if challenge(form.require("code_verifier")?) != proof.challenge => {
                return Err(
                    Refusal::new("invalid_grant", "`code_verifier` does not fit the challenge; connect again").into()
                );
            }
            Some(proof) if !form.get("redirect_uri").is_none_or(|redirect| proof.is_for(redirect)) => {
                return Err(Refusal::new("invalid_grant", "`redirect_uri` is not the code's; send the same one").into());
            }
            _ => {}
        }
        let now = app.clock.now();
        let exchange = grant.exchange_of(&token.value, now);
        if exchange == Exchange::Reused {
            grants::end_as(app, &Actor::Postern, &grant.id, "reused").await?;
            return Err(dead().into());
        }
        // Store the new tokens first, so that a failure here leaves the old one unspent.
        let generation = token.value.generation + 1;
        let new = async |kind| store(app, &claimed.claim, kind, &Token::new(kind, generation, now)).await;
        let (access, refresh) = futures::try_join!(new(TokenKind::Access), new(TokenKind::Refresh))?;
        if let Some(client) = client.clone() {
            clients::keep(app, client).await?;
        }
        let renewed = Grant { generation, renewed_at: now, ..grant };
        if exchange == Exchange::Raced || app.store.claim(&layout::grant(&renewed.id), &renewed, Some(&etag)).await? {
            return Ok(issued(access, Some(refresh), scope_text(&scopes)));
        }
        back_off(round).await;
    }
    Err(Outage::new("renewing a grant", "every attempt was overtaken").into())
}

async fn store(app: &App, claim: &Claim, kind: TokenKind, token: &Token) -> Result<Credential, Error> {
    let credential = claim.token(kind, random());
    // A revocation deletes by the version, which `cache` does not write.
    app.store.claim(&layout::token(credential.hash()), token, None).await?;
    Ok(credential)
}

fn issued(access_token: Credential, refresh_token: Option<Credential>, scope: String) -> IssuedTokens {
    let expires_in = TokenKind::Access.lifetime().as_secs();
    IssuedTokens { access_token, token_type: "Bearer", expires_in, scope, refresh_token }
}

/// A refresh token ends its grant, and an access token only itself. Holding the token is proof enough, and one that
/// does not work is no error (RFC 7009).
pub async fn revoke(app: &App, form: &Parameters) -> Result<(), Failure> {
    let credential = Credential::presented(form.require("token")?);
    if let Some(claimed) = Claimed::token(TokenKind::Refresh, &credential)
        && let Some(grant) = claimed.read(app).await?.and_then(|proven| proven.grant)
    {
        grants::end_as(app, &Actor::Contact(claimed.claim.contact), &grant.value.id, "revoked").await?;
    } else if let Some(claimed) = Claimed::token(TokenKind::Access, &credential)
        && let Some(token) = claimed.read(app).await?.and_then(|proven| proven.token)
    {
        app.store.discard(&layout::token(credential.hash()), &token.etag).await?;
    }
    Ok(())
}
