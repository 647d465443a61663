//! Changes nodes, edges, indexes and side tables in one transaction.

use std::ops::Deref;
use std::sync::Arc;

use super::snapshot::side_key;
use crate::index::life_cycle::{self, Definition};
use crate::layout::adjacency::chunk::Link;
use crate::layout::changes::Changes;
use crate::layout::codec::Stored;
use crate::layout::decoded::Decoded;
use crate::layout::records::block::Field;
use crate::layout::records::record::{Record, read_labels};
use crate::layout::transaction::Transaction;
use crate::storage::header::Counter;
use crate::{
    Direction, Edge, Entity, Error, Graph, IndexKind, Name, NodeId, Result, Snapshot, Store, Value,
};

/// One thing that a transaction did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    Created(Entity),
    /// An entity was deleted. These are the labels and properties that it had.
    Deleted {
        of: Entity,
        labels: Vec<Name>,
        properties: Vec<(Name, Value)>,
    },
    /// A property was set to another value, or removed.
    Property {
        of: Entity,
        key: Name,
    },
    Label {
        node: NodeId,
        label: Name,
        added: bool,
    },
}

/// A write transaction. It can be read as a [`Snapshot`] that includes its own changes.
///
/// Records and links are buffered and written in key order, so one large transaction is the fastest
/// way to load data. After any error, the transaction must be abandoned.
pub struct WriteTx {
    pub(crate) snapshot: Snapshot,
    pub(crate) changes: Changes,
    journal: Option<Vec<Change>>,
    has_side_changes: bool,
}

impl Deref for WriteTx {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl WriteTx {
    pub(super) fn new(store: &Store, tx: Transaction) -> Self {
        Self {
            snapshot: Snapshot::new(store, tx),
            changes: Changes::default(),
            journal: None,
            has_side_changes: false,
        }
    }

    /// Returns the number of a label, edge type or property key, and assigns one if the name is
    /// new.
    pub fn name(&mut self, text: &str) -> Name {
        let catalog = &mut self.snapshot.tx.catalog;
        catalog.find(text).unwrap_or_else(|| Arc::make_mut(catalog).add_name(text))
    }

    /// Works like [`Self::name`], but keeps apart two spellings of an accent.
    #[doc(hidden)]
    pub fn exact_name(&mut self, text: &str) -> Name {
        let catalog = &mut self.snapshot.tx.catalog;
        catalog.find_exact(text).unwrap_or_else(|| Arc::make_mut(catalog).add_name(text))
    }

    /// Gives the catalog a new [stamp](crate::Catalog::stamp). A host that caches by the stamp
    /// calls this when definitions of its own change.
    #[doc(hidden)]
    pub fn restamp(&mut self) {
        Arc::make_mut(&mut self.snapshot.tx.catalog).restamp();
    }

    /// Starts or stops recording changes, and returns those recorded so far.
    #[doc(hidden)]
    pub fn journal(&mut self, on: bool) -> Vec<Change> {
        std::mem::replace(&mut self.journal, on.then(Vec::new)).unwrap_or_default()
    }

    /// Whether this transaction has written to a node, an edge or a side table.
    #[doc(hidden)]
    pub fn has_changes(&self) -> bool {
        self.has_side_changes || !self.changes.is_empty()
    }

    /// Creates a node. Null properties are left out.
    pub fn create_node(&mut self, labels: &[Name], properties: &[(Name, Value)]) -> Result<NodeId> {
        let node = NodeId(self.snapshot.tx.data.header.add(Counter::NextNode, 1));
        let mut record = self.new_record(properties)?;
        self.set_label_bit(None, node, true)?;
        for label in labels {
            if !record.labels.contains(label) {
                record.labels.push(*label);
                self.set_label_bit(Some(*label), node, true)?;
            }
        }
        self.note_change(node.into(), None, Some(&record))?;
        self.put_record(node.into(), record)?;
        self.note(Change::Created(node.into()));
        Ok(node)
    }

    /// Creates an edge. Any number of edges may join the same two nodes.
    pub fn create_edge(
        &mut self,
        from: NodeId,
        kind: Name,
        to: NodeId,
        properties: &[(Name, Value)],
    ) -> Result<Edge> {
        self.require(from)?;
        self.require(to)?;
        let edge =
            Edge { id: self.snapshot.tx.data.header.add(Counter::NextEdge, 1), kind, from, to };
        self.set_links(edge, true)?;
        let record = self.new_record(properties)?;
        self.note_change(edge.into(), None, Some(&record))?;
        if !properties.is_empty() {
            self.put_record(edge.into(), record)?;
        }
        self.note(Change::Created(edge.into()));
        Ok(edge)
    }

