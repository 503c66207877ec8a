//! Puts the auctions, delegations and debates that 0.1.0 stored in their owners' lists.
//!
//! Only the ledger leads to them without a scan. Following it also finds any that are stored during a rollback.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use postern_domain::audit::Noted;
use postern_domain::base::audit::Event;
use postern_domain::base::dates::days_after;
use postern_domain::peer_tasks::RETENTION_DAYS;
use postern_ledger::Chain;
use postern_platform::Outage;
use postern_platform::store::layout;

use crate::App;

const AT_ONCE: usize = 16;

#[derive(PartialEq, Eq, Hash)]
enum Work {
    PeerTask(Chain),
    Debate(Chain),
}

pub(super) async fn add_missing(app: &App, noted: &[Noted]) -> Result<(), Outage> {
    let is_recent = |noted: &&Noted| app.clock.now() < days_after(noted.line.rank.0, RETENTION_DAYS);
    let work = noted.iter().filter(|noted| noted.agent.is_none()).filter(is_recent).filter_map(
        |Noted { line, .. }| match line.event.parse().ok()? {
            Event::AuctionOpened
            | Event::AuctionClosed
            | Event::Delegated
            | Event::ExecutionStarted
            | Event::PeerAnswered => Some(Work::PeerTask(line.chain.clone())),
            Event::DebateOpened | Event::DebateTurn | Event::DecisionRecorded => Some(Work::Debate(line.chain.clone())),
            _ => None,
        },
    );
    let work: HashSet<_> = work.collect();
    stream::iter(work).map(Ok).try_for_each_concurrent(AT_ONCE, |work| add(app, work)).await
}

async fn add(app: &App, work: Work) -> Result<(), Outage> {
    match work {
        Work::PeerTask(chain) => {
            let Ok(id) = chain.as_str().parse() else { return Ok(()) };
            app.store.reindex(&layout::peer_task(&id)).await
        }
        Work::Debate(chain) => {
            let opening = app.store.entry(&chain, 1).await?.map(|entry| entry.payload).unwrap_or_default();
            let Some(id) = opening["sessionId"].as_str() else { return Ok(()) };
            app.store.reindex(&layout::debate(id)).await
        }
    }
}
