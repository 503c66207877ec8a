//! Reads entries from the `ledger` table, which has a partition for each chain, sorted by `seq`.

use postern_domain::base::page::Page;
use postern_ledger::{Chain, Entry};

use super::Store;
use super::chunks::CHUNK_SORT_KEY;
use super::layout::{Address, KeyRange};
use super::row::text;
use super::tree::{BATCHES, CHECKPOINTS};
use crate::Outage;
use crate::store::layout::Place;

pub(super) fn place(chain: &Chain, seq: u64) -> Place<Entry> {
    Place::new(chain.as_str(), sort_key(seq))
}

fn sort_key(seq: u64) -> String {
    format!("{seq:010}")
}

impl Store {
    pub async fn entry(&self, chain: &Chain, seq: u64) -> Result<Option<Entry>, Outage> {
        match self.get_row(&self.tables.ledger, place(chain, seq).address()).await? {
            Some(mut row) => Ok(Some(self.value_of(&self.tables.ledger, &mut row).await?.0)),
            None => Ok(None),
        }
    }

    pub async fn entries(&self, chain: &Chain, seqs: std::ops::RangeInclusive<u64>) -> Result<Vec<Entry>, Outage> {
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let range = KeyRange::new(chain.as_str(), &sort_key(*seqs.start()), &sort_key(*seqs.end()));
        self.all_in(&self.tables.ledger, &range).await?.whole()
    }

    /// Reads one page of all chains' entries, for an export. This is the only table scan that the store makes.
    pub async fn ledger_page(&self, after: Option<&str>) -> Result<Page<Entry>, Outage> {
        let start = after.and_then(|cursor| cursor.rsplit_once('/'));
        let start = start.map(|(partition, sort)| Address { partition: partition.to_owned(), sort: sort.to_owned() });
        let output = self
            .dynamo
            .scan()
            .table_name(&self.tables.ledger)
            .consistent_read(true)
            .filter_expression("sk <> :chunk AND pk <> :batches AND pk <> :checkpoints")
            .expression_attribute_values(":batches", text(BATCHES))
            .expression_attribute_values(":checkpoints", text(CHECKPOINTS))
            .expression_attribute_values(":chunk", text(CHUNK_SORT_KEY))
            .set_exclusive_start_key(start.as_ref().map(Address::key))
            .send()
            .await
            .map_err(|error| Outage::caused_by("scanning the ledger", &error))?;
        let mut rows = self.fill_page(&self.tables.ledger, output.items, output.last_evaluated_key).await?;
        let next = rows.next.take().map(|address| format!("{}/{}", address.partition, address.sort));
        Ok(Page::new(rows.whole()?, next))
    }
}
