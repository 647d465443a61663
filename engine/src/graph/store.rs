//! Opens a store, starts its transactions, and shares it between threads and processes.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use crate::index::life_cycle::{CatchUp, DeferredIndexes};
use crate::index::source::{Repair, Transactions};
use crate::layout::changes::Changes;
use crate::layout::transaction::{Caches, Transaction};
use crate::storage::cache::lock;
use crate::storage::file::StoreFile;
use crate::storage::migrate::{MIGRATIONS, migrate};
use crate::storage::replace::Replacement;
use crate::{Backend, Error, Index, Key, Result, Snapshot, WriteTx};

/// A transaction is started at most this many times if its file is replaced or its handle fails.
const ATTEMPTS: usize = 4;

/// A graph that is kept in a folder or in memory. Clones share it, and so may any number of
/// processes.
///
/// Only one writer runs at a time. Readers never wait.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

// The compiler cannot see into the backend's closure. A panic only rolls a transaction back.
impl UnwindSafe for Store {}
impl RefUnwindSafe for Store {}

struct Shared {
    file: StoreFile,
    caches: Caches,
    indexes: DeferredIndexes,
    /// This sends work to the thread of [`Store::with_background_indexing`], while that thread runs.
    indexer: Mutex<Option<mpsc::Sender<CatchUp>>>,
    /// This is true if a search hands the repair of an index to another thread.
    repairs_in_background: AtomicBool,
    last_repair_failed: AtomicBool,
}

impl Store {
    /// Opens the store in `folder`, and creates both if they do not exist. Opening loads nothing
    /// that grows with the store.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Backend::plain())
    }

    /// Works like [`Store::open`] for a store whose files are all encrypted with `key`.
    ///
    /// It fails with [`Error::Key`], and changes nothing, if the store has another key. A store that
    /// was created without a key cannot be opened with one.
    pub fn open_with_key(folder: impl AsRef<Path>, key: &Key) -> Result<Self> {
        Self::open_with(&folder, Backend::with_key(folder.as_ref(), key))
    }

    /// Works like [`Store::open`], but reads and writes every file through `backend`.
    #[doc(hidden)]
    pub fn open_with(folder: impl AsRef<Path>, backend: Backend) -> Result<Self> {
        let folder = folder.as_ref();
        let store = StoreFile::in_folder(backend, std::path::absolute(folder)?).map(Self::new);
        match store.and_then(|store| store.begin_read().map(|_| store)) {
            Err(Error::Io(cause)) => Err(Error::Open(Box::new((folder.into(), cause.into())))),
            Err(Error::Damaged(cause)) => {
                Err(Error::Damaged(format!("{cause} (in {})", folder.display()).into()))
            }
            other => other,
        }
    }

    /// Creates an empty store that has no files, and lasts until its last clone is dropped.
    pub fn in_memory() -> Result<Self> {
        StoreFile::in_memory().map(Self::new)
    }

    fn new(file: StoreFile) -> Self {
        let indexes = DeferredIndexes::new(file.backend(), file.folder());
        Self(Arc::new(Shared {
            file,
            caches: Caches::default(),
            indexes,
            indexer: Mutex::default(),
            repairs_in_background: false.into(),
            last_repair_failed: false.into(),
        }))
    }

    /// Returns the backend of this store, for files that a host keeps beside it.
    #[doc(hidden)]
    pub fn backend(&self) -> &Backend {
        self.0.file.backend()
    }

    /// Returns the store as of the latest commit by any process.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot::new(self, self.begin_read()?))
    }

    /// Runs `change` in a transaction. The transaction is durable once this returns `Ok`, and
    /// leaves no trace otherwise.
    ///
    /// This waits for any other writer, so a call from inside `change` never returns. It fails with
    /// [`Error::Busy`] if the other writer is a process that has been stopped for ten seconds.
    pub fn write<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut write = WriteTx::new(self, self.begin_write()?);
        let catalog_before = Arc::clone(&write.tx.catalog);
        let value = change(&mut write)?;
        let due = CatchUp::due(&catalog_before, &write.tx);
        self.commit(write.snapshot.tx, &write.changes)?;
        let indexer = lock(&self.0.indexer).clone();
        let catch_up = |due| self.indexes().catch_up(self, due);
        match indexer {
            Some(indexer) => indexer.send(due).unwrap_or_else(|unsent| catch_up(unsent.0)),
            None => catch_up(due),
        }
        Ok(value)
    }

    /// Runs `writes` while another thread indexes the text that they commit, and waits for both.
    #[doc(hidden)]
    pub fn with_background_indexing<T>(&self, writes: impl FnOnce() -> T) -> T {
        /// Dropping this closes the channel, so the thread ends even if `writes` panics.
        struct StopIndexer<'s>(&'s Store);
        impl Drop for StopIndexer<'_> {
            fn drop(&mut self) {
                lock(&self.0.0.indexer).take();
            }
        }
        let (sender, queue) = mpsc::channel();
        thread::scope(|scope| {
            let _stop = StopIndexer(self);
            let indexer =
                move || queue.into_iter().for_each(|due| self.indexes().catch_up(self, due));
            // If the thread cannot start, each write indexes its own text.
            if thread::Builder::new().name("indexer".into()).spawn_scoped(scope, indexer).is_ok() {
                lock(&self.0.indexer).get_or_insert(sender);
            }
            writes()
        })
    }

    /// Builds every full-text index and vector index again from the graph. Vectors that a host has
    /// supplied are verified, and only the damaged ones are given up.
    pub fn rebuild_text(&self) -> Result<()> {
        self.indexes().rebuild(self)
    }

    /// Encrypts or decrypts every file that does not have the form which the backend gives new
    /// files. Other processes may have the store open.
    #[doc(hidden)]
    pub fn convert(&self) -> Result<()> {
        let Some(folder) = self.file().folder() else { return Ok(()) };
        // This waits for any copy that began in the old form, or clears what a killed one left.
        drop(Replacement::begin(self.backend(), folder)?);
        if Backend::is_store_encrypted(folder)?
            != self.backend().encryption()?.key_to_write().is_some()
        {
            self.erase(|_| Ok::<_, Error>(()))?;
        }
        self.indexes().convert()
    }

    /// Verifies the checksum of every page that holds data, as a copy of the store does first.
    #[doc(hidden)]
    pub fn verify_checksums(&self) -> Result<()> {
        self.file().verify_checksums()
    }

    /// Suits the store to a process that keeps running and answers many readers. It limits the
    /// cache that they share, and a search that finds its index unusable leaves the building to
    /// another thread.
    #[doc(hidden)]
    pub fn tune_for_server(&self, cache_bytes: usize) {
        self.set_cache_limit(cache_bytes);
        self.0.repairs_in_background.store(true, Ordering::Relaxed);
    }

    /// Sets how much of the blocks and chunks that it has read this process may keep.
    #[doc(hidden)]
    pub fn set_cache_limit(&self, bytes: usize) {
        self.caches().pools.set_limit(bytes);
    }

    /// Closes the file and frees the caches, unless the store has been used since the last call. A
    /// long-running program should call this periodically.
    pub fn rest(&self) {
        if self.file().close_if_idle() {
            self.caches().clear();
            self.indexes().close();
        }
    }

    /// Whether the store has been used since [`Store::rest`] last closed its file.
    #[doc(hidden)]
    pub fn is_open(&self) -> bool {
        self.file().is_open()
    }

    pub(crate) fn file(&self) -> &StoreFile {
        &self.0.file
    }

    pub(crate) fn caches(&self) -> &Caches {
        &self.0.caches
    }

    pub(crate) fn indexes(&self) -> &DeferredIndexes {
        &self.0.indexes
    }

    pub(crate) fn begin_write(&self) -> Result<Transaction> {
        self.with_retries(|| self.begin_write_once())
    }

    pub(super) fn begin_write_once(&self) -> Result<Transaction> {
        Transaction::new(self.file().begin_write()?, self.caches())
    }

    fn commit(&self, tx: Transaction, changes: &Changes) -> Result<()> {
        tx.commit(changes).inspect_err(|error| {
            if !matches!(error, Error::Constraint(_)) {
                self.close();
            }
        })
    }

    /// Starts a transaction with `start`, and tries again after each problem that can be fixed.
    pub(crate) fn with_retries<T>(&self, start: impl Fn() -> Result<T>) -> Result<T> {
        for attempt in 1..ATTEMPTS {
            match (start(), self.file().folder()) {
                // After a failed write, such as to a full disk, redb refuses everything until the
                // file is reopened.
                (Err(Error::Io(_) | Error::DiskFull), Some(_)) if attempt == 1 => self.close(),
                (Err(Error::Retired), Some(folder)) => {
                    self.close();
                    // This waits for the process that is replacing the file, or finishes its work.
                    Replacement::begin(self.backend(), folder)?;
                }
                (Err(Error::OlderFormat), _) => {
                    let (mut table, _guard) = self.file().begin_write()?;
                    migrate(&mut table, &MIGRATIONS)?;
                    table.commit()?;
                }
                (outcome, _) => return outcome,
            }
        }
        start()
    }

    /// Closes the file and forgets what was read from it. The next use opens it again.
    pub(super) fn close(&self) {
        self.caches().clear();
        if self.file().folder().is_some() {
            self.file().close();
            self.indexes().close();
        }
    }
}

