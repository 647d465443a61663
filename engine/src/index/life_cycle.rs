//! Every step in the life of an index, for every kind of index.
//!
//! | Step | When it runs | Function |
//! |---|---|---|
//! | create and fill | in the write that defines the index | [`create`] |
//! | note a change | in each write that changes a node or an edge | [`note_change`], [`note_edge_change`] |
//! | add vectors | when the host has computed them | [`DeferredIndexes::add_vectors`] |
//! | catch up | after a commit | [`CatchUp::due`], [`DeferredIndexes::catch_up`] |
//! | repair | when a search cannot use the index | [`DeferredIndexes::repair`] |
//! | rebuild | on request, and after a restore | [`DeferredIndexes::rebuild`] |
//! | check | when the store is checked | [`check`] |
//! | drop | in the write that removes the index | [`drop_index`] |
//! | erase | when the store is erased | [`DeferredIndexes::erase`] |
//! | delete | before a restore replaces the store's file | [`DeferredIndexes::delete`] |
//! | convert | when encryption is turned on or off | [`DeferredIndexes::convert`] |
//! | close | when the store is idle, or reopens its file | [`DeferredIndexes::close`] |
//!
//! To add a kind, add a variant to [`IndexKind`] and follow the compiler's errors. A step that
//! handles one index matches on its kind, with no catch-all arm. A step that handles all the files
//! of a kind destructures [`DeferredIndexes`], with no `..`, so a new field breaks it too.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::source::Transactions;
use super::text::{self, Rewrite, TextIndexes};
use super::vector::{self, VectorIndexes, VectorOptions, Waiting};
use super::{outbox, range};
use crate::layout::records::record::Record;
use crate::layout::transaction::Transaction;
use crate::storage::cache::lock;
use crate::storage::header::random;
use crate::threads::together;
use crate::{Backend, Catalog, Edge, Entity, Error, Index, IndexKind, Name, NodeId, Result};

/// What the definition of an index has besides its name, labels and keys.
pub(crate) struct Definition {
    pub kind: IndexKind,
    pub on_edges: bool,
    pub vector: Option<VectorOptions>,
}

/// Fails if an index or a constraint has this name.
pub(crate) fn require_free_name(catalog: &Catalog, name: &str) -> Result<()> {
    let holder = match (catalog.index(name), catalog.constraint(name)) {
        (None, None) => return Ok(()),
        (_, None) => "an index",
        (_, Some(_)) => "a constraint",
    };
    Err(Error::Schema(format!("{holder} named `{name}` already exists").into()))
}

/// Adds an index to the catalog, and fills it unless it is deferred.
pub(crate) fn create(
    tx: &mut Transaction,
    name: &str,
    Definition { kind, on_edges, vector }: Definition,
    labels: &[Name],
    keys: &[Name],
) -> Result<()> {
    require_free_name(&tx.catalog, name)?;
    let mut id = random() as u32;
    while tx.catalog.indexes().iter().any(|index| index.id == id) {
        id = id.wrapping_add(1);
    }
    let (name, labels, keys) = (name.into(), labels.into(), keys.into());
    let mut index = Index { id, name, kind, labels, keys, vector: None, on_edges, stand_in: None };
    match kind {
        // The catch-up that follows the commit fills a deferred index.
        IndexKind::Range | IndexKind::Unique | IndexKind::FullText => {}
        IndexKind::Vector => {
            let options = VectorOptions { on_edges, ..vector.unwrap_or_default() };
            vector::check_definition(&index, &options)?;
            index.vector = Some(options.into());
        }
    }
    if range::has_keys(&index) {
        range::fill(tx, &index)?;
    }
    Arc::make_mut(&mut tx.catalog).indexes_mut().push(index);
    Ok(())
}

/// Tells each affected index that a node has changed from `old` to `new`. The long values of both
/// records must still be stored.
pub(crate) fn note_change(
    tx: &mut Transaction,
    node: NodeId,
    old: &Record,
    new: &Record,
) -> Result<()> {
    let catalog = Arc::clone(&tx.catalog);
    for index in catalog.indexes().iter().filter(|index| !index.is_on_edges()) {
        let [old, new] = [old, new].map(|record| index.covers(&record.labels).then_some(record));
        let is_same = |key: &Name| {
            old.and_then(|record| record.get(*key)) == new.and_then(|record| record.get(*key))
        };
        // A node waits for a supplied vector without an entry, and may have one without any value.
        let is_unaffected = match index.vector().and_then(|options| options.model.as_ref()) {
            Some(_) => old.is_none() || (new.is_some() && index.keys.iter().all(is_same)),
            None => index.keys.iter().all(is_same),
        };
        if is_unaffected {
            continue;
        }
        update(tx, index, node.into(), old, new)?;
    }
    Ok(())
}

