//! The ledger's export.

use postern_domain::digest::canonical;
use postern_domain::invalid::Invalid;
use postern_domain::jws::Purpose;
use postern_domain::ledger::FORMAT;
use postern_domain::ledger::export::{Manifest, Runs};
use postern_platform::store::Page;
use serde_json::{Value, json};

use crate::gates::Admin;
use crate::{Error, Service};

impl Service {
    /// One page of the export's lines: entries, and then their signed manifest.
    pub async fn export(&self, _: &Admin, after: Option<&str>) -> Result<Page<Value>, Error> {
        let is_cursor = |cursor: &str| {
            cursor.len() <= 1024
                && cursor.rsplit_once('/').is_some_and(|(chain, seq)| !chain.is_empty() && !seq.is_empty())
        };
        if !after.is_none_or(is_cursor) {
            return Err(Invalid::new("after", "is not a cursor", "use `next` from the page before").into());
        }
        let page = self.store.ledger_page(after).await?;
        let mut runs = Runs::default();
        for entry in &page.items {
            runs.push(&entry.header.chain, entry.header.seq, entry.hash);
        }
        let (after, next) = (after.map(str::to_owned), page.next.clone());
        let manifest = Manifest { format: FORMAT, at: self.clock.now(), after, next, runs };
        let signed = self.signer.sign(Purpose::Export, &canonical(&json!(manifest))).await?;
        let mut lines = page.map(|entry| json!(entry));
        lines.items.push(json!({"manifest": signed.compact()}));
        Ok(lines)
    }
}
