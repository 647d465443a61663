//! Opens an index for a transaction, and has it repaired if a read finds it damaged.

use std::sync::Arc;

use super::files::VectorIndexes;
use super::query::{Neighbour, VectorQuery};
use super::rotation::rotate_back;
use super::row::{self, Shape};
use super::search;
use super::seen::Seen;
use super::segment::{Fault, Segment};
use super::source::Source;
use crate::index::source::Transactions;
use crate::layout::transaction::Transaction;
use crate::storage::cache::lock;
use crate::{Error, NodeId, Result};

pub(super) type Opened = Seen<Arc<Segment>>;

impl VectorIndexes {
    pub fn nearest(
        &self,
        (store, tx): (&dyn Transactions, &Transaction),
        name: &str,
        query: &VectorQuery,
    ) -> Result<Vec<Neighbour>> {
        let source = Source::new(tx, name)?;
        if let Some(fault) = source.options.fault_of(query.vector) {
            return Err(Error::Unstorable(fault.into()));
        }
        self.read(store, source, |opened| search::nearest(source, opened, query))
    }

    pub fn vectors(
        &self,
        (store, tx): (&dyn Transactions, &Transaction),
        name: &str,
        nodes: &[NodeId],
    ) -> Result<Vec<Option<Vec<f64>>>> {
        let source = Source::new(tx, name)?;
        if !source.is_supplied() {
            return nodes.iter().map(|node| source.property((*node).into())).collect();
        }
        self.read(store, source, |it| nodes.iter().map(|node| stored(source, it, *node)).collect())
    }

    /// Runs `read`, and runs it again without each segment that it finds damaged.
    fn read<T>(
        &self,
        store: &dyn Transactions,
        source: Source,
        read: impl Fn(&Opened) -> Result<T, Fault>,
    ) -> Result<T> {
        loop {
            let mut opened = self.opened(store, source)?;
            if opened.needs_repair {
                store.repair(source.index, !source.tx.table.is_read_only());
                opened = self.opened(store, source)?;
            }
            match read(&opened) {
                Ok(found) => return Ok(found),
                Err(Fault::Lost(name)) => lock(&self.lost).insert(name),
                Err(Fault::Other(error)) => return Err(error),
            };
        }
    }

    fn opened(&self, store: &dyn Transactions, source: Source) -> Result<Opened> {
        let known = lock(&self.open).get(&source.index.id).cloned().unwrap_or_default();
        let opened = self.seen(store, source, |directory, listing| {
            let shape = Shape::new(source.options, listing.dimensions);
            let open = || Segment::open(directory, listing, shape).map(Arc::new);
            known.get(&listing.name).cloned().map_or_else(open, Ok)
        })?;
        let segments = opened.segments.iter().map(|(_, it)| (it.name, Arc::clone(it)));
        lock(&self.open).insert(source.index.id, segments.collect());
        Ok(opened)
    }
}

fn stored(source: Source, opened: &Opened, node: NodeId) -> Result<Option<Vec<f64>>, Fault> {
    if opened.is_stale(node.0) || !source.covers(node.into())? {
        return Ok(None);
    }
    for (listing, segment) in &opened.segments {
        if let Some(position) = segment.ids.position(node.0).filter(|at| listing.is_live(*at)) {
            let mut point = vec![0.0; segment.shape.width()];
            row::decode(&segment.row(node.0, position)?, &mut point);
            let vector = rotate_back(point, listing.dimensions);
            return Ok(Some(vector.into_iter().map(f64::from).collect()));
        }
    }
    Ok(None)
}
