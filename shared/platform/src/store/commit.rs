//! The one transaction. A [`Commit`] cannot be made without a ledger entry, so no change goes unrecorded.

use aws_sdk_dynamodb::operation::delete_item::DeleteItemError;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{ConditionCheck, Delete, Put, TransactWriteItem};
use postern_domain::base::json;
use postern_domain::jobs::NewJob;
use postern_ledger::Entry;
use serde::Serialize;

use super::layout::{Place, Slot};
use super::row::{EXPIRES, Row, VERSION, Version, number, text};
use super::tree::Unsealed;
use super::{Store, ledger};
use crate::Outage;

const DOING: &str = "committing";
const ABSENT: &str = "attribute_not_exists(pk)";

pub struct Commit<'a> {
    entry: &'a Entry,
    writes: Vec<(Slot, Write)>,
}

pub(super) enum Write {
    Put { json: String, read: Option<Version> },
    Overwrite(String),
    Delete(Option<Version>),
    RequireAbsent,
}

pub(super) struct Condition {
    pub expression: &'static str,
    pub values: Option<Row>,
}

impl Condition {
    /// Still at that version, or still absent.
    pub fn unchanged_since(read: Option<Version>) -> Self {
        let values = read.map(|Version(read)| Row::from([(":read".to_owned(), number(read))]));
        Self { expression: if read.is_some() { "version = :read" } else { ABSENT }, values }
    }
}

#[must_use]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Committed {
    Yes,
    /// Something that the decision rested on has changed. Nothing was written: read and decide again.
    Overtaken,
}

impl<'a> Commit<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        Self { entry, writes: Vec::new() }
    }

    /// Writes `value` if its place is still as it was read: at that version, or empty.
    pub fn put<T: Serialize>(&mut self, place: Place<T>, value: &T, read: Option<Version>) -> &mut Self {
        self.writes.push((place.slot, Write::Put { json: json::write(value), read }));
        self
    }

    /// For an item that follows from another in the same commit, whose version guards both.
    pub fn overwrite<T: Serialize>(&mut self, place: Place<T>, value: &T) -> &mut Self {
        self.writes.push((place.slot, Write::Overwrite(json::write(value))));
        self
    }

    pub fn enqueue(&mut self, NewJob { lane, job }: &NewJob) -> &mut Self {
        self.put(super::layout::job(lane, job), job, None)
    }

    pub fn delete<T>(&mut self, place: Place<T>) -> &mut Self {
        self.writes.push((place.slot, Write::Delete(None)));
        self
    }

    pub fn delete_unchanged<T>(&mut self, place: Place<T>, read: Version) -> &mut Self {
        self.writes.push((place.slot, Write::Delete(Some(read))));
        self
    }

    pub fn require_absent<T>(&mut self, place: Place<T>) -> &mut Self {
        self.writes.push((place.slot, Write::RequireAbsent));
        self
    }
}

impl Store {
    pub async fn commit(&self, commit: Commit<'_>) -> Result<Committed, Outage> {
        let Commit { entry, writes } = commit;
        let address = ledger::address(&entry.header.chain, entry.header.seq);
        let row = self.encode(&self.tables.ledger, &address, json::write(entry)).await?;
        let unsealed = Unsealed::of(entry);
        let queued = (unsealed.place().slot, Write::Put { json: json::write(&unsealed), read: None });
        let mut items = vec![put(&self.tables.ledger, row, None)?];
        for (slot, write) in writes.into_iter().chain([queued]) {
            items.push(self.transact_item(&slot, write).await?);
        }

        let Err(error) = self.dynamo.transact_write_items().set_transact_items(Some(items)).send().await else {
            return Ok(Committed::Yes);
        };
        // A write can be stored and still be reported as failed, or collide with its own retry.
        // Our entry has a random salt, so finding it settles the matter.
        let stored = self.entry(&entry.header.chain, entry.header.seq).await?;
        if stored.is_some_and(|stored| stored.hash == entry.hash) {
            Ok(Committed::Yes)
        } else if error.as_service_error().is_some_and(is_contention) {
            Ok(Committed::Overtaken)
        } else {
            Err(Outage::caused_by(DOING, &error))
        }
    }

