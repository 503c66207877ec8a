//! Checks an owner's edit as `postern check` would, and saves it as a revision.

use std::sync::Arc;

use postern_api::edits::{EditCheck, Rebased};
use postern_domain::agent::config::EditablePart;
use postern_domain::agent::edit::{Change, Edit, Edited, Settings};
use postern_domain::agent::{Catalog, Chunks, MAX_CHUNK_BYTES};
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::text::listed;

use super::Origin;
use crate::access::admins::Owner;
use crate::app::retry::{Attempt, until_committed};
use crate::upstream::a2a_client;
use crate::{Agent, App, Error, agent};

/// An agent as an edit would leave it.
pub(crate) struct Draft {
    pub edited: Edited,
    pub catalog: Arc<Catalog>,
    pub faults: Vec<Invalid>,
}

/// Loads an agent whose file lets its owners edit `part`.
pub(crate) async fn editable(app: &App, id: &AgentId, part: EditablePart) -> Result<Agent, Error> {
    let agent = agent::loaded(app, id).await?;
    if !agent.config.editable.contains(&part) {
        return Err(Error::Forbidden(format!("this is set in the agent's file; add \"{part}\" to `editable` there")));
    }
    Ok(agent)
}

pub(crate) async fn draft(app: &App, agent: &Agent, edit: &Edit) -> Result<Draft, Error> {
    let (edited, mut catalog) = (edit.apply(&agent.config)?, agent::catalog(app, agent).await?);
    let mut faults = edited.config.faults();
    if edit.part() == EditablePart::Flows {
        catalog = Arc::new(catalog.with_flows(&edited.config.flows));
        let peers = a2a_client::peers(app).await?;
        // A fault that the agent has already, such as a peer that has gone, must not stop an edit of another flow.
        let own = edited.config.peer_faults(&peers).into_iter().map(|fault| edited.locate(fault));
        faults.extend(own.filter(|fault| fault.field.starts_with("now.")));
        faults.extend(edited.config.catalog_faults(&catalog));
    }
    let faults = faults.into_iter().map(|fault| edited.locate(fault)).collect();
    Ok(Draft { edited, catalog, faults })
}

/// Reports whatever would keep `edit` from being saved. There is no draft if the edit cannot be read.
pub(crate) async fn check(
    app: &App,
    agent: &Agent,
    edit: Result<Edit, Invalid>,
) -> Result<(EditCheck, Option<Draft>), Error> {
    let mut draft = match async { draft(app, agent, &edit?).await }.await {
        Err(Error::Invalid(fault)) => {
            return Ok((EditCheck { faults: vec![fault.into()], ..Default::default() }, None));
        }
        draft => draft?,
    };
    let (conflicts, Edited { current, merged, .. }) = (std::mem::take(&mut draft.edited.conflicts), &draft.edited);
    let rebased = (!conflicts.is_empty()).then(|| Rebased { was: current.clone(), now: merged.clone() });
    let faults = draft.faults.iter().cloned().map(Into::into).collect();
    Ok((EditCheck { faults, conflicts, rebased }, Some(draft)))
}

pub(crate) async fn save(app: &App, owner: &Owner, id: &AgentId, edit: &Edit) -> Result<Agent, Error> {
    until_committed(|| Box::pin(try_save(app, owner, id, edit))).await
}

async fn try_save(app: &App, owner: &Owner, id: &AgentId, edit: &Edit) -> Result<Attempt<Agent>, Error> {
    let agent = editable(app, id, edit.part()).await?;
    let Draft { edited: Edited { config, conflicts, .. }, catalog, faults } = draft(app, &agent, edit).await?;
    if !conflicts.is_empty() {
        let fields = conflicts.iter().map(|it| if it.field.is_empty() { "flows" } else { &it.field });
        let problem = format!("someone else has changed {} since you read it", listed(fields));
        return Err(Error::conflict(format!("{problem}; look at their change, and save again")));
    }
    faults.into_iter().next().map_or(Ok(()), Err)?;
    // What this version did not read, it would not write back.
    if !agent.record.points_at(&Chunks::of(&[agent.config.compile(), agent::catalog(app, &agent).await?.compile()])) {
        return Err(Error::conflict("another version of Postern compiled this config; have it applied again"));
    }

    let compiled = [config.compile(), catalog.compile()];
    let chunks = Chunks::of(&compiled);
    let digests = chunks.config.iter().chain(&chunks.catalog);
    for (chunk, digest) in compiled.iter().flat_map(|bytes| bytes.chunks(MAX_CHUNK_BYTES)).zip(digests) {
        if !agent.record.catalog.contains(digest) {
            app.store.put_chunk(chunk).await?;
        }
    }
    let settings =
        Settings::of(&config).changes_since(&Settings::of(&agent.config)).iter().map(Change::field).collect();
    let origin = Origin::Console { settings, revision: agent.record.revision };
    let config = Arc::new(super::checked(app, id, &chunks).await?);
    Ok(super::try_switch(app, owner, id, (&chunks, &config), &origin).await?.map(|record| Agent { record, config }))
}
