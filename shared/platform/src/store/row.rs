//! Converts between values and DynamoDB items. A value is stored as JSON text, which unlike DynamoDB's own types has no
//! limit on depth and keeps every digit.

use std::collections::HashMap;
use std::sync::Arc;

use aws_sdk_dynamodb::types::AttributeValue;
use postern_domain::agent::MAX_CHUNK_BYTES;
use postern_domain::base::digest::Digest;
use postern_domain::base::versions::{Needs, Unreadable, Upgrade};
use postern_ledger::Head;
use serde::Deserialize;
use serde_json::Value;

use super::Store;
use super::commit::Condition;
use super::index::{self, INDEXES};
use super::layout::{Address, Place};
use super::record::{self, Record};
use super::unknown::Unknown;
use crate::Outage;

pub const PARTITION_KEY: &str = "pk";
pub const SORT_KEY: &str = "sk";
/// The time-to-live attribute.
pub const EXPIRES: &str = "expires";
/// The attribute that counts an item's writes, for conditional updates.
const WRITES: &str = "version";
/// The attribute that holds the version of the record's format.
pub(super) const FORMAT: &str = "format";
/// The attribute that lists the features a reader must have, if the record's format is newer than the reader.
const NEEDS: &str = "needs";
/// The attribute that holds [`Record::weight`].
pub(super) const WEIGHT: &str = "weight";
const JSON: &str = "json";
/// The attribute that replaces `json` when a value is too large for one item. It lists the digests of the chunks.
const CHUNKS: &str = "chunks";

pub(super) type Row = HashMap<String, AttributeValue>;

/// The version of an item as it was read. A write that passes it succeeds only if the item has not changed since.
#[derive(Debug, Clone)]
pub struct Etag {
    pub(super) writes: u64,
    unknown: Option<Arc<Unknown>>,
}

impl Etag {
    /// Whether the item holds fields that a later version stored.
    pub fn has_unknown_fields(&self) -> bool {
        self.unknown.is_some()
    }

    /// Returns the tag that an item has after a write, given the tag that it had before (`None` for a new item).
    pub fn after(read: Option<&Self>) -> Self {
        Self { writes: read.map_or(1, |read| read.writes + 1), unknown: read.and_then(|read| read.unknown.clone()) }
    }
}

#[derive(Debug, Clone)]
pub struct Stored<T> {
    pub value: T,
    pub etag: Etag,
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

    /// Returns a row that holds only this key and the format version.
    pub(super) fn row(&self, version: u32) -> Row {
        let mut row = self.key();
        row.insert(FORMAT.to_owned(), number(version));
        row
    }
}

/// An item that is ready to write, except that its JSON is still apart, since that may have to be split into chunks.
pub(super) struct Encoded {
    row: Row,
    json: String,
}

impl Encoded {
    /// Encodes an item with no write count, which suits an item whose version is never the condition of a write.
    pub fn new<T: Record>(place: &Place<T>, value: &T) -> Self {
        let Needs { version, features } = value.needs();
        let mut row = place.address.row(version);
        row.extend((!features.is_empty()).then(|| (NEEDS.to_owned(), AttributeValue::Ss(features))));
        row.extend(place.expires.or(value.expires()).map(|expires| (EXPIRES.to_owned(), number(expires.as_second()))));
        row.extend(value.weight().map(|weight| (WEIGHT.to_owned(), number(weight as u64))));
        let due = value.due().into_iter().flat_map(|time| index::due(&place.address.partition, time));
        row.extend(due.chain(value.indexed()).map(|(name, value)| (name.to_owned(), text(value))));
        Self { row, json: record::write(value) }
    }

    /// Encodes the item that replaces the one in `read`, keeping any fields that a later release had stored there.
    pub fn after<T: Record>(place: &Place<T>, value: &T, read: Option<&Etag>) -> Self {
        let (Self { mut row, mut json }, Etag { writes, unknown }) = (Self::new(place, value), Etag::after(read));
        row.insert(WRITES.to_owned(), number(writes));
        if let Some(unknown) = unknown {
            json = unknown.restored_in(json);
            row.extend(unknown.attributes.clone());
        }
        Self { row, json }
    }
}

fn is_known(attribute: &str) -> bool {
    [PARTITION_KEY, SORT_KEY, EXPIRES, WRITES, FORMAT, NEEDS, WEIGHT, JSON, CHUNKS].contains(&attribute)
        || INDEXES.iter().any(|index| index.name == attribute || index.sort == attribute)
}

/// An item's JSON, with the upgrades that it needs.
type Content = (Vec<u8>, &'static [Upgrade]);

fn pending<T: Record>(row: &Row) -> Result<&'static [Upgrade], Unreadable> {
    let features = row.get(NEEDS).and_then(|needs| needs.as_ss().ok()).cloned().unwrap_or_default();
    Needs { version: number_in(row, FORMAT).unwrap_or(0), features }.pending(T::UPGRADES)
}

impl Store {
    /// Completes the row with its JSON. A large value's chunks are written now, and stay unreachable until the row is.
    pub(super) async fn with_content(&self, table: &str, Encoded { mut row, json }: Encoded) -> Result<Row, Outage> {
        if json.len() <= MAX_CHUNK_BYTES {
            row.insert(JSON.to_owned(), text(json));
        } else {
            let writes = json.as_bytes().chunks(MAX_CHUNK_BYTES).map(|chunk| self.put_chunk_in(table, chunk));
            let digests = futures::future::try_join_all(writes).await?;
            row.insert(CHUNKS.to_owned(), AttributeValue::L(digests.into_iter().map(text).collect()));
        }
        Ok(row)
    }