    /// Sets these properties and keeps the others. A null value removes its property. If `of` is an
    /// edge, the caller must make sure that it still exists.
    pub fn set_properties(&mut self, of: Entity, properties: &[(Name, Value)]) -> Result<()> {
        if let Entity::Node(node) = of {
            self.require(node)?;
        }
        let old = self.tx.record(of)?;
        let (mut new, mut replaced) = (old.clone(), Vec::new());
        for (key, value) in properties {
            if new
                .get(*key)
                .map_or(Ok(false), |stored| self.tx.is_long_value_equal(stored, value))?
            {
                continue;
            }
            let stored = self.store_property(*key, value)?;
            if new.get(*key) != stored.as_ref().map(Stored::cell) {
                self.note(Change::Property { of, key: *key });
                if stored.is_none() {
                    self.changes.force_merge();
                }
            }
            replaced.extend(new.replace(*key, stored));
        }
        if new != old {
            self.note_change(of, Some(&old), Some(&new))?;
            self.put_record(of, new)?;
        }
        replaced.iter().try_for_each(|stored| self.snapshot.tx.release(stored))
    }

    /// Adds or removes a label. Returns false if that changed nothing.
    pub fn set_label(&mut self, node: NodeId, label: Name, present: bool) -> Result<bool> {
        self.require(node)?;
        let old = self.tx.record(node.into())?;
        if old.labels.contains(&label) == present {
            return Ok(false);
        }
        let mut new = old.clone();
        new.labels.retain(|other| *other != label);
        new.labels.extend(present.then_some(label));
        self.set_label_bit(Some(label), node, present)?;
        for direction in [Direction::Out, Direction::In] {
            let mut edges = Vec::new();
            self.expand(node, direction, None, &mut edges)?;
            for edge in edges {
                self.snapshot.tx.data.header.add_ends(
                    &[label],
                    direction,
                    edge.kind,
                    sign(present),
                );
            }
        }
        self.note_change(node.into(), Some(&old), Some(&new))?;
        self.put_record(node.into(), new)?;
        self.note(Change::Label { node, label, added: present });
        Ok(true)
    }

    /// Deletes an edge. Returns false if it was already gone.
    pub fn delete_edge(&mut self, edge: Edge) -> Result<bool> {
        let (link, mut exists) = (outgoing(edge), false);
        self.tx.data.outgoing.range(&self.tx.table, link, link, |_| {
            exists = true;
            false
        })?;
        if exists {
            self.set_links(edge, false)?;
            self.remove_record(edge.into())?;
        }
        Ok(exists)
    }

    /// Deletes all of a node's edges and returns them.
    pub fn detach(&mut self, node: NodeId) -> Result<Vec<Edge>> {
        let edges = self.edges_of(node)?;
        for edge in &edges {
            self.set_links(*edge, false)?;
            self.remove_record((*edge).into())?;
        }
        Ok(edges)
    }

    /// Deletes a node, and fails if the node has edges. Returns false if it was already gone.
    pub fn delete_node(&mut self, node: NodeId) -> Result<bool> {
        if !self.contains(node)? {
            return Ok(false);
        }
        if !self.edges_of(node)?.is_empty() {
            let message = format!("cannot delete node {}: it still has relationships", node.0);
            return Err(Error::Constraint(message.into()));
        }
        let old = self.tx.record(node.into())?;
        self.note_change(node.into(), Some(&old), None)?;
        self.set_label_bit(None, node, false)?;
        old.labels.iter().try_for_each(|label| self.set_label_bit(Some(*label), node, false))?;
        self.remove_record(node.into())?;
        Ok(true)
    }

    /// Indexes the nodes that have any of `labels`. A full-text index is built after the commit.
    pub fn create_index(
        &mut self,
        name: &str,
        kind: IndexKind,
        labels: &[Name],
        keys: &[Name],
    ) -> Result<()> {
        let definition = Definition { kind, on_edges: false, vector: None };
        life_cycle::create(&mut self.snapshot.tx, name, definition, labels, keys)
    }

    /// Notes that a range index was asked for as another kind.
    #[doc(hidden)]
    pub fn mark_stand_in(&mut self, name: &str, kind: crate::StandIn) {
        let indexes = Arc::make_mut(&mut self.snapshot.tx.catalog).indexes_mut();
        for index in indexes.iter_mut().filter(|index| index.name == name) {
            index.stand_in = Some(kind);
        }
    }

    pub fn drop_index(&mut self, name: &str) -> Result<()> {
        life_cycle::drop_index(&mut self.snapshot.tx, name)
    }

    /// Writes to a side table. [`Snapshot::side_get`] says what those are.
    #[doc(hidden)]
    pub fn side_put(&mut self, table: &str, key: &[u8], value: &[u8]) -> Result<()> {
        self.has_side_changes = true;
        self.snapshot.tx.table.put(&side_key(table, key), value)
    }

