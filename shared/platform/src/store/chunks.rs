//! Stores large values as immutable chunks, each keyed by its digest.

use aws_sdk_dynamodb::primitives::Blob;
use aws_sdk_dynamodb::types::AttributeValue;
use postern_domain::base::digest::Digest;

use super::Store;
use super::layout::Address;
use crate::Outage;

pub(super) const CHUNK_SORT_KEY: &str = "chunk";
const VERSION: u32 = 1;
const BYTES: &str = "bytes";

fn address(digest: Digest) -> Address {
    Address { partition: format!("chunk#{digest}"), sort: CHUNK_SORT_KEY.to_owned() }
}

impl Store {
    pub async fn put_chunk(&self, bytes: &[u8]) -> Result<Digest, Outage> {
        self.put_chunk_in(&self.tables.state, bytes).await
    }

    /// Reads the chunks and concatenates them. Returns `None` if one is missing, or does not match its digest.
    pub async fn join_chunks(&self, digests: &[Digest]) -> Result<Option<Vec<u8>>, Outage> {
        self.join_chunks_in(&self.tables.state, digests).await
    }

    pub(super) async fn put_chunk_in(&self, table: &str, bytes: &[u8]) -> Result<Digest, Outage> {
        let digest = Digest::of(bytes);
        let mut row = address(digest).row(VERSION);
        row.insert(BYTES.to_owned(), AttributeValue::B(Blob::new(bytes)));
        self.put_row(table, row).await?;
        Ok(digest)
    }

    pub(super) async fn join_chunks_in(&self, table: &str, digests: &[Digest]) -> Result<Option<Vec<u8>>, Outage> {
        let mut joined = Vec::new();
        // Read a few at a time, so that a large config does not open a connection for each chunk.
        for digests in digests.chunks(8) {
            let addresses: Vec<_> = digests.iter().copied().map(address).collect();
            let rows = futures::future::try_join_all(addresses.iter().map(|at| self.get_row(table, at))).await?;
            for (row, digest) in rows.into_iter().zip(digests) {
                match row.and_then(|mut row| row.remove(BYTES)) {
                    Some(AttributeValue::B(bytes)) if Digest::of(&bytes) == *digest => {
                        joined.extend(bytes.into_inner());
                    }
                    _ => return Ok(None),
                }
            }
        }
        Ok(Some(joined))
    }
}
