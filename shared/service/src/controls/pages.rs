//! The hosted page: one task, shown as its caller sees it, to whoever holds its link.

use postern_api::callers::{Branding, HostedPage, IssuedLink, RevokedLink};
use postern_domain::access::{Credential, Link, NewLink, Scope, Tier};
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::digest::Digest;
use postern_domain::base::file::File;
use postern_domain::base::ids::{KeyId, LinkId, SessionId};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::text::{as_words, excerpt};
use postern_domain::controls::{self, Action, Room, Surface};
use postern_domain::request::{State, WaitingFor};
use postern_domain::session::{Session, SessionReply};
use postern_ledger::Head;
use postern_platform::random;
use postern_platform::store::{Commit, layout};
use serde_json::json;

use crate::a2a::messages::{self, Options, check_controls_are_current};
use crate::access::admins::Owner;
use crate::access::gates::Caller;
use crate::access::rates;
use crate::access::{self};
use crate::app::retry::{Attempt, until_committed};
use crate::request::writes;
use crate::session::incoming::user_message;
use crate::session::snapshot::Snapshot;
use crate::session::{self, tasks};
use crate::{App, Error, agent};

const DEAD_LINK: &str = "this link has expired, or is not whole; ask for a new one";

/// Someone who holds a valid link. They act as the link's contact, but only on the link's task.
pub struct Visitor {
    link: Link,
    caller: Caller,
}

pub async fn link_for_owner(app: &App, owner: &Owner, id: &SessionId, new: &NewLink) -> Result<IssuedLink, Error> {
    let session = session::get_for_owner(app, id).await?;
    issue_link(app, &session, &owner.actor, None, new).await
}

pub async fn link_for_caller(app: &App, caller: &Caller, new: &NewLink) -> Result<IssuedLink, Error> {
    if new.confirm {
        caller.require(&[Scope::Confirm])?;
    }
    let id = new.task_id.as_ref().ok_or_else(|| Invalid::new("taskId", "is missing", "add it"))?;
    issue_link(
        app,
        &session::get(app, caller, id).await?,
        &Actor::Contact(caller.contact.id.clone()),
        caller.key.as_ref(),
        new,
    )
    .await
}

async fn issue_link(
    app: &App,
    session: &Session,
    actor: &Actor,
    key: Option<&KeyId>,
    new: &NewLink,
) -> Result<IssuedLink, Error> {
    let (now, token) = (app.clock.now(), Credential::for_url(random()));
    let link = Link {
        session: session.id.clone(),
        contact: session.contact.clone(),
        key: key.cloned(),
        confirms: new.confirm.then(|| actor.clone()),
        expires_at: new.expiry(now)?,
    };
    let (chain, agent) = (chains::link(token.hash()), Some(link.contact.agent()));
    let draft = Draft { chain, agent, actor: actor.clone(), event: Event::LinkIssued, payload: json!(link) };
    let entry = Head::default().append(draft, now, random());
    until_committed(|| async {
        let mut commit = Commit::new(&entry);
        commit.put(layout::link(token.hash()), &link, None);
        Ok(Attempt::of(app.store.commit(commit).await?, ()))
    })
    .await?;
    // The token goes in the URL's fragment, which reaches no server log and no `Referer` header.
    let url = format!("{}/task#{}", app.settings.public_url.console(), token.reveal());
    let id = LinkId::new(&session.id, token.hash());
    Ok(IssuedLink { success: true, id, url, expires_at: link.expires_at, confirms: new.confirm })
}

pub async fn revoke_as_owner(app: &App, owner: &Owner, id: &LinkId) -> Result<RevokedLink, Error> {
    let unknown = || Error::NotFound("no such link; it may have expired, or been revoked".to_owned());
    let actor = |link: &Link| (link.session == id.session()).then(|| owner.actor.clone());
    revoke(app, id.token().ok_or_else(unknown)?, &actor).await?.ok_or_else(unknown)
}

/// Ends the link that has this token. Whoever holds a link may end it.
pub async fn revoke_own(app: &App, token: Option<&Credential>) -> Result<RevokedLink, Error> {
    let dead = || Error::Unauthenticated(DEAD_LINK);
    revoke(app, token.ok_or_else(dead)?.hash(), &|link| Some(Actor::Contact(link.contact.clone())))
        .await?
        .ok_or_else(dead)
}

/// Deletes a link, if `actor_for` names someone who may.
async fn revoke(
    app: &App,
    token: Digest,
    actor_for: &(dyn Fn(&Link) -> Option<Actor> + Sync),
) -> Result<Option<RevokedLink>, Error> {
    until_committed(move || async move {
        let (place, chain) = (layout::link(token), chains::link(token));
        let stored = app.store.get(&place).await?;
        let Some((actor, stored)) = stored.and_then(|stored| Some((actor_for(&stored.value)?, stored))) else {
            return Ok(Attempt::Done(None));
        };
        let mut head = Head { seq: 1, hash: app.store.entry(&chain, 1).await?.map(|issued| issued.hash) };
        let draft = Draft {
            chain,
            agent: Some(stored.value.contact.agent()),
            actor,
            event: Event::KeyRevoked,
            payload: json!({}),
        };
        let entry = head.append(draft, app.clock.now(), random());
        let mut commit = Commit::new(&entry);
        commit.delete_unchanged(place, &stored.etag);
        let revoked = RevokedLink { success: true, id: LinkId::new(&stored.value.session, token) };
        Ok(Attempt::of(app.store.commit(commit).await?, Some(revoked)))
    })
    .await
}

