//! Shows part of a graph, with some values and edges of its own, through the same read interface.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::index::range::seek::split_key;
use crate::index::range::sorted_keys;
use crate::index::source::NodeSource;
use crate::text::{Hit, TextQuery};
use crate::vector::{self, Neighbour, VectorQuery};
use crate::{Catalog, Direction, Edge, Entity, Graph, Keep, Name, NodeId, Result, Seek, Value};

/// The ids of a view's own edges start here. That is beyond any store's ids, and still small enough
/// to be exact as a JSON number.
const FIRST_OWN_EDGE: u64 = 1 << 48;

type Properties = Vec<(Name, Value)>;

/// Says what a [`Viewed`] graph shows. It starts empty, and its cost depends only on what it shows.
#[derive(Default)]
pub struct View {
    nodes: BTreeMap<NodeId, Properties>,
    base_kinds: Vec<Name>,
    own_properties: Vec<Properties>,
    outgoing: FxHashMap<NodeId, Vec<Edge>>,
    incoming: FxHashMap<NodeId, Vec<Edge>>,
    /// The view builds its own copy of each index on first use, because the base's index holds
    /// nodes that the view hides and values that it overrides.
    indexes: RefCell<FxHashMap<u32, Vec<Vec<u8>>>>,
}

impl View {
    /// Shows a node of the base graph, with `overrides` in place of those properties. A null
    /// override hides the property.
    pub fn show_node(&mut self, node: NodeId, overrides: Vec<(Name, Value)>) {
        self.indexes.get_mut().clear();
        self.nodes.insert(node, overrides);
    }

    pub fn shows(&self, node: NodeId) -> bool {
        self.nodes.contains_key(&node)
    }

    /// Shows the base graph's edges of this type wherever both their ends are shown.
    pub fn show_edges(&mut self, kind: Name) {
        if !self.base_kinds.contains(&kind) {
            self.base_kinds.push(kind);
        }
    }

    /// Adds an edge that only the view has. It is visible if both its ends are shown.
    pub fn add_edge(
        &mut self,
        from: NodeId,
        kind: Name,
        to: NodeId,
        properties: Vec<(Name, Value)>,
    ) {
        let edge = Edge { id: FIRST_OWN_EDGE + self.own_properties.len() as u64, kind, from, to };
        self.own_properties.push(properties);
        self.outgoing.entry(from).or_default().push(edge);
        self.incoming.entry(to).or_default().push(edge);
    }

    /// Applies the view to `base`, which must be the same graph on every call.
    pub fn over<'g>(&'g self, base: &'g dyn Graph) -> Viewed<'g> {
        Viewed { view: self, base }
    }
}

/// A base graph as seen through a [`View`].
pub struct Viewed<'g> {
    view: &'g View,
    base: &'g dyn Graph,
}

impl Viewed<'_> {
    /// Returns the view's own properties of an entity, and whether the base's properties apply too.
    fn layers(&self, of: Entity) -> (&[(Name, Value)], bool) {
        let own = match of {
            Entity::Node(node) => self.view.nodes.get(&node),
            Entity::Edge(edge) => match edge.id.checked_sub(FIRST_OWN_EDGE) {
                Some(at) => self.view.own_properties.get(at as usize),
                None => return (&[], true),
            },
        };
        own.map_or((&[], false), |own| (own, matches!(of, Entity::Node(_))))
    }

    fn is_shown(&self, edge: &Edge) -> bool {
        self.view.shows(edge.from) && self.view.shows(edge.to)
    }
}

impl NodeSource for Viewed<'_> {
    fn nodes_with(&self, label: Name, into: &mut Vec<NodeId>) -> Result<()> {
        self.scan(Some(label), NodeId(0), usize::MAX, into)
    }

    fn node_property(&self, node: NodeId, key: Name) -> Result<Value> {
        self.property(node.into(), key)
    }
}

