//! Writes the nodes in an index's outbox, or all of its nodes, to its tantivy index.

use tantivy::indexer::{NoMergePolicy, UserOperation};
use tantivy::{IndexWriter, Term};

use super::indexes::{NODE, Progress, TextIndexes, WriteLock};
use super::{covered, groups, segments};
use crate::index::outbox;
use crate::index::source::Transactions;
use crate::layout::transaction::Transaction;
use crate::{Error, Index, NodeId, Result};

/// An index catches up once its outbox has this many entries. A lower limit would pay more often
/// for a tantivy commit, which takes tens of milliseconds. A higher one would slow searches, which
/// read the whole outbox.
pub(crate) const OUTBOX_LIMIT: u64 = 48;
const WRITER_BYTES: usize = 48 << 20;
/// Indexing more nodes than this at once is worth a second thread, and that thread's memory.
const MANY_NODES: usize = 20_000;
/// A build commits after about this much text, which is the most that it loses if it is cut short.
const BATCH_BYTES: usize = if cfg!(test) { 256 << 10 } else { 32 << 20 };

/// Says how much of an index is written again.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rewrite {
    /// The nodes that have changed, and those that an unfinished build has not reached.
    Changes,
    /// Also each segment that has deleted documents, because its files still hold their text.
    Deletions,
    /// Every node, except those that an unfinished build has already written.
    Finished,
    Everything,
}

impl TextIndexes {
    /// Brings an index up to date, and returns the last outbox entry that it covers.
    ///
    /// An index that is missing, unreadable or out of step with the outbox is built from nothing.
    pub fn catch_up(
        &self,
        store: &dyn Transactions,
        index: &Index,
        rewrite: Rewrite,
        lock: &WriteLock,
    ) -> Result<u64> {
        match self.write(store, index, rewrite, lock) {
            // The index's files may be damaged.
            Err(Error::Text(_) | Error::Io(_)) if rewrite != Rewrite::Everything => {
                self.write(store, index, Rewrite::Everything, lock)
            }
            outcome => outcome,
        }
    }

    /// Works like [`Self::catch_up`], for an index that a search could not use.
    pub fn repair(&self, store: &dyn Transactions, index: &Index, lock: &WriteLock) -> Result<()> {
        let is_readable = self.open(index).and_then(|opened| segments::open(&opened, &[])).is_ok();
        let rewrite = if is_readable { Rewrite::Changes } else { Rewrite::Everything };
        self.catch_up(store, index, rewrite, lock).map(drop)
    }

    /// Opens an index if it can be continued from `tx`.
    fn resume(
        &self,
        tx: &Transaction,
        index: &Index,
        rewrite: Rewrite,
    ) -> Option<(tantivy::Index, Progress)> {
        let opened = self.open(index).ok()?;
        let progress = Progress::of(&opened.load_metas().ok()?)?;
        let is_kept = match rewrite {
            Rewrite::Changes | Rewrite::Deletions => true,
            Rewrite::Finished => {
                progress.next.is_some() && opened.validate_checksum().ok()?.is_empty()
            }
            Rewrite::Everything => false,
        };
        let entries = outbox::start(tx, index)..=outbox::end(tx, index);
        (is_kept && entries.contains(&progress.entry)).then_some((opened, progress))
    }

    fn write(
        &self,
        store: &dyn Transactions,
        index: &Index,
        rewrite: Rewrite,
        lock: &WriteLock,
    ) -> Result<u64> {
        let tx = store.begin_read()?;
        if !tx.catalog.indexes().contains(index) {
            return Ok(0);
        }
        let entry = outbox::end(&tx, index);
        let (opened, before) = match self.resume(&tx, index, rewrite) {
            Some(resumed) => resumed,
            None => (self.create(index, lock)?, Progress { entry, next: Some(NodeId(0)) }),
        };
        self.delete_unused_files(index, &opened, lock)?;
        let is_built = |node: &NodeId| before.next.is_none_or(|next| *node < next);
        let mut changed = outbox::after(&tx, index, before.entry)?;
        changed.retain(is_built);
        let changed = groups::with_group_members(&opened, changed)?;
        let mut unbuilt =
            if before.next.is_some() { covered::all(&tx, index)? } else { Vec::new() };
        unbuilt.retain(|node| !is_built(node));

        let threads = if changed.len() + unbuilt.len() > MANY_NODES { 2 } else { 1 };
        let mut writer: IndexWriter =
            opened.writer_with_num_threads(threads, threads * WRITER_BYTES)?;
        if rewrite == Rewrite::Deletions && before.next.is_none() {
            // Other merges can wait. They would hold up the erasure.
            writer.set_merge_policy(Box::new(NoMergePolicy));
        }
        for node in &changed {
            writer.delete_term(Term::from_field_u64(NODE, node.0));
        }
        add(&writer, &tx, index, &changed)?;
        let batches = groups::estimate_bytes(&tx, index, &unbuilt)?.div_ceil(BATCH_BYTES);
        let mut batches = unbuilt.chunks(unbuilt.len().div_ceil(batches.max(1)).max(1)).peekable();
        while let Some(batch) = batches.next() {
            add(&writer, &tx, index, batch)?;
            if let Some(following) = batches.peek() {
                commit(&mut writer, Progress { entry, next: Some(following[0]) })?;
            }
        }
        drop(tx);
        let finished = Progress { entry, next: None };
        if before != finished {
            commit(&mut writer, finished)?;
        }
        writer.wait_merging_threads()?;
        if rewrite == Rewrite::Deletions {
            drop_deleted_documents(&opened)?;
            self.delete_unused_files(index, &opened, lock)?;
            tantivy::Directory::sync_directory(opened.directory())?;
        }
        Ok(entry)
    }
}

fn add(writer: &IndexWriter, tx: &Transaction, index: &Index, nodes: &[NodeId]) -> Result<()> {
    groups::documents(tx, index, nodes, |group| {
        // tantivy keeps the documents of one `run` side by side, even when it merges segments.
        writer.run(group.into_iter().map(UserOperation::Add)).map(drop)
    })
}

fn commit(writer: &mut IndexWriter, progress: Progress) -> Result<()> {
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&progress.payload());
    Ok(commit.commit().map(drop)?)
}

/// Writes each segment that has deleted documents again without them. That also drops the terms
/// which only they held. It takes one segment at a time, to bound the memory.
fn drop_deleted_documents(index: &tantivy::Index) -> Result<()> {
    let mut segments = index.searchable_segment_metas()?;
    segments.retain(|segment| segment.has_deletes());
    if segments.is_empty() {
        return Ok(());
    }
    let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_BYTES)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    for segment in segments {
        writer.merge(&[segment.id()]).wait()?;
    }
    Ok(writer.wait_merging_threads()?)
}
