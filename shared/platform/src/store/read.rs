//! Reads of the `state` table. All are strongly consistent: a revoked key fails on its next request.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::time::Duration;

use aws_sdk_dynamodb::operation::query::builders::QueryFluentBuilder;
use aws_sdk_dynamodb::types::KeysAndAttributes;
use jiff::civil::Date;
use postern_domain::base::ids::AgentId;
use postern_domain::represent::Calendar;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Store;
use super::layout::{Address, KeyRange, Place};
use super::row::{Row, Stored, Version, parse, text};
use crate::{Outage, locked};

/// Lambda's response may have 6 MB, and JSON grows when it is escaped into one.
const PAGE_BYTES: usize = 1024 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there may be one.
    pub next: Option<String>,
}

/// Items of several types, read in one round trip.
pub struct Batch<'a> {
    store: &'a Store,
    rows: HashMap<Address, Row>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}

/// Items that were read before they were needed, with those that were not there. Each is given out once, so a
/// second attempt reads afresh.
#[derive(Debug, Default)]
pub struct Ahead(Mutex<HashMap<Address, Option<Row>>>);

impl Ahead {
    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}

impl Batch<'_> {
    pub fn keep(mut self, addresses: Vec<Address>) -> Ahead {
        let with_row = |address: Address| (self.rows.remove(&address), address);
        Ahead(Mutex::new(addresses.into_iter().map(with_row).map(|(row, address)| (address, row)).collect()))
    }

    pub async fn take<T: DeserializeOwned>(&mut self, place: &Place<T>) -> Result<Option<Stored<T>>, Outage> {
        match self.rows.remove(place.address()) {
            Some(row) => self.store.decode(&self.store.tables.state, row).await.map(Some),
            None => Ok(None),
        }
    }
}

impl Store {
    pub async fn get<T: DeserializeOwned>(&self, place: &Place<T>) -> Result<Option<Stored<T>>, Outage> {
        match self.get_row(&self.tables.state, place.address()).await? {
            Some(row) => self.decode(&self.tables.state, row).await.map(Some),
            None => Ok(None),
        }
    }

    /// For a place that is to be written whether or not it is empty.
    pub async fn get_to_replace<T: DeserializeOwned>(
        &self,
        place: &Place<T>,
    ) -> Result<(Option<Version>, Option<T>), Outage> {
        Ok(self.get(place).await?.map(|stored| (stored.version, stored.value)).unzip())
    }

    pub async fn get_from<T: DeserializeOwned>(
        &self,
        ahead: &Ahead,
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
        const DOING: &str = "reading a batch of items";
        let table = &self.tables.state;
        if addresses.is_empty() {
            return Ok(Batch { store: self, rows: HashMap::new() });
        }
        let keys = addresses.iter().map(|address| address.key()).collect();
        let wanted = KeysAndAttributes::builder().set_keys(Some(keys)).consistent_read(true).build();
        let mut wanted = wanted.map_err(|error| Outage::caused_by(DOING, &error))?;
        let mut rows = HashMap::new();
        for attempt in 0..5 {
            let request = self.dynamo.batch_get_item().request_items(table, wanted);
            let output = request.send().await.map_err(|error| Outage::caused_by(DOING, &error))?;
            let found = output.responses.and_then(|mut tables| tables.remove(table)).unwrap_or_default();
            rows.extend(found.into_iter().map(|row| (Address::of(&row), row)));
            match output.unprocessed_keys.and_then(|mut tables| tables.remove(table)) {
                Some(unprocessed) if !unprocessed.keys.is_empty() => wanted = unprocessed,
                _ => return Ok(Batch { store: self, rows }),
            }
            tokio::time::sleep(Duration::from_millis(20 << attempt)).await;
        }
        Err(Outage::new(DOING, "DynamoDB kept leaving keys unprocessed"))
    }

