//! Changes state. A [`Commit`] requires a ledger entry, so no change goes unrecorded.

use aws_sdk_dynamodb::types::{ConditionCheck, Delete, Put, TransactWriteItem};
use jiff::Timestamp;
use postern_domain::base::ids::ContactId;
use postern_domain::jobs::NewJob;
use postern_ledger::Entry;

use super::layout::{Address, Place};
use super::own_chunks::Ownership;
use super::records::Unsealed;
use super::resend::{is_overtaken, resent, was_applied};
use super::row::{Encoded, Etag, Row, number};
use super::{Format, Record, Store};
use crate::Outage;

const DOING: &str = "committing";
const ABSENT: &str = "attribute_not_exists(pk)";

/// A ledger entry and the writes that it records. [`Store::commit`] stores all of them or none.
pub struct Commit<'a> {
    entry: &'a Entry,
    /// An entry on another chain, which is stored with it.
    second_entry: Option<&'a Entry>,
    writes: Vec<Write>,
    contact: Option<ContactId>,
    may_follow_entry: bool,
}

pub(super) enum Write {
    Put(Encoded, Condition),
    Overwrite(Encoded),
    Delete(Address, Option<Condition>),
    RequireAbsent(Address),
}

pub(super) struct Condition {
    pub expression: &'static str,
    pub values: Option<Row>,
}

impl Condition {
    /// Requires the item to be still at the version in `read`, or still absent if `read` is `None`.
    pub fn unchanged_since(read: Option<&Etag>) -> Self {
        let values = read.map(|read| Row::from([(":read".to_owned(), number(read.writes))]));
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
        Self { entry, second_entry: None, writes: Vec::new(), contact: None, may_follow_entry: false }
    }

    /// Says whose text this holds, so that its chunks can be erased.
    pub fn about(&mut self, contact: &ContactId) -> &mut Self {
        self.contact = Some(contact.clone());
        self
    }

    /// Says that the item which this makes could be rebuilt from the entry. If there is nothing else to write, the entry
    /// is then the commit and the item follows it, at half the price of a transaction.
    pub fn may_follow_entry(&mut self) -> &mut Self {
        self.may_follow_entry = true;
        self
    }

    pub fn also_record(&mut self, entry: &'a Entry) -> &mut Self {
        self.second_entry = Some(entry);
        self
    }

    /// Writes `value`, provided that the stored item is still at the version in `read`, or absent if that is `None`.
    #[expect(clippy::needless_pass_by_value, reason = "each write uses up its place, as a delete must")]
    pub fn put<T: Record>(&mut self, place: Place<T>, value: &T, read: Option<&Etag>) -> &mut Self {
        self.writes.push(Write::Put(Encoded::after(&place, value, read), Condition::unchanged_since(read)));
        self
    }

    /// Writes `value` with no condition. Use it for an item derived from another in this commit,
    /// whose version check then guards both.
    #[expect(clippy::needless_pass_by_value, reason = "each write uses up its place, as a delete must")]
    pub fn overwrite<T: Record>(&mut self, place: Place<T>, value: &T) -> &mut Self {
        self.writes.push(Write::Overwrite(Encoded::new(&place, value)));
        self
    }

    pub fn enqueue(&mut self, NewJob { lane, job }: &NewJob) -> &mut Self {
        self.put(super::layout::job(lane, job), &super::jobs::traced(job), None)
    }

    pub fn delete<T>(&mut self, place: Place<T>) -> &mut Self {
        self.writes.push(Write::Delete(place.address, None));
        self
    }

    pub fn delete_unchanged<T>(&mut self, place: Place<T>, read: &Etag) -> &mut Self {
        self.writes.push(Write::Delete(place.address, Some(Condition::unchanged_since(Some(read)))));
        self
    }

    pub fn require_absent<T>(&mut self, place: Place<T>) -> &mut Self {
        self.writes.push(Write::RequireAbsent(place.address));
        self
    }
}

impl Store {
    pub async fn commit(&self, mut commit: Commit<'_>) -> Result<Committed, Outage> {
        let (entry, mut entries) = (commit.entry, Vec::new());
        let ownership = commit.contact.take().filter(|_| self.format == Format::Two);
        let ownership = ownership.map(|contact| Ownership { contact: Some(contact), at: entry.header.at });
        for entry in std::iter::once(entry).chain(commit.second_entry) {
            entries.push(self.entry_row(entry, ownership.clone()).await?);
            if self.format == Format::One {
                let unsealed = Unsealed::of(entry);
                commit.put(unsealed.place(), &unsealed, None);
            }
        }
        for write in &mut commit.writes {
            if let Write::Put(encoded, _) | Write::Overwrite(encoded) = write {
                encoded.ownership.clone_from(&ownership);
            }
        }
        if commit.may_follow_entry
            && let ([_], [Write::Put(_, Condition { expression: ABSENT, .. })]) = (&entries[..], &commit.writes[..])
            && let (Some(row), Some(Write::Put(item, _))) = (entries.pop(), commit.writes.pop())
        {
            return Box::pin(self.entry_then_item(entry, row, item)).await;
        }

        let append = |row| putting(&self.tables.ledger, row, Some(Condition::unchanged_since(None)));
        let mut items = entries.into_iter().map(append).collect::<Result<Vec<_>, _>>()?;
        for write in commit.writes {
            items.push(self.transact_item(&self.tables.state, write).await?);
        }
        let outcome = self.transact(DOING, items).await;
        self.outcome_for(entry, outcome).await
    }