pub async fn admit_visitor(app: &App, token: Option<&Credential>) -> Result<Visitor, Error> {
    let dead = || Error::Unauthenticated(DEAD_LINK);
    let stored = app.store.get(&layout::link(token.ok_or_else(dead)?.hash())).await?;
    let link = stored.map(|stored| stored.value).filter(|link| app.clock.now() < link.expires_at).ok_or_else(dead)?;
    if let Some(key) = &link.key
        && !access::is_live(app, key).await?
    {
        return Err(dead());
    }
    let (agent, contact) =
        (agent::enabled(app, &link.contact.agent()).await?, access::contact(app, &link.contact).await?.value);
    if contact.tier == Tier::Blocked {
        return Err(dead());
    }
    // A page has its own rate counter, because an open page polls and must not use up its contact's rate.
    rates::count(app, &layout::page_rate(&link.session), 300).await?;
    Ok(Visitor { link, caller: Caller::without_scopes(agent, contact) })
}

pub async fn show(app: &App, Visitor { link, caller }: &Visitor) -> Result<HostedPage, Error> {
    let snapshot = session::latest(app, caller, &link.session).await?;
    let (Snapshot { session, status, .. }, reply) = (&snapshot, tasks::in_words(app, &snapshot).await?);
    let config = &caller.agent.config;
    let text = match status.as_task().relayed {
        Some(_) => {
            format!("{}\n\n{}", reply.text, reply.result.as_ref().map(as_words).unwrap_or_default()).trim().to_owned()
        }
        None => controls::caption(status),
    };
    let run = session.request().and_then(|request| request.run.as_ref());
    // A flow's words hold the answers to its questions too, which make no sense alone.
    let words = session.request().filter(|_| run.is_none()).map(|request| excerpt(&request.words, 500));
    Ok(HostedPage {
        success: true,
        agent: Branding {
            name: config.name.clone(),
            color: config.brand.color.clone(),
            logo: config.brand.logo.clone(),
        },
        task_id: session.id.clone(),
        state: reply.state,
        waiting_for: reply.waiting_for,
        text,
        attribution: reply.attribution,
        asked: words.filter(|words| words.contains(' ')),
        result: reply.result.filter(|result| session.request().is_some() && File::of(result).is_none()),
        receipt: if let SessionReply::Proposal(reply) = &status.reply { reply.receipt.clone() } else { None },
        declines: can_decline(session),
        surface_id: Surface { session: session.id.clone(), seq: status.seq }.to_string(),
        controls: controls::of(session, status, &agent::catalog(app, &caller.agent).await?.tools, Room::PAGE),
        steps: run.map(|run| run.outline(session.has_ended())),
        confirms: link.confirms.is_some(),
        expires_at: link.expires_at,
    })
}

pub async fn act(app: &App, Visitor { link, caller }: &Visitor, action: &Action) -> Result<(), Error> {
    if action.surface.session != link.session {
        return Err(Error::Forbidden("this link is for another task".to_owned()));
    }
    if action.name == "decline" {
        return decline(app, caller, &action.surface).await;
    }
    if action.name != "confirm" {
        return messages::act(app, caller, action, user_message(None, None, Vec::new()), &Options::default())
            .await
            .map(drop);
    }
    let person = link
        .confirms
        .as_ref()
        .ok_or_else(|| Error::Forbidden("this link cannot confirm; ask the owner for one that can".to_owned()))?;
    let session = session::get(app, caller, &link.session).await?;
    check_controls_are_current(&session, action.surface.seq)?;
    match session.request().map(|request| &request.state) {
        Some(State::Unconfirmed(write)) => {
            writes::confirm(app, caller, &link.session, write.confirmation, person).await.map(drop)
        }
        _ => Err(Error::conflict("this task is not waiting for a confirmation")),
    }
}

fn can_decline(session: &Session) -> bool {
    matches!(session.status().as_task().waiting_for, Some(WaitingFor::Caller | WaitingFor::Confirmation))
}

/// Any link may say no, since the caller could cancel the task anyway.
async fn decline(app: &App, caller: &Caller, surface: &Surface) -> Result<(), Error> {
    let cancel = |session: &mut Session| {
        check_controls_are_current(session, surface.seq)?;
        if !can_decline(session) {
            return Err(Error::conflict("this task is not waiting for an answer or a confirmation"));
        }
        tasks::cancel_now(app, session)
    };
    tasks::change_own(app, caller, &surface.session, cancel).await.map(drop)
}
