//! Finds relationships by their properties, through an index or a hash table.

use chronicle_engine::{Edge, Entity, Value};

use super::hash_join::{Population, Visit};
use super::nodes::fetch_sizes;
use super::{Executor, Flow, Out};
use crate::Result;
use crate::plan::{Access, EdgeAccess};

/// The relationships that a scan for an access would find.
struct Scanned<'s>(&'s Executor<'s>, &'s EdgeAccess);

impl Population for Scanned<'_> {
    fn scan(&self, visit: Visit) -> Flow {
        let (Self(executor, EdgeAccess { kinds, end: (side, label), .. }), mut edges) =
            (self, Vec::new());
        let label = match label.as_ref().map(|label| label.resolve(executor.graph)) {
            Some(None) => return Ok(()),
            Some(label) => label,
            None => executor.label_of_ends(kinds, &[*side])?,
        };
        let named = kinds.iter().filter_map(|kind| kind.resolve(executor.graph)).map(Some);
        let kinds: Vec<_> = named.chain(kinds.is_empty().then_some(None)).collect();
        executor.scan(label, &mut |node| {
            executor.run.budget.tick(1)?;
            kinds
                .iter()
                .try_for_each(|kind| executor.graph.expand(node, *side, *kind, &mut edges))?;
            edges.drain(..).try_for_each(|edge| visit(edge.into()))
        })
    }

    /// The step that finds the ends leaves out a deleted relationship.
    fn contains(&self, entity: Entity) -> Result<bool> {
        let (Entity::Edge(edge), kinds) = (entity, &self.1.kinds) else { return Ok(false) };
        Ok(kinds.is_empty()
            || kinds.iter().any(|kind| kind.resolve(self.0.graph) == Some(edge.kind)))
    }
}

impl Executor<'_> {
    pub(super) fn find_edges(&self, plan: &EdgeAccess, out: &mut Out) -> Flow {
        let emit = |entity: Entity, out: &mut Out| match entity {
            Entity::Edge(edge) if !self.is_deleted(entity) => {
                out.row[plan.slot] = Value::Edge(edge);
                out.emit()
            }
            _ => Ok(()),
        };
        match &plan.access {
            // A view may hide relationships or add its own, so the store's index does not fit it.
            Access::Seek { .. } | Access::AnyOf(_) if self.reads_store() => {
                let mut edges: Vec<Edge> = Vec::new();
                for mut seek in self.prepare_nodes(&plan.access, &out.row)?.seeks {
                    for fetch_size in fetch_sizes() {
                        self.snapshot.seek_edges(&mut seek, fetch_size, &mut edges)?;
                        let is_last = edges.len() < fetch_size;
                        edges.drain(..).try_for_each(|edge| emit(edge.into(), out))?;
                        if is_last {
                            break;
                        }
                    }
                }
                Ok(())
            }
            Access::Hashed(_, lookup)
                if let Some(found) = self.candidates(lookup, &Scanned(self, plan), &out.row)? =>
            {
                self.emit_candidates(lookup, &found, out)
            }
            _ => Scanned(self, plan).scan(&mut |entity| emit(entity, out)),
        }
    }
}
