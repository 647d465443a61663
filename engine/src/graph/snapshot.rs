//! Reading a store as it was at one moment.

use std::sync::Arc;

use crate::graph::store::FileGuard;
use crate::index::range::seek::split_key;
use crate::layout::adjacency::chunk::Link;
use crate::layout::records::Records;
use crate::layout::records::block::Field;
use crate::layout::records::record::{Cell, Record, read_labels};
use crate::storage::cache::CacheGuard;
use crate::storage::header::Counter;
use crate::storage::table::{Keyspace, Table, prefix_end};
use crate::text::{self, Hit, TextQuery};
use crate::{
    Catalog, Direction, Edge, Entity, Graph, Keep, Name, NodeId, Number, Result, Seek, Store, Value,
};

/// A store at one commit. Holding one keeps the file from reusing freed pages, so drop it soon.
pub struct Snapshot {
    pub(crate) table: Table,
    pub(crate) store: Store,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) data: CacheGuard,
    _guard: FileGuard,
}

/// A zero ends the name of the side table, so no table's keys fall among another's.
pub(crate) fn side_key(table: &str, key: &[u8]) -> Vec<u8> {
    Keyspace::Side.key(&[table.as_bytes(), &[0], key])
}

impl Snapshot {
    pub(crate) fn new(store: &Store, table: Table, guard: FileGuard) -> Result<Self> {
        let data = store.cache().check_out(&table)?;
        let catalog = store.catalog(&table, data.header.get(Counter::CatalogStamp))?;
        Ok(Self { table, store: store.clone(), catalog, data, _guard: guard })
    }

    /// Whether a property was ever stored under this name.
    #[doc(hidden)]
    pub fn is_key(&self, name: Name) -> bool {
        self.catalog.is_key(name)
    }

    /// A value from a side table: bytes that a host keeps beside the graph, in its transactions.
    #[doc(hidden)]
    pub fn side_get(&self, table: &str, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.table.get(&side_key(table, key), |value| Ok(value.to_vec()))
    }

    /// Visits a side table's keys from `from` up to but without `to`, or to its end, for as long
    /// as `visit` returns true.
    #[doc(hidden)]
    pub fn side_range(
        &self,
        table: &str,
        from: &[u8],
        to: Option<&[u8]>,
        reverse: bool,
        mut visit: impl FnMut(&[u8], &[u8]) -> bool,
    ) -> Result<()> {
        let start = side_key(table, &[]);
        let to = to.map_or_else(|| prefix_end(&start), |to| side_key(table, to));
        let from = side_key(table, from);
        self.table.scan(&from, &to, reverse, |key, value| Ok(visit(&key[start.len()..], value)))
    }

    /// A side table's keys and values that start with `prefix`, in order.
    #[doc(hidden)]
    pub fn side_prefix(&self, table: &str, prefix: &[u8]) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let mut found = Vec::new();
        self.side_range(table, prefix, None, false, |key, value| {
            let within = key.starts_with(prefix);
            found.extend(within.then(|| (key.to_vec(), value.to_vec())));
            within
        })?;
        Ok(found)
    }

    #[inline]
    fn records(&self, of: Entity) -> (&Records, u64) {
        match of {
            Entity::Node(node) => (&self.data.nodes, node.0),
            Entity::Edge(edge) => (&self.data.edges, edge.id),
        }
    }

    pub(crate) fn record(&self, of: Entity) -> Result<Record> {
        let (records, id) = self.records(of);
        records.record(&self.table, id)
    }

    /// Appends the edges of the links in a range, if `keep` accepts their other ends.
    #[inline]
    fn links(
        &self,
        direction: Direction,
        (from, to): (Link, Link),
        into: &mut Vec<Edge>,
        mut keep: impl FnMut(NodeId) -> bool,
    ) -> Result<()> {
        let set =
            if direction == Direction::Out { &self.data.outgoing } else { &self.data.incoming };
        set.range(
            &self.table,
            from,
            to,
            #[inline(always)]
            |link| {
                let (near, far) = (NodeId(link.owner), NodeId(link.other));
                let (from, to) =
                    if direction == Direction::Out { (near, far) } else { (far, near) };
                if keep(far) {
                    into.push(Edge { id: link.edge, kind: Name(link.kind), from, to });
                }
                true
            },
        )
    }
}

/// The first and the last link that a node can have of one type, or of all.
fn links_of(node: NodeId, kind: Option<Name>) -> (Link, Link) {
    let from = Link { owner: node.0, kind: kind.map_or(0, |k| k.0), ..Link::default() };
    (from, Link { owner: node.0, kind: kind.map_or(u32::MAX, |k| k.0), ..Link::MAX })
}

