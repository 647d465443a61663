//! Opens, creates and deletes the files of a store's vector indexes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::directory::{Directory, RamDirectory};

use super::manifest::Manifest;
use super::segment::{Segment, file_name, io_error, unless_lost};
use crate::index::folders;
use crate::index::text::WriteLock;
use crate::storage::backend::{Access, Backend};
use crate::storage::cache::lock;
use crate::storage::held_files;
use crate::{Error, Index, Result};

/// This ends the name of each index's folder. Raise it when the bytes of the files change.
const VERSION: &str = "v1";
pub(super) const MANIFEST: &str = "manifest";

/// The vector indexes of one store, and what this process has open of them, by index id.
pub(crate) struct VectorIndexes {
    backend: Backend,
    folder: Option<PathBuf>,
    in_memory: Mutex<FxHashMap<u32, RamDirectory>>,
    /// The segments of each index's last search, by name.
    pub(super) open: Mutex<FxHashMap<u32, FxHashMap<u64, Arc<Segment>>>>,
    /// The segments in which this process has found damage. Its next write leaves them out.
    pub(super) lost: Mutex<FxHashSet<u64>>,
    /// A writer holds this too, because a store in memory has no file to lock.
    pub(super) writing: Mutex<()>,
}

impl VectorIndexes {
    pub fn new(backend: Backend, folder: Option<PathBuf>) -> Self {
        let (in_memory, open, lost, writing) = Default::default();
        Self { backend, folder, in_memory, open, lost, writing }
    }

    /// Closes the open segments.
    pub fn close(&self) {
        lock(&self.open).clear();
    }

    fn path(&self, index: &Index) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:08x}-{VERSION}", index.id)))
    }

    /// Returns the files of an index, or `None` if it has no folder. They are not mapped, because a
    /// search reads small rows all over them, and the system would bring in the pages around each.
    pub(super) fn directory(&self, index: &Index) -> Result<Option<Box<dyn Directory>>> {
        let Some(path) = self.path(index) else {
            return Ok(Some(Box::new(lock(&self.in_memory).entry(index.id).or_default().clone())));
        };
        match self.backend.index_directory(&path, Access::Copied) {
            Ok(directory) => Ok(Some(directory)),
            Err(_) if !path.is_dir() => Ok(None),
            Err(error) => Err(Error::Io(error.to_string().into())),
        }
    }

    pub(super) fn directory_to_write(
        &self,
        index: &Index,
        _: &WriteLock,
    ) -> Result<Box<dyn Directory>> {
        self.path(index).map_or(Ok(()), fs::create_dir_all)?;
        let directory = self.directory(index)?;
        directory.ok_or_else(|| Error::Io("the folder of a vector index has vanished".into()))
    }

    /// Deletes every file of an index that `manifest` does not list, such as those of a writer that
    /// was killed. `replaced` names the segments that it listed before.
    pub(super) fn delete_unused_files(
        &self,
        index: &Index,
        manifest: &Manifest,
        replaced: &[u64],
    ) -> Result<()> {
        let (Some(bin), Some(folder)) = (&self.folder, self.path(index)) else {
            if let Some(directory) = lock(&self.in_memory).get(&index.id) {
                replaced.iter().for_each(|name| _ = directory.delete(&file_name(*name)));
            }
            return Ok(());
        };
        let used = manifest.segments.iter().map(|listing| file_name(listing.name));
        let used: FxHashSet<PathBuf> = used.chain([MANIFEST.into()]).collect();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if !used.contains(Path::new(&entry.file_name())) {
                held_files::remove_file(&entry.path(), bin)?;
            }
        }
        Ok(())
    }

    /// Writes every file again in the form that the backend gives new files.
    pub fn convert(&self, _: &WriteLock) -> Result<()> {
        self.close();
        let folder = self.folder.as_ref().filter(|folder| folder.exists());
        folder.map_or(Ok(()), |folder| folders::convert(&self.backend, folder))
    }

    /// Deletes the files of every index that is not among `indexes`.
    pub fn keep_only(&self, indexes: &[Index], _: &WriteLock) -> Result<()> {
        let is_kept = |id: &u32| indexes.iter().any(|index| index.id == *id);
        lock(&self.in_memory).retain(|id, _| is_kept(id));
        lock(&self.open).retain(|id, _| is_kept(id));
        let kept: Vec<_> = indexes.iter().filter_map(|index| self.path(index)).collect();
        let folder = self.folder.as_ref().filter(|folder| folder.exists());
        folder.map_or(Ok(()), |folder| folders::keep_only(folder, &kept))
    }
}

/// Returns `None` if the manifest is missing or damaged.
pub(super) fn read_manifest(directory: &dyn Directory, index: &Index) -> Result<Option<Manifest>> {
    let bytes = unless_lost(directory.atomic_read(Path::new(MANIFEST)).map_err(io_error))?;
    Ok(bytes.and_then(|bytes| Manifest::decode(&bytes, index)))
}
