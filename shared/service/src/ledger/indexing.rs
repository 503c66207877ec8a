//! Builds the ledger's index by following the tree's leaves. So an entry of any age is indexed, and a turn pays nothing for it.
//!
//! Each write can be repeated, and the mark moves last. So any number of these may run at once, or die at any point.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use postern_domain::audit::{self, Noted, Told, Usage};
use postern_ledger::tree::Leaf;
use postern_ledger::{Chain, Entry};
use postern_platform::Outage;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::audit as places;
use postern_platform::store::records::IndexedSize;

use super::leaves_from;
use super::sealing::{self, Effort};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error};

const WRITES_AT_ONCE: usize = 64;
const LEAVES_A_RUN: usize = 4000;
const ENTRIES_A_READ: usize = 50;
const READS_AT_ONCE: usize = 8;

/// Indexes the tree of `size` leaves while there is time. Returns how many leaves are left.
pub(crate) async fn catch_up(app: &App, size: u64, deadline: Deadline) -> Result<u64, Error> {
    loop {
        let (read, mark) = app.store.get_to_replace(&places::indexed()).await?;
        let first = mark.map_or(0, |IndexedSize(size)| size);
        if first >= size || deadline.left().is_zero() {
            return Ok(size.saturating_sub(first));
        }
        let leaves = leaves_from(app, first, size, LEAVES_A_RUN).await?;
        let run = first..first + leaves.len() as u64;
        let reads = leaves.chunks(ENTRIES_A_READ).zip(run.clone().step_by(ENTRIES_A_READ));
        let reads: Vec<_> = reads.map(|(leaves, first)| note(app, first, leaves)).collect();
        let noted = stream::iter(reads).buffered(READS_AT_ONCE).try_concat().await?;

        let sheets =
            audit::sheets(&noted).into_iter().map(|(subject, sheet)| (places::sheet(&subject, &sheet, &run), sheet));
        let sheets = stream::iter(sheets.collect::<Vec<_>>()).map(Ok);
        sheets
            .try_for_each_concurrent(
                WRITES_AT_ONCE,
                |(place, sheet)| async move { app.store.cache(&place, &sheet).await },
            )
            .await?;
        let hours = stream::iter(Usage::grouped(&noted)).map(Ok);
        hours.try_for_each_concurrent(WRITES_AT_ONCE, |(empty, replies)| count(app, empty, replies)).await?;
        Box::pin(super::own_lists::add_missing(app, &noted)).await?;
        app.store.claim(&places::indexed(), &IndexedSize(run.end), read.as_ref()).await?;
    }
}

/// Passes over an entry that has been removed from the table. Finding that is for `ledger verify`.
async fn note(app: &App, first: u64, leaves: &[Leaf]) -> Result<Vec<Noted>, Outage> {
    let summarize = |at: usize, entry: &Entry| (Noted::new(entry, first + at as u64), audit::begun_in(entry));
    let wanted: Vec<_> = leaves.iter().map(|leaf| (&leaf.chain, leaf.seq)).collect();
    let notes = app.store.summarize_entries(&wanted, summarize).await?;

    let unnamed = notes.iter().filter(|(noted, _)| noted.line.contact.is_none());
    let firsts: Vec<_> = unnamed.filter_map(|(_, begun_in)| Some((begun_in.as_ref()?, 1))).collect();
    let contact_in = |_, first: &Entry| (first.header.chain.clone(), audit::contact_in(first));
    let contacts: HashMap<_, _> = app.store.summarize_entries(&firsts, contact_in).await?.into_iter().collect();
    let with_contact = |(mut noted, begun_in): (Noted, Option<Chain>)| {
        noted.line.contact = noted.line.contact.or_else(|| contacts.get(&begun_in?).cloned()?);
        noted
    };
    Ok(notes.into_iter().map(with_contact).collect())
}

/// The time of the first sealed entry that is not indexed.
pub(crate) async fn oldest_unindexed(app: &App) -> Result<Option<Timestamp>, Outage> {
    let size = super::checkpoint(app, None).await?.map_or(0, |latest| latest.claims.size);
    let first = app.store.get(&places::indexed()).await?.map_or(0, |mark| mark.value.0);
    let Some(leaf) = leaves_from(app, first, size, 1).await?.into_iter().next() else { return Ok(None) };
    match app.store.entry(&leaf.chain, leaf.seq).await {
        Err(outage) if outage.why_unreadable().is_some() => Ok(Some(Timestamp::UNIX_EPOCH)),
        entry => Ok(entry?.map(|entry| entry.header.at)),
    }
}

async fn count(app: &App, empty: Usage, replies: Vec<(u64, Told)>) -> Result<(), Error> {
    let place = places::usage(&empty);
    until_committed(|| async {
        let (read, usage) = app.store.get_to_replace(&place).await?;
        let mut usage = usage.unwrap_or_else(|| empty.clone());
        usage.add(&replies);
        Ok(if app.store.claim(&place, &usage, read.as_ref()).await? { Attempt::Done(()) } else { Attempt::Overtaken })
    })
    .await
}

/// Seals and indexes while there is time. Returns whether the index is then complete to `time`.
pub(crate) async fn bring_up_to(app: &App, time: Timestamp, effort: Effort, deadline: Deadline) -> Result<bool, Error> {
    let size = sealing::seal(app, effort, deadline.within(deadline.left() / 2)).await?.claims.size;
    Box::pin(catch_up(app, size, deadline)).await?;
    Ok(is_complete_to(app, time).await?)
}

/// Whether every entry that is dated up to `time` is in the index.
pub(super) async fn is_complete_to(app: &App, time: Timestamp) -> Result<bool, Outage> {
    let (unsealed, unindexed) = (sealing::oldest_unsealed(app).await?, oldest_unindexed(app).await?);
    Ok(unsealed.into_iter().chain(unindexed).all(|oldest| oldest > time))
}
