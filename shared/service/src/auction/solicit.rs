//! Asks one peer for its bid.

use a2a::{Part, StreamResponse, TaskState};
use postern_domain::auction::Bid;
use postern_domain::base::ids::SessionId;
use postern_domain::base::text::excerpt;
use postern_domain::peer_tasks::{Peer, offers};
use postern_platform::upstream::a2a::{Remote, RemoteError};
use postern_platform::upstream::http::Unanswered;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use crate::App;
use crate::peer_tasks::ask::ask_until;
use crate::upstream::a2a_client::{self, Unready};

const LATE: &str = "late: it had not answered when bidding closed";

pub(crate) struct Rfp {
    pub id: SessionId,
    pub capability: Option<String>,
    pub parts: Vec<Part>,
    pub closes: Instant,
}

/// Returns the peer's bid, or the reason that it made none. Returns `None` if the peer does not offer the capability.
pub(crate) async fn solicit(app: &App, peer: &Peer, rfp: &Rfp) -> Option<Result<Bid, String>> {
    let is_match = |remote: &Remote| rfp.capability.as_ref().is_none_or(|wanted| offers(&remote.card, wanted));
    let client = a2a_client::peer(app, peer, rfp.closes.saturating_duration_since(Instant::now()));
    let answer = match timeout_at(rfp.closes, client).await {
        Err(_) => return Some(Err(LATE.to_owned())),
        Ok(Ok(client)) if !is_match(&client.remote) => return None,
        Ok(Err(Unready::Unsigned(remote))) if !is_match(&remote) => return None,
        Ok(Ok(client)) => {
            ask_until(app, &peer.name, &client, (format!("{}-rfp", rfp.id), rfp.parts.clone()), rfp.closes)
                .await
                .map_err(Unready::from)
        }
        Ok(Err(unready)) => Err(unready),
    };
    Some(answer.map_err(|unready| reason(&unready)).and_then(bid_in))
}

fn reason(unready: &Unready) -> String {
    let kind = match unready {
        Unready::Remote(RemoteError::Unanswered(Unanswered::TimedOut)) => return LATE.to_owned(),
        Unready::Unsigned(_) | Unready::NoKeys => "unsigned",
        Unready::Remote(RemoteError::Malformed | RemoteError::Unanswered(Unanswered::TooLarge(_))) => "malformed",
        Unready::Remote(RemoteError::Refused(_)) => "declined",
        _ => "unreachable",
    };
    format!("{kind}: it {unready}")
}

fn bid_in(answer: StreamResponse) -> Result<Bid, String> {
    let parts = match answer {
        StreamResponse::Message(message) => message.parts,
        StreamResponse::Task(task) if matches!(task.status.state, TaskState::Completed | TaskState::InputRequired) => {
            let artifacts = task.artifacts.into_iter().flatten().flat_map(|artifact| artifact.parts);
            let parts: Vec<_> =
                artifacts.chain(task.status.message.into_iter().flat_map(|message| message.parts)).collect();
            if task.status.state == TaskState::InputRequired && Bid::find(&parts).is_none() {
                return Err("declined: its task waits for someone, with no bid".to_owned());
            }
            parts
        }
        StreamResponse::Task(task) => return Err(format!("declined: its task is {}", json!(task.status.state))),
        _ => Vec::new(),
    };
    let bid = Bid::find(&parts).ok_or("malformed: its answer holds no bid")?;
    bid.map_err(|fault| excerpt(&format!("malformed: {fault}"), 300))
}
