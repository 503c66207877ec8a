//! Runs an auction. Bids are held in this function's memory until the close; only their digests are stored.

pub mod solicit;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use postern_domain::access::User;
use postern_domain::auction::{Auction, Envelope, Tender};
use postern_domain::base::audit::Event;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::peer_tasks::{Execution, PeerTask};
use postern_platform::random;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::{Stored, layout};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::Instrument;

use crate::auction::solicit::Rfp;
use crate::peer_tasks::{self, Begun, Submission};
use crate::upstream::a2a_client;
use crate::{App, Error};

const CLOSING_TRIES: u8 = 3;

/// The peers' answers that have yet to be committed: the digest of each bid, and why the others made none.
#[derive(Default, serde::Serialize)]
struct Answers {
    sealed: BTreeMap<String, Digest>,
    rejections: BTreeMap<String, String>,
}

/// Runs an auction from its opening to its result. `watch` is called at the opening, as bids come, and at the close.
pub async fn run(
    app: &Arc<App>,
    user: &User,
    submission: &Submission,
    deadline: Deadline,
    watch: impl Fn(&PeerTask),
) -> Result<PeerTask, Error> {
    let mut tender = Tender::read(&submission.body)?;
    let (peers, now) = (a2a_client::peers(app).await?.peers, app.clock.now());
    let closes = Instant::now() + Duration::from_millis(tender.window_ms().into());
    let (id, opened) = (SessionId::new(random()), (Event::AuctionOpened, json!(tender)));
    // Keep the input out of the record, which is rewritten with each bid. The ledger already has it.
    let input = tender.input_data.take();
    let auction = Auction::open(tender, now);
    let parts = auction.tender.rfp(&id, auction.closes_at);
    let rfp = Arc::new(Rfp { id: id.clone(), capability: auction.tender.required_capability.clone(), parts, closes });
    let peer_task = PeerTask { auction: Some(auction), ..PeerTask::new(id, user.id, now) };
    let mut stored = match peer_tasks::begin(app, user, submission, &peer_task, &opened).await? {
        Begun::Now(stored) => stored,
        Begun::Earlier(earlier) => return peer_tasks::awaited(app, user, earlier, deadline).await,
    };
    watch(&stored.value);

    // Ask each peer in its own Tokio task, so that no bid waits for a commit. Each task ends when bidding closes.
    let mut asked = JoinSet::new();
    for peer in peers {
        let (app, rfp) = (app.clone(), rfp.clone());
        asked.spawn(
            async move { Some((Box::pin(solicit::solicit(&app, &peer, &rfp)).await?, peer.name)) }.in_current_span(),
        );
    }
    let (mut envelopes, mut unsealed) = (Vec::new(), Answers::default());
    while let Some(first) = asked.join_next().await {
        let Answers { sealed, rejections } = &mut unsealed;
        let answers = std::iter::once(first).chain(std::iter::from_fn(|| asked.try_join_next()));
        for (answer, peer) in answers.flatten().flatten() {
            match answer {
                Ok(bid) => {
                    let envelope = Envelope::new(peer.clone(), bid, random());
                    sealed.insert(peer, envelope.digest(&rfp.id));
                    envelopes.push(envelope);
                }
                Err(why) => drop(rejections.insert(peer, why)),
            }
        }
        // If this fails, the answers are kept and go with the next commit.
        match seal(app, &mut stored, &mut unsealed).await {
            Ok(true) => watch(&stored.value),
            Ok(false) => {}
            Err(error) => error.log(),
        }
    }
    // The bids are only in this function's memory, so one failed commit must not end it.
    for tries_left in (0..CLOSING_TRIES).rev() {
        let closed = async {
            seal(app, &mut stored, &mut unsealed).await?;
            close(app, &mut stored, &envelopes, &input).await
        };
        match Box::pin(closed).await {
            Ok(()) => break,
            Err(error) if tries_left == 0 => return Err(error),
            Err(error) => error.log(),
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    watch(&stored.value);
    peer_tasks::awaited(app, user, stored.value, deadline).await
}

/// Commits `answers` and empties it. Returns whether there was anything to commit.
async fn seal(app: &App, stored: &mut Stored<PeerTask>, answers: &mut Answers) -> Result<bool, Error> {
    let add = |peer_task: &mut PeerTask| {
        let auction = peer_task.auction.as_mut().filter(|auction| auction.clearing.is_none())?;
        let before = auction.sealed.len() + auction.rejections.len();
        auction.sealed.extend(answers.sealed.clone());
        auction.rejections.extend(answers.rejections.clone());
        (auction.sealed.len() + auction.rejections.len() > before).then(|| (Event::BidsSealed, json!(answers)))
    };
    let is_changed = peer_tasks::change(app, stored, add).await?;
    *answers = Answers::default();
    Ok(is_changed)
}

/// Closes an auction whose function died, when the sweep finds it. Its bids were in memory, so it closes with none.
pub(crate) async fn close_abandoned(app: &App, id: &SessionId) -> Result<(), Error> {
    match app.store.get(&layout::peer_task(id)).await? {
        Some(mut stored) => close(app, &mut stored, &[], &Value::Null).await,
        None => Ok(()),
    }
}

async fn close(app: &App, stored: &mut Stored<PeerTask>, envelopes: &[Envelope], input: &Value) -> Result<(), Error> {
    let close = |PeerTask { id, auction, execution, .. }: &mut PeerTask| {
        let auction = auction.as_mut().filter(|auction| auction.clearing.is_none())?;
        let clearing = auction.close(envelopes.to_vec()).clone();
        if let Some((winner, price)) = clearing.winner().zip(clearing.price).filter(|_| auction.tender.execute_winner) {
            *execution = Some(Execution::new(&winner.envelope.peer, auction.tender.award(id, price, input)));
        }
        Some((Event::AuctionClosed, json!({"clearing": clearing, "rejections": auction.rejections})))
    };
    peer_tasks::change(app, stored, close).await.map(drop)
}
