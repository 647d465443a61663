//! Reads the labels and properties of the nodes and relationships in a result.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use chronicle_engine::{Entity, Value};

use super::entity::entity;
use super::{Executor, Flow};
use crate::plan::{Op, Plan, Step};
use crate::rows::Details;
use crate::{Result, Rows};

/// Visits every node and relationship within `values`.
pub(super) fn each_entity(
    values: &[Value],
    visit: &mut dyn FnMut(Entity) -> Result<()>,
) -> Result<()> {
    values.iter().try_for_each(|value| match value {
        Value::List(items) => each_entity(items, visit),
        Value::Map(map) => {
            map.values().try_for_each(|v| each_entity(std::slice::from_ref(v), visit))
        }
        Value::Path(path) => {
            let edges = path.edges.iter().map(|edge| Entity::from(*edge));
            path.nodes().map(Entity::from).chain(edges).try_for_each(&mut *visit)
        }
        other => entity(other).map_or(Ok(()), &mut *visit),
    })
}

impl Executor<'_> {
    /// Reads the labels and properties of every node and relationship within `values`, and keeps
    /// them until the statement ends.
    pub fn describe(&self, values: &[Value]) -> Result<()> {
        each_entity(values, &mut |of| {
            self.run.budget.tick(1)?;
            self.report_read(of);
            if let Entry::Vacant(entry) = self.run.described.borrow_mut().entry(of) {
                self.run.budget.keep(self.size_of(entry.insert(self.details(of)?))?)?;
            }
            Ok(())
        })
    }

    /// Works like [`Self::describe`], but keeps them only in one part of a streamed result. Returns
    /// the bytes by which the part has grown.
    pub fn describe_in(&self, values: &[Value], part: &mut Rows) -> Result<usize> {
        let mut bytes = 0;
        each_entity(values, &mut |of| {
            self.run.budget.tick(1)?;
            self.report_read(of);
            if let Entry::Vacant(entry) = part.described.entry(of) {
                let from_view = self.run.described.borrow().get(&of).cloned();
                let details = from_view.map_or_else(|| self.details(of), Ok)?;
                bytes += self.size_of(entry.insert(details))?;
            }
            Ok(())
        })?;
        Ok(bytes)
    }

    /// Runs `work` on `plan`, or inside the `USE` that is the whole of it. Rows that leave a view
    /// keep their labels and properties until the statement ends, which a stream cannot afford.
    pub fn in_statement_view(
        &self,
        plan: &Plan,
        work: impl FnOnce(&Executor, &Plan) -> Flow,
    ) -> Flow {
        match &plan.steps[..] {
            [step @ Step { op: Op::Use(view, arguments, inner), filters, .. }]
                if filters.is_empty() && self.run.profile.is_none() =>
            {
                self.run.as_step(step, || {
                    let mut values = Vec::new();
                    self.eval_into(arguments, &[], &mut values)?;
                    self.in_view(&**view, &values, |executor| work(executor, inner))
                })
            }
            _ => work(self, plan),
        }
    }

    fn details(&self, of: Entity) -> Result<Details> {
        let labels = match of {
            Entity::Node(node) => self.graph.labels(node)?,
            Entity::Edge(edge) => vec![edge.kind],
        };
        let labels = labels.into_iter().map(|label| self.graph.catalog().text(label)).collect();
        Ok(Details { labels, properties: Arc::new(self.graph.property_map(of)?) })
    }

    fn size_of(&self, details: &Details) -> Result<usize> {
        self.run.budget.full_size(&Value::Map(Arc::clone(&details.properties)))
    }
}
