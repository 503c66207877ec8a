//! Lists an agent's revisions, and brings an earlier one back. Both read the agent's ledger chain.

use postern_domain::agent::AgentRecord;
use postern_domain::agent::revision::{Applied, Revision};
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

/// The configs from the current one back to revision `first`.
pub(super) async fn back_to(app: &App, id: &AgentId, first: u64) -> Result<Vec<Applied>, Error> {
    let (mut all, mut after) = (Vec::new(), None);
    loop {
        let Page { items, next, .. } = page(app, id, after.as_deref()).await?;
        all.extend(items.into_iter().map(|it| it.applied).filter(|applied| !applied.is_removal()));
        after = next.filter(|_| all.last().is_none_or(|oldest| oldest.revision > first));
        if after.is_none() {
            all.retain(|applied| applied.revision >= first);
            return Ok(all);
        }
    }
}

/// Applies the config of revision `to` again, as a new revision. It passes every check that a new config must.
pub async fn roll_back(app: &App, owner: &Owner, id: &AgentId, to: u64) -> Result<AgentRecord, Error> {
    let wanted = back_to(app, id, to).await?.pop().filter(|applied| applied.revision == to);
    let wanted =
        wanted.ok_or_else(|| Invalid::new("to", "is no revision of this agent", "choose one from its history"))?;
    Box::pin(super::switch(app, owner, id, &wanted.chunks(), &super::Origin::Rollback(to))).await
}