    /// Takes the JSON from the row or its chunks. Returns `None` if the row has none, or one of its chunks is missing.
    pub(super) async fn json_of(&self, table: &str, row: &mut Row) -> Result<Option<Vec<u8>>, Outage> {
        match (row.remove(JSON), row.remove(CHUNKS)) {
            (Some(AttributeValue::S(json)), _) => Ok(Some(json.into_bytes())),
            (_, Some(AttributeValue::L(chunks))) => {
                let digests: Vec<Digest> =
                    chunks.iter().filter_map(|d| d.as_s().ok()?.clone().try_into().ok()).collect();
                self.join_chunks_in(table, &digests).await
            }
            _ => Ok(None),
        }
    }

    /// Decodes a row into its value, and also returns the JSON that the value was read from.
    pub(super) async fn value_of<T: Record>(&self, table: &str, row: &mut Row) -> Result<(T, Content), Outage> {
        let unreadable = |why| Outage::unreadable(T::NAME, &why);
        let upgrades = pending::<T>(row).map_err(unreadable)?;
        let json = self.json_of(table, row).await?.ok_or(Unreadable::Unknown).map_err(unreadable)?;
        Ok((record::read(&json, upgrades).map_err(unreadable)?, (json, upgrades)))
    }

    /// Decodes a row into its value and the tag that is needed to write it back.
    pub(super) async fn decode<T: Record>(&self, table: &str, mut row: Row) -> Result<Stored<T>, Outage> {
        let (value, (json, upgrades)) = self.value_of(table, &mut row).await?;
        let writes = writes_of(&row);
        row.retain(|attribute, _| !is_known(attribute));
        let unknown = Unknown::beside(&value, &json, upgrades, row).map(Arc::new);
        Ok(Stored { value, etag: Etag { writes, unknown } })
    }

    /// Reads only an item's tag and the head of its ledger chain, which every version stores alike. A write with this
    /// tag replaces the whole item, even one that this version cannot read, and keeps none of its unknown fields.
    pub async fn head_of<T>(&self, place: &Place<T>) -> Result<Option<Stored<Head>>, Outage> {
        let Some(mut row) = self.get_row(&self.tables.state, &place.address).await? else { return Ok(None) };
        let json = self.json_of(&self.tables.state, &mut row).await?.unwrap_or_default();
        let head = serde_json::from_slice::<Value>(&json).and_then(|item| Head::deserialize(&item["head"]));
        let head = head.map_err(|_| Outage::new("reading the head of a chain", "it is damaged"))?;
        Ok(Some(Stored { value: head, etag: Etag { writes: writes_of(&row), unknown: None } }))
    }
}

impl Store {
    /// Gives an item the expiry and index attributes that this version would store with it. Its value is untouched.
    pub async fn reindex<T: Record>(&self, place: &Place<T>) -> Result<(), Outage> {
        let Some(stored) = self.get_row(&self.tables.state, &place.address).await? else { return Ok(()) };
        let value = match self.value_of::<T>(&self.tables.state, &mut stored.clone()).await {
            Err(outage) if outage.why_unreadable().is_some() => return Ok(()),
            read => read?.0,
        };
        let mut row = stored.clone();
        row.extend(Encoded::new(place, &value).row.into_iter().filter(|(name, _)| name != FORMAT && name != NEEDS));
        let Some(content) = stored.get(JSON).or(stored.get(CHUNKS)).filter(|_| row != stored) else { return Ok(()) };
        let values = Some(Row::from([(":content".to_owned(), content.clone())]));
        self.put_if(row, Condition { expression: "json = :content OR chunks = :content", values }).await.map(drop)
    }
}

fn writes_of(row: &Row) -> u64 {
    number_in(row, WRITES).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde_json::json;
    use serde_with::Same;

    use super::*;

    /// A sample record. Version 2 renamed `title` to `name`, and version 3 added the restriction `until`.
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Pass {
        name: String,
        until: Option<u32>,
    }

    impl Record for Pass {
        const NAME: &'static str = "pass";
        const UPGRADES: &'static [Upgrade] = &[|pass| pass["name"] = pass["title"].take(), |_| {}];
        type Shape = Same;

        fn needs(&self) -> Needs {
            let features: Vec<_> = self.until.iter().map(|_| "until".to_owned()).collect();
            Needs { version: if features.is_empty() { 2 } else { 3 }, features }
        }
    }

    /// The same record, as a release that has only version 2 knows it.
    #[derive(Debug, Serialize, Deserialize)]
    struct OlderPass {
        name: String,
    }

    impl Record for OlderPass {
        const NAME: &'static str = "pass";
        const UPGRADES: &'static [Upgrade] = &[Pass::UPGRADES[0]];
        type Shape = Same;
    }

    fn read<T: Record>(Encoded { row, json }: &Encoded) -> Result<T, Unreadable> {
        record::read(json.as_bytes(), pending::<T>(row)?)
    }

    #[test]
    fn an_old_record_is_upgraded_and_an_old_reader_refuses_only_what_uses_a_restriction() {
        let place = Place::new("pass", "pass");
        let first = Encoded { row: place.address.row(1), json: json!({"title": "Ada"}).to_string() };
        assert_eq!(read(&first), Ok(Pass { name: "Ada".to_owned(), until: None }));

        let [open, restricted] =
            [None, Some(7)].map(|until| Encoded::new(&place, &Pass { name: "Bo".to_owned(), until }));
        assert_eq!(read::<OlderPass>(&open).unwrap().name, "Bo");
        assert_eq!(read::<OlderPass>(&restricted).unwrap_err(), Unreadable::Lacks(vec!["until".to_owned()]));
        assert_eq!(read::<Pass>(&restricted).unwrap().until, Some(7));
    }
}
