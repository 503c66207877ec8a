//! Applies and removes agents' configs. The CLI uploads a config in chunks, and one commit points the agent at them.

pub(crate) mod edits;
pub mod history;
pub mod peers;
pub mod secrets;
pub(crate) mod subscribe;

use std::sync::Arc;

use postern_api::agents::Chunk;
use postern_domain::access::{OutsideIssuer, Tier};
use postern_domain::agent::config::AgentConfig;
use postern_domain::agent::edit::{Edits, Settings, would_undo};
use postern_domain::agent::revision::Applied;
use postern_domain::agent::{AgentRecord, Catalog, Chunks, MAX_CONFIG_CHUNKS, Offer};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::Invalid;
use postern_domain::jobs::NewJob;
use postern_domain::rules::Who;
use postern_platform::store::{Commit, Etag, Stored, layout};
use serde_json::{Value, json};

use crate::access::admins::{self, Admin, Owner};
use crate::agent::{self, cards};
use crate::app::retry::{Attempt, until_committed};
use crate::config::subscribe::Subscribe;
use crate::contacts::declared;
use crate::represent::imported;
use crate::{App, Error};

pub async fn put_chunk(app: &App, _: &Owner, chunk: &Chunk) -> Result<Digest, Error> {
    Ok(app.store.put_chunk(&chunk.bytes()?).await?)
}

pub async fn chunk(app: &App, _: &Admin, digest: Digest) -> Result<Chunk, Error> {
    let bytes = app.store.join_chunks(&[digest]).await?;
    bytes.map(|bytes| Chunk::of(&bytes)).ok_or_else(|| Error::NotFound("no such chunk".to_owned()))
}

/// Where a new config comes from.
enum Origin {
    Files {
        undoes_edits: bool,
    },
    /// The revision that it restores.
    Rollback(u64),
    /// An owner has changed these settings of this revision.
    Console {
        settings: Vec<String>,
        revision: u64,
    },
}

/// Unless `force` is set, it refuses a config that lacks a change which an owner has made in the console.
pub async fn apply(app: &App, owner: &Owner, id: &AgentId, chunks: &Chunks, force: bool) -> Result<AgentRecord, Error> {
    Box::pin(switch(app, owner, id, chunks, &Origin::Files { undoes_edits: force })).await
}

/// Points the agent at `chunks`.
async fn switch(
    app: &App,
    owner: &Owner,
    id: &AgentId,
    chunks: &Chunks,
    origin: &Origin,
) -> Result<AgentRecord, Error> {
    let config = &checked(app, id, chunks).await?;
    let record = until_committed(|| try_switch(app, owner, id, (chunks, config), origin)).await?;
    Box::pin(declared::admit(app, owner, id, config)).await?;
    Ok(record)
}

/// Reads and checks an uploaded config, and signs its cards.
async fn checked(app: &App, id: &AgentId, chunks: &Chunks) -> Result<AgentConfig, Error> {
    let config = AgentConfig::from_uploaded(&uploaded(app, "config", &chunks.config).await?)?;
    config.faults().into_iter().next().map_or(Ok(()), Err)?;
    let is_owners = |issuer: &OutsideIssuer| app.settings.issuer.as_ref().is_some_and(|owners| issuer.overlaps(owners));
    if let Some(index) = config.issuers.iter().position(is_owners) {
        let remedy = "give callers an `audience` and a `client_id` of their own";
        return Err(Invalid::new(format!("issuers.{index}"), "is how owners sign in to this deployment", remedy).into());
    }
    let catalog = Catalog::from_stored(&uploaded(app, "library", &chunks.catalog).await?)
        .map_err(|why| why.on_upload("library", "is not in a known format"))?;
    // A rule that does not fit the tools would guard nothing, so this is not left to the CLI.
    config.catalog_faults(&catalog).into_iter().find(|fault| fault.field.starts_with("rules.")).map_or(Ok(()), Err)?;
    let catalog = Arc::new(catalog);
    for tier in [Tier::Unknown, Tier::Known, Tier::Trusted].into_iter().filter(|_| config.enabled) {
        cards::signed(app, id, &config, &Offer::new(&config, catalog.clone(), Who::any(tier))).await?;
    }
    Ok(config)
}

