//! Manages the home folder, which holds all of Chronicle's data and which only its owner can read.
//!
//! - `registry` has the table of every file that the folder can hold, with what backup, `forget`
//!   and expiry do to each. To keep a new kind of file in the home folder, add a row there.
//! - [`settings`] reads and changes `settings.toml` and the API keys.
//! - [`profiles`] reads and changes the profiles, which limit what an agent may see and do.
//! - [`media`] writes, reads and deletes screenshots.
//! - [`encryption`] knows whether the home is encrypted, and finds its key.
//! - `listing` walks a folder while other processes change it.
//!
//! May use: `error`.

pub mod encryption;
mod listing;
pub mod media;
pub mod profiles;
mod registry;
pub mod settings;

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chronicle_engine::{Backend, Key, Store};

use crate::{Error, Result};
use encryption::StateFile;
use listing::ListedFile;
pub(crate) use listing::if_present;
use media::Media;
pub use registry::{Filter, HomeFile, InBackup, OnExpiry, OnForget};

/// Holds the path of the home folder, and the backend through which the files that hold history
/// are read and written. Constructing a `Home` touches no file.
#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
    backend: Backend,
}

impl Home {
    /// Returns the home folder that `CHRONICLE_HOME` names, or `~/.chronicle` by default.
    pub fn from_env() -> Result<Home> {
        let user = || {
            std::env::home_dir().ok_or_else(|| {
                Error::Setting("cannot find your home folder: set CHRONICLE_HOME".into())
            })
        };
        let root = match std::env::var_os("CHRONICLE_HOME")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
        {
            // A leading `~` is expanded here, because MCP clients pass their configured variables
            // without a shell.
            Some(path) => match path.strip_prefix("~") {
                Ok(rest) => user()?.join(rest),
                Err(_) => path,
            },
            None => user()?.join(".chronicle"),
        };
        Ok(Home::at(std::path::absolute(&root).map_err(Error::file("find", &root))?))
    }

    pub fn at(root: impl Into<PathBuf>) -> Home {
        let root = root.into();
        Home { backend: encryption::backend(&root), root }
    }

    /// Returns a home in a folder below [`HomeFile::Scratch`], which is encrypted as this one is.
    pub(crate) fn in_scratch(&self, name: &str) -> Home {
        self.elsewhere(&self.path(HomeFile::Scratch).join(name))
    }

    /// Returns the same folder, with its files encrypted by `key` whatever the folder says.
    pub(crate) fn with_key(self, key: &Key) -> Home {
        Home { backend: Backend::with_key(&self.root, key), ..self }
    }

    /// Returns a home in any folder, which is encrypted as this one is.
    pub(crate) fn elsewhere(&self, root: &Path) -> Home {
        Home { root: root.into(), backend: self.backend.moved_to(root) }
    }

