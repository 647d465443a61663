//! Reads what a vector index covers from the catalog and the graph.

use super::VectorOptions;
use super::similarity::MAX_DIMENSIONS;
use crate::index::source::NodeSource;
use crate::layout::transaction::Transaction;
use crate::{Catalog, Entity, Error, Index, Name, Result, Value};

/// Returns the vector index with this name, and its options.
pub fn find<'c>(catalog: &'c Catalog, name: &str) -> Result<(&'c Index, &'c VectorOptions)> {
    let found = catalog.index(name).and_then(|index| Some((index, index.vector()?)));
    found.ok_or_else(|| Error::Schema(format!("there is no vector index named `{name}`").into()))
}

pub(crate) fn check_definition(index: &Index, options: &VectorOptions) -> Result<()> {
    let is_supplied = options.model.is_some();
    let fault = if options.dimensions.is_some_and(|it| !(1..=MAX_DIMENSIONS).contains(&it)) {
        format!("a vector index has 1 to {MAX_DIMENSIONS} dimensions")
    } else if index.labels.len() != 1 {
        "a vector index covers one label or type".into()
    } else if index.keys.is_empty() || (index.keys.len() > 1 && !is_supplied) {
        "a vector index covers one property".into()
    } else if is_supplied && (options.on_edges || options.dimensions.is_none()) {
        "a vector index with a model covers nodes, and needs its dimensions".into()
    } else {
        return Ok(());
    };
    Err(Error::Schema(fault.into()))
}

/// A vector index as one transaction sees it.
#[derive(Clone, Copy)]
pub(super) struct Source<'s> {
    pub tx: &'s Transaction,
    pub index: &'s Index,
    pub options: &'s VectorOptions,
    /// This is the label of its nodes, or the type of its edges.
    pub label: Name,
}

impl<'s> Source<'s> {
    pub fn new(tx: &'s Transaction, name: &str) -> Result<Self> {
        let (index, options) = find(&tx.catalog, name)?;
        let label = *index.labels.first().ok_or_else(|| Error::damaged("an index has no label"))?;
        Ok(Self { tx, index, options, label })
    }

    /// Works like [`Self::new`], but fails unless the host supplies the index's vectors.
    pub fn supplied(tx: &'s Transaction, name: &str) -> Result<Self> {
        let refusal = || format!("the vector index `{name}` takes its vectors from a property");
        let source = Self::new(tx, name)?;
        if source.is_supplied() { Ok(source) } else { Err(Error::Schema(refusal().into())) }
    }

    pub fn is_supplied(self) -> bool {
        self.options.model.is_some()
    }

    /// Whether an entity has the index's label or type. An edge may have been deleted.
    pub fn covers(self, of: Entity) -> Result<bool> {
        match of {
            Entity::Node(_) if self.options.on_edges => Ok(false),
            Entity::Node(node) => {
                self.tx.data.labels.of(Some(self.label)).has(&self.tx.table, node)
            }
            Entity::Edge(edge) => Ok(self.options.on_edges && edge.kind == self.label),
        }
    }

    /// Returns all that has the index's label or type, in order of id.
    pub fn covered(self) -> Result<Vec<Entity>> {
        if !self.options.on_edges {
            return Ok(self.tx.covered_by(self.index)?.into_iter().map(Entity::Node).collect());
        }
        Ok(self.tx.edges_of_types(&[self.label])?.into_iter().map(Entity::Edge).collect())
    }

    pub fn values(self, of: Entity) -> Result<Vec<Value>> {
        self.index.keys.iter().map(|key| self.tx.property(of, *key)).collect()
    }

    /// Returns the indexed property of an entity, if the index can hold it as a vector.
    pub fn property(self, of: Entity) -> Result<Option<Vec<f64>>> {
        let values = if self.covers(of)? { self.values(of)? } else { Vec::new() };
        let items = values.first().and_then(Value::as_list);
        let vector: Option<Vec<f64>> =
            items.and_then(|items| items.iter().map(Value::as_float).collect());
        Ok(vector.filter(|vector| self.options.fault_of(vector).is_none()))
    }
}
