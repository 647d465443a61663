//! Reads a store as it was at one commit.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Mutex;

use crate::index::range::seek::split_key;
use crate::index::text::{Hit, TextQuery, TextReader, UsedSearchers};
use crate::layout::adjacency::Adjacency;
use crate::layout::adjacency::chunk::Link;
use crate::layout::codec::{self, Cell, short_text};
use crate::layout::records::block::Field;
use crate::layout::transaction::Transaction;
use crate::storage::cache::lock;
use crate::storage::header::Counter;
use crate::storage::table::{Keyspace, prefix_end};
use crate::vector::{Neighbour, VectorQuery};
use crate::{
    Catalog, Direction, Edge, Entities, Entity, Error, Graph, Keep, Name, NodeId, Number, Result,
    Seek, Store, Value,
};

/// [`Graph::expand_each`] begins no further node once it has this many edges.
const ENOUGH_EDGES: usize = 512;

/// A store as of one commit. The file cannot reuse freed pages while a snapshot is held, so drop it
/// soon.
pub struct Snapshot {
    pub(crate) tx: Transaction,
    pub(super) store: Store,
    searchers: UsedSearchers,
    /// The planner asks for these many times. The key is an index's id and its number of entries.
    entries_per_value: Mutex<BTreeMap<(u32, u64), f64>>,
}

/// Builds a key of a side table. A zero ends the table's name, so that the keys of one table never
/// sort among those of another.
pub(super) fn side_key(table: &str, key: &[u8]) -> Vec<u8> {
    Keyspace::Side.key(&[table.as_bytes(), &[0], key])
}

impl Snapshot {
    pub(super) fn new(store: &Store, tx: Transaction) -> Self {
        Self {
            tx,
            store: store.clone(),
            searchers: UsedSearchers::default(),
            entries_per_value: Mutex::default(),
        }
    }

    /// Returns a value from a side table. Side tables hold bytes that the host program keeps beside
    /// the graph, and writes in the same transactions.
    #[doc(hidden)]
    pub fn side_get(&self, table: &str, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.tx.table.get(&side_key(table, key), |value| Ok(value.to_vec()))
    }

    /// Visits a side table's keys in `from..to`, or from `from` to the end of the table, for as
    /// long as `visit` returns true.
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
        self.tx.table.scan(&from, &to, reverse, |key, value| {
            let key = key.get(start.len()..).ok_or_else(|| Error::damaged("a key is short"))?;
            Ok(visit(key, value))
        })
    }

    /// Returns a side table's keys that start with `prefix`, in order, with their values.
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

    pub(super) fn text_reader(&self, index: &str) -> Result<TextReader<'_>> {
        TextReader::open(
            (&self.tx, &self.searchers),
            &self.store.indexes().text,
            &self.store,
            index,
        )
    }

    /// Returns a function with which another thread can take a snapshot of the same commit. It gives
    /// `None` if the store has changed since, or if this is the snapshot of a write transaction.
    #[doc(hidden)]
    pub fn reopener(&self) -> impl Fn() -> Option<Self> + Sync + '_ {
        let commit = self.tx.table.is_read_only().then_some(self.tx.data.header.commit);
        let store = &self.store;
        move || {
            let commit = commit?;
            store.snapshot().ok().filter(|other| other.tx.data.header.commit == commit)
        }
    }

    /// Reads one property of each entity into the next of `places`, which must all hold null.
    ///
    /// It returns false if a property has over 128 bytes, or cannot be read. The caller must then ask
    /// [`Graph::property`] for each, and so can count their size as it goes.
    #[doc(hidden)]
    #[inline]
    pub fn short_properties<'v>(
        &self,
        of: Entities,
        key: Name,
        mut places: impl Iterator<Item = &'v mut Value>,
    ) -> bool {
        // A null needs no dropping, and the call that would find that out costs more than the read.
        let put = |place: &mut Value, value| std::mem::forget(std::mem::replace(place, value));
        let mut is_whole = true;
        let outcome = self.each_cell(of, key, |cell| match (places.next(), cell) {
            (Some(place), Some(Cell::Int(int))) => put(place, Value::Int(int)),
            (Some(place), Some(Cell::Float(bits))) => put(place, f64::from_bits(bits).into()),
            (Some(place), Some(Cell::Other(bytes))) => match codec::decode(bytes) {
                Ok(value) => put(place, value),
                Err(_) => is_whole = false,
            },
            (_, cell) => is_whole &= cell.is_none(),
        });
        is_whole && outcome.is_ok()
    }

    /// Counts the edges that [`Graph::expand`] would list. It costs one step for each chunk of them.
    #[doc(hidden)]
    pub fn degree(&self, node: NodeId, direction: Direction, kind: Option<Name>) -> Result<usize> {
        let (from, to) = links_of(node, kind);
        self.adjacency(direction).count(&self.tx.table, from, to)
    }

    #[inline]
    fn adjacency(&self, direction: Direction) -> &Adjacency {
        if direction == Direction::Out { &self.tx.data.outgoing } else { &self.tx.data.incoming }
    }

    /// Appends the edges of the links in a range, if `keep` accepts their other ends. It stops
    /// after `limit` links, and returns whether it has seen them all.
    #[inline(always)]
    fn links(
        &self,
        direction: Direction,
        (from, to): (Link, Link),
        mut limit: usize,
        into: &mut Vec<Edge>,
        mut keep: impl FnMut(NodeId) -> bool,
    ) -> Result<bool> {
        self.adjacency(direction).range(
            &self.tx.table,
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
                limit = limit.saturating_sub(1);
                limit > 0
            },
        )?;
        Ok(limit > 0)
    }

    /// Appends what `read` makes of one property of each entity. After a failure, it gives `read`
    /// no cell.
    #[inline]
    fn cells<T: Clone>(
        &self,
        of: Entities,
        key: Name,
        into: &mut Vec<T>,
        read: impl Fn(Option<Cell>) -> T,
    ) {
        let end = into.len() + of.len();
        into.reserve(of.len());
        if self.each_cell(of, key, |cell| into.push(read(cell))).is_err() {
            into.resize(end, read(None));
        }
    }

    #[inline(always)]
    fn each_cell(&self, of: Entities, key: Name, read: impl FnMut(Option<Cell>)) -> Result<()> {
        let (Transaction { table, data, .. }, field) = (&self.tx, Field::of(key));
        match of {
            Entities::Nodes(all) => data.nodes.cells(table, (all, |it: &NodeId| it.0), field, read),
            Entities::Edges(all) => data.edges.cells(table, (all, |it: &Edge| it.id), field, read),
        }
    }
}

