//! Lets another crate offer a graph of its own that is made from part of a snapshot.
//!
//! A [`View`](crate::View) lists what it shows, and is built for one statement. A [`Subgraph`] is
//! for a part that is too large for that, and that must reveal nothing of the rest. This file gives
//! it what it cannot build from the public interface: its own range indexes and full-text indexes.

use std::any::Any;

use crate::index::range::seek::{index_key, split_key};
use crate::text::Subset;
use crate::{Graph, Index, NodeId, Result, Seek, Snapshot};

/// A graph that holds a snapshot and shows part of it.
pub trait Subgraph: Graph + Any {
    /// Returns the whole store.
    fn snapshot(&self) -> &Snapshot;
}

/// The keys that a range index would have for some nodes that the store does not hold.
#[derive(Default)]
pub struct IndexKeys(Vec<Vec<u8>>);

impl IndexKeys {
    pub fn of(graph: &dyn Graph, index: &Index, nodes: &[NodeId]) -> Result<Self> {
        let mut keys = Vec::new();
        for &node in nodes {
            keys.extend(index_key(index, node.0, |key| graph.property(node.into(), key))?);
        }
        keys.sort_unstable();
        Ok(Self(keys))
    }

    /// Works like [`Graph::seek`] on these keys, together with those of a snapshot whose nodes are
    /// accepted by the function beside it.
    pub fn seek(
        &self,
        stored: Option<(&Snapshot, &dyn Fn(NodeId) -> bool)>,
        seek: &mut Seek,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()> {
        if limit == 0 {
            return Ok(());
        }
        let mut kept = Vec::new();
        if let Some((snapshot, keep)) = stored {
            snapshot.tx.table.scan(&seek.from, &seek.to, seek.descending, |key, _| {
                kept.extend(keep(split_key(key)?.1).then(|| key.to_vec()));
                Ok(kept.len() < limit)
            })?;
        }
        let own = &self.0[self.0.partition_point(|key| *key < seek.from)..];
        let own = &own[..own.partition_point(|key| *key < seek.to)];
        let count = limit.min(own.len());
        let own = if seek.descending { &own[own.len() - count..] } else { &own[..count] };
        let mut keys: Vec<&Vec<u8>> = kept.iter().chain(own).collect();
        keys.sort_by(|a, b| if seek.descending { b.cmp(a) } else { a.cmp(b) });
        keys.truncate(limit);
        for key in &keys {
            into.push(split_key(key)?.1);
        }
        seek.advance(keys.get(limit - 1).map(|key| key.to_vec()));
        Ok(())
    }
}

impl Seek {
    /// Whether this is a range of `index`.
    #[doc(hidden)]
    pub fn is_in(&self, index: &Index) -> bool {
        self.index == index.id
    }
}

#[doc(hidden)]
impl Snapshot {
    /// Returns a number that differs between any two commits.
    pub fn commit_stamp(&self) -> u64 {
        self.tx.data.header.commit
    }

    /// Returns the nodes of a full-text index for which `map` gives an id, each under that id.
    pub fn text_subset(
        &self,
        index: &str,
        map: &dyn Fn(NodeId) -> Option<NodeId>,
    ) -> Result<Subset> {
        self.text_reader(index)?.subset(map)
    }
}
