//! How a value sits in a DynamoDB item: as JSON text, which has no limit on depth and keeps every digit.

use std::collections::HashMap;

use aws_sdk_dynamodb::types::AttributeValue;
use postern_domain::base::digest::Digest;
use serde::de::DeserializeOwned;

use super::Store;
use super::chunks::MAX_CHUNK_BYTES;
use super::layout::Address;
use crate::Outage;

pub const PARTITION_KEY: &str = "pk";
pub const SORT_KEY: &str = "sk";
/// The time-to-live attribute.
pub const EXPIRES: &str = "expires";
pub(super) const VERSION: &str = "version";
pub(super) const FORMAT: &str = "format";
pub(super) const CURRENT_FORMAT: u32 = 1;
const JSON: &str = "json";
/// In place of `json`, for a value too large for one item: the digests of its chunks.
const CHUNKS: &str = "chunks";

pub(super) type Row = HashMap<String, AttributeValue>;

/// Counts an item's writes. A commit names the version that it read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version(pub(super) u64);

impl Version {
    /// The version that a write gives an item that was read so.
    pub fn after(read: Option<Self>) -> Self {
        Self(read.map_or(1, |read| read.0 + 1))
    }
}

#[derive(Debug, Clone)]
pub struct Stored<T> {
    pub value: T,
    pub version: Version,
}

pub(super) fn text(value: impl Into<String>) -> AttributeValue {
    AttributeValue::S(value.into())
}

pub(super) fn number(value: impl Into<i128>) -> AttributeValue {
    AttributeValue::N(value.into().to_string())
}

pub(super) fn number_in<N: std::str::FromStr>(row: &Row, name: &str) -> Option<N> {
    row.get(name)?.as_n().ok()?.parse().ok()
}

impl Address {
    pub(super) fn key(&self) -> Row {
        Row::from([(PARTITION_KEY.to_owned(), text(&self.partition)), (SORT_KEY.to_owned(), text(&self.sort))])
    }

    pub(super) fn of(row: &Row) -> Self {
        let part = |name: &str| row.get(name).and_then(|value| value.as_s().ok()).cloned().unwrap_or_default();
        Self { partition: part(PARTITION_KEY), sort: part(SORT_KEY) }
    }

    /// An item with nothing in it yet but its key and format.
    pub(super) fn row(&self) -> Row {
        let mut row = self.key();
        row.insert(FORMAT.to_owned(), number(CURRENT_FORMAT));
        row
    }
}

impl Store {
    /// Writes a large value's chunks now. They are unreachable until the row is written too.
    pub(super) async fn encode(&self, table: &str, address: &Address, json: String) -> Result<Row, Outage> {
        let mut row = address.row();
        if json.len() <= MAX_CHUNK_BYTES {
            row.insert(JSON.to_owned(), text(json));
        } else {
            let writes = json.as_bytes().chunks(MAX_CHUNK_BYTES).map(|chunk| self.put_chunk_in(table, chunk));
            let digests = futures::future::try_join_all(writes).await?;
            row.insert(CHUNKS.to_owned(), AttributeValue::L(digests.into_iter().map(text).collect()));
        }
        Ok(row)
    }

    pub(super) async fn json_of(&self, table: &str, mut row: Row) -> Result<Vec<u8>, Outage> {
        const DOING: &str = "reading a stored item";
        if number_in(&row, FORMAT) != Some(CURRENT_FORMAT) {
            return Err(Outage::new(DOING, "its format is not one that this version knows"));
        }
        match (row.remove(JSON), row.remove(CHUNKS)) {
            (Some(AttributeValue::S(json)), _) => Ok(json.into_bytes()),
            (_, Some(AttributeValue::L(chunks))) => {
                let digests: Vec<Digest> =
                    chunks.iter().filter_map(|d| d.as_s().ok()?.clone().try_into().ok()).collect();
                self.join_chunks_in(table, &digests).await?.ok_or_else(|| Outage::new(DOING, "a chunk is missing"))
            }
            _ => Err(Outage::new(DOING, "it has no content")),
        }
    }

    pub(super) async fn decode<T: DeserializeOwned>(&self, table: &str, row: Row) -> Result<Stored<T>, Outage> {
        let version = Version(number_in(&row, VERSION).unwrap_or_default());
        Ok(Stored { value: parse(&self.json_of(table, row).await?)?, version })
    }
}

pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Outage> {
    // Serde's own message would quote the content into the log.
    serde_json::from_slice(json).map_err(|_| Outage::new("parsing a stored item", std::any::type_name::<T>()))
}
