//! The ledger's tree: sealing entries into it, exporting it, and proving parts of it.

mod export;
mod proofs;

use futures::FutureExt;
use postern_domain::base::digest::canonical;
use postern_ledger::checkpoint::{CHECKPOINT, Checkpoint};
use postern_ledger::tree::{Batch, Tree};
use postern_platform::Outage;
use postern_platform::deadline::Deadline;
use postern_platform::store::{Committed, MAX_LEAVES};
use serde_json::json;

use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

/// A checkpoint as it was signed, and as it reads.
pub(crate) struct Signed {
    pub compact: String,
    pub claims: Checkpoint,
}

impl Service {
    /// Seals what waits, as far as the time allows, and returns the checkpoint. Any number may run at once.
    pub(crate) async fn seal(&self, deadline: Deadline) -> Result<Signed, Error> {
        until_committed(|| self.try_sealing(deadline).boxed()).await
    }

    async fn try_sealing(&self, deadline: Deadline) -> Result<Attempt<Signed>, Error> {
        let mut unsealed_since = self.clock.now();
        let mut tree = self.store.batch_at(None).await?.map(|batch| batch.after()).unwrap_or_default();
        'queues: loop {
            let (waiting, has_more) = self.store.unsealed().await?;
            for taken in waiting.chunks(MAX_LEAVES) {
                if deadline.left().is_zero() {
                    unsealed_since = waiting[0].at;
                    break 'queues;
                }
                let batch =
                    Batch { before: tree, leaves: taken.iter().map(|unsealed| unsealed.leaf.clone()).collect() };
                if self.store.seal(&batch, taken).await? == Committed::Overtaken {
                    return Ok(Attempt::Overtaken);
                }
                tree = batch.after();
            }
            if !has_more {
                break;
            }
        }
        // A queue that another sealing has just emptied says nothing of the tree that was read before it.
        if self.store.batch_at(None).await?.is_some_and(|last| last.indexes().end != tree.size) {
            return Ok(Attempt::Overtaken);
        }
        self.sign_if_grown(&tree, unsealed_since).await
    }

    async fn sign_if_grown(&self, tree: &Tree, unsealed_since: jiff::Timestamp) -> Result<Attempt<Signed>, Error> {
        if let Some(latest) = self.checkpoint(None).await?.filter(|latest| latest.claims.size >= tree.size) {
            return Ok(Attempt::Done(latest));
        }
        let claims = Checkpoint::of(tree, self.settings.public_url.to_string(), self.clock.now(), Some(unsealed_since));
        let compact = self.signer.sign(CHECKPOINT, &canonical(&json!(claims))).await?.compact();
        Ok(Attempt::of(self.store.put_checkpoint(tree.size, &compact).await?, Signed { compact, claims }))
    }

    async fn checkpoint(&self, up_to: Option<u64>) -> Result<Option<Signed>, Outage> {
        let Some(compact) = self.store.checkpoint(up_to).await? else { return Ok(None) };
        let claims =
            Checkpoint::unverified(&compact).ok_or_else(|| Outage::new("reading a checkpoint", "it is damaged"))?;
        Ok(Some(Signed { compact, claims }))
    }
}