#[inline(always)]
fn number_in(cell: Option<Cell>) -> Number {
    match cell {
        Some(Cell::Int(int)) => int.into(),
        Some(Cell::Float(bits)) => f64::from_bits(bits).into(),
        _ => Number::NONE,
    }
}

/// Returns the first and the last link that a node could have of one type, or of any type.
#[inline(always)]
fn links_of(node: NodeId, kind: Option<Name>) -> (Link, Link) {
    let from = Link { owner: node.0, kind: kind.map_or(0, |k| k.0), ..Link::default() };
    (from, Link { owner: node.0, kind: kind.map_or(u32::MAX, |k| k.0), ..Link::MAX })
}

impl Graph for Snapshot {
    fn catalog(&self) -> &Catalog {
        &self.tx.catalog
    }

    fn contains(&self, node: NodeId) -> Result<bool> {
        self.tx.contains(node)
    }

    fn labels(&self, node: NodeId) -> Result<Vec<Name>> {
        self.tx.labels(node)
    }

    fn has_label(&self, node: NodeId, label: Name) -> Result<bool> {
        self.tx.data.labels.of(Some(label)).has(&self.tx.table, node)
    }

    fn property(&self, of: Entity, key: Name) -> Result<Value> {
        self.tx.property(of, key)
    }

    fn number(&self, of: &Value, key: Name) -> Number {
        let (records, id) = match of {
            Value::Node(node) => (&self.tx.data.nodes, node.0),
            Value::Edge(edge) => (&self.tx.data.edges, edge.id),
            _ => return Number::NONE,
        };
        let number = records.cell(&self.tx.table, id, Field::of(key), |cell| Ok(number_in(cell)));
        number.unwrap_or(Number::NONE)
    }

    fn numbers(&self, of: Entities, key: Name, into: &mut Vec<Number>) {
        self.cells(of, key, into, number_in);
    }

    fn equal_texts(&self, of: Entities, key: Name, text: &str, into: &mut Vec<Option<bool>>) {
        self.cells(of, key, into, |cell| Some(short_text(cell?)? == text.as_bytes()));
    }