    /// An agent's taken and blocked dates within `dates`.
    pub async fn calendar(&self, agent: &AgentId, dates: RangeInclusive<Date>) -> Result<Calendar, Outage> {
        Ok(Calendar { holds: self.all(&super::layout::holds(agent, &dates)).await?, read: Some(dates) })
    }

    /// Those that exist, in the same order. Up to 100.
    pub async fn get_all<T: DeserializeOwned>(&self, places: &[Place<T>]) -> Result<Vec<T>, Outage> {
        let mut batch = self.batch(&places.iter().map(Place::address).collect::<Vec<_>>()).await?;
        let mut found = Vec::new();
        for place in places {
            found.extend(batch.take(place).await?.map(|stored| stored.value));
        }
        Ok(found)
    }

    pub async fn page<T: DeserializeOwned>(&self, shelf: &KeyRange<T>, after: Option<&str>) -> Result<Page<T>, Outage> {
        self.page_in(&self.tables.state, shelf, after).await
    }

    pub async fn all<T: DeserializeOwned>(&self, shelf: &KeyRange<T>) -> Result<Vec<T>, Outage> {
        self.all_in(&self.tables.state, shelf).await
    }

    pub(super) async fn all_in<T: DeserializeOwned>(&self, table: &str, shelf: &KeyRange<T>) -> Result<Vec<T>, Outage> {
        let mut page = self.page_in(table, shelf, None).await?;
        while let Some(after) = page.next {
            let more = self.page_in(table, shelf, Some(&after)).await?;
            page.items.extend(more.items);
            page.next = more.next;
        }
        Ok(page.items)
    }

    pub(super) async fn page_in<T: DeserializeOwned>(
        &self,
        table: &str,
        shelf: &KeyRange<T>,
        after: Option<&str>,
    ) -> Result<Page<T>, Outage> {
        let start = after.map(|sort| Address { partition: shelf.partition.clone(), sort: sort.to_owned() });
        if start.as_ref().is_some_and(|start| !shelf.sort.contains(&start.sort) || start.sort.len() > 1024) {
            return Ok(Page { items: Vec::new(), next: None });
        }
        let query = self.query(table, shelf).set_exclusive_start_key(start.as_ref().map(Address::key));
        let output = query.send().await.map_err(|error| Outage::caused_by("querying a table", &error))?;
        let (items, next) = self.fill_page(table, output.items, output.last_evaluated_key).await?;
        Ok(Page { items, next: next.map(|address| address.sort) })
    }

    pub(super) fn query<T>(&self, table: &str, shelf: &KeyRange<T>) -> QueryFluentBuilder {
        self.dynamo
            .query()
            .table_name(table)
            .consistent_read(true)
            .key_condition_expression("pk = :partition AND sk BETWEEN :first AND :last")
            .expression_attribute_values(":partition", text(&shelf.partition))
            .expression_attribute_values(":first", text(shelf.sort.start()))
            .expression_attribute_values(":last", text(shelf.sort.end()))
    }

    /// Stops early where chunked items would make the page too large.
    pub(super) async fn fill_page<T: DeserializeOwned>(
        &self,
        table: &str,
        rows: Option<Vec<Row>>,
        last_evaluated: Option<Row>,
    ) -> Result<(Vec<T>, Option<Address>), Outage> {
        let (mut items, mut bytes, mut last) = (Vec::new(), 0, None);
        for row in rows.unwrap_or_default() {
            let address = Address::of(&row);
            let json = self.json_of(table, row).await?;
            bytes += json.len();
            if bytes > PAGE_BYTES && last.is_some() {
                return Ok((items, last));
            }
            items.push(parse(&json)?);
            last = Some(address);
        }
        Ok((items, last_evaluated.as_ref().map(Address::of)))
    }

    pub(super) async fn get_row(&self, table: &str, address: &Address) -> Result<Option<Row>, Outage> {
        let request = self.dynamo.get_item().table_name(table).set_key(Some(address.key())).consistent_read(true);
        Ok(request.send().await.map_err(|error| Outage::caused_by("reading an item", &error))?.item)
    }
}
