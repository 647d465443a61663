//! The one way in and out of the files that a store owns.
//!
//! The redb file, the indexes and whole files such as screenshots are all opened here. No
//! other code knows how their contents are kept on disk. Code that only lists, renames or deletes
//! those files does not need the backend.

use std::fmt;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redb::backends::{FileBackend, InMemoryBackend};
use redb::{ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase, StorageBackend};
use tantivy::directory::{Directory, MmapDirectory};

use super::encryption::directory::EncryptedDirectory;
use super::encryption::key::Key;
use super::encryption::pages::{self, EncryptedPages};
use super::encryption::{CurrentEncryption, Encryption};
use super::last_read::LastRead;
use super::locks::{self, FileLock};
use super::range_locks::PollingLocks;
use super::replace::{database_path, old_path};
use super::unmapped::UnmappedDirectory;

/// The size of redb's page cache. Its default is 1 GiB, and every process has its own cache.
const CACHE_BYTES: usize = 12 << 20;

/// Reads and writes the files below one folder, and encrypts them if it has a key. It is cheap to
/// clone.
#[derive(Clone)]
pub struct Backend {
    /// An encrypted file is tied to its path below this folder.
    pub(super) root: PathBuf,
    encryption: CurrentEncryption,
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Backend").field(&self.root).finish()
    }
}

/// The object through which redb reads and writes the pages of an open file.
pub(super) enum Pages {
    Plain(FileBackend),
    Encrypted(Box<EncryptedPages<FileBackend>>),
}

/// Says whether opening a redb file verifies the checksum of every page that holds data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Checksums {
    Skip,
    Verify,
}

/// Says how the files of an index are read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// They are mapped into memory where the system allows, which suits a text index.
    Mapped,
    /// Each read copies its bytes, so a pass over a large file leaves none of it in the process.
    Copied,
}

impl Backend {
    /// Returns the backend that keeps bytes on disk exactly as they are given.
    pub fn plain() -> Self {
        Self::new(Path::new(""), || Ok(Encryption::Off))
    }

    /// Returns a backend that encrypts every file with `key`.
    pub fn with_key(root: &Path, key: &Key) -> Self {
        let key = key.clone();
        Self::new(root, move || Ok(Encryption::On(key.clone())))
    }

    /// Returns a backend that calls `encryption` whenever it opens a file.
    pub fn new(
        root: &Path,
        encryption: impl Fn() -> io::Result<Encryption> + Send + Sync + 'static,
    ) -> Self {
        Self { root: root.into(), encryption: Arc::new(encryption) }
    }

    /// Returns a backend with the same encryption, for the files below another folder.
    pub fn moved_to(&self, root: &Path) -> Self {
        Self { root: root.into(), ..self.clone() }
    }

    pub fn encryption(&self) -> io::Result<Encryption> {
        (self.encryption)()
    }

    /// Whether `folder` holds a store, even one whose file is just being replaced.
    pub fn holds_store(folder: &Path) -> bool {
        let file = database_path(folder);
        file.exists() || old_path(folder).exists() || file.exists()
    }

