//! Opening a store, and sharing it between threads and processes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use redb::{Database, ReadOnlyDatabase, ReadableDatabase};

use crate::layout::near_duplicates::RecentLines;
use crate::storage::backend::{Backend, Checksums};
use crate::storage::cache::SharedCache;
use crate::storage::migrate::{MIGRATIONS, migrate};
use crate::storage::replace::{self, Replacement};
use crate::storage::table::{Keyspace, Table, catch_redb_panic};
use crate::text::{self, TextIndexes};
use crate::{Catalog, Error, Result, Snapshot, WriteTx};

/// How often one call follows a replaced file or a failed handle before it gives up.
const ATTEMPTS: usize = 4;

/// A graph in a folder, or in memory. Clones share it, and so may any number of processes.
///
/// Writers take turns; readers never wait.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    backend: Backend,
    folder: Option<PathBuf>,
    handle: Mutex<Option<Handle>>,
    catalog: Mutex<Arc<Catalog>>,
    cache: SharedCache,
    /// Each transaction holds a clone. True if one began since [`Store::rest`] last looked.
    in_use: Arc<AtomicBool>,
    text: TextIndexes,
    /// The blocks that this process has lately put long texts in.
    recent_lines: Mutex<RecentLines>,
    /// The way to the thread of [`Store::indexing_aside`], while there is one.
    indexer: Mutex<Option<mpsc::Sender<text::CatchUp>>>,
}

/// Opening for writing waits for a peer's transaction, so it is put off until the first write.
#[derive(Clone)]
enum Handle {
    Reading(Arc<ReadOnlyDatabase>),
    Writing(Arc<Database>),
}

/// Keeps the file open for a transaction, whatever other threads do with the store.
pub(crate) struct FileGuard {
    /// redb ends the reads of a handle that is dropped. A write keeps its own open.
    handle: Option<Handle>,
    _in_use: Arc<AtomicBool>,
}

