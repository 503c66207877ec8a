//! Reads of the `state` table. All are strongly consistent: a revoked key fails on its next request.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::time::Duration;

use aws_sdk_dynamodb::operation::query::builders::QueryFluentBuilder;
use aws_sdk_dynamodb::types::KeysAndAttributes;
use jiff::civil::Date;
use postern_domain::base::ids::AgentId;
use postern_domain::base::page::Page;
use postern_domain::represent::Calendar;

use super::Store;
use super::layout::{Address, KeyRange, Place};
use super::row::{Etag, Row, Stored, WEIGHT, number_in, text};
use crate::store::Record;
use crate::{Outage, locked};

/// The most items that DynamoDB reads in one batch.
pub const BATCH_ITEMS: u8 = 100;
/// The most JSON in one page. Lambda limits a response to 6 MB, and JSON grows when it is escaped into one.
const PAGE_BYTES: usize = 1024 * 1024;

/// The result of a query: the items that could be read, and the rows that could not.
pub(super) struct Rows<T> {
    items: Vec<T>,
    /// The key of each row that cannot be read, with the reason.
    unreadable: Vec<(Address, Outage)>,
    pub next: Option<Address>,
}

impl<T> Rows<T> {
    fn new() -> Self {
        Self { items: Vec::new(), unreadable: Vec::new(), next: None }
    }

    /// Adds an item, or notes that its row is unreadable. Any other error is returned, and ends the read.
    fn push(&mut self, address: &Address, read: Result<T, Outage>) -> Result<(), Outage> {
        match read {
            Ok(item) => self.items.push(item),
            Err(outage) if outage.why_unreadable().is_some() => self.unreadable.push((address.clone(), outage)),
            Err(outage) => return Err(outage),
        }
        Ok(())
    }

    /// Returns the items, or fails if any row is unreadable. Decisions use this, because a missing row could make a
    /// taken date look free, or a proof look complete.
    pub fn whole(mut self) -> Result<Vec<T>, Outage> {
        self.unreadable.pop().map_or(Ok(self.items), |(_, outage)| Err(outage))
    }

    /// Like [`Self::whole`], for one page of a range.
    pub fn whole_page(mut self) -> Result<Page<T>, Outage> {
        let next = self.next.take().map(|address| address.sort);
        Ok(Page::new(self.whole()?, next))
    }

    /// Returns the readable items as a page, with a warning for each row that was left out.
    pub fn listed(self) -> Page<T> {
        let warning = |(Address { partition, sort }, outage): (Address, Outage)| {
            tracing::warn!(partition, sort, %outage, "an item was left out of a list");
            format!("`{partition}` `{sort}` is left out: this {}", outage.why_unreadable().unwrap_or_default())
        };
        let warnings = self.unreadable.into_iter().map(warning).collect();
        Page { items: self.items, next: self.next.map(|address| address.sort), warnings }
    }
}

/// How much a range holds.
#[derive(Debug, Default, Clone, Copy)]
pub struct Extent {
    pub items: usize,
    pub bytes: usize,
}

/// Items of several types, read in one round trip.
pub struct Batch<'a> {
    store: &'a Store,
    rows: HashMap<Address, Row>,
}

/// Prefetched items, including a note of those that were absent. Each is handed out only once,
/// so a second attempt reads the table afresh.
#[derive(Debug, Default)]
pub struct PrefetchedItems(Mutex<HashMap<Address, Option<Row>>>);

impl PrefetchedItems {
    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}

impl Batch<'_> {
    /// Keeps the results for `addresses` as prefetched items, for [`Store::get_from`] to use later.
    pub fn keep(mut self, addresses: Vec<Address>) -> PrefetchedItems {
        let with_row = |address: Address| (self.rows.remove(&address), address);
        PrefetchedItems(Mutex::new(addresses.into_iter().map(with_row).map(|(row, address)| (address, row)).collect()))
    }

    pub fn has<T>(&self, place: &Place<T>) -> bool {
        self.rows.contains_key(place.address())
    }

    pub async fn take<T: Record>(&mut self, place: &Place<T>) -> Result<Option<Stored<T>>, Outage> {
        match self.rows.remove(place.address()) {
            Some(row) => self.store.decode(&self.store.tables.state, row).await.map(Some),
            None => Ok(None),
        }
    }
}

impl Store {
    pub async fn get<T: Record>(&self, place: &Place<T>) -> Result<Option<Stored<T>>, Outage> {
        match self.get_row(&self.tables.state, place.address()).await? {
            Some(row) => self.decode(&self.tables.state, row).await.map(Some),
            None => Ok(None),
        }
    }

