//! Reads the options that choose the part of the graph on which an algorithm runs, and follows the
//! edges of that part.

use chronicle_engine::{Direction, Edge, Graph, Name, NodeId};

use crate::budget::Meter;
use crate::host::Context;
use crate::procedures::arguments::{Fields, invalid};
use crate::procedures::scan::each_node;
use crate::{Result, Value};

/// The options that every algorithm takes.
const OPTIONS: [&str; 6] = ["labels", "nodes", "types", "direction", "weight", "defaultWeight"];
/// Sums of weights up to this one, and products of two such sums, cannot overflow.
const MAX_WEIGHT: f64 = 1e100;

pub const OUTGOING: &[Direction] = &[Direction::Out];
pub const INCOMING: &[Direction] = &[Direction::In];
pub const BOTH: &[Direction] = &[Direction::Out, Direction::In];

/// Some nodes, and some of the edges between them.
pub struct Selection<'c> {
    graph: &'c dyn Graph,
    meter: &'c Meter<'c>,
    /// A node must have one of these labels.
    labels: Option<Vec<Name>>,
    /// A node must be one of these, which are sorted.
    nodes: Option<Vec<NodeId>>,
    /// The edges to follow from a node. A type of `None` stands for any type.
    steps: Vec<(Option<Name>, Direction)>,
    pub is_undirected: bool,
    weight: Option<Weight>,
}

struct Weight {
    property: String,
    key: Option<Name>,
    default: Option<f64>,
}

/// Reads an algorithm's options, which are the common ones and its `own`.
pub fn options<'v>(value: &'v Value, own: &[&str]) -> Result<Fields<'v>> {
    Fields::only(value, &[&OPTIONS, own].concat())
}

impl<'c> Selection<'c> {
    /// Selects the whole graph, but none of its edges.
    pub fn new(context: &Context<'c>) -> Self {
        let Context { graph, meter, .. } = *context;
        let steps = Vec::new();
        Self { graph, meter, labels: None, nodes: None, steps, is_undirected: false, weight: None }
    }

    /// Selects what the options say. If `directions` is given, it overrides the option.
    pub fn read(
        context: &Context<'c>,
        options: Fields,
        directions: Option<&[Direction]>,
    ) -> Result<Self> {
        let mut selection = Self::new(context);
        let asked = options.get("direction", "'OUTGOING', 'INCOMING' or 'BOTH'", direction)?;
        let directions = directions.or(asked).unwrap_or(OUTGOING);
        match selection.names(options, "types")? {
            Some(types) => types.iter().for_each(|kind| selection.follow(Some(*kind), directions)),
            None => selection.follow(None, directions),
        }
        selection.is_undirected = directions == BOTH;
        selection.labels = selection.names(options, "labels")?;
        if let Some(nodes) = options.get("nodes", "a list of nodes", Value::as_list)? {
            let node = |node: &Value| {
                node.as_node().ok_or_else(|| invalid("`nodes` must be a list of nodes"))
            };
            let nodes = nodes.iter().filter(|node| !node.is_null()).map(node);
            selection.nodes = Some(distinct(context.meter.collect(nodes)?));
        }
        let default = options.get("defaultWeight", "a number from 0 to 1e100", as_weight)?;
        if let Some(property) = options.string("weight")? {
            selection.weigh_by(property, default);
        }
        Ok(selection)
    }

    /// Reads one name or a list of them, and leaves out those that the graph does not know.
    fn names(&self, options: Fields, key: &str) -> Result<Option<Vec<Name>>> {
        let texts = options.get(key, "a string or a list of strings", |value| {
            let texts = value.as_list().unwrap_or(std::slice::from_ref(value));
            texts.iter().map(Value::as_str).collect::<Option<Vec<_>>>()
        })?;
        let Some(texts) = texts else { return Ok(None) };
        self.meter.tick(texts.len())?;
        let names = texts.into_iter().filter_map(|text| self.graph.catalog().find(text));
        Ok(Some(distinct(names.collect())))
    }

