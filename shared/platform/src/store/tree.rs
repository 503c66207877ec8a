//! Stores the ledger's Merkle tree: its batches of leaves, the spans by which they are found, and its checkpoints.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use futures::{Stream, StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use postern_domain::base::page::Page;
use postern_ledger::Entry;
use postern_ledger::tree::Batch;

use super::commit::Committed;
use super::layout::{KeyRange, Place};
use super::records::{LeafIndex, SignedCheckpoint, Span};
use super::{Record, Store, queue};
use crate::Outage;

/// This and [`CHECKPOINTS`] are the partitions of the `ledger` table that hold the tree instead of a chain.
pub(super) const BATCHES: &str = "tree";
pub(super) const CHECKPOINTS: &str = "checkpoint";
pub(super) const SEALING: &str = "sealing the ledger";
/// A transaction holds 100 items, and each batch comes with its span.
pub const BATCHES_AT_ONCE: usize = 50;
const CALLS_AT_ONCE: usize = 25;

fn numbered(number: u64) -> String {
    format!("{number:020}")
}

pub(super) fn batch_place(first: u64) -> Place<Batch> {
    Place::new(BATCHES, numbered(first))
}

/// Spans sort after every batch, where 0.1.0 never looks.
fn minute_key(time: Timestamp) -> String {
    format!("minute#{:010}#", time.as_second().max(0) / 60)
}

fn spans_of(times: &RangeInclusive<Timestamp>) -> KeyRange<Span> {
    KeyRange::new(BATCHES, &minute_key(*times.start()), &minute_key(*times.end()))
}

impl Store {
    /// Adds batches to the tree. The result is `Overtaken` if a concurrent sealing has taken the first one's position.
    pub async fn add_batches(&self, batches: &[(Batch, Span)]) -> Result<Committed, Outage> {
        let writes = batches.iter().map(async |(batch, span)| {
            let span_place = Place::new(BATCHES, minute_key(span.from) + &numbered(span.first));
            Ok::<_, Outage>([
                self.append(&batch_place(span.first), batch).await?,
                self.append(&span_place, span).await?,
            ])
        });
        let items: Vec<_> = stream::iter(writes.collect::<Vec<_>>()).buffered(CALLS_AT_ONCE).try_collect().await?;
        self.transact(SEALING, items.concat()).await
    }

    /// Returns the spans of every minute that `times` touches, oldest minute first.
    pub async fn spans(&self, times: &RangeInclusive<Timestamp>) -> Result<Vec<Span>, Outage> {
        self.all_in(&self.tables.ledger, &spans_of(times)).await?.whole()
    }

    /// Like [`Self::spans`], but stops after one read.
    pub async fn first_spans(&self, times: &RangeInclusive<Timestamp>) -> Result<Page<Span>, Outage> {
        self.page_in(&self.tables.ledger, &spans_of(times), None).await?.whole_page()
    }

    /// Reads the batch of each span, in any order.
    pub fn batches_of(&self, spans: Vec<Span>) -> impl Stream<Item = Result<Batch, Outage>> + Send {
        let read = move |span: Span| async move {
            let row = self.get_row(&self.tables.ledger, batch_place(span.first).address()).await?;
            let mut row = row.ok_or_else(|| Outage::new("reading the ledger", "a part of the tree is missing"))?;
            Ok(self.value_of(&self.tables.ledger, &mut row).await?.0)
        };
        stream::iter(spans).map(read).buffer_unordered(CALLS_AT_ONCE)
    }

    /// Returns each entry's index in the tree, or `None` for one that has not been sealed.
    pub async fn indexes_of(&self, entries: &[&Entry]) -> Result<Vec<Option<u64>>, Outage> {
        let mut found: HashMap<_, _> =
            entries.iter().map(|it| ((it.header.chain.clone(), it.header.seq), None)).collect();
        let times: BTreeSet<_> = entries.iter().map(|entry| Span::time_of(entry.header.at)).collect();
        let minutes: BTreeSet<_> = times.iter().copied().map(Span::minute_of).collect();
        let spans = stream::iter(minutes).map(|minute| async move { self.spans(&(minute..=minute)).await });
        let mut spans = spans.buffer_unordered(CALLS_AT_ONCE).try_concat().await?;
        spans.retain(|span| times.range(span.from..).next().is_some_and(|time| *time <= span.to));
        let mut batches = Box::pin(self.batches_of(spans));
        while let Some(batch) = batches.try_next().await? {
            for (index, leaf) in batch.indexes().zip(batch.leaves) {
                found.entry((leaf.chain, leaf.seq)).and_modify(|found| *found = Some(index));
            }
        }

        let unfound = found.iter_mut().filter(|(_, index)| index.is_none());
        let mut unfound: Vec<_> = unfound.map(|((chain, seq), index)| (queue::index_of(chain, *seq), index)).collect();
        for some in unfound.chunks_mut(super::BATCH_ITEMS.into()) {
            let mut rows = self.batch(&some.iter().map(|(place, _)| place.address()).collect::<Vec<_>>()).await?;
            for (place, index) in some {
                **index = rows.take(place).await?.map(|stored| stored.value).map(|LeafIndex(_, index)| index);
            }
        }
        Ok(entries.iter().map(|entry| found.get(&(entry.header.chain.clone(), entry.header.seq)).copied()?).collect())
    }

    pub async fn put_checkpoint(&self, size: u64, compact: &str) -> Result<Committed, Outage> {
        let item = self.append(&Place::new(CHECKPOINTS, numbered(size)), &SignedCheckpoint(compact.to_owned())).await?;
        self.transact(SEALING, vec![item]).await
    }

    /// Returns the batch that holds the leaf at `index`, or the latest batch if `index` is `None`.
    pub async fn batch_at(&self, index: Option<u64>) -> Result<Option<Batch>, Outage> {
        self.last_in(BATCHES, index).await
    }

    /// Returns the latest checkpoint of at most `size` leaves, or the latest of all if `size` is `None`.
    pub async fn checkpoint(&self, size: Option<u64>) -> Result<Option<String>, Outage> {
        Ok(self.last_in(CHECKPOINTS, size).await?.map(|SignedCheckpoint(compact)| compact))
    }

    /// Returns one page of the batches that make up the tree of `size` leaves.
    pub async fn batches(&self, size: u64, after: Option<&str>) -> Result<Page<Batch>, Outage> {
        let range = KeyRange::new(BATCHES, &numbered(0), &numbered(size.saturating_sub(1)));
        self.page_in(&self.tables.ledger, &range, after).await?.whole_page()
    }

    async fn last_in<T: Record>(&self, partition: &str, up_to: Option<u64>) -> Result<Option<T>, Outage> {
        let range = KeyRange::<T>::new(partition, &numbered(0), &numbered(up_to.unwrap_or(u64::MAX)));
        let query = self.query(&self.tables.ledger, &range).scan_index_forward(false).limit(1);
        let output = query.send().await.map_err(|error| Outage::caused_by("reading the tree", &error))?;
        Ok(self.fill_page(&self.tables.ledger, output.items, None).await?.whole()?.pop())
    }
}
