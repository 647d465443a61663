//! Gives one process at a time the use of the scratch folder in the home folder.

use std::fs::File;

use chronicle_engine::locks::FileLock;

use crate::history::{Error, Result};
use crate::home::{Home, HomeFile};

/// Holds the lock on the scratch folder. While this value exists, no other process backs up,
/// restores, checks or erases.
///
/// The folder is emptied at the start and at the end. A backup or restore that was killed may have
/// left a copy of the store there, which is why `forget` acquires it too.
pub struct Scratch<'h> {
    home: &'h Home,
    _lock: Option<FileLock>,
}

impl<'h> Scratch<'h> {
    pub fn acquire(home: &'h Home) -> Result<Scratch<'h>> {
        home.create()?;
        let lock = FileLock::take(home.open(HomeFile::ScratchLock)?)?;
        home.remove(HomeFile::Scratch)?;
        Ok(Scratch { home, _lock: Some(lock) })
    }

    /// Works like [`Scratch::acquire`] for work that needs no write to the home. If the lock's file
    /// can be neither opened nor created, no other process can hold it, so this goes without.
    pub fn acquire_even_if_read_only(home: &'h Home) -> Result<Scratch<'h>> {
        match Scratch::acquire(home) {
            Err(Error::Home(_)) => {
                let file = File::open(home.path(HomeFile::ScratchLock)).ok();
                Ok(Scratch { home, _lock: file.map(FileLock::take).transpose()? })
            }
            other => other,
        }
    }

    /// Returns an empty home inside the scratch folder.
    pub fn home(&self, name: &str) -> Home {
        self.home.in_scratch(name)
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // If this fails, the next process that acquires the folder tries again.
        let _ = self.home.remove(HomeFile::Scratch);
    }
}