impl Graph for Snapshot {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn contains(&self, node: NodeId) -> Result<bool> {
        self.data.labels.of(None).has(&self.table, node)
    }

    fn labels(&self, node: NodeId) -> Result<Vec<Name>> {
        let mut labels = Vec::new();
        self.data.nodes.cell(&self.table, node.0, Field::LABELS, |cell| {
            read_labels(cell, |label| labels.push(label))
        })?;
        Ok(labels)
    }

    fn has_label(&self, node: NodeId, label: Name) -> Result<bool> {
        self.data.labels.of(Some(label)).has(&self.table, node)
    }

    fn property(&self, of: Entity, key: Name) -> Result<Value> {
        let (records, id) = self.records(of);
        records.cell(&self.table, id, Field::of(key), |cell| {
            cell.map_or(Ok(Value::Null), |cell| self.load(cell))
        })
    }

    fn number(&self, of: &Value, key: Name) -> Number {
        let (records, id) = match of {
            Value::Node(node) => (&self.data.nodes, node.0),
            Value::Edge(edge) => (&self.data.edges, edge.id),
            _ => return Number::NONE,
        };
        let number = records.cell(&self.table, id, Field::of(key), |cell| {
            Ok(match cell {
                Some(Cell::Int(int)) => int.into(),
                Some(Cell::Float(bits)) => f64::from_bits(bits).into(),
                _ => Number::NONE,
            })
        });
        number.unwrap_or(Number::NONE)
    }

    fn properties(&self, of: Entity) -> Result<Vec<(Name, Value)>> {
        let ((records, id), mut all) = (self.records(of), Vec::with_capacity(8));
        let mut outcome = Ok(());
        records.visit(&self.table, id, |field, cell| {
            match field.key().map(|key| (key, self.load(cell))) {
                Some((key, Ok(value))) => all.push((key, value)),
                Some((_, Err(error))) => outcome = Err(error),
                None => {}
            }
        })?;
        outcome.map(|()| all)
    }

    fn expand(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        self.links(direction, links_of(node, kind), into, |_| true)
    }

    fn expand_to(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        label: Name,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        let (mut bitmap, mut outcome) = (self.data.labels.of(Some(label)), Ok(()));
        self.links(
            direction,
            links_of(node, kind),
            into,
            #[inline(always)]
            |other| {
                bitmap.has(&self.table, other).unwrap_or_else(|error| {
                    outcome = Err(error);
                    false
                })
            },
        )?;
        outcome
    }

    fn between(&self, from: NodeId, kind: Name, to: NodeId, into: &mut Vec<Edge>) -> Result<()> {
        let first = Link { owner: from.0, kind: kind.0, other: to.0, edge: 0 };
        self.links(Direction::Out, (first, Link { edge: u64::MAX, ..first }), into, |_| true)
    }

    fn scan(
        &self,
        label: Option<Name>,
        from: NodeId,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()> {
        let full = into.len().saturating_add(limit);
        self.data.labels.scan(&self.table, label, from, |node| {
            into.extend((into.len() < full).then_some(node));
            into.len() < full
        })
    }

    fn seek(&self, seek: &mut Seek, limit: usize, into: &mut Vec<NodeId>) -> Result<()> {
        if limit == 0 {
            return Ok(());
        }
        let (full, mut last) = (into.len().saturating_add(limit), None);
        self.table.scan(&seek.from, &seek.to, seek.descending, |key, _| {
            into.push(split_key(key)?.1);
            last = (into.len() == full).then(|| key.to_vec());
            Ok(last.is_none())
        })?;
        seek.advance(last);
        Ok(())
    }

    fn node_count(&self, label: Option<Name>) -> Result<u64> {
        Ok(self.data.header.get(Counter::Nodes(label)))
    }

    fn edge_count(&self, kind: Option<Name>) -> Result<u64> {
        Ok(self.data.header.get(Counter::Edges(kind)))
    }

    fn end_count(&self, label: Name, direction: Direction, kind: Option<Name>) -> Result<u64> {
        Ok(self.data.header.get(Counter::Ends(label, direction, kind)))
    }

    fn is_complete(&self, index: &crate::Index) -> bool {
        let labelled =
            index.labels.iter().map(|label| self.data.header.get(Counter::Nodes(Some(*label))));
        self.data.header.get(Counter::Indexed(index.id)) == labelled.sum::<u64>()
    }

    fn search(&self, index: &str, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        text::TextReader::open(self, index)?.search(query, limit, keep)
    }

    fn frequency(&self, index: &str, query: &TextQuery) -> Result<(u64, u64)> {
        text::TextReader::open(self, index)?.frequency(query)
    }
}