/// Works like [`note_change`] for an edge.
pub(crate) fn note_edge_change(
    tx: &mut Transaction,
    edge: Edge,
    old: &Record,
    new: &Record,
) -> Result<()> {
    let catalog = Arc::clone(&tx.catalog);
    for index in catalog.indexes().iter().filter(|index| index.is_on_edges()) {
        if index.covers(&[edge.kind]) && index.keys.iter().any(|key| old.get(*key) != new.get(*key))
        {
            update(tx, index, edge.into(), Some(old), Some(new))?;
        }
    }
    Ok(())
}

fn update(
    tx: &mut Transaction,
    index: &Index,
    of: Entity,
    old: Option<&Record>,
    new: Option<&Record>,
) -> Result<()> {
    if range::has_keys(index) {
        range::update(tx, index, of, old, new)?;
    }
    if outbox_limit(index).is_some() { outbox::push(tx, index, of) } else { Ok(()) }
}

/// Verifies that the keys of every index agree with the graph. The files of a deferred index are
/// rebuilt if they cannot be read, so they are never damage.
pub(crate) fn check(tx: &Transaction) -> Result<()> {
    let mut indexes = tx.catalog.indexes().iter().filter(|index| range::has_keys(index));
    indexes.try_for_each(|index| range::check(tx, index))
}

/// Removes an index from the catalog and from the table. The catch-up that follows the commit
/// deletes any files that it has.
pub(crate) fn drop_index(tx: &mut Transaction, name: &str) -> Result<()> {
    let Some(index) = tx.catalog.index(name).cloned() else {
        return Err(Error::Schema(format!("there is no index named `{name}`").into()));
    };
    if range::has_keys(&index) {
        range::clear(tx, &index)?;
    }
    if outbox_limit(&index).is_some() {
        outbox::discard(tx, &index)?;
    }
    let catalog = Arc::make_mut(&mut tx.catalog);
    catalog.indexes_mut().retain(|other| *other != index);
    // A key constraint goes with its index.
    catalog.constraints_mut().retain(|constraint| constraint.name != name);
    Ok(())
}

/// Returns the number of outbox entries at which a deferred index catches up, or `None` for an
/// index that is not deferred.
fn outbox_limit(index: &Index) -> Option<u64> {
    match index.kind {
        IndexKind::Range | IndexKind::Unique => None,
        IndexKind::FullText => Some(text::OUTBOX_LIMIT),
        IndexKind::Vector => Some(vector::OUTBOX_LIMIT),
    }
}

/// The work that the deferred indexes need once a transaction has committed.
pub(crate) struct CatchUp {
    /// These indexes are new, or have a full outbox.
    behind: Vec<Index>,
    /// This is true if a deferred index was dropped, so that its files must be deleted.
    has_dropped: bool,
}

impl CatchUp {
    /// Finds the work that `tx` will leave. `before` is the catalog as the transaction found it.
    pub fn due(before: &Catalog, tx: &Transaction) -> Self {
        let is_behind = |index: &&Index| {
            outbox_limit(index).is_some_and(|limit| {
                !before.indexes().contains(index) || outbox::len(tx, index) >= limit
            })
        };
        let is_dropped =
            |index: &Index| outbox_limit(index).is_some() && !tx.catalog.indexes().contains(index);
        Self {
            behind: tx.catalog.indexes().iter().filter(is_behind).cloned().collect(),
            has_dropped: before.indexes().iter().any(is_dropped),
        }
    }
}

/// The files and open readers of a store's deferred indexes. There is one field for each kind.
pub(crate) struct DeferredIndexes {
    pub text: TextIndexes,
    pub vector: VectorIndexes,
}

/// While a process holds these locks, no other process writes to any deferred index. The vector
/// indexes share the lock of the text indexes.
pub(crate) struct WriteLocks {
    text: text::WriteLock,
}

/// Pairs each index that has caught up with the last outbox entry that it covers.
#[derive(Default)]
pub(crate) struct Reached(Vec<(Index, u64)>);

impl Reached {
    pub fn trim_outboxes(&self, tx: &mut Transaction) -> Result<()> {
        self.0.iter().try_for_each(|(index, entry)| outbox::trim(tx, index, *entry))
    }
}

impl DeferredIndexes {
    /// `folder` is the store's folder, or `None` for a store in memory.
    pub fn new(backend: &Backend, folder: Option<&Path>) -> Self {
        let within = |name: &str| folder.map(|folder| folder.join(name));
        Self {
            text: TextIndexes::new(backend.clone(), within("text")),
            vector: VectorIndexes::new(backend.clone(), within("vectors")),
        }
    }

    /// Takes the write lock of every kind, waiting for any other process that holds one.
    pub fn lock(&self) -> Result<WriteLocks> {
        let Self { text, vector: _ } = self;
        Ok(WriteLocks { text: text.lock()? })
    }

    pub fn try_lock(&self) -> Result<Option<WriteLocks>> {
        let Self { text, vector: _ } = self;
        Ok(text.try_lock()?.map(|text| WriteLocks { text }))
    }

