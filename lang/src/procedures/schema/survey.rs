//! Reads which labels, relationship types and properties a graph has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chronicle_engine::{Direction, Edge, Entity, Name, NodeId};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::type_names::TypeName;
use crate::Result;
use crate::host::Context;
use crate::procedures::scan::each_node;

/// The bytes charged for each label set, property and pattern that is found.
const ENTRY_BYTES: usize = 256;

pub type Text = Arc<str>;

/// Describes some nodes or edges.
#[derive(Default)]
pub struct Shape {
    pub count: usize,
    pub properties: BTreeMap<Text, Property>,
}

/// Says how many of them hold a value of each type under one key.
pub type Property = BTreeMap<TypeName, usize>;

/// The number of edges for each start label, type and end label. `None` stands for any node.
pub type Patterns = BTreeMap<(Option<Text>, Text, Option<Text>), usize>;

pub struct Survey<'s> {
    context: &'s Context<'s>,
    /// The nodes with each set of labels.
    nodes: IndexMap<Vec<Name>, Shape, FxBuildHasher>,
    /// The position in `nodes` of each node whose labels were read.
    positions: FxHashMap<NodeId, usize>,
    edges: FxHashMap<Name, Shape>,
    /// The number of edges of each type between two sets of labels.
    ends: FxHashMap<(usize, Name, usize), usize>,
}

impl<'s> Survey<'s> {
    fn new(context: &'s Context<'s>) -> Self {
        let (nodes, positions, edges, ends) = Default::default();
        Self { context, nodes, positions, edges, ends }
    }

    /// Reads the properties of every node.
    pub fn of_nodes(context: &'s Context<'s>) -> Result<Self> {
        let mut survey = Self::new(context);
        each_node(context.graph, None, context.meter, |node| survey.add_node(node))?;
        Ok(survey)
    }

    /// Reads every edge, with or without its properties.
    pub fn of_edges(context: &'s Context<'s>, with_properties: bool) -> Result<Self> {
        let mut survey = Self::new(context);
        each_node(context.graph, None, context.meter, |node| {
            let edges = survey.expand(node, Direction::Out)?;
            edges.into_iter().try_for_each(|edge| survey.add_edge(edge, with_properties))
        })?;
        Ok(survey)
    }

    /// Reads about `size` nodes of each label, evenly spread, and their edges. It reads the
    /// properties of `max_edges` edges of each type at each node.
    pub fn of_sample(context: &'s Context<'s>, size: usize, max_edges: usize) -> Result<Self> {
        let (mut survey, mut sample) = (Self::new(context), BTreeSet::new());
        let labels = label_counts(context)?.into_values().map(|(name, count)| (Some(name), count));
        for (label, count) in labels.chain([(None, context.node_count(None)? as usize)]) {
            let mut turns = (0..count.div_ceil(size).max(1)).cycle();
            each_node(context.graph, label, context.meter, |node| {
                let is_new = turns.next() == Some(0) && sample.insert(node);
                context.meter.charge(if is_new { 2 * size_of::<NodeId>() } else { 0 })
            })?;
        }
        for node in &sample {
            survey.add_node(*node)?;
            let mut edges = survey.expand(*node, Direction::In)?;
            edges.retain(|edge| !sample.contains(&edge.from));
            edges.extend(survey.expand(*node, Direction::Out)?);
            edges.sort_by_key(|edge| edge.kind);
            for edges in edges.chunk_by(|a, b| a.kind == b.kind) {
                for (nth, edge) in edges.iter().enumerate() {
                    survey.add_edge(*edge, nth < max_edges)?;
                }
            }
        }
        survey.find_rare_types()?;
        Ok(survey)
    }

    /// Reads an edge of each type that the sample has missed.
    fn find_rare_types(&mut self) -> Result<()> {
        let (context, types) = (self.context, type_counts(self.context)?.len());
        if self.edges.len() >= types {
            return Ok(());
        }
        each_node(context.graph, None, context.meter, |node| {
            if self.edges.len() < types {
                for edge in self.expand(node, Direction::Out)? {
                    if !self.edges.contains_key(&edge.kind) {
                        self.add_edge(edge, true)?;
                    }
                }
            }
            Ok(())
        })
    }

