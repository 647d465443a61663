//! Gathers what is needed to search an index as one transaction sees it: the stored index, and an
//! index in memory of the nodes in which the two differ.

use std::cell::RefCell;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tantivy::DocId;

use super::indexes::{Progress, TextIndexes, builder};
use super::segments::{self, Segment};
use super::{OUTBOX_LIMIT, covered, groups};
use crate::index::outbox;
use crate::index::source::{Repair, Transactions};
use crate::layout::transaction::Transaction;
use crate::storage::cache::lock;
use crate::storage::locks::{Patience, tell_observers};
use crate::{Error, Index, NodeId, Result};

/// The in-memory index sizes its table of terms from this budget, and grows past it if it must.
pub(super) const FRESH_INDEX_BYTES: usize = 2 << 20;
/// A search indexes at most about this much text in memory, unless the stored index cannot be
/// written.
const FRESH_TEXT_BYTES: usize = if cfg!(test) { 256 << 10 } else { 32 << 20 };
/// A search waits this long for another thread or process to finish building the index.
const PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(100);

/// The segments of a stored index, and the last outbox entry that they cover.
#[derive(Clone)]
struct Stored {
    segments: Vec<Arc<Segment>>,
    entry: u64,
}

/// A segment, and those of its documents that are out of date, in order.
pub(super) type SeenSegment = (Arc<Segment>, Vec<DocId>);

/// Everything that is needed to search one index as of one outbox entry.
pub(super) struct Searchers {
    as_of: u64,
    stored: Option<Stored>,
    /// These are the stored segments, and then the one in memory.
    pub segments: Vec<SeenSegment>,
}

/// The searchers that one transaction has used, by index id.
#[derive(Default)]
pub(crate) struct UsedSearchers(RefCell<FxHashMap<u32, Arc<Searchers>>>);

/// Says what a search may index in memory.
#[derive(Clone, Copy, PartialEq)]
enum Allowance {
    SmallDifference,
    SmallIndex,
    Anything,
}

impl UsedSearchers {
    /// Returns the searchers for `tx`. An unusable index is repaired through `store`.
    pub(super) fn get(
        &self,
        tx: &Transaction,
        indexes: &TextIndexes,
        store: &dyn Transactions,
        index: &Index,
    ) -> Result<Arc<Searchers>> {
        let mut used = self.0.borrow_mut();
        if let Some(known) = used.get(&index.id).filter(|it| it.as_of == outbox::end(tx, index)) {
            return Ok(Arc::clone(known));
        }
        let is_writer = !tx.table.is_read_only();
        let (began, mut allowance) = (Instant::now(), Allowance::SmallDifference);
        loop {
            if let Some(searchers) = Searchers::shared(tx, indexes, store, index, allowance)? {
                used.insert(index.id, Arc::clone(&searchers));
                return Ok(searchers);
            }
            if allowance == Allowance::SmallIndex {
                if tell_observers() == Patience::Exhausted || began.elapsed() > PATIENCE {
                    return Err(Error::Rebuilding(index.name.to_string().into()));
                }
                thread::sleep(POLL);
            }
            allowance = match store.repair(index, is_writer) {
                // A writer must not fail for this, and only one runs at a time.
                Repair::Running if !is_writer => Allowance::SmallIndex,
                Repair::Running | Repair::Ended => Allowance::Anything,
            };
        }
    }
}

impl Searchers {
    pub fn stored_and_fresh(&self) -> [&[SeenSegment]; 2] {
        self.segments
            .split_at(self.stored.as_ref().map_or(0, |stored| stored.segments.len()))
            .into()
    }

