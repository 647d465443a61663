//! Finds the nodes for which the host has yet to supply a vector.
//!
//! Nothing lists them. They are the nodes of the label that have no current row, so a crash or a
//! lost file cannot make the list wrong. Finding them takes one bit of memory for each node.

use super::files::VectorIndexes;
use super::row::{Shape, id_of};
use super::segment::Segment;
use super::source::Source;
use crate::index::source::Transactions;
use crate::storage::header::Counter;
use crate::{NodeId, Result, Value};

/// The label is scanned backwards in steps of this many ids.
const WINDOW: u64 = if cfg!(test) { 100 } else { 1 << 16 };

/// A node that has no vector, with the values of the index's keys, in the order of the keys.
#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    pub node: NodeId,
    pub values: Vec<Value>,
    /// This is the id of the index. One that has taken its name since may have another model.
    pub(super) index: u32,
}

/// How many nodes of an index have a vector, and how many it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorCounts {
    pub with_vector: u64,
    pub total: u64,
}

/// A bitmap of the nodes that have a current row.
struct Present(Vec<u64>);

impl Present {
    fn has(&self, node: NodeId) -> bool {
        self.0.get((node.0 / 64) as usize).is_some_and(|bits| bits >> (node.0 % 64) & 1 == 1)
    }

    fn remove(&mut self, id: u64) {
        self.0.get_mut((id / 64) as usize).into_iter().for_each(|bits| *bits &= !(1 << (id % 64)));
    }

    fn counts(&self, source: Source) -> VectorCounts {
        let total = source.tx.data.header.get(Counter::Nodes(Some(source.label)));
        let rows: u64 = self.0.iter().map(|bits| u64::from(bits.count_ones())).sum();
        VectorCounts { with_vector: rows.min(total), total }
    }
}

fn next_node(source: Source) -> u64 {
    source.tx.data.header.get(Counter::NextNode)
}

impl VectorIndexes {
    fn present(&self, store: &dyn Transactions, source: Source) -> Result<Present> {
        let seen = self.seen(store, source, |directory, listing| {
            let shape = Shape::new(source.options, listing.dimensions);
            Segment::open(directory, listing, shape).map(|segment| segment.ids)
        })?;
        let last = seen.segments.iter().map(|(listing, _)| listing.last_id).max().unwrap_or(0);
        let end = next_node(source).min(last.saturating_add(1));
        let mut present = Present(vec![0; end.div_ceil(64) as usize]);
        for (listing, ids) in &seen.segments {
            let deleted = listing.deleted.iter().filter_map(|position| ids.at(*position));
            let mut deleted = deleted.peekable();
            for word in ids.words() {
                let mut live = word.bits;
                while let Some(id) = deleted.next_if(|id| id / 64 == word.number) {
                    live &= !(1 << (id % 64));
                }
                present.0.get_mut(word.number as usize).into_iter().for_each(|it| *it |= live);
            }
        }
        let unborn = end..end.next_multiple_of(64);
        seen.stale.into_iter().map(id_of).chain(unborn).for_each(|id| present.remove(id));
        Ok(present)
    }

    pub fn counts(&self, store: &dyn Transactions, name: &str) -> Result<VectorCounts> {
        let tx = store.begin_read()?;
        let source = Source::supplied(&tx, name)?;
        Ok(self.present(store, source)?.counts(source))
    }

    pub fn waiting(
        &self,
        store: &dyn Transactions,
        name: &str,
        limit: usize,
    ) -> Result<Vec<Waiting>> {
        let tx = store.begin_read()?;
        let source = Source::supplied(&tx, name)?;
        let present = self.present(store, source)?;
        let VectorCounts { with_vector, total } = present.counts(source);
        let limit = limit.min((total - with_vector) as usize);
        let (mut waiting, mut end) = (Vec::new(), next_node(source));
        while waiting.len() < limit && end > 0 {
            let (start, mut nodes) = ((end - 1) / WINDOW * WINDOW, Vec::new());
            tx.data.labels.scan(&tx.table, Some(source.label), NodeId(start), |node| {
                nodes.extend((node.0 < end && !present.has(node)).then_some(node));
                node.0 < end
            })?;
            for node in nodes.into_iter().rev().take(limit - waiting.len()) {
                let values = source.values(node.into())?;
                waiting.push(Waiting { node, values, index: source.index.id });
            }
            end = start;
        }
        Ok(waiting)
    }
}
