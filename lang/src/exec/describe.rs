//! Reads the labels and properties of the nodes and relationships in a result.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use chronicle_engine::{Entity, Value};

use super::Executor;
use super::entity::entity;
use crate::Result;
use crate::rows::Details;

impl Executor<'_> {
    /// Reads the labels and properties of every node and relationship within `values`.
    pub fn describe(&self, values: &[Value]) -> Result<()> {
        values.iter().try_for_each(|value| match value {
            Value::List(items) => self.describe(items),
            Value::Map(map) => {
                map.values().try_for_each(|v| self.describe(std::slice::from_ref(v)))
            }
            Value::Path(path) => {
                let edges = path.edges.iter().map(|edge| Entity::from(*edge));
                path.nodes().map(Entity::from).chain(edges).try_for_each(|of| self.describe_one(of))
            }
            other => entity(other).map_or(Ok(()), |of| self.describe_one(of)),
        })
    }

    fn describe_one(&self, of: Entity) -> Result<()> {
        self.run.budget.tick(1)?;
        self.report_read(of);
        if let Entry::Vacant(entry) = self.run.described.borrow_mut().entry(of) {
            let labels = match of {
                Entity::Node(node) => self.graph.labels(node)?,
                Entity::Edge(edge) => vec![edge.kind],
            };
            let labels = labels.into_iter().map(|label| self.graph.catalog().text(label)).collect();
            let properties = Arc::new(self.graph.property_map(of)?);
            self.run
                .budget
                .keep(self.run.budget.full_size(&Value::Map(Arc::clone(&properties)))?)?;
            entry.insert(Details { labels, properties });
        }
        Ok(())
    }
}
