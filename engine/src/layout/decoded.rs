//! The parts of the graph that have been decoded from the table, and how they follow new commits.
//!
//! Every commit has a random stamp. A transaction reuses what an earlier one decoded if the stamp
//! is unchanged, or if the log still holds every commit that came in between. Transactions that run
//! at the same time share their blocks and chunks through [`Pools`].

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::adjacency::chunk::Link;
use super::adjacency::{Adjacency, CachedChunk};
use super::changes::{self, Changes};
use super::labels::LabelBitmaps;
use super::records::{Records, block};
use super::value_blocks::{self, Blocks};
use crate::storage::header::{Counter, Header, random};
use crate::storage::log;
use crate::storage::pool::Pool;
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Result};

/// The blocks and chunks that one process has read, of each kind.
pub(crate) struct Pools {
    nodes: Pool<u64, block::Block>,
    edges: Pool<u64, block::Block>,
    long_values: Pool<u64, value_blocks::Block>,
    outgoing: Pool<Link, CachedChunk>,
    incoming: Pool<Link, CachedChunk>,
    limit: AtomicUsize,
}

impl Default for Pools {
    fn default() -> Self {
        let (nodes, edges, long_values, outgoing, incoming, limit) = Default::default();
        let pools = Self { nodes, edges, long_values, outgoing, incoming, limit };
        pools.set_limit(112 << 20);
        pools
    }
}

impl Pools {
    pub fn set_limit(&self, bytes: usize) {
        self.limit.store(bytes, Ordering::Relaxed);
        self.divide(bytes);
    }

    /// Runs `work` with a quarter of the usual limit, which leaves it the rest of that memory.
    pub fn making_room<T>(&self, work: impl FnOnce() -> T) -> T {
        self.divide(self.limit.load(Ordering::Relaxed) / 4);
        self.clear();
        let result = work();
        self.divide(self.limit.load(Ordering::Relaxed));
        result
    }

    /// Divides `bytes` among the kinds.
    fn divide(&self, bytes: usize) {
        let share = bytes / 14;
        self.nodes.set_limit(5 * share);
        self.edges.set_limit(2 * share);
        self.long_values.set_limit(share);
        self.outgoing.set_limit(3 * share);
        self.incoming.set_limit(3 * share);
    }

    pub fn clear(&self) {
        self.nodes.clear();
        self.edges.clear();
        self.long_values.clear();
        self.outgoing.clear();
        self.incoming.clear();
    }
}

/// The structures of one commit, as far as they have been read, plus a writer's changes to them.
pub(crate) struct Decoded {
    pub header: Header,
    /// This is the stamp of the commit that last changed a block of records or a chunk of links.
    last_merge: u64,
    pub nodes: Records,
    pub edges: Records,
    pub long_values: Blocks,
    pub labels: LabelBitmaps,
    pub outgoing: Adjacency,
    pub incoming: Adjacency,
}

impl Default for Decoded {
    fn default() -> Self {
        Self::new(Header::default(), 0)
    }
}

impl Decoded {
    fn new(header: Header, last_merge: u64) -> Self {
        Self {
            labels: LabelBitmaps::new(header.get(Counter::NextNode)),
            header,
            last_merge,
            nodes: Records::new(Keyspace::Nodes),
            edges: Records::new(Keyspace::Edges),
            long_values: Blocks::default(),
            outgoing: Adjacency::new(Keyspace::Outgoing),
            incoming: Adjacency::new(Keyspace::Incoming),
        }
    }

    /// Returns the structures of the commit that `table` shows. It reuses whatever is still valid
    /// in `cached`, which may be from any other commit.
    pub(super) fn refresh(cached: Option<Self>, table: &Table) -> Result<Self> {
        let known = table.known_commit();
        let cached = match cached {
            Some(cached) if known.and_then(OnceLock::get) == Some(&cached.header.commit) => {
                return Ok(cached);
            }
            other => other,
        };
        let decoded = table.get(&[Keyspace::Header as u8], |header| match cached {
            Some(cached) if cached.header.commit == Header::commit_of(header)? => Ok(cached),
            cached => Self::replay(cached, Header::decode(header)?, table),
        })?;
        let decoded = decoded.ok_or_else(|| Error::damaged("its first record is missing"))?;
        if let Some(known) = known {
            known.get_or_init(|| decoded.header.commit);
        }
        Ok(decoded)
    }

