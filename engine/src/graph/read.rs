//! The read interface, which snapshots, write transactions and views all offer.

use crate::text::{Hit, TextQuery};
use crate::vector::{Neighbour, VectorQuery};
use crate::{
    Catalog, Direction, Edge, Entities, Entity, Index, Keep, Map, Name, NodeId, Number, Result,
    Seek, Value,
};

/// Only Chronicle's own crates implement [`Graph`], so adding a method to it breaks no other crate.
pub(crate) mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Snapshot {}
    impl Sealed for crate::Viewed<'_> {}
}

/// A property graph that does not change while it is borrowed.
///
/// A method that takes `into` appends to it. A node that does not exist has no labels, properties
/// or edges. Reading records costs one seek for each 64 consecutive ids, and testing a label costs
/// one for each 4,096. What has been read is cached, up to a limit.
pub trait Graph: sealed::Sealed {
    fn catalog(&self) -> &Catalog;

    fn contains(&self, node: NodeId) -> Result<bool>;

    fn labels(&self, node: NodeId) -> Result<Vec<Name>>;

    fn has_label(&self, node: NodeId, label: Name) -> Result<bool>;

    /// Returns a property, or null if it is absent. A value over 128 bytes costs an extra seek.
    fn property(&self, of: Entity, key: Name) -> Result<Value>;

    /// Reads a numeric property of the node or edge in `of`, more cheaply than [`Graph::property`].
    /// For any other value, and on any failure, it returns [`Number::NONE`]. The caller must then
    /// ask [`Graph::property`].
    #[doc(hidden)]
    fn number(&self, _of: &Value, _key: Name) -> Number {
        Number::NONE
    }

    /// Appends what [`Graph::number`] gives for each entity, at less cost.
    #[doc(hidden)]
    fn numbers(&self, of: Entities, key: Name, into: &mut Vec<Number>) {
        let number = |of: Value| self.number(&of, key);
        match of {
            Entities::Nodes(nodes) => into.extend(nodes.iter().map(|it| number((*it).into()))),
            Entities::Edges(edges) => into.extend(edges.iter().map(|it| number((*it).into()))),
        }
    }

    /// Appends for each entity whether its property equals `text`, without building a value. For
    /// anything but a short string, and on any failure, it appends `None`. The caller must then ask
    /// [`Graph::property`].
    #[doc(hidden)]
    fn equal_texts(&self, of: Entities, _key: Name, _text: &str, into: &mut Vec<Option<bool>>) {
        into.resize(into.len() + of.len(), None);
    }

    fn properties(&self, of: Entity) -> Result<Vec<(Name, Value)>>;

    /// Appends a node's edges of one type, or of all types. It costs one seek, and then one chunk
    /// for each 100 to 200 edges, and it loads no properties. A loop is both outgoing and incoming.
    fn expand(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        into: &mut Vec<Edge>,
    ) -> Result<()>;

    /// Works like [`Graph::expand`], but appends only the edges whose other end has `label`.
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

    /// Works like [`Graph::expand`], or like [`Graph::expand_to`] if there is a label, but may give up
    /// once it has seen `limit` edges. It returns whether it has appended them all.
    #[doc(hidden)]
    fn expand_few(
        &self,
        node: NodeId,
        (direction, kind, label): (Direction, Option<Name>, Option<Name>),
        _limit: usize,
        into: &mut Vec<Edge>,
    ) -> Result<bool> {
        match label {
            Some(label) => self.expand_to(node, direction, kind, label, into)?,
            None => self.expand(node, direction, kind, into)?,
        }
        Ok(true)
    }

    /// Appends the edges of the first of `nodes` as [`Graph::expand_few`] does without a limit, and
    /// may go on to some of the next. After each node, it pushes the length of `into` to `ends`.
    #[doc(hidden)]
    fn expand_each(
        &self,
        nodes: &[NodeId],
        way: (Direction, Option<Name>, Option<Name>),
        into: &mut Vec<Edge>,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        if let Some(node) = nodes.first() {
            self.expand_few(*node, way, usize::MAX, into)?;
            ends.push(into.len());
        }
        Ok(())
    }

    /// Appends the edges of one type from one node to another. It costs one seek, however many
    /// other edges the nodes have.
    fn between(&self, from: NodeId, kind: Name, to: NodeId, into: &mut Vec<Edge>) -> Result<()>;