    /// Reads an item that is about to be written whether or not it exists. Returns its version and its value.
    pub async fn get_to_replace<T: Record>(&self, place: &Place<T>) -> Result<(Option<Etag>, Option<T>), Outage> {
        Ok(self.get(place).await?.map(|stored| (stored.etag, stored.value)).unzip())
    }

    /// Takes the item from `ahead` if it was prefetched, and otherwise reads it from the table.
    pub async fn get_from<T: Record>(
        &self,
        ahead: &PrefetchedItems,
        place: &Place<T>,
    ) -> Result<Option<Stored<T>>, Outage> {
        let read = locked(&ahead.0).remove(place.address());
        match read {
            Some(Some(row)) => self.decode(&self.tables.state, row).await.map(Some),
            Some(None) => Ok(None),
            None => self.get(place).await,
        }
    }

    pub async fn batch(&self, addresses: &[&Address]) -> Result<Batch<'_>, Outage> {
        Ok(Batch { store: self, rows: self.batch_rows(&self.tables.state, addresses.iter().copied().collect()).await? })
    }

    pub(super) async fn batch_rows(
        &self,
        table: &str,
        addresses: HashSet<&Address>,
    ) -> Result<HashMap<Address, Row>, Outage> {
        const DOING: &str = "reading a batch of items";
        if addresses.is_empty() {
            return Ok(HashMap::new());
        }
        let keys = addresses.iter().map(|address| address.key()).collect();
        let wanted = KeysAndAttributes::builder().set_keys(Some(keys)).consistent_read(true).build();
        let mut wanted = wanted.map_err(|error| Outage::caused_by(DOING, &error))?;
        let (mut rows, mut fruitless) = (HashMap::new(), 0);
        while fruitless < 5 {
            let asked = wanted.keys.len();
            let request = self.dynamo.batch_get_item().request_items(table, wanted);
            let output = request.send().await.map_err(|error| Outage::caused_by(DOING, &error))?;
            let found = output.responses.and_then(|mut tables| tables.remove(table)).unwrap_or_default();
            rows.extend(found.into_iter().map(|row| (Address::of(&row), row)));
            match output.unprocessed_keys.and_then(|mut tables| tables.remove(table)) {
                Some(unprocessed) if !unprocessed.keys.is_empty() => wanted = unprocessed,
                _ => return Ok(rows),
            }
            // Large items come a few at a time, which is no fault.
            if wanted.keys.len() == asked {
                tokio::time::sleep(Duration::from_millis(20 << fruitless)).await;
                fruitless += 1;
            }
        }
        Err(Outage::new(DOING, "DynamoDB kept leaving keys unprocessed"))
    }

    /// An agent's taken and blocked dates within `dates`.
    pub async fn calendar(&self, agent: &AgentId, dates: RangeInclusive<Date>) -> Result<Calendar, Outage> {
        Ok(Calendar { holds: self.all(&super::layout::holds(agent, &dates)).await?, read: Some(dates) })
    }

    /// Reads up to [`BATCH_ITEMS`]. Returns those that exist and can be read, in the order of `places`.
    pub async fn get_all<T: Record>(&self, places: &[Place<T>]) -> Result<Page<T>, Outage> {
        Ok(self.rows_at(places).await?.listed())
    }

    pub(super) async fn rows_at<T: Record>(&self, places: &[Place<T>]) -> Result<Rows<T>, Outage> {
        let mut batch = self.batch(&places.iter().map(Place::address).collect::<Vec<_>>()).await?;
        let mut found = Rows::new();
        for place in places {
            if let Some(read) = batch.take(place).await.transpose() {
                found.push(place.address(), read.map(|stored| stored.value))?;
            }
        }
        Ok(found)
    }

    pub async fn page<T: Record>(&self, range: &KeyRange<T>, after: Option<&str>) -> Result<Page<T>, Outage> {
        Ok(self.page_in(&self.tables.state, range, after).await?.listed())
    }

    /// Like [`Self::page`], and reads at most `limit` items.
    pub async fn short_page<T: Record>(
        &self,
        range: &KeyRange<T>,
        after: Option<&str>,
        limit: u8,
    ) -> Result<Page<T>, Outage> {
        Ok(self.rows_in(&self.tables.state, range, after, Some(limit)).await?.listed())
    }

    /// Like [`Self::short_page`], but fails if an item cannot be read.
    pub async fn whole_page<T: Record>(
        &self,
        range: &KeyRange<T>,
        after: Option<&str>,
        limit: u8,
    ) -> Result<Page<T>, Outage> {
        self.rows_in(&self.tables.state, range, after, Some(limit)).await?.whole_page()
    }

    /// Counts a range's items and adds up their weights, without fetching any chunk.
    pub async fn measure<T>(&self, range: &KeyRange<T>) -> Result<Extent, Outage> {
        let (mut extent, mut rows) =
            (Extent::default(), self.query(&self.tables.state, range).into_paginator().items().send());
        while let Some(row) = rows.try_next().await.map_err(|error| Outage::caused_by("counting items", &error))? {
            extent = Extent { items: extent.items + 1, bytes: extent.bytes + number_in(&row, WEIGHT).unwrap_or(0) };
        }
        Ok(extent)
    }

    /// Returns every readable item in the range as one page, with a warning for each unreadable one.
    pub async fn list<T: Record>(&self, range: &KeyRange<T>) -> Result<Page<T>, Outage> {
        Ok(self.all_in(&self.tables.state, range).await?.listed())
    }

    /// Returns every item in the range, or fails if one cannot be read.
    pub async fn all<T: Record>(&self, range: &KeyRange<T>) -> Result<Vec<T>, Outage> {
        self.all_in(&self.tables.state, range).await?.whole()
    }

    pub(super) async fn all_in<T: Record>(&self, table: &str, range: &KeyRange<T>) -> Result<Rows<T>, Outage> {
        let mut page = self.page_in(table, range, None).await?;
        while let Some(after) = page.next {
            let more = self.page_in(table, range, Some(&after.sort)).await?;
            page.items.extend(more.items);
            page.unreadable.extend(more.unreadable);
            page.next = more.next;
        }
        Ok(page)
    }

    pub(super) async fn page_in<T: Record>(
        &self,
        table: &str,
        range: &KeyRange<T>,
        after: Option<&str>,
    ) -> Result<Rows<T>, Outage> {
        self.rows_in(table, range, after, None).await
    }

    async fn rows_in<T: Record>(
        &self,
        table: &str,
        range: &KeyRange<T>,
        after: Option<&str>,
        limit: Option<u8>,
    ) -> Result<Rows<T>, Outage> {
        let start = after.map(|sort| Address { partition: range.partition.clone(), sort: sort.to_owned() });
        if start.as_ref().is_some_and(|start| !range.sort.contains(&start.sort) || start.sort.len() > 1024) {
            return Ok(Rows::new());
        }
        let query = self
            .query(table, range)
            .set_exclusive_start_key(start.as_ref().map(Address::key))
            .set_limit(limit.map(i32::from));
        let output = query.send().await.map_err(|error| Outage::caused_by("querying a table", &error))?;
        self.fill_page(table, output.items, output.last_evaluated_key).await
    }

    pub(super) fn query<T>(&self, table: &str, range: &KeyRange<T>) -> QueryFluentBuilder {
        self.dynamo
            .query()
            .table_name(table)
            .consistent_read(true)
            .key_condition_expression("pk = :partition AND sk BETWEEN :first AND :last")
            .expression_attribute_values(":partition", text(&range.partition))
            .expression_attribute_values(":first", text(range.sort.start()))
            .expression_attribute_values(":last", text(range.sort.end()))
    }

    /// Decodes rows into a page. It stops early if chunked items would make the page too large.
    pub(super) async fn fill_page<T: Record>(
        &self,
        table: &str,
        rows: Option<Vec<Row>>,
        last_evaluated: Option<Row>,
    ) -> Result<Rows<T>, Outage> {
        let (mut page, mut bytes) = (Rows::new(), 0);
        for mut row in rows.unwrap_or_default() {
            let (address, read) = (Address::of(&row), self.value_of(table, &mut row).await);
            bytes += read.as_ref().map_or(0, |(_, (json, _))| json.len());
            if bytes > PAGE_BYTES && page.next.is_some() {
                return Ok(page);
            }
            page.push(&address, read.map(|(value, _)| value))?;
            page.next = Some(address);
        }
        Ok(Rows { next: last_evaluated.as_ref().map(Address::of), ..page })
    }

    pub(super) async fn get_row(&self, table: &str, address: &Address) -> Result<Option<Row>, Outage> {
        let request = self.dynamo.get_item().table_name(table).set_key(Some(address.key())).consistent_read(true);
        Ok(request.send().await.map_err(|error| Outage::caused_by("reading an item", &error))?.item)
    }
}