    /// Whether the store in `folder` exists and is encrypted. This needs no key.
    pub fn is_store_encrypted(folder: &Path) -> io::Result<bool> {
        match File::open(database_path(folder)) {
            Ok(file) => Ok(pages::preamble(&FileBackend::new(file))?.is_some()),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    /// Opens a file with `open`, which also says whether the file is encrypted, and finds its key.
    pub(super) fn open_with_key<F>(
        &self,
        open: impl FnOnce() -> io::Result<(F, bool)>,
    ) -> io::Result<(F, Option<Key>)> {
        let before = self.encryption()?;
        let (file, is_encrypted) = open()?;
        let key = match before.key_to_read(is_encrypted) {
            Ok(key) => key.cloned(),
            // Another process may have begun to convert the files meanwhile.
            Err(_) => self.encryption()?.key_to_read(is_encrypted)?.cloned(),
        };
        Ok((file, key))
    }

    /// Creates an empty redb file, in place of any file that is there.
    pub(crate) fn create_database(&self, path: &Path) -> Result<Database, DatabaseError> {
        builder(Checksums::Skip).create_with_backend(self.create_pages(path)?.polling(path))
    }

    /// Creates an empty redb database that has no file.
    pub(crate) fn create_database_in_memory(&self) -> Result<Database, DatabaseError> {
        Database::builder().set_cache_size(CACHE_BYTES).create_with_backend(InMemoryBackend::new())
    }

    /// Opens an existing redb file for writing, and repairs it if its last writer crashed. This
    /// waits for any write transaction of another process.
    pub(super) fn open_database(
        &self,
        path: &Path,
        checksums: Checksums,
    ) -> Result<(LastRead, Database), DatabaseError> {
        let pages = self.open_pages(path, File::options().read(true).write(true))?.polling(path);
        Ok((LastRead::new(pages.clone()), builder(checksums).create_with_backend(pages)?))
    }

    /// Opens an existing redb file for reading. If the file needs repair, this fails with
    /// [`DatabaseError::RepairAborted`].
    pub(super) fn open_database_read_only(
        &self,
        path: &Path,
        checksums: Checksums,
    ) -> Result<(LastRead, ReadOnlyDatabase), DatabaseError> {
        let pages = self.open_pages(path, File::options().read(true))?.polling(path);
        Ok((LastRead::new(pages.clone()), builder(checksums).open_read_only_with_backend(pages)?))
    }

    pub(super) fn create_pages(&self, path: &Path) -> io::Result<Pages> {
        let encryption = self.encryption()?;
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        Ok(match (FileBackend::new(file), encryption.key_to_write()) {
            (file, None) => Pages::Plain(file),
            (file, Some(key)) => Pages::Encrypted(EncryptedPages::create(file, key)?.into()),
        })
    }

    pub(super) fn open_pages(&self, path: &Path, options: &OpenOptions) -> io::Result<Pages> {
        let ((file, preamble), key) = self.open_with_key(|| {
            let file = FileBackend::new(options.open(path)?);
            // redb would turn an empty file into a new database, which would hide the loss.
            if file.len()? == 0 {
                return Err(io::Error::new(ErrorKind::InvalidData, "its file is empty"));
            }
            let preamble = pages::preamble(&file)?;
            let is_encrypted = preamble.is_some();
            Ok(((file, preamble), is_encrypted))
        })?;
        Ok(match preamble.zip(key) {
            None => Pages::Plain(file),
            Some((preamble, key)) => {
                Pages::Encrypted(EncryptedPages::open(file, &preamble, &key)?.into())
            }
        })
    }

    /// Returns the object through which tantivy reads and writes the index in an existing folder.
    pub(crate) fn text_directory(&self, folder: &Path) -> tantivy::Result<Box<dyn Directory>> {
        self.index_directory(folder, Access::Mapped)
    }

    /// Returns the object through which the files of any index in an existing folder are written
    /// once, and read in any order.
    pub(crate) fn index_directory(
        &self,
        folder: &Path,
        access: Access,
    ) -> tantivy::Result<Box<dyn Directory>> {
        let files: Box<dyn Directory> = match MmapDirectory::open(folder)? {
            writer if cfg!(windows) || access == Access::Copied => {
                Box::new(UnmappedDirectory { writer, folder: folder.into() })
            }
            mapped => Box::new(mapped),
        };
        Ok(Box::new(EncryptedDirectory { files, encryption: Arc::clone(&self.encryption) }))
    }

    /// Locks the file at `path`, creating it if necessary. This waits for any other holder.
    pub(crate) fn lock(&self, path: &Path) -> crate::Result<FileLock> {
        FileLock::take(locks::open(path)?)
    }

    /// Works like [`Self::lock`], but returns `None` instead of waiting.
    pub(crate) fn try_lock(&self, path: &Path) -> crate::Result<Option<FileLock>> {
        FileLock::try_take(locks::open(path)?)
    }

    /// Makes what has been written to a file so far durable.
    pub(crate) fn sync_file(&self, path: &Path) -> io::Result<()> {
        File::options().write(true).open(path)?.sync_data()
    }

    /// Makes the creation or renaming of a folder's files durable. Windows cannot open a folder as
    /// a file, and it journals renames, so this does nothing there.
    pub fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    }
}

impl Pages {
    fn polling(self, path: &Path) -> PollingLocks {
        match self {
            Self::Plain(pages) => PollingLocks::new(pages, path),
            Self::Encrypted(pages) => PollingLocks::new(*pages, path),
        }
    }
}

fn builder(checksums: Checksums) -> redb::Builder {
    let mut builder = Database::builder();
    builder
        .set_concurrency_mode(ConcurrencyMode::MultiWriter)
        .set_cache_size(CACHE_BYTES)
        .set_check_integrity_on_open(checksums == Checksums::Verify);
    builder
}