    /// Adds the edges of one type, or of any type.
    pub fn follow(&mut self, kind: Option<Name>, directions: &[Direction]) {
        self.steps.extend(directions.iter().map(|direction| (kind, *direction)));
    }

    pub fn weigh_by(&mut self, property: &str, default: Option<f64>) {
        let key = self.graph.catalog().find(property);
        self.weight = Some(Weight { property: property.into(), key, default });
    }

    pub fn unweighted(self) -> Self {
        Self { weight: None, ..self }
    }

    pub fn is_weighted(&self) -> bool {
        self.weight.is_some()
    }

    pub fn contains(&self, node: NodeId) -> Result<bool> {
        if self.nodes.as_ref().is_some_and(|nodes| nodes.binary_search(&node).is_err()) {
            return Ok(false);
        }
        let Some(labels) = &self.labels else { return Ok(self.graph.contains(node)?) };
        for label in labels {
            self.meter.tick(1)?;
            if self.graph.has_label(node, *label)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the nodes in order of id.
    pub fn nodes(&self) -> Result<Vec<NodeId>> {
        let mut found = Vec::new();
        let mut add = |node| self.meter.charge(size_of::<NodeId>()).map(|()| found.push(node));
        match (&self.nodes, &self.labels) {
            (Some(nodes), _) => {
                for node in nodes {
                    self.meter.tick(1)?;
                    if self.contains(*node)? {
                        add(*node)?;
                    }
                }
            }
            (None, Some(labels)) => {
                for label in labels {
                    each_node(self.graph, Some(*label), self.meter, &mut add)?;
                }
            }
            (None, None) => each_node(self.graph, None, self.meter, &mut add)?,
        }
        Ok(distinct(found))
    }

    /// Replaces `edges` with those that can be followed from `node`, each once. Their other ends
    /// may be outside the selection.
    pub fn edges(&self, node: NodeId, edges: &mut Vec<Edge>) -> Result<()> {
        edges.clear();
        for (kind, direction) in &self.steps {
            self.graph.expand(node, *direction, *kind, edges)?;
            self.meter.require_room(size_of_val(&edges[..]))?;
        }
        // A loop is found in both directions.
        if self.steps.len() > 1 && edges.iter().any(|edge| edge.from == edge.to) {
            *edges = distinct(std::mem::take(edges));
        }
        self.meter.tick(edges.len())
    }

    pub fn weight(&self, edge: Edge) -> Result<f64> {
        let Some(Weight { property, key, default }) = &self.weight else { return Ok(1.0) };
        let Some(key) = key else {
            return default.ok_or_else(|| {
                invalid(format!("no relationship has the weight property `{property}`"))
                    .with_hint("check its spelling, or give a default weight")
            });
        };
        let value = self.graph.property(edge.into(), *key)?;
        if value.is_null() {
            return Ok(default.unwrap_or(1.0));
        }
        as_weight(&value).ok_or_else(|| {
            let found = match value.as_float() {
                Some(number) if number < 0.0 => "negative".into(),
                Some(number) => format!("{number:e}"),
                None => format!("of type {}", value.type_name()),
            };
            invalid(format!("the weight `{property}` of relationship {} is {found}", edge.id))
                .with_hint("a weight must be a number from 0 to 1e100")
        })
    }
}

pub fn as_weight(value: &Value) -> Option<f64> {
    value.as_float().filter(|weight| (0.0..=MAX_WEIGHT).contains(weight)).map(f64::abs)
}

fn direction(value: &Value) -> Option<&'static [Direction]> {
    match value.as_str()?.to_ascii_uppercase().as_str() {
        "OUTGOING" | "OUT" => Some(OUTGOING),
        "INCOMING" | "IN" => Some(INCOMING),
        "BOTH" => Some(BOTH),
        _ => None,
    }
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
