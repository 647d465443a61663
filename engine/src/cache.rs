//! What a transaction has decoded from the file, and how the next one inherits it.
//!
//! Every commit has a random stamp. A transaction that ends leaves its [`Decoded`] on the store's
//! shelf, and the next one takes it if no other commit came between. Whoever holds it is its only
//! user, so reading takes no lock.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use crate::blocks::Blocks;
use crate::head::Head;
use crate::kv::{Kv, Space};
use crate::members::Members;
use crate::packed::PackedSet;
use crate::store::lock;
use crate::{Error, Result};

/// The structures of one commit as far as they have been read, with a writer's changes to them.
pub(crate) struct Decoded {
    pub head: Head,
    pub nodes: Blocks,
    pub edges: Blocks,
    pub long_values: Blocks,
    pub members: Members,
    pub outgoing: PackedSet,
    pub incoming: PackedSet,
}

impl Decoded {
    fn new(head: Head) -> Self {
        Self {
            head,
            nodes: Blocks::new(Space::Nodes, 48 << 20),
            edges: Blocks::new(Space::Edges, 24 << 20),
            long_values: Blocks::new(Space::LongValues, 8 << 20),
            members: Members::default(),
            outgoing: PackedSet::new(Space::Outgoing),
            incoming: PackedSet::new(Space::Incoming),
        }
    }

    /// Writes all that has changed to the table, under a new stamp.
    pub fn flush(&mut self, kv: &mut Kv) -> Result<()> {
        self.nodes.flush(kv)?;
        self.edges.flush(kv)?;
        self.long_values.flush(kv)?;
        self.members.flush(kv)?;
        self.outgoing.flush(kv)?;
        self.incoming.flush(kv)?;
        self.head.commit = crate::catalog::random();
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
            _ => Head::decode(head).map(Decoded::new),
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
