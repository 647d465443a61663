//! Converts and deletes the folders of one kind of deferred index, whatever their files hold.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::storage::backend::Backend;
use crate::storage::held_files;

/// Writes every file of the indexes in `folder` again, in the form that the backend gives new files.
/// A file that cannot be decrypted is deleted, because the index can be built again without it. So
/// is an index whose files cannot be replaced while another process has them open.
pub(super) fn convert(backend: &Backend, folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let index = entry?.path();
        if !index.is_dir() {
            continue;
        }
        let backend = backend.moved_to(&index);
        for file in fs::read_dir(&index)?.collect::<Result<Vec<_>, _>>()? {
            let path = file.path();
            if path.extension().is_none_or(|ending| ending != "lock") {
                match backend.convert(&path) {
                    Err(error) if error.kind() == ErrorKind::InvalidData => {
                        held_files::remove_file(&path, folder)?;
                    }
                    Err(error) if held_files::is_held(&error) => {
                        held_files::remove_folder(&index, folder)?;
                        break;
                    }
                    other => other?,
                }
            }
        }
        backend.sync_folder(&index)?;
    }
    Ok(())
}

/// Deletes every index in `folder` whose path is not among `kept`.
pub(super) fn keep_only(folder: &Path, kept: &[PathBuf]) -> Result<()> {
    held_files::empty_bin(folder);
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && !kept.contains(&path) {
            held_files::remove_folder(&path, folder)?;
        }
    }
    Ok(())
}
