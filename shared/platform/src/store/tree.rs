//! Stores the ledger's Merkle tree. Each commit queues its entry, and sealing moves queued entries into a batch.
//!
//! The queue is written in the entry's own transaction and read consistently, so no entry can be missed.

use std::collections::HashSet;

use aws_sdk_dynamodb::types::TransactWriteItem;
use postern_domain::base::digest::Digest;
use postern_domain::base::page::Page;
use postern_ledger::tree::{Batch, Leaf};
use postern_ledger::{Chain, Entry};

use super::commit::{Committed, Condition, Write};
use super::index::sortable;
use super::layout::{KeyRange, Place};
use super::records::{LeafIndex, SignedCheckpoint, Unsealed};
use super::resend::{is_overtaken, resent};
use super::row::Encoded;
use super::{Etag, Store};
use crate::Outage;
use crate::store::Record;

/// The most leaves in a batch. A transaction holds 100 items, and sealing needs one for the batch and two per leaf.
pub const MAX_LEAVES: usize = 49;
/// How many partitions the queue is spread over, since each takes only 1,000 writes a second.
const QUEUES: u8 = 8;
/// This and [`CHECKPOINTS`] are the partitions of the `ledger` table that hold the tree instead of a chain.
pub(super) const BATCHES: &str = "tree";
pub(super) const CHECKPOINTS: &str = "checkpoint";

impl Unsealed {
    pub(super) fn of(entry: &Entry) -> Self {
        Self { leaf: entry.into(), at: entry.header.at }
    }

    pub(super) fn place(&self) -> Place<Self> {
        let Leaf { chain, seq, .. } = &self.leaf;
        let queue = Digest::of(chain.as_str()).0[0] % QUEUES;
        Place::new(format!("unsealed#{queue}"), format!("{}#{}#{seq:010}", sortable(self.at), chain.as_str()))
    }
}

/// Returns the place where an entry's index in the tree is stored.
fn index_of(chain: &Chain, seq: u64) -> Place<LeafIndex> {
    Place::new(format!("leaf#{}", chain.as_str()), format!("{seq:010}"))
}

fn numbered_in<T>(partition: &str, number: u64) -> Place<T> {
    Place::new(partition, numbered(number))
}

fn numbered(number: u64) -> String {
    format!("{number:020}")
}

impl Store {
    /// Returns the oldest unsealed entries of each queue, merged oldest first, and whether more may be waiting.
    pub async fn unsealed(&self) -> Result<(Vec<Unsealed>, bool), Outage> {
        let queues = (0..QUEUES).map(async |queue| {
            let query =
                self.query(&self.tables.state, &KeyRange::<Unsealed>::all(format!("unsealed#{queue}"))).limit(250);
            let output = query.send().await.map_err(|error| Outage::caused_by("reading what is unsealed", &error))?;
            let rows = self.fill_page::<Unsealed>(&self.tables.state, output.items, output.last_evaluated_key).await?;
            let has_more = rows.next.is_some();
            Ok::<_, Outage>((rows.whole()?, has_more))
        });
        let (waiting, more): (Vec<_>, Vec<_>) = futures::future::try_join_all(queues).await?.into_iter().unzip();
        let mut waiting = waiting.concat();
        waiting.sort_by_key(|unsealed| (unsealed.at, unsealed.leaf.seq));
        Ok((waiting, more.contains(&true)))
    }

    /// Stores a batch and removes its entries from the queue. The result is `Overtaken` if a concurrent sealing has
    /// taken the batch's position or any of its entries.
    pub async fn seal(&self, batch: &Batch, taken: &[Unsealed]) -> Result<Committed, Outage> {
        let mut items = vec![self.append(&numbered_in(BATCHES, batch.before.size), batch).await?];
        let mut placed = HashSet::new();
        for (index, unsealed) in batch.indexes().zip(taken) {
            let Leaf { chain, seq, .. } = &unsealed.leaf;
            let unchanged = Condition::unchanged_since(Some(&Etag::after(None)));
            items.push(
                self.transact_item(&self.tables.state, Write::Delete(unsealed.place().address, Some(unchanged)))
                    .await?,
            );
            // An entry is queued twice only if the table is damaged. Both copies are sealed, so that an export shows
            // the damage, but a transaction can write the entry's index only once.
            if placed.insert((chain, seq)) {
                items.push(
                    self.transact_item(
                        &self.tables.state,
                        Write::Overwrite(Encoded::new(&index_of(chain, *seq), &LeafIndex(*seq, index))),
                    )
                    .await?,
                );
            }
        }
        self.transact(items).await
    }

    pub async fn put_checkpoint(&self, size: u64, compact: &str) -> Result<Committed, Outage> {
        self.transact(vec![self.append(&numbered_in(CHECKPOINTS, size), &SignedCheckpoint(compact.to_owned())).await?])
            .await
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
        let mut rows = self.page_in(&self.tables.ledger, &range, after).await?;
        let next = rows.next.take().map(|address| address.sort);
        Ok(Page::new(rows.whole()?, next))
    }

    /// Returns the `seq` and the tree index of each entry in `seqs` that has been sealed.
    pub async fn indexes(&self, chain: &Chain, seqs: std::ops::RangeInclusive<u64>) -> Result<Vec<(u64, u64)>, Outage> {
        let sealed = self.rows_at(&seqs.map(|seq| index_of(chain, seq)).collect::<Vec<_>>()).await?;
        Ok(sealed.whole()?.into_iter().map(|LeafIndex(seq, index)| (seq, index)).collect())
    }

    /// Returns the `seq` of the chain's last entry within the first `size` leaves, or 0 if it has none there.
    pub async fn last_sealed(&self, chain: &Chain, size: u64) -> Result<u64, Outage> {
        let sealed = self.all(&KeyRange::<LeafIndex>::all(index_of(chain, 0).address.partition)).await?;
        Ok(sealed
            .into_iter()
            .filter(|LeafIndex(_, index)| *index < size)
            .map(|LeafIndex(seq, _)| seq)
            .max()
            .unwrap_or(0))
    }

    async fn last_in<T: Record>(&self, partition: &str, up_to: Option<u64>) -> Result<Option<T>, Outage> {
        let range = KeyRange::<T>::new(partition, &numbered(0), &numbered(up_to.unwrap_or(u64::MAX)));
        let query = self.query(&self.tables.ledger, &range).scan_index_forward(false).limit(1);
        let output = query.send().await.map_err(|error| Outage::caused_by("reading the tree", &error))?;
        Ok(self.fill_page(&self.tables.ledger, output.items, None).await?.whole()?.pop())
    }

    async fn transact(&self, items: Vec<TransactWriteItem>) -> Result<Committed, Outage> {
        let request = self.dynamo.transact_write_items().set_transact_items(Some(items));
        match resent(|| request.clone().send()).await {
            Ok(_) => Ok(Committed::Yes),
            Err(error) if error.as_service_error().is_some_and(is_overtaken) => Ok(Committed::Overtaken),
            Err(error) => Err(Outage::caused_by("sealing the ledger", &error)),
        }
    }
}
