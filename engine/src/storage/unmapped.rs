//! The part of the backend that lets tantivy use an index on Windows without mapping its files.
//!
//! Windows may refuse to delete or replace a file that any process has mapped. A server that had
//! searched an index would then keep every other process from erasing text. On every system, the
//! vector indexes read in this way too.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tantivy::HasLen;
use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes, WatchCallback,
    WatchHandle, WritePtr,
};

use super::cache::lock;
use super::held_files::{self, patiently};

#[derive(Clone, Debug)]
pub(super) struct UnmappedDirectory {
    /// This creates and locks files, and is never asked to read one.
    pub writer: MmapDirectory,
    pub folder: PathBuf,
}

impl Directory for UnmappedDirectory {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let open = || {
            let file = File::open(self.folder.join(path))?;
            let length = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
            Ok(OpenFile { file: Mutex::new(file), length })
        };
        match patiently(open) {
            Ok(file) => Ok(Arc::new(file)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(OpenReadError::FileDoesNotExist(path.into()))
            }
            Err(error) => Err(OpenReadError::wrap_io_error(error, path.into())),
        }
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        let file = self.get_file_handle(path)?;
        let bytes = file.read_bytes(0..file.len());
        Ok(bytes.map_err(|error| OpenReadError::wrap_io_error(error, path.into()))?.to_vec())
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(data)?;
        file.as_file().sync_data()?;
        held_files::persist(&file.into_temp_path().keep()?, &self.folder.join(path))
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        let bin = self.folder.parent().unwrap_or(&self.folder);
        held_files::remove_file(&self.folder.join(path), bin).map_err(|error| match error.kind() {
            ErrorKind::NotFound => DeleteError::FileDoesNotExist(path.into()),
            _ => DeleteError::IoError { io_error: Arc::new(error), filepath: path.into() },
        })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        self.writer.open_write(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.writer.exists(path)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.writer.sync_directory()
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.writer.acquire_lock(lock)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.writer.watch(callback)
    }
}

/// A file that stays readable after another process has deleted it.
#[derive(Debug)]
struct OpenFile {
    file: Mutex<File>,
    length: usize,
}

impl HasLen for OpenFile {
    fn len(&self) -> usize {
        self.length
    }
}

impl FileHandle for OpenFile {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        if range.end > self.length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; range.len()];
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(range.start as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(OwnedBytes::new(bytes))
    }
}