    fn expand(&self, node: NodeId, direction: Direction) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        self.context.expand(node, direction, None, &mut edges)?;
        self.context.meter.require_room(size_of_val(&edges[..]))?;
        self.context.meter.tick(edges.len()).map(|()| edges)
    }

    fn position(&mut self, node: NodeId) -> Result<usize> {
        if let Some(position) = self.positions.get(&node) {
            return Ok(*position);
        }
        let (mut labels, known) = (self.context.labels(node)?, self.nodes.len());
        labels.sort_unstable();
        let entry = self.nodes.entry(labels);
        let position = entry.index();
        entry.or_default();
        self.context.meter.charge(32 + (self.nodes.len() - known) * ENTRY_BYTES)?;
        self.positions.insert(node, position);
        Ok(position)
    }

    fn add_node(&mut self, node: NodeId) -> Result<()> {
        let position = self.position(node)?;
        self.nodes[position].add(self.context, node.into())
    }

    fn add_edge(&mut self, edge: Edge, with_properties: bool) -> Result<()> {
        let ends = (self.position(edge.from)?, edge.kind, self.position(edge.to)?);
        let count = self.ends.entry(ends).or_default();
        self.context.meter.charge(if *count == 0 { ENTRY_BYTES } else { 0 })?;
        *count += 1;
        let shape = self.edges.entry(edge.kind).or_default();
        if with_properties { shape.add(self.context, edge.into()) } else { Ok(()) }
    }

    fn texts(&self, names: &[Name]) -> BTreeSet<Text> {
        names.iter().map(|name| self.context.catalog().text(*name)).collect()
    }

    /// Describes the nodes that were read, by their sets of labels.
    pub fn label_sets(&self) -> BTreeMap<BTreeSet<Text>, &Shape> {
        let read = self.nodes.iter().filter(|(_, shape)| shape.count > 0);
        read.map(|(labels, shape)| (self.texts(labels), shape)).collect()
    }

    pub fn types(&self) -> BTreeMap<Text, &Shape> {
        self.edges.iter().map(|(kind, shape)| (self.context.catalog().text(*kind), shape)).collect()
    }

    pub fn patterns(&self) -> Result<Patterns> {
        let mut patterns = Patterns::new();
        for ((from, kind, to), count) in &self.ends {
            let [starts, ends] = [from, to].map(|position| {
                let labels = self.nodes.get_index(*position).map_or(&[][..], |(labels, _)| labels);
                self.texts(labels).into_iter().map(Some).chain([None]).collect::<Vec<_>>()
            });
            let kind = self.context.catalog().text(*kind);
            for (start, end) in starts.iter().flat_map(|a| ends.iter().map(move |b| (a, b))) {
                let total = patterns.entry((start.clone(), kind.clone(), end.clone())).or_default();
                self.context.meter.charge(if *total == 0 { ENTRY_BYTES } else { 0 })?;
                *total += count;
            }
        }
        Ok(patterns)
    }
}

impl Shape {
    fn add(&mut self, context: &Context, entity: Entity) -> Result<()> {
        self.count += 1;
        for (key, value) in context.properties(entity)? {
            context.meter.touch(std::slice::from_ref(&value))?;
            let property = self.properties.entry(context.catalog().text(key)).or_default();
            let count = property.entry(TypeName::of(&value)).or_default();
            context.meter.charge(if *count == 0 { ENTRY_BYTES } else { 0 })?;
            *count += 1;
        }
        Ok(())
    }
}

/// The labels or types that are in use, each with its name and its number of nodes or edges.
pub type Counts = BTreeMap<Text, (Name, usize)>;

pub fn label_counts(context: &Context) -> Result<Counts> {
    counts(context, |graph, name| graph.node_count(Some(name)))
}

pub fn type_counts(context: &Context) -> Result<Counts> {
    counts(context, |graph, name| graph.edge_count(Some(name)))
}

fn counts(
    context: &Context,
    count: fn(&dyn chronicle_engine::Graph, Name) -> chronicle_engine::Result<u64>,
) -> Result<Counts> {
    let mut counts = Counts::new();
    for (name, text) in context.catalog().names() {
        context.check()?;
        // The store is asked first, because a view keeps no totals and has to count.
        if count(context.unviewed(), name)? > 0 {
            let found = count(context.graph, name)? as usize;
            context.meter.charge(ENTRY_BYTES)?;
            counts.extend((found > 0).then(|| (text.into(), (name, found))));
        }
    }
    Ok(counts)
}
