//! The read interface, which snapshots, write transactions and views all offer.

use crate::text::{Hit, TextQuery};
use crate::{
    Catalog, Direction, Edge, Entity, Index, Keep, Map, Name, NodeId, Number, Result, Seek, Value,
};

/// Only this crate implements [`Graph`], so that it can gain methods.
mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Snapshot {}
    impl Sealed for crate::Viewed<'_> {}
}

/// A property graph that does not change while it is borrowed.
///
/// Methods that take `into` append to it. A node that is not there has no labels, properties or
/// edges. Reading a record costs one seek for each 64 consecutive ids, and testing a label one for
/// each 4,096. What has been read is kept in memory, within a limit.
pub trait Graph: sealed::Sealed {
    fn catalog(&self) -> &Catalog;

    fn contains(&self, node: NodeId) -> Result<bool>;

    fn labels(&self, node: NodeId) -> Result<Vec<Name>>;

    fn has_label(&self, node: NodeId, label: Name) -> Result<bool>;

    /// Null if absent. A value over 128 bytes costs another seek.
    fn property(&self, of: Entity, key: Name) -> Result<Value>;

    /// A property of the node or edge in `of`, more cheaply, if it is a number. For anything else,
    /// a failure too, this gives none, and [`Graph::property`] has the answer.
    #[doc(hidden)]
    fn number(&self, _of: &Value, _key: Name) -> Number {
        Number::NONE
    }

    fn properties(&self, of: Entity) -> Result<Vec<(Name, Value)>>;

    /// A node's edges of one type, or of all. One seek, then one chunk for each hundred or two.
    /// Loads no properties. A loop is both outgoing and incoming.
    fn expand(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        into: &mut Vec<Edge>,
    ) -> Result<()>;

    /// As [`Graph::expand`], but only the edges whose other end has `label`.
    fn expand_to(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        label: Name,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        let mut edges = Vec::new();
        self.expand(node, direction, kind, &mut edges)?;
        for edge in edges {
            into.extend(self.has_label(edge.other(node), label)?.then_some(edge));
        }
        Ok(())
    }

    /// The edges of one type from one node to another. One seek, however many others they have.
    fn between(&self, from: NodeId, kind: Name, to: NodeId, into: &mut Vec<Edge>) -> Result<()>;

    /// Up to `limit` nodes with a label, or any nodes, in order of id and starting at `from`.
    fn scan(
        &self,
        label: Option<Name>,
        from: NodeId,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()>;

    /// The next `limit` nodes of an index range, or fewer at its end. One seek a call.
    fn seek(&self, seek: &mut Seek, limit: usize, into: &mut Vec<NodeId>) -> Result<()>;

    /// Reads nothing in a store; a view counts.
    fn node_count(&self, label: Option<Name>) -> Result<u64>;

    /// Reads nothing in a store; a view counts.
    fn edge_count(&self, kind: Option<Name>) -> Result<u64>;

    /// How many edges leave or reach the nodes with a label, or an upper bound. Costs as
    /// [`Graph::edge_count`].
    #[doc(hidden)]
    fn end_count(&self, _label: Name, _: Direction, kind: Option<Name>) -> Result<u64> {
        self.edge_count(kind)
    }

    /// Whether a property index is known to hold every node with its label. Reads nothing.
    #[doc(hidden)]
    fn is_complete(&self, _: &Index) -> bool {
        false
    }

    /// The best `limit` matches in a full-text index that `keep` accepts, by BM25.
    fn search(&self, index: &str, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>>;

    /// About how many nodes of a full-text index match, and how many it has in all, in the whole
    /// store: what it takes to weigh a word by its rarity.
    #[doc(hidden)]
    fn frequency(&self, index: &str, query: &TextQuery) -> Result<(u64, u64)>;

    /// A property by the text of its key.
    fn get(&self, of: Entity, key: &str) -> Result<Value> {
        self.catalog().find(key).map_or(Ok(Value::Null), |key| self.property(of, key))
    }

    /// All properties by the text of their keys.
    fn property_map(&self, of: Entity) -> Result<Map> {
        let properties = self.properties(of)?.into_iter();
        Ok(properties.map(|(key, value)| (self.catalog().text(key), value)).collect())
    }

    /// The first node with this label and property value: a seek if an index serves, or a scan.
    fn find(&self, label: Name, key: Name, value: &Value) -> Result<Option<NodeId>> {
        let mut nodes = Vec::new();
        if let Some(index) = self.catalog().index_on(label, key) {
            self.seek(&mut Seek::equal(index, std::slice::from_ref(value)), 1, &mut nodes)?;
            return Ok(nodes.pop());
        }
        self.scan(Some(label), NodeId(0), usize::MAX, &mut nodes)?;
        for node in nodes {
            if !value.is_null() && self.property(node.into(), key)? == *value {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }
}
