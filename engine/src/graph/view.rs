//! Shows part of a graph, with some values and edges of its own, through the same read interface.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::Entry;
use std::panic::UnwindSafe;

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

/// Computes the properties of one of several nodes or edges, given its position among them.
type Computer = Box<dyn Fn(usize) -> Properties + Send + UnwindSafe>;

/// Says where a view has its own properties of a node or an edge.
enum Own {
    Stored(Box<[(Name, Value)]>),
    Computed { computer: u32, position: u32 },
}

/// Says what a [`Viewed`] graph shows. It starts empty, and its cost depends only on what it shows.
#[derive(Default)]
pub struct View {
    nodes: FxHashMap<NodeId, Own>,
    /// The keys of `nodes`, which are sorted on first use.
    sorted_nodes: OnceCell<Vec<NodeId>>,
    base_kinds: Vec<Name>,
    own_edges: Vec<Own>,
    computers: Vec<Computer>,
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
        self.insert_node(node, Own::Stored(overrides.into()));
    }

    /// Works like [`View::show_node`] for many nodes, but keeps none of their overrides. Whenever a
    /// node is read, `overrides` is called with its position in `nodes`.
    #[doc(hidden)]
    pub fn show_computed_nodes(
        &mut self,
        nodes: impl IntoIterator<Item = NodeId>,
        overrides: impl Fn(usize) -> Vec<(Name, Value)> + Send + UnwindSafe + 'static,
    ) {
        for (node, own) in nodes.into_iter().zip(self.computed_by(Box::new(overrides))) {
            self.insert_node(node, own);
        }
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
        self.insert_edge((from, kind, to), Own::Stored(properties.into()));
    }

    /// Works like [`View::add_edge`] for many edges, but keeps none of their properties. Whenever an
    /// edge is read, `properties` is called with its position in `edges`.
    #[doc(hidden)]
    pub fn add_computed_edges(
        &mut self,
        edges: impl IntoIterator<Item = (NodeId, Name, NodeId)>,
        properties: impl Fn(usize) -> Vec<(Name, Value)> + Send + UnwindSafe + 'static,
    ) {
        for (edge, own) in edges.into_iter().zip(self.computed_by(Box::new(properties))) {
            self.insert_edge(edge, own);
        }
    }

    fn computed_by(&mut self, computer: Computer) -> impl Iterator<Item = Own> + use<> {
        self.computers.push(computer);
        let computer = self.computers.len() as u32 - 1;
        (0..).map(move |position| Own::Computed { computer, position })
    }

    fn insert_node(&mut self, node: NodeId, own: Own) {
        self.indexes.get_mut().clear();
        self.sorted_nodes.take();
        self.nodes.insert(node, own);
    }

    fn insert_edge(&mut self, (from, kind, to): (NodeId, Name, NodeId), own: Own) {
        let edge = Edge { id: FIRST_OWN_EDGE + self.own_edges.len() as u64, kind, from, to };
        self.own_edges.push(own);
        self.outgoing.entry(from).or_default().push(edge);
        self.incoming.entry(to).or_default().push(edge);
    }

    fn sorted_nodes(&self) -> &[NodeId] {
        self.sorted_nodes.get_or_init(|| {
            let mut nodes: Vec<NodeId> = self.nodes.keys().copied().collect();
            nodes.sort_unstable();
            nodes
        })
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
    fn layers(&self, of: Entity) -> (Cow<'_, [(Name, Value)]>, bool) {
        let own = match of {
            Entity::Node(node) => self.view.nodes.get(&node),
            Entity::Edge(edge) => match edge.id.checked_sub(FIRST_OWN_EDGE) {
                Some(at) => self.view.own_edges.get(at as usize),
                None => return (Cow::default(), true),
            },
        };
        let properties = match own {
            None => return (Cow::default(), false),
            Some(Own::Stored(properties)) => Cow::Borrowed(&**properties),
            Some(Own::Computed { computer, position }) => {
                Cow::Owned(self.view.computers[*computer as usize](*position as usize))
            }
        };
        (properties, matches!(of, Entity::Node(_)))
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
        let nodes = self.view.sorted_nodes();
        for node in &nodes[nodes.partition_point(|node| *node < from)..] {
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
        for node in self.view.sorted_nodes() {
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
        let nodes = self.view.sorted_nodes().iter().copied();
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
