//! The changes to records and links that small commits have made since the last merge.
//!
//! One new node with its edges would rewrite a page for each block and chunk that it touches, and
//! the pages above those. So a small commit writes its changes as one entry here, and leaves them
//! pending in memory. Whoever reads the store applies the entries; and whoever has read an earlier
//! commit applies only the later ones, and keeps its blocks and chunks.

use rustc_hash::FxHashSet;

use crate::layout::adjacency::chunk::Link;
use crate::storage::bytes::{Reader, put_uint};
use crate::storage::cache::Decoded;
use crate::storage::header::Counter;
use crate::storage::table::{Keyspace, Table};
use crate::{Entity, Error, Result};

/// Opening a store reads the whole log, so it is merged before it passes either of these.
const MAX_ENTRIES: u64 = 64;
const MAX_BYTES: u64 = 128 << 10;
/// A transaction that changes more records and links than this is merged.
const MAX_CHANGES: usize = 2000;

fn key(entry: u64) -> Vec<u8> {
    Keyspace::Log.key(&[&entry.to_be_bytes()])
}

/// What one transaction has changed, for as long as that may go to the log.
#[derive(Default)]
pub(crate) struct Entry {
    nodes: FxHashSet<u64>,
    edges: FxHashSet<u64>,
    /// Outgoing links, and whether each was added.
    links: Vec<(Link, bool)>,
    must_merge: bool,
}

impl Entry {
    pub fn note_record(&mut self, of: Entity) {
        match of {
            _ if !self.has_room() => {}
            Entity::Node(node) => _ = self.nodes.insert(node.0),
            Entity::Edge(edge) => _ = self.edges.insert(edge.id),
        }
    }

    pub fn note_link(&mut self, outgoing: Link, present: bool) {
        if self.has_room() {
            self.links.push((outgoing, present));
        }
    }

    /// Has the commit merge, after which the table holds no earlier form of any record. Whatever
    /// deletes a value calls this, or a backup would still hold it.
    pub fn force_merge(&mut self) {
        self.must_merge = true;
    }

    fn has_room(&mut self) -> bool {
        self.must_merge |= self.nodes.len() + self.edges.len() + self.links.len() >= MAX_CHANGES;
        !self.must_merge
    }

    /// Appends this to the log, or merges the log and this into the blocks and chunks.
    pub fn write(&self, data: &mut Decoded, table: &mut Table) -> Result<()> {
        let (entries, size) =
            (data.header.get(Counter::LogEntries), data.header.get(Counter::LogBytes));
        let bytes = (!self.must_merge && entries < MAX_ENTRIES).then(|| self.encode(data));
        match bytes.flatten().filter(|bytes| size + bytes.len() as u64 <= MAX_BYTES) {
            Some(bytes) => {
                data.header.add(Counter::LogEntries, 1);
                data.header.add(Counter::LogBytes, bytes.len() as i64);
                table.put(&key(entries), &bytes)
            }
            None => {
                data.header.set(Counter::LogEntries, 0);
                data.header.set(Counter::LogBytes, 0);
                table.clear(&key(0), &key(u64::MAX))?;
                data.nodes.flush(table)?;
                data.edges.flush(table)?;
                data.outgoing.flush(table)?;
                data.incoming.flush(table)
            }
        }
    }

    /// `None` if some changes have been merged already, for want of memory.
    fn encode(&self, data: &Decoded) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        put_uint(&mut out, data.header.commit);
        data.nodes.encode_pending(&self.nodes, &mut out)?;
        data.edges.encode_pending(&self.edges, &mut out)?;
        for (link, present) in &self.links {
            let numbers = [link.owner, link.kind.into(), link.other, link.edge, (*present).into()];
            numbers.into_iter().for_each(|number| put_uint(&mut out, number));
        }
        Some(out)
    }
}

/// Whether the commit with this stamp is the one that entry number `entry` followed.
pub(crate) fn follows(table: &Table, entry: u64, commit: u64) -> Result<bool> {
    Ok(table.get(&key(entry), |bytes| Reader(bytes).uint())? == Some(commit))
}

/// Applies the entries from number `first` to the last that the head counts.
pub(crate) fn replay(data: &mut Decoded, table: &Table, first: u64) -> Result<()> {
    let (end, mut reached) = (data.header.get(Counter::LogEntries), first);
    table.scan(&key(first), &key(end), false, |_, bytes| {
        let mut reader = Reader(bytes);
        reader.uint()?;
        data.nodes.decode_pending(&mut reader)?;
        data.edges.decode_pending(&mut reader)?;
        while !reader.is_empty() {
            let (owner, kind) = (reader.uint()?, reader.uint()? as u32);
            let link = Link { owner, kind, other: reader.uint()?, edge: reader.uint()? };
            let present = reader.uint()? == 1;
            data.outgoing.note(link, present);
            data.incoming.note(link.reversed(), present);
        }
        reached += 1;
        Ok(true)
    })?;
    if reached == end { Ok(()) } else { Err(Error::damaged("an entry of its log is missing")) }
}
