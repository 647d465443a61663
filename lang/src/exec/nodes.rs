//! Finds nodes by label, by id, or through an index or a hash table.

use std::ops::Bound;

use chronicle_engine::{Direction as Side, Entity, Index, Name, NodeId, Seek, Value};

use super::columns::{MAX_CANDIDATES, MIN_ROWS};
use super::hash_join::{Candidates, Population, Visit};
use super::{Executor, Flow, Out};
use crate::Result;
use crate::expr::{Expr, Key, Slot};
use crate::plan::{Access, Probe};

/// Returns how many ids to fetch on each call. The first fetches are small, in case the query needs
/// only a few rows.
pub(super) fn fetch_sizes() -> impl Iterator<Item = usize> {
    [8, 16, 64, 512].into_iter().chain(std::iter::repeat(4096))
}

type Each<'e> = &'e mut dyn FnMut(NodeId) -> Flow;

#[derive(Default)]
pub(super) struct Prepared {
    pub seeks: Vec<Seek>,
    ids: Vec<NodeId>,
    pub hashed: Option<Candidates>,
}

/// The nodes that have a label, or all nodes.
struct Labelled<'l>(&'l Executor<'l>, Option<&'l Key>);

impl Population for Labelled<'_> {
    fn scan(&self, visit: Visit) -> Flow {
        self.0.scan_label(self.1, &mut |node| visit(node.into()))
    }

    fn contains(&self, entity: Entity) -> Result<bool> {
        let (Entity::Node(node), graph) = (entity, self.0.graph) else { return Ok(false) };
        Ok(match self.1.map(|label| label.resolve(graph)) {
            Some(None) => false,
            Some(Some(label)) => graph.has_label(node, label)?,
            None => graph.contains(node)?,
        })
    }
}