    /// Does the work that a commit has left, unless another process is writing to the indexes.
    ///
    /// A failure is not reported, because the commit stands regardless. Searches read the outbox
    /// too, and the next write tries again.
    pub fn catch_up(&self, store: &dyn Transactions, due: CatchUp) {
        if (due.has_dropped || !due.behind.is_empty())
            && let Ok(Some(locks)) = self.try_lock()
        {
            let _ = self.update(store, &due.behind, Rewrite::Changes, locks);
        }
    }

    /// Makes one index usable for a search. It writes nothing to the store.
    pub fn repair(
        &self,
        store: &dyn Transactions,
        index: &Index,
        locks: &WriteLocks,
    ) -> Result<()> {
        match index.kind {
            IndexKind::Range | IndexKind::Unique => Ok(()),
            IndexKind::FullText => self.text.repair(store, index, &locks.text),
            IndexKind::Vector => {
                self.vector.catch_up(store, index, Rewrite::Changes, &locks.text).map(drop)
            }
        }
    }

    /// Stores the vectors that a host has computed, and returns how many were still wanted.
    pub fn add_vectors(
        &self,
        store: &dyn Transactions,
        index: &str,
        batch: &[(Waiting, Vec<f32>)],
    ) -> Result<usize> {
        self.vector.add(store, index, batch, &self.lock()?.text)
    }

    /// Builds every deferred index again from the nodes. A build that was cut short is continued.
    pub fn rebuild(&self, store: &dyn Transactions) -> Result<()> {
        let catalog = Arc::clone(&store.begin_read()?.catalog);
        self.update(store, catalog.indexes(), Rewrite::Finished, self.lock()?)
    }

    /// Removes all deleted text and vectors from the files of every deferred index. If those of a
    /// kind cannot be rewritten, as on a full disk, they are deleted.
    pub fn erase(&self, store: &dyn Transactions, locks: &WriteLocks) -> Result<Reached> {
        let rewrite = |kind: IndexKind| {
            let catalog = Arc::clone(&store.begin_read()?.catalog);
            self.keep_only(catalog.indexes(), locks)?;
            // Two threads share the work, because each spends much of its time waiting for the disk.
            let waiting = Mutex::new(catalog.indexes().iter().rev().filter(|it| it.kind == kind));
            let next = || lock(&waiting).next();
            let work = || self.write(store, std::iter::from_fn(next), Rewrite::Deletions, locks);
            let (first, second) = together(work, work);
            Ok::<_, Error>([first?.0, second?.0].concat())
        };
        let Self { text, vector } = self;
        let of_text = rewrite(IndexKind::FullText)
            .or_else(|_| text.keep_only(&[], &locks.text).map(|()| Vec::new()));
        let of_vectors = rewrite(IndexKind::Vector)
            .or_else(|_| vector.keep_only(&[], &locks.text).map(|()| Vec::new()));
        // An open reader would keep the deleted files on the disk.
        self.close();
        Ok(Reached([of_text?, of_vectors?].concat()))
    }

    /// Deletes the files of every deferred index.
    pub fn delete(&self, locks: &WriteLocks) -> Result<()> {
        self.keep_only(&[], locks)
    }

    /// Encrypts or decrypts the files of every deferred index, as the backend says.
    pub fn convert(&self) -> Result<()> {
        let (Self { text, vector }, locks) = (self, self.lock()?);
        text.convert(&locks.text)?;
        vector.convert(&locks.text)
    }

    /// Closes the open readers. The next search opens them again.
    pub fn close(&self) {
        let Self { text, vector } = self;
        text.close();
        vector.close();
    }

    /// Deletes the files of every deferred index that is not among `indexes`.
    fn keep_only(&self, indexes: &[Index], locks: &WriteLocks) -> Result<()> {
        let Self { text, vector } = self;
        text.keep_only(indexes, &locks.text)?;
        vector.keep_only(indexes, &locks.text)
    }

    /// Brings `indexes` up to date, and then trims their outboxes.
    fn update(
        &self,
        store: &dyn Transactions,
        indexes: &[Index],
        rewrite: Rewrite,
        locks: WriteLocks,
    ) -> Result<()> {
        self.keep_only(store.begin_read()?.catalog.indexes(), &locks)?;
        let reached = self.write(store, indexes.iter(), rewrite, &locks)?;
        drop(locks);
        store.write_bookkeeping(&|tx| reached.trim_outboxes(tx))
    }

    fn write<'i>(
        &self,
        store: &dyn Transactions,
        indexes: impl Iterator<Item = &'i Index>,
        rewrite: Rewrite,
        locks: &WriteLocks,
    ) -> Result<Reached> {
        let mut reached = Vec::new();
        for index in indexes {
            let entry = match index.kind {
                IndexKind::Range | IndexKind::Unique => continue,
                IndexKind::FullText => self.text.catch_up(store, index, rewrite, &locks.text)?,
                IndexKind::Vector => self.vector.catch_up(store, index, rewrite, &locks.text)?,
            };
            reached.push((index.clone(), entry));
        }
        Ok(Reached(reached))
    }
}
