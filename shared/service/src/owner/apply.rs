//! Config changes. The CLI uploads a compiled config in chunks, and one commit points the agent at them.

use postern_domain::access::Tier;
use postern_domain::agent::config::AgentConfig;
use postern_domain::agent::{AgentRecord, Catalog, Chunks, MAX_CONFIG_CHUNKS};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::Invalid;
use postern_domain::jobs::{Job, Work};
use postern_platform::store::{Commit, Stored, Version, layout};
use serde_json::json;

use super::wire::Chunk;
use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    pub async fn put_chunk(&self, _: &Owner, chunk: &Chunk) -> Result<Digest, Error> {
        Ok(self.store.put_chunk(&chunk.bytes()?).await?)
    }

    pub async fn chunk(&self, _: &Admin, digest: Digest) -> Result<Chunk, Error> {
        let bytes = self.store.join_chunks(&[digest]).await?;
        bytes.map(|bytes| Chunk::of(&bytes)).ok_or_else(|| Error::NotFound("no such chunk".to_owned()))
    }

    pub async fn apply(&self, owner: &Owner, id: &AgentId, chunks: &Chunks) -> Result<AgentRecord, Error> {
        let config = &AgentConfig::from_compiled(&self.uploaded("config", &chunks.config).await?)?;
        config.faults().into_iter().next().map_or(Ok(()), Err)?;
        let library = Catalog::from_compiled(&self.uploaded("library", &chunks.library).await?)?;
        for tier in [Tier::Unknown, Tier::Known, Tier::Trusted].into_iter().filter(|_| config.enabled) {
            self.signed_card(id, config, &library, tier).await?;
        }
        until_committed(move || async move {
            let (read, record) = self.store.get_to_replace(&layout::agent(id)).await?;
            let mut record = record.unwrap_or_else(|| AgentRecord::new(id.clone(), self.clock.now()));
            if record.points_at(chunks) {
                return Ok(Attempt::Done(record));
            }
            let old = if record.is_removed() { None } else { Some(self.with_config(record.clone()).await?.config) };
            record.point_at(chunks.clone(), config, old.as_deref(), self.clock.now());
            let address = |config: &AgentConfig| config.notify.as_ref()?.address();
            let work = (address(config).is_some() && address(config) != old.as_deref().and_then(address))
                .then_some(Work::Subscribe);
            self.commit_agent(owner, record, read, Event::ConfigApplied, work).await
        })
        .await
    }

    /// Its contacts, keys and dates are kept, and come back if the agent is applied again.
    pub async fn remove_agent(&self, owner: &Owner, id: &AgentId) -> Result<AgentRecord, Error> {
        until_committed(move || async move {
            let Stored { value: mut record, version } = self.applied_agent(id).await?;
            record.remove(self.clock.now());
            self.commit_agent(owner, record, Some(version), Event::AgentRemoved, None).await
        })
        .await
    }

    async fn uploaded(&self, field: &str, chunks: &[Digest]) -> Result<Vec<u8>, Error> {
        if chunks.len() > MAX_CONFIG_CHUNKS {
            let remedy = format!("keep it to {MAX_CONFIG_CHUNKS}, with fewer operations in `include`");
            return Err(Invalid::new(field, "has too many chunks", remedy).into());
        }
        let bytes = self.store.join_chunks(chunks).await?;
        Ok(bytes.ok_or_else(|| Invalid::new(field, "names a chunk that is not here", "upload it first"))?)
    }

    async fn commit_agent(
        &self,
        owner: &Owner,
        mut record: AgentRecord,
        read: Option<Version>,
        event: Event,
        work: Option<Work>,
    ) -> Result<Attempt<AgentRecord>, Error> {
        // Digests, not the config: an export of the ledger must not hold the bar.
        let payload = json!({"revision": record.revision, "enabled": record.enabled, "config": record.config, "library": record.library});
        let entry = self.append(&mut record.head, chains::agent(&record.id), Some(&record.id), owner, event, payload);
        let mut commit = Commit::new(&entry);
        commit.put(layout::agent(&record.id), &record, read);
        if let Some(job) = work.map(|work| Job::new(Some(record.id.clone()), work, entry.header.seq, entry.header.at)) {
            commit.put(layout::job(&job), &job, None);
        }
        Ok(Attempt::of(self.store.commit(commit).await?, record))
    }
}