    /// Returns the searchers that this process loaded last if they fit `tx`, and loads them
    /// otherwise. Only one thread loads at a time, and the others then share its result.
    fn shared(
        tx: &Transaction,
        indexes: &TextIndexes,
        store: &dyn Transactions,
        index: &Index,
        allowance: Allowance,
    ) -> Result<Option<Arc<Self>>> {
        let slot = Arc::clone(lock(&indexes.searchers).entry(index.id).or_default());
        let mut last = lock(&slot);
        if let Some(last) = last.as_ref().filter(|last| last.as_of == outbox::end(tx, index)) {
            return Ok(Some(Arc::clone(last)));
        }
        let known = last.as_ref().and_then(|last| last.stored.as_ref());
        let loaded =
            Self::load(tx, Stored::find(tx, indexes, index, known), store, index, allowance)?;
        let loaded = loaded.map(Arc::new);
        // A write transaction's searchers are not shared, because its outbox entries may be rolled
        // back and their numbers used again.
        if tx.table.is_read_only() && loaded.is_some() {
            last.clone_from(&loaded);
        }
        Ok(loaded)
    }

    /// Returns `None` if that needs more in memory than `allowance` gives.
    fn load(
        tx: &Transaction,
        stored: Option<Stored>,
        store: &dyn Transactions,
        index: &Index,
        allowance: Allowance,
    ) -> Result<Option<Self>> {
        let as_of = outbox::end(tx, index);
        let is_small = |nodes: &[NodeId]| {
            groups::estimate_bytes(tx, index, nodes).map(|it| it <= FRESH_TEXT_BYTES)
        };
        let (stored, stale) = match stored {
            None if allowance == Allowance::SmallDifference => return Ok(None),
            None => (None, covered::all(tx, index)?),
            Some(stored) if stored.entry <= as_of => {
                let stale = outbox::after(tx, index, stored.entry)?;
                (Some(stored), stale)
            }
            // The stored index is ahead, so only a later transaction knows what has changed.
            Some(stored) => {
                match outbox::between(&store.begin_read()?, index, as_of, stored.entry)? {
                    Some(stale) => (Some(stored), stale),
                    None => match covered::all(tx, index)? {
                        all if is_small(&all)? => (None, all),
                        // `Graph::search` states this exception.
                        _ => (Some(stored), Vec::new()),
                    },
                }
            }
        };
        if allowance != Allowance::Anything && !is_small(&stale)? {
            return Ok(None);
        }
        let mut segments = Vec::new();
        for segment in stored.iter().flat_map(|stored| &stored.segments) {
            segments.push((Arc::clone(segment), segments::documents_of(&segment.reader, &stale)?));
        }
        if !stale.is_empty() {
            let fresh = index_in_memory(tx, index, &stale)?;
            segments.extend(fresh.into_iter().map(|segment| (segment, Vec::new())));
        }
        Ok(Some(Self { as_of, stored, segments }))
    }
}

impl Stored {
    /// Returns `known` if it is recent enough for `tx`, and the index's last commit otherwise.
    fn find(
        tx: &Transaction,
        indexes: &TextIndexes,
        index: &Index,
        known: Option<&Self>,
    ) -> Option<Self> {
        let is_usable = |stored: &Self| stored.entry >= outbox::start(tx, index);
        let open = || {
            let known = known.map_or(&[][..], |known| &known.segments);
            match segments::open(&indexes.open(index).ok()?, known).ok()? {
                (segments, Some(Progress { entry, next: None })) => Some(Self { segments, entry }),
                _ => None,
            }
        };
        match known.cloned().filter(is_usable) {
            Some(known) if known.entry + OUTBOX_LIMIT > outbox::end(tx, index) => Some(known),
            known => open().filter(is_usable).or(known),
        }
    }
}

fn index_in_memory(tx: &Transaction, index: &Index, nodes: &[NodeId]) -> Result<Vec<Arc<Segment>>> {
    let directory = tantivy::directory::RamDirectory::create();
    let mut writer = builder().single_segment_index_writer(directory, FRESH_INDEX_BYTES)?;
    let mut is_empty = true;
    groups::documents(tx, index, nodes, |group| {
        is_empty = false;
        group.into_iter().try_for_each(|document| writer.add_document(document))
    })?;
    if is_empty { Ok(Vec::new()) } else { Ok(segments::open(&writer.finalize()?, &[])?.0) }
}