    #[doc(hidden)]
    pub fn side_remove(&mut self, table: &str, key: &[u8]) -> Result<()> {
        self.has_side_changes = true;
        self.snapshot.tx.table.remove(&side_key(table, key))
    }

    fn require(&self, node: NodeId) -> Result<()> {
        if self.contains(node)? { Ok(()) } else { Err(Error::NoSuchNode(node.0)) }
    }

    /// Returns all of a node's edges. A loop is listed once.
    fn edges_of(&self, node: NodeId) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        self.expand(node, Direction::In, None, &mut edges)?;
        edges.retain(|edge| edge.from != node);
        self.expand(node, Direction::Out, None, &mut edges)?;
        Ok(edges)
    }

    /// Tells the constraints and the indexes that a record changes from `old` to `new`. `None`
    /// stands for an entity that does not exist.
    fn note_change(
        &mut self,
        of: Entity,
        old: Option<&Record>,
        new: Option<&Record>,
    ) -> Result<()> {
        let (tx, empty) = (&mut self.snapshot.tx, Record::default());
        tx.note_for_constraints(of, old, new)?;
        let (old, new) = (old.unwrap_or(&empty), new.unwrap_or(&empty));
        match of {
            Entity::Node(node) => life_cycle::note_change(tx, node, old, new),
            Entity::Edge(edge) => life_cycle::note_edge_change(tx, edge, old, new),
        }
    }

    fn note(&mut self, change: Change) {
        if let Some(journal) = &mut self.journal {
            journal.push(change);
        }
    }

    fn store_property(&mut self, key: Name, value: &Value) -> Result<Option<Stored>> {
        if value.is_null() {
            return Ok(None);
        }
        if !self.tx.catalog.is_key(key) {
            Arc::make_mut(&mut self.snapshot.tx.catalog).add_key(key);
        }
        self.snapshot.tx.store_value(value, self.snapshot.store.caches()).map(Some)
    }

    fn new_record(&mut self, properties: &[(Name, Value)]) -> Result<Record> {
        let mut record =
            Record { labels: Vec::new(), properties: Vec::with_capacity(properties.len()) };
        for (key, value) in properties {
            if let Some(repeated) = record.replace(*key, self.store_property(*key, value)?) {
                self.snapshot.tx.release(&repeated)?;
            }
        }
        Ok(record)
    }

    fn put_record(&mut self, of: Entity, record: Record) -> Result<()> {
        self.changes.note_record(of);
        let tx = &mut self.snapshot.tx;
        match of {
            Entity::Node(node) => tx.data.nodes.write(&mut tx.table, node.0, record),
            Entity::Edge(edge) => tx.data.edges.write(&mut tx.table, edge.id, record),
        }
    }

    fn remove_record(&mut self, of: Entity) -> Result<()> {
        let old = self.tx.record(of)?;
        if let Entity::Edge(_) = of {
            self.note_change(of, Some(&old), None)?;
        }
        let Record { labels, properties } = old;
        let is_stored = !(labels.is_empty() && properties.is_empty());
        if !properties.is_empty() {
            self.changes.force_merge();
        }
        if self.journal.is_some() {
            let properties = self.properties(of)?;
            self.note(Change::Deleted { of, labels, properties });
        }
        properties.iter().try_for_each(|(_, stored)| self.snapshot.tx.release(stored))?;
        if is_stored { self.put_record(of, Record::default()) } else { Ok(()) }
    }

    fn set_label_bit(&mut self, label: Option<Name>, node: NodeId, present: bool) -> Result<()> {
        let tx = &mut self.snapshot.tx;
        tx.data.header.add(Counter::Nodes(label), sign(present));
        tx.data.labels.set(&mut tx.table, label, node, present)
    }

    fn set_links(&mut self, edge: Edge, present: bool) -> Result<()> {
        let (tx, link) = (&mut self.snapshot.tx, outgoing(edge));
        self.changes.note_link(link, present);
        for kind in [None, Some(edge.kind)] {
            tx.data.header.add(Counter::Edges(kind), sign(present));
        }
        for (node, direction) in [(edge.from, Direction::Out), (edge.to, Direction::In)] {
            let Decoded { nodes, header, .. } = &mut *tx.data;
            nodes.cell(&tx.table, node.0, Field::LABELS, |labels| {
                read_labels(labels, |label| {
                    header.add_ends(&[label], direction, edge.kind, sign(present))
                })
            })?;
        }
        tx.data.outgoing.set(&mut tx.table, link, present)?;
        tx.data.incoming.set(&mut tx.table, link.reversed(), present)
    }
}

fn sign(present: bool) -> i64 {
    if present { 1 } else { -1 }
}

fn outgoing(edge: Edge) -> Link {
    Link { owner: edge.from.0, kind: edge.kind.0, other: edge.to.0, edge: edge.id }
}
