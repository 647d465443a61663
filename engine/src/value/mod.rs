//! The values that properties hold and queries compute, and the types that identify nodes, edges
//! and names.
//!
//! This module defines how values compare, hash and print. It reads nothing from a store.
//!
//! May use: nothing else in this crate.

pub(crate) mod number;
pub(crate) mod order;
pub(crate) mod point;
pub(crate) mod temporal;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Point, Temporal};

/// A node's identity within one store. Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u64);

/// A label, an edge type or a property key, represented by its number in the store's `Catalog`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Name(pub u32);

/// An edge's id, type and ends. These never change, so following an edge needs no further read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub id: u64,
    pub kind: Name,
    pub from: NodeId,
    pub to: NodeId,
}

impl Edge {
    /// Returns the end that is not `node`. For a loop, that is `node` itself.
    #[inline]
    pub fn other(&self, node: NodeId) -> NodeId {
        if self.from == node { self.to } else { self.from }
    }
}

/// A walk through the graph from `start`. Each edge may point either way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub start: NodeId,
    pub edges: Vec<Edge>,
}

impl Path {
    /// Returns the nodes in walking order. There is one more node than there are edges.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        let rest = self.edges.iter().scan(self.start, |at, edge| {
            *at = edge.other(*at);
            Some(*at)
        });
        std::iter::once(self.start).chain(rest)
    }
}

/// A map from strings to values, as used for properties, parameters and Cypher maps.
pub type Map = BTreeMap<Arc<str>, Value>;

/// A Cypher value. Cloning one never copies text or lists.
///
/// `Eq`, `Ord` and `Hash` follow the rules of `DISTINCT` and `ORDER BY`. They form a total order in
/// which `1` equals `1.0` and null equals null.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<Map>),
    Temporal(Arc<Temporal>),
    Node(NodeId),
    Edge(Edge),
    Path(Arc<Path>),
    Point(Arc<Point>),
}

impl Value {
    /// Builds a map value from its entries.
    pub fn map<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(Arc::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()))
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// Returns a float, or an integer converted to a float.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) => Some(*value),
            _ => None,
        }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(value) = self { Some(value) } else { None }
    }

    #[inline]
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(value) = self { Some(value) } else { None }
    }

    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(value) = self { Some(value) } else { None }
    }

    #[inline]
    pub fn as_temporal(&self) -> Option<&Temporal> {
        if let Self::Temporal(value) = self { Some(value) } else { None }
    }

    #[inline]
    pub fn as_point(&self) -> Option<&Point> {
        if let Self::Point(value) = self { Some(value) } else { None }
    }

    #[inline]
    pub fn as_node(&self) -> Option<NodeId> {
        if let Self::Node(value) = self { Some(*value) } else { None }
    }

    /// Returns the name of the value's Cypher type, for use in messages.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "NULL",
            Self::Bool(_) => "BOOLEAN",
            Self::Int(_) => "INTEGER",
            Self::Float(_) => "FLOAT",
            Self::Str(_) => "STRING",
            Self::List(_) => "LIST",
            Self::Map(_) => "MAP",
            Self::Temporal(value) => value.type_name(),
            Self::Node(_) => "NODE",
            Self::Edge(_) => "RELATIONSHIP",
            Self::Path(_) => "PATH",
            Self::Point(_) => "POINT",
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i64 => Int, i32 => Int, u32 => Int, f64 => Float,
    &str => Str, String => Str, Arc<str> => Str, Vec<Value> => List, Map => Map,
    Temporal => Temporal, NodeId => Node, Edge => Edge, Path => Path, Point => Point,
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Collects values into a list.
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// A node or an edge. Both can hold properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Entity {
    Node(NodeId),
    Edge(Edge),
}

impl Entity {
    pub(crate) fn id(self) -> u64 {
        match self {
            Self::Node(node) => node.0,
            Self::Edge(edge) => edge.id,
        }
    }

    /// Names the entity in a message.
    pub(crate) fn describe(self) -> String {
        match self {
            Self::Node(node) => format!("node {}", node.0),
            Self::Edge(edge) => format!("relationship {}", edge.id),
        }
    }
}

/// Several nodes or several edges, for reading one property of them all.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Entities<'e> {
    Nodes(&'e [NodeId]),
    Edges(&'e [Edge]),
}

impl Entities<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Nodes(nodes) => nodes.len(),
            Self::Edges(edges) => edges.len(),
        }
    }
}

impl From<NodeId> for Entity {
    fn from(node: NodeId) -> Self {
        Self::Node(node)
    }
}

impl From<Edge> for Entity {
    fn from(edge: Edge) -> Self {
        Self::Edge(edge)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Out,
    In,
}