async fn try_switch(
    app: &App,
    owner: &Owner,
    id: &AgentId,
    (chunks, config): (&Chunks, &AgentConfig),
    origin: &Origin,
) -> Result<Attempt<AgentRecord>, Error> {
    let (read, record) = app.store.get_to_replace(&layout::agent(id)).await?;
    let mut record = record.unwrap_or_else(|| AgentRecord::new(id.clone(), app.clock.now()));
    let feeds = || config.calendars().map(|_| true);
    if record.points_at(chunks) {
        for job in imported::jobs(app, (id, None), feeds()).collect::<Vec<_>>() {
            app.store.enqueue(&job).await?;
        }
        // The files now have the console's changes, and may go on from them.
        if let Some(since) = record.edited_since.take_if(|_| matches!(origin, Origin::Files { .. })) {
            let adopted = (Event::EditsAdopted, json!({"editedSince": since, "revision": record.revision}));
            return commit_agent(app, owner, record, read, adopted, &[]).await;
        }
        return Ok(Attempt::Done(record));
    }
    let old = match agent::with_config(app, record.clone()).await {
        // The agent is new, or its config cannot be read. Either way, the new config is taken as all new.
        Err(error) if error.why_unreadable().is_some() => None,
        read => Some(read?.config).filter(|_| !record.is_removed()),
    };
    match origin {
        Origin::Files { undoes_edits } => {
            if let Some((since, old)) = record.edited_since.take().zip(old.as_ref()).filter(|_| !undoes_edits) {
                Box::pin(check_keeps_edits(app, (id, since), old, config)).await?;
            }
        }
        Origin::Console { revision, .. } if *revision != record.revision || record.is_removed() => {
            return Ok(Attempt::Overtaken);
        }
        Origin::Console { .. } => _ = record.edited_since.get_or_insert(record.revision),
        Origin::Rollback(to) => _ = record.edited_since.take_if(|since| *to <= *since),
    }
    if let Some(old) = &old {
        Box::pin(declared::retire(app, owner, id, old, Some(config))).await?;
    }
    record.point_at(chunks.clone(), config, old.as_deref(), app.clock.now());
    let address = |config: &AgentConfig| config.notify.as_ref()?.address();
    let is_new_address = address(config).is_some() && address(config) != old.as_deref().and_then(address);
    let mut jobs: Vec<_> = imported::jobs(app, (id, Some(record.revision)), feeds()).collect();
    jobs.extend(
        is_new_address.then(|| NewJob::new(&Subscribe {}, Some(id.clone()), record.head.seq + 1, app.clock.now())),
    );
    let applied = match origin {
        Origin::Files { .. } => Applied::of(&record),
        Origin::Rollback(to) => Applied { restores: Some(*to), ..Applied::of(&record) },
        Origin::Console { settings, .. } => Applied { edited: settings.clone(), ..Applied::of(&record) },
    };
    commit_agent(app, owner, record, read, (Event::ConfigApplied, json!(applied)), &jobs).await
}

async fn check_keeps_edits(
    app: &App,
    (id, since): (&AgentId, u64),
    current: &AgentConfig,
    new: &AgentConfig,
) -> Result<(), Error> {
    let mut edits = Edits { earlier: Vec::new(), current: Settings::of(current) };
    for applied in history::back_to(app, id, since).await? {
        edits.earlier.push(Settings::of(&agent::config_in(app, &applied.config).await?));
    }
    let undone = edits.undone_by(new);
    if undone.is_empty() { Ok(()) } else { Err(Error::conflict(would_undo(&undone))) }
}

/// Removes an agent. Its contacts, keys and dates are kept, and come back if the agent is applied again.
pub async fn remove_agent(app: &App, owner: &Owner, id: &AgentId) -> Result<AgentRecord, Error> {
    until_committed(move || async move {
        let Stored { value: mut record, etag } = agent::applied(app, id).await?;
        if let Ok(old) = agent::with_config(app, record.clone()).await {
            Box::pin(declared::retire(app, owner, id, &old.config, None)).await?;
        }
        record.remove(app.clock.now());
        let removed = (Event::AgentRemoved, json!(Applied::of(&record)));
        commit_agent(app, owner, record, Some(etag), removed, &[]).await
    })
    .await
}

async fn uploaded(app: &App, field: &str, chunks: &[Digest]) -> Result<Vec<u8>, Error> {
    if chunks.len() > MAX_CONFIG_CHUNKS {
        let remedy = format!("keep it to {MAX_CONFIG_CHUNKS}, with fewer operations in `include`");
        return Err(Invalid::new(field, "has too many chunks", remedy).into());
    }
    let bytes = app.store.join_chunks(chunks).await?;
    Ok(bytes.ok_or_else(|| Invalid::new(field, "names a chunk that is not here", "upload it first"))?)
}

async fn commit_agent(
    app: &App,
    owner: &Owner,
    mut record: AgentRecord,
    read: Option<Etag>,
    (event, payload): (Event, Value),
    jobs: &[NewJob],
) -> Result<Attempt<AgentRecord>, Error> {
    let entry =
        admins::append(app, &mut record.head, chains::agent(&record.id), Some(&record.id), owner, event, payload);
    let mut commit = Commit::new(&entry);
    commit.put(layout::agent(&record.id), &record, read.as_ref());
    for job in jobs {
        commit.enqueue(job);
    }
    Ok(Attempt::of(app.store.commit(commit).await?, record))
}