    /// Works like [`Graph::between`], for the edges on one side of `node`. It is faster if the same
    /// node is asked about many others, because it searches that node's own list.
    #[doc(hidden)]
    fn edges_with(
        &self,
        node: NodeId,
        (direction, kind): (Direction, Name),
        other: NodeId,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        match direction {
            Direction::Out => self.between(node, kind, other, into),
            Direction::In => self.between(other, kind, node, into),
        }
    }

    /// Appends up to `limit` nodes that have a label, or any nodes, in order of id from `from` on.
    fn scan(
        &self,
        label: Option<Name>,
        from: NodeId,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()>;

    /// Appends the next `limit` nodes of an index range, or fewer at the end of the range. Each
    /// call costs one seek.
    fn seek(&self, seek: &mut Seek, limit: usize, into: &mut Vec<NodeId>) -> Result<()>;

    /// Counts the nodes that have a label, or all nodes. A store has the number ready, but a view
    /// has to count.
    fn node_count(&self, label: Option<Name>) -> Result<u64>;

    /// Counts the edges of one type, or all edges. A store has the number ready, but a view has to
    /// count.
    fn edge_count(&self, kind: Option<Name>) -> Result<u64>;

    /// Returns how many edges leave or reach the nodes that have a label, or an upper bound on
    /// that. It costs as much as [`Graph::edge_count`].
    #[doc(hidden)]
    fn end_count(&self, _label: Name, _: Direction, kind: Option<Name>) -> Result<u64> {
        self.edge_count(kind)
    }

    /// Whether a range or unique index is known to hold every node that has its label. This reads
    /// nothing.
    #[doc(hidden)]
    fn is_complete(&self, _: &Index) -> bool {
        false
    }

    /// Estimates how many entries of a range index have the same values, from a few keys at each of
    /// its ends. It costs two seeks.
    #[doc(hidden)]
    fn entries_per_value(&self, _: &Index) -> Result<f64> {
        Ok(1.0)
    }

    /// Returns the best `limit` matches in a full-text index that `keep` accepts, ranked by BM25.
    ///
    /// A snapshot finds its own texts, with one exception. If the index holds over 32 MB of text,
    /// and either has had over 4,096 changes since the snapshot or was restored, the snapshot's nodes
    /// are matched by their latest texts. While another thread or process builds an index of that
    /// size, this fails with [`Error::Rebuilding`](crate::Error::Rebuilding).
    fn search(&self, index: &str, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>>;

    /// Returns roughly how many nodes of a full-text index match, and how many nodes it has in all.
    /// A [`View`](crate::View) gives the numbers of its base. A caller uses them to weigh a word by
    /// its rarity.
    #[doc(hidden)]
    fn frequency(&self, index: &str, query: &TextQuery) -> Result<(u64, u64)>;

    /// Returns the nodes or edges of a vector index that are nearest to a vector, best first. It
    /// fails with [`Error::Unstorable`](crate::Error::Unstorable) if the index could not hold that
    /// vector.
    ///
    /// A snapshot finds its own properties. It finds a supplied vector only while the node's values
    /// are still the snapshot's, unless the index has had over 4,096 changes since or was restored.
    #[doc(hidden)]
    fn nearest(&self, index: &str, query: &VectorQuery) -> Result<Vec<Neighbour>>;

    /// Returns the vector that an index has for each node, if any. A supplied vector comes back
    /// rounded, and with length one if the index compares by cosine.
    #[doc(hidden)]
    fn vectors(&self, index: &str, nodes: &[NodeId]) -> Result<Vec<Option<Vec<f64>>>>;

    /// Returns a property, given the text of its key.
    fn get(&self, of: Entity, key: &str) -> Result<Value> {
        self.catalog().find(key).map_or(Ok(Value::Null), |key| self.property(of, key))
    }

    /// Returns all properties, under the texts of their keys.
    fn property_map(&self, of: Entity) -> Result<Map> {
        let properties = self.properties(of)?.into_iter();
        Ok(properties.map(|(key, value)| (self.catalog().text(key), value)).collect())
    }

    /// Returns the first node that has this label and property value. It uses an index if a
    /// suitable one exists, and scans the label otherwise.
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
