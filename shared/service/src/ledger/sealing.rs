//! Seals entries into the tree, and signs its checkpoints. Any number of sealings may run at once, or die at any point.
//!
//! A sealing reads a stretch of the timeline, leaves out what the tree already has for that stretch, and appends the
//! rest. So reading a stretch again seals only an entry that committed late, or that the index showed late.

use std::collections::HashSet;
use std::ops::Range;

use futures::{FutureExt, TryStreamExt};
use jiff::{SignedDuration, Timestamp};
use postern_domain::base::dates::after;
use postern_domain::base::digest::{Digest, canonical};
use postern_ledger::checkpoint::{CHECKPOINT, Checkpoint, IN_FLIGHT};
use postern_ledger::tree::{Batch, Tree};
use postern_platform::Outage;
use postern_platform::runtime::deadline::Deadline;
use postern_platform::store::records::{SealingMarks, Span, Unsealed};
use postern_platform::store::{BATCHES_AT_ONCE, Committed, Format, QUEUED_LEAVES_AT_ONCE, layout};
use serde_json::json;

use super::Signed;
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error};

/// A proof reads one batch for each level of the tree, so batches are kept small.
const BATCH_LEAVES: usize = 256;
/// How many entries are read from each shard at a time: first one shard after another, and then all at once.
const FIRST_READ: u16 = 100;
const LATER_READS: u16 = 2000;
/// Each sealing starts this long before the last one did, which covers an ordinary commit and the index's lag.
const OVERLAP: SignedDuration = SignedDuration::from_secs(10);
/// The ages at which each minute of the timeline is reviewed.
const REVIEW_AGES: [SignedDuration; 3] = [MINUTE, IN_FLIGHT, SignedDuration::from_hours(24)];
const FIRST_REVIEW: usize = 0;
/// The review that a checkpoint's `completeTo` rests on.
const COMPLETING_REVIEW: usize = 1;
const REVIEW_EVERY: SignedDuration = SignedDuration::from_mins(5);
/// A stretch with no more entries than this is cheaper to read than to count in halves.
const READ_WHOLE: u64 = 1000;
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Reviews only if one is due.
    Routine,
    /// Reviews all the time that no checkpoint is complete to, for someone who asks for everything so far.
    Thorough,
}

/// Why a sealing stopped short.
enum Halt {
    Overtaken,
    OutOfTime,
    Failed(Outage),
}

impl From<Outage> for Halt {
    fn from(outage: Outage) -> Self {
        Self::Failed(outage)
    }
}

struct Sealing<'a> {
    app: &'a App,
    deadline: Deadline,
    began: Timestamp,
    tree: Tree,
    marks: SealingMarks,
    /// The latest leaves of another sealing. A query may show its batches a moment before their spans.
    just_sealed: HashSet<Digest>,
    /// Every queued entry that is dated before this has been sealed.
    dequeued_to: Timestamp,
}

/// Seals as many waiting entries as the deadline allows, and returns the checkpoint.
pub(crate) async fn seal(app: &App, effort: Effort, deadline: Deadline) -> Result<Signed, Error> {
    until_committed(|| async {
        match try_sealing(app, effort, deadline).boxed().await? {
            // Another sealing is at work, and there is no time left to wait for it.
            Attempt::Overtaken if deadline.left().is_zero() => {
                Ok(super::checkpoint(app, None).await?.map_or(Attempt::Overtaken, Attempt::Done))
            }
            attempt => Ok(attempt),
        }
    })
    .await
}

async fn try_sealing(app: &App, effort: Effort, deadline: Deadline) -> Result<Attempt<Signed>, Error> {
    let (began, stored) = (app.clock.now(), stored_marks(app).await?);
    let tree = latest_tree(app).await?;
    let marks = stored.clone().unwrap_or_default();
    let mut sealing = Sealing { app, deadline, began, tree, marks, just_sealed: HashSet::new(), dequeued_to: began };
    let outcome = if stored.is_some() { sealing.run(effort).await } else { sealing.drain_queue().await };
    let Sealing { tree, mut marks, dequeued_to, .. } = sealing;
    marks.size = tree.size;
    if stored.as_ref().is_some_and(|stored| *stored != marks) {
        app.store.cache(&layout::sealing_marks(), &marks).await?;
    }
    match outcome {
        Ok(()) | Err(Halt::OutOfTime) => {}
        Err(Halt::Overtaken) => return Ok(Attempt::Overtaken),
        Err(Halt::Failed(outage)) => return Err(outage.into()),
    }
    if let Some(latest) = super::checkpoint(app, None).await?.filter(|latest| latest.claims.size >= tree.size) {
        return Ok(Attempt::Done(latest));
    }
    // The queue may have been empty only because a concurrent sealing emptied it. In that case `tree` is stale.
    if app.store.batch_at(None).await?.is_some_and(|last| last.indexes().end != tree.size) {
        return Ok(Attempt::Overtaken);
    }
    let complete_to = if stored.is_some() { marks.reviewed[COMPLETING_REVIEW] } else { after(dequeued_to, -IN_FLIGHT) };
    let claims = Checkpoint::of(&tree, app.settings.public_url.to_string(), app.clock.now(), complete_to);
    let compact = app.signer.sign(CHECKPOINT, &canonical(&json!(claims))).await?.compact();
    Ok(Attempt::of(app.store.put_checkpoint(tree.size, &compact).await?, Signed { compact, claims }))
}

