//! Creating and dropping indexes, and keeping them in step with the nodes.

use std::sync::Arc;

use crate::index::outbox;
use crate::index::range::seek::{index_key, split_key};
use crate::layout::catalog::random;
use crate::layout::records::record::Record;
use crate::storage::header::Counter;
use crate::storage::table::prefix_end;
use crate::{Error, Graph, Index, IndexKind, Name, NodeId, Result, Seek, Snapshot, Value, WriteTx};

impl WriteTx {
    /// Indexes the nodes that have any of `labels`. A full-text index is built after the commit.
    pub fn create_index(
        &mut self,
        name: &str,
        kind: IndexKind,
        labels: &[Name],
        keys: &[Name],
    ) -> Result<()> {
        if self.catalog.index(name).is_some() {
            return Err(Error::Schema(format!("an index named `{name}` already exists").into()));
        }
        let mut id = random() as u32;
        while self.catalog.indexes().iter().any(|index| index.id == id) {
            id = id.wrapping_add(1);
        }
        let index = Index { id, name: name.into(), kind, labels: labels.into(), keys: keys.into() };
        if kind != IndexKind::FullText {
            let keys = sorted_keys(&self.state, &index)?;
            for pair in keys.windows(2).filter(|_| kind == IndexKind::Unique) {
                let ((values, holder), (next, _)) = (split_key(&pair[0])?, split_key(&pair[1])?);
                if values == next {
                    return Err(duplicate_error(self, &index, holder));
                }
            }
            self.state.data.header.set(Counter::Indexed(id), keys.len() as u64);
            self.state.table.put_sorted(keys.iter().map(|key| (key, [])))?;
        }
        Arc::make_mut(&mut self.state.catalog).indexes_mut().push(index);
        Ok(())
    }

    pub fn drop_index(&mut self, name: &str) -> Result<()> {
        let Some(index) = self.catalog.index(name).cloned() else {
            return Err(Error::Schema(format!("there is no index named `{name}`").into()));
        };
        let all = Seek::equal(&index, &[]);
        self.state.table.clear(&all.from, &all.to)?;
        self.state.data.header.set(Counter::Indexed(index.id), 0);
        outbox::discard(self, &index)?;
        Arc::make_mut(&mut self.state.catalog).indexes_mut().retain(|other| *other != index);
        Ok(())
    }

    /// Follows a node from `old` to `new`, whose long values must both still be stored.
    pub(crate) fn reindex(&mut self, node: NodeId, old: &Record, new: &Record) -> Result<()> {
        let catalog = Arc::clone(&self.catalog);
        for index in catalog.indexes() {
            let (was, is) = (index.covers(&old.labels), index.covers(&new.labels));
            let same = |key: &Name| old.get(*key).filter(|_| was) == new.get(*key).filter(|_| is);
            if !(was || is) || index.keys.iter().all(same) {
                continue;
            }
            if index.kind == IndexKind::FullText {
                outbox::push(self, index, node)?;
                continue;
            }
            if was && let Some(key) = self.key_of(index, node, old)? {
                self.state.data.header.add(Counter::Indexed(index.id), -1);
                self.state.table.remove(&key)?;
            }
            if is && let Some(key) = self.key_of(index, node, new)? {
                self.insert_key(index, &key)?;
            }
        }
        Ok(())
    }

    fn key_of(&self, index: &Index, node: NodeId, record: &Record) -> Result<Option<Vec<u8>>> {
        index_key(index, node, |key| {
            record.get(key).map_or(Ok(Value::Null), |stored| self.load(stored))
        })
    }

    fn insert_key(&mut self, index: &Index, key: &[u8]) -> Result<()> {
        if index.kind == IndexKind::Unique {
            let values = split_key(key)?.0;
            self.table.scan(values, &prefix_end(values), false, |taken, _| {
                Err(duplicate_error(self, index, split_key(taken)?.1))
            })?;
        }
        self.state.data.header.add(Counter::Indexed(index.id), 1);
        self.state.table.put(key, &[])
    }
}

fn duplicate_error(graph: &Snapshot, index: &Index, holder: NodeId) -> Error {
    let texts = |names: &[Name]| {
        names.iter().map(|name| graph.catalog.text(*name)).collect::<Vec<_>>().join(", ")
    };
    let (labels, keys) = (texts(&index.labels), texts(&index.keys));
    let message = format!(
        "node {} is already a `{labels}` with the same `{keys}`, which `{}` keeps unique",
        holder.0, index.name
    );
    Error::Constraint(message.into())
}

/// The nodes that an index covers, in order of id.
pub(crate) fn covered(graph: &dyn Graph, index: &Index) -> Result<Vec<NodeId>> {
    let mut nodes = Vec::new();
    for label in &index.labels {
        graph.scan(Some(*label), NodeId(0), usize::MAX, &mut nodes)?;
    }
    nodes.sort();
    nodes.dedup();
    Ok(nodes)
}

/// All the keys that a property index should hold.
pub(crate) fn sorted_keys(graph: &dyn Graph, index: &Index) -> Result<Vec<Vec<u8>>> {
    let mut keys = Vec::new();
    for node in covered(graph, index)? {
        keys.extend(index_key(index, node, |key| graph.property(node.into(), key))?);
    }
    keys.sort_unstable();
    Ok(keys)
}
