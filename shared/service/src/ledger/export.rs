//! The export: every entry, then the tree's leaves, then the checkpoint. That is fixed first, so that all the
//! entries it covers were there to be read.

use std::time::Duration;

use postern_domain::invalid::Invalid;
use postern_platform::deadline::Deadline;
use postern_platform::store::Page;
use serde_json::{Value, json};

use super::Signed;
use crate::gates::{Admin, Owner};
use crate::{Error, Service};

/// API Gateway ends a buffered response at 29 seconds.
const SEALING: Duration = Duration::from_secs(15);

impl Service {
    pub async fn seal_now(&self, _: &Owner) -> Result<Value, Error> {
        let Signed { compact, claims } = self.seal(Deadline::default().within(SEALING)).await?;
        Ok(json!({"checkpoint": compact, "size": claims.size, "root": claims.root, "at": claims.at}))
    }

    /// One page of lines. A cursor holds the checkpoint's size, the part of the export, and the place in that.
    pub async fn export(&self, _: &Admin, after: Option<&str>) -> Result<Page<Value>, Error> {
        let invalid = || Invalid::new("after", "is not a cursor", "use `next` from the page before");
        let Some(cursor) = after else {
            return self.entries_page(self.seal(Deadline::default().within(SEALING)).await?.claims.size, None).await;
        };
        let [size, part, place] = cursor.splitn(3, '.').collect::<Vec<_>>()[..] else { return Err(invalid().into()) };
        let size = size.parse().ok().filter(|_| cursor.len() <= 1024).ok_or_else(invalid)?;
        match (part, place.rsplit_once('/')) {
            ("entries", Some((chain, seq))) if !chain.is_empty() && !seq.is_empty() => {
                self.entries_page(size, Some(place)).await
            }
            ("tree", _) => {
                let page = self.store.batches(size, Some(place).filter(|place| !place.is_empty())).await?;
                let mut page = page.map(|batch| json!({"leaves": batch.leaves}));
                page.next = page.next.map(|place| format!("{size}.tree.{place}"));
                if page.next.is_none() {
                    page.items
                        .push(json!({"checkpoint": self.checkpoint(Some(size)).await?.ok_or_else(invalid)?.compact}));
                }
                Ok(page)
            }
            _ => Err(invalid().into()),
        }
    }

    async fn entries_page(&self, size: u64, after: Option<&str>) -> Result<Page<Value>, Error> {
        let Page { items, next } = self.store.ledger_page(after).await?.map(|entry| json!(entry));
        Ok(Page {
            items,
            next: Some(next.map_or_else(|| format!("{size}.tree."), |place| format!("{size}.entries.{place}"))),
        })
    }
}
