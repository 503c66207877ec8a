//! The ledger's tree: sealing entries into it, exporting it, indexing it, and proving parts of it.

pub mod export;
pub(crate) mod indexing;
mod own_lists;
pub mod proofs;
pub mod query;
pub(crate) mod retention;
pub(crate) mod sealing;
mod sequel;

use postern_ledger::checkpoint::Checkpoint;
use postern_ledger::tree::{Batch, Leaf};
use postern_platform::Outage;

use crate::App;

/// An entry may take megabytes, so few are read together.
const READS_AT_ONCE: usize = 4;
/// Lambda limits a response to 6 MB, and JSON grows when it is escaped into one.
const PAGE_BYTES: usize = 1024 * 1024;

/// A checkpoint, both as its signed JWS and as its parsed claims.
pub(crate) struct Signed {
    pub compact: String,
    pub claims: Checkpoint,
}

pub(crate) async fn checkpoint(app: &App, up_to: Option<u64>) -> Result<Option<Signed>, Outage> {
    let Some(compact) = app.store.checkpoint(up_to).await? else { return Ok(None) };
    let claims =
        Checkpoint::unverified(&compact).ok_or_else(|| Outage::new("reading a checkpoint", "it is damaged"))?;
    Ok(Some(Signed { compact, claims }))
}

async fn batch_with(app: &App, index: u64) -> Result<Batch, Outage> {
    let batch = app.store.batch_at(Some(index)).await?.filter(|batch| batch.indexes().contains(&index));
    batch.ok_or_else(|| Outage::new("reading the ledger", "a part of the tree is missing"))
}

/// The leaves from the index `first` on, in the tree of `size`, to the end of the batch in which there are `enough`.
async fn leaves_from(app: &App, first: u64, size: u64, enough: usize) -> Result<Vec<Leaf>, Outage> {
    let (mut leaves, mut index) = (Vec::new(), first);
    while index < size && leaves.len() < enough {
        let batch = batch_with(app, index).await?;
        let indexes = batch.indexes();
        leaves.extend(indexes.clone().zip(batch.leaves).filter(|(at, _)| *at >= index).map(|(_, leaf)| leaf));
        index = indexes.end;
    }
    Ok(leaves)
}
