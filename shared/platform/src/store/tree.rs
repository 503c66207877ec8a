//! Where the Merkle tree is kept. Each commit leaves its entry in a queue, which a sealing empties into a batch.
//!
//! The queue is written in the entry's own transaction and read consistently, so no entry can be missed.

use std::collections::HashSet;

use aws_sdk_dynamodb::types::TransactWriteItem;
use jiff::Timestamp;
use postern_domain::base::digest::Digest;
use postern_domain::base::json;
use postern_ledger::tree::{Batch, Leaf};
use postern_ledger::{Chain, Entry};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::commit::{Committed, Write, is_contention, put};
use super::index::sortable;
use super::layout::{Address, KeyRange, Place};
use super::{Page, Store, Version};
use crate::Outage;

/// A transaction holds 100 items: the batch, and two for each leaf.
pub const MAX_LEAVES: usize = 49;
/// A partition takes 1,000 writes a second.
const QUEUES: u8 = 8;
/// The two partitions of the `ledger` table that are no chain.
pub(super) const BATCHES: &str = "tree";
pub(super) const CHECKPOINTS: &str = "checkpoint";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unsealed {
    pub leaf: Leaf,
    pub at: Timestamp,
}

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

/// An entry's index in the tree.
fn index_of(chain: &Chain, seq: u64) -> Place<(u64, u64)> {
    Place::new(format!("leaf#{}", chain.as_str()), format!("{seq:010}"))
}

fn numbered(number: u64) -> String {
    format!("{number:020}")
}

impl Store {
    /// The oldest of each queue, oldest first, and whether there may be more.
    pub async fn unsealed(&self) -> Result<(Vec<Unsealed>, bool), Outage> {
        let queues = (0..QUEUES).map(async |queue| {
            let query =
                self.query(&self.tables.state, &KeyRange::<Unsealed>::all(format!("unsealed#{queue}"))).limit(250);
            let output = query.send().await.map_err(|error| Outage::caused_by("reading what is unsealed", &error))?;
            self.fill_page::<Unsealed>(&self.tables.state, output.items, output.last_evaluated_key).await
        });
        let (waiting, more): (Vec<_>, Vec<_>) = futures::future::try_join_all(queues).await?.into_iter().unzip();
        let mut waiting = waiting.concat();
        waiting.sort_by_key(|unsealed| (unsealed.at, unsealed.leaf.seq));
        Ok((waiting, more.iter().any(Option::is_some)))
    }

    /// Overtaken if another sealing has taken the batch's place, or any of its entries.
    pub async fn seal(&self, batch: &Batch, taken: &[Unsealed]) -> Result<Committed, Outage> {
        let mut items = vec![self.append(BATCHES, batch.before.size, batch).await?];
        let mut placed = HashSet::new();
        for (index, unsealed) in batch.indexes().zip(taken) {
            let Leaf { chain, seq, .. } = &unsealed.leaf;
            items.push(self.transact_item(&unsealed.place().slot, Write::Delete(Some(Version::after(None)))).await?);
            // Only a damaged table queues one twice. Both are sealed, so that an export shows it.
            if placed.insert((chain, seq)) {
                items.push(
                    self.transact_item(&index_of(chain, *seq).slot, Write::Overwrite(json::write(&(seq, index))))
                        .await?,
                );
            }
        }
        self.transact(items).await
    }

    pub async fn put_checkpoint(&self, size: u64, compact: &str) -> Result<Committed, Outage> {
        self.transact(vec![self.append(CHECKPOINTS, size, &compact).await?]).await
    }

    /// The latest, or the one that holds this leaf.
    pub async fn batch_at(&self, index: Option<u64>) -> Result<Option<Batch>, Outage> {
        self.last_in(BATCHES, index).await
    }

    /// The latest, of those up to this size.
    pub async fn checkpoint(&self, size: Option<u64>) -> Result<Option<String>, Outage> {
        self.last_in(CHECKPOINTS, size).await
    }

    /// The batches of a tree of `size` leaves.
    pub async fn batches(&self, size: u64, after: Option<&str>) -> Result<Page<Batch>, Outage> {
        self.page_in(
            &self.tables.ledger,
            &KeyRange::new(BATCHES, &numbered(0), &numbered(size.saturating_sub(1))),
            after,
        )
        .await
    }

    /// The `seq` and the index of each of these entries that has been sealed.
    pub async fn indexes(&self, chain: &Chain, seqs: std::ops::RangeInclusive<u64>) -> Result<Vec<(u64, u64)>, Outage> {
        self.get_all(&seqs.map(|seq| index_of(chain, seq)).collect::<Vec<_>>()).await
    }

    /// The `seq` of the chain's last entry in the tree of this size, or 0.
    pub async fn last_sealed(&self, chain: &Chain, size: u64) -> Result<u64, Outage> {
        let sealed = self.all(&KeyRange::<(u64, u64)>::all(index_of(chain, 0).slot.address.partition)).await?;
        Ok(sealed.into_iter().filter(|(_, index)| *index < size).map(|(seq, _)| seq).max().unwrap_or(0))
    }

    async fn last_in<T: DeserializeOwned>(&self, partition: &str, up_to: Option<u64>) -> Result<Option<T>, Outage> {
        let shelf = KeyRange::<T>::new(partition, &numbered(0), &numbered(up_to.unwrap_or(u64::MAX)));
        let query = self.query(&self.tables.ledger, &shelf).scan_index_forward(false).limit(1);
        let output = query.send().await.map_err(|error| Outage::caused_by("reading the tree", &error))?;
        Ok(self.fill_page(&self.tables.ledger, output.items, None).await?.0.pop())
    }

    async fn append(
        &self,
        partition: &str,
        number: u64,
        value: &(impl Serialize + Sync),
    ) -> Result<TransactWriteItem, Outage> {
        let address = Address { partition: partition.to_owned(), sort: numbered(number) };
        put(&self.tables.ledger, self.encode(&self.tables.ledger, &address, json::write(value)).await?, None)
    }

    async fn transact(&self, items: Vec<TransactWriteItem>) -> Result<Committed, Outage> {
        match self.dynamo.transact_write_items().set_transact_items(Some(items)).send().await {
            Ok(_) => Ok(Committed::Yes),
            Err(error) if error.as_service_error().is_some_and(is_contention) => Ok(Committed::Overtaken),
            Err(error) => Err(Outage::caused_by("sealing the ledger", &error)),
        }
    }
}