    /// Keeps something that could be computed again. It is not state, so it has no ledger entry.
    pub async fn cache<T: Serialize>(&self, place: &Place<T>, value: &T) -> Result<(), Outage> {
        let row = self.filled(&place.slot, json::write(value)).await?;
        self.put_row(&self.tables.state, row).await
    }

    /// Removes an item that is of no more use, unless it has changed.
    pub async fn discard<T>(&self, place: &Place<T>, read: Version) -> Result<(), Outage> {
        let Condition { expression, values } = Condition::unchanged_since(Some(read));
        let delete = self.dynamo.delete_item().table_name(&self.tables.state).set_key(Some(place.address().key()));
        match delete.condition_expression(expression).set_expression_attribute_values(values).send().await {
            Err(error)
                if !error.as_service_error().is_some_and(DeleteItemError::is_conditional_check_failed_exception) =>
            {
                Err(Outage::caused_by("removing an item", &error))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn put_row(&self, table: &str, row: Row) -> Result<(), Outage> {
        let request = self.dynamo.put_item().table_name(table).set_item(Some(row));
        request.send().await.map(drop).map_err(|error| Outage::caused_by("writing an item", &error))
    }

    pub(super) async fn versioned(&self, slot: &Slot, json: String, read: Option<Version>) -> Result<Row, Outage> {
        let mut row = self.filled(slot, json).await?;
        row.insert(VERSION.to_owned(), number(Version::after(read).0));
        Ok(row)
    }

    async fn filled(&self, slot: &Slot, json: String) -> Result<Row, Outage> {
        let mut row = self.encode(&self.tables.state, &slot.address, json).await?;
        row.extend(slot.expires.map(|expires| (EXPIRES.to_owned(), number(expires.as_second()))));
        row.extend(slot.indexed.iter().map(|(name, value)| ((*name).to_owned(), text(value))));
        Ok(row)
    }

    pub(super) async fn transact_item(&self, slot: &Slot, write: Write) -> Result<TransactWriteItem, Outage> {
        let (table, address, item) = (&self.tables.state, &slot.address, TransactWriteItem::builder());
        let built = match write {
            Write::Put { json, read } => return put(table, self.versioned(slot, json, read).await?, read),
            Write::Overwrite(json) => {
                let row = self.filled(slot, json).await?;
                Put::builder().table_name(table).set_item(Some(row)).build().map(|put| item.put(put).build())
            }
            Write::Delete(read) => {
                let Condition { expression, values } = Condition::unchanged_since(read);
                let delete = Delete::builder()
                    .table_name(table)
                    .set_key(Some(address.key()))
                    .set_condition_expression(read.map(|_| expression.to_owned()))
                    .set_expression_attribute_values(values);
                delete.build().map(|delete| item.delete(delete).build())
            }
            Write::RequireAbsent => {
                let check = ConditionCheck::builder().table_name(table).set_key(Some(address.key()));
                check.condition_expression(ABSENT).build().map(|check| item.condition_check(check).build())
            }
        };
        built.map_err(|error| Outage::caused_by(DOING, &error))
    }
}

pub(super) fn put(table: &str, row: Row, read: Option<Version>) -> Result<TransactWriteItem, Outage> {
    let put = Put::builder().table_name(table).set_item(Some(row));
    let Condition { expression, values } = Condition::unchanged_since(read);
    let put = put.condition_expression(expression).set_expression_attribute_values(values);
    Ok(TransactWriteItem::builder().put(put.build().map_err(|error| Outage::caused_by(DOING, &error))?).build())
}

/// The SDK does not retry a cancelled transaction, whatever cancelled it.
pub(super) fn is_contention(error: &TransactWriteItemsError) -> bool {
    const PASSING: [&str; 5] =
        ["None", "ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"];
    match error {
        TransactWriteItemsError::TransactionCanceledException(cancelled) => {
            cancelled.cancellation_reasons().iter().all(|reason| PASSING.contains(&reason.code().unwrap_or("None")))
        }
        _ => false,
    }
}
