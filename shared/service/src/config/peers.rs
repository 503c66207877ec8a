//! The deployment's peers, which `apply` stores as one list.

use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::peer_tasks::{Peers, PeersRecord};
use postern_platform::store::{Commit, layout};
use serde_json::json;

use crate::access::admins::{self, Admin, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::upstream::a2a_client;
use crate::{App, Error};

pub async fn get(app: &App, _: &Admin) -> Result<Peers, Error> {
    Ok(a2a_client::peers(app).await?)
}

pub async fn apply(app: &App, owner: &Owner, peers: &Peers) -> Result<Peers, Error> {
    peers.faults().into_iter().next().map_or(Ok(()), Err)?;
    until_committed(move || async move {
        let (read, old) = app.store.get_to_replace(&layout::peers()).await?;
        let PeersRecord { peers: before, mut head } = old.unwrap_or_default();
        if before == *peers {
            return Ok(Attempt::Done(before));
        }
        let entry = admins::append(app, &mut head, chains::peers(), None, owner, Event::PeersApplied, json!(peers));
        let mut commit = Commit::new(&entry);
        commit.put(layout::peers(), &PeersRecord { peers: peers.clone(), head }, read);
        Ok(Attempt::of(app.store.commit(commit).await?, peers.clone()))
    })
    .await
}