impl Executor<'_> {
    pub(super) fn nodes(&self, slot: Slot, access: &Access, out: &mut Out) -> Flow {
        let found = self.prepare_nodes(access, &out.row)?;
        if let (Access::Hashed(_, lookup), Some(found)) = (access, &found.hashed) {
            return self.emit_candidates(lookup, found, out);
        }
        // The first nodes are emitted at once, in case the query needs no more. After that, as many
        // may wait to be filtered together as have been emitted.
        let (mut waiting, mut emitted) = (Vec::new(), 0);
        self.each_node(access, found, &mut |node| {
            if emitted < MIN_ROWS {
                emitted += 1;
                return self.emit_nodes(slot, &[node], out);
            }
            waiting.push(node);
            if waiting.len() >= emitted.min(MAX_CANDIDATES) {
                self.emit_nodes(slot, &waiting, out)?;
                emitted += waiting.len();
                waiting.clear();
            }
            Ok(())
        })?;
        self.emit_nodes(slot, &waiting, out)
    }

    /// Evaluates what an access takes from the row.
    pub(super) fn prepare_nodes(&self, access: &Access, row: &[Value]) -> Result<Prepared> {
        let mut prepared = Prepared::default();
        match access {
            Access::Seek { index, equal, last, .. } => {
                prepared.seeks = self.seeks(index, equal, last, row)?
            }
            Access::AnyOf(seeks) => {
                for seek in seeks {
                    prepared.seeks.extend(self.prepare_nodes(seek, row)?.seeks);
                }
            }
            Access::Ids(list) => {
                let ids = self.list(list, row)?.unwrap_or_default();
                prepared.ids = ids.iter().filter_map(crate::functions::node_with_id).collect();
                prepared.ids.sort_unstable();
                prepared.ids.dedup();
            }
            Access::Hashed(label, lookup) => {
                prepared.hashed = self.candidates(lookup, &Labelled(self, label.as_ref()), row)?;
            }
            Access::Scan(_) | Access::Ends(..) | Access::Ordered { .. } => {}
        }
        Ok(prepared)
    }

    pub(super) fn each_node(&self, access: &Access, prepared: Prepared, each: Each) -> Flow {
        let Prepared { seeks, ids, hashed } = prepared;
        let has_deleted = !self.run.deleted.borrow().is_empty();
        let mut unless_deleted;
        let emit: Each = if has_deleted {
            unless_deleted =
                |node: NodeId| if self.is_deleted(node.into()) { Ok(()) } else { each(node) };
            &mut unless_deleted
        } else {
            each
        };
        if let Some(found) = hashed {
            return found.entities().iter().try_for_each(|entity| match *entity {
                Entity::Node(node) => emit(node),
                Entity::Edge(_) => Ok(()),
            });
        }
        match access {
            Access::Scan(label) | Access::Hashed(label, _) => self.scan_label(label.as_ref(), emit),
            Access::Ends(kinds, sides) => self.scan(self.label_of_ends(kinds, sides)?, emit),
            Access::Ids(_) => ids
                .into_iter()
                .try_for_each(|node| if self.graph.contains(node)? { emit(node) } else { Ok(()) }),
            Access::AnyOf(_) => {
                let mut seen = rustc_hash::FxHashSet::default();
                let once = &mut |node| if seen.insert(node) { emit(node) } else { Ok(()) };
                seeks.into_iter().try_for_each(|seek| self.seek(seek, false, once))
            }
            Access::Seek { descending, .. } => {
                seeks.into_iter().try_for_each(|seek| self.seek(seek, *descending, emit))
            }
            Access::Ordered { index, descending: true } => {
                self.unindexed(index, emit)?;
                self.seek(Seek::equal(index, &[]), true, emit)
            }
            Access::Ordered { index, descending: false } => {
                self.seek(Seek::equal(index, &[]), false, emit)?;
                self.unindexed(index, emit)
            }
        }
    }

    pub(super) fn scan_label(&self, label: Option<&Key>, each: Each) -> Flow {
        match label.map(|label| label.resolve(self.graph)) {
            Some(None) => Ok(()),
            label => self.scan(label.flatten(), each),
        }
    }

    /// Returns the rarest label that is on every node with edges of these types on these sides.
    pub(super) fn label_of_ends(&self, kinds: &[Key], sides: &[Side]) -> Result<Option<Name>> {
        let (graph, mut rarest) = (self.graph, None);
        // Only the store itself has exact counts.
        if kinds.is_empty() || !self.reads_store() {
            return Ok(None);
        }
        for (label, _) in graph.catalog().names() {
            self.run.budget.tick(1)?;
            let count = graph.node_count(Some(label))?;
            let mut has_all = count > 0 && rarest.is_none_or(|(least, _)| count < least);
            for kind in kinds.iter().filter_map(|kind| kind.resolve(graph)) {
                for side in sides {
                    has_all = has_all
                        && graph.end_count(label, *side, Some(kind))?
                            == graph.edge_count(Some(kind))?;
                }
            }
            rarest = has_all.then_some((count, label)).or(rarest);
        }
        Ok(rarest.map(|(_, label)| label))
    }

    pub(super) fn scan(&self, label: Option<Name>, each: Each) -> Flow {
        let (mut from, mut nodes) = (NodeId(0), Vec::new());
        for fetch_size in fetch_sizes() {
            self.graph.scan(label, from, fetch_size, &mut nodes)?;
            let next = nodes.last().filter(|_| nodes.len() == fetch_size).map(|last| last.0 + 1);
            nodes.drain(..).try_for_each(&mut *each)?;
            let Some(next) = next else { break };
            from = NodeId(next);
        }
        Ok(())
    }

    fn seek(&self, seek: Seek, descending: bool, each: Each) -> Flow {
        let (mut seek, mut nodes) = (if descending { seek.descending() } else { seek }, Vec::new());
        for fetch_size in fetch_sizes() {
            self.graph.seek(&mut seek, fetch_size, &mut nodes)?;
            let is_last = nodes.len() < fetch_size;
            nodes.drain(..).try_for_each(&mut *each)?;
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Visits the nodes that have the index's label but lack its property, and so are not in the
    /// index.
    fn unindexed(&self, index: &Index, each: Each) -> Flow {
        if self.graph.is_complete(index) {
            return Ok(());
        }
        self.scan(Some(index.labels[0]), &mut |node| {
            self.run.budget.tick(1)?;
            if self.graph.property(node.into(), index.keys[0])?.is_null() {
                each(node)
            } else {
                Ok(())
            }
        })
    }

    fn seeks(
        &self,
        index: &Index,
        equal: &[Expr],
        last: &Probe,
        row: &[Value],
    ) -> Result<Vec<Seek>> {
        let mut values = Vec::new();
        self.eval_into(equal, row, &mut values)?;
        // A list is never used as a bound. Null and NaN inside a list affect comparisons in ways
        // that the order of index keys does not reflect.
        let bound = |bound: &Bound<Expr>| -> Result<Bound<Value>> {
            let (Bound::Included(expr) | Bound::Excluded(expr)) = bound else {
                return Ok(Bound::Unbounded);
            };
            Ok(match self.eval(expr, row)? {
                Value::List(_) => Bound::Unbounded,
                value => bound.as_ref().map(|_| value),
            })
        };
        Ok(match last {
            Probe::Range(low, high) => {
                vec![Seek::range(index, &values, bound(low)?.as_ref(), bound(high)?.as_ref())]
            }
            Probe::Prefix(text) => {
                let text = self.eval(text, row)?;
                text.as_str()
                    .map(|text| Seek::starting_with(index, &values, text))
                    .into_iter()
                    .collect()
            }
            Probe::In(list) => {
                let items = self.distinct_items(list, row)?.into_iter();
                items.map(|item| Seek::equal(index, &[&values[..], &[item]].concat())).collect()
            }
        })
    }

    fn distinct_items(&self, list: &Expr, row: &[Value]) -> Result<Vec<Value>> {
        let mut items = self.list(list, row)?.map_or(Vec::new(), |items| items.to_vec());
        items.sort();
        items.dedup();
        Ok(items)
    }
}
