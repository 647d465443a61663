//! Manages the temporary files of a backup, and clears those that a killed backup left behind.
//!
//! A backup is written to `chronicle-partial-XXXXXX`, which it keeps locked. The system releases
//! that lock when the process dies, so a file that can be locked is abandoned.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::home::{Home, HomeFile};

const PREFIX: &str = "chronicle-partial-";
const RANDOM_CHARS: usize = 6;
/// The folder for a copy of the store is named like the file, with this extension.
const COPY: &str = "store";

/// Creates a locked temporary file in `folder` that only its owner can read. It first clears the
/// abandoned ones there, and in the folder of the home's previous backup.
pub fn create(home: &Home, folder: &Path) -> io::Result<NamedTempFile> {
    let folder = std::path::absolute(folder)?;
    let previous = home.read(HomeFile::BackupFolder).ok().flatten();
    if let Some(previous) = previous.and_then(|path| String::from_utf8(path).ok()) {
        clear_abandoned(Path::new(&previous));
    }
    clear_abandoned(&folder);
    // A backup must work without this note, because the home may not be writable.
    let _ = home.replace(HomeFile::BackupFolder, folder.to_string_lossy().as_bytes());
    loop {
        let mut builder = tempfile::Builder::new();
        let file = builder.prefix(PREFIX).rand_bytes(RANDOM_CHARS).tempfile_in(&folder)?;
        // Another backup may clear the file before it is locked. On a file system without locks,
        // nothing is ever cleared.
        if file.as_file().lock().is_err() || file.path().exists() {
            return Ok(file);
        }
    }
}

/// A private folder beside a backup's temporary file. Dropping it deletes the folder.
pub struct CopyFolder(pub PathBuf);

impl CopyFolder {
    pub fn beside(file: &NamedTempFile) -> io::Result<CopyFolder> {
        let (path, builder) = (file.path().with_extension(COPY), &mut DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(&path).map(|()| CopyFolder(path))
    }
}

impl Drop for CopyFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Deletes what it can. A failure is ignored, because the next backup tries again.
fn clear_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let random = name.to_str().and_then(|name| name.strip_prefix(PREFIX)).unwrap_or_default();
        if random.len() == RANDOM_CHARS
            && random.bytes().all(|c| c.is_ascii_alphanumeric())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::options().write(true).open(&path)
            && file.try_lock().is_ok()
        {
            drop(CopyFolder(path.with_extension(COPY)));
            let _ = fs::remove_file(path);
        }
    }
}
