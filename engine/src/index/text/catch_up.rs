//! Writes the nodes in an index's outbox, or all of its nodes, to its tantivy index.

use tantivy::indexer::UserOperation;
use tantivy::{IndexWriter, Term};

use super::groups;
use super::indexes::{NODE, TextIndexes, WriteLock, watermark};
use super::reader::searcher;
use crate::index::outbox;
use crate::index::source::{NodeSource, Transactions};
use crate::{Index, Result};

/// An index catches up once its outbox has this many entries. A lower limit would pay more often
/// for a tantivy commit, which takes tens of milliseconds. A higher one would slow searches, which
/// read the whole outbox.
pub(crate) const OUTBOX_LIMIT: u64 = 48;
const WRITER_BYTES: usize = 48 << 20;
/// Indexing more nodes than this at once is worth a second thread, and that thread's memory.
const MANY_NODES: usize = 20_000;

impl TextIndexes {
    /// Indexes the nodes in the outbox, and returns the last outbox entry that the index covers.
    ///
    /// It indexes every node instead if `from_scratch` is true, or if the index is missing,
    /// unreadable or out of step with the outbox.
    pub fn catch_up(
        &self,
        store: &dyn Transactions,
        index: &Index,
        from_scratch: bool,
        lock: &WriteLock,
    ) -> Result<u64> {
        let tx = store.begin_read()?;
        if !tx.catalog.indexes().contains(index) {
            return Ok(0);
        }
        let (start, end) = (outbox::start(&tx, index), outbox::end(&tx, index));
        let usable = self.open(index).ok().filter(|_| !from_scratch).and_then(|opened| {
            let mark = watermark(&opened).ok()?.filter(|mark| (start..=end).contains(mark))?;
            Some((opened, mark))
        });
        let (opened, nodes, replaces) = match usable {
            Some((opened, mark)) => {
                let changed = outbox::after(&tx, index, mark)?;
                let nodes = groups::with_group_members(&searcher(&opened)?, changed)?;
                (opened, nodes, true)
            }
            None => (self.create(index, lock)?, tx.covered_by(index)?, false),
        };
        let threads = if nodes.len() > MANY_NODES { 2 } else { 1 };
        let mut writer: IndexWriter =
            opened.writer_with_num_threads(threads, threads * WRITER_BYTES)?;
        for node in nodes.iter().filter(|_| replaces) {
            writer.delete_term(Term::from_field_u64(NODE, node.0));
        }
        groups::documents(&tx, index, &nodes, |group| {
            // tantivy keeps the documents of one `run` side by side, even when it merges segments.
            writer.run(group.into_iter().map(UserOperation::Add)).map(drop)
        })?;
        drop(tx);
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&end.to_string());
        commit.commit()?;
        writer.wait_merging_threads()?;
        Ok(end)
    }
}
