//! Lets a host program define a vector index, and supply its vectors.

use crate::index::life_cycle::{self, Definition};
use crate::vector::{VectorCounts, VectorOptions, Waiting};
use crate::{IndexKind, Name, Result, Store, WriteTx};

#[doc(hidden)]
impl WriteTx {
    /// Creates a vector index on the nodes of one label, or the edges of one type. Without a model,
    /// it has one key, and is built after the commit.
    pub fn create_vector_index(
        &mut self,
        name: &str,
        label: Name,
        keys: &[Name],
        options: VectorOptions,
    ) -> Result<()> {
        let definition = Definition {
            kind: IndexKind::Vector,
            on_edges: options.on_edges,
            vector: Some(options),
        };
        life_cycle::create(&mut self.snapshot.tx, name, definition, &[label], keys)
    }
}

/// These fail with [`Error::Schema`](crate::Error::Schema) unless the index exists and has a model.
#[doc(hidden)]
impl Store {
    /// Returns up to `limit` nodes that have no vector for their present values, highest id first.
    /// Every node of the index's label needs one, even if its values are null.
    pub fn waiting_for_vectors(&self, index: &str, limit: usize) -> Result<Vec<Waiting>> {
        self.indexes().vector.waiting(self, index, limit)
    }

    /// Stores vectors durably, and returns how many it stored. It leaves out each one whose node has
    /// been deleted or changed since it was waiting. If the index cannot hold one of the vectors, it
    /// fails with [`Error::Unstorable`](crate::Error::Unstorable) and stores none.
    ///
    /// This waits for any other writer of the indexes, so do not call it inside a write.
    pub fn add_vectors(&self, index: &str, batch: &[(Waiting, Vec<f32>)]) -> Result<usize> {
        self.indexes().add_vectors(self, index, batch)
    }

    pub fn vector_counts(&self, index: &str) -> Result<VectorCounts> {
        self.indexes().vector.counts(self, index)
    }
}
