//! The deployment's peers, which `apply` stores as one list.

use postern_api::agents::AppliedPeers;
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::peer_tasks::{Peers, PeersRecord};
use postern_platform::store::{Commit, layout};
use serde_json::json;

use crate::access::admins::{self, Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::upstream::a2a_client;
use crate::{App, Error};

/// Returns the peers. An unreadable list is returned as empty, with a warning, so that `postern apply` can replace it.
pub async fn get(app: &App, _: &Admin) -> Result<AppliedPeers, Error> {
    match a2a_client::peers(app).await {
        Ok(Peers { peers }) => Ok(AppliedPeers { peers, warnings: Vec::new() }),
        Err(outage) => match outage.why_unreadable() {
            Some(why) => Ok(AppliedPeers { peers: Vec::new(), warnings: vec![format!("the stored {why}")] }),
            None => Err(outage.into()),
        },
    }
}

pub async fn apply(app: &App, owner: &Owner, peers: &Peers) -> Result<Peers, Error> {
    peers.faults().into_iter().next().map_or(Ok(()), Err)?;
    until_committed(move || async move {
        let (read, head) = match app.store.get(&layout::peers()).await {
            Err(outage) if outage.why_unreadable().is_some() => {
                app.store.head_of(&layout::peers()).await?.map(|old| (old.etag, old.value))
            }
            Ok(Some(old)) if old.value.peers == *peers => return Ok(Attempt::Done(peers.clone())),
            Ok(None) if peers.peers.is_empty() => return Ok(Attempt::Done(peers.clone())),
            old => old?.map(|old| (old.etag, old.value.head)),
        }
        .unzip();
        let mut head = head.unwrap_or_default();
        let entry = admins::append(app, &mut head, chains::peers(), None, owner, Event::PeersApplied, json!(peers));
        let mut commit = Commit::new(&entry);
        commit.put(layout::peers(), &PeersRecord { peers: peers.clone(), head }, read.as_ref());
        Ok(Attempt::of(app.store.commit(commit).await?, peers.clone()))
    })
    .await
}
