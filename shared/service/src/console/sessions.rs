//! Lists and searches an agent's sessions.

use std::collections::HashSet;

use postern_api::sessions::SessionSummary;
use postern_domain::access::Contact;
use postern_domain::audit::Period;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_domain::base::invalid::{Invalid, at_most};
use postern_domain::base::page::Page;
use postern_domain::base::search::Search;
use postern_domain::base::text::excerpt;
use postern_domain::session::{Session, SessionKind, SessionReply};
use postern_platform::store::{SessionsOf, layout};
use serde_json::json;

use crate::access::admins::Admin;
use crate::{App, Error, agent};

/// A session may take megabytes, so few are held at a time.
const READ_AT_ONCE: usize = 25;
/// How many sessions a search looks at for one page.
const MAX_SIFTED: u16 = 250;

pub struct Listing<'a> {
    pub after: Option<&'a str>,
    pub limit: u8,
    pub flow: Option<&'a str>,
    pub contact: Option<ContactId>,
    pub search: Search,
    pub kind: Option<SessionKind>,
    pub period: Period,
}

impl Listing<'_> {
    /// Whether sessions have to be read to see if they are wanted.
    fn sifts(&self) -> bool {
        !self.search.is_empty() || self.kind.is_some() || (self.flow.is_some() && self.contact.is_some())
    }

    fn wants(&self, session: &Session, contact: Option<&Contact>) -> bool {
        self.kind.is_none_or(|kind| kind == session.kind())
            && self.flow.is_none_or(|flow| session.flow() == Some(flow))
            && self.search.finds(|| json!([contact.map(|contact| &contact.name), session.searched()]))
    }
}

pub async fn list(app: &App, _: &Admin, agent: &AgentId, listing: &Listing<'_>) -> Result<Page<SessionSummary>, Error> {
    at_most(64, "flow", listing.flow.unwrap_or_default())?;
    if listing.after.is_some_and(|cursor| cursor.len() > 64 || !cursor.starts_with(|c: char| c.is_ascii_digit())) {
        return Err(Invalid::new("after", "is not a cursor", "use `next` from the page before").into());
    }
    agent::applied(app, agent).await?;
    rows(app, agent, listing, summary).await
}

/// Makes a row of each session that is wanted, newest first. A search's page may be empty and still have a `next`.
pub(super) async fn rows<T>(
    app: &App,
    agent: &AgentId,
    listing: &Listing<'_>,
    row: impl Fn(&Session, Option<&Contact>) -> T,
) -> Result<Page<T>, Error> {
    let whose = match (&listing.contact, listing.flow) {
        (Some(contact), _) => SessionsOf::Contact(contact),
        (None, Some(flow)) => SessionsOf::Flow(agent, flow),
        (None, None) => SessionsOf::Agent(agent),
    };
    let (most, now) = (if listing.sifts() { MAX_SIFTED } else { listing.limit.into() }, app.clock.now());
    let mut listed = app.store.sessions_of(whose, (listing.period, listing.after), most + 1, now).await?;
    let beyond = listed.split_off(listed.len().min(most.into())).pop();
    let mut page = Page::new(Vec::new(), beyond.map(|beyond| beyond.cursor));
    for some in listed.chunks(READ_AT_ONCE) {
        let places: Vec<_> = some.iter().filter_map(|it| it.session.as_ref()).map(layout::session).collect();
        let Page { items: sessions, warnings, .. } = app.store.get_all(&places).await?;
        page.warnings.extend(warnings);
        let contacts: HashSet<_> = sessions.iter().map(|session| &session.contact).collect();
        let contacts = app.store.get_all(&contacts.into_iter().map(layout::contact).collect::<Vec<_>>()).await?.items;
        for listed in some {
            let session = sessions.iter().find(|session| Some(&session.id) == listed.session.as_ref());
            let Some(session) = session.filter(|session| session.is_kept(now)) else { continue };
            let contact = contacts.iter().find(|contact| contact.id == session.contact);
            if page.items.len() == usize::from(listing.limit) {
                return Ok(Page { next: Some(listed.cursor.clone()), ..page });
            }
            page.items.extend(listing.wants(session, contact).then(|| row(session, contact)));
        }
    }
    Ok(page)
}

fn summary(session: &Session, contact: Option<&Contact>) -> SessionSummary {
    let status = session.status();
    let reply = status.as_task();
    SessionSummary {
        session_id: session.id.clone(),
        contact: session.contact.clone(),
        contact_name: contact.map(|contact| contact.name.clone()),
        is_self_named: contact.is_some_and(Contact::is_self_named),
        kind: session.kind(),
        title: excerpt(&session.title(), 120),
        details: session.details(),
        outcome: if let SessionReply::Proposal(reply) = status.reply { Some(reply.outcome) } else { None },
        attribution: reply.attribution,
        state: reply.state,
        waiting_for: reply.waiting_for,
        at: session.replied_at,
    }
}
