//! Creates and reads the range indexes and the full-text indexes that cover edges.

use crate::index::life_cycle::{self, Definition};
use crate::index::range::seek::edge_of;
use crate::text::TextQuery;
use crate::{Edge, IndexKind, Name, Result, Seek, Snapshot, WriteTx};

#[doc(hidden)]
impl WriteTx {
    /// Works like [`WriteTx::create_index`] for the edges that have any of the types `kinds`.
    pub fn create_edge_index(
        &mut self,
        name: &str,
        kind: IndexKind,
        kinds: &[Name],
        keys: &[Name],
    ) -> Result<()> {
        let definition = Definition { kind, on_edges: true, vector: None };
        life_cycle::create(&mut self.snapshot.tx, name, definition, kinds, keys)
    }
}

#[doc(hidden)]
impl Snapshot {
    /// Works like [`Graph::seek`](crate::Graph::seek) on an index of edges. Those with equal values
    /// come in order of id.
    pub fn seek_edges(&self, seek: &mut Seek, limit: usize, into: &mut Vec<Edge>) -> Result<()> {
        if limit == 0 {
            return Ok(());
        }
        let (full, mut last) = (into.len().saturating_add(limit), None);
        self.tx.table.scan(&seek.from, &seek.to, seek.descending, |key, value| {
            into.push(edge_of(key, value)?);
            last = (into.len() == full).then(|| key.to_vec());
            Ok(last.is_none())
        })?;
        seek.advance(last);
        Ok(())
    }

    /// Works like [`Graph::search`](crate::Graph::search) on an index of edges, and returns each
    /// edge with its score.
    pub fn search_edges(
        &self,
        index: &str,
        query: &TextQuery,
        limit: usize,
        keep: &dyn Fn(Edge) -> Result<bool>,
    ) -> Result<Vec<(Edge, f32)>> {
        self.text_reader(index)?.search_edges(query, limit, keep)
    }
}
