//! Tracks what one transaction has changed, and encodes that as an entry of the log.

use rustc_hash::FxHashSet;

use super::adjacency::chunk::Link;
use super::records::Records;
use crate::storage::bytes::{Reader, put_uint};
use crate::{Entity, Result};

/// A transaction that changes more records and links than this is merged instead of logged.
const MAX_CHANGES: usize = 2000;

/// The records and links that a transaction has changed. Tracking stops once it has to merge.
#[derive(Default)]
pub(crate) struct Changes {
    nodes: FxHashSet<u64>,
    edges: FxHashSet<u64>,
    /// Each outgoing link is paired with true if it was added, and false if it was removed.
    links: Vec<(Link, bool)>,
    must_merge: bool,
}

impl Changes {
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

    /// Makes the commit merge the log, after which the table holds no earlier form of any record.
    /// Code that deletes a value must call this, because a backup by an older release copies the
    /// log as it is.
    pub fn force_merge(&mut self) {
        self.must_merge = true;
    }

    pub fn is_empty(&self) -> bool {
        !self.must_merge && self.nodes.is_empty() && self.edges.is_empty() && self.links.is_empty()
    }

    fn has_room(&mut self) -> bool {
        self.must_merge |= self.nodes.len() + self.edges.len() + self.links.len() >= MAX_CHANGES;
        !self.must_merge
    }

    /// Appends the changes to `out`. This returns `None` if the commit has to merge instead, which
    /// includes the case where some changes were merged early to save memory.
    pub(super) fn encode(&self, nodes: &Records, edges: &Records, out: &mut Vec<u8>) -> Option<()> {
        if self.must_merge {
            return None;
        }
        nodes.encode_pending(&self.nodes, out)?;
        edges.encode_pending(&self.edges, out)?;
        for (link, present) in &self.links {
            let numbers = [link.owner, link.kind.into(), link.other, link.edge, (*present).into()];
            numbers.into_iter().for_each(|number| put_uint(out, number));
        }
        Some(())
    }
}

/// Reads what [`Changes::encode`] wrote. The records become pending in `nodes` and `edges`, and
/// each outgoing link is passed to `note_link`.
pub(super) fn decode(
    mut reader: Reader,
    nodes: &mut Records,
    edges: &mut Records,
    mut note_link: impl FnMut(Link, bool),
) -> Result<()> {
    nodes.decode_pending(&mut reader)?;
    edges.decode_pending(&mut reader)?;
    while !reader.is_empty() {
        let (owner, kind) = (reader.uint()?, reader.uint()? as u32);
        let link = Link { owner, kind, other: reader.uint()?, edge: reader.uint()? };
        note_link(link, reader.uint()? == 1);
    }
    Ok(())
}
