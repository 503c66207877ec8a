//! The deployment's peers, which `apply` stores as one list.

use postern_api::agents::AppliedPeers;
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::peer_tasks::{Peers, PeersRecord};
use postern_platform::store::{Commit, Stored, layout};
use serde_json::json;

use crate::access::admins::{self, Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error};

/// Returns the peers. If a later version stored more than this one reads, a warning says so, and `postern apply` then
/// replaces the list.
pub async fn get(app: &App, _: &Admin) -> Result<AppliedPeers, Error> {
    let (Peers { peers }, problem) = stored(app).await?;
    Ok(AppliedPeers { peers, warnings: problem.into_iter().collect() })
}

/// Returns as much of the list as this version can read, and a sentence if that is not all of it.
async fn stored(app: &App) -> Result<(Peers, Option<String>), Error> {
    const HAS_MORE: &str = "the stored list of peers has settings from a later version of Postern";
    match app.store.get(&layout::peers()).await {
        Ok(Some(Stored { value, etag })) => Ok((value.peers, etag.has_unknown_fields().then(|| HAS_MORE.to_owned()))),
        Ok(None) => Ok((Peers::default(), None)),
        Err(outage) => match outage.why_unreadable() {
            Some(why) => Ok((Peers::default(), Some(format!("the stored {why}")))),
            None => Err(outage.into()),
        },
    }
}

pub async fn apply(app: &App, owner: &Owner, peers: &Peers) -> Result<Peers, Error> {
    peers.faults().into_iter().next().map_or(Ok(()), Err)?;
    until_committed(move || async move {
        let (read, head) = app.store.head_of(&layout::peers()).await?.map(|old| (old.etag, old.value)).unzip();
        if matches!(stored(app).await?, (old, None) if old == *peers) {
            return Ok(Attempt::Done(peers.clone()));
        }
        let mut head = head.unwrap_or_default();
        let entry = admins::append(app, &mut head, chains::peers(), None, owner, Event::PeersApplied, json!(peers));
        let mut commit = Commit::new(&entry);
        commit.put(layout::peers(), &PeersRecord { peers: peers.clone(), head }, read.as_ref());
        Ok(Attempt::of(app.store.commit(commit).await?, peers.clone()))
    })
    .await
}
