//! Shows, checks and saves an agent's bar, if its file lets its owners edit that.

use postern_api::edits::{BarCheck, BarEdit, BarView, Rehearsal, RehearsedReply};
use postern_domain::access::Contact;
use postern_domain::agent::config::EditablePart;
use postern_domain::agent::edit::{Edit, shown_bar};
use postern_domain::audit::Period;
use postern_domain::base::ids::AgentId;
use postern_domain::base::search::Search;
use postern_domain::base::text::excerpt;
use postern_domain::represent::{Bar, Reply, rehearsal};
use postern_domain::session::{Session, SessionKind, Subject};

use super::sessions::{self, Listing};
use crate::access::admins::{Admin, Owner};
use crate::config::edits;
use crate::{Agent, App, Error};

const REHEARSED: u8 = 25;

pub async fn get(app: &App, _: &Admin, id: &AgentId) -> Result<BarView, Error> {
    view(&edits::editable(app, id, EditablePart::Represent).await?)
}

pub async fn save(app: &App, owner: &Owner, id: &AgentId, edit: &BarEdit) -> Result<BarView, Error> {
    view(&edits::save(app, owner, id, &Edit::of_bar(&edit.was, &edit.now)?).await?)
}

fn view(Agent { record, config }: &Agent) -> Result<BarView, Error> {
    let bar = shown_bar(config).ok_or_else(|| Error::NotFound("this agent has no bar".to_owned()))?;
    Ok(BarView { revision: record.revision, bar })
}

pub async fn check(app: &App, _: &Admin, id: &AgentId, edit: &BarEdit) -> Result<BarCheck, Error> {
    let agent = edits::editable(app, id, EditablePart::Represent).await?;
    let (check, draft) = edits::check(app, &agent, Edit::of_bar(&edit.was, &edit.now)).await?;
    let edited = draft.and_then(|draft| draft.edited.config.represent).filter(|_| check.faults.is_empty());
    let Some((before, after)) = agent.config.represent.as_ref().zip(edited.as_ref()) else {
        return Ok(BarCheck { check, proposals: Vec::new() });
    };
    let recent = Listing {
        after: None,
        limit: REHEARSED,
        flow: None,
        contact: None,
        search: Search::default(),
        kind: Some(SessionKind::Proposal),
        period: Period::ALWAYS,
    };
    let rows = sessions::rows(app, id, &recent, |session, contact| rehearse(session, contact, [before, after])).await?;
    Ok(BarCheck { check, proposals: rows.items.into_iter().flatten().collect() })
}

fn rehearse(session: &Session, contact: Option<&Contact>, [before, after]: [&Bar; 2]) -> Option<Rehearsal> {
    let Subject::Proposal(said) = &session.subject else { return None };
    let decided = |bar| {
        let Reply { outcome, counter, .. } = Reply::new(&session.id, &rehearsal::decide(said, bar, session.opened_at)?);
        Some(RehearsedReply { outcome, counter })
    };
    Some(Rehearsal {
        session_id: session.id.clone(),
        contact_name: contact.map(|contact| contact.name.clone()),
        kind: excerpt(&said.kind, 100),
        details: session.details(),
        at: session.opened_at,
        before: decided(before)?,
        after: decided(after)?,
    })
}
