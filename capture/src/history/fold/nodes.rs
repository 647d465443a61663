//! Writes an aggregate into the graph, without touching anything that the user has created.
//!
//! Nodes and edges are updated in place, so a build preserves their identity and whatever the user
//! has attached to them.

use std::collections::BTreeMap;

use chronicle_engine::{Direction, Edge, Entity, Graph, Name, NodeId, Value};
use rustc_hash::FxHashSet;

use super::aggregate::{Aggregate, EdgeKey, Id, Node};
use super::totals::{NodeTotals, Properties, Totals};
use super::{Fold, decay};
use crate::extract::Label;
use crate::history::Result;
use crate::history::schema::ownership::is_derived;

type Ends = (NodeId, Name, NodeId);

impl Fold<'_> {
    /// Adds `growth` to the graph, and replaces the stale nodes and their edges with those in
    /// `refolded`.
    pub fn write(&mut self, growth: Aggregate, refolded: Aggregate) -> Result<()> {
        let dead: Vec<Id> =
            self.stale.iter().filter(|id| !refolded.nodes.contains_key(*id)).cloned().collect();
        for (id, Node { total: more, evidence }) in in_order(growth.nodes) {
            let mut total = self.resolver.entry(self.tx, &id)?.total.clone();
            total.add(&more);
            let node = self.write_node(&id, total, false)?;
            self.cite(node, evidence)?;
        }
        let mut renewed = Vec::new();
        for (id, Node { total, evidence }) in in_order(refolded.nodes) {
            renewed.push((self.write_node(&id, total, true)?, evidence));
        }

        for ((from, kind, to), more) in self.locate(growth.edges)? {
            self.write_edge((from, kind, to), |mut sum| {
                sum.add(&more);
                sum
            })?;
        }
        let wanted = self.locate(refolded.edges)?;
        for (node, evidence) in renewed {
            self.prune(node, evidence, &wanted)?;
        }
        for (ends, sum) in wanted {
            self.write_edge(ends, |_| sum)?;
        }
        dead.iter().try_for_each(|id| self.remove_node(id))
    }

    fn node_of(&mut self, id: &Id) -> Result<Option<NodeId>> {
        Ok(self.resolver.entry(self.tx, id)?.node.map(NodeId))
    }

    /// Resolves the ends of the edges to nodes, and sorts the edges into the order that the store
    /// writes fastest.
    fn locate(
        &mut self,
        edges: impl IntoIterator<Item = (EdgeKey, Totals)>,
    ) -> Result<BTreeMap<Ends, Totals>> {
        let mut located = Vec::new();
        for ((from, link, to), sum) in edges {
            if let (Some(from), Some(to)) = (self.node_of(&from)?, self.node_of(&to)?) {
                located.push(((from, self.names.links[link as usize], to), sum));
            }
        }
        Ok(located.into_iter().collect())
    }

    fn write_node(&mut self, id: &Id, total: NodeTotals, anew: bool) -> Result<NodeId> {
        let (names, label) = (self.names, label_of(id));
        let mut properties = total.properties(label, &names);
        properties.extend(total.description(id, label, self.resolver.log.name(id), &names));

        let entry = self.resolver.entry_mut(self.tx, id)?;
        if label == Label::Screen && (anew || entry.total.text_sources() != total.text_sources()) {
            properties.extend(total.text_properties(&**self.tx, &names)?);
        }
        entry.total = total;
        match entry.node.map(NodeId) {
            Some(node) if self.tx.contains(node)? => {
                let old = properties
                    .iter()
                    .map(|(key, _)| Ok((*key, self.tx.property(node.into(), *key)?)));
                let old = old.collect::<Result<_>>()?;
                self.update(node.into(), &old, properties)?;
                Ok(node)
            }
            _ => {
                let node = self.tx.create_node(&[names.labels[label as usize]], &properties)?;
                entry.node = Some(node.0);
                self.created.push(id.clone());
                self.changed += 1;
                Ok(node)
            }
        }
    }

    /// Creates or updates the one edge with these ends and this type. `change` computes its new
    /// totals from the current ones.
    fn write_edge(
        &mut self,
        (from, kind, to): Ends,
        change: impl FnOnce(Totals) -> Totals,
    ) -> Result<()> {
        let mut edges = Vec::new();
        self.tx.between(from, kind, to, &mut edges)?;
        if let Some(edge) = edges.pop() {
            let old = self.tx.properties(edge.into())?;
            let new = change(Totals::from_properties(&old, &self.names)).properties(&self.names);
            return self.update(edge.into(), &old, new);
        }
        self.tx.create_edge(from, kind, to, &change(Totals::default()).properties(&self.names))?;
        self.changed += 1;
        Ok(())
    }

    /// Sets only the properties that differ, so that rebuilding an unchanged graph writes nothing.
    pub fn update(&mut self, of: Entity, old: &Properties, mut new: Properties) -> Result<()> {
        new.retain(|(key, value)| match (old.iter().find(|(name, _)| name == key), value) {
            (Some((_, Value::Float(was))), Value::Float(now)) if *key == self.names.heat => {
                !decay::is_same(*was, *now)
            }
            (Some((_, was)), now) => was != now,
            (None, now) => !now.is_null(),
        });
        if !new.is_empty() {
            self.tx.set_properties(of, &new)?;
            self.changed += 1;
        }
        Ok(())
    }

    /// Creates a `seen_in` edge from the node to each piece of `evidence` that has not expired.
    fn cite(&mut self, node: NodeId, mut evidence: Vec<u64>) -> Result<()> {
        evidence.sort_unstable();
        for evidence in evidence.into_iter().map(NodeId) {
            if self.tx.contains(evidence)? {
                self.tx.create_edge(node, self.names.seen_in, evidence, &[])?;
                self.changed += 1;
            }
        }
        Ok(())
    }

    /// Deletes the node's derived edges except the `wanted` ones, and makes its `seen_in` edges
    /// lead to exactly `evidence`.
    fn prune(
        &mut self,
        node: NodeId,
        evidence: Vec<u64>,
        wanted: &BTreeMap<Ends, Totals>,
    ) -> Result<()> {
        let mut uncited: FxHashSet<u64> = evidence.into_iter().collect();
        for edge in self.edges_of(node)? {
            let stays = match edge.kind == self.names.seen_in && edge.from == node {
                true => uncited.remove(&edge.to.0),
                false => wanted.contains_key(&(edge.from, edge.kind, edge.to)),
            };
            if !stays
                && self.names.is_derived_edge(edge.kind)
                && is_derived(self.tx, &self.names, edge.other(node))?
            {
                self.tx.delete_edge(edge)?;
                self.changed += 1;
            }
        }
        self.cite(node, uncited.into_iter().collect())
    }

    fn edges_of(&self, node: NodeId) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        self.tx.expand(node, Direction::In, None, &mut edges)?;
        edges.retain(|edge| edge.from != node);
        self.tx.expand(node, Direction::Out, None, &mut edges)?;
        Ok(edges)
    }

    /// Removes a node that no id resolves to any more. If it was merged into another node, whatever
    /// the user added to it moves there. Otherwise such additions keep the node in the graph, with
    /// its id and name but no totals, unless evidence is being forgotten.
    fn remove_node(&mut self, id: &Id) -> Result<()> {
        let entry = self.resolver.entry_mut(self.tx, id)?;
        entry.total = NodeTotals::default();
        let Some(node) = entry.node.take().map(NodeId) else { return Ok(()) };
        if !self.tx.contains(node)? {
            return Ok(());
        }
        self.prune(node, Vec::new(), &BTreeMap::new())?;
        self.strip_claims(node)?;
        let keys = self.names.entity_keys(label_of(id));
        let (derived, own): (Properties, Properties) =
            self.tx.properties(node.into())?.into_iter().partition(|(key, _)| keys.contains(key));
        let labels: Vec<Name> = self
            .tx
            .labels(node)?
            .into_iter()
            .filter(|label| !self.names.is_derived_label(*label))
            .collect();
        let edges = self.edges_of(node)?;
        let successor = match self.resolver.successor(self.tx, id)? {
            Some(successor) => self.node_of(&successor)?,
            None => None,
        };
        if let Some(successor) = successor {
            self.transfer_user_data(node, successor, own, &labels, &edges)?;
        } else if !(self.erasing || own.is_empty() && labels.is_empty() && edges.is_empty()) {
            self.resolver.entry_mut(self.tx, id)?.node = Some(node.0);
            let totals =
                derived.iter().filter(|(key, _)| ![self.names.id, self.names.name].contains(key));
            return self.update(
                node.into(),
                &derived,
                totals.map(|(key, _)| (*key, Value::Null)).collect(),
            );
        }
        self.tx.detach(node)?;
        self.tx.delete_node(node)?;
        self.changed += 1;
        Ok(())
    }

    fn transfer_user_data(
        &mut self,
        node: NodeId,
        successor: NodeId,
        own: Properties,
        labels: &[Name],
        edges: &[Edge],
    ) -> Result<()> {
        for (key, value) in own {
            if self.tx.property(successor.into(), key)?.is_null() {
                self.tx.set_properties(successor.into(), &[(key, value)])?;
            }
        }
        for label in labels {
            self.tx.set_label(successor, *label, true)?;
        }
        for edge in edges {
            let [from, to] =
                [edge.from, edge.to].map(|end| if end == node { successor } else { end });
            let properties = self.tx.properties((*edge).into())?;
            self.tx.create_edge(from, edge.kind, to, &properties)?;
        }
        Ok(())
    }
}

fn label_of(id: &str) -> Label {
    Label::of(id).map_or(Label::Topic, |(label, _)| label)
}

/// Sorts nodes by the time at which they were first seen, so that nodes that were seen together are
/// stored together.
fn in_order(nodes: impl IntoIterator<Item = (Id, Node)>) -> Vec<(Id, Node)> {
    let mut nodes: Vec<_> = nodes.into_iter().collect();
    nodes.sort_by(|a, b| (a.1.total.sum.first, &a.0).cmp(&(b.1.total.sum.first, &b.0)));
    nodes
}
