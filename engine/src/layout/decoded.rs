//! The parts of the graph that have been decoded from the table, and how they follow new commits.
//!
//! Every commit has a random stamp. A transaction reuses what an earlier one decoded if the stamp
//! is unchanged, or if the log still holds every commit that came in between.

use super::adjacency::Adjacency;
use super::changes::{self, Changes};
use super::labels::LabelBitmaps;
use super::records::Records;
use super::value_blocks::Blocks;
use crate::storage::header::{Counter, Header, random};
use crate::storage::log;
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Result};

/// The structures of one commit, as far as they have been read, plus a writer's changes to them.
pub(crate) struct Decoded {
    pub header: Header,
    pub nodes: Records,
    pub edges: Records,
    pub long_values: Blocks,
    pub labels: LabelBitmaps,
    pub outgoing: Adjacency,
    pub incoming: Adjacency,
}

impl Default for Decoded {
    fn default() -> Self {
        Self::new(Header::default())
    }
}

impl Decoded {
    fn new(header: Header) -> Self {
        Self {
            labels: LabelBitmaps::new(header.get(Counter::NextNode)),
            header,
            nodes: Records::new(Keyspace::Nodes, 40 << 20),
            edges: Records::new(Keyspace::Edges, 16 << 20),
            long_values: Blocks::default(),
            outgoing: Adjacency::new(Keyspace::Outgoing),
            incoming: Adjacency::new(Keyspace::Incoming),
        }
    }

    /// Returns the structures of the commit that `table` shows. It reuses whatever is still valid
    /// in `cached`, which may be from any other commit.
    pub(super) fn refresh(cached: Option<Self>, table: &Table) -> Result<Self> {
        let decoded = table.get(&[Keyspace::Header as u8], |header| match cached {
            Some(cached) if cached.header.commit == Header::commit_of(header)? => Ok(cached),
            cached => Self::replay(cached, Header::decode(header)?, table),
        })?;
        decoded.ok_or_else(|| Error::damaged("its first record is missing"))
    }

    /// Applies the entries of the log that `cached` lacks. If the log does not continue from
    /// `cached`, this starts from nothing and applies them all.
    fn replay(cached: Option<Self>, header: Header, table: &Table) -> Result<Self> {
        let known = cached.as_ref().map_or(0, |cached| cached.header.get(Counter::LogEntries));
        let (mut data, first) = match cached {
            Some(cached) if log::follows(table, known, cached.header.commit)? => {
                let Self { nodes, edges, outgoing, incoming, .. } = cached;
                (Self { nodes, edges, outgoing, incoming, ..Self::new(header) }, known)
            }
            _ => (Self::new(header), 0),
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
        if !log::append(table, &mut self.header, encode)? {
            log::clear(table, &mut self.header)?;
            self.nodes.flush(table)?;
            self.edges.flush(table)?;
            self.outgoing.flush(table)?;
            self.incoming.flush(table)?;
        }
        self.long_values.flush(table)?;
        self.labels.flush(table)?;
        self.header.commit = random();
        table.put(&[Keyspace::Header as u8], &self.header.encode())
    }
}