    /// Creates the folder if it does not exist, and removes other users' access to it.
    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.root).map_err(Error::file("create", &self.root))?;
        make_private(&self.root).map_err(Error::file("make private", &self.root))
    }

    /// Returns the folder's path for messages.
    pub fn display(&self) -> std::path::Display<'_> {
        self.root.display()
    }

    /// Returns the folder's path for handing to another process. To reach a file inside the folder,
    /// use [`Home::path`].
    pub fn as_os_str(&self) -> &OsStr {
        self.root.as_os_str()
    }

    /// Whether an existing path lies inside the home, once links are resolved.
    pub fn contains(&self, path: &Path) -> Result<bool> {
        let real = |path: &Path| path.canonicalize().map_err(Error::file("find", path));
        Ok(real(path)?.starts_with(real(&self.root)?))
    }

    pub fn path(&self, kind: HomeFile) -> PathBuf {
        self.root.join(kind.name().split('/').collect::<PathBuf>())
    }

    pub fn media(&self) -> Media<'_> {
        Media(self)
    }

    pub(crate) fn open_store(&self) -> chronicle_engine::Result<Store> {
        Store::open_with(self.path(HomeFile::Store), self.backend.clone())
    }

    /// Reads a whole file, or returns `None` if it does not exist.
    pub fn read(&self, file: HomeFile) -> Result<Option<Vec<u8>>> {
        self.read_at(file, &self.path(file))
    }

    /// Works like [`Home::read`] for one file of a folder. The caller must have checked that `name`
    /// cannot lead out of the folder.
    pub fn read_in(&self, folder: HomeFile, name: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
        self.read_at(folder, &self.path(folder).join(name))
    }

    /// Works like [`Home::read`] for any path that leads to a file in the home.
    pub fn read_path(&self, path: &Path) -> Result<Vec<u8>> {
        let real = |path: &Path| path.canonicalize().map_err(Error::file("find", path));
        let (file, root) = (real(path)?, real(&self.root)?);
        let name = file.strip_prefix(root).map(listing::name_of).unwrap_or_default();
        let read = match HomeFile::of(&name) {
            None => Err(io::Error::other(format!("it is not a file of {}", self.display()))),
            Some((HomeFile::Store, _)) => Err(io::Error::other("only a query can read the store")),
            Some((kind, _)) => self.backend_of(kind).read(&self.root.join(name)),
        };
        read.map_err(Error::file("read", path))
    }

    fn read_at(&self, kind: HomeFile, path: &Path) -> Result<Option<Vec<u8>>> {
        if_present(self.backend_of(kind).read(path)).map_err(Error::file("read", path))
    }

    /// Creates or replaces a file atomically, so that no reader sees a partial write.
    pub fn replace(&self, file: HomeFile, bytes: &[u8]) -> Result<()> {
        self.replace_at(file, &self.path(file), bytes)
    }

    /// Works like [`Home::replace`] for one file of a folder. The caller must have checked that
    /// `name` cannot lead out of the folder.
    pub fn replace_in(&self, folder: HomeFile, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace_at(folder, &self.path(folder).join(name), bytes)
    }

    fn replace_at(&self, kind: HomeFile, path: &Path, bytes: &[u8]) -> Result<()> {
        let _pause = self.pause_conversion()?;
        self.backend_of(kind).write(path, bytes).map_err(Error::file("write", path))
    }

    /// Keeps a change of encryption from converting any file until the result is dropped. It could
    /// otherwise put back a file that is replaced or deleted meanwhile.
    #[doc(hidden)]
    pub fn pause_conversion(&self) -> Result<File> {
        let (lock, path) =
            (self.open(HomeFile::EncryptionLock)?, self.path(HomeFile::EncryptionLock));
        lock.lock_shared().map_err(Error::file("lock", &path))?;
        Ok(lock)
    }

    /// Returns the backend of the files that encryption covers.
    pub(crate) fn backend(&self) -> &Backend {
        &self.backend
    }

    pub(crate) fn backend_of(&self, kind: HomeFile) -> Backend {
        if kind.is_encrypted() { self.backend.clone() } else { Backend::plain() }
    }

    /// Says how the home is encrypted, or returns `None` if it is not. This needs no key.
    pub fn encryption(&self) -> Result<Option<StateFile>> {
        StateFile::load(&self.root).map_err(Error::file("unlock", &self.root))
    }

    /// Returns the key of an encrypted home.
    pub fn key(&self) -> Result<Option<Key>> {
        let key = self.encryption()?.map(|file| file.key.find()).transpose();
        key.map_err(Error::file("unlock", &self.root))
    }

    /// Changes the form in which every process writes files. When this returns, no write in the
    /// old form is under way.
    pub(crate) fn set_encryption(&self, state: Option<StateFile>) -> Result<()> {
        let (_lock, plain) = (self.lock(HomeFile::EncryptionLock)?, Backend::plain());
        let path = self.path(HomeFile::Encryption);
        let changed = match state {
            Some(state) => serde_json::to_vec_pretty(&state)
                .map_err(io::Error::other)
                .and_then(|json| plain.write(&path, &json)),
            None => fs::remove_file(&path),
        };
        changed.and_then(|()| plain.sync_folder(&self.root)).map_err(Error::file("write", &path))
    }

    /// Deletes a file, or a folder with all that it holds. It need not exist.
    pub(crate) fn remove(&self, kind: HomeFile) -> Result<()> {
        let path = self.path(kind);
        let removed =
            if kind.is_folder() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        if_present(removed).map(drop).map_err(Error::file("delete", &path))
    }

    /// Lists every file below a folder, in order of name.
    pub(crate) fn list(&self, folder: HomeFile) -> Result<Vec<ListedFile>> {
        listing::files_under(&self.root, &self.path(folder))
    }

    /// Lists the files of one kind.
    pub(crate) fn files_of(&self, kind: HomeFile) -> Result<Vec<ListedFile>> {
        let mut files = if kind.is_folder() { self.list(kind)? } else { self.files_beside(kind)? };
        files.retain(|it| HomeFile::of(&it.name).is_some_and(|it| it.0 == kind));
        Ok(files)
    }

    /// Lists the temporary files in the folder that contains `file`. Each belongs to a write that
    /// is still running or was killed, and that write may have been to another file in the folder.
    pub(crate) fn temp_files_beside(&self, file: HomeFile) -> Result<Vec<ListedFile>> {
        Ok(self
            .files_beside(file)?
            .into_iter()
            .filter(|it| it.is_regular && it.is_temp_file())
            .collect())
    }

    fn files_beside(&self, file: HomeFile) -> Result<Vec<ListedFile>> {
        let mut files = Vec::new();
        for (path, metadata) in listing::entries(self.path(file).parent().unwrap_or(&self.root))? {
            if !metadata.is_dir() {
                files.extend(listing::files_at(&self.root, path, &metadata)?);
            }
        }
        Ok(files)
    }

    /// Opens a file for reading and writing. It creates the file if necessary, and never truncates
    /// it.
    pub fn open(&self, file: HomeFile) -> Result<File> {
        let path = self.path(file);
        let open =
            || File::options().read(true).write(true).create(true).truncate(false).open(&path);
        open()
            .or_else(|_| {
                fs::create_dir_all(path.parent().unwrap_or(&self.root)).and_then(|()| open())
            })
            .map_err(Error::file("open", &path))
    }

    /// Creates the home folder if necessary, opens a file in it and waits for an exclusive lock on
    /// that file. Closing the file releases the lock.
    pub fn lock(&self, file: HomeFile) -> Result<File> {
        self.create()?;
        let opened = self.open(file)?;
        opened.lock().map_err(Error::file("lock", &self.path(file)))?;
        Ok(opened)
    }

    /// Whether some process holds [`HomeFile::CaptureLock`].
    pub(crate) fn is_capturing(&self) -> bool {
        File::open(self.path(HomeFile::CaptureLock))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Tests whether the folder is writable, by writing one block to an unnamed temporary file.
    pub(crate) fn try_writing(&self) -> io::Result<()> {
        tempfile::tempfile_in(&self.root)?.write_all(&[0; 4096])
    }
}

