//! A person's consent: they show who they are, and their client gets a code for a new grant.

use a2a::Part;
use postern_domain::access::{Claim, Contact, Credential, Grant, Invite, Key, Token, TokenKind, Via};
use postern_domain::base::audit::{Actor, Event};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{ContactId, KeyId};
use postern_domain::base::invalid::Invalid;
use postern_domain::oauth::{Authorization, Parameters};
use postern_ledger::Head;
use postern_platform::random;
use postern_platform::store::{Commit, Stored, layout};
use serde_json::json;

use super::{Failure, clients};
use crate::a2a::knocks;
use crate::access::tokens::Claimed;
use crate::access::{self, gates};
use crate::app::retry::{Attempt, until_committed};
use crate::contacts::grants;
use crate::session::incoming::user_message;
use crate::{Agent, App, Error, agent};

/// The most grants that a contact may have at once.
const MAX_GRANTS: usize = 100;

/// A request for consent that a person can be shown.
pub struct Asked {
    pub agent: Agent,
    pub request: Authorization,
}

/// What a person showed, which their grant then rests on.
pub(super) enum Shown {
    Key(Key),
    /// The hash of an invitation's code, and the one under which this same form can be sent again.
    Invitation {
        code: Digest,
        repeat: Digest,
    },
    /// The issuer at which they signed in.
    SignIn(String),
    Knock,
}

pub async fn read(app: &App, parameters: &Parameters) -> Result<Asked, Failure> {
    let client = clients::find(app, parameters.require("client_id")?).await?;
    let request =
        Authorization::read(parameters, client, &app.settings.public_url, app.settings.default_agent.as_ref())?;
    Ok(Asked { agent: agent::enabled(app, &request.agent).await?, request })
}

fn unusable() -> Error {
    Invalid::new("", "that code or key does not work here", "check it, or ask the owner for a new one").into()
}

async fn invited(app: &App, hash: Digest) -> Result<Option<Stored<Invite>>, Error> {
    Ok(app.store.get(&layout::invite(hash)).await?.filter(|invite| app.clock.now() < invite.value.expires_at))
}

/// Takes a key or an invitation's code, and returns the code for the client. `ticket` stands for the form that was shown.
pub async fn enter(app: &App, asked: &Asked, ticket: &str, entered: &Credential) -> Result<Credential, Failure> {
    let found = if let Some(claimed) = Claimed::key(entered) {
        claimed.read(app).await?.and_then(|proven| proven.key).map(|key| (key.id.contact(), Shown::Key(key)))
    } else {
        let code = Invite::hash(entered);
        let repeat = Digest::of(format!("{ticket} {code}"));
        let invite = match invited(app, code).await? {
            None => invited(app, repeat).await?,
            unused => unused,
        };
        invite.map(|invite| (invite.value.contact, Shown::Invitation { code, repeat }))
    };
    let (contact, shown) = found.filter(|(contact, _)| contact.agent() == asked.request.agent).ok_or_else(unusable)?;
    grant(app, asked, &access::contact(app, &contact).await?.value, &shown).await
}

/// Asks the owner to let a stranger in. Their client is connected at once, as `unknown`.
pub async fn knock(app: &App, asked: &Asked, ticket: &str, name: &str, message: &str) -> Result<Credential, Failure> {
    let permit = knocks::admit_stranger(app, &asked.request.agent).await?;
    let (place, now) = (&layout::invite(Digest::of(format!("{ticket} knock"))), app.clock.now());
    let contact = until_committed(move || async move {
        let (read, earlier) = app.store.get(place).await?.map(|stored| (stored.etag, stored.value)).unzip();
        if let Some(earlier) = earlier.filter(|earlier| now < earlier.expires_at) {
            return Ok(Attempt::Done(earlier.contact));
        }
        let new = Invite::for_a_repeat(ContactId::fresh(&asked.request.agent, random()), now);
        Ok(if app.store.claim(place, &new, read.as_ref()).await? {
            Attempt::Done(new.contact)
        } else {
            Attempt::Overtaken
        })
    });
    let contact = Box::pin(contact).await?;
    let message = if message.trim().is_empty() { "May I connect my assistant?" } else { message };
    let message = user_message(None, None, vec![Part::text(message)]);
    Box::pin(knocks::knock_for_grant(app, &permit, &contact, name, message)).await?;
    grant(app, asked, &access::contact(app, &contact).await?.value, &Shown::Knock).await
}

pub(super) async fn grant(
    app: &App,
    Asked { agent, request }: &Asked,
    contact: &Contact,
    shown: &Shown,
) -> Result<Credential, Failure> {
    let (via, key, issuer) = match shown {
        Shown::Key(key) => (Via::Key, Some(key), None),
        Shown::Invitation { .. } => (Via::Invitation, None, None),
        Shown::SignIn(issuer) => (Via::SignIn, None, Some(issuer)),
        Shown::Knock => (Via::Knock, None, None),
    };
    let (scopes, now) = (&request.scopes(key)?, app.clock.now());
    gates::check_contact(app, agent, contact).await?;
    let held = app.store.list(&layout::grants_of(&contact.id)).await?.items;
    if held.iter().filter(|grant| grant.is_live(now)).count() >= MAX_GRANTS {
        let why = format!("you have {MAX_GRANTS} connections, which is the limit; ask the owner to end some");
        return Err(Error::LimitReached(why).into());
    }
    let code = until_committed(move || async move {
        let mut grant = Grant {
            id: KeyId::new(&contact.id, &Digest::of(random())),
            client_id: request.client.id.clone(),
            client_name: request.client.name.clone(),
            via,
            key: key.map(|key| key.id.clone()),
            issuer: issuer.cloned(),
            scopes: scopes.clone(),
            generation: 0,
            created_at: now,
            renewed_at: now,
            ended_at: None,
            head: Head::default(),
        };
        let payload = json!({
            "client": grant.client_name, "clientId": grant.client_id, "redirect": request.redirect,
            "via": via, "key": grant.key, "issuer": issuer, "scopes": scopes,
        });
        let entry = grants::append(app, &mut grant, &Actor::Contact(contact.id.clone()), Event::GrantCreated, payload);
        let code = Claim::of_grant(&grant).token(TokenKind::Code, random());
        let token = Token { proof: Some(request.proof()), ..Token::new(TokenKind::Code, 0, now) };
        let mut commit = Commit::new(&entry);
        commit.put(layout::grant(&grant.id), &grant, None).put(layout::token(code.hash()), &token, None);
        if let Shown::Invitation { code, repeat } = *shown {
            if let Some(invite) = invited(app, code).await? {
                commit.delete_unchanged(layout::invite(code), &invite.etag);
                commit.overwrite(layout::invite(repeat), &Invite::for_a_repeat(contact.id.clone(), now));
            } else {
                invited(app, repeat).await?.ok_or_else(unusable)?;
            }
        }
        Ok(Attempt::of(app.store.commit(commit).await?, code))
    });
    Ok(Box::pin(code).await?)
}