impl Transactions for Store {
    fn begin_read(&self) -> Result<Transaction> {
        self.with_retries(|| Transaction::new(self.file().begin_read()?, self.caches()))
    }

    fn write_bookkeeping(&self, change: &dyn Fn(&mut Transaction) -> Result<()>) -> Result<()> {
        let mut tx = self.begin_write()?;
        change(&mut tx)?;
        self.commit(tx, &Changes::default())
    }

    fn repair(&self, index: &Index, must_finish: bool) -> Repair {
        let locks = match self.indexes().try_lock() {
            Ok(Some(locks)) => locks,
            Ok(None) => return Repair::Running,
            Err(_) => return Repair::Ended,
        };
        // After a failure, as on a full disk, the search must learn whether the repair fails again.
        let is_in_background = !must_finish
            && self.file().folder().is_some()
            && self.0.repairs_in_background.load(Ordering::Relaxed)
            && !self.0.last_repair_failed.load(Ordering::Relaxed);
        let (store, mut indexes) = (self.clone(), vec![index.clone()]);
        if is_in_background && let Ok(tx) = self.begin_read() {
            // The others are probably missing too, and no search can build them meanwhile.
            indexes.extend(tx.catalog.indexes().iter().filter(|other| *other != index).cloned());
        }
        let repair = move || {
            let outcome =
                indexes.iter().try_for_each(|it| store.indexes().repair(&store, it, &locks));
            store.0.last_repair_failed.store(outcome.is_err(), Ordering::Relaxed);
        };
        if !is_in_background {
            repair();
            return Repair::Ended;
        }
        let thread = thread::Builder::new().name("indexer".into()).spawn(repair);
        if thread.is_ok() { Repair::Running } else { Repair::Ended }
    }
}
