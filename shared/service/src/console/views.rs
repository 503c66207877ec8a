//! What the console shows of a person, an agent and its sessions.

use std::collections::HashSet;

use postern_api::access::Me;
use postern_api::agents::{AgentView, KindView, TierView};
use postern_api::sessions::{SessionSummary, SessionView, Timeline, TimelineEntry};
use postern_domain::access::{Tier, TierRules, User};
use postern_domain::agent::card::agent_card;
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, SessionId};
use postern_domain::base::invalid::{Invalid, at_most};
use postern_domain::base::json::MAX_BODY_BYTES;
use postern_domain::base::page::Page;
use postern_domain::base::text::excerpt;
use postern_domain::represent::schema;
use postern_domain::session::{InboxItem, Session, Subject};
use postern_ledger::Entry;
use postern_platform::store::layout;

use crate::access::admins::Admin;
use crate::upstream::a2a_client;
use crate::{App, Error, access, agent, session};

const SESSIONS_A_PAGE: u8 = 25;
const MAX_PAYLOAD_BYTES: usize = 32 * 1024;

pub async fn me(app: &App, user: &User) -> Result<Me, Error> {
    let peers: Vec<_> = a2a_client::peers(app).await?.peers.into_iter().map(|peer| peer.name).collect();
    Ok(Me { subject: user.subject.clone(), email: user.email.clone(), peers, has_model: app.settings.model.is_some() })
}

pub async fn agent_for_owner(app: &App, _: &Admin, id: &AgentId) -> Result<AgentView, Error> {
    let agent = agent::with_config(app, agent::applied(app, id).await?.value).await?;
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
        kinds: config
            .kinds()
            .map(|(kind, bar)| (kind.to_string(), KindView { terms: schema::terms(bar).into() }))
            .collect(),
        flows: config.flows.iter().map(|flow| flow.view(&catalog.tools)).collect(),
    })
}

pub async fn sessions(
    app: &App,
    _: &Admin,
    agent: &AgentId,
    flow: Option<&str>,
    after: Option<&str>,
) -> Result<Page<SessionSummary>, Error> {
    at_most(64, "flow", flow.unwrap_or_default())?;
    if after.is_some_and(|cursor| cursor.len() > 64 || !cursor.starts_with(|c: char| c.is_ascii_digit())) {
        return Err(Invalid::new("after", "is not a cursor", "use `next` from the page before").into());
    }
    agent::applied(app, agent).await?;
    let Page { items: ids, next, .. } = app.store.sessions_of(agent, flow, after, SESSIONS_A_PAGE).await?;
    let Page { items: mut sessions, warnings, .. } =
        app.store.get_all(&ids.iter().map(layout::session).collect::<Vec<_>>()).await?;
    sessions.retain(|session| session.is_kept(app.clock.now()));
    let contacts: HashSet<_> = sessions.iter().map(|session| &session.contact).collect();
    let contacts = app.store.get_all(&contacts.into_iter().map(layout::contact).collect::<Vec<_>>()).await?;
    let row = |session: &Session| {
        let (reply, contact) =
            (session.status().as_task(), contacts.items.iter().find(|contact| contact.id == session.contact));
        SessionSummary {
            session_id: session.id.clone(),
            contact: session.contact.clone(),
            contact_name: contact.map(|contact| contact.name.clone()),
            title: excerpt(&title(session), 120),
            state: reply.state,
            waiting_for: reply.waiting_for,
            at: session.replied_at,
        }
    };
    Ok(Page { items: sessions.iter().map(row).collect(), next, warnings })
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
    crate::inbox::add_warnings(app, item.as_mut_slice()).await?;
    Ok(SessionView {
        reply: session.reply(),
        session_id: session.id,
        agent: contact.id.agent(),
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

fn title(session: &Session) -> String {
    match &session.subject {
        Subject::Proposal(said) => format!("Proposal: {}", said.kind),
        Subject::Request(request) => {
            let flow = request.run.as_ref().map(|run| run.flow.id.as_str());
            let skill = request
                .decision
                .as_ref()
                .and_then(|decision| decision.skill.as_deref())
                .or(request.unrouted.skill.as_deref());
            flow.or(request.words.lines().next().filter(|line| line.contains(' ') || skill.is_none()))
                .or(skill)
                .unwrap_or("A request")
                .to_owned()
        }
    }
}
