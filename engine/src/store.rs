//! Opening a store, and sharing it between threads and processes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::{ConcurrencyMode, Database, ReadOnlyDatabase, ReadableDatabase};

use crate::kv::{Kv, Space};
use crate::text::{self, TextIndexes};
use crate::{Catalog, Error, Result, Snapshot, WriteTx};

const FILE: &str = "graph.redb";
/// redb's default is 1 GiB, and every process has its own.
const CACHE_BYTES: usize = 64 << 20;

/// A graph in a folder, or in memory. Clones share it, and so may any number of processes.
///
/// Writers take turns; readers never wait.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    folder: Option<PathBuf>,
    handle: Mutex<Option<Handle>>,
    catalog: Mutex<Arc<Catalog>>,
    text: TextIndexes,
}

/// Opening for writing waits for a peer's transaction, so it is put off until the first write.
#[derive(Clone)]
enum Handle {
    Reading(Arc<ReadOnlyDatabase>),
    Writing(Arc<Database>),
}

/// The guarded values are caches that are whole at every step, so a panic cannot spoil them.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn builder() -> redb::Builder {
    let mut builder = Database::builder();
    builder.set_concurrency_mode(ConcurrencyMode::MultiWriter).set_cache_size(CACHE_BYTES);
    builder
}

impl Store {
    /// Opens the store in `folder`, creating both if need be. Loads nothing that grows with it.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let store = Self::with(Some(std::path::absolute(folder)?), None);
        match create(folder).and_then(|()| store.snapshot()) {
            Ok(_) => Ok(store),
            Err(Error::Io(cause)) => Err(Error::Open(Box::new((folder.into(), cause.into())))),
            Err(other) => Err(other),
        }
    }

    /// A store that lasts as long as its clones.
    pub fn in_memory() -> Result<Self> {
        let backend = redb::backends::InMemoryBackend::new();
        let database =
            Database::builder().set_cache_size(CACHE_BYTES).create_with_backend(backend)?;
        initialise(&database)?;
        Ok(Self::with(None, Some(Handle::Writing(Arc::new(database)))))
    }

    fn with(folder: Option<PathBuf>, handle: Option<Handle>) -> Self {
        let text = TextIndexes::new(folder.as_ref().map(|folder| folder.join("text")));
        Self(Arc::new(Shared {
            folder,
            handle: Mutex::new(handle),
            catalog: Mutex::default(),
            text,
        }))
    }

    /// The store as of the latest commit by any process.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = || {
            let tx = match self.reader()? {
                Handle::Reading(database) => database.begin_read()?,
                Handle::Writing(database) => database.begin_read()?,
            };
            Snapshot::new(self, Kv::reading(&tx)?)
        };
        snapshot().inspect_err(|error| self.recover_from(error))
    }

    /// Runs `change` in a transaction, which is durable once this returns `Ok` and leaves no trace
    /// otherwise. Waits for any other writer, so calling it inside `change` never returns.
    pub fn write<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut tx = self.begin()?;
        let value = change(&mut tx)?;
        let upkeep = text::Upkeep::due(&tx);
        self.commit(tx)?;
        upkeep.run(self);
        Ok(value)
    }

    /// Builds every full-text index anew from the graph.
    pub fn rebuild_text(&self) -> Result<()> {
        text::rebuild(self)
    }

    pub(crate) fn begin(&self) -> Result<WriteTx> {
        let begin = || Snapshot::new(self, Kv::writing(self.writer()?.begin_write()?)?);
        let retry = |error| {
            self.recover_from(&error);
            if let Error::Io(_) = error { begin() } else { Err(error) }
        };
        begin().or_else(retry).map(WriteTx::new)
    }

    pub(crate) fn commit(&self, tx: WriteTx) -> Result<()> {
        tx.commit().inspect_err(|error| self.recover_from(error))
    }

    pub(crate) fn text(&self) -> &TextIndexes {
        &self.0.text
    }

    /// The catalog with this stamp, read only if it is not the one seen last.
    pub(crate) fn catalog(&self, kv: &Kv, stamp: u64) -> Result<Arc<Catalog>> {
        let mut cached = lock(&self.0.catalog);
        if cached.stamp() != stamp {
            let stored = kv.get(&[Space::Catalog as u8], |json| {
                serde_json::from_slice(json)
                    .map_err(|_| Error::damaged("the catalog is unreadable"))
            })?;
            *cached = Arc::new(stored.unwrap_or_default());
        }
        Ok(Arc::clone(&cached))
    }

    /// After a failed write, a full disk for one, redb refuses everything until it is reopened.
    fn recover_from(&self, error: &Error) {
        if matches!(error, Error::Io(_)) && self.0.folder.is_some() {
            *lock(&self.0.handle) = None;
        }
    }

    fn reader(&self) -> Result<Handle> {
        if let Some(handle) = lock(&self.0.handle).clone() {
            return Ok(handle);
        }
        match builder().open_read_only(self.file()) {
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
        let database = Arc::new(builder().open(self.file())?);
        let replaced = lock(&self.0.handle).replace(Handle::Writing(Arc::clone(&database)));
        drop(replaced);
        Ok(database)
    }

    fn file(&self) -> PathBuf {
        self.0.folder.clone().unwrap_or_default().join(FILE)
    }
}

/// Makes the file under another name first, so that no peer or crash meets half of one.
fn create(folder: &Path) -> Result<()> {
    let (file, draft) = (folder.join(FILE), folder.join("graph.new"));
    if file.exists() {
        return Ok(());
    }
    if folder.is_file() {
        return Err(Error::Io("that is a file, and a store is a folder".into()));
    }
    fs::create_dir_all(folder)?;
    let turn = File::create(folder.join("create.lock"))?;
    turn.lock()?;
    if !file.exists() {
        File::create(&draft)?;
        initialise(&builder().create(&draft)?)?;
        fs::rename(&draft, &file)?;
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

fn initialise(database: &Database) -> Result<()> {
    let mut kv = Kv::writing(database.begin_write()?)?;
    kv.put(&[Space::Head as u8], &crate::head::Head::default().encode())?;
    kv.commit()
}