/// The guarded values are caches that are whole at every step, so a panic cannot spoil them.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Opens the store in `folder`, creating both if need be. Loads nothing that grows with it.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Backend::plain())
    }

    /// Works like [`Store::open`], but reads and writes every file through `backend`.
    #[doc(hidden)]
    pub fn open_with(folder: impl AsRef<Path>, backend: Backend) -> Result<Self> {
        let folder = folder.as_ref();
        let store = Self::with(backend, Some(std::path::absolute(folder)?), None);
        match replace::create(store.backend(), folder).and_then(|()| store.snapshot()) {
            Ok(_) => Ok(store),
            Err(Error::Io(cause)) => Err(Error::Open(Box::new((folder.into(), cause.into())))),
            Err(Error::Damaged(cause)) => {
                Err(Error::Damaged(format!("{cause} (in {})", folder.display()).into()))
            }
            Err(other) => Err(other),
        }
    }

    /// A store that lasts as long as its clones.
    pub fn in_memory() -> Result<Self> {
        let backend = Backend::plain();
        let database = backend.create_database_in_memory()?;
        let mut table = Table::writing(database.begin_write()?)?;
        replace::initialise(&mut table)?;
        table.commit()?;
        Ok(Self::with(backend, None, Some(Handle::Writing(Arc::new(database)))))
    }

    fn with(backend: Backend, folder: Option<PathBuf>, handle: Option<Handle>) -> Self {
        let text =
            TextIndexes::new(backend.clone(), folder.as_ref().map(|folder| folder.join("text")));
        Self(Arc::new(Shared {
            backend,
            folder,
            handle: Mutex::new(handle),
            catalog: Mutex::default(),
            cache: SharedCache::default(),
            in_use: Arc::default(),
            text,
            recent_lines: Mutex::default(),
            indexer: Mutex::default(),
        }))
    }

    /// Returns the backend of this store, for files that a host keeps beside it.
    #[doc(hidden)]
    pub fn backend(&self) -> &Backend {
        &self.0.backend
    }

    /// The store as of the latest commit by any process.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.with_retries(|| {
            let mut guard = self.guard();
            let tx = match guard.handle.insert(self.reader()?) {
                Handle::Reading(database) => database.begin_read()?,
                Handle::Writing(database) => database.begin_read()?,
            };
            Snapshot::new(self, Table::reading(&tx)?, guard)
        })
    }

    /// Runs `change` in a transaction, which is durable once this returns `Ok` and leaves no trace
    /// otherwise. Waits for any other writer, so calling it inside `change` never returns.
    pub fn write<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut tx = self.begin()?;
        let value = change(&mut tx)?;
        let catch_up = text::CatchUp::due(&tx);
        self.commit(tx)?;
        let indexer = lock(&self.0.indexer).clone();
        match indexer {
            Some(indexer) => indexer.send(catch_up).unwrap_or_else(|unsent| unsent.0.run(self)),
            None => catch_up.run(self),
        }
        Ok(value)
    }

    /// Runs `writes` while another thread indexes the text that they commit, and waits for both.
    #[doc(hidden)]
    pub fn indexing_aside<T>(&self, writes: impl FnOnce() -> T) -> T {
        /// Lets the thread end, even after a panic.
        struct StopIndexer<'s>(&'s Store);
        impl Drop for StopIndexer<'_> {
            fn drop(&mut self) {
                lock(&self.0.0.indexer).take();
            }
        }
        let (sender, due) = mpsc::channel::<text::CatchUp>();
        thread::scope(|scope| {
            let _stop = StopIndexer(self);
            // Without the thread, each write indexes its own text.
            let indexer = move || due.into_iter().for_each(|catch_up| catch_up.run(self));
            if thread::Builder::new().name("indexer".into()).spawn_scoped(scope, indexer).is_ok() {
                lock(&self.0.indexer).get_or_insert(sender);
            }
            writes()
        })
    }

    /// Builds every full-text index anew from the graph.
    pub fn rebuild_text(&self) -> Result<()> {
        text::rebuild(self)
    }

    /// Lets go of the file, and of the memory that holds what was read from it, unless the store
    /// has been used since the last call. A program that lives long calls this now and then.
    pub fn rest(&self) {
        let mut handle = lock(&self.0.handle);
        if Arc::strong_count(&self.0.in_use) == 1 && !self.0.in_use.swap(false, Ordering::SeqCst) {
            let closed = handle.take_if(|_| self.folder().is_some());
            drop(handle);
            drop(closed);
            self.0.cache.clear();
            self.0.text.close();
        }
    }

    fn guard(&self) -> FileGuard {
        let in_use = Arc::clone(&self.0.in_use);
        in_use.store(true, Ordering::SeqCst);
        FileGuard { handle: None, _in_use: in_use }
    }

    pub(crate) fn begin(&self) -> Result<WriteTx> {
        self.with_retries(|| self.begin_once())
    }

    pub(crate) fn begin_once(&self) -> Result<WriteTx> {
        catch_redb_panic(|| {
            let guard = self.guard();
            Snapshot::new(self, Table::writing(self.writer()?.begin_write()?)?, guard)
                .map(WriteTx::new)
        })
    }

    pub(crate) fn commit(&self, tx: WriteTx) -> Result<()> {
        tx.commit().inspect_err(|_| self.close())
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.0.folder.as_deref()
    }

    pub(crate) fn cache(&self) -> &SharedCache {
        &self.0.cache
    }

    pub(crate) fn recent_lines(&self) -> MutexGuard<'_, RecentLines> {
        lock(&self.0.recent_lines)
    }

    pub(crate) fn text(&self) -> &TextIndexes {
        &self.0.text
    }

    /// The catalog with this stamp, read only if it is not the one seen last.
    pub(crate) fn catalog(&self, table: &Table, stamp: u64) -> Result<Arc<Catalog>> {
        let mut cached = lock(&self.0.catalog);
        if cached.stamp() != stamp {
            let stored = table.get(&[Keyspace::Catalog as u8], |json| {
                serde_json::from_slice(json)
                    .map_err(|_| Error::damaged("the catalog is unreadable"))
            })?;
            *cached = Arc::new(stored.unwrap_or_default());
        }
        Ok(Arc::clone(&cached))
    }

    /// Starts a transaction, on a newly opened file if the open one will not do. After a failed
    /// write, a full disk for one, redb refuses everything until it is reopened.
    fn with_retries<T>(&self, start: impl Fn() -> Result<T>) -> Result<T> {
        for attempt in 1..ATTEMPTS {
            match (catch_redb_panic(&start), self.folder()) {
                (Err(Error::Io(_) | Error::DiskFull), Some(_)) if attempt == 1 => self.close(),
                (Err(Error::Retired), Some(folder)) => {
                    self.close();
                    Replacement::begin(self.backend(), folder)?;
                }
                (Err(Error::OlderFormat), _) => {
                    let mut table = Table::writing(self.writer()?.begin_write()?)?;
                    migrate(&mut table, MIGRATIONS)?;
                    table.commit()?;
                }
                (outcome, _) => return outcome,
            }
        }
        catch_redb_panic(start)
    }

    /// Lets go of the file, and of all that was read from it. The next use opens it again.
    pub(crate) fn close(&self) {
        self.0.cache.clear();
        if self.folder().is_some() {
            let handle = lock(&self.0.handle).take();
            drop(handle);
            self.0.text.close();
        }
    }

    fn reader(&self) -> Result<Handle> {
        if let Some(handle) = lock(&self.0.handle).clone() {
            return Ok(handle);
        }
        match self.backend().open_database_read_only(&self.file(), Checksums::Skip) {
            Ok(database) => {
                let handle = Handle::Reading(Arc::new(database));
                Ok(lock(&self.0.handle).get_or_insert(handle).clone())
            }
            // Every writer crashed, and only a writer can repair.
            Err(redb::DatabaseError::RepairAborted) => self.writer().map(Handle::Writing),
            Err(error) => Err(error.into()),
        }
    }

    fn writer(&self) -> Result<Arc<Database>> {
        if let Some(Handle::Writing(database)) = &*lock(&self.0.handle) {
            return Ok(Arc::clone(database));
        }
        // The lock is not held meanwhile, so that this process's readers go on.
        let database = Arc::new(self.backend().open_database(&self.file(), Checksums::Skip)?);
        let replaced = lock(&self.0.handle).replace(Handle::Writing(Arc::clone(&database)));
        drop(replaced);
        Ok(database)
    }

    fn file(&self) -> PathBuf {
        replace::path(self.folder().unwrap_or(Path::new("")))
    }
}