    /// Makes a transaction on `table` share what it reads with the others, or at least count it.
    pub(super) fn join(&mut self, pools: &Pools, table: &Table) {
        let version = |stamp| table.is_read_only().then_some(stamp);
        self.nodes.join(&pools.nodes, version(self.last_merge));
        self.edges.join(&pools.edges, version(self.last_merge));
        self.outgoing.join(&pools.outgoing, version(self.last_merge));
        self.incoming.join(&pools.incoming, version(self.last_merge));
        self.long_values.join(&pools.long_values, version(self.header.commit));
    }

    /// Applies the entries of the log that `cached` lacks. If the log does not continue from
    /// `cached`, this starts from nothing and applies them all.
    fn replay(cached: Option<Self>, header: Header, table: &Table) -> Result<Self> {
        let known = cached.as_ref().map_or(0, |cached| cached.header.get(Counter::LogEntries));
        let (mut data, first) = match cached {
            Some(cached) if log::follows(table, known, cached.header.commit)? => {
                let Self { nodes, edges, outgoing, incoming, last_merge, .. } = cached;
                (Self { nodes, edges, outgoing, incoming, ..Self::new(header, last_merge) }, known)
            }
            _ => {
                let last_merge = log::last_merge(table, &header)?;
                (Self::new(header, last_merge), 0)
            }
        };
        log::replay(table, first..data.header.get(Counter::LogEntries), |entry| {
            changes::decode(entry, &mut data.nodes, &mut data.edges, |link, present| {
                data.outgoing.note(link, present);
                data.incoming.note(link.reversed(), present);
            })
        })?;
        Ok(data)
    }

    /// Writes every change to the table, under a new stamp. Records and links go to the log if they
    /// can. Otherwise they are merged into the blocks and chunks, together with the whole log.
    pub(super) fn flush(&mut self, table: &mut Table, changes: &Changes) -> Result<()> {
        let encode = |out: &mut Vec<u8>| changes.encode(&self.nodes, &self.edges, out);
        let stamp = random();
        if !log::append(table, &mut self.header, encode)? {
            self.last_merge = stamp;
            log::clear(table, &mut self.header)?;
            self.nodes.flush(table)?;
            self.edges.flush(table)?;
            self.outgoing.flush(table)?;
            self.incoming.flush(table)?;
        }
        self.long_values.flush(table)?;
        self.labels.flush(table)?;
        self.header.commit = stamp;
        table.put(&[Keyspace::Header as u8], &self.header.encode())
    }

    /// Fills the empty table `target` with the graph in `source`, after `edit` has seen its header.
    ///
    /// The log is merged on the way, so no byte of an overwritten value reaches `target`. Merging it
    /// afterwards would leave those bytes in freed pages.
    pub(crate) fn copy(
        source: &Table,
        target: &mut Table,
        edit: impl FnOnce(&mut Header),
    ) -> Result<()> {
        let mut data = Self::refresh(None, source)?;
        let mut blocks = BTreeMap::from_iter(data.nodes.rewritten_blocks(source)?);
        blocks.extend(data.edges.rewritten_blocks(source)?);
        let is_log = |key: &[u8]| key.first() == Some(&(Keyspace::Log as u8));
        target.fill_from(source, |key| !is_log(key) && !blocks.contains_key(key))?;
        target.put_sorted(blocks.into_iter().filter(|(_, bytes)| !bytes.is_empty()))?;
        edit(&mut data.header);
        let mut changes = Changes::default();
        changes.force_merge();
        data.flush(target, &changes)
    }
}