async fn latest_tree(app: &App) -> Result<Tree, Outage> {
    Ok(app.store.batch_at(None).await?.map(|batch| batch.after()).unwrap_or_default())
}

/// Returns `None` if format 2 has never been in force. The timeline is then empty, and may still be being built.
async fn stored_marks(app: &App) -> Result<Option<SealingMarks>, Outage> {
    let stored = app.store.get(&layout::sealing_marks()).await?.map(|stored| stored.value);
    if stored.is_some() || app.settings.storage_format == Format::One {
        return Ok(stored);
    }
    // They are stored at once, so that the timeline is still read if the deployment goes back to format 1.
    app.store.claim(&layout::sealing_marks(), &SealingMarks::default(), None).await?;
    Ok(Some(SealingMarks::default()))
}

/// The time of the oldest entry that waits to be sealed, not counting any that is left to a review.
pub(crate) async fn oldest_unsealed(app: &App) -> Result<Option<Timestamp>, Outage> {
    let queued = app.store.queued().await?.0.first().map(|oldest| oldest.at);
    let Some(marks) = stored_marks(app).await? else { return Ok(queued) };
    let mut timeline = app.store.timeline(marks.front..Timestamp::MAX);
    let unsealed = not_in_tree(app, timeline.read(FIRST_READ).await?, u64::MAX).await?;
    // What has not been read may be unsealed too.
    Ok([queued, unsealed.first().map(|oldest| oldest.at), timeline.reached()].into_iter().flatten().min())
}

/// Leaves out of `entries`, which are in order of time, those that are among the tree's first `size` leaves.
async fn not_in_tree(app: &App, mut entries: Vec<Unsealed>, size: u64) -> Result<Vec<Unsealed>, Outage> {
    let Some((first, last)) = entries.first().zip(entries.last()) else { return Ok(entries) };
    let mut spans = app.store.spans(&(first.at..=last.at)).await?;
    spans.retain(|span| span.first < size && span.from <= last.at && first.at <= span.to);
    let mut unsealed: HashSet<_> = entries.iter().map(|entry| entry.leaf.hash).collect();
    let mut batches = Box::pin(app.store.batches_of(spans));
    while let Some(batch) = batches.try_next().await? {
        for leaf in batch.leaves {
            unsealed.remove(&leaf.hash);
        }
    }
    entries.retain(|entry| unsealed.remove(&entry.leaf.hash));
    Ok(entries)
}

