//! Verifying a store: its checksums, and that its structures agree with one another.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use crate::index::life_cycle::sorted_keys;
use crate::layout::adjacency::Adjacency;
use crate::layout::adjacency::chunk::Link;
use crate::layout::codec;
use crate::layout::long_values;
use crate::layout::records::record::{Record, Stored};
use crate::storage::backend::Checksums;
use crate::storage::header::{Counter, Header};
use crate::storage::replace;
use crate::storage::table::{Keyspace, catch_redb_panic};
use crate::{
    Direction, Edge, Entity, Error, Graph, IndexKind, Name, NodeId, Result, Seek, Snapshot, Store,
};

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

impl Store {
    /// Reads the whole store, and gives [`Error::Damaged`] for the first fault. It changes nothing,
    /// and other processes may write meanwhile.
    pub fn check(&self) -> Result<()> {
        self.cache().clear();
        let graph = self.snapshot()?;
        self.check_pages()?;
        let mut audit =
            Audit { graph: &graph, ref_counts: BTreeMap::new(), counts: Header::default() };
        audit.nodes()?;
        audit.edges()?;
        require(audit.counts.has_same_counts(&graph.data.header), "a stored count is wrong")?;
        audit.long_values()?;
        audit.indexes()
    }

    /// Verifies the checksum of every page that holds data, which reading does not.
    pub(crate) fn check_pages(&self) -> Result<()> {
        if let Some(folder) = self.folder() {
            let (backend, path) = (self.backend(), replace::path(folder));
            catch_redb_panic(|| match backend.open_database_read_only(&path, Checksums::Verify) {
                // The last writer has just crashed, and repairing verifies too.
                Err(redb::DatabaseError::RepairAborted) => {
                    Ok(backend.open_database(&path, Checksums::Verify).map(drop)?)
                }
                other => Ok(other.map(drop)?),
            })?;
        }
        Ok(())
    }
}

struct Audit<'g> {
    graph: &'g Snapshot,
    /// How often each long value is used, by its number.
    ref_counts: BTreeMap<u64, u64>,
    /// The nodes and edges found.
    counts: Header,
}

impl Audit<'_> {
    /// Visits every link, a page at a time so that `visit` can read the graph.
    fn links(
        graph: &Snapshot,
        set: &Adjacency,
        mut visit: impl FnMut(Link) -> Result<()>,
    ) -> Result<()> {
        let (mut from, mut page) = (Link::default(), Vec::new());
        loop {
            set.range(&graph.table, from, Link::MAX, |link| {
                page.push(link);
                page.len() < 4096
            })?;
            let Some(last) = page.last() else { return Ok(()) };
            from = last.next();
            page.drain(..).try_for_each(&mut visit)?;
        }
    }

    fn record(&mut self, of: Entity) -> Result<Record> {
        let record = self.graph.record(of)?;
        for (_, stored) in &record.properties {
            match stored {
                Stored::Long(number) => *self.ref_counts.entry(*number).or_default() += 1,
                _ => _ = self.graph.load(stored.cell())?,
            }
        }
        Ok(record)
    }

    fn nodes(&mut self) -> Result<()> {
        let graph = self.graph;
        let nodes_with = |label| {
            let mut nodes = Vec::new();
            graph.scan(label, NodeId(0), usize::MAX, &mut nodes).map(|()| nodes)
        };
        for node in nodes_with(None)? {
            self.counts.add(Counter::Nodes(None), 1);
            for label in self.record(node.into())?.labels {
                require(graph.has_label(node, label)?, "a label does not list a node that has it")?;
                self.counts.add(Counter::Nodes(Some(label)), 1);
            }
        }
        graph.catalog.names().try_for_each(|(label, _)| {
            let listed = nodes_with(Some(label))?.len() as u64;
            let found = self.counts.get(Counter::Nodes(Some(label)));
            require(listed == found, "a node lacks a label that lists it")
        })
    }

    fn edges(&mut self) -> Result<()> {
        let graph = self.graph;
        // Sums of hashes compare the two sets in constant memory.
        let (mut difference, hasher) = (0u64, RandomState::new());
        let hash = |edge: Edge| hasher.hash_one(edge);
        let edge = |link: Link, from, to| Edge {
            id: link.edge,
            kind: Name(link.kind),
            from: NodeId(from),
            to: NodeId(to),
        };
        Self::links(graph, &graph.data.outgoing, |link| {
            let edge = edge(link, link.owner, link.other);
            self.counts.add(Counter::Edges(None), 1);
            self.counts.add(Counter::Edges(Some(edge.kind)), 1);
            self.counts.add_ends(&graph.labels(edge.from)?, Direction::Out, edge.kind, 1);
            difference = difference.wrapping_add(hash(edge));
            self.record(edge.into())?;
            require(graph.contains(edge.from)?, "an edge starts at no node")
        })?;
        Self::links(graph, &graph.data.incoming, |link| {
            let edge = edge(link, link.other, link.owner);
            self.counts.add_ends(&graph.labels(edge.to)?, Direction::In, edge.kind, 1);
            difference = difference.wrapping_sub(hash(edge));
            require(graph.contains(edge.to)?, "an edge ends at no node")
        })?;
        require(difference == 0, "outgoing and incoming edges differ")
    }

    fn long_values(&self) -> Result<()> {
        let (graph, keyspace, mut listed) = (self.graph, Keyspace::RefCounts as u8, 0);
        for (&number, &ref_count) in &self.ref_counts {
            let key = graph.long_value(number, |plain| {
                codec::decode(plain)
                    .map(|_| long_values::ref_count_key(number, &blake3::hash(plain)))
            })?;
            let is_right = graph.ref_count(&key)? == Some((number, ref_count));
            require(is_right, "a long value has the wrong number of uses")?;
        }
        graph.table.scan(&[keyspace], &[keyspace + 1], false, |_, _| {
            listed += 1;
            Ok(true)
        })?;
        require(listed == self.ref_counts.len(), "a long value is kept that nothing uses")
    }

    fn indexes(&self) -> Result<()> {
        for index in self.graph.catalog.indexes().iter().filter(|i| i.kind != IndexKind::FullText) {
            let (all, wrong) =
                (Seek::equal(index, &[]), format!("index `{}` is wrong", index.name));
            let mut expected = sorted_keys(self.graph, index)?.into_iter();
            require(
                self.graph.data.header.get(Counter::Indexed(index.id)) == expected.len() as u64,
                &wrong,
            )?;
            self.graph.table.scan(&all.from, &all.to, false, |key, _| {
                require(expected.next().as_deref() == Some(key), &wrong).map(|()| true)
            })?;
            require(expected.next().is_none(), &wrong)?;
        }
        Ok(())
    }
}
