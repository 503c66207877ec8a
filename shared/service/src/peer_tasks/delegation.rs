//! Delegates work directly to one peer, with no auction.

use std::time::Duration;

use a2a::Part;
use futures::StreamExt;
use futures::stream::FuturesOrdered;
use postern_api::people::Delegation;
use postern_domain::a2a::artifacts::part_of;
use postern_domain::access::User;
use postern_domain::base::audit::Event;
use postern_domain::base::ids::SessionId;
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::base::json::{self, MAX_BODY_BYTES};
use postern_domain::base::text::excerpt;
use postern_domain::peer_tasks::{Execution, Peer, PeerTask, offers};
use postern_platform::random;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::Stored;
use serde_json::json;

use crate::peer_tasks::{self, Begun, Submission};
use crate::upstream::a2a_client::{self, Unready};
use crate::{App, Error};

pub async fn delegate(app: &App, user: &User, submission: &Submission, deadline: Deadline) -> Result<PeerTask, Error> {
    let Delegation { peer, capability, input } = json::read(&submission.body)?;
    filled(MAX_BODY_BYTES, "input.prompt", &input.prompt)?;
    // Check for a replay before finding the peer, so that it gets its first answer even if that peer has since gone.
    if let Some(earlier) = peer_tasks::begun_before(app, user, submission).await? {
        return peer_tasks::awaited(app, user, earlier, deadline).await;
    }
    let peers = a2a_client::peers(app).await?;
    let peer = match (peer, capability) {
        (Some(name), None) => peers.named("peer", &name)?,
        (None, Some(capability)) => Box::pin(first_with(app, &peers.peers, &capability)).await?,
        _ => return Err(Invalid::new("peer", "or `capability` must say who does it", "give one of them").into()),
    };
    let more = (!input.more.is_empty()).then(|| part_of(input.more.into()));
    let parts: Vec<_> = std::iter::once(Part::text(input.prompt)).chain(more).collect();
    let delegated = (Event::Delegated, json!({"peer": peer.name, "parts": parts}));
    let execution = Some(Execution::new(&peer.name, parts));
    let peer_task = PeerTask { execution, ..PeerTask::new(SessionId::new(random()), user.id, app.clock.now()) };
    let (Begun::Now(Stored { value: begun, .. }) | Begun::Earlier(begun)) =
        peer_tasks::begin(app, user, submission, &peer_task, &delegated).await?;
    peer_tasks::awaited(app, user, begun, deadline).await
}

/// Returns the first peer, in the order of `peers.toml`, whose card offers the capability.
async fn first_with<'a>(app: &App, peers: &'a [Peer], capability: &str) -> Result<&'a Peer, Error> {
    let mut cards = FuturesOrdered::new();
    for peer in peers {
        cards.push_back(async move { (peer, a2a_client::peer(app, peer, Duration::ZERO).await) });
    }
    let mut unreachable = 0;
    while let Some((peer, client)) = cards.next().await {
        match client {
            Ok(client) if offers(&client.remote.card, capability) => return Ok(peer),
            Ok(_) => {}
            Err(Unready::Outage(outage)) => return Err(outage.into()),
            Err(_) => unreachable += 1,
        }
    }
    let problem = format!("no peer offers `{}`", excerpt(capability, 100));
    Err(match unreachable {
        0 => Error::NotFound(format!("{problem}; use a skill's id or tag from a peer's card")),
        count => Error::UpstreamFailed(format!("{problem}, though the cards of {count} could not be read; try again")),
    })
}
