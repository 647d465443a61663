//! Verifying a store: its checksums, and that its structures agree with one another.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use crate::bytes::Reader;
use crate::codec::BLOB;
use crate::head::Counter;
use crate::indexing::sorted_keys;
use crate::kv::{Space, guarded};
use crate::packed::{Link, PackedSet};
use crate::record::Record;
use crate::{
    Edge, Entity, Error, Graph, IndexKind, Name, NodeId, Result, Seek, Snapshot, Store, file,
};

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

impl Store {
    /// Reads the whole store, and gives [`Error::Damaged`] for the first fault. It changes nothing,
    /// and other processes may write meanwhile.
    pub fn check(&self) -> Result<()> {
        let graph = self.snapshot()?;
        self.check_pages()?;
        let mut audit = Audit { graph: &graph, uses: BTreeMap::new(), labels: 0 };
        audit.nodes()?;
        audit.edges()?;
        audit.long_values()?;
        audit.indexes()
    }

    /// Verifies the checksum of every page that holds data, which reading does not.
    pub(crate) fn check_pages(&self) -> Result<()> {
        if let Some(folder) = self.folder() {
            let mut builder = file::builder();
            builder.set_check_integrity_on_open(true);
            guarded(|| match builder.open_read_only(file::path(folder)) {
                // The last writer has just crashed, and repairing verifies too.
                Err(redb::DatabaseError::RepairAborted) => {
                    Ok(builder.open(file::path(folder)).map(drop)?)
                }
                other => Ok(other.map(drop)?),
            })?;
        }
        Ok(())
    }
}

struct Audit<'g> {
    graph: &'g Snapshot,
    /// How often each long value is used, by its hash.
    uses: BTreeMap<Vec<u8>, u64>,
    /// How many labels the records have in all.
    labels: u64,
}

impl Audit<'_> {
    /// Visits every link, a page at a time so that `visit` can read the graph.
    fn links(
        graph: &Snapshot,
        set: &PackedSet,
        mut visit: impl FnMut(Link) -> Result<()>,
    ) -> Result<()> {
        let (mut from, mut page) = (Link::default(), Vec::new());
        loop {
            set.range(&graph.kv, from, Link::MAX, |link| {
                page.push(link);
                page.len() < 4096
            })?;
            let Some(last) = page.last() else { return Ok(()) };
            from = Link { edge: last.edge.saturating_add(1), ..*last };
            page.drain(..).try_for_each(&mut visit)?;
        }
    }

    fn record(&mut self, of: Entity) -> Result<Record> {
        let record = self.graph.read(of, Record::decode)?;
        for (_, stored) in &record.properties {
            match stored.split_first() {
                Some((&BLOB, hash)) => *self.uses.entry(hash.into()).or_default() += 1,
                _ => _ = crate::codec::decode(stored)?,
            }
        }
        self.labels += record.labels.len() as u64;
        Ok(record)
    }

    fn nodes(&mut self) -> Result<()> {
        let (graph, mut counts) = (self.graph, BTreeMap::<Option<Name>, u64>::new());
        Self::links(graph, &graph.members, |link| {
            let (node, label) =
                (NodeId(link.other), link.owner.checked_sub(1).map(|l| Name(l as u32)));
            *counts.entry(label).or_default() += 1;
            match label {
                Some(label) => {
                    require(graph.has_label(node, label)?, "a node lacks a label that lists it")
                }
                None => self
                    .record(node.into())
                    .and(require(graph.contains(node)?, "a node is missing")),
            }
        })?;
        let listed = counts.iter().filter(|(label, _)| label.is_some()).map(|(_, count)| count);
        require(listed.sum::<u64>() == self.labels, "a label does not list a node that has it")?;
        self.counts(&counts, Counter::Nodes)
    }

    fn edges(&mut self) -> Result<()> {
        let (graph, mut counts) = (self.graph, BTreeMap::<Option<Name>, u64>::new());
        // Sums of hashes compare the two sets in constant memory.
        let (mut difference, hasher) = (0u64, RandomState::new());
        let hash = |edge: Edge| hasher.hash_one(edge);
        let edge = |link: Link, from, to| Edge {
            id: link.edge,
            kind: Name(link.kind),
            from: NodeId(from),
            to: NodeId(to),
        };
        Self::links(graph, &graph.outgoing, |link| {
            let edge = edge(link, link.owner, link.other);
            [None, Some(edge.kind)]
                .into_iter()
                .for_each(|kind| *counts.entry(kind).or_default() += 1);
            difference = difference.wrapping_add(hash(edge));
            self.record(edge.into())?;
            require(graph.contains(edge.from)?, "an edge starts at no node")
        })?;
        Self::links(graph, &graph.incoming, |link| {
            difference = difference.wrapping_sub(hash(edge(link, link.other, link.owner)));
            require(graph.contains(NodeId(link.owner))?, "an edge ends at no node")
        })?;
        require(difference == 0, "outgoing and incoming edges differ")?;
        self.counts(&counts, Counter::Edges)
    }

    fn counts(
        &self,
        found: &BTreeMap<Option<Name>, u64>,
        counter: fn(Option<Name>) -> Counter,
    ) -> Result<()> {
        let mut names = self.graph.catalog.names().map(|(name, _)| Some(name)).chain([None]);
        let agree = names.all(|name| {
            self.graph.head.get(counter(name)) == found.get(&name).copied().unwrap_or(0)
        });
        require(agree, "a stored count is wrong")
    }

    fn long_values(&mut self) -> Result<()> {
        let (kv, space) = (&self.graph.kv, Space::Blobs as u8);
        kv.scan(&[space], &[space + 1], false, |key, blob| {
            let uses = self.uses.remove(&key[1..]);
            require(
                uses == Some(Reader(blob).uint()?),
                "a long value has the wrong number of uses",
            )?;
            crate::blobs::decode(blob).map(|_| true)
        })?;
        require(self.uses.is_empty(), "a long value is missing")
    }

    fn indexes(&self) -> Result<()> {
        for index in self.graph.catalog.indexes().iter().filter(|i| i.kind != IndexKind::FullText) {
            let (all, wrong) =
                (Seek::equal(index, &[]), format!("index `{}` is wrong", index.name));
            let mut expected = sorted_keys(self.graph, index)?.into_iter();
            require(
                self.graph.head.get(Counter::Indexed(index.id)) == expected.len() as u64,
                &wrong,
            )?;
            self.graph.kv.scan(&all.from, &all.to, false, |key, _| {
                require(expected.next().as_deref() == Some(key), &wrong).map(|()| true)
            })?;
            require(expected.next().is_none(), &wrong)?;
        }
        Ok(())
    }
}
