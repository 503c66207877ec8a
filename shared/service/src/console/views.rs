//! What the console shows of a person, an agent and its sessions.

use std::time::Duration;

use postern_api::access::Me;
use postern_api::agents::{AgentView, KindView, OpenDatesView, PeerCapabilities, TierView};
use postern_api::sessions::{SessionView, Timeline, TimelineEntry};
use postern_domain::access::{Tier, TierRules, User};
use postern_domain::agent::card::agent_card;
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, SessionId};
use postern_domain::base::json::MAX_BODY_BYTES;
use postern_domain::base::page::Page;
use postern_domain::peer_tasks::{Peer, capabilities};
use postern_domain::represent::{DateRules, KindBar, schema};
use postern_domain::session::InboxItem;
use postern_ledger::Entry;

use crate::access::admins::Admin;
use crate::upstream::a2a_client;
use crate::{App, Error, access, agent, session};

const MAX_PAYLOAD_BYTES: usize = 32 * 1024;

pub async fn me(app: &App, user: &User) -> Result<Me, Error> {
    let peers: Vec<_> = a2a_client::peers(app).await?.peers.into_iter().map(|peer| peer.name).collect();
    Ok(Me { subject: user.subject.clone(), email: user.email.clone(), peers, has_model: app.settings.model.is_some() })
}

pub async fn agent_for_owner(app: &App, _: &Admin, id: &AgentId) -> Result<AgentView, Error> {
    let agent = agent::loaded(app, id).await?;
    let (config, catalog, url) = (&agent.config, agent::catalog(app, &agent).await?, &app.settings.public_url);
    let tier = |tier| {
        let TierRules { mode, tools } = config.tiers.of(tier);
        TierView { mode, tools }
    };
    Ok(AgentView {
        id: id.clone(),
        name: config.name.clone(),
        description: config.description.clone(),
        enabled: config.enabled,
        url: url.agent(id),
        card: agent_card(id, config, &catalog.tools.iter().collect::<Vec<_>>(), url).into(),
        tiers: [("known", tier(Tier::Known)), ("trusted", tier(Tier::Trusted))].into(),
        kinds: config.kinds().map(|(kind, bar)| (kind.to_string(), kind_view(bar))).collect(),
        flows: config.flows.iter().map(|flow| flow.view(&catalog.tools)).collect(),
        editable: config.editable.clone(),
        has_edits: agent.record.edited_since.is_some(),
    })
}

fn kind_view(bar: &KindBar) -> KindView {
    let DateRules { from, to, except, .. } = bar.dates.clone();
    KindView { terms: schema::terms(bar).into(), dates: OpenDatesView { from, to, except } }
}

pub async fn peers_capabilities(app: &App, _: &User) -> Result<Page<PeerCapabilities>, Error> {
    let read = |peer: Peer| async move {
        let client = Box::pin(a2a_client::peer(app, &peer, Duration::ZERO)).await;
        let offered = client.iter().flat_map(|client| capabilities(&client.remote.card)).map(str::to_owned).collect();
        PeerCapabilities { peer: peer.name, capabilities: offered, problem: client.err().map(|why| why.to_string()) }
    };
    Ok(Page::new(futures::future::join_all(a2a_client::peers(app).await?.peers.into_iter().map(read)).await, None))
}

pub async fn session_for_owner(app: &App, _: &Admin, id: &SessionId) -> Result<SessionView, Error> {
    let session = session::get_for_owner(app, id).await?;
    let contact = access::contact(app, &session.contact).await?.value;
    let run = match (
        session.request().and_then(|request| request.run.as_ref()),
        agent::find(app, &contact.id.agent()).await?,
    ) {
        (Some(run), Some(agent)) => Some(run.view(session.has_ended(), &agent::catalog(app, &agent).await?.tools)),
        _ => None,
    };
    let mut item = InboxItem::about(&session, &contact);
    crate::inbox::cautions::add(app, item.as_mut_slice()).await?;
    Ok(SessionView {
        reply: session.reply(),
        session_id: session.id,
        agent: contact.id.agent(),
        is_self_named: contact.is_self_named(),
        contact: contact.id,
        contact_name: contact.name,
        item,
        run,
        notes: session.notes,
    })
}

pub async fn timeline(app: &App, _: &Admin, id: &SessionId) -> Result<Timeline, Error> {
    let head = session::get_for_owner(app, id).await?.head;
    let entries = app.store.entries(&chains::session(id), 1..=head.seq).await?;
    let problem = head.check(&entries).err().map(|seq| format!("Entry {seq} has been changed or removed."));
    let mut room = 2 * MAX_BODY_BYTES;
    let shown = |Entry { header, hash, payload, .. }: Entry| {
        let left = room.checked_sub(payload.to_string().len()).filter(|left| room - left <= MAX_PAYLOAD_BYTES);
        room = left.unwrap_or(room);
        let label = |name: &str| header.labels.get(name).cloned().unwrap_or_default();
        TimelineEntry {
            seq: header.seq,
            at: header.at,
            actor: label("actor").into(),
            event: label("event").into(),
            hash,
            payload: left.map(|_| payload.into()),
        }
    };
    Ok(Timeline { entries: entries.into_iter().map(shown).collect(), verified: problem.is_none(), problem })
}
