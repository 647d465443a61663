//! Verifies a store's checksums, and that its structures agree with one another.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use crate::index::life_cycle;
use crate::layout::adjacency::Adjacency;
use crate::layout::adjacency::chunk::Link;
use crate::layout::codec::Stored;
use crate::layout::records::record::Record;
use crate::layout::{codec, long_values};
use crate::storage::header::{Counter, Header};
use crate::storage::table::Keyspace;
use crate::{Direction, Edge, Entity, Error, Graph, Name, NodeId, Result, Snapshot, Store};

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

impl Store {
    /// Reads the whole store, and returns [`Error::Damaged`] for the first fault that it finds. It
    /// changes nothing, and other processes may write meanwhile.
    pub fn check(&self) -> Result<()> {
        self.caches().clear();
        let graph = self.snapshot()?;
        self.file().verify_checksums()?;
        let mut audit =
            Audit { graph: &graph, ref_counts: BTreeMap::new(), counts: Header::default() };
        audit.nodes()?;
        audit.edges()?;
        require(audit.counts.has_same_counts(&graph.tx.data.header), "a stored count is wrong")?;
        audit.long_values()?;
        super::constraints::check(&graph.tx)?;
        life_cycle::check(&graph.tx)
    }
}

struct Audit<'g> {
    graph: &'g Snapshot,
    /// This counts the properties found so far that hold each long value, by the value's number.
    ref_counts: BTreeMap<u64, u64>,
    /// This counts the nodes and edges found so far.
    counts: Header,
}

impl Audit<'_> {
    /// Visits every link. It collects them in batches, so that `visit` is free to read the graph.
    fn links(
        graph: &Snapshot,
        set: &Adjacency,
        mut visit: impl FnMut(Link) -> Result<()>,
    ) -> Result<()> {
        let (mut from, mut page) = (Link::default(), Vec::new());
        loop {
            set.range(&graph.tx.table, from, Link::MAX, |link| {
                page.push(link);
                page.len() < 4096
            })?;
            let Some(last) = page.last() else { return Ok(()) };
            from = last.next();
            page.drain(..).try_for_each(&mut visit)?;
        }
    }

    fn record(&mut self, of: Entity) -> Result<Record> {
        let record = self.graph.tx.record(of)?;
        for (_, stored) in &record.properties {
            match stored {
                Stored::Long(number) => *self.ref_counts.entry(*number).or_default() += 1,
                _ => _ = self.graph.tx.load(stored.cell())?,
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
        graph.tx.catalog.names().try_for_each(|(label, _)| {
            let listed = nodes_with(Some(label))?.len() as u64;
            let found = self.counts.get(Counter::Nodes(Some(label)));
            require(listed == found, "a node lacks a label that lists it")
        })
    }

    fn edges(&mut self) -> Result<()> {
        let graph = self.graph;
        // Comparing sums of hashes checks that both directions hold the same edges, in constant
        // memory.
        let (mut difference, hasher) = (0u64, RandomState::new());
        let hash = |edge: Edge| hasher.hash_one(edge);
        let edge = |link: Link, from, to| Edge {
            id: link.edge,
            kind: Name(link.kind),
            from: NodeId(from),
            to: NodeId(to),
        };
        Self::links(graph, &graph.tx.data.outgoing, |link| {
            let edge = edge(link, link.owner, link.other);
            self.counts.add(Counter::Edges(None), 1);
            self.counts.add(Counter::Edges(Some(edge.kind)), 1);
            self.counts.add_ends(&graph.labels(edge.from)?, Direction::Out, edge.kind, 1);
            difference = difference.wrapping_add(hash(edge));
            self.record(edge.into())?;
            require(graph.contains(edge.from)?, "an edge starts at no node")
        })?;
        Self::links(graph, &graph.tx.data.incoming, |link| {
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
            let key = graph.tx.long_value(number, |plain| {
                codec::decode(plain)
                    .map(|_| long_values::ref_count_key(number, &blake3::hash(plain)))
            })?;
            let is_right = graph.tx.ref_count(&key)? == Some((number, ref_count));
            require(is_right, "a long value has the wrong number of uses")?;
        }
        graph.tx.table.scan(&[keyspace], &[keyspace + 1], false, |_, _| {
            listed += 1;
            Ok(true)
        })?;
        require(listed == self.ref_counts.len(), "a long value is kept that nothing uses")
    }
}