#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(folder)?.permissions().mode();
    if mode & 0o1000 != 0 {
        // The sticky bit marks a shared folder such as /tmp. Making it private would break it for
        // everyone else.
        return Err(io::Error::other(
            "it is shared between users; set CHRONICLE_HOME to a folder inside it",
        ));
    }
    if mode & 0o077 == 0 {
        Ok(())
    } else {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
    }
}

/// Restricts the folder to the current user. A folder in the user's profile is already private, but
/// one elsewhere inherits the permissions of its drive.
#[cfg(windows)]
fn make_private(folder: &Path) -> io::Result<()> {
    let marker = folder.join(HomeFile::PrivateMarker.name());
    if marker.exists() || std::env::home_dir().is_some_and(|profile| folder.starts_with(profile)) {
        return Ok(());
    }
    let user = std::env::var("USERNAME").map_err(io::Error::other)?;
    let output = std::process::Command::new("icacls")
        .arg(folder)
        .args(["/inheritance:r", "/grant:r", &format!("{user}:(OI)(CI)F")])
        .output()?;
    if output.status.success() {
        fs::write(marker, "")
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o7777
    }

    #[test]
    fn an_open_folder_is_closed_and_its_files_are_private() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let home = Home::at(folder.path());
        home.create().unwrap();
        home.replace_in(HomeFile::ApiKeys, "a", b"text").unwrap();
        let file = home.path(HomeFile::ApiKeys).join("a");
        assert_eq!((mode(folder.path()), mode(&file)), (0o700, 0o600));
    }

    #[test]
    fn a_folder_shared_between_users_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o1777)).unwrap();
        assert!(
            Home::at(folder.path())
                .create()
                .unwrap_err()
                .to_string()
                .contains("shared between users")
        );
        assert_eq!(mode(folder.path()), 0o1777);
    }
}
