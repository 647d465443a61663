//! Bringing full-text indexes up to date, outside any transaction.

use tantivy::indexer::UserOperation;
use tantivy::{IndexWriter, Term};

use super::groups;
use super::indexes::{NODE, WriteLock, watermark};
use super::reader::searcher;
use crate::index::life_cycle::covered;
use crate::index::outbox;
use crate::storage::header::Counter;
use crate::{Catalog, Index, IndexKind, Result, Store, WriteTx};

/// A tantivy commit costs tens of milliseconds, and each search reads the whole outbox.
const OUTBOX_ENTRIES: u64 = 48;
const WRITER_BYTES: usize = 48 << 20;
/// More nodes than this at once are worth a second thread, and its memory.
const MANY_NODES: usize = 20_000;

fn full_text(catalog: &Catalog) -> impl Iterator<Item = &Index> {
    catalog.indexes().iter().filter(|index| index.kind == IndexKind::FullText)
}

/// What is to be done once a transaction has committed.
pub(crate) struct CatchUp {
    behind: Vec<Index>,
    dropped_some: bool,
}

impl CatchUp {
    pub fn due(tx: &WriteTx) -> Self {
        let stamp = tx.data.header.get(Counter::CatalogStamp);
        let before = tx.store.catalog(&tx.table, stamp).unwrap_or_default();
        let is_due = |index: &&Index| {
            !before.indexes().contains(index)
                || outbox::end(tx, index) >= outbox::start(tx, index) + OUTBOX_ENTRIES
        };
        Self {
            behind: full_text(&tx.catalog).filter(is_due).cloned().collect(),
            dropped_some: full_text(&before).any(|index| !tx.catalog.indexes().contains(index)),
        }
    }

    /// The commit stands whatever happens here: searches cover the outbox, and the next write
    /// tries again. So a failure is not the caller's.
    pub fn run(self, store: &Store) {
        if self.dropped_some || !self.behind.is_empty() {
            let _ = update(store, &self.behind, false);
        }
    }
}

pub(crate) fn rebuild(store: &Store) -> Result<()> {
    let indexes: Vec<Index> = full_text(&store.snapshot()?.catalog).cloned().collect();
    update(store, &indexes, true)
}

fn update(store: &Store, indexes: &[Index], from_scratch: bool) -> Result<()> {
    let Some(write_lock) = store.text().write_lock(from_scratch)? else { return Ok(()) };
    store.text().keep_only(store.snapshot()?.catalog.indexes(), &write_lock)?;
    let mut reached = Vec::new();
    for index in indexes {
        reached.push(match catch_up(store, index, from_scratch, &write_lock) {
            // Its files may be damaged.
            Err(_) if !from_scratch => catch_up(store, index, true, &write_lock)?,
            other => other?,
        });
    }
    drop(write_lock);
    let mut tx = store.begin()?;
    for (index, entry) in indexes.iter().zip(reached) {
        outbox::trim(&mut tx, index, entry)?;
    }
    store.commit(tx)
}

/// Indexes the outbox, or every node if that cannot do, and returns the last entry covered.
pub(super) fn catch_up(
    store: &Store,
    index: &Index,
    from_scratch: bool,
    write_lock: &WriteLock,
) -> Result<u64> {
    let graph = store.snapshot()?;
    if !graph.catalog.indexes().contains(index) {
        return Ok(0);
    }
    let (start, end) = (outbox::start(&graph, index), outbox::end(&graph, index));
    let usable = store.text().open(index).ok().filter(|_| !from_scratch).and_then(|opened| {
        let mark = watermark(&opened).ok()?.filter(|mark| (start..=end).contains(mark))?;
        Some((opened, mark))
    });
    let (opened, nodes, replaces) = match usable {
        Some((opened, mark)) => {
            let changed = outbox::after(&graph, index, mark)?;
            let nodes = groups::with_group_members(&searcher(&opened)?, changed)?;
            (opened, nodes, true)
        }
        None => (store.text().create(index, write_lock)?, covered(&graph, index)?, false),
    };
    let threads = if nodes.len() > MANY_NODES { 2 } else { 1 };
    let mut writer: IndexWriter =
        opened.writer_with_num_threads(threads, threads * WRITER_BYTES)?;
    for node in nodes.iter().filter(|_| replaces) {
        writer.delete_term(Term::from_field_u64(NODE, node.0));
    }
    groups::documents(&graph, index, &nodes, |group| {
        // One run's documents stay side by side, in merged segments too.
        writer.run(group.into_iter().map(UserOperation::Add)).map(drop)
    })?;
    drop(graph);
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&end.to_string());
    commit.commit()?;
    writer.wait_merging_threads()?;
    Ok(end)
}
