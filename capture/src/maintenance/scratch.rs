//! Gives one process at a time the use of the scratch folder in the home folder.

use std::fs::File;

use crate::Result;
use crate::home::{Home, HomeFile};

/// Holds the lock on the scratch folder. While this value exists, no other process backs up,
/// restores, checks or forgets.
///
/// The folder is emptied at the start and at the end. A backup or restore that was killed may have
/// left a copy of the store there, which is why `forget` acquires it too.
pub struct Scratch<'h> {
    home: &'h Home,
    _lock: File,
}

impl<'h> Scratch<'h> {
    pub fn acquire(home: &'h Home) -> Result<Scratch<'h>> {
        let lock = home.lock(HomeFile::ScratchLock)?;
        home.remove(HomeFile::Scratch)?;
        Ok(Scratch { home, _lock: lock })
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
