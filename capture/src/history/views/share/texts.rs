//! Indexes the texts of a share that the store's full-text indexes do not have: the names of its
//! entities, the screens that hidden frames have joined, and the copies of documents.

use std::hash::BuildHasher;
use std::sync::Arc;

use chronicle_engine::text::{MemoryIndex, Subset};
use chronicle_engine::{Graph, Index, NodeId, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::history::Result;

/// An update adds a small index. When there are this many, they are merged.
const MAX_INDEXES: usize = 8;

/// The share's own part of one full-text index.
#[derive(Clone, Default)]
pub struct OwnTexts {
    indexes: Vec<Arc<MemoryIndex>>,
    /// For each node, the position of the index that holds its current text, and a hash of that.
    current: FxHashMap<NodeId, (usize, u64)>,
    /// The number of texts in the first index.
    first_count: usize,
}

impl OwnTexts {
    /// Follows the changes to some nodes. Each comes with a flag that says whether it belongs here.
    pub fn update(
        &mut self,
        graph: &dyn Graph,
        index: &Index,
        changed: impl Iterator<Item = (NodeId, bool)>,
    ) -> Result<()> {
        let values = |node: NodeId| -> chronicle_engine::Result<Vec<Value>> {
            index.keys.iter().map(|key| graph.property(node.into(), *key)).collect()
        };
        let mut new = Vec::new();
        for (node, belongs) in changed {
            if !belongs {
                self.current.remove(&node);
                continue;
            }
            let hash = FxBuildHasher.hash_one(values(node)?);
            if self.current.get(&node).is_none_or(|(_, known)| *known != hash) {
                self.current.insert(node, (self.indexes.len(), hash));
                new.push(node);
            }
        }
        if new.is_empty() {
            return Ok(());
        }
        if self.indexes.len() == MAX_INDEXES {
            // The first index is the large one. It stays until half of it is out of date.
            let alive = self.current.values().filter(|(at, _)| *at == 0).count();
            let kept =
                usize::from(2 * alive >= self.first_count && 2 * alive >= self.current.len());
            self.indexes.truncate(kept);
            new.clear();
            for (node, (at, _)) in self.current.iter_mut().filter(|(_, (at, _))| *at >= kept) {
                *at = kept;
                new.push(*node);
            }
        }
        if self.indexes.is_empty() {
            self.first_count = new.len();
        }
        let texts = new.into_iter().map(|node| Ok((node, values(node)?)));
        self.indexes.push(Arc::new(MemoryIndex::new(texts)?));
        Ok(())
    }

    pub fn add_to(&self, subset: &mut Subset) -> chronicle_engine::Result<()> {
        self.indexes.iter().enumerate().try_for_each(|(at, index)| {
            subset.add(index, |node| self.current.get(&node).is_some_and(|(own, _)| *own == at))
        })
    }
}