    fn properties(&self, of: Entity) -> Result<Vec<(Name, Value)>> {
        let ((records, id), mut all) = (self.tx.records(of), Vec::with_capacity(8));
        let mut outcome = Ok(());
        records.visit(&self.tx.table, id, |field, cell| {
            match field.key().map(|key| (key, self.tx.load(cell))) {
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
        self.expand_few(node, (direction, kind, None), usize::MAX, into).map(drop)
    }

    fn expand_to(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        label: Name,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        self.expand_few(node, (direction, kind, Some(label)), usize::MAX, into).map(drop)
    }

    fn expand_few(
        &self,
        node: NodeId,
        (direction, kind, label): (Direction, Option<Name>, Option<Name>),
        limit: usize,
        into: &mut Vec<Edge>,
    ) -> Result<bool> {
        if label.is_none() {
            return self.links(direction, links_of(node, kind), limit, into, |_| true);
        }
        let (mut bitmap, mut outcome) = (self.tx.data.labels.of(label), Ok(()));
        let is_whole = self.links(
            direction,
            links_of(node, kind),
            limit,
            into,
            #[inline(always)]
            |other| bitmap.keeps(&self.tx.table, other, &mut outcome),
        )?;
        outcome.map(|()| is_whole)
    }

    fn expand_each(
        &self,
        nodes: &[NodeId],
        (direction, kind, label): (Direction, Option<Name>, Option<Name>),
        into: &mut Vec<Edge>,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        let count = self.adjacency(direction).warm(nodes.iter().map(|node| node.0));
        let mut bitmap = label.map(|label| self.tx.data.labels.of(Some(label)));
        let (enough, mut outcome) = (into.len() + ENOUGH_EDGES, Ok(()));
        for node in &nodes[..count] {
            let links = links_of(*node, kind);
            match &mut bitmap {
                Some(bitmap) => self.links(
                    direction,
                    links,
                    usize::MAX,
                    into,
                    #[inline(always)]
                    |other| bitmap.keeps(&self.tx.table, other, &mut outcome),
                )?,
                None => self.links(direction, links, usize::MAX, into, |_| true)?,
            };
            ends.push(into.len());
            if into.len() >= enough {
                break;
            }
        }
        outcome
    }

    fn between(&self, from: NodeId, kind: Name, to: NodeId, into: &mut Vec<Edge>) -> Result<()> {
        self.edges_with(from, (Direction::Out, kind), to, into)
    }

    fn edges_with(
        &self,
        node: NodeId,
        (direction, kind): (Direction, Name),
        other: NodeId,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        let first = Link { owner: node.0, kind: kind.0, other: other.0, edge: 0 };
        let last = Link { edge: u64::MAX, ..first };
        self.links(direction, (first, last), usize::MAX, into, |_| true).map(drop)
    }

    fn scan(
        &self,
        label: Option<Name>,
        from: NodeId,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()> {
        self.tx.scan(label, from, limit, into)
    }

    fn seek(&self, seek: &mut Seek, limit: usize, into: &mut Vec<NodeId>) -> Result<()> {
        if limit == 0 {
            return Ok(());
        }
        let (full, mut last) = (into.len().saturating_add(limit), None);
        self.tx.table.scan(&seek.from, &seek.to, seek.descending, |key, _| {
            into.push(split_key(key)?.1);
            last = (into.len() == full).then(|| key.to_vec());
            Ok(last.is_none())
        })?;
        seek.advance(last);
        Ok(())
    }

    fn node_count(&self, label: Option<Name>) -> Result<u64> {
        Ok(self.tx.data.header.get(Counter::Nodes(label)))
    }

    fn edge_count(&self, kind: Option<Name>) -> Result<u64> {
        Ok(self.tx.data.header.get(Counter::Edges(kind)))
    }

    fn end_count(&self, label: Name, direction: Direction, kind: Option<Name>) -> Result<u64> {
        Ok(self.tx.data.header.get(Counter::Ends(label, direction, kind)))
    }

    fn is_complete(&self, index: &crate::Index) -> bool {
        let labelled =
            index.labels.iter().map(|label| self.tx.data.header.get(Counter::Nodes(Some(*label))));
        self.tx.data.header.get(Counter::Indexed(index.id)) == labelled.sum::<u64>()
    }

    fn entries_per_value(&self, index: &crate::Index) -> Result<f64> {
        let key = (index.id, self.tx.data.header.get(Counter::Indexed(index.id)));
        Ok(match lock(&self.entries_per_value).entry(key) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                *new.insert(crate::index::range::entries_per_value(&self.tx, index)?)
            }
        })
    }

    fn search(&self, index: &str, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        self.text_reader(index)?.search(query, limit, keep)
    }

    fn frequency(&self, index: &str, query: &TextQuery) -> Result<(u64, u64)> {
        self.text_reader(index)?.frequency(query)
    }

    fn nearest(&self, index: &str, query: &VectorQuery) -> Result<Vec<Neighbour>> {
        self.store.indexes().vector.nearest((&self.store, &self.tx), index, query)
    }

    fn vectors(&self, index: &str, nodes: &[NodeId]) -> Result<Vec<Option<Vec<f64>>>> {
        self.store.indexes().vector.vectors((&self.store, &self.tx), index, nodes)
    }
}
