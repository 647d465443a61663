//! What a transaction has decoded from the file, and how the next one inherits it.
//!
//! Every commit has a random stamp. A transaction that ends leaves its [`Decoded`] on the store's
//! shelf, and the next one takes it if the log holds every commit that came between. Whoever holds
//! it is its only user, so reading takes no lock.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use crate::graph::store::lock;
use crate::layout::adjacency::Adjacency;
use crate::layout::labels::LabelBitmaps;
use crate::layout::long_values::blocks::Blocks;
use crate::layout::records::Records;
use crate::storage::header::{Counter, Header};
use crate::storage::log;
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Result};

/// The structures of one commit as far as they have been read, with a writer's changes to them.
pub(crate) struct Decoded {
    pub header: Header,
    pub nodes: Records,
    pub edges: Records,
    pub long_values: Blocks,
    pub labels: LabelBitmaps,
    pub outgoing: Adjacency,
    pub incoming: Adjacency,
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

    /// What is known of the commit with this head, given what was known of another.
    fn caught_up(kept: Option<Self>, header: Header, table: &Table) -> Result<Self> {
        let known = kept.as_ref().map_or(0, |kept| kept.header.get(Counter::LogEntries));
        let (mut data, first) = match kept {
            Some(kept) if log::follows(table, known, kept.header.commit)? => {
                let Self { nodes, edges, outgoing, incoming, .. } = kept;
                (Self { nodes, edges, outgoing, incoming, ..Self::new(header) }, known)
            }
            _ => (Self::new(header), 0),
        };
        log::replay(&mut data, table, first)?;
        Ok(data)
    }

    /// Writes all that has changed to the table, under a new stamp.
    pub fn flush(&mut self, table: &mut Table, changes: &log::Entry) -> Result<()> {
        changes.write(self, table)?;
        self.long_values.flush(table)?;
        self.labels.flush(table)?;
        self.header.commit = crate::layout::catalog::random();
        table.put(&[Keyspace::Header as u8], &self.header.encode())
    }
}

#[derive(Clone, Default)]
pub(crate) struct SharedCache(Arc<Mutex<Option<Decoded>>>);

impl SharedCache {
    /// What is known of the commit that `kv` shows.
    pub fn check_out(&self, table: &Table) -> Result<CacheGuard> {
        let kept = lock(&self.0).take();
        let decoded = table.get(&[Keyspace::Header as u8], |header| match kept {
            Some(kept) if kept.header.commit == Header::commit_of(header)? => Ok(kept),
            kept => Decoded::caught_up(kept, Header::decode(header)?, table),
        })?;
        let decoded = decoded.ok_or_else(|| Error::damaged("its first record is missing"))?;
        Ok(CacheGuard {
            decoded,
            is_committed: matches!(table, Table::Read(_)),
            cache: self.clone(),
        })
    }

    pub fn clear(&self) {
        let kept = lock(&self.0).take();
        drop(kept);
    }
}

/// Goes back to its shelf when dropped, unless it holds changes that were never committed.
pub(crate) struct CacheGuard {
    decoded: Decoded,
    pub is_committed: bool,
    cache: SharedCache,
}

impl Deref for CacheGuard {
    type Target = Decoded;

    #[inline]
    fn deref(&self) -> &Decoded {
        &self.decoded
    }
}

impl DerefMut for CacheGuard {
    fn deref_mut(&mut self) -> &mut Decoded {
        &mut self.decoded
    }
}

impl Drop for CacheGuard {
    fn drop(&mut self) {
        if self.is_committed {
            let decoded = std::mem::replace(&mut self.decoded, Decoded::new(Header::default()));
            let replaced = lock(&self.cache.0).replace(decoded);
            drop(replaced);
        }
    }
}