    async fn entry_then_item(&self, entry: &Entry, row: Row, item: Encoded) -> Result<Committed, Outage> {
        let is_new = self.put_if(&self.tables.ledger, row, Condition::unchanged_since(None)).await;
        let outcome = is_new.map(|is_new| if is_new { Committed::Yes } else { Committed::Overtaken });
        let committed = self.outcome_for(entry, outcome).await?;
        if committed == Committed::Yes {
            self.put_unchanged(item, None).await?;
        }
        Ok(committed)
    }

    /// A write can be stored and still be reported as failed, or collide with its own retry.
    /// The ledger entry has a random salt, so finding it stored proves that its commit went through.
    async fn outcome_for(&self, entry: &Entry, reported: Result<Committed, Outage>) -> Result<Committed, Outage> {
        if matches!(reported, Ok(Committed::Yes)) {
            return reported;
        }
        let look = || Box::pin(self.entry(&entry.header.chain, entry.header.seq));
        let stored = match look().await {
            // Look once more, as giving up here would report a commit that may have gone through as failed.
            Err(_) => look().await?,
            Ok(stored) => stored,
        };
        if stored.is_some_and(|stored| stored.hash == entry.hash) { Ok(Committed::Yes) } else { reported }
    }

    pub(super) async fn transact(
        &self,
        doing: &'static str,
        items: Vec<TransactWriteItem>,
    ) -> Result<Committed, Outage> {
        let request = self.dynamo.transact_write_items().set_transact_items(Some(items));
        match resent(|| request.clone().send()).await {
            Ok(_) => Ok(Committed::Yes),
            Err(error) if error.as_service_error().is_some_and(is_overtaken) => Ok(Committed::Overtaken),
            Err(error) => Err(Outage::caused_by(doing, &error)),
        }
    }

    /// Stores a value that could be computed again. It is not state, so it gets no ledger entry.
    pub async fn cache<T: Record>(&self, place: &Place<T>, value: &T) -> Result<(), Outage> {
        let row = self.with_content(&self.tables.state, Encoded::new(place, value)).await?;
        self.put_row(&self.tables.state, row).await
    }

    /// Like [`Self::cache`], unless the item has changed since `read`. Returns whether it was written.
    pub async fn claim<T: Record>(&self, place: &Place<T>, value: &T, read: Option<&Etag>) -> Result<bool, Outage> {
        self.put_unchanged(Encoded::after(place, value, read), read).await
    }

    /// Writes an item that [should have followed its entry](Commit::may_follow_entry), unless it has by now.
    pub async fn restore<T: Record>(
        &self,
        place: &Place<T>,
        value: &T,
        contact: &ContactId,
        at: Timestamp,
    ) -> Result<(), Outage> {
        let mut item = Encoded::after(place, value, None);
        item.ownership = Some(Ownership { contact: Some(contact.clone()), at });
        self.put_unchanged(item, None).await.map(drop)
    }

    async fn put_unchanged(&self, item: Encoded, read: Option<&Etag>) -> Result<bool, Outage> {
        let row = self.with_content(&self.tables.state, item).await?;
        self.put_if(&self.tables.state, row, Condition::unchanged_since(read)).await
    }

    /// Writes a row outside a transaction. Returns whether its condition held.
    pub(super) async fn put_if(&self, table: &str, row: Row, condition: Condition) -> Result<bool, Outage> {
        let put = self.dynamo.put_item().table_name(table).set_item(Some(row));
        let put = put.condition_expression(condition.expression).set_expression_attribute_values(condition.values);
        was_applied("writing an item", resent(|| put.clone().send()).await)
    }

    pub(super) async fn put_row(&self, table: &str, row: Row) -> Result<(), Outage> {
        let request = self.dynamo.put_item().table_name(table).set_item(Some(row));
        request.send().await.map(drop).map_err(|error| Outage::caused_by("writing an item", &error))
    }

    /// Builds the write that adds an item to the `ledger` table. It fails if the item exists, so nothing is replaced.
    pub(super) async fn append<T: Record>(&self, place: &Place<T>, value: &T) -> Result<TransactWriteItem, Outage> {
        let row = self.with_content(&self.tables.ledger, Encoded::new(place, value)).await?;
        putting(&self.tables.ledger, row, Some(Condition::unchanged_since(None)))
    }

    pub(super) async fn transact_item(&self, table: &str, write: Write) -> Result<TransactWriteItem, Outage> {
        let item = TransactWriteItem::builder();
        let built = match write {
            Write::Put(encoded, condition) => {
                return putting(table, self.with_content(table, encoded).await?, Some(condition));
            }
            Write::Overwrite(encoded) => return putting(table, self.with_content(table, encoded).await?, None),
            Write::Delete(address, condition) => {
                let delete = Delete::builder()
                    .table_name(table)
                    .set_key(Some(address.key()))
                    .set_condition_expression(condition.as_ref().map(|condition| condition.expression.to_owned()))
                    .set_expression_attribute_values(condition.and_then(|condition| condition.values));
                delete.build().map(|delete| item.delete(delete).build())
            }
            Write::RequireAbsent(address) => {
                let check = ConditionCheck::builder().table_name(table).set_key(Some(address.key()));
                check.condition_expression(ABSENT).build().map(|check| item.condition_check(check).build())
            }
        };
        built.map_err(|error| Outage::caused_by(DOING, &error))
    }
}

fn putting(table: &str, row: Row, condition: Option<Condition>) -> Result<TransactWriteItem, Outage> {
    let put = Put::builder()
        .table_name(table)
        .set_item(Some(row))
        .set_condition_expression(condition.as_ref().map(|condition| condition.expression.to_owned()))
        .set_expression_attribute_values(condition.and_then(|condition| condition.values));
    Ok(TransactWriteItem::builder().put(put.build().map_err(|error| Outage::caused_by(DOING, &error))?).build())
}
