//! Lists and deletes files in the home folder, while other processes may be creating and deleting
//! them too.
//!
//! A file to delete is always found by listing, never through a path from the store, and links
//! inside a folder are not followed. Deleting therefore cannot reach anything outside the folder.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Error, Result};

/// A directory entry that is not a folder.
pub(crate) struct ListedFile {
    pub path: PathBuf,
    /// The path relative to the home, with forward slashes.
    pub name: String,
    pub disk_bytes: u64,
    pub modified: SystemTime,
    /// This is false for a link, a socket or any other special file.
    pub is_regular: bool,
}

impl ListedFile {
    /// Whether this belongs to a write that is still running or was killed. The `tempfile` crate
    /// uses names that consist of `.tmp` and six random letters or digits.
    pub fn is_temp_file(&self) -> bool {
        let random = self.path.file_name().and_then(|name| name.to_str()?.strip_prefix(".tmp"));
        random.is_some_and(|it| it.len() == 6 && it.bytes().all(|c| c.is_ascii_alphanumeric()))
    }

    /// Deletes the file, unless another process already has.
    pub fn delete(&self) -> Result<()> {
        if_present(fs::remove_file(&self.path)).map(drop).map_err(Error::file("delete", &self.path))
    }
}

/// Returns the entries directly inside a folder, sorted by name. The list is empty if the folder
/// does not exist.
pub(super) fn entries(folder: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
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

/// Returns every file below a folder in the home folder, sorted by name.
pub(super) fn files_under(root: &Path, folder: &Path) -> Result<Vec<ListedFile>> {
    let mut files = Vec::new();
    for (path, metadata) in entries(folder)? {
        files.extend(files_at(root, path, &metadata)?);
    }
    Ok(files)
}

/// Takes one result of [`entries`]. Returns the files below it if it is a folder, and otherwise the
/// file itself.
pub(super) fn files_at(root: &Path, path: PathBuf, metadata: &Metadata) -> Result<Vec<ListedFile>> {
    if metadata.is_dir() {
        return files_under(root, &path);
    }
    let name = name_of(path.strip_prefix(root).unwrap_or(&path));
    let (modified, is_regular) = (metadata.modified().unwrap_or(UNIX_EPOCH), metadata.is_file());
    Ok(vec![ListedFile { path, name, disk_bytes: allocated(metadata), modified, is_regular }])
}

/// Writes a relative path with forward slashes.
pub(super) fn name_of(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// Returns the space that a file takes on disk. The length would overstate it, because the store's
/// file grows in large steps that take no space until they are written to.
#[cfg(unix)]
fn allocated(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::blocks(metadata) * 512
}

#[cfg(not(unix))]
fn allocated(metadata: &Metadata) -> u64 {
    metadata.len()
}

/// Turns a "not found" error into `None`.
pub(crate) fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
