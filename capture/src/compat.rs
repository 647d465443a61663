//! Temporary: the old paths and names that the server still uses.
//!
//! May use: `home`, `maintenance`, `recorder`, `sources`, `error`.

pub use crate::home::settings;
pub use crate::maintenance as keeping;
pub use crate::recorder as live;
pub use crate::sources::demo;

pub mod import {
    pub use crate::sources::import::{Input as Source, *};
}

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::home::{Home, HomeFile};
use crate::{Error, Result};

impl Home {
    /// Use `path(HomeFile::…)`, `display()`, `as_os_str()` or `contains(path)`.
    pub fn root(&self) -> &Path {
        Path::new(self.as_os_str())
    }

    /// Use `path(HomeFile::Store)`.
    pub fn store(&self) -> PathBuf {
        self.path(HomeFile::Store)
    }

    /// Use `media().find(name)`, which gives an image with `media_type` and `read()`.
    pub fn screenshots(&self) -> PathBuf {
        self.path(HomeFile::Screenshots)
    }

    /// Use `replace(HomeFile::…, bytes)` or `replace_in(HomeFile::…, name, bytes)`.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        match kind_of(name)? {
            (file, "") => self.replace(file, bytes),
            (folder, name) => self.replace_in(folder, name, bytes),
        }
    }

    /// Use `lock(HomeFile::…Lock)`, which also creates the home and waits for the lock.
    pub fn lock_file(&self, name: &str) -> Result<File> {
        self.open(kind_of(name)?.0)
    }
}

fn kind_of(name: &str) -> Result<(HomeFile, &str)> {
    HomeFile::of(name).ok_or_else(|| Error::Setting(format!("`{name}` is not a file of the home")))
}
