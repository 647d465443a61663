//! Keeps a pause outside the home folder while that is full or read-only.
//!
//! The pause is an empty file, which needs no free space, and its modification time is the end of
//! the pause. While the file exists, it overrides the pause that is saved in the home folder.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;

use super::control::Pause;
use crate::home::Home;

/// This time, in 2096, stands for a pause without an end. Every common file system can store it.
const NEVER: Duration = Duration::from_secs(4_000_000_000);

/// Returns the pause, which may have ended, or `None` if there is no spare one.
pub fn read(home: &Home) -> Option<Pause> {
    let end = own_file(home)?.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let until = Timestamp::from_millisecond(end.as_millis() as i64);
    Some(Pause { until: until.ok().filter(|_| end < NEVER) })
}

/// Saves a pause or, for `None`, the end of one.
pub fn write(home: &Home, pause: Option<Pause>) -> io::Result<()> {
    let since_epoch =
        |until: Timestamp| Duration::from_millis(until.as_millisecond().max(0) as u64);
    let end = pause.map_or(Duration::ZERO, |pause| pause.until.map_or(NEVER, since_epoch));
    let file =
        File::options().write(true).create_new(own_file(home).is_none()).open(path(home)?)?;
    file.set_modified(UNIX_EPOCH + end.min(NEVER))?;
    // A file that belongs to someone other than the home's owner would be ignored.
    own_file(home).map(drop).ok_or(io::ErrorKind::PermissionDenied.into())
}

pub fn remove(home: &Home) -> io::Result<()> {
    own_file(home).map_or(Ok(()), |_| fs::remove_file(path(home)?))
}

/// Returns the file's metadata if the home's owner made it, because others can write to its folder.
fn own_file(home: &Home) -> Option<Metadata> {
    let file = fs::symlink_metadata(path(home).ok()?).ok().filter(Metadata::is_file)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if file.uid() != fs::metadata(home.as_os_str()).ok()?.uid() {
            return None;
        }
    }
    Some(file)
}

/// Returns a path that every process derives alike. On Unix it does not depend on the environment,
/// because MCP clients start their servers with little of it.
fn path(home: &Home) -> io::Result<PathBuf> {
    let root = fs::canonicalize(home.as_os_str())?;
    let mut shared = ["/dev/shm", "/tmp"].map(Path::new).into_iter();
    let folder =
        shared.find(|it| cfg!(unix) && it.is_dir()).map_or_else(std::env::temp_dir, Into::into);
    let hash = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
    Ok(folder.join(format!("chronicle-pause-{}", &hash[..16])))
}
