//! What a transaction has decoded from the file, and how the next one inherits it.
//!
//! Every commit has a random stamp. A transaction that ends leaves its [`Decoded`] on the store's
//! shelf, and the next one takes it if the log holds every commit that came between. Whoever holds
//! it is its only user, so reading takes no lock.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use crate::graph::store::lock;
use crate::layout::adjacency::PackedSet;
use crate::layout::labels::Members;
use crate::layout::long_values::blocks::Blocks;
use crate::layout::records::Records;
use crate::storage::header::{Counter, Head};
use crate::storage::log;
use crate::storage::table::{Kv, Space};
use crate::{Error, Result};

/// The structures of one commit as far as they have been read, with a writer's changes to them.
pub(crate) struct Decoded {
    pub head: Head,
    pub nodes: Records,
    pub edges: Records,
    pub long_values: Blocks,
    pub members: Members,
    pub outgoing: PackedSet,
    pub incoming: PackedSet,
}

impl Decoded {
    fn new(head: Head) -> Self {
        Self {
            members: Members::new(head.get(Counter::NextNode)),
            head,
            nodes: Records::new(Space::Nodes, 40 << 20),
            edges: Records::new(Space::Edges, 16 << 20),
            long_values: Blocks::default(),
            outgoing: PackedSet::new(Space::Outgoing),
            incoming: PackedSet::new(Space::Incoming),
        }
    }

    /// What is known of the commit with this head, given what was known of another.
    fn caught_up(kept: Option<Self>, head: Head, kv: &Kv) -> Result<Self> {
        let known = kept.as_ref().map_or(0, |kept| kept.head.get(Counter::LogEntries));
        let (mut data, first) = match kept {
            Some(kept) if log::follows(kv, known, kept.head.commit)? => {
                let Self { nodes, edges, outgoing, incoming, .. } = kept;
                (Self { nodes, edges, outgoing, incoming, ..Self::new(head) }, known)
            }
            _ => (Self::new(head), 0),
        };
        log::replay(&mut data, kv, first)?;
        Ok(data)
    }

    /// Writes all that has changed to the table, under a new stamp.
    pub fn flush(&mut self, kv: &mut Kv, changes: &log::Entry) -> Result<()> {
        changes.write(self, kv)?;
        self.long_values.flush(kv)?;
        self.members.flush(kv)?;
        self.head.commit = crate::layout::catalog::random();
        kv.put(&[Space::Head as u8], &self.head.encode())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Shelf(Arc<Mutex<Option<Decoded>>>);

impl Shelf {
    /// What is known of the commit that `kv` shows.
    pub fn lend(&self, kv: &Kv) -> Result<Loan> {
        let kept = lock(&self.0).take();
        let decoded = kv.get(&[Space::Head as u8], |head| match kept {
            Some(kept) if kept.head.commit == Head::commit_of(head)? => Ok(kept),
            kept => Decoded::caught_up(kept, Head::decode(head)?, kv),
        })?;
        let decoded = decoded.ok_or_else(|| Error::damaged("its first record is missing"))?;
        Ok(Loan { decoded, is_committed: matches!(kv, Kv::Read(_)), shelf: self.clone() })
    }

    pub fn clear(&self) {
        let kept = lock(&self.0).take();
        drop(kept);
    }
}

/// Goes back to its shelf when dropped, unless it holds changes that were never committed.
pub(crate) struct Loan {
    decoded: Decoded,
    pub is_committed: bool,
    shelf: Shelf,
}

impl Deref for Loan {
    type Target = Decoded;

    #[inline]
    fn deref(&self) -> &Decoded {
        &self.decoded
    }
}

impl DerefMut for Loan {
    fn deref_mut(&mut self) -> &mut Decoded {
        &mut self.decoded
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.is_committed {
            let decoded = std::mem::replace(&mut self.decoded, Decoded::new(Head::default()));
            let replaced = lock(&self.shelf.0).replace(decoded);
            drop(replaced);
        }
    }
}
