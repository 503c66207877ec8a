//! Lists an agent's revisions, and brings an earlier one back. Both read the agent's ledger chain.

use postern_domain::agent::AgentRecord;
use postern_domain::agent::revision::Revision;
use postern_domain::base::chains;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::page::Page;

use crate::access::admins::{Admin, Owner};
use crate::{App, Error, agent};

const ENTRIES_A_PAGE: u64 = 100;

/// Lists revisions newest first. A page may be empty and still have a `next`, since the chain holds dates too.
pub async fn list(app: &App, _: &Admin, id: &AgentId, after: Option<&str>) -> Result<Page<Revision>, Error> {
    page(app, id, after).await
}

async fn page(app: &App, id: &AgentId, after: Option<&str>) -> Result<Page<Revision>, Error> {
    let head = agent::head(app, id).await?;
    let last = after.map_or(Ok(head.seq), str::parse);
    let last =
        last.map_err(|_| Invalid::new("after", "is not a cursor", "use `next` from the page before"))?.min(head.seq);
    let rest = last.saturating_sub(ENTRIES_A_PAGE);
    let entries = app.store.entries(&chains::agent(id), rest + 1..=last).await?;
    Ok(Page::new(entries.iter().rev().filter_map(Revision::in_entry).collect(), (rest > 0).then(|| rest.to_string())))
}

/// Applies the config of revision `to` again, as a new revision. It passes every check that a new config must.
pub async fn roll_back(app: &App, owner: &Owner, id: &AgentId, to: u64) -> Result<AgentRecord, Error> {
    let mut after = None;
    loop {
        let Page { items, next, .. } = page(app, id, after.as_deref()).await?;
        if let Some(wanted) = items.iter().find(|it| it.applied.revision == to && !it.applied.is_removal()) {
            return Box::pin(super::switch(app, owner, id, &wanted.applied.chunks(), &super::Origin::Rollback(to)))
                .await;
        }
        after = next.filter(|_| items.iter().all(|it| it.applied.revision >= to));
        if after.is_none() {
            return Err(Invalid::new("to", "is no revision of this agent", "choose one from its history").into());
        }
    }
}
