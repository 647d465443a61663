//! One transaction's access to the stored graph. Snapshots, writes and indexes are built on it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::adjacency::chunk::Link;
use super::changes::Changes;
use super::decoded::{Decoded, Pools};
use super::near_duplicates::RecentLines;
use super::records::Records;
use super::records::block::Field;
use super::records::record::{Record, read_labels};
use crate::storage::cache::{CacheGuard, SharedCache, lock};
use crate::storage::file::FileGuard;
use crate::storage::header::Counter;
use crate::storage::table::{Keyspace, Table};
use crate::{Catalog, Edge, Entity, Error, Name, NodeId, Result, Value};

/// What one process remembers of a store from one transaction to the next.
#[derive(Default)]
pub(crate) struct Caches {
    decoded: SharedCache<Decoded>,
    pub pools: Pools,
    catalog: Mutex<Arc<Catalog>>,
    /// This says in which blocks the process has recently put long texts.
    pub(super) recent_lines: Mutex<RecentLines>,
}

impl Caches {
    /// Forgets the blocks and chunks that have been read.
    pub fn clear(&self) {
        self.decoded.clear();
        self.pools.clear();
    }

    /// Returns the catalog that has this stamp. It is read only if it is not the one seen last.
    fn catalog(&self, table: &Table, stamp: u64) -> Result<Arc<Catalog>> {
        let mut cached = lock(&self.catalog);
        if cached.stamp() != stamp {
            let stored = table.get(&[Keyspace::Catalog as u8], |json| {
                serde_json::from_slice(json)
                    .map_err(|_| Error::damaged("the catalog is unreadable"))
            })?;
            *cached = Arc::new(stored.unwrap_or_default());
        }
        Ok(Arc::clone(&cached))
    }
}

/// A read or write transaction on the table, with the catalog and structures decoded from it.
pub(crate) struct Transaction {
    pub table: Table,
    pub catalog: Arc<Catalog>,
    pub data: CacheGuard<Decoded>,
    /// These break a [constraint](super::constraints) at present.
    pub offenders: BTreeSet<Entity>,
    /// While constraints are overruled, this has the values that a unique index was given twice,
    /// each with the name of that index.
    pub repeats: Option<BTreeSet<(String, Vec<u8>)>>,
    _guard: FileGuard,
}

impl Transaction {
    pub fn new((table, guard): (Table, FileGuard), caches: &Caches) -> Result<Self> {
        let mut data = caches.decoded.check_out(|cached| Decoded::refresh(cached, &table))?;
        data.join(&caches.pools, &table);
        data.is_committed = table.is_read_only();
        let catalog = caches.catalog(&table, data.header.get(Counter::CatalogStamp))?;
        Ok(Self { table, catalog, data, offenders: BTreeSet::new(), repeats: None, _guard: guard })
    }

    /// Writes everything that is buffered to the table, without committing. It fails if a
    /// constraint is broken.
    pub fn flush(&mut self, changes: &Changes) -> Result<()> {
        self.verify_constraints()?;
        if self.data.header.get(Counter::CatalogStamp) != self.catalog.stamp() {
            self.data.header.set(Counter::CatalogStamp, self.catalog.stamp());
            let json = serde_json::to_vec(&self.catalog).map_err(std::io::Error::from)?;
            self.table.put(&[Keyspace::Catalog as u8], &json)?;
        }
        self.data.flush(&mut self.table, changes)
    }

    /// Commits the transaction, which is durable once this returns.
    pub fn commit(mut self, changes: &Changes) -> Result<()> {
        self.flush(changes)?;
        self.table.commit()?;
        self.data.is_committed = true;
        Ok(())
    }

    /// Returns the set of records that holds an entity, and the entity's id in that set.
    #[inline]
    pub fn records(&self, of: Entity) -> (&Records, u64) {
        match of {
            Entity::Node(node) => (&self.data.nodes, node.0),
            Entity::Edge(edge) => (&self.data.edges, edge.id),
        }
    }

    pub fn record(&self, of: Entity) -> Result<Record> {
        let (records, id) = self.records(of);
        records.record(&self.table, id)
    }

    #[inline(always)]
    pub fn contains(&self, node: NodeId) -> Result<bool> {
        self.data.labels.of(None).has(&self.table, node)
    }

    #[inline]
    pub fn labels(&self, node: NodeId) -> Result<Vec<Name>> {
        let mut labels = Vec::new();
        self.data.nodes.cell(&self.table, node.0, Field::LABELS, |cell| {
            read_labels(cell, |label| labels.push(label))
        })?;
        Ok(labels)
    }

    #[inline(always)]
    pub fn property(&self, of: Entity, key: Name) -> Result<Value> {
        let (records, id) = self.records(of);
        records.cell(&self.table, id, Field::of(key), |cell| {
            cell.map_or(Ok(Value::Null), |cell| self.load(cell))
        })
    }

    /// Returns the edges that have any of these types, in order of id. Unless there are none, this
    /// reads the links of every edge.
    pub fn edges_of_types(&self, kinds: &[Name]) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        if kinds.iter().any(|kind| self.data.header.get(Counter::Edges(Some(*kind))) > 0) {
            self.data.outgoing.range(&self.table, Link::default(), Link::MAX, |link| {
                let (kind, from, to) = (Name(link.kind), NodeId(link.owner), NodeId(link.other));
                edges.extend(kinds.contains(&kind).then_some(Edge {
                    id: link.edge,
                    kind,
                    from,
                    to,
                }));
                true
            })?;
        }
        edges.sort_unstable_by_key(|edge| edge.id);
        Ok(edges)
    }

    /// Appends up to `limit` nodes that have a label, or any nodes, in order of id from `from` on.
    #[inline]
    pub fn scan(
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
}
