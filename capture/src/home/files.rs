//! Listing and deleting files in the home folder, while other processes make and delete them too.
//!
//! What is deleted is always found by listing, never by a path from the store, and no link inside
//! a folder is followed. So nothing outside can be reached.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

use super::Home;
use crate::{Error, Result};

/// Anything but a folder.
pub struct Found {
    pub path: PathBuf,
    /// Relative to the home folder and with forward slashes, as a frame has it.
    pub name: String,
    /// What it takes of the disk.
    pub bytes: u64,
    pub modified: SystemTime,
    pub is_regular: bool,
}

impl Found {
    /// When a screenshot was taken, in milliseconds. Its name says, which survives being copied.
    pub fn taken(&self) -> i64 {
        let named = || {
            let (day, clock) = self.name.strip_prefix("screenshots/")?.split_once('/')?;
            let (hour, minute, second) = (clock.get(..2)?, clock.get(2..4)?, clock.get(4..6)?);
            format!("{day}T{hour}:{minute}:{second}Z").parse::<Timestamp>().ok()
        };
        let modified = self.modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        named().map_or(modified.as_millis() as i64, |time| time.as_millisecond())
    }

    /// Deletes it, and its day's folder if that is then empty.
    pub fn delete(&self) -> Result<()> {
        if_present(fs::remove_file(&self.path)).map_err(Error::file("delete", &self.path))?;
        if let Some(day) = self.path.parent().filter(|_| self.name.matches('/').count() > 1) {
            let _ = fs::remove_dir(day);
        }
        Ok(())
    }
}

/// What lies directly in a folder, in order of name; nothing if there is no such folder.
pub fn entries(folder: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let list = || {
        let mut entries = Vec::new();
        for entry in if_present(fs::read_dir(folder))?.into_iter().flatten() {
            let entry = entry?;
            entries.extend(if_present(entry.metadata())?.map(|metadata| (entry.path(), metadata)));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    };
    list().map_err(Error::file("list", folder))
}

/// Every file below a folder of the home folder, in order of name.
pub fn under(home: &Home, folder: &Path) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    for (path, metadata) in entries(folder)? {
        files.extend(at(home, path, &metadata)?);
    }
    Ok(files)
}

/// The file that one of [`entries`] is, or the files below it.
pub fn at(home: &Home, path: PathBuf, metadata: &Metadata) -> Result<Vec<Found>> {
    if metadata.is_dir() {
        return under(home, &path);
    }
    let parts = path.strip_prefix(home.root()).unwrap_or(&path).iter();
    let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
    let (modified, is_regular) = (metadata.modified().unwrap_or(UNIX_EPOCH), metadata.is_file());
    Ok(vec![Found { path, name, bytes: allocated(metadata), modified, is_regular }])
}

/// The store's file grows by leaps, but takes no space until it is written to.
#[cfg(unix)]
fn allocated(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::blocks(metadata) * 512
}

#[cfg(not(unix))]
fn allocated(metadata: &Metadata) -> u64 {
    metadata.len()
}

/// None, rather than an error, for a file that is not there.
pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