impl Graph for Viewed<'_> {
    fn catalog(&self) -> &Catalog {
        self.base.catalog()
    }

    fn contains(&self, node: NodeId) -> Result<bool> {
        Ok(self.view.shows(node))
    }

    fn labels(&self, node: NodeId) -> Result<Vec<Name>> {
        if self.view.shows(node) { self.base.labels(node) } else { Ok(Vec::new()) }
    }

    fn has_label(&self, node: NodeId, label: Name) -> Result<bool> {
        Ok(self.view.shows(node) && self.base.has_label(node, label)?)
    }

    fn property(&self, of: Entity, key: Name) -> Result<Value> {
        let (own, has_base) = self.layers(of);
        match own.iter().find(|(name, _)| *name == key) {
            Some((_, value)) => Ok(value.clone()),
            None if has_base => self.base.property(of, key),
            None => Ok(Value::Null),
        }
    }

    fn properties(&self, of: Entity) -> Result<Properties> {
        let (own, has_base) = self.layers(of);
        let mut all = if has_base { self.base.properties(of)? } else { Vec::new() };
        all.retain(|(key, _)| own.iter().all(|(name, _)| name != key));
        all.extend(own.iter().filter(|(_, value)| !value.is_null()).cloned());
        Ok(all)
    }

    fn expand(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        let wanted = |other: Name| kind.is_none_or(|kind| kind == other);
        let own =
            if direction == Direction::Out { &self.view.outgoing } else { &self.view.incoming };
        let own = own.get(&node).into_iter().flatten();
        let mut edges: Vec<Edge> = own.filter(|edge| wanted(edge.kind)).copied().collect();
        for kind in self.view.base_kinds.iter().filter(|kind| wanted(**kind)) {
            self.base.expand(node, direction, Some(*kind), &mut edges)?;
        }
        into.extend(edges.iter().filter(|edge| self.is_shown(edge)));
        Ok(())
    }

    fn between(&self, from: NodeId, kind: Name, to: NodeId, into: &mut Vec<Edge>) -> Result<()> {
        if !(self.view.shows(from) && self.view.shows(to)) {
            return Ok(());
        }
        let own = self.view.outgoing.get(&from).into_iter().flatten();
        into.extend(own.filter(|edge| edge.kind == kind && edge.to == to));
        if self.view.base_kinds.contains(&kind) {
            self.base.between(from, kind, to, into)?;
        }
        Ok(())
    }

    fn scan(
        &self,
        label: Option<Name>,
        from: NodeId,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()> {
        let full = into.len().saturating_add(limit);
        for (node, _) in self.view.nodes.range(from..) {
            if into.len() == full {
                break;
            }
            if label.map_or(Ok(true), |label| self.base.has_label(*node, label))? {
                into.push(*node);
            }
        }
        Ok(())
    }

    fn seek(&self, seek: &mut Seek, limit: usize, into: &mut Vec<NodeId>) -> Result<()> {
        let index = self.catalog().indexes().iter().find(|index| index.id == seek.index);
        let Some(index) = index.filter(|_| limit > 0) else { return Ok(()) };
        let mut built = self.view.indexes.borrow_mut();
        let keys = match built.entry(index.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(sorted_keys(self, index)?),
        };
        let keys = &keys[keys.partition_point(|key| *key < seek.from)..];
        let keys = &keys[..keys.partition_point(|key| *key < seek.to)];
        let mut last = None;
        for step in 0..limit.min(keys.len()) {
            let key = &keys[if seek.descending { keys.len() - 1 - step } else { step }];
            into.push(split_key(key)?.1);
            last = Some(key);
        }
        seek.advance(last.cloned());
        Ok(())
    }

    fn node_count(&self, label: Option<Name>) -> Result<u64> {
        let mut nodes = Vec::new();
        self.scan(label, NodeId(0), usize::MAX, &mut nodes)?;
        Ok(nodes.len() as u64)
    }

    fn edge_count(&self, kind: Option<Name>) -> Result<u64> {
        let (mut count, mut edges) = (0, Vec::new());
        for node in self.view.nodes.keys() {
            self.expand(*node, Direction::Out, kind, &mut edges)?;
            count += edges.drain(..).len() as u64;
        }
        Ok(count)
    }

    fn search(&self, index: &str, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        self.base.search(index, query, limit, &|node| Ok(self.view.shows(node) && keep(node)?))
    }

    fn frequency(&self, index: &str, query: &TextQuery) -> Result<(u64, u64)> {
        self.base.frequency(index, query)
    }

    fn nearest(&self, index: &str, query: &VectorQuery) -> Result<Vec<Neighbour>> {
        let (definition, options) = vector::find(self.catalog(), index)?;
        let nodes = self.view.nodes.keys().copied();
        let mut among: Vec<Entity> = match query.among {
            Some(among) => among.to_vec(),
            None if options.on_edges => {
                let (kind, mut edges) = (definition.labels.first().copied(), Vec::new());
                for node in nodes {
                    (query.check)()?;
                    self.expand(node, Direction::Out, kind, &mut edges)?;
                }
                edges.into_iter().map(Entity::Edge).collect()
            }
            None => nodes.map(Entity::Node).collect(),
        };
        among.retain(|entity| match entity {
            Entity::Node(node) => self.view.shows(*node),
            Entity::Edge(edge) => self.view.base_kinds.contains(&edge.kind) && self.is_shown(edge),
        });
        self.base.nearest(index, &VectorQuery { among: Some(&among), ..*query })
    }

    fn vectors(&self, index: &str, nodes: &[NodeId]) -> Result<Vec<Option<Vec<f64>>>> {
        let found = self.base.vectors(index, nodes)?.into_iter().zip(nodes);
        Ok(found.map(|(vector, node)| vector.filter(|_| self.view.shows(*node))).collect())
    }
}