impl Sealing<'_> {
    async fn run(&mut self, effort: Effort) -> Result<(), Halt> {
        let first = self.marks.size.max(self.tree.size.saturating_sub((BATCHES_AT_ONCE * BATCH_LEAVES) as u64));
        let latest = super::leaves_from(self.app, first, self.tree.size, usize::MAX).await?;
        self.just_sealed.extend(latest.iter().map(|leaf| leaf.hash));

        let ends = REVIEW_AGES.map(|age| Span::minute_of(after(self.began, -age)));
        let reviews = effort == Effort::Thorough
            || ends[FIRST_REVIEW].duration_since(self.marks.reviewed[FIRST_REVIEW]) >= REVIEW_EVERY;
        // The queue comes before any review, since `completeTo` speaks for it too.
        if reviews || self.app.settings.storage_format == Format::One {
            self.drain_queue().await?;
        }
        let mut from = after(self.marks.front.min(self.began), -OVERLAP);
        if effort == Effort::Thorough {
            from = from.min(ends[FIRST_REVIEW]);
            self.marks.reviewed[FIRST_REVIEW] = self.marks.reviewed[COMPLETING_REVIEW];
        }
        // An idle ledger keeps its mark, which saves a write.
        if self.seal_stretch(from..Timestamp::MAX, |marks| &mut marks.front).await? {
            self.marks.front = self.began;
        }
        for (review, end) in ends.into_iter().enumerate().filter(|_| reviews) {
            self.review(review, end).await?;
        }
        Ok(())
    }

    /// Seals what the tree lacks from `times`, and moves a mark along. Returns whether the stretch has any entries.
    async fn seal_stretch(
        &mut self,
        times: Range<Timestamp>,
        mark: impl Fn(&mut SealingMarks) -> &mut Timestamp,
    ) -> Result<bool, Halt> {
        // The batches that this adds cannot hold what it reads later.
        let (size, mut timeline) = (self.tree.size, self.app.store.timeline(times));
        let mut entries = timeline.read(FIRST_READ).await?;
        let has_entries = !entries.is_empty();
        loop {
            entries.retain(|entry| !self.just_sealed.contains(&entry.leaf.hash));
            let unsealed = not_in_tree(self.app, entries, size).await?;
            self.append(unsealed).await?;
            let Some(reached) = timeline.reached() else { return Ok(has_entries) };
            *mark(&mut self.marks) = reached.max(*mark(&mut self.marks));
            self.check_time()?;
            entries = timeline.read(LATER_READS).await?;
        }
    }

    /// Compares the number of entries with the number of leaves, a few minutes at a time. It reads them only if those differ.
    async fn review(&mut self, review: usize, end: Timestamp) -> Result<(), Halt> {
        let store = &self.app.store;
        let last_minute = after(end, -MINUTE);
        while self.marks.reviewed[review] < end {
            self.check_time()?;
            let from = Span::minute_of(self.marks.reviewed[review]);
            let page = store.first_spans(&(from..=last_minute)).await?;
            let (spans, until) = match page.items.last().filter(|_| page.next.is_some()) {
                Some(last) => (store.spans(&(from..=last.from)).await?, after(Span::minute_of(last.from), MINUTE)),
                None => (page.items, end),
            };
            self.review_stretch(review, from..until, &spans).await?;
        }
        Ok(())
    }

    /// Halves a busy stretch whose counts differ, so that one late entry costs the reading of one minute.
    async fn review_stretch(&mut self, review: usize, times: Range<Timestamp>, spans: &[Span]) -> Result<(), Halt> {
        let mut stretches = vec![times];
        while let Some(times) = stretches.pop() {
            self.check_time()?;
            let sealed = spans.iter().filter(|span| times.contains(&span.from)).map(|span| span.leaves).sum();
            if self.app.store.count_timeline(&times, sealed).await? != sealed {
                let middle = Span::minute_of(after(times.start, times.end.duration_since(times.start) / 2));
                if middle > times.start && sealed > READ_WHOLE {
                    stretches.extend([middle..times.end, times.start..middle]);
                    continue;
                }
                self.seal_stretch(self.marks.reviewed[review]..times.end, |marks| &mut marks.reviewed[review]).await?;
            }
            self.marks.reviewed[review] = self.marks.reviewed[review].max(times.end);
        }
        Ok(())
    }

    /// Adds `entries`, which are in order of time, to the tree, except any that another sealing adds first.
    async fn append(&mut self, mut entries: Vec<Unsealed>) -> Result<(), Halt> {
        while !entries.is_empty() {
            let batches = next_batches(self.tree.clone(), &entries);
            if self.app.store.add_batches(&batches).await? == Committed::Overtaken {
                self.catch_up().await?;
                entries.retain(|entry| !self.just_sealed.contains(&entry.leaf.hash));
            } else if let Some((last, _)) = batches.last() {
                entries.drain(..batches.iter().map(|(batch, _)| batch.leaves.len()).sum::<usize>());
                self.tree = last.after();
            }
        }
        Ok(())
    }

    /// Takes in what another sealing has added, so that the reading and counting done so far are not lost.
    async fn catch_up(&mut self) -> Result<(), Halt> {
        let tree = latest_tree(self.app).await?;
        if tree.size <= self.tree.size || self.deadline.left().is_zero() {
            return Err(Halt::Overtaken);
        }
        let added = super::leaves_from(self.app, self.tree.size, tree.size, usize::MAX).await?;
        self.just_sealed.extend(added.iter().map(|leaf| leaf.hash));
        self.tree = tree;
        Ok(())
    }

    /// Seals the entries that were written in format 1.
    async fn drain_queue(&mut self) -> Result<(), Halt> {
        loop {
            let (waiting, has_more) = self.app.store.queued().await?;
            for taken in waiting.chunks(QUEUED_LEAVES_AT_ONCE) {
                self.check_time().inspect_err(|_| self.dequeued_to = waiting[0].at)?;
                let batch = batch_of(self.tree.clone(), taken);
                if self.app.store.seal_queued(&batch, taken).await? == Committed::Overtaken {
                    return Err(Halt::Overtaken);
                }
                self.tree = batch.after();
            }
            if !has_more {
                return Ok(());
            }
        }
    }

    fn check_time(&self) -> Result<(), Halt> {
        if self.deadline.left().is_zero() { Err(Halt::OutOfTime) } else { Ok(()) }
    }
}

/// As many of `entries` as one transaction holds, in batches that each lie within a minute.
fn next_batches(mut tree: Tree, entries: &[Unsealed]) -> Vec<(Batch, Span)> {
    let minutes = entries.chunk_by(|one, next| Span::minute_of(one.at) == Span::minute_of(next.at));
    let runs = minutes.flat_map(|minute| minute.chunks(BATCH_LEAVES)).take(BATCHES_AT_ONCE);
    runs.map(|run| {
        let span = Span { first: tree.size, leaves: run.len() as u64, from: run[0].at, to: run[run.len() - 1].at };
        let batch = batch_of(tree.clone(), run);
        tree = batch.after();
        (batch, span)
    })
    .collect()
}

fn batch_of(before: Tree, entries: &[Unsealed]) -> Batch {
    Batch { before, leaves: entries.iter().map(|entry| entry.leaf.clone()).collect() }
}
