//! Knows the files of the models folder.
//!
//! | File | What it is |
//! |---|---|
//! | `ID.model` | An installed model. It appears only by a rename, so it is always complete |
//! | `ID.partial/` | What a pull has downloaded and converted so far |
//! | `.pull.lock` | The process that pulls holds this lock |

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use chronicle_capture::home::{Home, HomeFile};

use super::Entry;
use crate::models::variables;

const LOCK: &str = ".pull.lock";

pub struct Folder(PathBuf);

impl Folder {
    /// Returns the folder that `CHRONICLE_MODELS` names, or else the one in the home folder.
    pub fn of(home: &Home) -> Folder {
        let Some((named, _)) = variables::find(home, "CHRONICLE_MODELS") else {
            return Folder(home.path(HomeFile::Models));
        };
        // MCP clients pass their configured variables without a shell, which would expand the `~`.
        let path = match (Path::new(&named).strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(user)) => user.join(rest),
            _ => named.into(),
        };
        Folder(std::path::absolute(&path).unwrap_or(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn model(&self, entry: &Entry) -> PathBuf {
        self.0.join(entry.file_name())
    }

    pub fn partial(&self, entry: &Entry) -> PathBuf {
        self.0.join(format!("{}.partial", entry.id))
    }

    /// Returns how much of a model's download is on disk.
    pub fn downloaded_bytes(&self, entry: &Entry) -> u64 {
        let length = |name| self.partial(entry).join(name).metadata().map_or(0, |it| it.len());
        entry.hub_files().iter().map(|(name, pin)| length(name).min(pin.bytes)).sum()
    }

    /// Creates the folder if necessary, and takes its lock. It calls `waiting` if it has to wait.
    pub fn lock(&self, waiting: impl FnOnce()) -> io::Result<File> {
        fs::create_dir_all(&self.0)?;
        let path = self.0.join(LOCK);
        let lock = File::options().write(true).create(true).truncate(false).open(path)?;
        if lock.try_lock().is_err() {
            waiting();
            lock.lock()?;
        }
        Ok(lock)
    }

    pub fn is_locked(&self) -> bool {
        File::open(self.0.join(LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
